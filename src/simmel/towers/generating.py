"""Random towers and piles of bricks."""

import math
from typing import Any

import numpy as np

from simmel.clips import simulate
from simmel.core import limits, randomness
from simmel.core.errors import SimmelError, brief, located
from simmel.core.schema import number
from simmel.physics.engine.machine import Array
from simmel.physics.outcomes.tracks import FIELDS
from simmel.physics.scene import Scene
from simmel.towers.statics import margin

MOST_BLOCKS = 100
_LONG, _SHORT = 1.0, 0.5
_STANDING = 0.25
"""The share of a tower's bricks that stand on end."""
_CLEAR = 0.02
"""A tower that is asked to be stable, or not to be, has a margin of at least this either way."""
_ATTEMPTS, _SETTLINGS = 200, 12
_AT_REST = 2e-3
_DIGITS = 5

Bricks = list[dict[str, Any]]


def random_tower(
    blocks: int = 10,
    dimension: int = 2,
    *,
    stable: bool | None = None,
    spread: float = 0.3,
    noise: float = 0.05,
    seed: int = 0,
) -> Scene:
    """A stack of bricks, 1 long and 0.5 thick, each on the one below. They are named b1, b2, ... from the bottom.

    Args:
        blocks: how many.
        dimension: 2 or 3.
        stable: whether it must stand, or must fall, by exact statics. By default it is left to chance.
        spread: the most by which a brick is off the centre of the one below, as a share of the narrower's width.
        noise: the SD of where each is seen to be, sideways.
        seed: the same seed gives the same tower.
    """
    blocks, dimension, generator = _checked(blocks, dimension, seed)
    with located("spread"):
        if not 0 <= (spread := number(spread, {})) < 1:
            raise SimmelError(f"must be at least 0 and below 1, not {spread:g}")
    if stable not in (None, True, False):
        raise SimmelError(f"stable: must be true, false or None, not {brief(stable)}")
    for _ in range(_ATTEMPTS):
        sides = _sides(generator, blocks, dimension)
        bricks = _stacked(generator, sides, spread, bool(stable))
        if stable is not None and not stable and _stands(bricks):  # which spares making most of the scenes
            continue
        scene = _scene(bricks, dimension, noise, f"A random tower of {blocks} bricks.")
        if stable is None or (margin(scene) > 0 if stable else margin(scene) < -_CLEAR):
            return scene
    raise SimmelError(f"stable: none of {_ATTEMPTS} towers falls; give more blocks or a wider spread")


def random_pile(blocks: int = 10, dimension: int = 2, *, noise: float = 0.05, seed: int = 0) -> Scene:
    """A heap of bricks, dropped one over another at random angles and left to come to rest. See `random_tower`."""
    blocks, dimension, generator = _checked(blocks, dimension, seed)
    bricks, caption = _in_the_air(generator, blocks, dimension), f"A random pile of {blocks} bricks."
    for settling in range(_SETTLINGS):
        gently = {"duration": 10 + 0.5 * blocks, "material": {"damping": 3}} if settling == 0 else {}
        clip = simulate(_scene(bricks, dimension, noise, caption, **gently))
        if np.abs(clip.positions - clip.positions[0]).max() < _AT_REST:
            return _scene(bricks, dimension, noise, caption)
        bricks = [brick | _pose(state) for brick, state in zip(bricks, clip.tracks.states[0, -1], strict=True)]
    raise SimmelError(f"seed: the pile of seed {seed} does not come to rest; try another")


def _checked(blocks: int, dimension: int, seed: int) -> tuple[int, int, np.random.Generator]:
    generator = np.random.default_rng(randomness.stream(limits.whole_number("seed", seed, 0, 2**64 - 1), "tower"))
    return (
        limits.whole_number("blocks", blocks, 1, MOST_BLOCKS),
        limits.whole_number("dimension", dimension, 2, 3),
        generator,
    )


def _sides(generator: np.random.Generator, blocks: int, dimension: int) -> Array:
    lying = generator.integers(dimension - 1, size=blocks)
    long_axes = np.where(generator.random(blocks) < _STANDING, dimension - 1, lying)
    return np.asarray(np.where(np.eye(dimension, dtype=bool)[long_axes], _LONG, _SHORT))


def _stacked(generator: np.random.Generator, sides: Array, spread: float, stable: bool) -> Bricks:
    """Built from the top down, so that each brick can be put under the centre of mass of all that it carries."""
    places = np.zeros_like(sides)
    places[:, -1] = np.cumsum(sides[:, -1]) - sides[:, -1] / 2
    level, widths = places[:, :-1], sides[:, :-1]
    for index in reversed(range(len(sides) - 1)):
        reach = spread * np.minimum(widths[index], widths[index + 1])
        ends = np.array([level[index + 1] - reach, level[index + 1] + reach])
        if stable:
            load, room = level[index + 1 :].mean(axis=0), widths[index] / 2 - _CLEAR
            ends = ends.clip(load - room, load + room)
        level[index] = generator.uniform(*ends)
    level -= level[0].copy()
    return [{"box": box.tolist(), "position": _rounded(place)} for box, place in zip(sides, places, strict=True)]


def _stands(bricks: Bricks) -> bool:
    """Whether the centre of each load is over both bricks that bear it. All bricks weigh the same."""
    places, sides = (np.array([brick[key][:-1] for brick in bricks]) for key in ("position", "box"))
    loads = np.cumsum(places[::-1], axis=0)[::-1] / np.arange(len(bricks), 0, -1)[:, None]
    return bool((abs(loads - places) < sides / 2).all() and (abs(loads[1:] - places[:-1]) < sides[:-1] / 2).all())


def _in_the_air(generator: np.random.Generator, blocks: int, dimension: int) -> Bricks:
    box = [_LONG, *[_SHORT] * (dimension - 1)]
    return [
        {
            "box": box,
            "position": [*generator.normal(0, _SHORT / 2, dimension - 1).tolist(), (index + 0.5) * math.hypot(*box)],
            **(
                {"angle": generator.uniform(0, 180)}
                if dimension == 2
                else {"quaternion": generator.normal(size=4).tolist()}
            ),
        }
        for index in range(blocks)
    ]


def _pose(state: Array) -> dict[str, Any]:
    """From a body's row of a clip's states."""
    values = dict(zip(FIELDS[2 if len(state) == len(FIELDS[2]) else 3], _rounded(state), strict=True))
    position = [values[axis] for axis in "xyz" if axis in values]
    turn = {"angle": values["angle"]} if "angle" in values else {"quaternion": [values[f"q{part}"] for part in "wxyz"]}
    return {"position": position, **turn}


def _rounded(values: Array) -> list[float]:
    return [round(float(value), _DIGITS) + 0.0 for value in values]


def _scene(bricks: Bricks, dimension: int, noise: float, description: str, **settings: Any) -> Scene:
    level = dimension - 1
    floor = {"box": [*[10 + 3 * len(bricks)] * level, 0.5], "position": [*[0] * level, -0.25], "fixed": True}
    content = {
        "kind": "scene",
        "description": description,
        "duration": max(4, len(bricks) // 4),
        "gravity": [*[0] * level, -9.81],
        "target": "count_fell() > 0",
        "noise": {"position": [*[noise] * level, 0]},
        "bodies": {**{f"b{index}": brick for index, brick in enumerate(bricks, start=1)}, "floor": floor},
    }
    return Scene(content | settings)
