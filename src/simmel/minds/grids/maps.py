"""Reading a text map: which cells there are, and what is on each in each possible world.

A cell is [x, y]: its column and its row, from 0 at the top left.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import Values
from simmel.minds.description import Description, Symbol
from simmel.minds.grids.lettering import characters_of, mistaken_for

DIRECTIONS = {
    "up": (0, -1),
    "down": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "up-left": (-1, -1),
    "up-right": (1, -1),
    "down-left": (-1, 1),
    "down-right": (1, 1),
}


class Edits(NamedTuple):
    """What an intervention has done to the map: names that are gone, and names that are shifted by (dx, dy)."""

    removed: frozenset[str] = frozenset()
    shifted: tuple[tuple[str, tuple[int, int]], ...] = ()


class Map:
    """Attributes:
    symbols: what each code stands for.
    names: the name of each code, or None.
    codes: by world, row and column.
    labels: the codes as the map itself has them, where a world has put something else.
    ground: the code that gives each cell its terrain, which stays when the thing on it goes.
    """

    def __init__(self, description: Description, edits: Edits) -> None:
        self.description, self.worlds = description, list(description.worlds) or [""]
        with located("map"):
            characters = characters_of(description.map or "", description.legend)
        swaps = [character for world in description.worlds.values() for character in world.values()]
        self._used = {*map(chr, np.bincount(characters.ravel()).nonzero()[0].tolist()), *swaps}
        self.characters = sorted({*self._used, *description.legend, "."})
        self.symbols = [self._symbol(character, characters) for character in self.characters]
        self.names = [
            symbol.name or (character if character.isalpha() else None)
            for character, symbol in zip(self.characters, self.symbols, strict=True)
        ]
        self._check_names()
        points = list(map(ord, self.characters))
        codes = np.empty(points[-1] + 1, np.intp)
        codes[points] = range(len(points))
        self.labels = codes.take(characters)
        self.ground = np.array([self._world(name) for name in self.worlds]) if description.worlds else self.labels[None]
        self.codes = self.ground
        if edits != Edits():
            self.labels, self.codes = self._edited(self.labels[None], edits)[0], self._edited(self.ground, edits)

    def _symbol(self, character: str, characters: Values) -> Symbol:
        if character in self.description.legend:
            return self.description.legend[character]
        meant = mistaken_for(character, self._used, self.description.legend) if character.isalpha() else None
        if len(character) == 1 and (character in "#." or character.isalpha()) and not meant:
            return _plain("wall" if character == "#" else "place")
        found = np.argwhere(characters == ord(character)) if len(character) == 1 else np.zeros(0)
        where = f"map: row {found[0][0] + 1}, column {found[0][1] + 1}" if len(found) else "worlds"
        if meant:
            raise SimmelError(
                f"{where}: {character!a} is not {meant!a}; if it is meant as a place, add it to the legend"
            )
        raise SimmelError(f"{where}: unknown symbol {brief(character)}; use #, . or a letter, or add it to the legend")

    def _check_names(self) -> None:
        for name, symbol in zip(self.names, self.symbols, strict=True):
            if name and symbol.type != self.type_of(name):
                raise SimmelError(f"legend: {name} is both a {self.type_of(name)} and a {symbol.type}")
            if not name and symbol.type == "thing":
                raise SimmelError("legend: a thing needs a name, unless its symbol is a letter")

    def _world(self, name: str) -> Values:
        codes = self.labels.copy()
        for place, character in self.description.worlds.get(name, {}).items():
            with located(f"worlds.{name}"):
                codes[self.where(place, self.labels)] = self.characters.index(character)
                if self.symbols[self.characters.index(character)].type in ("box", "gate"):
                    raise SimmelError("boxes and gates are the same in every world")
        return codes

    def _edited(self, codes: Values, edits: Edits) -> Values:
        codes, floor = codes.copy(), self.characters.index(".")
        for name in edits.removed:
            codes[self.where(name, codes)] = floor
        for name, (dx, dy) in edits.shifted:
            worlds, ys, xs = np.nonzero(self.where(name, codes))
            moving = codes[worlds, ys, xs]
            codes[worlds, ys, xs] = floor
            codes[worlds, ys + dy, xs + dx] = moving
        return codes

    @functools.cached_property
    def known(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.names)))

    def where(self, name: str, codes: Values) -> Values:
        """Which of the codes have this name."""
        if name not in self.known:
            raise unknown("name on the map", name, self.known)
        if self.names.count(name) == 1:
            return np.asarray(codes == self.names.index(name))
        return np.array([own == name for own in self.names]).take(codes)

    def has_cell(self, x: int, y: int) -> bool:
        return bool(0 <= x < self.labels.shape[1] and 0 <= y < self.labels.shape[0])

    def of_type(self, *types: str) -> Values:
        """For each code, whether it is of one of these types."""
        return np.array([symbol.type in types for symbol in self.symbols])

    def type_of(self, name: str) -> str:
        return self.symbols[self.names.index(name)].type

    def shifts(self, name: str) -> list[tuple[int, int]]:
        """The steps by which everything of this name could be moved onto empty floor."""
        own = self.where(name, self.codes)
        free = np.pad(own | (self.codes == self.characters.index(".")), ((0, 0), (1, 1), (1, 1)))
        worlds, ys, xs = np.nonzero(own)
        return [(dx, dy) for dx, dy in list(DIRECTIONS.values())[:4] if free[worlds, ys + dy + 1, xs + dx + 1].all()]


@functools.cache
def _plain(kind: str) -> Symbol:
    return Symbol.model_validate({"type": kind})


def weighted(options: Mapping[str, float]) -> dict[str, float]:
    """Weights scaled to sum to 1."""
    total = sum(options.values())
    return {name: weight / total for name, weight in options.items()}
