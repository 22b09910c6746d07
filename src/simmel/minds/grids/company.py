"""A map with a second agent on it, the *other*, as tables. Its moves are the chance outcomes of the agent's actions.

State number = ((the other's goal x arrangements + arrangement) x (cells + 1) + the other's cell) x cells + cell.
The other's last cell is nowhere, which is where it is once it has been removed.
"""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Term, Values
from simmel.minds.description import Other
from simmel.minds.grids.grid import FIRST_BOX, WORLD, Grid
from simmel.minds.grids.grid_problem import GridFacts
from simmel.minds.grids.maps import weighted
from simmel.minds.problem import Problem, Reals, Start, check_size

SOCIAL_GOALS = ("help", "hinder", "approach", "avoid")
BY_DISTANCE = {"approach": -1, "avoid": 1}


@dataclass(frozen=True, eq=False)
class Company(GridFacts):
    """What expressions can ask of both agents. The arrays have an entry for each row of `arrangements`."""

    other_goals: tuple[str, ...]
    other_goal: Values
    other_cell: Values
    other_choices: Reals | None = None
    """By state, the chance of each of the other's moves if it does not stall. The last is to stay."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*super().names, "other_x", "other_y", "other_at(A)", "other_arrived", "distance")

    def fact(self, term: Term) -> Values | None:
        xs, ys = (np.append(axis, -1)[self.other_cell] for axis in (self.grid.xs, self.grid.ys))
        match term:
            case Term("other_x" | "other_y" as axis, None, None):
                return self._each_cell(xs if axis == "other_x" else ys)
            case Term("other_at", None, (name,)):
                return self._each_cell(self._other_at(str(name)))
            case Term("other_at", None, (int() as x, int() as y)):
                return self._each_cell(np.append(self._cell(term, x, y), False)[self.other_cell])
            case Term("other_arrived", None, None):
                return self.other_arrived
            case Term("distance", None, None):
                apart = abs(xs[:, None] - self.grid.xs) + abs(ys[:, None] - self.grid.ys)
                return np.asarray(apart * (xs >= 0)[:, None]).ravel()
        return super().fact(term)

    def goal(self, name: str) -> Values | None:
        """A social goal is never done with."""
        return self._each_cell(np.zeros(len(self.arrangements), bool)) if name in SOCIAL_GOALS else super().goal(name)

    def _other_at(self, name: str) -> Values:
        return np.asarray(self._named(name)[self.arrangements[:, WORLD], self.other_cell])

    @functools.cached_property
    def other_arrived(self) -> Values:
        arrived = np.zeros(len(self.arrangements), bool)
        for number, name in enumerate(self.other_goals):
            if name not in BY_DISTANCE:
                arrived |= (self.other_goal == number) & self._other_at(name)
        return self._each_cell(arrived)

    @functools.cached_property
    def other_looks(self) -> Values:
        """Like `looks`, for the other."""
        places = np.append(self.grid.ys * self.grid.map.labels.shape[1] + self.grid.xs, -1)
        return self._each_cell(places[self.other_cell])

    @functools.cached_property
    def other_stakes(self) -> Reals:
        """What it is worth to the other to end a step in each state."""
        signs = np.array([BY_DISTANCE.get(name, 0) for name in self.other_goals])[self.other_goal]
        return np.asarray(self.other_arrived + self._each_cell(signs) * self.stakes("avoid"), float)

    def stakes(self, goal: str) -> Reals:
        """What it is worth to an agent with this goal to end a step in each state, in units of its `care`."""
        if goal in BY_DISTANCE:
            return np.asarray(BY_DISTANCE[goal] * np.asarray(self.fact(Term("distance"))), float)
        if goal in SOCIAL_GOALS:
            return self.other_stakes if goal == "help" else -self.other_stakes
        return np.full(len(self.other_arrived), -1.0)


def together(grid: Grid, alone: Problem, other: Other) -> tuple[Problem, Values]:
    """The joint problem, in which the other stands still so far; and by state, which moves the other can make.

    Both choose at once, and the other moves first. An action that the other is then in the way of counts as `stay`.
    """
    assert isinstance(alone.facts, GridFacts)
    _check(grid, other)
    count, goals, kept = grid.count, tuple(other.goals), _kept(grid, alone, other.changes)
    ways = np.array([*grid.neighbours.values(), np.arange(count + 1)])
    shape = len(goals), len(kept), count + 1, count
    check_size(int(np.prod(shape)), len(alone.actions), len(ways))
    goal, layout, spot = np.indices(shape[:3]).reshape(3, -1)
    arrangements = alone.facts.arrangements[kept]
    facts = Company(grid, arrangements[layout], goals, goal, spot)
    with located("other.goals"):
        free = ~facts.other_arrived.reshape(shape)
    numbers = np.full(len(alone.facts.arrangements) + 1, -1, np.int32)
    numbers[kept] = range(len(kept))
    own = (kept[:, None] * count + np.arange(count)).ravel()
    after, cell = np.divmod(alone.successors[own, :, 0].reshape(1, len(kept), 1, count, -1), count)
    after, paid = numbers[after], alone.bundles[own, :, 0].reshape(after.shape)
    clear, stay = _clear(grid, arrangements), alone.actions.index("stay")
    g, a, o, c = (axis[..., None].astype(np.int32) for axis in np.indices(shape, sparse=True))
    successors, bundles = np.empty((2, *shape, len(alone.actions), len(ways)), np.int32)
    able = np.ones((*shape, len(ways)), bool)
    for way, ahead in enumerate(ways):
        moves = clear[a, ahead[o]] & (ahead[o] != c) & free[..., None]
        to = np.where(moves, ahead[o], o)
        blocked = (cell == to) | (~clear[after, to] & (to < count))
        state = ((g * len(kept) + np.where(blocked, a, after)) * (count + 1) + to) * count + np.where(blocked, c, cell)
        successors[..., way] = np.where(after >= 0, state, -1)
        bundles[..., way] = np.where(blocked, paid[..., [stay]], paid)
        able[..., way] = moves[..., 0] | (way == len(ways) - 1)
    successors, bundles = (table.reshape(-1, len(alone.actions), len(ways)) for table in (successors, bundles))
    attitudes = ("care", "expected_stall") if grid.description.expected_stall else ("care",)
    joint = dataclasses.replace(
        alone,
        successors=successors,
        chances=np.broadcast_to(np.eye(len(ways))[-1], successors.shape),
        bundles=bundles,
        amounts=np.pad(alone.amounts, ((0, 0), (0, len(attitudes)))),
        payoffs=(*alone.payoffs, *attitudes),
        starts=_starts(grid, alone, other, numbers, shape),
        facts=facts,
    )
    return joint, able.reshape(-1, len(ways))


def _check(grid: Grid, other: Other) -> None:
    layout = grid.map
    if len(grid.flips) > 1:
        raise SimmelError("other: cannot share a map with gates that flip")
    for name in set(SOCIAL_GOALS) & {*layout.known, *grid.description.outcomes}:
        raise SimmelError(f"other: {name} is a social goal, so nothing else can have that name")
    with located("other.start"):
        if (found := layout.where(other.start, layout.ground[0]).sum()) != 1:
            raise SimmelError(f"the map needs exactly one {other.start}, but has {found}")
        if layout.type_of(other.start) != "place" or other.start in (grid.description.start or ["S"]):
            raise SimmelError(f"{other.start} must be a place, and not where the agent starts")
    for name in (name for name in other.goals if name not in BY_DISTANCE):
        if name not in layout.known:
            with located("other.goals"):
                raise unknown("goal", name, [*layout.known, *BY_DISTANCE])
        if (kind := layout.type_of(name)) in ("wall", "glass", "box"):
            raise SimmelError(f"other.goals: {name} is a {kind}, not a place")


def _clear(grid: Grid, arrangements: Values) -> Values:
    """By arrangement and cell, nowhere included, whether there is no wall, shut door or box."""
    cells = np.arange(grid.count + 1)
    clear = grid.is_clear(np.repeat(arrangements, len(cells), axis=0), np.tile(cells, len(arrangements)))
    return np.asarray(clear.reshape(-1, len(cells)) & ~(arrangements[:, FIRST_BOX:, None] == cells).any(axis=1))


def _kept(grid: Grid, alone: Problem, changes: int | None) -> Values:
    """The arrangements that are at most this many changes from a first one."""
    assert isinstance(alone.facts, GridFacts)
    arrangements = alone.facts.arrangements
    if changes is None:
        return np.arange(len(arrangements))
    after = alone.successors.reshape(len(arrangements), grid.count, -1) // grid.count
    after[~_clear(grid, arrangements)[:, :-1]] = -1
    kept = np.unique([start.state // grid.count for start in alone.starts])
    for _ in range(min(changes, len(arrangements))):
        kept = np.union1d(kept, after[kept][after[kept] >= 0])
    return np.asarray(kept)


def _starts(grid: Grid, alone: Problem, other: Other, numbers: Values, shape: tuple[int, ...]) -> tuple[Start, ...]:
    assert isinstance(alone.facts, GridFacts)
    starts = []
    for start in alone.starts:
        layout, cell = divmod(start.state, grid.count)
        here = grid.map.where(other.start, grid.codes[alone.facts.arrangements[layout, WORLD]])
        spot = np.append(here, True).argmax()
        for number, (goal, chance) in enumerate(weighted(other.goals).items()):
            state = int(np.ravel_multi_index((number, numbers[layout], spot, cell), shape))
            starts.append(Start(state, start.chance * chance, start.variables | {"other_goal": goal}))
    return tuple(starts)
