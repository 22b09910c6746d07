"""Choosing the samples that a picture shows, so that each is as likely to be among them as the evidence makes it."""

from collections import Counter
from collections.abc import Collection
from statistics import fmean
from typing import NamedTuple

import numpy as np

from simmel.core.estimates import label
from simmel.core.model import Sampling
from simmel.inference.weights import shares, systematic, worth
from simmel.physics.counterfactuals.drawn_clips import Imagined
from simmel.physics.counterfactuals.with_priors import Mixture
from simmel.physics.engine.machine import Array
from simmel.physics.evidence.posteriors import Posterior
from simmel.physics.outcomes.tracks import tracks
from simmel.physics.rollouts import Rollouts
from simmel.physics.world import World
from simmel.views.scenes.runs import Run, moving_distance, run_of

SceneQuantity = Rollouts | Posterior | Mixture

_SMALLEST_CLOUD = 10
_PATHS_PER_CLOUD = 500
"""A scene with many bodies gets a smaller cloud."""
_FRAMES = 1001
_MOST_CHUNKS = 32
"""A posterior's samples are looked for in at most this many chunks from the prior."""
_MOST_COUNTED = 1000


class Cloud(NamedTuple):
    """`shares` is how often each block moves, and `note` is what a reader must know about the runs, if anything."""

    runs: list[Run]
    shares: dict[str, float]
    note: str = ""

    @classmethod
    def of(cls, runs: list[Run], blocks: Collection[str], note: str = "") -> "Cloud":
        names = [name for name in blocks if name in runs[0].paths]
        return cls(runs, {name: fmean(name in run.moved for run in runs) for name in names}, note)


def world_of(quantity: SceneQuantity) -> World:
    """If the evidence leaves several clips possible, that of the likeliest."""
    return quantity.parts[0].world if isinstance(quantity, Mixture) else quantity.world


def cloud(quantity: SceneQuantity, sampling: Sampling, blocks: Collection[str]) -> Cloud:
    world = world_of(quantity)
    most = getattr(world.machine, "most_drawn", world.most_drawn)
    wanted = min(most, max(_SMALLEST_CLOUD, _PATHS_PER_CLOUD // max(len(world.layout.movers), 1)))
    if isinstance(quantity, Mixture):
        return _mixed(quantity, sampling, wanted, blocks)
    values, log_weights = _draws(quantity, sampling, wanted)
    if not (picks := _picks(log_weights, wanted)):
        return Cloud.of(_runs(world, sampling.seed, [0], values), blocks, "a run that does not fit the evidence")
    runs, distinct = _runs(world, sampling.seed, picks, values), len(set(picks))
    if log_weights.any():
        scarce = distinct < _SMALLEST_CLOUD and not world.cases
        return Cloud.of(runs, blocks, f"only {distinct} of {len(values):,} runs tried fit well" * scarce)
    found = Cloud.of(runs, blocks)
    return found._replace(shares=_shares(world, sampling, found.shares)) if found.shares else found


def chosen(quantity: SceneQuantity, sampling: Sampling, wanted: int) -> list[tuple[World, int, str]]:
    """The world, the number and the value of some samples, for a drawer that runs them in its own way."""
    if isinstance(quantity, Mixture):
        counts = Counter(systematic(np.array(quantity.weights), wanted).tolist())
        return [own for clip, count in counts.items() for own in chosen(quantity.parts[clip], sampling, count)]
    values, log_weights = _draws(quantity, sampling, wanted)
    return [(quantity.world, index, label(values[index])) for index in _picks(log_weights, wanted) or [0]]


def _mixed(mixture: Mixture, sampling: Sampling, wanted: int, blocks: Collection[str]) -> Cloud:
    runs: list[Run] = []
    for clip, count in Counter(systematic(np.array(mixture.weights), wanted).tolist()).items():
        part = mixture.parts[clip]
        values = part.sample(sampling.seed, range(min(count, part.world.cases or count))).values
        runs += _runs(part.world, sampling.seed, [index % len(values) for index in range(count)], values)
    return Cloud.of(runs, blocks)


def _runs(world: World, seed: int, picks: list[int], values: Array) -> list[Run]:
    runs = {i: run_of(world, tracks(world, seed, range(i, i + 1), _FRAMES), label(values[i])) for i in set(picks)}
    return [runs[index] for index in picks]


def _draws(quantity: Rollouts | Posterior | Imagined, sampling: Sampling, wanted: int) -> tuple[Array, Array]:
    """Values and log weights, until they are worth the number that is wanted."""
    most = _MOST_CHUNKS * quantity.chunk if isinstance(quantity, Posterior | Imagined) else 0
    total, size = quantity.world.cases or most or sampling.samples, wanted
    values, log_weights = list[Array](), np.zeros(0)
    while (start := len(log_weights)) < total and worth(shares(log_weights)) < wanted - 1e-9:
        drawn, weighed = quantity.sample(sampling.seed, range(start, min(start + size, total)))
        values.append(drawn)
        log_weights = np.append(log_weights, np.zeros(len(drawn)) if weighed is None else weighed)
        size = quantity.chunk
    return np.concatenate(values), log_weights


def _picks(log_weights: Array, wanted: int) -> list[int]:
    """The first that are possible, if those all weigh the same."""
    possible = np.flatnonzero(log_weights > -np.inf)
    if not log_weights[possible].any():
        return list(possible[:wanted].tolist())
    return list(systematic(shares(log_weights), wanted).tolist())


def _shares(world: World, sampling: Sampling, blocks: Collection[str]) -> dict[str, float]:
    """From more samples than are drawn, so that they agree with the answer."""
    track = tracks(world, sampling.seed, range(world.cases or min(sampling.samples, _MOST_COUNTED, 4 * world.chunk)), 2)
    starts, ends = np.moveaxis(track.states[..., : world.stage.description.dimension], 1, 0)
    travels = dict(zip(track.names, np.linalg.norm(ends - starts, axis=2).T, strict=True))
    return {name: float(np.mean(travels[name] > moving_distance(world, name))) for name in blocks}
