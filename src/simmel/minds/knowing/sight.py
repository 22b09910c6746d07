"""Lines of sight on a map. The agent looks from the centre of its cell, and walls and shut doors cast shadows."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from simmel.core.expressions import Values
from simmel.minds.grids.grid import OPENED, WORLD, Grid
from simmel.minds.problem import Reals

Glances = list[tuple[float, Sequence[Hashable]]]
"""Each way for a look to go: its chance, and what the agent would see in each world. The first shows the least."""

_CORNERS = np.array([-0.5 - 0.5j, -0.5 + 0.5j, 0.5 - 0.5j, 0.5 + 0.5j])


def visible_share(opaque: Values, eye: tuple[int, int], cell: tuple[int, int]) -> float:
    """The share of a cell's area that can be seen from the centre of another. `opaque` is by row and column.

    A ray that meets both the cell and another one meets that other first exactly if it lies in the rectangle spanned by
    eye and cell. So each opaque cell in the rectangle hides a range of angles, and the wedges between them are visible.
    """
    (left, right), (top, bottom) = sorted((eye[0], cell[0])), sorted((eye[1], cell[1]))
    ys, xs = np.nonzero(opaque[top : bottom + 1, left : right + 1])
    target, others = complex(*cell) - complex(*eye), xs + left + 1j * (ys + top) - complex(*eye)
    others = others[(others != 0) & (others != target)]
    if not len(others):
        return 1.0
    angles = np.angle((np.append(others, target)[:, None] + _CORNERS) / target)
    lows, highs = (np.clip(ends, angles[-1].min(), angles[-1].max()) for ends in (angles.min(1), angles.max(1)))
    order = np.argsort(lows[:-1])
    begins, ends = np.maximum.accumulate(np.append(lows[-1], highs[order])), np.append(lows[order], highs[-1])
    gaps = [(begin, end) for begin, end in zip(begins.tolist(), ends.tolist(), strict=True) if end > begin]
    return round(math.fsum(_area_before(end, target) - _area_before(begin, target) for begin, end in gaps), 9)


def _area_before(angle: float, centre: complex) -> float:
    """How much of the unit square lies on the lesser side of a ray, at this angle to the square's centre.

    A point's distance from the ray is a sum of two uniform terms, whose distribution function is piecewise quadratic.
    Rays pass through corners of cells, so none is parallel to an axis.
    """
    heading = angle + math.atan2(centre.imag, centre.real)
    a, b = abs(math.sin(heading)), abs(math.cos(heading))
    reach = abs(centre) * math.sin(angle) + (a + b) / 2
    return sum(sign * max(reach - edge, 0) ** 2 for sign, edge in ((1, 0), (-1, a), (-1, b), (1, a + b))) / (2 * a * b)


class Sight:
    """What an agent on a map perceives. States are those of the map's own problem."""

    def __init__(self, grid: Grid, arrangements: Values) -> None:
        self._grid, self._arrangements = grid, arrangements
        self._rows = [tuple(row) for row in arrangements.tolist()]
        layout = grid.map
        contents = layout.codes * len(layout.symbols) + layout.ground
        ys, xs = np.nonzero((contents != contents[0]).any(axis=0))
        self._places = dict(
            zip(zip(xs.tolist(), ys.tolist(), strict=True), contents[:, ys, xs].T.tolist(), strict=True)
        )
        """For each cell on which the worlds disagree, what each has there."""
        self._opaque: dict[frozenset[tuple[int, int]], Values] = {}
        self._nearby: dict[int, list[tuple[tuple[int, int], list[int]]]] = {}
        self._shares: dict[Hashable, float] = {}

    def percept(self, state: int) -> Hashable:
        """What it knows without looking: where it is, what it has taken, and how doors, gates and boxes stand."""
        arrangement, cell = divmod(state, self._grid.count)
        return cell, self._rows[arrangement][WORLD + 1 :]

    def glances(self, states: Sequence[int]) -> Glances:
        """Each place is seen with a chance equal to its visible share, independently of the others."""
        worlds, cell = self._worlds(states), states[0] % self._grid.count
        found = {(0,) * len(states): 1.0}
        for place, contents in self._near(cell):
            own = [contents[world] for world, _ in worlds]
            if len(set(own)) > 1 and (share := self._share(frozenset(worlds), cell, place)):
                found = _glancing(found, own, share)
        return [(chance, seen) for seen, chance in found.items()]

    def view(self, state: int) -> Reals:
        """By row and column, the visible share of every cell."""
        worlds, cell = frozenset(self._worlds([state])), state % self._grid.count
        shares = np.zeros(self._grid.map.labels.shape)
        for y, x in np.ndindex(shares.shape):
            shares[y, x] = self._is_near(cell, (x, y)) and self._share(worlds, cell, (x, y))
        return shares

    def _near(self, cell: int) -> list[tuple[tuple[int, int], list[int]]]:
        if cell not in self._nearby:
            self._nearby[cell] = [(place, own) for place, own in self._places.items() if self._is_near(cell, place)]
        return self._nearby[cell]

    def _is_near(self, cell: int, place: tuple[int, int]) -> bool:
        reach = self._grid.description.sight
        return reach is None or math.dist(self._eye(cell), place) <= reach

    def _eye(self, cell: int) -> tuple[int, int]:
        return int(self._grid.xs[cell]), int(self._grid.ys[cell])

    def _worlds(self, states: Sequence[int]) -> list[tuple[int, int]]:
        return [(row[WORLD], row[OPENED]) for row in (self._rows[state // self._grid.count] for state in states)]

    def _share(self, worlds: frozenset[tuple[int, int]], cell: int, place: tuple[int, int]) -> float:
        if (worlds, cell, place) not in self._shares:
            self._shares[worlds, cell, place] = visible_share(self._blocked(worlds), self._eye(cell), place)
        return self._shares[worlds, cell, place]

    def _blocked(self, worlds: frozenset[tuple[int, int]]) -> Values:
        """The cells that are opaque in any of these worlds, each with its open doors."""
        if worlds not in self._opaque:
            grid = self._grid
            opaque = np.asarray(grid.map.of_type("wall")[grid.map.codes[[world for world, _ in worlds]]].any(axis=0))
            for world, opened in worlds:
                opaque[grid.ys, grid.xs] |= (grid.door_bits[world, :-1] & ~opened) > 0
            self._opaque[worlds] = opaque
        return self._opaque[worlds]


def _glancing(before: dict[tuple[int, ...], float], contents: list[int], share: float) -> dict[tuple[int, ...], float]:
    """Take one more place into account. Glances that tell the same worlds apart are merged."""
    found = {seen: chance * (1 - share) for seen, chance in before.items() if share < 1}
    for seen, chance in before.items():
        pairs = list(zip(seen, contents, strict=True))
        more = tuple(map(pairs.index, pairs))
        found[more] = found.get(more, 0) + chance * share
    return found
