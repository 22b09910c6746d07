"""One episode on a map, step by step, for films and stimuli."""

import itertools
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.minds.grids.company import Company
from simmel.minds.grids.grid import FIRST_BOX, OPENED, TAKEN, WORLD
from simmel.minds.grids.grid_problem import GridFacts
from simmel.minds.grids.maps import Map
from simmel.minds.knowing.doubts import TrueFacts
from simmel.minds.setting import Setting


@dataclass(frozen=True, eq=False)
class Replay:
    """Where everything is, at the start and after each step. That is each array's first axis, and a cell is [x, y]."""

    facts: GridFacts
    states: Values

    @classmethod
    def of(cls, setting: Setting, states: Values) -> "Replay":
        facts = setting.problem.facts
        if isinstance(facts, TrueFacts):
            states, facts = facts.objective[states], facts.base
        if not isinstance(facts, GridFacts):
            raise SimmelError("an agent without a map has nothing to show")
        return cls(facts, states)

    @property
    def map(self) -> Map:
        return self.facts.grid.map

    @property
    def world(self) -> int:
        """The number of the map's world in which it takes place."""
        return int(self._arrangements[0, WORLD])

    @property
    def cells(self) -> Values:
        """The agent's."""
        return self._placed(self.states % self.facts.grid.count)

    @property
    def other(self) -> Values | None:
        """The second agent's cells, if there is one on the map."""
        if not isinstance(self.facts, Company):
            return None
        cells = self.facts.other_cell[self.states // self.facts.grid.count]
        return None if cells[0] == self.facts.grid.count else self._placed(cells)

    @property
    def boxes(self) -> Values:
        """By step and box, its cell. A step moves one at most, and each keeps its number."""
        cells = self._arrangements[:, FIRST_BOX:]
        for before, now in itertools.pairwise(cells):
            kept, new = np.isin(before, now), np.setdiff1d(now, before)
            now[:] = before
            now[~kept] = new
        return self._placed(cells)

    @property
    def cleared(self) -> dict[tuple[int, int], Values]:
        """For each cell with a thing, key, door or gate: by step, whether that has been taken or stands open."""
        grid, rows = self.facts.grid, self._arrangements
        return {
            (int(grid.xs[cell]), int(grid.ys[cell])): rows[:, column] & bits[cell] > 0
            for column, bits in ((TAKEN, grid.item_bits[self.world]), (OPENED, grid.door_bits[self.world]))
            for cell in np.flatnonzero(bits)
        }

    @property
    def _arrangements(self) -> Values:
        return np.asarray(self.facts.arrangements[self.states // self.facts.grid.count])

    def _placed(self, cells: Values) -> Values:
        return np.stack([self.facts.grid.xs[cells], self.facts.grid.ys[cells]], axis=-1)
