"""What a sampler needs of a model: a function from named noise to a weight and some readings.

All randomness is noise with a fixed prior: one independent number for each name. So a sampler can hold, split or nudge
the noise without knowing what the model makes of it, even if different runs use different names. Runs come in *lanes*,
side by side.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import ImpossibleError
from simmel.core.estimates import Draws, label
from simmel.core.expressions import Values

Reals = NDArray[np.float64]
Ints = NDArray[np.int64]
Obstacles = Counter[tuple[str, bool]]
"""For each piece of evidence, how often a run passed it (True) and was ruled out by it (False)."""


class Tails(np.ndarray):
    """In place of the cuts of a count that has too many: points that mark off ever rarer values at both ends."""


_ENDS = 5 * 10.0 ** np.arange(-9, -2)
TAILS = np.concatenate([_ENDS, 1 - _ENDS[::-1]]).view(Tails)


class Noise(Protocol):
    """The noise of `count` lanes. `uniform`, `normal` and `ticket` are three views of the one number behind a name."""

    count: int

    @property
    def divide(self) -> Callable[[str, Ints, Any], NDArray[np.bool_]] | None:
        """Unless None, call it at each use of noise: with the name, the lanes, and the points between 0 and 1 at which
        the result changes (a row for each lane, or one for all; None or `TAILS` if they are too many). It says which
        of those lanes must be dropped, because they will be run again in parts."""

    def uniform(self, name: str, lanes: Ints) -> Reals:
        """Strictly between 0 and 1."""

    def normal(self, name: str, lanes: Ints) -> Reals:
        """The standard normal quantile of `uniform`."""

    def ticket(self, name: str, lanes: Ints) -> Ints:
        """A sample number, for a model that has addressed randomness of its own."""


class Runs(NamedTuple):
    """What came of each lane.

    Attributes:
        log_weights: the log likelihood of the evidence; minus infinity where it rules the lane out.
        readings: each thing asked for, in the lanes that are not ruled out. Empty if only a stage was run.
        earlier: the part of `log_weights` from before the stage.
        unfinished: whether any lane reached the end of the stage, and so may have more evidence to come.
    """

    log_weights: Reals
    readings: Sequence[Values]
    obstacles: Obstacles
    earlier: Reals
    unfinished: bool = False

    def draws(self, index: int) -> Draws:
        """One reading in every lane, with the weights if there was evidence."""
        found = self.readings[index] if self.readings else np.zeros(0, bool)
        values = np.zeros(len(self.log_weights), found.dtype)
        values[self.log_weights > -np.inf] = found
        return Draws(values, self.log_weights if self.obstacles else None)


class Process(Protocol):
    """A model, some evidence and some targets."""

    @property
    def chunk(self) -> int:
        """How many lanes to run at once."""

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        """Run every lane. With a stage, which numbers some of a run's observations from 0, stop after its last."""


def joined(parts: Sequence[Values]) -> Values:
    """Readings end to end. If some are text, all become text."""
    parts = [part for part in parts if len(part)] or [np.zeros(0, bool)]
    if len({part.dtype.kind == "U" for part in parts}) > 1:
        parts = [np.array(list(map(label, part.tolist()))) for part in parts]
    return np.concatenate(parts)


class RareError(ImpossibleError):
    """Too few runs agree with the evidence. The message names the piece that the smallest share of runs passes."""

    @classmethod
    def of(cls, obstacles: Obstacles, verdict: str) -> "RareError":
        odds = {
            piece: obstacles[piece, True] / lost for (piece, passed), lost in obstacles.items() if lost and not passed
        }
        return cls(verdict + (f". The rarest piece is {min(sorted(odds), key=odds.__getitem__)}" if odds else ""))
