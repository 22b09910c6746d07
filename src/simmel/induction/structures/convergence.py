"""Running several Markov chains over graphs for longer and longer, until they agree on every edge."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import ImpossibleError
from simmel.core.randomness import stream
from simmel.core.running import checkpoint, in_order, progress
from simmel.induction.chains import FIXED, NotConvergedError
from simmel.induction.structures.families import Floats, Masks, members

CHAINS = 8
MOST_R_HAT = 1.05
AIMED_ERROR, MOST_ERROR = 0.01, 0.025
"""Chains run until each edge's standard error is under the first. In the two longest rounds, the second will do."""
_OVERTIME = 8
"""Chains that are on their way to agreeing go on, in rounds of up to so many times the usual longest."""
_FIRST_SWEEPS, _LEAST_SWEEPS, _MOST_KEPT = 16, 256, 1024
_LEAST_VARIANCE = 0.01
"""Added to the variance within chains, so that one short visit to a rare edge does not count as disagreement."""


class Walk(ABC):
    """A Markov chain over graphs. A state may hold more than a graph, such as missing values and strengths."""

    longest = 8192
    """The sweeps of each chain in the longest round that is usual."""
    stride = 16
    """Sweeps between two looks at Ctrl-C."""

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Any:
        """A state that differs widely from chain to chain."""

    @abstractmethod
    def advance(self, state: Any, sweeps: int, rng: np.random.Generator) -> Masks:
        """Change the state in place, and give the graph after each sweep. Chains run on several threads."""

    def adapt(self, states: Sequence[Any], graphs: Masks) -> None:  # noqa: B027
        """Tune the moves to the graphs [chain, draw, variable] of a round, which is then thrown away."""

    def check(self, found: "Sampled") -> None:  # noqa: B027
        """Raise an error if where the chains ended shows that there is no answer."""


class FactoredWalk(Walk):
    """A walk whose weights factor by family. Its normaliser can be estimated."""

    @abstractmethod
    def weigh(self, graph: Masks) -> float:
        """A graph's log weight, or -inf."""

    @abstractmethod
    def tilt(self, odds: Floats) -> None:
        """Add to the log odds of each edge, leaving any copy of the walk as it was."""

    def check(self, found: "Sampled") -> None:
        check_possible(found, [self.weigh(chain[-1]) > -np.inf for chain in np.split(found.graphs, CHAINS)])


class Sampled(NamedTuple):
    graphs: Masks
    """[draw, variable], from the last round, one chain after another."""
    edges: Floats
    errors: Floats
    """The standard error of each edge's probability."""
    r_hat: float
    """The worst edge's split R-hat."""
    effective: float
    """The effective sample size of the edge with the largest error."""
    sweeps: int
    """Of each chain in the last round."""
    states: Sequence[Any]

    @property
    def converged(self) -> bool:
        return bool(self.r_hat <= MOST_R_HAT and self.errors.max() <= MOST_ERROR)

    @property
    def shortfall(self) -> float:
        """About how many times as long the chains must run to converge."""
        return max((self.r_hat**2 - 1) / (MOST_R_HAT**2 - 1), float(self.errors.max() / MOST_ERROR) ** 2)

    @property
    def trouble(self) -> str:
        """What to say if the chains have not converged."""
        return (
            f"MCMC did not converge: after {self.sweeps:,} sweeps of {CHAINS} chains, the worst edge has R-hat "
            f"{self.r_hat:.3g} and standard error {self.errors.max():.2g}"
        )


