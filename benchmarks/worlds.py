"""A made-up model of each kind, and what each query needs in order to ask it. Scale 1 is the usual size."""

import math
from typing import NamedTuple

import numpy as np

import simmel


class World(NamedTuple):
    size: str
    content: dict | str  # a model file's content, or a program's source
    see: dict  # evidence about the actual world
    cause: str  # something to remove
    actions: list  # of mappings for `do`
    hidden: str | None = None  # what to infer
    data: list | None = None  # rows to learn from


def billiards(scale, rng):
    count, side = 3 * scale, math.ceil(math.sqrt(3 * scale))
    width = 200 * side
    bodies = {
        f"b{n}": {
            "circle": 25,
            "position": [200 * (n % side) + rng.uniform(50, 150), 200 * (n // side) + rng.uniform(50, 150)],
            "velocity": rng.normal(0, 150, 2).tolist(),
        }
        for n in range(count)
    }
    for name, (x, y) in {"west": (0, 1), "east": (2, 1), "south": (1, 0), "north": (1, 2)}.items():
        box = [10, width] if y == 1 else [width, 10]
        bodies[name] = {"box": box, "position": [x * width / 2, y * width / 2], "fixed": True}
    content = {"kind": "scene", "duration": 4, "gravity": [0, 0], "bodies": bodies, "target": "b0.vx > 0"}
    content |= {"material": {"friction": 0, "restitution": 1}, "noise": {"heading": 10}}
    return World(f"{count} balls", content, {}, "b1", [{"b1.heading": angle} for angle in range(0, 360, 45)], "b1.x")


def _blocks(dimension, scale, rng):
    """Stacks of eight, side by side."""
    flat, bodies = dimension - 1, {}
    for n in range(8 * scale):
        place = rng.normal(0, 0.08, flat) + [2 * (n // 8) - scale, 0][:flat]
        bodies[f"b{n}"] = {"box": [1] * flat + [0.5], "position": [*place.tolist(), 0.25 + 0.5 * (n % 8)]}
    bodies["floor"] = {"box": [60] * flat + [1], "position": [0] * flat + [-0.5], "fixed": True}
    content = {"kind": "scene", "duration": 3, "gravity": [0] * flat + [-10], "bodies": bodies, "target": "fell(b7)"}
    content |= {"noise": {"position": [0.15] * flat + [0]}}
    return World(f"{8 * scale} blocks", content, {}, "b3", [{"b7.mass": mass} for mass in (0.2, 1, 3, 9)], "b6.x")


def blocks_2d(scale, rng):
    return _blocks(2, scale, rng)


def blocks_3d(scale, rng):
    return _blocks(3, scale, rng)


def liquid(scale, rng):
    bodies = {
        "ramp": {"box": [0.8, 0.04], "position": [0.1, 0.8], "angle": -rng.uniform(25, 40), "fixed": True},
        "cup": {"container": [[0.1, 0.4], [0.2, 0], [0.8, 0], [0.9, 0.4]], "thickness": 0.03, "fixed": True},
    }
    content = {"kind": "scene", "duration": 1, "gravity": [0, -9.8], "particles": 50 * scale, "bodies": bodies}
    content["liquids"] = {"water": {"box": [0.3, 0.3], "position": [0, 1.3], "noise": {"heading": 3}}}
    content["target"] = "share(water, cup) > 0.5"
    see, actions = {"touched(water, ramp)": True}, [{"cup.x": x} for x in (-0.2, 0.2)]
    return World(f"{50 * scale} particles", content, see, "ramp", actions, "share(water, cup)")


def net(scale, rng):
    """Each variable has up to three parents among the eight before it."""
    count, variables = 10 * scale, {"v0": {"p": 0.5}, "v1": {"p": 0.3}}
    for n in range(2, count):
        parents = rng.choice(range(max(0, n - 8), n), min(n, 3), replace=False)
        variables[f"v{n}"] = {"noisy_or": {f"v{p}": rng.uniform(0.2, 0.6) for p in parents}, "leak": 0.1}
    last = f"v{count - 1}"
    content = {"kind": "net", "variables": variables, "target": last}
    actions = [{f"v{n}": False} for n in range(count - 1)]
    return World(f"{count} variables", content, {last: True, "v3": True}, f"v{count - 4}", actions, "v0")


def program(scale, rng):
    source = f"""
target = "won"

def model(world):
    total = 0
    for n in range({10 * scale}):
        skill = world.normal(f"skill{{n}}")
        total = total + skill * world.flip(f"tries{{n}}", {rng.uniform(0.6, 0.9):.2f})
    world.define("won", total > 0)
"""
    actions = [{f"tries{n}": False} for n in range(8)]
    return World(f"{20 * scale} choices", source, {"won": True, "tries0": True}, "tries0", actions, "skill0")


def agent(scale, rng):
    side = round(9 * math.sqrt(scale))
    cells = np.where(rng.random((side, side)) < 0.15, "#", ".")
    cells[[0, -1]] = cells[:, [0, -1]] = "."
    cells[0, 0], cells[0, -1], cells[-1, -1], cells[-1, 0], cells[1, 0] = "A", "B", "C", "S", "W"
    content = {"kind": "agent", "map": "\n".join(map("".join, cells)), "legend": {"W": {"type": "wall"}}}
    content |= {"goals": ["A", "B", "C"], "path": ["up"] * (side // 2), "horizon": 2 * side, "target": "at(A)"}
    actions = [{"next": move} for move in ("up", "down")]
    return World(f"{side} x {side} cells", content, {}, "W", actions, "goal")


def embodied(scale, rng):
    bodies = {"A": {"circle": 0.2, "position": [0, 0], "mass": 1}}
    bodies["post"] = {"circle": 0.5, "position": [2, rng.uniform(-0.2, 0.2)], "fixed": True}
    mind = {"strength": 3, "directions": 8 * scale, "levels": 4, "beta": 2, "goal": ["east", "west"], "wobble": 0.1}
    mind |= {"goals": {"east": "A.x > 3", "west": "A.x < -3"}, "rewards": {"east": 6, "west": 6}}
    content = {"kind": "embodied", "duration": 2, "gravity": [0, 0], "bodies": bodies, "agents": {"A": mind}}
    content |= {"material": {"friction": 0}, "outcomes": {"won": "A.x > 3"}, "target": "won"}
    actions = [{"post.y": y} for y in (-1, -0.5, 0.5, 1)]
    return World(f"{32 * scale} pushes", content, {"won": True}, "post", actions, "A.goal")


def theory(scale, rng):
    """The number of graphs grows so fast that ten times the data goes with only twice the variables."""
    count, rows = (4, 8)[scale > 1], 50 * scale
    names = [f"v{n}" for n in range(count)]
    cases = rng.random((rows, count)) < 0.2
    for n in range(1, count):
        cases[:, n] |= cases[:, rng.integers(n)] & (rng.random(rows) < 0.8)
    content = {"kind": "theory", "variables": names, "mechanism": {"strength": 0.8, "leak": 0.2}, "target": names[-1]}
    data = [dict(zip(names, map(int, case), strict=True)) for case in cases]
    actions = [{name: False} for name in names[:-1]]
    see = {names[-1]: True, "v0": True}
    return World(f"{count} variables, {rows} rows", content, see, "v0", actions, "v1", data)


KINDS = [billiards, blocks_2d, blocks_3d, liquid, net, program, agent, embodied, theory]


def written(world, folder):
    """The model's file, as a user would have it."""
    if isinstance(world.content, str):
        (path := folder / "model.py").write_text(world.content)
    else:
        simmel.save(simmel.load(world.content), path := folder / "model.toml")
    return path
