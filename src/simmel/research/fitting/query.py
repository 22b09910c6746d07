"""Which parameters explain people's responses, and how well?"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.files import StrPath
from simmel.core.model import Sampling
from simmel.core.running import progress
from simmel.queries.asking import SAMPLES
from simmel.research.experiment import Experiment
from simmel.research.fitting.analysis import Analysis
from simmel.research.fitting.answer import Fit
from simmel.research.fitting.fitter import Fitter, simulator_of
from simmel.research.fitting.links import task_of
from simmel.research.fitting.resampling import recovered
from simmel.research.fitting.settings import MAIN, LinkName, Settings
from simmel.research.fitting.simulator import Simulator
from simmel.research.fitting.tallies import Design, design_of, looks_like_choices
from simmel.research.responses.reading import Responses, read_responses


def fit(
    experiment: Experiment | StrPath,
    responses: Any = None,
    free: Mapping[str, Any] | None = None,
    *,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    **settings: Any,
) -> Fit:
    """Estimate a model's free parameters by maximum likelihood.

    Args:
        experiment: an `Experiment`, or its file, whose `[fit]` table may hold any of the next three.
        responses: a table, a jsPsych or Qualtrics export, or a folder or list of such files.
        free: each parameter's range, as `[low, high]`, or the values to try, as `{"values": [...]}`.
        settings: `fixed`, `link`, `by`, `rivals`, `folds`, `resamples`, `resample` and `recover`; and about the table,
            `person`, `item`, `about`, `response`, `time`, `columns`, `options`, `keep`, `missing`, `scale`, `times`
            and `drop`.
        samples, seed, workers: as for `predict`. Every simulation has the same seed.
    """
    experiment, sampling = Experiment.load(experiment), Sampling.checked(samples, seed, workers)
    chosen = Settings.of(experiment, {"responses": responses, "free": free, **settings})
    if chosen.responses is None:
        raise SimmelError("responses: none were given, and the experiment names none")
    read = read_responses(chosen.responses, experiment.items, chosen)
    with progress("Fitting", 1) as advance:
        fitters = _fitters(experiment, read, chosen, sampling, advance)
        design = fitters[MAIN].design
        stimuli = np.unique([experiment.items[cell.item].stimulus for cell in design.cells], return_inverse=True)[1]
        analyses = {}
        for name, fitter in fitters.items():
            with located(None if name == MAIN else f"rival {name}"):
                analyses[name] = Analysis(fitter, chosen, stimuli, main=name == MAIN)
        recovery = _recovery(analyses[MAIN], chosen)
    return Fit(experiment, chosen, sampling, read, analyses, stimuli, recovery)


class _Ticker:
    """The number of simulations is not known ahead, so each moves the bar by a share of what is left."""

    def __init__(self, advance: Callable[[float], None], expected: float) -> None:
        self._advance, self._share, self._left = advance, 2 / (2 + expected), 1.0

    def __call__(self) -> None:
        self._advance(step := self._left * self._share)
        self._left -= step


def _fitters(
    experiment: Experiment, read: Responses, settings: Settings, sampling: Sampling, advance: Callable[[float], None]
) -> dict[str, Fitter]:
    """All are set up before any is searched, so that a mistake in the last shows at once."""
    answered = set(read.rows["item"])
    items = [item for item in experiment.items if item in answered]
    simulator, space = simulator_of(experiment, settings.account, items, sampling)
    if settings.recover and not space.names:
        raise SimmelError("recover: the model has no free parameter to recover")
    link = settings.link or _usual_link(read, simulator, settings)
    design = design_of(read, simulator, task_of(link), settings)
    tick = _Ticker(advance, (1 + len(settings.rivals)) * len(space.combinations) * (1 + 30 * len(space.ranges)))
    fitters = {MAIN: Fitter(simulator, space, settings.account.model_copy(update={"link": link}), design, tick)}
    for name in settings.rivals:
        with located(f"rival {name}"):
            account = settings.rival(name, link)
            _check_task(account.link or link, design)
            fitters[name] = Fitter(*simulator_of(experiment, account, items, sampling), account, design, tick)
    return fitters


def _usual_link(read: Responses, simulator: Simulator, settings: Settings) -> LinkName:
    if settings.time is not None or "times" in settings.model_fields_set:
        return "sequential"
    if "scale" in settings.model_fields_set or not looks_like_choices(read, simulator):
        return "linear"
    return "matching" if simulator.gives_chances else "softmax"


def _check_task(link: LinkName, design: Design) -> None:
    if task_of(link) != design.task:
        raise SimmelError(f"link: {link} is for {task_of(link)}, so it cannot be compared with a fit to {design.task}")


def _recovery(analysis: Analysis, settings: Settings) -> list[dict[str, Any]]:
    """As many responses as the group gave, or as a person gave who is in the middle by log likelihood."""
    solutions = sorted((unit.solution for unit in analysis.units.values()), key=lambda own: own.point.loss)
    return recovered(analysis.fitter, solutions[len(solutions) // 2], settings.recover, settings.scale)