def converge(walk: Walk, seed: int = 0, workers: int = 1, error: float = AIMED_ERROR) -> Sampled:
    """Each round is twice as long as the one before, which serves as its warm-up.

    Half the usual error allows rounds four times as long.

    Raises:
        NotConvergedError: if the chains do not come to agree.
    """
    longest = round(walk.longest * max(1, AIMED_ERROR / error) ** 2)
    for found in _rounds(walk, seed, workers):
        if found.sweeps < _LEAST_SWEEPS:
            continue
        if found.converged and (found.errors.max() <= error or 2 * found.sweeps >= longest):
            break
        if found.sweeps >= longest and found.sweeps * max(2, found.shortfall / 2) > _OVERTIME * longest:
            break
    walk.check(found)
    if not found.converged:
        raise NotConvergedError(
            f"{found.trouble}. Narrow the theory with max_parents, a time order, types or a lower edge_prior; or ask "
            f"for more samples, which allow a longer run; or take what the chains have with method {FIXED!r}"
        )
    return found


def run_for(walk: Walk, seed: int, workers: int, sweeps: int) -> Sampled:
    """The first round that has at least so many sweeps, whether or not it has `converged`."""
    found = next(found for found in _rounds(walk, seed, workers) if found.sweeps >= sweeps)
    walk.check(found)
    return found


def _rounds(walk: Walk, seed: int, workers: int) -> Iterator[Sampled]:
    rngs, sweeps = generators(seed, "chain"), _FIRST_SWEEPS
    states = [walk.start(rng) for rng in rngs]
    while True:
        graphs = run_round(walk, states, rngs, sweeps, workers)
        yield summarise(graphs, sweeps, states)
        walk.adapt(states, graphs)
        sweeps *= 2


def check_possible(found: Sampled, possible: Sequence[bool]) -> None:
    """Given whether the data are possible where each chain ended."""
    if not any(possible):
        raise ImpossibleError("is impossible under every graph that MCMC found")
    if not all(possible):
        raise NotConvergedError(
            f"MCMC did not converge: after {found.sweeps:,} sweeps, only {sum(possible)} of {CHAINS} chains had found "
            "a graph under which the data are possible. Ask for more samples, or allow for noise"
        )


def generators(seed: int, name: str) -> list[np.random.Generator]:
    return [np.random.default_rng(stream(seed, f"{name}/{chain}")) for chain in range(CHAINS)]


def run_round(
    walk: Walk, states: Sequence[Any], rngs: Sequence[np.random.Generator], sweeps: int, workers: int
) -> Masks:
    """Evenly spaced graphs from each chain, [chain, draw, variable]."""

    def run(chain: int) -> Masks:
        parts = []
        for done in range(0, sweeps, walk.stride):
            checkpoint()
            parts.append(walk.advance(states[chain], min(walk.stride, sweeps - done), rngs[chain]))
        return np.concatenate(parts)[:: max(1, sweeps // _MOST_KEPT)]

    found = []
    with progress(f"Sampling graphs, {sweeps:,} sweeps", len(states)) as advance:
        for _, graphs in in_order(run, range(len(states)), workers):
            found.append(graphs)
            advance(1)
    return np.stack(found)


def summarise(graphs: Masks, sweeps: int, states: Sequence[Any] = ()) -> Sampled:
    """Errors are the largest of three: from the spread of half chains, of eighths, and of independent draws."""
    chains, draws, size = graphs.shape
    eighths = members(graphs, size).reshape(8 * chains, draws // 8, size, size).mean(axis=1).transpose(0, 2, 1)
    halves = eighths.reshape(2 * chains, 4, size, size).mean(axis=1)
    edges, between = halves.mean(axis=0), halves.var(axis=0, ddof=1)
    r_hat = np.sqrt(1 + between / ((halves * (1 - halves)).mean(axis=0) + _LEAST_VARIANCE)).max()
    count = chains * draws
    variance = edges * (1 - edges) + 1 / count
    squares = [between / len(halves), eighths.var(axis=0, ddof=1) / len(eighths), variance / count]
    errors = np.sqrt(np.max(squares, axis=0)) * ~np.eye(size, dtype=bool)
    effective = variance.flat[errors.argmax()] / errors.max() ** 2 if size > 1 else count
    return Sampled(graphs.reshape(count, size), edges, errors, float(r_hat), float(effective), sweeps, states)
