"""Trying one member of a family against a design's conditions."""

from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Term, parse
from simmel.core.model import Model, Sampling
from simmel.queries.accounts.inquiry import value_of
from simmel.queries.counterfactual import counterfactual
from simmel.research.design.clips import has_clip, is_steady
from simmel.research.design.description import OUTCOME, Description
from simmel.research.design.family import Point
from simmel.research.experiment import Experiment
from simmel.research.readings import read

FLUKE = "its outcome flips under jitter"
_OWN_KEYS = ("set", "ask", "read")


class Candidate:
    """Each measure is taken when it is first needed. `line` is shared with the candidates that were made from it."""

    def __init__(self, design: Description, point: Point, model: Model, sampling: Sampling, line: int) -> None:
        self.design, self.point, self.model, self.sampling, self.line = design, point, model, sampling, line
        self.answers: dict[str, Any] = {}

    def fault(self) -> str | None:
        """Why it is rejected, if it is."""
        for text in self.design.require:
            if not self.value(text):
                return f"not {text}"
        if self.design.goal and not np.isfinite(self.value(self.design.goal)):
            return f"{self.design.goal} is not a number"
        checked = self.design.jitter and has_clip(self.model) and self.model.target and self._outcome() is not None
        return FLUKE if checked and not is_steady(self.model, self.design.jitter, str(self._outcome())) else None

    def value(self, text: str) -> float:
        return float(parse(text).evaluate(self._term))

    def numbers(self) -> dict[str, Any]:
        """The outcome, if there is one, and every measure."""
        found = {OUTCOME: self._term(Term(OUTCOME))} if has_clip(self.model) and self.model.target else {}
        for name in self.design.measures:
            options = self.options(name)
            found |= {f"{name}.{option}" if options.keys() - {option} else name: options[option] for option in options}
        return found

    def options(self, name: str) -> dict[str, float]:
        """The numbers that a measure reads, such as one for each candidate cause."""
        wanted = self.design.measures[name].get("read")
        with located(f"measures.{name}"):
            if not isinstance(wanted, str | None):
                raise SimmelError("read: must be one name")
            return next(iter(read(self.answer(name), {name: wanted} if wanted else {}).values()))

    def answer(self, name: str) -> Any:
        if name not in self.answers:
            measure = self.design.measures[name]
            question = {key: value for key, value in measure.items() if key not in _OWN_KEYS}
            with located(f"measures.{name}"):
                self.answers[name] = Experiment({name: self.model}, question, measure.get("set")).answer(
                    name, None, self.sampling
                )
        return self.answers[name]

    def _term(self, term: Term) -> Any:
        if term.name == OUTCOME:
            label = self._outcome()
            return self.answers[OUTCOME].mean if label is None else value_of(label)
        options = self.options(term.name)
        if term.attribute is None and len(options) == 1:
            return next(iter(options.values()))
        if term.attribute not in options:
            raise unknown("number", str(term), [f"{term.name}.{option}" for option in options])
        return options[str(term.attribute)]

    def _outcome(self) -> str | None:
        """The target's actual value, unless it is continuous."""
        if not has_clip(self.model):
            raise SimmelError(f"{OUTCOME}: only a scene without priors has one; measure a prediction instead")
        if OUTCOME not in self.answers:
            self.answers[OUTCOME] = counterfactual(self.model, workers=1)
        shares = self.answers[OUTCOME].distribution
        return None if not shares or isinstance(value_of(next(iter(shares))), float) else max(shares, key=shares.get)
