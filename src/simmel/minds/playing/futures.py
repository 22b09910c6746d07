"""An agent's quantities that have to be played out: what it will do, and what it would have done."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.estimates import Draws, Estimate
from simmel.core.expressions import Expression, Values
from simmel.core.model import Grain, Sampling
from simmel.inference.weights import shares, systematic
from simmel.minds.observing.attribution import by_method
from simmel.minds.observing.observer import Cases
from simmel.minds.observing.watching import Watching, Weighed, draw_cases
from simmel.minds.playing.chains import TooManyError
from simmel.minds.playing.episodes import Episodes, Play
from simmel.minds.playing.runners import FIRST_WORLD, FOLLOWING, SAMPLE, Runner
from simmel.minds.variables import Sighting
from simmel.minds.variants import Variant, Variants

_MOST_EXACT_VARIANTS = 16
_MOST_TRACED = 20_000


class Trail(NamedTuple):
    """One episode: its world, its states (if actual, from the end of the path), and the target's value."""

    variant: Variant
    states: Values
    value: object


@dataclass(frozen=True, eq=False)
class Future:
    """The target at the end of an episode.

    Attributes:
        watching: the world that the evidence is about.
        imagined: the worlds that the target is about, if they are others.
        grain: if given, the quantity is whether the target differs between the two.
    """

    watching: Watching
    target: Expression
    sighting: Sighting
    imagined: Variants | None = None
    grain: Grain | None = None

    @property
    def chunk(self) -> int:
        return self.watching.chunk

    @property
    def labels(self) -> tuple[str, ...]:
        variant = self.imagined[0] if self.imagined else self.watching.variant
        return () if self.grain else variant.vocabulary.labels(self.target.text)

    def solve(self, sampling: Sampling) -> Estimate | None:
        return by_method(self._exact, sampling)

    def _exact(self) -> Estimate | None:
        weighed, count = self.watching.exact, self.imagined.count if self.imagined else 1
        if weighed is None or count > _MOST_EXACT_VARIANTS:
            return None
        parts = []
        for index in range(count):
            runners = self.runners(weighed, index)
            play, first = self._setting_out(weighed, runners)
            first = first.where(first.log_weight > -np.inf)
            try:
                parts.append(self._read(runners, play.run(first, 0 * first.aim)))
            except TooManyError:
                return None
        return Estimate.exact(Draws(*map(np.concatenate, zip(*parts, strict=True))), listed=bool(self.labels))

    def sample(self, seed: int, samples: range) -> Draws:
        """An episode that cannot have gone as it was watched keeps its place, with no weight."""
        parts = [
            (ended.table[:, SAMPLE], *self._read(runners, ended)) for runners, ended, _ in self.play(seed, samples)
        ]
        numbers, values, log_weights = map(np.concatenate, zip(*parts, strict=True))
        drawn = np.zeros(len(samples), values.dtype), np.full(len(samples), -np.inf)
        drawn[0][numbers], drawn[1][numbers] = values, log_weights
        return Draws(*drawn)

    def trails(self, sampling: Sampling, count: int) -> list[Trail]:
        """Equally likely episodes for a picture, drawn by weight from the first of the answer's own samples."""
        found, size = list[tuple[Trail, float]](), min(self.chunk, 4 * count)
        for first in range(0, min(sampling.samples, _MOST_TRACED), size):
            for runners, ended, trace in self.play(sampling.seed, range(first, first + size), traced=True):
                rows = np.concatenate(trace or [])
                for number, value, weight in zip(ended.table[:, SAMPLE], *self._read(runners, ended), strict=True):
                    if weight > -np.inf:
                        found.append((Trail(runners[-1].variant, rows[rows[:, 0] == number, 1], value), weight))
            if len(found) >= count:
                break
        if not found:
            return []
        return [found[i][0] for i in systematic(shares(np.array([weight for _, weight in found])), count)]

    def play(
        self, seed: int, samples: range, *, traced: bool = False
    ) -> list[tuple[list[Runner], Episodes, list[Values] | None]]:
        """The samples' episodes, in a group for each imagined world, with the trace of their play if it is wanted."""
        weighed, groups = self.watching.weighed(seed, samples), []
        which = randomness.bits(seed, "variant", samples) % np.uint64(self.imagined.count if self.imagined else 1)
        for index in np.unique(which).tolist():
            play, first = self._setting_out(weighed, runners := self.runners(weighed, index))
            uniforms = randomness.uniform(seed, "case", samples)
            first = draw_cases(first, len(weighed.traits), self.watching.exact is None, uniforms)
            own = np.flatnonzero((first.log_weight > -np.inf) & (which == index))
            play.seed, play.samples, play.trace = seed, samples, [] if traced else None
            groups.append((runners, play.run(first.where(own), own), play.trace))
        return groups

    def _setting_out(self, weighed: Weighed, runners: list[Runner]) -> tuple[Play, Cases]:
        """The play and its first cases. The watched steps are played again only if something depends on them."""
        hindsight = weighed.hindsight if self.imagined or runners[0].recalls else None
        agrees = functools.partial(self._agrees, runners[0]) if self.sighting.expressions else None
        play = Play(runners, hindsight, agrees, self.grain == "fine")
        return play, hindsight.first if hindsight else Cases.of(weighed.history[-1])

    def _agrees(self, actual: Runner, table: Values) -> Values:
        return np.broadcast_to(self.sighting.log_weights(functools.partial(actual.read, table)) == 0, len(table))

    def runners(self, weighed: Weighed, index: int) -> list[Runner]:
        watching, watched = self.watching, len(self.watching.steps)
        wanted = [*self.sighting.expressions, *[self.target] * (self.imagined is None or self.grain is not None)]
        terms = watching.variant.vocabulary.terms(wanted)
        actual = Runner.of(watching.variant, weighed.observer.mind, terms, FIRST_WORLD, watched)
        if self.imagined is None:
            return [actual]
        variant: Variant = self.imagined[index]
        mind = variant.observer(weighed.traits, keep=watching.exact is not None).mind
        return [actual, Runner.of(variant, mind, variant.vocabulary.terms([self.target]), actual.end, watched)]

    def _read(self, runners: list[Runner], ended: Episodes) -> tuple[Values, Values]:
        def target(runner: Runner) -> Values:
            return runner.variant.setting.definitions.evaluate(self.target, functools.partial(runner.read, ended.table))

        values = runners[-1].variant.vocabulary.as_listed(self.target.text, target(runners[-1]))
        if self.grain:
            values = (values != target(runners[0])) | ((ended.table[:, FOLLOWING] == 0) & (self.grain == "fine"))
        log_weights = ended.log_weights + self.sighting.log_weights(functools.partial(runners[0].read, ended.table))
        return np.broadcast_to(values, len(log_weights)), log_weights
