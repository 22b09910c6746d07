"""Responses that simulated people give, to try an analysis before there are data."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simmel.core import limits
from simmel.core.errors import SimmelError, unknown
from simmel.core.files import StrPath, check_folder, read_bytes, replacing
from simmel.core.interventions import assignments
from simmel.core.model import Sampling
from simmel.core.randomness import stream
from simmel.queries.asking import SAMPLES
from simmel.research.experiment import Experiment, dotted
from simmel.research.fitting import links
from simmel.research.fitting.fitter import link_of, numbers_of
from simmel.research.fitting.settings import Account, LinkName, Settings
from simmel.research.fitting.simulator import YES_NO, Cell, Simulator
from simmel.research.fitting.writing import csv_text, write_files
from simmel.research.spaces import Reals

MOST_RESPONSES = 5_000_000
FORMS = ("long", "wide", "jspsych")
_USUAL = {links.LAPSE: 0.05, links.K: 3, links.THRESHOLD: 3, links.TIME_SD: 0}
_USUAL |= {"link.base_time": 500, "link.sample_time": 100}
_READING_TIME = 2000


def simulate_responses(
    experiment: Experiment | StrPath,
    values: Mapping[str, Any] | None = None,
    people: int = 30,
    *,
    link: LinkName | None = None,
    scale: tuple[float, float] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """A row for each simulated person and item, as `fit` reads it.

    Args:
        experiment: an `Experiment`, or its file. Its `[fit]` table gives the defaults of `link` and `scale`.
        values: of the model's parameters and the link's, such as `link.lapse`. Ratings span the middle 70% of the scale
            unless the link's values say otherwise, with an SD of 8% of it.
        people: how many.
        link: by default "linear", which gives ratings.
        scale: the lowest and the highest rating.
        samples, seed, workers: as for `predict`. The random numbers are not those that `fit` has with the same seed.
    """
    experiment, sampling = Experiment.load(experiment), Sampling.checked(samples, seed, workers)
    settings = Settings.of(experiment, {"link": link, "scale": scale, "fixed": dotted(assignments("values", values))})
    account, people = Account(fixed=settings.fixed), limits.whole_number("people", people, 1, MOST_RESPONSES)
    sampling = sampling._replace(seed=stream(sampling.seed, "simulated responses"))
    simulator = Simulator(account.of(experiment), list(experiment.items), {}, sampling)
    cells, options, offered = _layout(simulator, settings.link or "linear")
    limits.whole_number("people times items", people * len(cells), 1, MOST_RESPONSES)
    numbers = numbers_of(simulator, simulator.first, cells, options)
    rule = link_of(settings.link or "linear", simulator, numbers, offered).set({}, account.parts(of_link=True)[1])
    which = np.tile(np.arange(len(cells)), people)
    known = _usual_values(rule, numbers, settings.scale) | rule.fixed
    choices, amounts = rule.draw(numbers, known, which, np.random.default_rng(sampling.seed))
    names = [f"{person:0{max(3, len(str(people)))}d}" for person in range(1, people + 1)]
    frame = pd.DataFrame(cells).iloc[which].reset_index(drop=True)
    frame.insert(0, "person", np.repeat(names, len(cells)))
    frame = frame if frame["about"].any() else frame.drop(columns="about")
    if choices is None:
        return frame.assign(response=np.clip(np.asarray(amounts), *settings.scale))
    frame = frame.assign(response=np.array(options)[choices])
    return frame if amounts is None else frame.assign(time=amounts)


def _layout(simulator: Simulator, link: LinkName) -> tuple[list[Cell], list[str], Any]:
    """Everything that has a number of its own is rated, or can be chosen."""
    if link == "linear":
        each = {item: max(own.values(), key=len) for item, own in simulator.first.items()}
        abouts = {item: [""] if len(own) == 1 or {*own} == {*YES_NO} else list(own) for item, own in each.items()}
        cells = [Cell(item, about) for item, own in abouts.items() for about in own]
        return cells, [], np.zeros((len(cells), 0), bool)
    options = list(dict.fromkeys(option for item in simulator.items for option in simulator.options(item)))
    offered = np.array([[option in simulator.options(item) for option in options] for item in simulator.items])
    return [Cell(item) for item in simulator.items], options, offered


def _usual_values(link: links.Link, numbers: Reals, scale: tuple[float, float]) -> dict[str, float]:
    if link.task != "ratings":
        middles = {
            name: float(own.at(0.3 if name == links.SHARPNESS else 0.5)) for name, own in link.space.ranges.items()
        }
        return {name: value for name, value in (middles | _USUAL).items() if name in link.names}
    (low, high), sums = scale, numbers.sum(axis=1)
    slope = 0.7 * (high - low) / (np.ptp(sums) or 1)
    weights = {name: link.fixed.get(name, slope) for name in link.line[1:]}
    sums = numbers @ list(weights.values())
    return weights | {link.line[0]: (low + high - sums.min() - sums.max()) / 2, links.RATING_SD: 0.08 * (high - low)}


def write_responses(responses: pd.DataFrame, path: StrPath, form: str = "long") -> None:
    """Write what `simulate_responses` gives: as a `long` or `wide` CSV file, or a folder of `jspsych` files."""
    if form not in FORMS:
        raise unknown("form", form, FORMS)
    if not isinstance(responses, pd.DataFrame) or not {"person", "item", "response"} <= set(responses.columns):
        raise SimmelError("responses: must be a data frame with the columns person, item and response")
    if form == "jspsych":
        each = enumerate(responses.groupby("person", sort=False), start=1)
        files = {f"person-{number:03d}.json": json.dumps(_trials(own), indent=1) for number, (_, own) in each}
        _check_no_others(Path(path), files)
        return write_files(files, path)
    if Path(path).suffix.lower() != ".csv":
        raise SimmelError(f"cannot write {path}: a table's name must end in .csv")
    check_folder(path)
    text = csv_text(_wide(responses) if form == "wide" else responses)
    if Path(path).is_file() and not read_bytes(Path(path)).startswith(text.partition(",")[0].encode()):
        raise SimmelError(f"cannot write {path}: it holds another table, perhaps of real responses; name a new file")
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
    return None


def _check_no_others(folder: Path, files: Mapping[str, str]) -> None:
    """A later fit reads the whole folder, and must not mix these people with any that were there."""
    for other in (own for own in folder.glob("[!.]*") if own.name not in files):
        raise SimmelError(f"cannot write into {folder}: it holds {other.name}; choose an empty folder")


def _wide(responses: pd.DataFrame) -> pd.DataFrame:
    names = (
        responses["item"] + ("." + responses["about"]).replace(".", "") if "about" in responses else responses["item"]
    )
    if responses.assign(item=names).duplicated(["person", "item"]).any():
        raise SimmelError("a wide table has room for one response from each person to each item")
    parts = [
        responses.assign(item=names + suffix).pivot(index="person", columns="item", values=column)
        for column, suffix in (("response", ""), ("time", "_rt"))
        if column in responses
    ]
    return pd.concat(parts, axis="columns").reset_index()


def _trials(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """As the video plugins save them, after a page of instructions."""
    slider = pd.api.types.is_numeric_dtype(rows["response"])
    trials: list[dict[str, Any]] = [{"trial_type": "html-keyboard-response", "stimulus": "<p>Press a key.</p>"}]
    trials[0] |= {"response": "k", "rt": _READING_TIME}
    for row in rows.to_dict("records"):
        trial: dict[str, Any] = {"trial_type": f"video-{'slider' if slider else 'keyboard'}-response"}
        trial |= {"stimulus": [f"videos/{row['item']}.mp4"], "item": row["item"], "response": row["response"]}
        trials.append(trial | {"rt": row.get("time")} | ({"about": row["about"]} if "about" in row else {}))
    elapsed = np.cumsum([trial["rt"] or _READING_TIME for trial in trials]).round().astype(int).tolist()
    person = {"subject": str(rows["person"].iloc[0])}
    return [trial | {"trial_index": at, "time_elapsed": elapsed[at]} | person for at, trial in enumerate(trials)]
