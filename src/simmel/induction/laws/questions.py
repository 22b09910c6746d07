"""What theories of laws and their answers share as models: how `predict` and `infer` reach a posterior."""

import functools
import math
from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import EXACT, Estimate
from simmel.core.expressions import Expression, Term, Values, compared_texts, parse
from simmel.core.interventions import Intervention
from simmel.core.kinds import refusal
from simmel.core.model import Evidence, Quantity, Sampling
from simmel.core.reports import Report
from simmel.induction.chains import FIXED, MCMC
from simmel.induction.laws.beliefs import Belief
from simmel.induction.laws.features import Indices, Reals, position
from simmel.queries.asking import provenance

if TYPE_CHECKING:
    from simmel.induction.laws.framework import Framework

Domains = Mapping[Any, Indices]
"""The variables of a question, each with the positions of the values that it can still have."""

_MOST_VARIABLES, _MOST_CASES = 60, 2_000_000


class Reading(NamedTuple):
    """What a term means: its value for each setting of some variables, which have an axis each."""

    variables: tuple[Hashable, ...]
    values: Values
    settable: bool = False


class Askable:
    """A theory of laws, or an answer, as a model. `hidden` is what `infer` reports if it is given no target."""

    kind, methods, counterfactuals = "theory", (EXACT, MCMC, FIXED), False
    source: str | None
    target: str | None
    hidden: Sequence[str]

    @abstractmethod
    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity: ...

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Quantity]:
        targets = targets or [name for name in self.hidden if name not in see and name not in intervention.do]
        return {name: self.forecast(name, see, intervention) for name in targets}

    def situation(self, see: Evidence, assume: str | None) -> NoReturn:
        raise refusal("laws say how likely results are, but not how one trial would have gone otherwise", self)


class Learned(Askable, Report):
    """A posterior over laws. It is a model too, of which `predict`, `infer` and `learn` can be asked."""

    definition: str

    def __init__(self, theory: "Framework", tables: Sequence[Any], belief: Belief[Any], sampling: Sampling) -> None:
        self.source, self.target, self.hidden = theory.source, theory.target, theory.hidden
        self._theory, self._tables, self.belief, self.sampling = theory, tables, belief, sampling

    def saved(self) -> dict[str, Any]:
        """The content of a theory's file that has seen the same data."""
        return self._theory.saved(self._tables)

    def learn(self, data: Any, sampling: Sampling) -> "Learned":
        more = [] if data is None else [self._theory.read(data)]
        return self._theory.conclude([*self._tables, *more], sampling)

    @abstractmethod
    def reading(self, term: Term) -> Reading:
        """What a term of a question means."""

    @abstractmethod
    def joint(self, domains: Domains, done: Collection[Any]) -> Iterator[tuple[Reals, Reals]]:
        """Each part of a mixture: its weight in each chain, and a table with an axis for each variable."""

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        return _Asked(self, target, see, intervention)

    def provenance(self, standard_error: float) -> dict[str, Any]:
        belief, checks = self.belief, self.belief.diagnostics
        worth = checks.get("effective_samples", math.inf)
        found = Estimate({}, None, None, belief.method, belief.samples, worth, diagnostics=checks)
        facts = {"query": "learn", "kind": "theory", "standard_error": standard_error}
        facts |= {"diagnostics": dict(checks)} if checks else {}
        return facts | provenance([found], self.sampling, self.definition)


