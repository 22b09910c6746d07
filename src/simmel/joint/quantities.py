"""What an expression comes to over the runs of a world with agents, given what was seen then and earlier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import ImpossibleError, SimmelError, located
from simmel.core.estimates import Draws, Estimate, label
from simmel.core.expressions import Expression, Values
from simmel.core.model import Sampling
from simmel.core.priors import Prior
from simmel.joint.choosing import Minds, combinations
from simmel.joint.setting import Setting
from simmel.joint.states import Now
from simmel.joint.terms import is_trait
from simmel.physics.engine.machine import Array
from simmel.physics.rollouts import agreement
from simmel.physics.uncertainty.chance import Chance

_MOST_LISTED, _MOST_BRANCHES, _MOST_WORK = 2_000_000, 2500, 10**9
"""The exact route takes this many cases, this many ways for the choices to go, and this many steps of bodies."""
_SEARCHED = 1000


def value_of(expression: Expression, now: Now, count: int) -> Values:
    return np.broadcast_to(now.world.stage.outcomes.evaluate(expression, now), count)


class Seen(NamedTuple):
    """A world, and the values that some expressions had in it."""

    world: Setting
    values: Sequence[tuple[Expression, Any]]

    def needs_a_run(self, *more: Expression) -> bool:
        """If only traits are asked about, the path that was watched is all that counts."""
        terms = self.world.stage.outcomes.terms_in([*more, *(expression for expression, _ in self.values)])
        return not all(map(is_trait, terms))

    def is_listable(self, *more: Expression) -> bool:
        world = self.world
        work = world.work * (world.branches if len(world.turns) > 1 else 1)
        few = not world.is_noisy and (world.branches <= _MOST_BRANCHES or world.rehearses) and work <= _MOST_WORK
        return few or not self.needs_a_run(*more)

    def weigh(self, minds: Minds, *asked: Expression, every_way: bool = False) -> tuple[Now, Array, Array]:
        """The end of each run, its log weight, and the case that it began as."""
        world = self.world
        if self.needs_a_run(*asked):
            runs = world.run(minds, every_way=every_way)
            now, log_weights, origins = runs.now, runs.log_weights, runs.origins
        else:
            now = Now(world, lambda _: np.zeros(0), minds.under(world.stage.traits).traits)
            watched = world.watching.choices.values() if world.watching else ()
            log_weights = sum((choice.log_likelihood(now.drawn) for choice in watched), minds.log_weights)
            origins = np.arange(len(log_weights))
        for expression, seen in self.values:
            log_weights = np.where(self._agrees(expression, seen, now, len(origins)), log_weights, -np.inf)
        return now, log_weights, origins

    def _agrees(self, expression: Expression, seen: Any, now: Now, count: int) -> Values:
        stage, terms = self.world.stage, self.world.stage.outcomes.terms_in([expression])
        countable = all(stage.traits[str(term)].values if is_trait(term) else not self.world.is_noisy for term in terms)
        if len(terms) == 1 and terms[0].attribute == "goal" and isinstance(seen, str):
            with located("see"):
                stage.outcomes.read(f"{terms[0]} == {seen!r}")
        return agreement(stage, expression.text, value_of(expression, now, count), seen, countable)

    def log_likelihood(self, minds: Minds) -> Array:
        """Of each case's traits. Choices are summed over where they are few, and otherwise drawn."""
        _, log_weights, origins = self.weigh(minds, every_way=self.is_listable())
        return np.asarray(np.logaddexp.reduceat(log_weights, np.flatnonzero(np.diff(origins, prepend=-1))))


