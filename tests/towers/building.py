"""Stacks for the tests: bricks 1 wide and 0.5 high, with a second small stack far away."""

import simmel


def stack(xs, dimension=2, floor=None, **settings):
    depth = [0] * (dimension - 2)
    brick = [*[1] * (dimension - 1), 0.5]
    bodies = {f"b{i}": {"box": brick, "position": [x, *depth, 0.25 + 0.5 * i]} for i, x in enumerate(xs)}
    bodies |= {f"far{i}": {"box": brick, "position": [9 + 0.2 * i, *depth, 0.25 + 0.5 * i]} for i in range(2)}
    ground = {"box": [*[40] * (dimension - 1), 1], "position": [0, *depth, -0.5], "fixed": True}
    bodies["floor"] = ground | (floor or {})
    return simmel.load({"kind": "scene", "duration": 3, "gravity": [0, *depth, -10], "bodies": bodies} | settings)


STANDS, TOPPLES = [0, 0.1, 0.3, 0.2], [0, 0.1, 0.3, 0.6, 0.9, 1.0]
