"""What `learn` makes of trajectories."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import unknown
from simmel.core.model import Sampling
from simmel.core.priors import Reals
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.induction.forces.asking import Askable
from simmel.induction.forces.clips import Clip
from simmel.induction.forces.description import SORTS
from simmel.induction.forces.laws import Law, Setting
from simmel.induction.forces.refining import Fit
from simmel.queries.asking import footer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.induction.forces.theory import Theory

METHOD = "Laplace approximation and Metropolis"
_POOR_FIT, _FEW_ROWS = 1.25, 0.8


@dataclass(frozen=True, repr=False, eq=False)
class LearnedForces(Report, Askable):
    """The posterior over laws, as `draws` by sample and number. It is also a model of the scene in `setting`."""

    theory: "Theory"
    clips: Sequence[Clip]
    fit: Fit
    draws: Reals
    worth: float
    seed: int
    setting: Setting

    def __post_init__(self) -> None:
        target = self.theory.description.target or self.setting.stage.description.target
        vars(self).update(source=self.theory.source, target=target)

    @functools.cached_property
    def values(self) -> dict[str, Reals]:
        """The draws of each strength and mass, by the name of its parameter."""
        return self.theory.space.values(self.draws)

    @functools.cached_property
    def exists(self) -> dict[str, float]:
        """The probability that each sort of force exists."""
        return dict(zip(SORTS, self.theory.hierarchy.exists(self.draws).mean(axis=0).tolist(), strict=True))

    @functools.cached_property
    def laws(self) -> dict[str, dict[str, float]]:
        """For each pair of kinds, patch and pull, the probability of each sort of force, and of none."""
        return {
            law.name: {state: float(np.mean(law.state(self.draws) == index)) for index, state in enumerate(law.states)}
            for law in self.theory.hierarchy.laws
        }

    @functools.cached_property
    def strengths(self) -> dict[str, dict[str, Any]]:
        """Each parameter's mean, SD and 90% interval, and the `guess` that features of the motion gave."""
        guesses = self.theory.space.values(self.theory.space.nearest(self.fit.guess[None]))
        return {
            name: {
                "mean": float(own.mean()),
                "sd": float(own.std()),
                "interval": np.quantile(own, [0.05, 0.95]).tolist(),
                "guess": float(guesses[name][0]),
            }
            for name, own in self.values.items()
        }

    def believed(self, sampling: Sampling) -> "LearnedForces":
        return self

    def system(self, name: str) -> "LearnedForces":
        """The same beliefs, as a model of another of the theory's scenes."""
        if name not in (settings := self.theory.space.settings):
            raise unknown("scene", name, settings)
        return replace(self, setting=settings[name])

    def learn(self, data: Any, sampling: Sampling) -> "LearnedForces":
        return self.theory.conclude([*self.clips, *([] if data is None else self.theory.read(data))], sampling)

    def saved(self) -> dict[str, Any]:
        return self.theory.saved(self.clips)

    @property
    def facts(self) -> dict[str, Any]:
        rows, count = sum(len(clip.times) for clip in self.clips), len(self.draws)
        facts = {"query": "learn", "kind": self.kind, "over": "forces", "scene": self.setting.name, "method": METHOD}
        facts |= {"definition": "the posterior over laws, given short windows of motion", "version": __version__}
        counts = {
            "seed": self.seed,
            "samples": count,
            "effective_samples": self.worth,
            "standard_error": 0.5 / self.worth**0.5,
        }
        used = {"rows": rows, "rows_used": self.fit.rows, "misfit": self.fit.misfit}
        troubles = [f"errors are {self.fit.misfit:.2g} times what senses allows"] * (self.fit.misfit > _POOR_FIT)
        troubles += [f"only {self.fit.rows:,} of {rows:,} rows could be used"] * (self.fit.rows < _FEW_ROWS * rows)
        advice = "; look for long gaps, and check senses and the scene's sizes, walls and restitution"
        return facts | counts | used | ({"warning": " and ".join(troubles) + advice} if troubles else {})

    def to_dict(self) -> dict[str, Any]:
        return self.facts | {"exists": self.exists, "laws": self.laws, "strengths": self.strengths}

    def _rows(self, law: Law) -> Iterator[list[str]]:
        chances = self.laws.get(law.name, {})
        verdict = [best := max(chances, key=chances.__getitem__), f"{chances[best]:.3f}"] if chances else ["", ""]
        for name in law.parameters:
            low, high = self.strengths[name]["interval"]
            yield [name, *verdict, f"{self.strengths[name]['mean']:.3g}", f"{low:.3g} to {high:.3g}"]

    def sheet(self) -> Sheet:
        rows, facts = [row for law in self.theory.space.laws for row in self._rows(law)], self.facts
        notes = [
            f"Each sort exists with probability: {', '.join(f'{s} {p:.3f}' for s, p in self.exists.items())}.",
            "A negative force repels. A mass is a multiple of the one that the scene gives.",
            f"Rows used: {facts['rows_used']:,} of {facts['rows']:,}. {footer(facts)}",
        ]
        return Sheet("Laws of force", ["law", "likeliest", "probability", "mean", "90% interval"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.learning.forces import forces_figure

        shown = [clip for clip in self.clips if clip.setting is self.setting]
        movers = self.setting.stage.layout.movers
        tracks = [(name, places) for clip in shown for name, (_, places) in zip(movers, clip.tracks, strict=True)]
        return forces_figure(self.setting.stage.layout, tracks, self.exists, self.laws, self.strengths)
