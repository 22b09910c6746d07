"""How soon do people win 20 levels by placing a tool? The sample-simulate-update learner plays them too."""

import dataclasses
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

import simmel
from simmel import tools
from simmel.studies import Findings, Measure, Model, Run, Study
from simmel.studies.published._allen_2020_files import AUTHORS_MODEL, LEVELS, PEOPLE, REPOSITORIES

ATTEMPTS = 10
FILE_OF = {name: name for name in LEVELS} | {"Launch_A": "Launch_B", "Launch_B": "Launch_A"}
"""The tables and the level files have these two names the other way round."""
_LESION_SHARE = 15
"""Each lesion gets one run for every so many of the whole model."""
_FITTED = "the prior, the noise, the policy and the amount of simulation were chosen after seeing these data"


def read_people(path: Path) -> pd.DataFrame:
    """A row for each placement in the 20 levels."""
    table = pd.read_csv(path, dtype={"SuccessPlace": bool})
    return table[table["Trial"].isin(list(FILE_OF))]


def attempts_needed(people: pd.DataFrame) -> pd.DataFrame:
    """By person and level, with one more than the limit for any who needed more or never won."""
    needed = (people["AttemptNum"] + 1).where(people["SuccessPlace"], ATTEMPTS + 1).clip(upper=ATTEMPTS + 1)
    return needed.groupby([people["ID"], people["Trial"]]).min().unstack()


def _authors_model(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path).pivot_table("TotalAttempts", "Idx", "Trial", "max")
    return table[list(FILE_OF)].clip(upper=ATTEMPTS + 1)


def _solved(needed: pd.DataFrame) -> pd.DataFrame:
    return (needed <= ATTEMPTS).astype(float).where(needed.notna())


def _learners(run: Run, levels: Mapping[str, Model]) -> dict[str | None, pd.DataFrame]:
    """For the whole model and each lesion, the attempts needed by run and level. Levels share out the cores."""
    samples, lesions = run.sampling["samples"], (None, *tools.LESIONS)

    def play(job: tuple[str | None, str]) -> Any:
        runs = -(-samples // _LESION_SHARE) if job[0] else samples
        return tools.ssup(levels[job[1]], runs, ATTEMPTS, lesion=job[0], seed=run.sampling["seed"], workers=1).needed

    needed = run.each("learners", list(itertools.product(lesions, levels)), play, spread=True)
    return {lesion: pd.DataFrame({name: needed[lesion, name] for name in levels}) for lesion in lesions}


def replay(level: Model, placements: pd.DataFrame, workers: int | None = 1) -> dict[str, int]:
    """For how many of people's placements the outcome here is the one that they saw."""
    found = tools.try_placements(level, placements[["Tool", "PosX", "PosY"]], workers=workers)
    agree = found["legal"].to_numpy() & (found["win"].to_numpy() == placements["SuccessPlace"].to_numpy())
    return {"placements": len(found), "agree": int(agree.sum())}


def _run(run: Run) -> Findings:
    levels = {name: run.data.origin(LEVELS[file], simmel.load) for name, file in FILE_OF.items()}
    people, authors = run.data.origin(PEOPLE, read_people), run.data.origin(AUTHORS_MODEL, _authors_model)
    replays = run.each(
        "people's placements",
        list(levels),
        lambda name: {"level": name, **replay(levels[name], people[people["Trial"] == name], run.sampling["workers"])},
    )
    human, models = attempts_needed(people), _learners(run, levels)
    model, parameters = models.pop(None), dataclasses.asdict(tools.Learner())
    others = {str(lesion): needed for lesion, needed in models.items()} | {"the authors' model": authors}
    scales = {"solved_in_10": (_solved, 0.846), "attempts": (lambda needed: needed, 0.774)}
    measures = [
        Measure(
            name,
            scale(human),
            scale(model).mean(),
            _FITTED,
            published,
            parameters,
            {key: scale(needed).mean() for key, needed in others.items()},
        )
        for name, (scale, published) in scales.items()
    ]
    agreeing = pd.DataFrame(replays.values())["agree"].sum()
    notes = [
        f"{len(model)} runs a level, and {len(others['no-prior'])} for each lesion, whose r is lowered more by chance.",
        f"{agreeing:,} of people's {len(people):,} placements ({agreeing / len(people):.1%}) end here as in the game.",
    ]
    return Findings(measures, notes, {"replays": list(replays.values())})


STUDY = Study(
    name="allen-2020-virtual-tools",
    title="how soon people win a puzzle by placing a tool",
    citation="Allen, Smith and Tenenbaum (2020), Rapid trial-and-error learning with simulation supports flexible tool "
    "use and physical reasoning. PNAS 117(47).",
    run=_run,
    repositories=REPOSITORIES,
    samples=150,
    seconds=200,
)
