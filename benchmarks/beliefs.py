"""Agents that do not know the world. The food trucks' data is from SIMMEL_DATA, ../shared/studies or a download."""

from pathlib import Path

import numpy as np

import simmel
from benchmarks.measuring import Row, at_most, duration, seconds
from simmel.studies import Data
from simmel.studies.data import data_folder
from simmel.studies.published.baker_2017_food_trucks import AUTHORS, STUDY, clips, judgments

SHARED = Path(__file__).parents[2] / "shared" / "studies"


def search(side, places):
    """A room with scattered pillars, and a goal that is at one of several places."""
    random = np.random.default_rng(0)
    cells = np.full((side, side), ".")
    cells[1::2, 1::2] = np.where(random.random(cells[1::2, 1::2].shape) < 0.7, "#", ".")
    names = "ABCDEF"[:places]
    spots = 2 * np.array(np.divmod(1 + random.permutation((side // 2) ** 2 - 1)[:places], side // 2))
    cells[0, 0], cells[tuple(spots)] = "S", list(names)
    worlds = {name: {name: "G"} for name in names}
    content = {"kind": "agent", "map": "\n".join(map("".join, cells)), "worlds": worlds, "goals": ["G"], "sight": 5}
    return lambda: simmel.infer(simmel.load(content | {"belief": {"grid": 3}}), "belief.A", path=["right"])


def food_trucks():
    folder = data_folder(None) or (SHARED if SHARED.is_dir() else None)
    try:
        shown = clips(Data(STUDY.name, STUDY.repositories, folder))
    except simmel.SimmelError:
        yield Row("78 food-truck clips", "not measured: set SIMMEL_DATA to a folder of study data", "500 ms")
        return
    for what, options in (("interpolated", AUTHORS), ("planned exactly", {})):
        time = seconds(lambda options=options: judgments(shown, options))
        yield at_most(f"78 food-truck clips, 9,604 hypotheses, {what}", time, 0.5)


def run():
    yield from food_trucks()
    for what, work in {
        "Sally-Anne: where she looks": lambda: simmel.predict(simmel.example("sally-anne")),
        "had he known, 6,048 hypotheses": lambda: simmel.counterfactual(
            simmel.example("food-trucks"), do={"knows": True}
        ),
        "search of 11 x 11 cells, 3 worlds, 10 beliefs": search(11, 3),
        "search of 41 x 41 cells, 4 worlds, 20 beliefs": search(41, 4),
    }.items():
        yield Row(what, duration(seconds(work, repeats=3)))
