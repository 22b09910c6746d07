"""Reading the final state of a world's samples, as expressions see it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from simmel.core.expressions import Expression, Values
from simmel.physics.deciding import Decision
from simmel.physics.engine.state import NEVER
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import World


@dataclass(frozen=True)
class Ending:
    """Some samples' final state. `row` gives one row of the engine's state for all of them.

    `drawn` has their hidden values. A `time` makes it the state of an earlier moment.
    """

    world: World
    row: Callable[[int], Values]
    drawn: Mapping[str, Values] = field(default_factory=dict)
    time: float | None = None

    @property
    def duration(self) -> float:
        return self.world.stage.description.duration if self.time is None else self.time

    @property
    def gravity(self) -> list[Values]:
        return [self.row(self.world.machine.clock_row(f"gravity_{axis}")) for axis in "xyz"]

    def size(self, name: str) -> Values:
        """Half of a movable body's least width."""
        return self.body(name, self.world.layout.size_field)

    @functools.cached_property
    def hovering(self) -> Mapping[str, Values]:
        return self.world.settling.hovering(self.row)

    def body(self, name: str, field: str) -> Values:
        return np.where(self.row(self.world.row(name, "present")) > 0, self.row(self.world.row(name, field)), np.nan)

    def history(self, first: str, second: str, field: str) -> Values:
        world = self.world
        pair = world.stage.outcomes.ordered(first, second)
        values = self.row(world.machine.history_row(world.histories[pair], field))
        if field not in ("first", "nearest"):
            return values
        values = np.where(values < NEVER / 2, values, np.inf)
        if recording := world.conditions.recording:
            # The engine skips a contact between bodies that both follow the recording.
            recorded = recording.first_contact(*pair)
            freed = np.minimum(*(self.row(world.row(name, "freed")) for name in pair))
            values = np.where(recorded < freed, np.minimum(values, recorded), values)
        return values


@dataclass(frozen=True)
class Reader:
    """Applies `read` to a world's samples, fetching only the rows of the state that it looks at."""

    world: World
    read: Callable[[Ending], list[Values]]
    rows: list[int]
    deciding: Sequence[Expression] = ()
    """If the readings depend on these alone, a sample stops once they are decided."""

    @classmethod
    def of(cls, world: World, read: Callable[[Ending], list[Values]], deciding: Sequence[Expression] = ()) -> "Reader":
        """Find the rows by a dry run on the starting state, which also shows mistakes before any work starts.

        Expressions have no branches, so it sees every row.
        """
        seen: dict[int, Values] = {}
        read(Ending(world, lambda row: seen.setdefault(row, world.template[row : row + 1])))
        return cls(world, read, list(seen), deciding)

    def __call__(self, seed: int, samples: range) -> list[Values]:
        return self.under(Chance(seed, samples))

    def under(self, chance: Chance) -> list[Values]:
        stopping = len(chance.samples) > 1 and self._decision is not None
        final = self.world.watch(chance, np.array([self.world.ticks]), self.rows, self._decided if stopping else None)
        return self.readings(final[0], chance.values(self.world.priors))

    @functools.cached_property
    def _decision(self) -> Decision | None:
        world = self.world
        if not self.deciding or not world.gains_by_stopping or world.priors or world.conditions.recording:
            return None
        decision = Decision(world.stage.outcomes, world.stage.description.outcomes, self.deciding)
        return decision if decision.is_possible else None

    def _decided(self, tick: float, state: Values) -> Values:
        assert self._decision is not None
        rows = dict(zip(self.rows, self.world.restored(state[:-1].astype(np.float64), self.rows), strict=True))
        now = Ending(self.world, rows.__getitem__, time=(float(tick) - 1) * self.world.step)  # early, for rounding
        return np.broadcast_to(self._decision(now), state.shape[1:])

    def readings(self, final: Values, drawn: Mapping[str, Values] | None = None) -> list[Values]:
        """The readings from `rows` of the final state."""
        ending = Ending(self.world, dict(zip(self.rows, final, strict=True)).__getitem__, drawn or {})
        shape = final.shape[1:]
        return [values if np.shape(values) == shape else np.broadcast_to(values, shape) for values in self.read(ending)]
