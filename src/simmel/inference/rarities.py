"""Choices too rare to come up in a sample, which the evidence may yet make likely: a rare disease, given a clear sign.

No weight can show that they were missed. So each is tried outright. Importance sampling then draws those that matter
more often. Samplers that resample would lose them again, and so run once for each, and once for none of them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simmel.core.expressions import Values
from simmel.inference.kernels import normal_quantiles
from simmel.inference.noise import Fresh, Points
from simmel.inference.process import TAILS, Ints, Noise, Process, Reals, Runs
from simmel.inference.weights import log_sum

_TINY, _RARE, _MOST_OPTIONS = 1e-14, 0.01, 1000
_FEWEST_TRIALS, _MOST_TRIALS, _ALL_TRIALS = 16, 128, 8192
"""The runs for each rare value, and for all of them together."""
_ALWAYS_KEPT, _NEGLIGIBLE = 16, math.log(1e-6)
"""Past so many values, those with less than this share of the best one's posterior are left out."""
_EVIDENCE = range(10**9)
"""A stage with every observation, so that nothing is read."""


class Rarity(NamedTuple):
    """The range of a name's uniform noise that gives one rare value."""

    name: str
    low: float
    high: float


class _Noting:
    """Other noise, which notes the rare values that runs could have had, each with its widest range."""

    def __init__(self, noise: Noise) -> None:
        self.count, self.uniform, self.normal, self.ticket = noise.count, noise.uniform, noise.normal, noise.ticket
        self.found: dict[tuple[str, int], Rarity] = {}
        self._met: set[tuple[str, bytes]] = set()

    def divide(self, name: str, lanes: Ints, cuts: Any) -> Values:
        if cuts is not None and len(lanes):
            cuts = cuts if cuts.shape[-1] < _MOST_OPTIONS else TAILS
            if (key := (name, cuts.tobytes())) not in self._met:
                self._note(name, np.atleast_2d(cuts))
            self._met.add(key)
        return np.zeros(len(lanes), bool)

    def _note(self, name: str, cuts: Reals) -> None:
        edges = np.zeros((len(cuts), cuts.shape[1] + 2))
        edges[:, 1:-1], edges[:, -1] = cuts, 1
        widths = edges[:, 1:] - edges[:, :-1]
        widths[widths >= min(_RARE, 0.1 / widths.shape[1])] = 0
        for option in np.flatnonzero(widths.max(axis=0) > _TINY).tolist():
            new = Rarity(name, *edges[widths[:, option].argmax(), option : option + 2].tolist())
            self.found[name, option] = max(new, self.found.get((name, option), new), key=lambda one: one.high - one.low)


class _Reshaped:
    """Other noise, with the draws of some names replaced. Each lane reads the lane of it that `sources` gives."""

    divide = None

    def __init__(self, noise: Noise, replaced: dict[str, Reals], sources: Ints) -> None:
        self._noise, self.replaced, self._sources, self.count = noise, replaced, sources, len(sources)

    def uniform(self, name: str, lanes: Ints) -> Reals:
        if name in self.replaced:
            return self.replaced[name][lanes].clip(1e-300, 1 - 2.0**-53)
        return self._noise.uniform(name, self._sources[lanes])

    def normal(self, name: str, lanes: Ints) -> Reals:
        if name not in self.replaced:
            return self._noise.normal(name, self._sources[lanes])
        normal_quantiles(self.uniform(name, lanes), draws := np.empty(len(lanes)))
        return draws

    def ticket(self, name: str, lanes: Ints) -> Ints:
        return self._noise.ticket(name, self._sources[lanes])


