"""The exemplar model: remembered cases, weighted by how like the present one they are.

Shi, Griffiths, Feldman and Sanborn (2010) show that this is importance sampling, with memory as the prior.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import ImpossibleError, SimmelError, brief, located, unknown
from simmel.core.estimates import Draws, Estimate, Tally, label
from simmel.core.expressions import Term, Values, parse
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Evidence, Model, Sampling, Situation
from simmel.core.priors import pick
from simmel.core.schema import number
from simmel.core.tables import read_table
from simmel.inference.weights import shares
from simmel.process.accumulating import Reals
from simmel.process.checking import amount

CASES, MOST_CASES = 50, 100_000


class Recalled(NamedTuple):
    """A target in each case, and the log of that case's similarity to the present."""

    values: Values
    log_weights: Reals
    chunk: int = 100_000

    def solve(self, sampling: Sampling) -> Estimate:
        """Its error is that of having remembered these cases and not others."""
        tally = Tally()
        tally.add(Draws(self.values, self.log_weights))
        found = tally.weighted()
        worth = found.effective_samples if found.distribution else max(found.effective_samples, 1 + 1e-9)
        return replace(found, method="remembered cases", effective_samples=worth, reach=_spread(self.values))

    def sample(self, seed: int, samples: range) -> Draws:
        return Draws(self.values[pick(shares(self.log_weights), randomness.uniform(seed, "case", samples))])


def _spread(values: Values) -> float:
    return float(values.std()) if values.dtype.kind in "iuf" else 0.0


class Exemplars:
    """A model that `predict` and `infer` can ask. `memory[name]` is a target or a feature, in each case."""

    kind, drawable, counterfactuals = "memory", False, False

    def __init__(self, source: Any, cases: int | None, width: Any, seed: int) -> None:
        self._model: Model | None = source if hasattr(source, "forecast") else None
        self.source = self._model.source if self._model else source if isinstance(source, str) else None
        self.target = self._model.target if self._model else None
        self._table = None if self._model else read_table(source, [], others=True)
        most = MOST_CASES if self._table is None else min(len(self._table), MOST_CASES)
        usual = CASES if self._table is None else len(self._table)
        self.cases = limits.whole_number("cases", usual if cases is None else cases, 1, most)
        self.reasoner, self._seed = f"{self.cases:,} remembered cases", Sampling.checked(1, seed, 1).seed
        self._width = _checked_width(width)
        self._known = functools.cache(self._from_model if self._model else self._from_table)

    def __getitem__(self, text: str) -> Values:
        return self._known(text)

    def _from_model(self, text: str) -> Values:
        """Randomness is addressed, so each case is one and the same run, whatever is asked of it."""
        assert self._model is not None
        values, log_weights = self._model.forecast(text, {}, NOTHING).sample(self._seed, range(self.cases))
        if (log_weights is not None and np.ptp(np.nan_to_num(log_weights))) or len(values) != self.cases:
            raise SimmelError("the model has evidence of its own, so its runs are not plain cases; give a table")
        return values

    def _from_table(self, text: str) -> Values:
        assert self._table is not None
        if text in self._table:
            return self._column(Term(text))
        return np.broadcast_to(parse(text).evaluate(self._column), self.cases)

    def _column(self, term: Term) -> Values:
        table, name = self._table, str(term)
        assert table is not None
        if name not in table:
            raise unknown("column", name, table.columns)
        texts = table.texts(name).astype(str)
        rows = np.sort(randomness.uniform(self._seed, "cases", range(len(texts))).argsort()[: self.cases])
        if set(np.char.lower(texts).tolist()) <= {"true", "false", "yes", "no"}:
            return table.truths(name)[rows] > 0
        return (table.numbers(name) if any(own[:1].isdigit() or own[:1] == "-" for own in texts) else texts)[rows]

    def _similarity(self, see: Evidence) -> Reals:
        """Normal in each number that is seen. Anything else must match."""
        total, widths = np.zeros(self.cases), self._width if isinstance(self._width, Mapping) else {}
        numeric = [name for name in see if self[name].dtype.kind in "iuf"]
        for name in widths.keys() - numeric if see else ():
            raise unknown("width: number that is seen", name, numeric)
        share = self._width if isinstance(self._width, float) else self.cases ** (-1 / (len(numeric) + 4)) / 2
        for name, seen in see.items():
            with located(name):
                total += self._nearness(self[name], seen, widths.get(name), share)
        if total.max() == -np.inf:
            raise ImpossibleError(f"is like none of the {self.cases:,} remembered cases")
        return total

    def _nearness(self, values: Values, seen: Any, width: float | None, share: float) -> Reals:
        if values.dtype.kind not in "iuf":
            if values.dtype == bool and seen not in (0, 1):
                raise SimmelError(f"is true or false, not {brief(seen)}")
            return np.where(values == (seen if values.dtype == bool else label(seen)), 0.0, -np.inf)
        known = np.isfinite(values)
        width = width or share * _spread(values[known] if known.any() else np.zeros(1)) or 1.0
        return np.where(known, -np.square((values - number(seen, {})) / width) / 2, -np.inf)

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Recalled:
        if intervention:
            raise SimmelError("do: remembered cases say what goes together, not what an action does; use see")
        values = self[target]
        with located("see"):
            return Recalled(values, self._similarity(see))

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Recalled]:
        if self._model and hasattr(self._model, "posterior"):
            named = self._model.posterior(targets, {}, NOTHING)
            texts = {name: getattr(own, "as_target", name) for name, own in named.items() if targets or name not in see}
        else:
            columns = self._table.columns if self._table else []
            texts = {name: name for name in targets or (own for own in columns if own not in see)}
        return {name: self.forecast(text, see, intervention) for name, text in texts.items()}

    def situation(self, see: Evidence, assume: str | None) -> Situation:
        raise SimmelError("remembered cases have no mechanism, so no counterfactuals; try predict or infer")


def _checked_width(width: Any) -> float | dict[str, float] | None:
    if isinstance(width, Mapping):
        return {name: amount(f"width of {name}", own, above=True) for name, own in width.items()}
    return None if width is None else amount("width", width, above=True)


def exemplars(
    source: Any, cases: int | None = None, width: float | Mapping[str, float] | None = None, seed: int = 0
) -> Exemplars:
    """A model that answers from memory, with no theory of how things work.

    Args:
        source: a model, whose runs are the experience; or a table with a row for each case.
        cases: how many are remembered: by default 50 runs of a model, or all the rows of a table.
        width: the SD of similarity: one number, as a share of each feature's SD in memory, or a mapping from features
            to widths in their own units. The default share is half of Scott's rule, cases ^ (-1 / (features + 4)).
        seed: which cases are remembered.
    """
    return Exemplars(source, cases, width, seed)
