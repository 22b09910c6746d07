"""What an account says to a question."""

from typing import Literal, NamedTuple

Answer = Literal["yes", "no", "open", "undefined", "no prediction"]

_TIE = 1e-9


class Verdict(NamedTuple):
    """An account's answer, and how it was reached.

    Attributes:
        answer: "open" if the account applies but favours neither side, "undefined" if it conditions on something
            impossible, and "no prediction" if it does not cover such premises.
        reason: the derivation, the possibilities or the formula.
        probability: for an account that gives one.
    """

    answer: Answer
    reason: str
    probability: float | None = None

    @classmethod
    def graded(cls, probability: float, reason: str) -> "Verdict":
        if abs(probability - 0.5) < _TIE:
            return cls("open", reason, probability)
        return cls("yes" if probability > 0.5 else "no", reason, probability)

    @property
    def value(self) -> float | None:
        """The answer on a scale from 0 to 1: the probability, or else 1 for yes, 0 for no and a half for open."""
        return {"yes": 1.0, "no": 0.0, "open": 0.5}.get(self.answer) if self.probability is None else self.probability

    def __str__(self) -> str:
        return self.answer if self.probability is None else f"{self.probability:.3f}"
