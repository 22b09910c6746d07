"""The rules of a map: how moves, things, keys, doors, gates and boxes work.

A state is a cell and an *arrangement* of everything else. The rules are written for whole arrays of states.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.minds.grids.maps import DIRECTIONS, Map
from simmel.minds.grids.reach import flood

WORLD, TAKEN, OPENED, FIRST_BOX = range(4)
"""The columns of an arrangement. Things taken and doors open are bit sets, and each box has a column for its cell."""
EFFORTS = ("stay", "take", "unlock", "box")
"""The costs that are not terrains."""
_MOST_BITS = 62
_MOST_FLIPPING = 8


class Step(NamedTuple):
    """The result of one action in each of some states, before chance has its turn.

    Attributes:
        arrangements: the same array as before, if the action can change none.
        effort: the cost that it incurs, as an index into the grid's `costs`.
        gain: 1 + the index of the kind of thing collected, or 0.
    """

    possible: Values
    cells: Values
    arrangements: Values
    effort: Values | int
    gain: Values | int = 0
    moves_box: Values | bool = False


class Grid:
    """Cells are numbered in reading order, leaving out those that are a wall in every world.

    One more cell stands for "nowhere": it is solid, and moves off the map or through a fence lead to it.
    """

    def __init__(self, layout: Map) -> None:
        self.map, self.description = layout, layout.description
        solid = layout.of_type("wall", "glass")
        height, width = layout.labels.shape
        places = (~solid).take(layout.codes).any(axis=0).ravel().nonzero()[0]
        self.ys, self.count = places // width, len(places)
        self.xs = places - self.ys * width
        self._padded = places + 2 * self.ys + (width + 3)
        self.numbers = np.full((height + 2, width + 2), self.count, np.int32)
        self.numbers.ravel()[self._padded] = np.arange(self.count, dtype=np.int32)
        self.codes = layout.codes.reshape(-1, height * width).take(places, axis=1)
        self.solid = self._by_cell(solid.take(self.codes), True)
        self.terrains = list(dict.fromkeys(symbol.terrain for symbol in layout.symbols))
        self.costs = [*self.terrains, *EFFORTS]
        ground = self.codes if layout.ground is layout.codes else layout.ground[:, self.ys, self.xs]
        self.terrain = np.array([self.terrains.index(symbol.terrain) for symbol in layout.symbols]).take(ground)
        self.types = {symbol.type for symbol in layout.symbols}
        self.things = (
            [name for name in layout.known if layout.type_of(name) == "thing"] if "thing" in self.types else []
        )
        for character, symbol in self.description.legend.items():
            if symbol.terrain in EFFORTS:
                raise SimmelError(f"legend.{character}.terrain: {symbol.terrain} is the name of another cost")

    def _by_cell(self, values: Values, nowhere: object) -> Values:
        padded = np.empty((len(values), self.count + 1), values.dtype)
        padded[:, :-1], padded[:, -1] = values, nowhere
        return padded

    def is_a(self, *types: str) -> Values:
        """By world and cell, nowhere included."""
        return self._by_cell(self.map.of_type(*types)[self.codes], False)

    def _bits(self, *types: str) -> Values:
        """By world and cell, the bit of the item or door there, or 0."""
        present = self.is_a(*types)
        if present.any(axis=0).sum() > _MOST_BITS:
            raise SimmelError(
                f"the state space is too large: more than {_MOST_BITS} cells have a {' or a '.join(types)}"
            )
        return np.where(present, 1 << np.maximum(np.cumsum(present.any(axis=0)) - 1, 0), 0)

    @functools.cached_property
    def item_bits(self) -> Values:
        return self._bits("thing", "key")

    @functools.cached_property
    def door_bits(self) -> Values:
        return self._bits("door", "gate")

    @functools.cached_property
    def _gains(self) -> Values:
        gains = [self.things.index(name) + 1 if name in self.things else 0 for name in self.map.names]
        return self._by_cell(np.array(gains)[self.codes], 0)

    def counted(self, arrangements: Values, column: int, among: Values) -> Values:
        """How many of the items taken, or of the doors opened, are on the cells picked by `among`."""
        bits = np.bitwise_or.reduce(np.where(among, self.item_bits if column == TAKEN else self.door_bits, 0), axis=1)
        return np.asarray(np.bitwise_count(arrangements[:, column] & bits[arrangements[:, WORLD]]), np.int64)

    def keys(self, arrangements: Values) -> Values:
        """How many keys are held. Any key fits any door, and is used up."""
        return np.asarray(
            self.counted(arrangements, TAKEN, self.is_a("key")) - self.counted(arrangements, OPENED, self.is_a("door"))
        )

    def cell_at(self, x: int, y: int) -> int:
        """The cell's number, or that of nowhere."""
        return int(self.numbers[y + 1, x + 1]) if self.map.has_cell(x, y) else self.count

    @functools.cached_property
    def neighbours(self) -> dict[str, Values]:
        """For each direction, the cell that lies that way from each cell. A diagonal move cannot cut a corner."""
        ways = list(DIRECTIONS.items())[: self.description.moves]
        shifts = np.array([[dy * self.numbers.shape[1] + dx] for _, (dx, dy) in ways])
        found = dict(zip(DIRECTIONS, self._by_cell(self.numbers.take(self._padded + shifts), self.count), strict=False))
        for name, (dx, dy) in ways:
            if dx and dy:
                vertical, sideways = (found[part] for part in name.split("-"))
                found[name][(vertical[sideways] == self.count) | (sideways[vertical] == self.count)] = self.count
            elif self.description.fences:
                found[name][[a for a, b in self._fenced if found[name][a] == b]] = self.count
        return found

    @functools.cached_property
    def _fenced(self) -> list[tuple[int, ...]]:
        for index, (a, b) in enumerate(self.description.fences):
            if math.dist(a, b) != 1 or not (self.map.has_cell(*a) and self.map.has_cell(*b)):
                with located(f"fences[{index}]"):
                    raise SimmelError(f"{list(a)} and {list(b)} are not two cells side by side")
        pairs = [tuple(self.cell_at(*cell) for cell in fence) for fence in self.description.fences]
        return pairs + [pair[::-1] for pair in pairs]

    @functools.cached_property
    def actions(self) -> tuple[str, ...]:
        scene, straight = self.description, list(DIRECTIONS)[:4]
        stays = scene.stay or scene.other is not None or "gate" in self.types or scene.stall.bounds[1] > 0
        return (
            *self.neighbours,
            *["stay"] * stays,
            *["take"] * (scene.collect == "take"),
            *[f"unlock-{way}" for way in straight if "door" in self.types],
            *[f"pull-{way}" for way in straight if "box" in self.types and scene.pushes],
        )

    @property
    def is_bare(self) -> bool:
        """Whether there is one world, in which all that can be done is to walk to a neighbouring cell."""
        plain = self.types <= {"place", "wall", "glass"} and len(self.solid) == 1
        return plain and len(self.actions) == len(self.neighbours) and not self.description.bump

    def first_arrangement(self, world: int) -> list[int]:
        if not self.types & {"gate", "box"}:
            return [world, 0, 0]
        opened = self._by_cell(np.array([s.type == "gate" and s.open for s in self.map.symbols])[self.codes], False)
        return [
            world,
            0,
            int(self.door_bits[world, opened[world]].sum()),
            *np.flatnonzero(self.is_a("box")[world]).tolist(),
        ]

    @functools.cached_property
    def flips(self) -> list[tuple[int, float]]:
        """Each set of gates that can flip at the end of a step, as bits, with its chance."""
        found = [(0, 1.0)]
        for cell in np.flatnonzero(self.is_a("gate")[0]) if "gate" in self.types else ():
            bit, p = int(self.door_bits[0, cell]), self.map.symbols[self.codes[0, cell]].flip
            found = [
                (bits | more, chance * own) for bits, chance in found for more, own in ((0, 1 - p), (bit, p)) if own
            ]
            if len(found) > 2**_MOST_FLIPPING:
                raise SimmelError(f"the state space is too large: more than {_MOST_FLIPPING} gates flip by chance")
        return found

    def within_reach(self, arrangements: Values) -> Values:
        """By arrangement and cell, whether the agent could be there: not behind a locked door or an untaken key."""
        worlds = arrangements[:, WORLD]
        barred = self.solid[worlds] | ((self.door_bits * self.is_a("door"))[worlds] & ~arrangements[:, [OPENED]] > 0)
        if self.description.collect == "passing":
            unavoidable = self.is_a("key", *["thing"] * (self.description.carry is None))
            barred |= (self.item_bits * unavoidable)[worlds] & ~arrangements[:, [TAKEN]] > 0
        starts = np.array([name in (self.description.start or ["S"]) for name in self.map.names])
        starts = starts[self.map.labels[self.ys, self.xs]]
        neighbours = np.column_stack(list(self.neighbours.values()))
        return flood(neighbours, ~barred, np.flatnonzero(starts).astype(np.int32))[:, :-1]

    def fewest_arrangements(self, near: Values) -> int:
        """Given those that are one step from a start: the items that can each be taken first can be taken together."""
        own = near[near[:, WORLD] == near[0, WORLD]]
        union = own[:1].copy()
        union[0, TAKEN] = np.bitwise_or.reduce(own[:, TAKEN])
        things, keys = (int(self.counted(union, TAKEN, self.is_a(kind))[0]) for kind in ("thing", "key"))
        most = things if self.description.carry is None else min(things, self.description.carry)
        return sum(math.comb(things, taken) for taken in range(most + 1)) << keys

    def step(self, arrangements: Values, cells: Values, action: str) -> Step:
        verb, _, way = action.partition("-")
        if action in self.neighbours or verb == "pull":
            return self._move(arrangements, cells, way if verb == "pull" else action, pulling=verb == "pull")
        if verb == "unlock":
            return self._unlock(arrangements, cells, way)
        everywhere, effort = np.ones(len(cells), bool), self.costs.index(action)
        if action == "stay":
            return Step(everywhere, cells, arrangements, effort)
        after, gain, taken = self._collect(arrangements, cells)
        return Step(taken, cells, after, effort, gain)

    def is_clear(self, arrangements: Values, cells: Values) -> Values:
        """Whether no wall or shut door is on the cell."""
        worlds = arrangements[:, WORLD]
        clear = ~self.solid[worlds, cells]
        if self.types & {"door", "gate"}:
            clear &= (self.door_bits[worlds, cells] & ~arrangements[:, OPENED]) == 0
        return np.asarray(clear)

    def _move(self, arrangements: Values, cells: Values, way: str, *, pulling: bool) -> Step:
        ahead, effort = self.neighbours[way][cells], self.terrain[arrangements[:, WORLD], cells]
        step = Step(self.is_clear(arrangements, ahead), ahead, arrangements, effort)
        if "-" in way and (len(self.solid) > 1 or self.types & {"door", "gate"}):
            corners = [self.is_clear(arrangements, self.neighbours[part][cells]) for part in way.split("-")]
            step = step._replace(possible=step.possible & corners[0] & corners[1])
        if "box" in self.types:
            step = self._with_boxes(step, cells, way, pulling)
        if self.types & {"thing", "key"} and self.description.collect == "passing":
            after, gain, _ = self._collect(step.arrangements, ahead)
            step = step._replace(arrangements=after, gain=gain)
        return step

    def _with_boxes(self, step: Step, cells: Values, way: str, pulling: bool) -> Step:
        """Walking into a box pushes it. Pulling drags the box that is behind into the cell just left."""
        boxes, (dx, dy) = step.arrangements[:, FIRST_BOX:], DIRECTIONS[way]
        in_the_way = boxes == step.cells[:, None]
        if pulling:
            back = next(name for name, vector in DIRECTIONS.items() if vector == (-dx, -dy))
            moving, to = boxes == self.neighbours[back][cells, None], cells
            allowed = moving.any(axis=1) & ~in_the_way.any(axis=1)
        else:
            moving, to = in_the_way, self.neighbours[way][step.cells]
            room = self.is_clear(step.arrangements, to) & ~(boxes == to[:, None]).any(axis=1)
            allowed = ~moving.any(axis=1) | (room & (self.description.pushes and not (dx and dy)))
        after = step.arrangements.copy()
        after[:, FIRST_BOX:] = np.sort(np.where(moving, to[:, None], boxes), axis=1)
        return step._replace(possible=step.possible & allowed, arrangements=after, moves_box=moving.any(axis=1))

    def _collect(self, arrangements: Values, cells: Values) -> tuple[Values, Values, Values]:
        """Take what is on each cell, if there is room. Gives the arrangements, the gains, and where it took any."""
        worlds, after = arrangements[:, WORLD], arrangements.copy()
        bits, gains = self.item_bits[worlds, cells] & ~arrangements[:, TAKEN], self._gains[worlds, cells]
        if self.description.carry is not None:
            bits = bits * (
                (gains == 0) | (self.counted(arrangements, TAKEN, self.is_a("thing")) < self.description.carry)
            )
        after[:, TAKEN] |= bits
        return after, gains * (bits > 0), bits > 0

    def _unlock(self, arrangements: Values, cells: Values, way: str) -> Step:
        place, after = (arrangements[:, WORLD], self.neighbours[way][cells]), arrangements.copy()
        bits = self.door_bits[place] * self.is_a("door")[place] & ~arrangements[:, OPENED]
        after[:, OPENED] |= bits
        return Step((bits > 0) & (self.keys(arrangements) > 0), cells, after, self.costs.index("unlock"))
