"""Bayesian optimisation: many cheap simulations and a few real trials, after Dasgupta et al. (2018)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real as Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimates import label
from simmel.core.interventions import Intervention
from simmel.core.model import Model
from simmel.core.running import progress
from simmel.core.tables import read_table
from simmel.queries.planning.actions import Menu, Points, grid
from simmel.queries.planning.answer import Experience, Finalist
from simmel.queries.planning.judging import Judge, Tried, as_loss
from simmel.queries.planning.processes import Belief, Real, Reals, Simulated
from simmel.queries.planning.searches import FINALISTS, apart, legal_lot, neighbours, points_of, ranked, scattered

MOST_SIMULATED, MOST_TRIALS = 1000, 200
_ROUNDS, _POOL, _CHEAPER = 6, 768, 8
"""After a first lot, actions are picked in so many rounds, from pools of this size, at this fraction of the samples."""

World = Model | Callable[[Intervention], Any]


@dataclass
class Optimiser:
    """Simulates the actions that promise most, until it has tried `candidates` of them."""

    judge: Judge
    candidates: int

    def __post_init__(self) -> None:
        sampling = self.judge.sampling
        self._samples = max(min(sampling.samples, 16), sampling.samples // _CHEAPER)
        self.tried = legal_lot(self.judge, -(-self.candidates // 2), self._samples)
        self.simulated = self._process(None)
        for number in range(_ROUNDS):
            if count := max(0, self.candidates - len(self.tried)) // (_ROUNDS - number):
                seed = randomness.stream(sampling.seed, f"plan/round {number}")
                self.tried += self.judge(self._promising(count, number), self._samples, seed)
                self.simulated = self._process(self.simulated if number % 3 < 2 else None)

    def _process(self, like: Simulated | None) -> Simulated:
        losses, errors = np.array([(own.expected_loss - own.action.cost, own.standard_error) for own in self.tried]).T
        return Simulated(self.judge.menu, points_of(self.tried), losses, errors, like)

    def ranking(self) -> list[Tried]:
        """Noisy estimates are ranked by the process, which pools each with its neighbours."""
        if all(own.estimate.is_exact for own in self.tried):
            return ranked(self.judge.menu, self.tried)
        losses = self.simulated.mean(points_of(self.tried)) + [own.action.cost for own in self.tried]
        return [self.tried[index] for index in np.argsort(losses, kind="stable")]

    def pool(self, number: int) -> Points:
        """Points all over the space, and around the best so far."""
        menu, start = self.judge.menu, 10 * MOST_SIMULATED + number * _POOL
        if menu.space.size <= _POOL:
            return grid(menu, _POOL)
        near = neighbours(self.judge, self.ranking(), _POOL // 4, 0.1 * 0.7**number, number)
        return np.unique(
            np.vstack([scattered(menu, self.judge.sampling.seed, range(start, start + _POOL)), near]), axis=0
        )

    def _promising(self, count: int, number: int) -> Points:
        menu, pool, known = self.judge.menu, self.pool(number), {own.point for own in self.tried}
        mean, sd = self.simulated(pool)
        belief = Belief(mean + menu.costs(pool), sd)
        order = np.argsort(-belief.improvement(belief.mean.min()), kind="stable")
        new = np.array([tuple(point) not in known for point in pool.tolist()]) & ~_barred(self.judge, self.tried, pool)
        order = order[new[order]]
        return np.asarray(pool[order[apart(menu, pool[order], count, 0.1 * 0.6**number)]])


def _barred(judge: Judge, tried: Sequence[Tried], points: Points) -> NDArray[np.bool_]:
    """Which points are nearer to an illegal action than to any legal one."""
    if not judge.illegal:
        return np.zeros(len(points), bool)
    legal, illegal = (
        np.square(points[:, None] - others).sum(axis=2).min(axis=1)
        for others in (points_of(tried), np.array(list(judge.illegal)))
    )
    return np.asarray(illegal < legal)


@dataclass
class Practice:
    """Real trials, and what they and the simulations say together."""

    optimiser: Optimiser
    points: Points
    losses: Reals

    def __post_init__(self) -> None:
        optimiser, judge = self.optimiser, self.optimiser.judge
        pool = np.unique(np.vstack([optimiser.pool(2), points_of(optimiser.tried)]), axis=0)
        self._pool = np.unique(np.vstack([pool[~_barred(judge, optimiser.tried, pool)], self.points]), axis=0)
        self._costs = judge.menu.costs(self._pool)
        scale = _spread(optimiser.tried) or float(np.abs(self.losses).max(initial=0)) or 1.0
        self._real = Real(optimiser.simulated, self._pool, scale, judge.sampling.seed)

    def belief(self) -> Belief:
        tried, real = self.optimiser.tried, self._real
        is_chance = tried[0].estimate.mean is None and set(self.losses.tolist()) <= {0, 1}
        if len(self.points):
            nearest = np.square(self.points[:, None] - points_of(tried)).sum(axis=2).argmin(axis=1)
            variances = _variances(tried)
            tosses = is_chance and bool(variances.any())
            mean, sd = real.given(self.points, self.losses, variances[nearest], tosses=tosses)
        else:
            mean, sd = real.simulated(self._pool)
        return Belief((mean.clip(0, 1) if is_chance else mean) + self._costs, sd)

    def _legal(self, order: Any, most: int) -> list[int]:
        """The first few places in the pool that differ, and that the model has room for."""
        judge = self.optimiser.judge
        while True:
            order = order[[tuple(point) not in judge.illegal for point in self._pool[order].tolist()]]
            picked = order[apart(judge.menu, self._pool[order], most)]
            if len(judge(self._pool[picked], 2)) == len(picked):
                return list(picked.tolist())

    def _next(self, belief: Belief) -> Points:
        promise = belief.improvement(belief.mean.min()) if len(self.points) else -belief.mean
        return self._pool[self._legal(np.argsort(-promise, kind="stable"), 1)]

    def attempt(self, world: World, attempts: int) -> None:
        judge = self.optimiser.judge
        with progress("Real trials", attempts) as advance, located("world"):
            for _ in range(attempts):
                (action,) = judge.menu.actions(point := self._next(self.belief()))
                loss = _outcome(world, judge, action.intervention, len(self.losses))
                self.points, self.losses = np.vstack([self.points, point]), np.append(self.losses, loss)
                advance(1)

    def conclusions(self) -> tuple[list[Finalist], Experience]:
        menu, belief = self.optimiser.judge.menu, self.belief()
        best, *_ = places = self._legal(np.argsort(belief.mean, kind="stable"), FINALISTS)
        means, sds = belief.mean.tolist(), belief.sd.tolist()
        finalists = [
            Finalist(
                action, means[own], sds[own], means[own] - means[best], math.hypot(sds[own], sds[best]) * (own != best)
            )
            for own, action in zip(places, menu.actions(self._pool[places]), strict=True)
        ]
        trials = list(zip(menu.actions(self.points), self.losses.tolist(), strict=True))
        return finalists, Experience(trials, menu.actions(self._next(belief))[0], self._pool, belief)


def _variances(tried: Sequence[Tried]) -> Reals:
    """Of single runs, under each action."""
    found = [own.estimate for own in tried]
    return np.array(
        [
            math.prod(own.distribution.get(v, 0) for v in ("true", "false")) if own.sd is None else own.sd**2
            for own in found
        ]
    )


def _spread(tried: Sequence[Tried]) -> float:
    """The SD of single runs, over all the actions."""
    return math.sqrt(np.var([own.expected_loss - own.action.cost for own in tried]) + _variances(tried).mean())


def _outcome(world: World, judge: Judge, intervention: Intervention, number: int) -> float:
    """The loss in one real trial."""
    if callable(world):
        loss = world(intervention)
    else:
        with as_loss():
            seed = randomness.stream(judge.sampling.seed, "plan/world")
            loss = world.forecast(judge.loss, {}, intervention).sample(seed, range(number, number + 1)).values[0]
    if not isinstance(loss, Number | np.bool_) or not math.isfinite(loss):
        raise SimmelError(f"the loss of {intervention} must be a finite number, not {brief(np.asarray(loss).tolist())}")
    return float(loss)


def read_trials(menu: Menu, source: Any) -> tuple[Points, Reals]:
    """A table with a column for each dimension, and the column `loss`."""
    if source is None or (isinstance(source, list) and not source):
        return np.zeros((0, len(menu.dimensions))), np.zeros(0)
    with located("trials"):
        table, columns = read_table(source, [*(own.name for own in menu.dimensions), "loss"]), []
        if len(table) > MOST_TRIALS:
            raise SimmelError(f"there may be {MOST_TRIALS}, not {len(table):,}")
        for name, options, low, high in menu.dimensions:
            if options and not all(type(option) in (int, float) for option in options):
                labels = list(map(label, options))
                columns.append(np.array([labels.index(cell) for cell in table.names(name, labels)], float))
                continue
            values = table.numbers(name)
            for row in np.flatnonzero(~np.isin(values, options) if options else (values < low) | (values > high)):
                raise SimmelError(f"{table.place(row)}: {name} is {values[row]:g}, which is outside the action space")
            columns.append(
                np.array(list(map(options.index, values)), float) if options else (values - low) / (high - low)
            )
        truths = table.frame["loss"].astype(str).str.strip().str.lower()
        losses = (truths == "true").to_numpy(float) if truths.isin(["true", "false"]).all() else table.numbers("loss")
    return np.column_stack(columns), losses.astype(np.float64)
