"""Mazes with keys and doors, short-sighted agents, and costs and rewards with continuous priors."""

import functools
import random

import simmel
from benchmarks.measuring import Row, duration, seconds


def _tree(side, rng):
    """A maze without loops, as each cell's parent. The root is the top left."""
    parents, stack = {(0, 0): None}, [(0, 0)]
    while stack:
        x, y = stack.pop(-1 if rng.random() < 0.8 else rng.randrange(len(stack)))
        near = [(x + dx, y + dy) for dx, dy in ((2, 0), (-2, 0), (0, 2), (0, -2))]
        if free := [cell for cell in near if cell not in parents and 0 <= min(cell) <= max(cell) < side]:
            new = rng.choice(free)
            between = (x + new[0]) // 2, (y + new[1]) // 2
            parents |= {between: (x, y), new: between}
            stack += [(x, y), new]
    return parents


def locked_maze(side, doors, seed):
    """Doors and three goals lie anywhere. Each door's key lies where the doors before it lead."""
    rng = random.Random(seed)
    parents, marks = _tree(side, rng), {(0, 0): "S"}
    order = list(parents)
    for place in sorted(rng.sample(range(2 * doors, len(order)), doors)):
        marks[order[place]] = "D"
        marks[rng.choice([cell for cell in order[:place] if cell not in marks])] = "k"
    marks |= zip(rng.sample([cell for cell in order if cell not in marks], 3), "ABC", strict=True)
    rows = ("".join(marks.get((x, y), "." if (x, y) in parents else "#") for x in range(side)) for y in range(side))
    legend = {"k": {"type": "key"}, "D": {"type": "door"}}
    return {"kind": "agent", "map": "\n".join(rows), "legend": legend, "goals": ["A", "B", "C"]}


def _first_move(content):
    return simmel.predict(simmel.load(content), "next")


def _refuse(content):
    try:
        simmel.load(content)
    except simmel.SimmelError:
        return
    raise AssertionError("it was not refused")


def run():
    for side, doors in ((9, 3), (21, 6), (21, 8), (31, 8)):
        maze = locked_maze(side, doors, seed=0)
        for agent, more in (("rational", {}), ("short-sighted", {"lookahead": 5, "budget": "random"})):
            time = seconds(functools.partial(_first_move, maze | more), 3)
            yield Row(f"load and plan a {side} x {side} maze with {doors} keys and doors, {agent}", duration(time))
    field = {"kind": "agent", "map": "S" + ".t" * 10 + "\n" + "." * 21 + "\nG" + ".t" * 10, "goals": ["G"]}
    time = seconds(functools.partial(_refuse, field | {"legend": {"t": {"type": "thing"}}}), 3)
    yield Row("refuse a field with 20 things", duration(time))
    for samples in (1000, 100_000):
        time = seconds(lambda n=samples: simmel.infer(simmel.example("melon-banana"), samples=n, workers=1), 3)
        yield Row(f"`melon-banana`, {samples:,} samples", duration(time))
