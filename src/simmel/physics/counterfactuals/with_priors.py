"""Counterfactuals in a scene with priors: each clip that might have been the actual one keeps its hidden values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from simmel.core import randomness
from simmel.core.errors import ImpossibleError, SimmelError
from simmel.core.estimates import Draws, Estimate
from simmel.core.interventions import Intervention
from simmel.core.model import Evidence, Grain, Sampling
from simmel.inference.enumeration import NotEnumerable, enumerate_cases
from simmel.inference.process import Process
from simmel.inference.routes import AFFORDABLE, solve
from simmel.inference.weights import shares
from simmel.physics.counterfactuals.drawn_clips import DrawnClips, UncertainClips, known
from simmel.physics.counterfactuals.watched import WatchedClip
from simmel.physics.evidence.posteriors import Inquiry
from simmel.physics.evidence.trials import Trial, Trials
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading
from simmel.physics.rollouts import Rollouts
from simmel.physics.stage import Stage
from simmel.physics.world import World

MOST_CLIPS = 100
_NEGLIGIBLE = 1e-12
_TURNS = 64
"""Samples are dealt to the clips in rounds. A clip gets its share of this many in each, and at least one."""


@dataclass(frozen=True)
class Mixture:
    """One quantity in each possible clip, the likeliest first."""

    parts: Sequence[Rollouts]
    weights: Sequence[float]

    @property
    def world(self) -> World:
        """There is none: each part has its own."""
        raise SimmelError(f"the evidence leaves {len(self.parts)} clips possible; see enough to settle on one")

    @property
    def chunk(self) -> int:
        return self.parts[0].chunk

    def solve(self, sampling: Sampling) -> Estimate | None:
        if not all(cases := [part.world.cases or 0 for part in self.parts]):
            self.parts[0].world.warm_up()
            return None
        values = [part.sample(0, range(count)).values for part, count in zip(self.parts, cases, strict=True)]
        return Estimate.exact(Draws(np.concatenate(values), np.repeat(np.log(np.divide(self.weights, cases)), cases)))

    def sample(self, seed: int, samples: range) -> Draws:
        """Each round is dealt in an order of its own, so that one which is cut short favours no clip."""
        turns = np.ceil(np.multiply(self.weights, _TURNS)).astype(np.int64)
        rounds, seats = np.divmod(np.array(samples), turns.sum())
        shifts = randomness.bits(seed, "deal", range(rounds[0], rounds[-1] + 1)) % np.uint64(turns.sum())
        seats = (seats + shifts.astype(np.int64)[rounds - rounds[0]]) % turns.sum()
        clips = np.searchsorted(turns.cumsum(), seats, side="right")
        numbers, found = rounds * turns[clips] + seats - (turns.cumsum() - turns)[clips], []
        for clip in np.unique(clips).tolist():
            own = numbers[clips == clip]
            draws = self.parts[clip].sample(randomness.stream(seed, f"clip/{clip}"), range(own.min(), own.max() + 1))
            found.append(draws.values[own - own.min()])
        order = np.argsort(np.argsort(clips, kind="stable"))
        return Draws(np.concatenate(found)[order], np.log(np.divide(self.weights, turns))[clips])


@dataclass(frozen=True)
class ListedClips(UncertainClips):
    """So few that each is a scene of its own, in which anything can be imagined."""

    clips: Sequence[WatchedClip]
    weights: Sequence[float]

    def _mixed(self, quantity: Callable[[WatchedClip], Rollouts]) -> Mixture:
        return Mixture(list(map(quantity, self.clips)), self.weights)

    def imagine(self, target: str, intervention: Intervention) -> Mixture:
        return self._mixed(lambda clip: clip.imagine(target, intervention))

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Mixture:
        return self._mixed(lambda clip: clip.contrast(target, intervention, grain))


def possible_clips(stage: Stage, earlier: Sequence[Trial], see: Evidence) -> WatchedClip | ListedClips | DrawnClips:
    """Each combination of hidden values gives one clip without noise, weighted by its prior and the evidence."""
    priors = stage.hidden.priors
    asked = [Reading(name, prior=prior) for name, prior in priors.items()]
    inquiry = Inquiry([*earlier, Trial(Changes(stage, Intervention()), see, asked, noise=False)], asked, _fitting)
    weights, cases = _cases(Trials(inquiry.trials)) if all(prior.values for prior in priors.values()) else ([], [])
    if not 0 < len(cases) <= MOST_CLIPS:
        return DrawnClips(WatchedClip(stage, None, {}), inquiry)
    clips = [WatchedClip(known(stage, dict(zip(priors, case, strict=True))), None, {}) for case in cases]
    return clips[0] if len(clips) == 1 else ListedClips(clips[0], clips, weights)


def _fitting(process: Process, sampling: Sampling) -> list[Estimate]:
    found = solve(process, sampling)
    _check_fit(cast(Trials, process))
    return found


def _check_fit(process: Trials) -> None:
    if misfit := process.misfit():
        raise ImpossibleError(f"cannot be explained: {misfit}")


def _cases(process: Trials) -> tuple[list[float], list[list[float]]]:
    """The posterior of each combination of hidden values, the likeliest first. Empty if it cannot be exact."""
    try:
        draws = [found.draws for found in enumerate_cases(process, *AFFORDABLE) if found.draws]
    except NotEnumerable:
        return [], []
    _check_fit(process)
    cases, which = np.unique(np.column_stack([own.values for own in draws]), axis=0, return_inverse=True)
    weights = np.bincount(which.ravel(), shares(np.asarray(draws[0].log_weights)))
    kept = [case for case in np.argsort(-weights, kind="stable") if weights[case] > _NEGLIGIBLE]
    return (weights[kept] / math.fsum(weights[kept])).tolist(), cases[kept].tolist()
