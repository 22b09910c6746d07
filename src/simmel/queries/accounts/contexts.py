"""Judging candidates in each context that the evidence allows, and averaging over them."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import EXACT, Estimate
from simmel.core.expressions import Values
from simmel.core.running import progress
from simmel.core.structural import Contexts, Equations, Structural
from simmel.queries.accounts.inquiry import Inquiry, Judgment, Row, Witness, scored, value_of
from simmel.queries.aspects import Measure

Cause = Mapping[str, int | None]
"""Variables, each with the state that it is claimed to have had, or None for whichever it had."""


class Verdict(NamedTuple):
    """One candidate's numbers in one context. NaN is no value. `error` is that of any sampling inside the context."""

    numbers: Mapping[str, float]
    witness: Witness | None = None
    error: float = 0.0


def equations_of(inquiry: Inquiry) -> Equations:
    return cast(Structural, inquiry.situation).equations(inquiry.question.target)


def causes_of(inquiry: Inquiry, equations: Equations, *, conjunctions: bool = False) -> dict[str, Cause]:
    """Read the candidates. With `conjunctions`, they may be written as `A=1 and B`."""
    target = inquiry.question.target
    candidates = inquiry.chosen(inquiry.situation.causes(target) or equations.upstream)
    with located("candidates"):
        causes = {text: _cause(text, equations) for text in candidates}
        for text, cause in causes.items():
            if target in cause:
                raise SimmelError(f"{target} is the target, and cannot be its own cause")
            if not conjunctions and text not in cause:
                raise SimmelError(f"{brief(text)} is not one variable's name, which only the hp definitions allow")
    return causes


def _cause(text: str, equations: Equations) -> Cause:
    cause: dict[str, int | None] = {}
    for part in [text] if text in equations.variables else re.split(r"\s+and\s+", text.strip()):
        name, *value = [part] if part in equations.variables else re.split(r"\s*==?\s*", part, maxsplit=1)
        if name not in equations.variables:
            raise unknown("variable", name, equations.variables)
        if name in cause:
            raise SimmelError(f"{brief(text)} names {name} twice")
        cause[name] = equations.variables[name].find(_stated(value[0], equations, name)) if value else None
    return cause


def _stated(text: str, equations: Equations, name: str) -> object:
    text = text.strip("'\"")
    return text if text in equations.variables[name].labels else value_of(text)


def outcome_of(equations: Equations, contexts: Contexts) -> Estimate:
    """The target's actual distribution, with the way that the contexts were found."""
    outcomes = np.broadcast_to(equations.run(list(contexts.noise.T), {}).outcome, len(contexts.weights))
    shares = np.bincount(outcomes, contexts.weights, len(equations.target.labels))
    distribution = dict(zip(equations.target.labels, shares.tolist(), strict=True))
    method = "sampling contexts" if contexts.samples else EXACT
    return Estimate(distribution, None, None, method, contexts.samples, contexts.effective_samples).checked()


def averaged(
    equations: Equations,
    contexts: Contexts,
    candidates: Collection[str],
    judge_in: Callable[[Values], Callable[[str], Verdict]],
    score: str,
) -> Judgment:
    """Judge each candidate in each context. The witness is from the likeliest context that has one."""
    verdicts: dict[str, list[Verdict]] = {candidate: [] for candidate in candidates}
    with progress("Searching", len(contexts.weights) * len(candidates)) as advance:
        for noise in contexts.noise:
            judge = judge_in(noise)
            for candidate, found in verdicts.items():
                found.append(judge(candidate))
                advance(1)
    rows = {candidate: scored(_row(found, contexts), score) for candidate, found in verdicts.items()}
    witnesses = {c: next((v.witness for v in found if v.witness), None) for c, found in verdicts.items()}
    actual, count = outcome_of(equations, contexts), len(contexts.weights)
    notes = [f"The evidence leaves the context open: these are averages over {count:,}."] if count > 1 else []
    return Judgment(rows, actual, [actual], notes, {c: witness for c, witness in witnesses.items() if witness})


def _row(verdicts: Sequence[Verdict], contexts: Contexts) -> Row:
    errors = np.array([verdict.error for verdict in verdicts])
    return {
        name: _mean(np.array([v.numbers[name] for v in verdicts], float), errors, contexts)
        for name in verdicts[0].numbers
    }


def _mean(values: Values, errors: Values, contexts: Contexts) -> Measure | None:
    """The mean over the contexts that give a value. Samples that all agree still leave Wilson's error."""
    defined = ~np.isnan(values)
    if not defined.any():
        return None
    values, weights = values[defined], contexts.weights[defined]
    mean = float(values[0] + np.average(values - values[0], weights=weights))
    worth = contexts.effective_samples * float(weights.sum())
    spread = float(np.average(np.square(values - mean), weights=weights))
    between = max(math.sqrt(spread / worth), 0.5 / (worth + 1))
    return Measure(mean, between + float(np.average(errors[defined], weights=weights)))
