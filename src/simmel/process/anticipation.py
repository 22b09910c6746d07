"""What is expected at each moment of a clip, and the keys that people would hold as they watch it."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimates import Estimate
from simmel.core.interventions import Names, assignments, names
from simmel.core.model import Evidence, Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import in_order, progress
from simmel.physics.counterfactuals.restarts import Moments
from simmel.process.accumulating import MOST_MOMENTS, Reals, accumulate, lagged
from simmel.process.checking import amount, scene_of
from simmel.queries.asking import SAMPLES, footer, provenance, target_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFINITION = "P(target | the actual state at that moment, misperceived), with noise from then on"
_ROWS_SHOWN = 40


class Accumulator(NamedTuple):
    leak: float
    threshold: float
    delay: float
    blur: float
    spread: float


@dataclass(frozen=True, repr=False)
class Anticipation(Report):
    """The probability of each target at each of `times`. `answer["red"]` is one of those curves.

    After `holding`, `keys` has the share of people who hold each target's key, and "neither".
    """

    times: Reals
    probabilities: Mapping[str, Reals]
    every: float
    horizon: float | None
    sampling: Sampling
    noisy: bool
    keys: Mapping[str, Reals] | None = None
    accumulator: Accumulator | None = None

    def __getitem__(self, target: str) -> Reals:
        if target not in self.probabilities:
            raise unknown("target", target, self.probabilities)
        return self.probabilities[target]

    def holding(
        self, threshold: float, leak: float = 0, delay: float = 0, blur: float = 0, spread: float = 0
    ) -> "Anticipation":
        """With the keys that a leaky accumulator gives. One target is set against its opposite."""
        curves = dict(self.probabilities)
        if len(curves) > 2:
            raise SimmelError(f"threshold: an accumulator weighs one target or two, not {len(curves)}")
        curves |= {f"not ({name})": 1 - own for name, own in curves.items() if len(curves) == 1}
        first, second = curves.values()
        held = lagged(accumulate(first, second, leak, threshold, spread), self.every, delay, blur)
        keys = dict(zip(curves, held, strict=True)) | {"neither": (1 - held.sum(axis=0)).clip(0)}
        return replace(self, keys=keys, accumulator=Accumulator(*map(float, (leak, threshold, delay, blur, spread))))

    def _least_certain(self) -> Estimate:
        shares = np.concatenate(list(self.probabilities.values()))
        found, count = Estimate({"true": float(shares[abs(shares - 0.5).argmin()])}), self.sampling.samples
        return replace(found, method="sampling", samples=count, effective_samples=count) if self.noisy else found

    def to_dict(self) -> dict[str, Any]:
        facts = {
            "query": "anticipate",
            "times": self.times.round(12).tolist(),
            "probabilities": {name: own.tolist() for name, own in self.probabilities.items()},
            "horizon": self.horizon,
            "standard_error": self._least_certain().standard_error,
        }
        if self.keys and self.accumulator:
            facts |= {"keys": {name: own.tolist() for name, own in self.keys.items()}, **self.accumulator._asdict()}
        return facts | provenance([self._least_certain()], self.sampling, _DEFINITION)

    def sheet(self) -> Sheet:
        columns = {**self.probabilities, **{f"key: {name}": own for name, own in (self.keys or {}).items()}}
        shown, facts = range(0, len(self.times), math.ceil(len(self.times) / _ROWS_SHOWN)), self.to_dict()
        rows = [[f"{self.times[at]:.4g}", *(f"{own[at]:.3f}" for own in columns.values())] for at in shown]
        notes = [f"{len(rows)} of {len(self.times):,} moments; to_dict() has them all."] * (shown.step > 1)
        notes += [f"The probabilities' standard errors are at most {facts['standard_error']:.2g}."] * self.noisy
        return Sheet("What is expected as the clip unfolds", ["time", *columns], rows, [*notes, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.objects.process import anticipation_figure

        return anticipation_figure(self.sheet().title, self.times, self.probabilities, self.keys)


def anticipate(
    scene: Model,
    target: Names | None = None,
    do: Evidence | None = None,
    *,
    every: float = 0.1,
    until: float | None = None,
    horizon: float | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Anticipation:
    """Predict from every moment of a scene's actual clip, with the scene's noise applied afresh at each.

    Args:
        scene, do, seed, workers: as for `predict`.
        target: one outcome that is true or false, or several, which share their rollouts.
        every: the seconds between moments. The first is at 0.
        until: the last moment. By default, the end of the scene.
        horizon: how many seconds ahead each rollout looks, even past the scene's end. By default, up to that end.
        samples: rollouts from each moment.
    """
    model, sampling = scene_of(scene, "anticipate"), Sampling.checked(samples, seed, workers)
    with located(model.source):
        if do and model.recording:
            raise SimmelError("do: the scene has a recording, which shows it as it is")
        stage = model.stage.edited(assignments("do", do))
        targets = [target_of(model, None)] if target is None else list(names("target", target))
        every, horizon = amount("every", every, above=True), horizon and amount("horizon", horizon)
        if horizon == 0 or not targets:
            raise SimmelError("horizon: must be above 0" if targets else "target: the list is empty")
        moments = Moments(stage, model.recording, targets, _times(stage.description.duration, every, until), horizon)
        shares = _shares(moments, targets, sampling._replace(samples=1) if moments.world.cases else sampling)
    curves = dict(zip(targets, shares, strict=True))
    return Anticipation(moments.times, curves, every, horizon, sampling, not moments.world.cases)


def _times(duration: float, every: float, until: float | None) -> Reals:
    count = math.floor((duration if until is None else amount("until", until, 0, duration)) / every + 1e-9) + 1
    if count > MOST_MOMENTS:
        raise SimmelError(f"every: {every:g} s gives {count:,} moments, and the limit is {MOST_MOMENTS:,}")
    return every * np.arange(count, dtype=np.float64)


def _shares(moments: Moments, targets: list[str], sampling: Sampling) -> Reals:
    count, samples = len(moments.times), sampling.samples
    total = limits.whole_number("samples times moments", count * samples, 1, limits.SAMPLES)
    size = math.ceil(total / math.ceil(total / moments.chunk))
    jobs = (range(start, min(start + size, total)) for start in range(0, total, size))
    counts = np.zeros((len(targets), count))
    results = in_order(lambda lanes: moments.run(sampling.seed, samples, lanes), jobs, sampling.workers)
    with progress("Sampling", total) as advance, closing(results):
        for lanes, readings in results:
            for target, own, values in zip(targets, counts, readings, strict=True):
                if values.dtype != bool:
                    raise SimmelError(f"target: {target} is not true or false; ask a comparison, as in '{target} > 0'")
                own += np.bincount(np.arange(lanes.start, lanes.stop) // samples, values, count)
            advance(len(lanes))
    return counts / samples
