"""What an account is asked, and what it hands back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simmel.core.errors import ImpossibleError, SimmelError, brief, located
from simmel.core.estimates import Estimate
from simmel.core.estimation import estimate
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Evidence, Quantity, Situation
from simmel.queries.aspects import Measure
from simmel.queries.prediction import Question

Row = dict[str, Measure | None]
"""One candidate's numbers. None is a number that has no value."""
Shares = dict[str, Measure]
"""A probability for each label."""


class Witness(NamedTuple):
    """Had the cause been as in `instead`, with `changed` set and `held` kept, the target would have been `outcome`."""

    instead: Mapping[str, str]
    changed: Mapping[str, str]
    held: Mapping[str, str]
    outcome: str


class Judgment(NamedTuple):
    """Each candidate's row, the target's distribution, and all the estimates behind them."""

    rows: Mapping[str, Row]
    actual: Estimate
    estimates: Sequence[Estimate]
    notes: Sequence[str] = ()
    witnesses: Mapping[str, Witness] | None = None
    settings: Mapping[str, Any] | None = None


@dataclass
class Inquiry:
    """A call of `explain`. Its methods ask the model through the shared protocol, and keep the `estimates`."""

    question: Question
    situation: Situation
    assume: str | None
    candidates: Sequence[str] | None
    alternatives: Sequence[str] | None
    contrast: object
    stability: object
    estimates: list[Estimate] = field(default_factory=list)

    def chosen(self, usual: Sequence[str]) -> Sequence[str]:
        """The user's candidates, or else the usual ones."""
        candidates = usual if self.candidates is None else self.candidates
        if not candidates:
            raise SimmelError(f"candidates: there are none for {self.question.target}; say which to judge")
        if self.question.target in candidates:
            raise SimmelError(f"candidates: {self.question.target} is the target, and cannot be its own cause")
        return candidates

    def variables(self) -> Sequence[str]:
        """The candidates, once it is clear that each is a variable with a few values."""
        usual, model = self.situation.causes(self.question.target), self.question.model
        candidates = self.chosen(usual if self.candidates is not None else [*filter(self.is_variable, usual)] or usual)
        for name in candidates:
            try:
                self.prior(name)
            except ImpossibleError:
                raise
            except SimmelError as error:
                with located("candidates"):
                    self.situation.check_causes([name])
                raise SimmelError(
                    f"candidates: {self.question.definition} judges single variables with discrete values, and "
                    f"{brief(name)} is not one in this {model.kind} ({error}). Definitions 2017 and 2021 judge things"
                ) from None
        self.situation.contrast(self.question.target, NOTHING, "coarse")  # refuses a list of several targets
        return candidates

    def is_variable(self, name: str) -> bool:
        """Whether it has values to ask about, unlike a thing that can only be removed."""
        try:
            self.question.model.forecast(name, {}, NOTHING)
        except SimmelError:
            return False
        return True

    def insist_on_prior(self) -> None:
        """Refuse a model that has evidence built in, since `prior` could not leave that out."""
        if getattr(self.question.model, "path", None):
            raise SimmelError(
                f"path: definition {self.question.definition} needs what was likely before any step was seen. "
                "Give the evidence with see, and an empty path, or try 2017, 2021 or expected-pivotality"
            )

    def solved(self, quantity: Quantity) -> Estimate:
        (found,) = estimate([quantity], self.question.sampling)
        if not found.distribution:
            raise SimmelError("it is continuous, but explain needs an outcome, such as 'x > 0'")
        self.estimates.append(found)
        return found

    def actual(self) -> Estimate:
        return self.solved(self.situation.imagine(self.question.target, NOTHING))

    def shares(self, quantity: Quantity) -> Shares:
        """A truth value gets both its labels, even if one never came up."""
        found = self.solved(quantity)
        labels = ("true", "false") if found.distribution.keys() <= {"true", "false"} else found.distribution
        return {label: Measure(found.distribution.get(label, 0.0), found.error(label)) for label in labels}

    def prior(self, name: str, see: Evidence | None = None, intervention: Intervention = NOTHING) -> Shares:
        """A distribution that ignores the user's evidence."""
        return self.shares(self.question.model.forecast(name, see or {}, intervention))

    def given(self, see: Evidence) -> Situation:
        return self.question.model.situation(see, self.assume)


def value_of(label: str) -> Any:
    """The truth value or number that a label spells, or else the label."""
    return json.loads(label) if re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?", label) else label


ZERO = Measure(0.0, 0.0)


def total(terms: Iterable[Measure]) -> Measure:
    """Errors are added outright, which bounds any correlation among the terms."""
    values, errors = zip(ZERO, *terms, strict=True)
    return Measure(sum(values), sum(errors))


def ratio(top: Measure, bottom: Measure) -> Measure:
    value = top.value / bottom.value
    return Measure(value, (top.error + abs(value) * bottom.error) / bottom.value)


def complement(measure: Measure) -> Measure:
    return Measure(1 - measure.value, measure.error)


def without(shares: Shares, label: str) -> Shares:
    """The distribution given that the value is not this one. If no other is possible, the others count equally."""
    others = {other: share for other, share in shares.items() if other != label}
    rest = total(others.values())
    if len(others) == 1 or not rest.value:
        return {other: Measure(1 / len(others), 0.0) for other in others}
    return {other: ratio(share, rest) for other, share in others.items() if share.value}


def scored(row: Row, name: str) -> Row:
    """Add the score: one of the numbers as a percentage, kept from 0 to 100. It is 0 if the number has no value."""
    value, error = row[name] or ZERO
    return row | {"score": Measure(100 * min(1.0, max(0.0, value)), 100 * error)}
