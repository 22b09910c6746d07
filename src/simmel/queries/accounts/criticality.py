"""How critical a player is for a success, before the outcome is known: the models of Lagnado et al. (2013).

A player is a variable that fails by being absent.
"""

import functools
import math
from collections.abc import Collection, Sequence

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention
from simmel.core.structural import Equations, Variable
from simmel.queries.accounts.contexts import Verdict, averaged, equations_of
from simmel.queries.accounts.contingencies import check_size
from simmel.queries.accounts.inquiry import (
    Inquiry,
    Judgment,
    Row,
    complement,
    ratio,
    scored,
    total,
    value_of,
    without,
)
from simmel.queries.accounts.subsets import minimal, sizes
from simmel.queries.aspects import Measure

_SUCCESS, _FAILURE = ("true", "yes", "1"), ("false", "no", "0")


def _success(labels: Collection[str], target: str) -> str:
    """The label of the target's value that counts as a success."""
    if len(labels) > 2 or not {label.lower() for label in labels} <= {*_SUCCESS, *_FAILURE}:
        example = f"{target} == {value_of(list(labels)[-1])!r}"
        raise SimmelError(f'target: criticality needs a success, which is true or false, such as "{example}"')
    return next((label for label in labels if label.lower() in _SUCCESS), "true")


def expected_pivotality(inquiry: Inquiry) -> Judgment:
    """The probability that changing the player would change the outcome."""
    rows = {}
    for name in inquiry.variables():
        differs = inquiry.situation.contrast(inquiry.question.target, Intervention(change=name), "coarse")
        rows[name] = scored({"criticality": inquiry.shares(differs)["true"]}, "criticality")
    return Judgment(rows, inquiry.actual(), inquiry.estimates)


def necessity(inquiry: Inquiry) -> Judgment:
    """1 - P(success, were the player to fail) / P(success, were the player to pass)."""
    inquiry.insist_on_prior()
    players, actual = inquiry.variables(), inquiry.actual()
    success = _success(actual.distribution, inquiry.question.target)
    with located("candidates"):
        inquiry.situation.check_causes(players)
    return Judgment({name: _necessity(inquiry, name, success) for name in players}, actual, inquiry.estimates)


def _necessity(inquiry: Inquiry, name: str, success: str) -> Row:
    def chance(intervention: Intervention) -> Measure:
        found = inquiry.solved(inquiry.situation.imagine(inquiry.question.target, intervention))
        return Measure(found.distribution.get(success, 0.0), found.error(success))

    removed = inquiry.prior(name, intervention=Intervention(remove=name))
    absent = max(removed, key=removed.__getitem__)
    if removed[absent].value < 1 - 1e-9 or not (passing := without(inquiry.prior(name), absent)):
        raise SimmelError(
            f"candidates: {name} cannot be a player, who has one absent state and some others; try expected-pivotality"
        )
    passes = total(share.times(chance(Intervention({name: value_of(label)}))) for label, share in passing.items())
    fails = chance(Intervention(remove=name))
    critical = complement(ratio(fails, passes)) if passes.value else None
    return scored({"criticality": critical, "success_with": passes, "success_without": fails}, "criticality")


def heuristic(inquiry: Inquiry) -> Judgment:
    """1 / k, where k players back each other up: the smallest group that loses only if all of it fails."""
    equations, target = equations_of(inquiry), inquiry.question.target
    success = equations.target.labels.index(_success(equations.target.labels, target))
    usual = [
        name for name in equations.upstream if equations.variables[name].is_root and _plays(equations.variables[name])
    ]
    team = usual if inquiry.alternatives is None else inquiry.alternatives
    candidates = inquiry.chosen(team)
    for argument, names in (("alternatives", team), ("candidates", candidates)):
        with located(argument):
            _check_players(equations, names, target)
    team = [name for name in team if name in equations.upstream]
    contexts, most = equations.contexts(inquiry.question.sampling, team), len(team) + (not set(candidates) <= set(team))
    check_size(2**most, most, len(contexts.weights))

    def verdict(noise: Values, name: str) -> Verdict:
        players = [name, *(other for other in team if other != name)]
        return Verdict({"criticality": _share(equations, noise, players, success)})

    found = averaged(equations, contexts, candidates, lambda noise: functools.partial(verdict, noise), "criticality")
    return found._replace(actual=inquiry.actual(), witnesses=None, settings={"alternatives": team})


def _plays(variable: Variable) -> bool:
    return len(variable.labels) == 2 and variable.absent is not None


def _check_players(equations: Equations, names: Sequence[str], target: str) -> None:
    for name in names:
        if name not in equations.variables:
            raise unknown("variable", name, equations.variables)
        if name == target or not _plays(equations.variables[name]):
            raise SimmelError(
                f"{name} cannot be a player, who has two states, one of them `absent`, and is not the target; "
                "criticality-necessity allows more states"
            )


def _share(equations: Equations, noise: Values, players: Sequence[str], success: int) -> float:
    """The first player's 1 / k. It has no value if the team loses even when all pass."""
    absent = [equations.variables[name].absent or 0 for name in players]
    axes = np.meshgrid(*(np.array([1 - state, state], np.int32) for state in absent), indexing="ij", sparse=True)
    outcomes = equations.run(list(noise), dict(zip(players, axes, strict=True))).outcome
    loses = np.broadcast_to(outcomes != success, [2] * len(players))
    if loses.flat[0]:
        return math.nan
    groups = minimal(loses)[1:]
    return 1 / (1 + int(sizes(groups)[groups].min())) if groups.any() else 0.0
