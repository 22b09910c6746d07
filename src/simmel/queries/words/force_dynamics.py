"""Wolff's (2007) force dynamics: a word from the forces at one contact, and not from what else might have been."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.model import Eventful, Forces
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.queries.accounts.inquiry import Inquiry
from simmel.queries.prediction import Question
from simmel.queries.words.sentences import clause

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def concordant(forces: Forces) -> bool:
    """Whether the affector pushed within 45 degrees of the way that the patient was going."""
    own, imparted = np.asarray(forces.own), np.asarray(forces.imparted)
    return bool(own @ imparted > np.linalg.norm(own) * np.linalg.norm(imparted) / np.sqrt(2))


def word_for(forces: Forces | None, result: bool) -> str:
    """The account has no word for a patient that was not headed for the end state and did not get there."""
    if forces is None:
        return "no force"
    if not forces.tendency:
        return "caused" if result else "affected"
    return "prevented" if not result else "helped" if concordant(forces) else "despite"


@dataclass(frozen=True, repr=False)
class ForceDynamics(Report):
    """Each candidate's configuration of forces, and its word."""

    question: Question
    result: bool
    forces: Mapping[str, Forces | None]

    @classmethod
    def of(cls, inquiry: Inquiry) -> Self:
        situation, question = inquiry.situation, inquiry.question
        if not isinstance(situation, Eventful):
            raise SimmelError("definition force-dynamics needs a scene whose actual clip is known; try words")
        candidates = inquiry.chosen(situation.causes(question.target))
        with located("candidates"):
            situation.check_causes(candidates)
        with located("target"):
            shares = inquiry.actual().distribution
            if not shares.keys() <= {"true", "false"}:
                raise SimmelError("force dynamics needs an end state, which is reached or not")
        forces = {cause: situation.forces(question.target, cause) for cause in candidates}
        return cls(question, shares.get("true", 0) > 0.5, forces)

    @property
    def outcome(self) -> str:
        return str(self.result).lower()

    @property
    def words(self) -> dict[str, str]:
        return {cause: word_for(forces, self.result) for cause, forces in self.forces.items()}

    @property
    def sentence(self) -> str:
        return "; ".join(clause(c, word, self.question.target, self.outcome) for c, word in self.words.items()) + "."

    @property
    def causes(self) -> dict[str, dict[str, Any]]:
        unmet = dict.fromkeys([*Forces._fields, "concordance"])
        return {
            cause: {"word": self.words[cause], **(one._asdict() | {"concordance": concordant(one)} if one else unmet)}
            for cause, one in self.forces.items()
        }

    def __getitem__(self, candidate: str) -> dict[str, Any]:
        if candidate not in self.forces:
            raise unknown("candidate", candidate, self.forces)
        return self.causes[candidate]

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: value for key, value in self.question.to_dict().items() if key != "intervention"},
            "outcome": self.outcome,
            "sentence": self.sentence,
            "causes": self.causes,
            "method": "the actual clip, without noise",
            "seed": None,
            "samples": 0,
            "standard_error": None,
            "definition": self.question.definition,
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        say = {True: "yes", False: "no", None: ""}
        rows = [
            [cause, row["word"], say[row["tendency"]], say[row["concordance"]], say[self.result]]
            for cause, row in self.causes.items()
        ]
        header = ["affector", "word", "tendency", "concordance", "result"]
        return Sheet(
            self.sentence, header, rows, [f"Force dynamics (Wolff, 2007), without noise. Simmel {__version__}."]
        )

    def figure(self) -> "Figure":
        from simmel.views.queries.words import forces_figure

        return forces_figure(self.sentence, self.forces, self.words)
