"""Placements in the 20 Virtual Tools levels beside pymunk, and the solver. It needs the study's files."""

import json
import os
import statistics
from functools import partial
from pathlib import Path

import simmel
from benchmarks.measuring import Row, against, at_most, duration, once, seconds
from benchmarks.pymunk_levels import play
from simmel import tools
from simmel.studies import Data
from simmel.studies.published import allen_2020_virtual_tools as study

EVERY = 10
"""pymunk is timed on every tenth placement."""


def run():
    folder = Path(os.environ.get("SIMMEL_DATA") or Path(__file__).resolve().parents[2] / "shared" / "studies")
    data = Data(study.STUDY.name, study.STUDY.repositories, folder if folder.is_dir() else None)
    people = data.origin(study.PEOPLE, study.read_people)
    ours, theirs, single, solving, agreeing, solutions = 0, 0, [], [], 0, []
    for name, file in study.FILE_OF.items():
        content = data.origin(study.LEVELS[file], lambda path: json.loads(path.read_text()))
        level, own = simmel.load(content), people[people["Trial"] == name]
        rows = own[["Tool", "PosX", "PosY"]].to_numpy().tolist()
        ours += seconds(partial(tools.try_placements, level, rows, workers=1), 3)
        theirs += len(rows) * statistics.mean(once(partial(play, content, *row)) for row in rows[::EVERY])
        single.append(seconds(partial(simmel.predict, level, do={"place": rows[0]}, workers=1)))
        solving.append(once(lambda level=level: solutions.append(tools.solve(level, workers=1))))
        agreeing += study.replay(level, own)["agree"]
    count, solved = len(people), sum(solution.solved for solution in solutions)
    yield against(f"one of people's {count:,} placements, on one core", ours / count, theirs / count, "pymunk", 10)
    yield Row("those that end as in the game", f"{agreeing / count:.1%}")
    yield Row("`predict` with one placement, median of the levels", duration(statistics.median(single)))
    yield Row("levels solved within ten attempts", f"{solved} of {len(solutions)}", "19", solved >= 19)
    yield at_most("solving a level on one core, median", statistics.median(solving), 2)
