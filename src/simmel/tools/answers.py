"""What the solver and the learner hand back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.clips import simulate
from simmel.core.estimates import wilson
from simmel.core.interventions import Intervention
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.physics.engine.machine import Array
from simmel.physics.interventions.placing import Placement
from simmel.tools.puzzle import Puzzle

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_ROWS_SHOWN = 20


class Attempt(NamedTuple):
    """A real attempt, and how many of some fresh imagined runs of it had won."""

    placement: Placement
    won: bool
    miss: float
    imagined_wins: int
    imagined_runs: int

    def to_dict(self) -> dict[str, Any]:
        chance = self.imagined_wins / self.imagined_runs
        return {
            "place": list(self.placement),
            "won": self.won,
            "miss": self.miss if math.isfinite(self.miss) else None,
            "imagined_chance": chance,
            "interval": list(wilson(chance, self.imagined_runs)),
        }


@dataclass(frozen=True, repr=False)
class Solution(Report):
    """The real attempts that were made, in order. Only the last can have won."""

    puzzle: Puzzle
    attempts: Sequence[Attempt]
    rollouts: int
    noise: Mapping[str, float]
    seed: int

    @property
    def solved(self) -> bool:
        return self.attempts[-1].won

    @property
    def placement(self) -> Placement | None:
        """The one that won, if any did."""
        return self.attempts[-1].placement if self.solved else None

    @property
    def action(self) -> Intervention | None:
        return Intervention({"place": list(self.placement)}) if self.placement else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "solved": self.solved,
            "place": list(self.placement) if self.placement else None,
            "attempts": [attempt.to_dict() for attempt in self.attempts],
            "method": "search of an imagined level",
            "samples": self.rollouts,
            "noise": dict(self.noise),
            "seed": self.seed,
            "version": __version__,
        }

    def _title(self) -> str:
        count = len(self.attempts)
        if self.solved:
            return f"Solved at attempt {count}: {self.placement}"
        return f"Not solved in {count} attempt{'s' * (count > 1)}"

    def sheet(self) -> Sheet:
        rows = []
        for number, attempt in enumerate(self.attempts, start=1):
            found = attempt.to_dict()
            chance = f"{found['imagined_chance']:.2f} ({found['interval'][0]:.2f} to {found['interval'][1]:.2f})"
            rows.append(
                [str(number), str(attempt.placement), chance, f"{attempt.miss:.3g}", "won" if attempt.won else "lost"]
            )
        note = f"{self.rollouts:,} imagined runs with noise, seed {self.seed}. Each attempt is one run without noise."
        return Sheet(self._title(), ["attempt", "placement", "imagined chance (95%)", "miss", "result"], rows, [note])

    def figure(self) -> "Figure":
        from simmel.views.scenes.drawer import clip_figure

        clip = simulate(self.puzzle.level, {"place": list(self.attempts[-1].placement)})
        return clip_figure(self._title(), clip.world, clip.tracks)


@dataclass(frozen=True, repr=False)
class Practice(Report):
    """What some runs of the learner did. `log` has a row for each attempt: run, attempt, tool, x, y, won."""

    puzzle: Puzzle
    log: Array
    limit: int
    lesion: str | None
    parameters: Mapping[str, float]
    seed: int

    @property
    def needed(self) -> Array:
        """How many attempts each run took to win. One that never did counts as one more than the limit."""
        needed, wins = np.full(int(self.log[:, 0].max()) + 1, self.limit + 1), self.log[self.log[:, 5] > 0].astype(int)
        needed[wins[:, 0]] = wins[:, 1]
        return needed

    @property
    def solved_by(self) -> Array:
        """The share of runs that had won after each attempt."""
        return np.asarray((self.needed[:, None] <= np.arange(1, self.limit + 1)).mean(axis=0))

    @property
    def solved(self) -> float:
        return float(self.solved_by[-1])

    @property
    def mean_attempts(self) -> float:
        return float(self.needed.mean())

    @property
    def placements(self) -> "pd.DataFrame":
        """A row for each real attempt: run, attempt, tool, x, y, won."""
        import pandas as pd

        table = pd.DataFrame(self.log, columns=["run", "attempt", "tool", "x", "y", "won"])
        table["tool"] = np.array(self.puzzle.tools)[self.log[:, 2].astype(int)]
        return table.astype({"run": int, "attempt": int, "won": bool})

    def to_dict(self) -> dict[str, Any]:
        needed = self.needed
        return {
            "solved": self.solved,
            "interval": list(wilson(self.solved, len(needed))),
            "solved_by": self.solved_by.tolist(),
            "mean_attempts": self.mean_attempts,
            "standard_error": float(needed.std(ddof=1) / math.sqrt(len(needed))) if len(needed) > 1 else None,
            "method": "sample, simulate, update",
            "lesion": self.lesion,
            "parameters": dict(self.parameters),
            "samples": len(needed),
            "seed": self.seed,
            "version": __version__,
        }

    def _title(self) -> str:
        return f"{self.solved:.0%} of learners win within {self.limit}" + (f" ({self.lesion})" if self.lesion else "")

    def sheet(self) -> Sheet:
        found, shares = self.to_dict(), self.solved_by
        shown = np.unique(np.linspace(0, self.limit - 1, min(self.limit, _ROWS_SHOWN)).round().astype(int))
        rows = [
            [str(n + 1), f"{shares[n]:.3f}", "{:.3f} to {:.3f}".format(*wilson(float(shares[n]), found["samples"]))]
            for n in shown
        ]
        error = f" (standard error {found['standard_error']:.2f})" if found["standard_error"] else ""
        note = (
            f"Mean attempts {self.mean_attempts:.2f}{error}, counting {self.limit + 1} for a run that never wins. "
            f"{found['samples']:,} runs of sample, simulate, update; seed {self.seed}."
        )
        return Sheet(self._title(), ["attempt", "solved", "95% interval"], rows, [note])

    def figure(self) -> "Figure":
        from simmel.views.objects.tools import practice_figure

        return practice_figure(
            self._title(), self.puzzle.level.stage.layout, self.log, self.solved_by, len(self.needed)
        )