class _Asked:
    """One target, given evidence. It is summed over all the values of the variables that the question names."""

    chunk = 1

    def __init__(self, model: Learned, target: str, see: Evidence, intervention: Intervention) -> None:
        self._model = model
        self._readings: dict[Term, Reading] = {}
        self._domains: dict[Hashable, Indices] = {}
        with located("target"):
            self._target = self._read(target)
        self._done = self._set(intervention)
        with located("see"):
            self._evidence = [self._seen(self._read(text), value) for text, value in see.items()]
        self._shape = tuple(map(len, self._domains.values()))
        if len(self._shape) > _MOST_VARIABLES or math.prod(self._shape) > _MOST_CASES:
            raise SimmelError(f"a question may name {_MOST_VARIABLES} things, with {_MOST_CASES:,} joint values")

    def _read(self, text: str) -> Expression:
        expression = parse(text)
        for term in expression.terms:
            self._readings[term] = reading = self._model.reading(term)
            for variable, size in zip(reading.variables, reading.values.shape, strict=True):
                self._domains.setdefault(variable, np.arange(size))
        for side, texts in compared_texts(text):
            if plain := self._plain(parse(side)):
                for value in texts:
                    _spelled_as(side, plain, value)
        return expression

    def _plain(self, expression: Expression) -> Reading | None:
        """The reading of an expression that is just one term."""
        if len(expression.terms) != 1:
            return None
        marker = np.zeros(1)
        try:
            return self._readings[expression.terms[0]] if expression.evaluate(lambda _: marker) is marker else None
        except SimmelError:
            return None

    def _set(self, intervention: Intervention) -> set[Hashable]:
        if intervention != Intervention(intervention.do):
            raise SimmelError(f"{intervention} means nothing for learned laws; do can set an object's features")
        done: set[Hashable] = set()
        with located("do"):
            for text, value in intervention.do.items():
                reading = self._plain(expression := self._read(text))
                if reading is None or not reading.settable:
                    raise SimmelError(f"only an object's features can be set, not {brief(text)}")
                self._seen(expression, value)
                done.update(reading.variables)
        return done

    def _seen(self, expression: Expression, value: Any) -> tuple[Expression, Any]:
        """Evidence on one variable narrows its values, which keeps the table small."""
        if (reading := self._plain(expression)) is None:
            if not isinstance(value, str | int | float):
                raise SimmelError(f"{expression.text} must be a truth value, a number or text, not {brief(value)}")
            return expression, value
        possible = reading.values.ravel().tolist()
        value = possible[position(expression.text, possible, value)]
        if len(reading.variables) == 1:
            domain = self._domains[reading.variables[0]]
            self._domains[reading.variables[0]] = domain[reading.values[domain] == value]
        return expression, value

    def _lookup(self, term: Term) -> Values:
        variables, values, _ = self._readings[term]
        grids = dict(zip(self._domains, np.ix_(*self._domains.values()), strict=True))
        return np.asarray(values[tuple(grids[variable] for variable in variables)])

    def _outcomes(self) -> tuple[list[Any], Indices]:
        """The target's values, and which of them it has in each case."""
        found = self._target.evaluate(self._lookup)
        if found.dtype.kind == "f" and not np.isfinite(found).all():
            raise SimmelError("target: its value is not always finite; look for a division by zero")
        plain = self._plain(self._target)
        listing = plain.values.ravel() if plain else np.unique(found)
        values = [False, True] if found.dtype == bool else list(dict.fromkeys(listing.tolist()))
        order = np.argsort(values)
        return values, np.broadcast_to(order[np.searchsorted(np.array(values)[order], found)], self._shape).ravel()

    def solve(self, sampling: Sampling) -> Estimate:
        belief = self._model.belief
        if sampling.method not in (None, belief.method):
            raise SimmelError(f"method: this was learned by {belief.method}; learn again with {sampling.method}")
        values, outcomes = self._outcomes()
        fits = (expression.evaluate(self._lookup) == value for expression, value in self._evidence)
        agrees = functools.reduce(np.logical_and, fits, np.ones(self._shape, bool))
        masses = np.zeros((len(belief.weights), len(values)))
        if agrees.any():
            for weights, table in self._model.joint(self._domains, self._done):
                masses += np.outer(weights, np.bincount(outcomes, (table * agrees).ravel(), len(values)))
        return belief.estimate(values, masses)

    def sample(self, seed: int, samples: range) -> NoReturn:
        raise AssertionError("solve always answers")


def _spelled_as(name: str, reading: Reading, text: str) -> None:
    if reading.values.dtype.kind == "U" and text not in reading.values:
        raise unknown(f"value of {name}:", text, reading.values.ravel().tolist())
