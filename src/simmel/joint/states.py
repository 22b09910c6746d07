"""Runs that are under way: the engine's snapshot of each, and what its agents have done so far."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core.compiling import entry_point
from simmel.core.errors import SimmelError
from simmel.core.expressions import Expression, Values
from simmel.joint.ways import Walls
from simmel.physics.engine.machine import Array, Snapshot
from simmel.physics.outcomes.final_state import Ending

if TYPE_CHECKING:
    from simmel.joint.arena import Arena

DEEDS = np.dtype(
    [
        ("effort", float),  # the sizes of its impulses, added up
        ("push", float),  # the size and the direction of its first
        ("aim", float),
        ("done", bool),  # it has run out of moves
        ("move", int),  # the one that it is making, and the tick and the place at which that began
        ("began", int),
        ("origin", float, 2),
    ],
    align=True,
)


class States(NamedTuple):
    """`deeds` is indexed by state, and then by agent."""

    snapshot: Snapshot
    deeds: Array

    @property
    def rows(self) -> Array:
        return self.snapshot.rows

    @property
    def size(self) -> int:
        return len(self.deeds)

    def copies(self, which: Array) -> "States":
        rows, contacts, counts = self.snapshot
        kept = np.empty((len(which), *contacts.shape[1:]), contacts.dtype)  # most of this room is never used
        kept[:, : counts.max()] = contacts[which, : counts.max()]
        return States(Snapshot(rows.take(which, axis=0), kept, counts[which]), self.deeds.take(which, axis=0))


@entry_point("pushes")
def note(deeds: Array, place: int, impulses: Array, able: Array) -> None:
    """Add one agent's impulses to its record, in the runs in which it is able to push."""
    for run in range(len(deeds)):
        deed, x, y = deeds[run, place], impulses[run, 0], impulses[run, 1]
        if able[run] and (x or y):
            size = math.hypot(x, y)
            if not deed["effort"]:
                deed["push"], deed["aim"] = size, math.degrees(math.atan2(y, x))
            deed["effort"] += size


@entry_point("pushes")
def hasten(rows: Array, vx_row: int, lightness: int, impulses: Array, able: Array) -> None:
    for run in range(len(rows)):
        for axis in range(2 * able[run]):
            rows[run, vx_row + axis] += impulses[run, axis] * rows[run, lightness]


@dataclass(frozen=True)
class Now(Ending):
    """Some states, as expressions see them."""

    world: "Arena"
    deeds: Array | None = None

    @classmethod
    def of(
        cls,
        arena: "Arena",
        states: States,
        which: Array | slice = slice(None),
        traits: Mapping[str, Values] | None = None,
    ) -> "Now":
        return cls(arena, lambda row: states.rows[which, row].astype(float), traits or {}, None, states.deeds[which])

    @property
    def duration(self) -> Any:
        """Each run has its own."""
        return self.row(self.world.machine.clock_row("tick")) * self.world.step

    def number(self, expression: Expression) -> Array:
        """For each state, with true as 1."""
        assert self.deeds is not None
        values = self.world.stage.outcomes.evaluate(expression, self)
        if values.dtype.kind not in "biuf":
            raise SimmelError(f"{expression.text} is text, not a number or a truth value")
        return np.broadcast_to(values, len(self.deeds)).astype(float)

    def deed(self, agent: str, name: str) -> Values:
        assert self.deeds is not None
        return self.deeds[name][:, self.world.places[agent]]

    def clearance(self, body: str) -> float:
        return self.world.layout.solids[body].size

    def walls(self, *, opaque: bool, besides: Iterable[str]) -> Walls:
        return self.world.walls(opaque=opaque, besides=besides)
