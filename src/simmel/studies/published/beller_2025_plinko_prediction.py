"""Where will a Plinko ball land? The mean of noisy drops, for 40 boxes and three holes."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, read_json, read_table

SOURCE = "https://github.com/cicl-stanford/multimodal_plinko"
LEFT, RIGHT, FLOOR, TOP = 50, 650, 100, 600
HOLES = {1: 1250 / 7, 2: 350.0, 3: 3650 / 7}
HOLE_WIDTH, WALL_RADIUS, OBSTACLE_RADIUS = 60, 2, 50
NOISE = {"direction": math.degrees(0.3), "leaving_mean": 0.0, "leaving_sd": 0.7}
"""The authors' best fit."""

# The authors' engine multiplies two materials, so each of their values is squared for the geometric mean.
BALL = {"circle": 25, "velocity": (0, -100), "restitution": 0.9**2, "friction": 0.9**2}
WALL = {"fixed": True, "restitution": 0.5**2, "friction": 0.9**2}


class Obstacle(NamedTuple):
    """A regular polygon, which has a corner on top before it is turned by `rotation` radians."""

    n_sides: int
    x: float
    y: float
    rotation: float

    @property
    def corners(self) -> list[tuple[float, float]]:
        angles = (math.tau * corner / self.n_sides - self.rotation for corner in range(self.n_sides))
        return [(OBSTACLE_RADIUS * math.sin(angle), OBSTACLE_RADIUS * math.cos(angle)) for angle in angles]


Board = Mapping[str, Obstacle]


def _walls() -> dict[str, Any]:
    edges = [LEFT, *(x + side * HOLE_WIDTH / 2 for x in HOLES.values() for side in (-1, 1)), RIGHT]
    lids = {
        f"lid{index}": {"capsule": (end - start, WALL_RADIUS), "position": ((start + end) / 2, TOP)}
        for index, (start, end) in enumerate(zip(edges[::2], edges[1::2], strict=True))
    }
    sides = {
        name: {"box": (2 * WALL_RADIUS, TOP - FLOOR), "position": (x, (TOP + FLOOR) / 2)}
        for name, x in (("left", LEFT), ("right", RIGHT))
    }
    floor = {"box": (RIGHT - LEFT, 50), "position": ((LEFT + RIGHT) / 2, FLOOR - 25), "fixed": True, "sticky": True}
    return {name: wall | WALL for name, wall in (lids | sides).items()} | {"floor": floor}


def drop(board: Board, hole: int) -> dict[str, Any]:
    """The content of a scene, in the authors' pixels. Obstacles are smooth and dead."""
    obstacles = {
        name: {"polygon": obstacle.corners, "position": (obstacle.x, obstacle.y), "fixed": True}
        for name, obstacle in board.items()
    }
    return {
        "kind": "scene",
        "duration": 10,
        "gravity": (0, -1500),
        "target": "ball.x",
        "material": {"friction": 0, "restitution": 0},
        "noise": NOISE | {"leaving_bodies": list(board)},
        "bodies": {"ball": BALL | {"position": (HOLES[hole], 625)}, **obstacles, **_walls()},
    }


def on_screen(x: float) -> float:
    return 300 + 0.8678287319 * (x - 350)


def read_boards(path: Path) -> dict[int, Board]:
    worlds = read_json(path)["worlds"]
    return {int(world): {name: Obstacle(**at) for name, at in board.items()} for world, board in worlds.items()}


def _item(world: int | str, hole: int | str) -> str:
    return f"world {world}, hole {hole}"


def _means(path: Path) -> pd.DataFrame:
    table = read_table(path, ["world", "hole", "human", "model"], others=True)
    items = list(map(_item, table.texts("world"), table.texts("hole")))
    return pd.DataFrame({column: table.numbers(column) for column in ("human", "model")}, items)


def _landing(run: Run, content: Mapping[str, Any]) -> float:
    return on_screen(simmel.predict(simmel.load(content), **run.sampling).to_dict()["mean"])


def _run(run: Run) -> Findings:
    boards = run.data.table("stimuli.json", read_boards, f"{SOURCE}, under data/stimuli/prediction")
    means = run.data.table("means.csv", _means, f"{SOURCE}, under data/human_data/prediction")

    def judge(stimulus: tuple[Board, int]) -> dict[str, float]:
        content = drop(*stimulus)
        return {
            "model": _landing(run, content),
            "without noise": _landing(run, content | {"noise": {}}),
            "straight below the hole": on_screen(HOLES[stimulus[1]]),
        }

    stimuli = {_item(world, hole): (board, hole) for world, board in boards.items() for hole in HOLES}
    found = pd.DataFrame(run.each("drops", stimuli, judge)).T
    variants = {name: found[name] for name in found.columns[1:]} | {"the authors' simulations": means["model"]}
    fitted = "the three noise values, by the authors"
    measure = Measure("landing", means["human"], found["model"], fitted, 0.992, NOISE, variants)
    return Findings([measure], ["Landings are in screen pixels. The hole alone gives a high r, so judge by RMSE."])


STUDY = Study(
    name="beller-2025-plinko-prediction",
    title="where a ball will land in a Plinko box",
    citation="Beller, Xu, Siegel, Gerstenberg and colleagues (2025), Multimodal inference through mental simulation.",
    run=_run,
)
