"""The expected loss of actions: the sum in equation 7, with the same random numbers for every action."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import IllegalError, ImpossibleError, NoPlanError, SimmelError, brief
from simmel.core.estimates import Draws, Estimate
from simmel.core.estimation import estimate
from simmel.core.interventions import Intervention
from simmel.core.model import Candidates, Evidence, Model, Quantity, Sampling
from simmel.core.running import in_order, progress
from simmel.inference.weights import shares
from simmel.queries.planning.actions import Action, Menu, Points

_MOST_BATCHED = 8192
"""With more samples than this, one action fills the lanes by itself."""
_GROUP, _GROUP_RUNS = 4096, 1 << 22
"""Actions are tried in groups of at most so many, with at most so many runs."""
_FEWEST_RUNS = 256
"""Fewer runs than this are not worth handing to another thread."""


class Tried(NamedTuple):
    """An action, and the distribution of the loss that follows it. The loss here includes the action's cost."""

    point: tuple[float, ...]
    action: Action
    estimate: Estimate
    expected_loss: float
    standard_error: float

    @classmethod
    def of(cls, point: Sequence[float], action: Action, found: Estimate) -> "Tried":
        loss = mean_loss(found) + action.cost
        return cls(tuple(point), action, found, loss, 0.0 if found.is_exact else found.standard_error)


def mean_loss(found: Estimate) -> float:
    if found.mean is None and not found.distribution.keys() <= {"true", "false"}:
        value = next(iter(found.distribution))
        raise SimmelError(f"loss: must be a number or a truth value, but it can be {value!r}; compare it with that")
    mean = found.distribution.get("true", 0.0) if found.mean is None else found.mean
    if not math.isfinite(mean):
        raise SimmelError(f"loss: must be a finite number, but it comes to {mean}")
    return mean


def error_of_difference(first: Tried, second: Tried) -> float:
    """Where both have the same samples, from the differences within pairs. A term in 1 / n allows for unseen ones."""
    a, b = first.estimate.draws, second.estimate.draws
    if not (first.standard_error and second.standard_error and a and b and _are_paired(a, b)):
        return math.hypot(first.standard_error, second.standard_error)
    weights = None if a.log_weights is None else shares(a.log_weights)
    gaps, count = a.values.astype(float) - b.values, min(own.estimate.effective_samples for own in (first, second))
    variance = np.average((gaps - np.average(gaps, weights=weights)) ** 2, weights=weights)
    reach = np.ptp(np.concatenate([a.values, b.values]).astype(float)) or 1.0
    return math.hypot(math.sqrt(variance / count), reach / (2 * count))


def _are_paired(a: Draws, b: Draws) -> bool:
    if len(a.values) != len(b.values) or not {a.values.dtype.kind, b.values.dtype.kind} <= set("biuf"):
        return False
    return bool(np.all(a.log_weights == b.log_weights))


