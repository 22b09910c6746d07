"""Social goals in an open room, by its size, its boxes and the depth of reasoning. Loading is included."""

from functools import partial

import simmel
from benchmarks.measuring import Row, duration, seconds


def room(side, boxes, depth):
    rows = [["."] * side for _ in range(side)]
    rows[0][0], rows[0][-1], rows[-1][0] = "R", "G", "S"
    for box in range(boxes):
        rows[1 + box][2] = "X"
    return {
        "kind": "agent",
        "map": "\n".join(map("".join, rows)),
        "legend": {"X": {"type": "box"}} if boxes else {},
        "other": {"start": "R", "goals": "G"},
        "goals": ["help", "hinder", "approach", "avoid"],
        "depth": depth,
    }


def _infer(content):
    return simmel.infer(simmel.load(content), "goal", path="up right up", workers=1)


def run():
    for side, boxes, depth in ((5, 0, 1), (5, 0, 3), (5, 1, 1), (5, 2, 1), (15, 0, 1)):
        time = seconds(partial(_infer, room(side, boxes, depth)), 1)
        yield Row(f"four social goals; {side} x {side} cells, boxes: {boxes}, depth {depth}", duration(time))
