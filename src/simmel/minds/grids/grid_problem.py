"""From a grid's rules to the tables of a problem. State number = arrangement x cells + cell."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Term, Values
from simmel.core.running import checkpoint
from simmel.minds.grids.grid import FIRST_BOX, OPENED, TAKEN, WORLD, Grid, Step
from simmel.minds.grids.maps import DIRECTIONS, weighted
from simmel.minds.problem import Problem, Start, check_size

_STATES_PER_BATCH = 200_000


@dataclass(frozen=True, eq=False)
class GridFacts:
    """What expressions can ask of a state of a grid."""

    grid: Grid
    arrangements: Values

    @property
    def names(self) -> tuple[str, ...]:
        return "x", "y", "at(A)", "has(A)", "open(D)", "box_at(A)", "carrying", "keys"

    def _each_cell(self, by_arrangement: ArrayLike) -> Values:
        return np.repeat(by_arrangement, self.grid.count)

    def _each_arrangement(self, by_cell: Values) -> Values:
        return np.tile(by_cell, len(self.arrangements))

    def _cells(self, name: str) -> Values:
        """By world and cell, whether the cell has this name on the map or in that world."""
        layout, grid = self.grid.map, self.grid
        named = layout.where(name, grid.codes)
        return named | layout.where(name, layout.labels[grid.ys, grid.xs]) if grid.description.worlds else named

    def _cell(self, term: Term, x: int, y: int) -> Values:
        if not self.grid.map.has_cell(x, y):
            raise SimmelError(f"{term} is not on the map")
        return np.asarray((self.grid.xs == x) & (self.grid.ys == y))

    def _at(self, name: str) -> Values:
        cells = self._cells(name)
        return cells[0] if len(cells) == len(self.arrangements) == 1 else cells[self.arrangements[:, WORLD]].ravel()

    def _named(self, name: object, *types: str) -> Values:
        """By world and cell, nowhere included, whether the cell has this name, which must be of one of these types."""
        layout = self.grid.map
        named = self._cells(str(name))
        if types and layout.type_of(str(name)) not in types:
            raise SimmelError(f"{name} is a {layout.type_of(str(name))}, not a {' or a '.join(types)}")
        return np.concatenate([named, np.zeros((len(named), 1), bool)], axis=1)

    def fact(self, term: Term) -> Values | None:
        grid, arrangements = self.grid, self.arrangements
        match term:
            case Term("x" | "y" as axis, None, None):
                return self._each_arrangement(grid.xs if axis == "x" else grid.ys)
            case Term("carrying", None, None):
                return self._each_cell(grid.counted(arrangements, TAKEN, grid.is_a("thing")))
            case Term("keys", None, None):
                return self._each_cell(grid.keys(arrangements))
            case Term("at", None, (name,)):
                return self._at(str(name))
            case Term("at", None, (int() as x, int() as y)):
                return self._each_arrangement(self._cell(term, x, y))
            case Term("has", None, (name,)):
                return self._each_cell(grid.counted(arrangements, TAKEN, self._named(name, "thing", "key")) > 0)
            case Term("open", None, (name,)):
                return self._each_cell(grid.counted(arrangements, OPENED, self._named(name, "door", "gate")) > 0)
            case Term("box_at", None, (name,)):
                return self._each_cell(self._named(name)[arrangements[:, :1], arrangements[:, FIRST_BOX:]].any(axis=1))
        return None

    def goal(self, name: str) -> Values | None:
        if name not in self.grid.map.known:
            return None
        is_held = self.grid.map.type_of(name) in ("thing", "key")
        return self.fact(Term("has", None, (name,))) if is_held else self._at(name)

    def obstacle(self, state: int, action: str) -> str:
        grid, cell = self.grid, state % self.grid.count
        x, y, (dx, dy) = int(grid.xs[cell]), int(grid.ys[cell]), DIRECTIONS.get(action, (0, 0))
        height, width = grid.map.labels.shape
        if action not in DIRECTIONS:
            return f"cannot be done at [{x}, {y}]"
        if not (0 <= x + dx < width and 0 <= y + dy < height):
            return f"leaves the map from [{x}, {y}]"
        kind = grid.map.symbols[grid.map.codes[self.arrangements[state // grid.count, WORLD], y + dy, x + dx]].type
        blocked = {"wall": "a wall", "glass": "a wall", "door": "a locked door", "gate": "a shut gate"}
        return f"goes from [{x}, {y}] into {blocked.get(kind, 'a fence, a corner or a box')} at [{x + dx}, {y + dy}]"

    @functools.cached_property
    def looks(self) -> Values:
        return self._each_arrangement(self.grid.ys * self.grid.map.labels.shape[1] + self.grid.xs)


class _Arrangements:
    """The arrangements found so far, numbered in order."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[int, ...], int] = {}

    def number(self, arrangement: tuple[int, ...]) -> int:
        return self.numbers.setdefault(arrangement, len(self.numbers))

    def after(self, step: Step, flipped: int, before: Values, own: Values) -> Values:
        """The number of each state's next arrangement. `own` has those of the arrangements `before`."""
        if step.arrangements is before and not flipped:
            return own
        rows = step.arrangements.copy()
        rows[:, OPENED] ^= flipped
        new, numbers = step.possible & (rows != before).any(axis=1), own.copy()
        changed = np.ascontiguousarray(rows[new])
        _, first, which = np.unique(changed.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
        numbers[new] = np.array([self.number(tuple(row)) for row in changed[first].tolist()], np.int32)[which]
        return numbers


def tabulate(grid: Grid) -> Problem:
    """Every arrangement that can come about, with the agent on every cell. Locked away, it has no action."""
    found, parts, done = _Arrangements(), [], 0
    starts = _starts(grid, found)
    while done < len(found.numbers):
        check_size(len(found.numbers) * grid.count, len(grid.actions), len(grid.flips))
        batch = np.array(list(itertools.islice(found.numbers, done, done + 1 + _STATES_PER_BATCH // grid.count)))
        parts.append(_walks(grid) if grid.is_bare else _tables(grid, found, batch, done))
        if not done and len(found.numbers) > len(batch):
            fewest = grid.fewest_arrangements(np.array(list(found.numbers)))
            check_size(fewest * grid.count, len(grid.actions), len(grid.flips))
        done += len(batch)
        checkpoint()
    successors, bundles = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    chances = np.empty(successors.shape)
    chances[:] = [chance for _, chance in grid.flips] if len(grid.flips) > 1 else 1
    payoffs = (*(f"cost.{name}" for name in grid.costs), *(f"reward.{name}" for name in grid.things))
    amounts = _amounts(tuple(grid.costs), len(grid.things))
    facts = GridFacts(grid, np.array(list(found.numbers)))
    return Problem(grid.actions, successors, chances, bundles, amounts, payoffs, starts, facts)


def _tables(grid: Grid, found: _Arrangements, batch: Values, first: int) -> tuple[Values, Values]:
    own = np.repeat(np.arange(first, first + len(batch), dtype=np.int32), grid.count)
    before, cells = batch[own - first], np.arange(len(own), dtype=np.int32) % grid.count
    successors, bundles = np.full((2, len(own), len(grid.actions), len(grid.flips)), -1, np.int32)
    live = np.flatnonzero(grid.within_reach(batch)) if "door" in grid.types else slice(None)
    own, before, cells = own[live], before[live], cells[live]
    for index, action in enumerate(grid.actions):
        step = grid.step(before, cells, action)
        if grid.description.bump:
            step = _in_vain(step, before, cells)
        diagonal = all(DIRECTIONS.get(action, (0,)))
        bundle = ((step.gain * 2 + step.moves_box) * 2 + diagonal) * len(grid.costs) + step.effort
        for outcome, (flipped, _) in enumerate(grid.flips):
            states = found.after(step, flipped, before, own) * grid.count + step.cells
            successors[live, index, outcome] = np.where(step.possible, states, -1)
            bundles[live, index, outcome] = bundle
    return successors, bundles


def _walks(grid: Grid) -> tuple[Values, Values]:
    """The tables of a bare grid, for all moves at once."""
    successors, bundles = np.empty((2, grid.count, len(grid.actions), 1), np.int32)
    ahead = np.array(list(grid.neighbours.values()))[:, :-1]
    ahead[ahead == grid.count] = -1
    successors.T[0], bundles.T[0] = ahead, grid.terrain
    bundles[:, 4:] += len(grid.costs)  # the diagonal moves
    return successors, bundles


def _in_vain(step: Step, before: Values, cells: Values) -> Step:
    """What cannot be done can still be tried. It costs the same, and changes nothing."""
    done = step.possible
    after = before if step.arrangements is before else np.where(done[:, None], step.arrangements, before)
    return Step(
        done | True, np.where(done, step.cells, cells), after, step.effort, step.gain * done, step.moves_box & done
    )


@functools.lru_cache(maxsize=8)
def _amounts(costs: tuple[str, ...], things: int) -> Values:
    """A bundle for each gain, with or without a box, straight or diagonal, and for each effort."""
    efforts = len(costs)
    amounts = np.zeros((things + 1, 2, 2, efforts, efforts + things))
    amounts[..., :efforts] = np.multiply.outer([-1, -math.sqrt(2)], np.eye(efforts))
    amounts[:, 1, :, :, costs.index("box")] -= 1
    amounts[1:, ..., efforts:] = np.eye(things)[:, None, None, None]
    return amounts.reshape(-1, efforts + things)


def _starts(grid: Grid, found: _Arrangements) -> tuple[Start, ...]:
    """One for each world and each starting place, even if its weight is zero, so that `do` can pick it."""
    scene, layout, starts = grid.description, grid.map, []
    worlds, places = weighted(scene.world or dict.fromkeys(layout.worlds, 1)), weighted(scene.start or {"S": 1})
    for name in worlds.keys() - scene.worlds.keys() if scene.world else ():
        with located("world"):
            raise unknown("world", name, scene.worlds)
    for (number, world), (place, chance) in itertools.product(enumerate(layout.worlds), places.items()):
        cells = (
            layout.where(place, layout.labels[grid.ys, grid.xs] if scene.worlds else grid.codes[0]).nonzero()[0]
            if place in layout.known
            else np.zeros(0)
        )
        if len(cells) != 1:
            raise SimmelError(f"map: needs exactly one start, {place}, but has {len(cells)}")
        if grid.solid[number, cells[0]]:
            raise SimmelError(f"worlds.{world}: the start, {place}, is on a wall")
        state = found.number(tuple(grid.first_arrangement(number))) * grid.count + int(cells[0])
        variables: dict[str, str | bool] = {"world": world} if scene.worlds else {}
        starts.append(
            Start(state, worlds.get(world, 0) * chance, variables | ({"start": place} if scene.start else {}))
        )
    return tuple(starts)