def telling_rarities(process: Process, seed: int) -> list[Rarity]:
    """The rare values that the evidence makes ten times as likely, and gives a thousandth of the posterior or more."""
    runs = process(noting := _Noting(Fresh(seed, range(_MOST_TRIALS))), _EVIDENCE)
    if not (tried := list(noting.found.values()) if runs.obstacles else []):
        return []
    trials = min(max(_ALL_TRIALS // len(tried), _FEWEST_TRIALS), _MOST_TRIALS)
    size, noise = max(min(process.chunk, _ALL_TRIALS) // trials, 1), Fresh(seed, range(trials))
    parts = [_likelihoods(process, noise, tried[start : start + size]) for start in range(0, len(tried), size)]
    likelihoods, priors = np.concatenate(parts), np.log([one.high - one.low for one in tried])
    usual = log_sum(runs.log_weights) - math.log(_MOST_TRIALS)
    telling = np.flatnonzero(likelihoods > usual + np.maximum(math.log(10), math.log(0.001) - priors))
    masses = likelihoods + priors
    best = sorted(telling.tolist(), key=lambda index: -masses[index])
    return [tried[i] for rank, i in enumerate(best) if rank < _ALWAYS_KEPT or masses[i] > masses[best[0]] + _NEGLIGIBLE]


def _likelihoods(process: Process, noise: Noise, tried: Sequence[Rarity]) -> Reals:
    """The mean likelihood of the evidence with each rare value, and otherwise the same noise."""
    lanes = np.arange(noise.count)
    replaced = {one.name: np.tile(noise.uniform(one.name, lanes), (len(tried), 1)) for one in tried}
    for row, (name, low, high) in enumerate(tried):
        replaced[name][row] = low + replaced[name][row] * (high - low)
    flat = {name: draws.ravel() for name, draws in replaced.items()}
    runs = process(_Reshaped(noise, flat, np.tile(lanes, len(tried))), _EVIDENCE)
    return np.asarray(log_sum(runs.log_weights.reshape(len(tried), -1)) - math.log(noise.count))


class _Pieces(NamedTuple):
    """Pieces of the unit interval, and how often each is to be drawn."""

    lows: Reals
    widths: Reals
    masses: Reals

    def draw(self, uniforms: Reals) -> tuple[Reals, Reals]:
        """A point for each uniform draw, and the log of its weight."""
        masses = self.masses / self.masses.sum()
        starts = np.cumsum(masses) - masses
        place = starts.searchsorted(uniforms, "right") - 1
        stretch = self.widths[place] / masses[place]
        return self.lows[place] + (uniforms - starts[place]) * stretch, np.log(stretch)


def _pieces(rarities: Sequence[Rarity], factor: Callable[[dict[Rarity, Values]], Any]) -> dict[str, _Pieces]:
    """Cut each name's noise at its rare values. `factor` scales each piece's chance, from which of them it lies in."""
    found = {}
    for name in dict.fromkeys(one.name for one in rarities):
        own = [one for one in rarities if one.name == name]
        edges = np.unique([0.0, 1.0, *(end for one in own for end in one[1:])])
        lows, widths = edges[:-1], np.diff(edges)
        masses = widths * factor({one: (one.low <= lows) & (lows < one.high) for one in own})
        found[name] = _Pieces(lows[masses > 0], widths[masses > 0], masses[masses > 0])
    return found


@dataclass(frozen=True)
class Bent:
    """The same process, with the noise of some names drawn from other pieces, and weighted to match."""

    process: Process
    pieces: dict[str, _Pieces]

    @property
    def chunk(self) -> int:
        return self.process.chunk

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        if not self.pieces:
            return self.process(noise, stage)
        bent, log_weights = self._bend(noise)
        runs = self.process(bent, stage)
        earlier = runs.earlier + log_weights if stage and stage.start else runs.earlier
        return runs._replace(log_weights=runs.log_weights + log_weights, earlier=earlier)

    def _bend(self, noise: Noise) -> tuple[_Reshaped, Reals]:
        lanes = np.arange(noise.count)
        drawn = {name: pieces.draw(noise.uniform(name, lanes)) for name, pieces in self.pieces.items()}
        log_weights = sum((weights for _, weights in drawn.values()), np.zeros(noise.count))
        return _Reshaped(noise, {name: draws for name, (draws, _) in drawn.items()}, lanes), log_weights

    def straightened(self, points: Points) -> Points:
        """The points at which the process itself does what this one does at these."""
        bent, lanes = self._bend(points)[0], np.arange(points.count)
        columns = {name: bent.normal(name, lanes) for name in self.pieces}
        return Points(points.seed, points.count, points.columns | columns)


def favouring(process: Process, rarities: Sequence[Rarity]) -> Bent:
    """For importance sampling: a run has about one of the rare values, or with only one, has it half the time."""
    share = 1 / max(len({one.name for one in rarities}), 2)

    def factor(inside: dict[Rarity, Values]) -> Any:
        return 1 - share + share * np.mean([held / (one.high - one.low) for one, held in inside.items()], axis=0)

    return Bent(process, _pieces(rarities, factor))


def strata(process: Process, rarities: Sequence[Rarity]) -> list[Bent]:
    """Processes that part the runs between them: by the first of the rare values that a run has, or by having none."""

    def stratum(first: int) -> dict[str, _Pieces]:
        def allowed(inside: dict[Rarity, Values]) -> Any:
            return np.all([held == (one not in rarities[:first]) for one, held in inside.items()], axis=0)

        return _pieces(rarities[: first + 1], allowed)

    each = map(stratum, range(len(rarities) + 1))
    return [Bent(process, pieces) for pieces in each if all(len(one.masses) for one in pieces.values())]