@dataclass(frozen=True)
class Forecast:
    """A target in the world that was seen."""

    target: Expression
    present: Seen
    earlier: Sequence[Seen]

    @property
    def world(self) -> Setting:
        return self.present.world

    @property
    def chunk(self) -> int:
        return min(seen.world.chunk for seen in (self.present, *self.earlier))

    @property
    def _trait(self) -> str:
        """The target, spelled as a trait is."""
        return "".join(self.target.text.split()).replace(",", ", ")

    @property
    def prior(self) -> Prior | None:
        """If the target is a trait with a continuous prior."""
        prior = self.world.stage.traits.get(self._trait)
        return prior if prior and prior.family else None

    @property
    def labels(self) -> tuple[str, ...] | None:
        name, _, key = self._trait.partition(".")
        if not (prior := self.world.stage.traits.get(self._trait)) or prior.family:
            return None
        return tuple(self.world.stage.agents[name].goal if key == "goal" else map(label, prior.values))

    def solve(self, sampling: Sampling) -> Estimate | None:
        priors = self.world.minds(Chance(0, range(0))).priors
        if self._is_exact(priors):
            draws = self._draws(Minds.listed(priors))
            if draws.log_weights is not None and draws.log_weights.max() == -np.inf:
                raise ImpossibleError
            return Estimate.exact(draws, listed=bool(self.labels))
        self.prepare(sampling)
        return None

    def _is_exact(self, priors: Any) -> bool:
        episodes = [self.present, *self.earlier]
        kept = (p.is_certain or p == priors.get(name) for e in episodes for name, p in e.world.stage.traits.items())
        widest = max(agent.plans for episode in episodes for agent in episode.world.stage.agents.values())
        ways = [e.world.branches for e in episodes if e.needs_a_run(*[self.target] * (e is self.present))]
        listable = self.present.is_listable(self.target) and all(episode.is_listable() for episode in self.earlier)
        return listable and all(kept) and combinations(priors) * max([widest, *ways]) <= _MOST_LISTED

    def prepare(self, sampling: Sampling) -> None:
        """Refuse too much work, and compile on the thread that can hear Ctrl-C."""
        for seen in (self.present, *self.earlier):
            if seen.needs_a_run(*[self.target] * (seen is self.present)):
                seen.world.check_work(sampling.samples)
                seen.world.warm_up()

    def sample(self, seed: int, samples: range) -> Draws:
        return self._draws(self.world.minds(Chance(seed, samples)))

    def weigh(self, minds: Minds, *more: Expression) -> tuple[Now, Array]:
        log_weights = minds.log_weights
        for number, seen in enumerate(self.earlier):
            with located(place := f"earlier[{number}]"):
                log_weights = log_weights + seen.log_likelihood(minds.afresh(place))
        return self.present.weigh(minds._replace(log_weights=log_weights), *more)[:2]

    def _draws(self, minds: Minds) -> Draws:
        now, log_weights = self.weigh(minds, self.target)
        return _weighted(value_of(self.target, now, len(log_weights)), log_weights)

    def likeliest(self) -> int:
        """The first of the samples that fit the evidence best."""
        log_weights = self.sample(0, range(min(self.chunk, _SEARCHED))).log_weights
        return 0 if log_weights is None else int(log_weights.argmax())


@dataclass(frozen=True)
class Imagined:
    """A reading of an imagined world, beside the actual run that has the same traits and whims.

    A watched path may be only roughly what its pushes give. So a difference counts only if it is also one from the
    `replay`, which is run from the start as the imagined world is, but with nothing changed.
    """

    world: Setting
    actual: Forecast
    read: Callable[[Now, Now, int], Values]
    compares: bool
    replay: Setting | None = None

    @property
    def chunk(self) -> int:
        return min(self.world.chunk, self.actual.chunk)

    def solve(self, sampling: Sampling) -> Estimate | None:
        if self.world.cases and not self.actual.earlier:
            return Estimate.exact(self.sample(0, range(self.world.cases)))
        self.world.check_work(sampling.samples)
        self.world.warm_up()
        self.actual.prepare(sampling)
        return None

    def sample(self, seed: int, samples: range) -> Draws:
        minds = self.world.minds(Chance(seed, samples))
        was, log_weights = self.actual.weigh(minds, *[self.actual.target] * self.compares)
        values = self.read(was, now := self.world.run(minds).now, len(samples))
        if self.replay:
            values = values & self.read(self.replay.run(minds).now, now, len(samples))
        return _weighted(values, log_weights)


def _weighted(values: Values, log_weights: Array) -> Draws:
    if np.isnan(log_weights).any():
        raise SimmelError("the utility of a push is not a number; look for a reward or a goal that is far too large")
    return Draws(values, log_weights if log_weights.any() else None)
