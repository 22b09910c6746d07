"""Rendering 800 x 600 MP4 at 30 frames a second, against the length of the video."""

import tempfile
from functools import partial
from pathlib import Path

import simmel
from benchmarks.measuring import Row, command, duration, seconds

CASES = {
    "billiards": (simmel.example("chain"), {}, 5),
    "billiards with 20 ghosts": (simmel.example("chain"), {"ghost": simmel.Intervention(remove="A"), "ghosts": 20}, 0),
    "Plinko": (simmel.example("plinko"), {}, 5),
    "a falling tower in 2D": (simmel.example("tower"), {"noise": True}, 5),
    "a falling tower in 3D": (simmel.example("tower-3d"), {"noise": True}, 5),
}


def run():
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "clip.mp4"
        for name, (scene, options, floor) in CASES.items():
            time = seconds(partial(simmel.render, scene, out, **options), repeats=3)
            ratio = scene.description.duration / time
            target = (f"{floor} times", ratio >= floor) if floor else ()
            yield Row(name, f"{duration(time)}: **{ratio:.2g} times** real time", *target)
        time = seconds(partial(command, "render", "chain", "--out", str(out)), repeats=3)
        yield Row("`simmel render chain`, the whole command", duration(time))
