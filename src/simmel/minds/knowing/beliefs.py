"""What an agent may believe at the start: probabilities over the possible worlds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import Values
from simmel.core.limits import whole_number
from simmel.core.priors import Prior
from simmel.core.schema import number
from simmel.minds.problem import Reals

MOST_BELIEFS = 10_000


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Equally likely initial beliefs. `table` is by belief and world. Only named alternatives have `names`."""

    worlds: tuple[str, ...]
    table: Reals
    names: tuple[str, ...] = ()

    @classmethod
    def read(cls, given: Any, worlds: Sequence[str], parameters: Mapping[str, float]) -> "Beliefs":
        """One belief, a table of named ones, or a grid. Without any, the agent thinks every world equally likely."""
        if isinstance(given, Mapping) and "grid" in given and "grid" not in worlds:
            return cls(tuple(worlds), _grid(given, len(worlds), parameters))
        if not are_named(given, worlds):
            return cls(tuple(worlds), _belief(worlds if given is None else given, worlds, parameters)[None])
        rows = []
        for name, belief in given.items():
            with located(str(name)):
                rows.append(_belief(belief, worlds, parameters))
        return cls(tuple(worlds), np.array(rows), tuple(map(str, given)))

    @property
    def prior(self) -> Prior:
        """Over the rows of the table."""
        return Prior(tuple(map(float, range(len(self.table)))), (1 / len(self.table),) * len(self.table))


def are_named(given: Any, worlds: Sequence[str]) -> bool:
    """Whether a table holds beliefs, and not the weights of one."""
    return isinstance(given, Mapping) and any(
        isinstance(value, Mapping | list | tuple) or (isinstance(value, str) and value in worlds)
        for value in given.values()
    )


def _belief(given: Any, worlds: Sequence[str], parameters: Mapping[str, float]) -> Reals:
    """One world, a list of equally likely ones, or a table of weights."""
    listed = [given] if isinstance(given, str) else given
    weights = dict.fromkeys(map(str, listed), 1) if isinstance(listed, list | tuple) else listed
    if not isinstance(weights, Mapping):
        raise SimmelError(f"must be a world, a list of worlds or a table of their weights, not {brief(given)}")
    for name in (name for name in weights if name not in worlds):
        raise unknown("world", name, worlds)
    row = np.array([number(weights.get(world, 0), parameters) for world in worlds])
    if row.min() < 0 or not row.sum():
        raise SimmelError(f"needs weights that are not negative and not all zero, not {brief(given)}")
    return np.asarray(row / row.sum())


def _grid(given: Mapping[str, Any], worlds: int, parameters: Mapping[str, float]) -> Reals:
    """Every belief in steps of 1 / `grid`, shrunk towards the middle until each world has at least `floor`."""
    for key in given.keys() - {"grid", "floor"}:
        raise unknown("key", key, ["grid", "floor"])
    steps = whole_number("grid", given["grid"], 1, MOST_BELIEFS)
    with located("floor"):
        if not 0 <= (floor := number(given.get("floor", 0), parameters)) < 1 / worlds:
            raise SimmelError(f"must be from 0 to below 1/{worlds}, not {floor:g}")
    if (count := math.comb(steps + worlds - 1, steps)) > MOST_BELIEFS:
        raise SimmelError(f"grid: makes {count:,} beliefs over {worlds} worlds, past the limit of {MOST_BELIEFS:,}")
    cuts = np.array(list(itertools.combinations_with_replacement(range(steps + 1), worlds - 1)))
    return np.asarray(floor + (1 - worlds * floor) * np.diff(cuts, prepend=0, append=steps) / steps)


def given_that(beliefs: Reals, possible: Values) -> Reals:
    """Beliefs once only some worlds are left. Worlds are on the last axis, and the arguments broadcast together.

    An agent that had ruled out all of those now thinks them equally likely.
    """
    kept = beliefs * possible
    kept = np.where(kept.any(axis=-1, keepdims=True), kept, possible)
    return np.asarray(kept / kept.sum(axis=-1, keepdims=True))


def corners(beliefs: Reals, steps: int) -> tuple[Reals, Reals]:
    """The points of a grid that surround each belief, on a new last axis but one, and the weights that mix them to it.

    This is Freudenthal's triangulation: round the tail sums down, then raise them in order of what was left over.
    """
    tails = np.round(steps * np.cumsum(beliefs[..., ::-1], axis=-1)[..., -2::-1], 9)
    floors, worlds = np.floor(tails), beliefs.shape[-1]
    ranks = np.argsort(np.argsort(floors - tails, axis=-1, kind="stable"), axis=-1)
    raised = floors[..., None, :] + (ranks[..., None, :] < np.arange(worlds)[:, None])
    points = -np.diff(raised, prepend=steps, append=0) / steps
    weights = np.diff(np.sort(floors - tails, axis=-1), prepend=-1, append=0)
    return np.where(weights[..., None] > 0, points, points[..., :1, :]), weights
