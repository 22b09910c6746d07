"""What the reports on training share."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from simmel.core import limits
from simmel.core.files import StrPath
from simmel.core.reports import Report
from simmel.core.version import __version__
from simmel.neural.models import LearnedModel


class Effort(NamedTuple):
    """Steps of gradient descent, runs of the engine to learn from, and held-out cases to test on."""

    steps: int
    simulations: int
    tests: int

    def unless(self, given: "tuple[object, ...]", most: "Effort") -> "Effort":
        """These defaults, except where a user has given a number."""
        parts = zip(self._fields, given, self, Effort(1, 100, 4), most, strict=True)
        return Effort(
            *(limits.whole_number(name, usual if own is None else own, *ends) for name, own, usual, *ends in parts)
        )

    def on_card(self, seed: int) -> dict[str, Any]:
        return {"version": __version__, "seed": seed, "steps": self.steps, "simulations": self.simulations}


@dataclass(frozen=True, repr=False)
class Training(Report):
    """A trained `model`, and how it did on held-out cases. `seconds` is processor time, on all cores together."""

    model: LearnedModel[Any]
    seconds: float

    def save(self, path: StrPath) -> None:
        self.model.save(path)

    def to_dict(self) -> dict[str, Any]:
        facts = {"query": "train", "network": self.model.network, "method": "Adam", "seconds": self.seconds}
        return facts | dict(self.model.card.model_dump())

    @property
    def footer(self) -> str:
        card = self.model.card
        return (
            f"{card.steps:,} steps on {card.simulations:,} simulations, seed {card.seed}: "
            f"{self.seconds:.0f} s of processor time. Simmel {card.version}."
        )
