"""Evidence sorted into moments, and what an observer concludes when a moment cannot be explained."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmel.core.expressions import Values
from simmel.core.model import Evidence
from simmel.physics.evidence.observations import Clue, Clues, Percept
from simmel.physics.evidence.segments import Mend
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import timed
from simmel.physics.outcomes.timed_states import Film

_MOTION = ("x", "y", "z", "vx", "vy", "vz")
_OUT_OF_SIGHT, _IN_SIGHT = "out of sight", "in sight"


class Moment(NamedTuple):
    """All that was seen at one time."""

    time: float
    clues: Sequence[Clue]

    @property
    def limit(self) -> float:
        """A misfit, in nats, that noise in so many measurements all but never reaches."""
        count = max(1, sum(clue.measurements for clue in self.clues))
        return (count + 5 * math.sqrt(2 * count) + 12) / 2

    def log_likelihood(self, film: Film) -> Values:
        return np.asarray(sum(clue.log_likelihood(film) for clue in self.clues))

    def about(self, body: str) -> "Moment":
        return Moment(self.time, [clue for clue in self.clues if clue.percept and clue.percept.body == body])

    @property
    def percepts(self) -> dict[str, Percept]:
        return {clue.percept.key: clue.percept for clue in self.clues if clue.percept}


class _Vanishing(Clues):
    """A body may be out of sight because it is gone, even where there is nothing to hide behind."""

    def _hidden(self, text: str, seen: Any) -> Iterator[Clue]:
        body, time = self._body(text)
        behind = next(super()._hidden(text, seen)) if self._occluders or seen not in (0, 1) else None

        def log_likelihood(film: Film) -> Values:
            if_there = behind.log_likelihood(film) if behind else -np.inf if seen else 0.0
            return np.where(film.at(time).body(body, "present") > 0, if_there, 0.0 if seen else -np.inf)

        yield Clue(text, log_likelihood, 1, (), Percept(body, _OUT_OF_SIGHT if seen else _IN_SIGHT, time, (), 0))


def moments_of(changes: Changes, see: Evidence) -> list[Moment]:
    """In order of time. Evidence that has no time comes at the end."""
    by_time = defaultdict[float, list[Clue]](list)
    for clue in _Vanishing(changes, Path()).read(see):
        time = clue.percept.time if clue.percept else timed(clue.text, changes.after)[1]
        by_time[round(changes.after.description.duration if time is None else time, 12)].append(clue)
    return [Moment(time, by_time[time]) for time in sorted(by_time)]


def mend_of(body: str, moments: Sequence[Moment], late: float) -> Mend | None:
    """Believe the last of the moments. A velocity that it does not show is guessed from the sighting before."""
    *earlier, now = (moment.about(body) for moment in moments)
    if _OUT_OF_SIGHT in now.percepts:
        return Mend(body, present=False)
    values = {key: (own.values[0], own.sd) for key, own in now.percepts.items() if key in _MOTION}
    guesses = {}
    for axis in (axis for axis in "xyz" if axis in values and f"v{axis}" not in values):
        if last := next((moment for moment in reversed(earlier) if axis in moment.percepts), None):
            (place, sd), before, gap = values[axis], last.percepts[axis], now.time - last.time
            guesses[f"v{axis}"] = (place - before.values[0]) / gap, math.hypot(sd, before.sd) / gap
    return Mend(body, True, values | guesses, list(guesses), late) if values or _IN_SIGHT in now.percepts else None
