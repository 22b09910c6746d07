"""The constant part of a scene for the stepped solver, and the memory that a run of it needs."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmel.physics.engine.game.state import Arbiter, Game, Leash, Spot, Tally
from simmel.physics.engine.records import Array, Record
from simmel.physics.engine.state import World
from simmel.physics.engine.stepped.state import (
    MOST_TOUCHES,
    Box,
    Counts,
    Link,
    Manifold,
    Meeting,
    Part,
    Push,
    Rig,
    Rigid,
    Touch,
    Vertex,
)

Scratch = Callable[[type[Record], int], Array]
"""Makes room for so many records of lanes."""


@dataclass(frozen=True, eq=False)
class Assembly:
    """The shared tables of `stepped.state`, by the same names."""

    dimension: int
    bodies: int
    moving: int
    solid_parts: int
    vertices: int
    substeps: int
    sweep_axis: int
    part_of: Array
    link_ends: Array
    push_ends: Array
    watched: Array
    sensors: Array
    couples: Array | None = None
    """For the game solver alone."""

    @property
    def variant(self) -> tuple[int, bool]:
        """What it takes a compilation of its own to change."""
        return self.dimension, self.couples is None

    @functools.cached_property
    def sections(self) -> dict[type[Record], int]:
        """How many of each record the state has."""
        links, pushes = len(self.link_ends), len(self.push_ends)
        return {Rigid: self.bodies, Part: len(self.part_of), Vertex: self.vertices, Link: links, Push: pushes}

    @property
    def touches(self) -> int:
        return MOST_TOUCHES[self.dimension]

    def room(self, roominess: int) -> tuple[int, int]:
        """For how many manifolds to make room: over all lanes, and in one."""
        pairs = self.solid_parts * (self.solid_parts - 1) // 2 + 1
        return min(pairs, roominess * 24 * self.solid_parts), min(pairs, roominess * 5 * self.solid_parts)

    def tables(self, world: World, state: Mapping[type[Record], Array], roominess: int, scratch: Scratch) -> Rig:
        room = self.room(roominess)[0] if self.couples is None else 0
        manifolds, touches = scratch(Manifold, 2 * room + 1), scratch(Touch, (2 * room + 1) * self.touches)
        arrays: list[Any] = [
            *(world, np.array([[getattr(self, name, 0) for name in Counts.fields]], np.int64)),
            *(state[record] for record in self.sections),
            *(self.part_of, self.link_ends, self.push_ends, np.empty((len(self.push_ends), 1), np.int64)),
            *(self.watched, self.sensors),
            np.empty((len(self.part_of), len(Box.fields))),
            np.arange(self.solid_parts, dtype=np.int64).reshape(-1, 1),
            np.empty((room, 1), np.int64),
            np.empty((2 * room + 1, len(Meeting.fields)), np.int64),
            *(manifolds, touches, manifolds, touches),
            None if self.couples is None else self._game_tables(self.couples, scratch),
        ]
        return Rig(*arrays)

    def _game_tables(self, couples: Array, scratch: Scratch) -> Game:
        spots = scratch(Spot, 2 * len(couples))
        arrays: list[Any] = [
            *(np.zeros((1, len(Tally.fields)), np.int64), couples.copy()),
            *np.empty((2, len(couples) + 1, 1), np.int64),
            *(scratch(Leash, len(self.part_of)), scratch(Arbiter, len(couples)), spots, spots),
        ]
        return Game(*arrays)
