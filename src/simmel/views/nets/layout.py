"""A directed acyclic graph laid out in layers with few crossings, after Sugiyama, Tagawa and Toda (1981)."""

import graphlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

Parents = Mapping[str, Sequence[str]]
Edge = tuple[str, str]
_Slot = str | tuple[str, str, int]
"""A node, or the place where an edge passes through a layer."""

_WIDEST_LAYER = 5
_SWEEPS = 12


class Layout(NamedTuple):
    """Each node's layer and centre, and the centre of each edge in each layer that it passes through."""

    layer: dict[str, int]
    x: dict[str, float]
    bends: dict[Edge, list[float]]
    width: float


def lay_out(parents: Parents, node_width: float, edge_width: float) -> Layout:
    """The widths include the space that is kept clear to either side."""
    layer = layers(parents)
    routes: dict[Edge, list[_Slot]] = {
        (parent, child): [parent, *((parent, child, at) for at in range(layer[parent] + 1, layer[child])), child]
        for child in parents
        for parent in parents[child]
    }
    rows: list[list[_Slot]] = [[name for name in parents if layer[name] == at] for at in range(max(layer.values()) + 1)]
    for (parent, _), route in routes.items():
        for at, slot in enumerate(route[1:-1], start=layer[parent] + 1):
            rows[at].append(slot)
    grid = _Grid(rows, [link for route in routes.values() for link in itertools.pairwise(route)])
    grid.untangle()
    widths = {slot: node_width if isinstance(slot, str) else edge_width for row in rows for slot in row}
    x = grid.spread(widths)
    bends = {edge: [x[slot] for slot in route[1:-1]] for edge, route in routes.items()}
    return Layout(layer, {name: x[name] for name in parents}, bends, max(x[slot] + widths[slot] / 2 for slot in x))


def layers(parents: Parents) -> dict[str, int]:
    """Each node as low as its children and the width allow; then those with more parents than children move up."""
    order = list(graphlib.TopologicalSorter(parents).static_order())
    children = {name: [child for child in parents if name in parents[child]] for name in parents}
    layer: dict[str, int] = {}

    def with_room(start: int, step: int) -> int:
        counts = Counter(layer.values())
        return next(at for at in itertools.count(start, step) if counts[at] < _WIDEST_LAYER)

    for name in reversed(order):
        layer[name] = with_room(min((layer[child] - 1 for child in children[name]), default=0), -1)
    for name in order:
        if len(parents[name]) >= max(1, len(children[name])):
            del layer[name]
            layer[name] = with_room(max(layer[parent] for parent in parents[name]) + 1, 1)
    used = sorted(set(layer.values()))
    return {name: used.index(layer[name]) for name in parents}


class _Grid:
    """Rows of slots, with links between neighbouring rows only."""

    def __init__(self, rows: list[list[_Slot]], links: Sequence[tuple[_Slot, _Slot]]) -> None:
        self.rows = rows
        self.above: dict[_Slot, list[_Slot]] = defaultdict(list)
        self.below: dict[_Slot, list[_Slot]] = defaultdict(list)
        for upper, lower in links:
            self.above[lower].append(upper)
            self.below[upper].append(lower)

    def _places(self) -> dict[_Slot, int]:
        return {slot: place for row in self.rows for place, slot in enumerate(row)}

    def untangle(self) -> None:
        """Sort each row by its neighbours' mean place, downwards and upwards in turn, and keep the best order seen."""
        tried = [(self._crossings(), list(map(list, self.rows)))]
        for sweep in range(_SWEEPS):
            rows, links = (self.rows[::-1], self.below) if sweep % 2 else (self.rows, self.above)
            for row in rows:
                places = self._places()
                row.sort(key={slot: _mean(places, links[slot] or [slot]) for slot in row}.__getitem__)
            self._swap_neighbours()
            tried.append((self._crossings(), list(map(list, self.rows))))
        self.rows = min(tried, key=lambda attempt: attempt[0])[1]

    def _swap_neighbours(self) -> None:
        for row in self.rows:
            places = self._places()
            for at in range(len(row) - 1):
                if self._crossed(row[at + 1], row[at], places) < self._crossed(row[at], row[at + 1], places):
                    row[at], row[at + 1] = row[at + 1], row[at]

    def _crossed(self, left: _Slot, right: _Slot, places: Mapping[_Slot, int]) -> int:
        sides = (self.above, self.below)
        return sum(places[one] > places[other] for links in sides for one in links[left] for other in links[right])

    def _crossings(self) -> int:
        places = self._places()
        return sum(self._crossed(*pair, places) for row in self.rows for pair in itertools.combinations(row, 2))

    def spread(self, widths: Mapping[_Slot, float]) -> dict[_Slot, float]:
        """Put each slot as near its neighbours as order and spacing allow, which is an isotonic regression."""
        x = dict.fromkeys(widths, 0.0)
        for row in [*self.rows, *self.rows[::-1]] * _SWEEPS:
            sizes = np.array([widths[slot] for slot in row])
            packed = np.cumsum(sizes) - sizes / 2
            wanted = [_mean(x, self.above[slot] + self.below[slot] or row) for slot in row]
            x.update(zip(row, (isotonic_regression(wanted - packed).x + packed).tolist(), strict=True))
        left = min(x[slot] - widths[slot] / 2 for slot in x)
        return {slot: place - left for slot, place in x.items()}


def _mean(places: Mapping[_Slot, float], slots: Sequence[_Slot]) -> float:
    return sum(places[slot] for slot in slots) / len(slots)