@dataclass
class Judge:
    """Tries actions on a model, and counts those that were illegal."""

    model: Model
    menu: Menu
    loss: str
    sampling: Sampling
    see: Evidence = field(default_factory=dict)
    assume: str | None = None
    illegal: dict[tuple[float, ...], str] = field(default_factory=dict)
    runs: int = 0
    has_batched: bool = False
    _exact: dict[tuple[float, ...], Tried] = field(default_factory=dict)

    @property
    def has_evidence(self) -> bool:
        return bool(self.see or getattr(self.model, "path", None))

    def quantity(self, intervention: Intervention) -> Quantity:
        """The loss after an action. Evidence came before it, so the action cannot change what was seen."""
        if not self.has_evidence:
            return self.model.forecast(self.loss, {}, intervention)
        foresee = getattr(self.model, "foresee", None)
        own: Quantity | None = foresee(self.loss, self.see, intervention) if foresee else None
        return own or self.model.situation(self.see, self.assume).imagine(self.loss, intervention)

    def __call__(self, points: Points, samples: int, seed: int | None = None) -> list[Tried]:
        """The legal ones among these actions, in order, each with that many samples."""
        sampling = self.sampling._replace(samples=samples, seed=self.sampling.seed if seed is None else seed)
        keys = list(dict.fromkeys(map(tuple, points.tolist())))
        new = [key for key in keys if key not in self._exact and key not in self.illegal]
        size, found = max(1, min(_GROUP, _GROUP_RUNS // samples)), dict[tuple[float, ...], Tried]()
        with progress("Trying actions", len(new)) as advance, as_loss():
            for start in range(0, len(new), size):
                for own in self._group(new[start : start + size], sampling):
                    (self._exact if own.estimate.is_exact else found)[own.point] = own
                    self.runs += own.estimate.samples
                    advance(1)
        return [found.get(key) or self._exact[key] for key in keys if key not in self.illegal]

    def one_by_one(self, tried: Sequence[Tried], seed: int) -> list[Tried]:
        """These actions again with all the samples, exactly as `predict` would run them."""
        again = []
        with as_loss():
            for own in tried:
                with _under(own.action):
                    found = self._alone(own.action, self.sampling._replace(seed=seed))
                if isinstance(found, str):
                    self.illegal[own.point] = found
                else:
                    again.append(Tried.of(own.point, own.action, found))
                    self.runs += found.samples
        self.insist(again)
        return again

    def insist(self, tried: Sequence[Tried]) -> None:
        if not tried:
            reason = next(iter(self.illegal.values()))
            raise NoPlanError(f"no plan: none of the {len(self.illegal):,} actions tried is legal; for one, {reason}")

    def _group(self, points: list[tuple[float, ...]], sampling: Sampling) -> Iterator[Tried]:
        actions = self.menu.actions(np.array(points))
        batch = self._batch([action.intervention for action in actions], sampling)
        self.has_batched |= batch is not None
        results = _together(batch, len(actions), sampling) if batch else (self._alone(own, sampling) for own in actions)
        for point, action in zip(points, actions, strict=True):
            with _under(action):
                if isinstance(found := next(results), str) and self.menu.listed:
                    raise IllegalError(found)
            if isinstance(found, Estimate):
                yield Tried.of(point, action, found)
            else:
                self.illegal[point] = found

    def _batch(self, interventions: list[Intervention], sampling: Sampling) -> Candidates | None:
        if self.has_evidence or sampling.method or sampling.samples > _MOST_BATCHED or len(interventions) < 2:
            return None
        many = getattr(self.model, "forecast_many", None)
        return many(self.loss, interventions) if many else None

    def _alone(self, action: Action, sampling: Sampling) -> Estimate | str:
        try:
            return estimate([self.quantity(action.intervention)], sampling)[0]
        except IllegalError as error:
            return str(error)


@contextmanager
def _under(action: Action) -> Iterator[None]:
    try:
        yield
    except SimmelError as error:
        if not isinstance(error, ImpossibleError):
            error.args = (f"{error} (under the action {brief(action.label)})",)
        raise


@contextmanager
def as_loss() -> Iterator[None]:
    """What a model calls its target is the loss here."""
    try:
        yield
    except SimmelError as error:
        error.args = (str(error).replace("target: ", "loss: ", 1),)
        raise


def _together(batch: Candidates, count: int, sampling: Sampling) -> Iterator[Estimate | str]:
    """Each candidate's estimate, or why it is illegal."""
    legal = np.array([index for index in range(count) if index not in batch.illegal], np.intp)
    samples = range(sampling.samples if batch.noisy else 1)
    share = max(_FEWEST_RUNS, -(-len(legal) * len(samples) // sampling.workers))
    size = max(1, min(batch.chunk, share) // len(samples))
    jobs = (legal[start : start + size] for start in range(0, len(legal), size))
    with closing(in_order(lambda which: batch.run(which, sampling.seed, samples), jobs, sampling.workers)) as results:
        estimates = (found for _, values in results for found in _estimates(values, batch.noisy))
        yield from (batch.illegal.get(index) or next(estimates) for index in range(count))


def _estimates(values: NDArray[Any], noisy: bool) -> Iterator[Estimate]:
    """Of each row."""
    if values.dtype.kind not in "biuf":
        raise SimmelError(f"loss: must be a number or a truth value, but it can be {brief(values.flat[0].item())}")
    if not (finite := (np.abs(values) < 1e140).all(axis=1)).all():
        yield from _estimates(values[: finite.argmin()], noisy)
        raise SimmelError(
            "loss: must be a finite number, but in some runs it is not. "
            "Look for a division by zero, a removed thing, or the time of something that never came"
        )
    count = values.shape[1]
    how: dict[str, Any] = {"method": "sampling", "samples": count, "effective_samples": count} if noisy else {}
    for row, mean, sd in zip(values, values.mean(axis=1).tolist(), values.std(axis=1).tolist(), strict=True):
        if values.dtype == bool:
            yield Estimate({"true": mean, "false": 1 - mean}, draws=Draws(row), **how)
        else:
            constant = {str(row[0]): 1.0} if not sd and values.dtype.kind != "f" else {}
            yield Estimate(constant, mean, sd, draws=Draws(row), **how)
