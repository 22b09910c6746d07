"""What one mental sample can come to, for the answer of any query.

A sample gives each option some evidence: one vote for the value that came up, or for an action, minus its loss.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief
from simmel.core.estimates import Estimate
from simmel.core.interventions import spell
from simmel.core.priors import pick
from simmel.induction.forces.answer import LearnedForces
from simmel.induction.graphs.posterior import Posterior
from simmel.inference.weights import shares
from simmel.process.accumulating import Reals
from simmel.queries.accounts.attribution import Attribution
from simmel.queries.asking import rows_of
from simmel.queries.explanation import Explanation
from simmel.queries.infer import Inference
from simmel.queries.planning.answer import Plan
from simmel.queries.planning.judging import Tried
from simmel.queries.planning.searches import ranked
from simmel.queries.prediction import Prediction, Predictions

MOST_ACTIONS, MOST_OPTIONS = 20, 100


class Lottery(NamedTuple):
    """Numbers, and the chance of each."""

    values: Reals
    chances: Reals

    @classmethod
    def of(cls, found: Estimate) -> "Lottery":
        if found.distribution:
            shown = [{"true": 1.0, "false": 0.0}.get(value, value) for value in found.distribution]
            return cls(np.array(shown, float), np.array(list(found.distribution.values())))
        if found.draws is None:
            raise SimmelError("the answer has only a mean and an SD, so no samples can be drawn from it")
        values, log_weights = found.draws
        return cls(values.astype(float), shares(np.zeros(len(values)) if log_weights is None else log_weights))

    @property
    def mean(self) -> float:
        return float(self.values @ self.chances)

    @property
    def variance(self) -> float:
        return float(np.square(self.values - self.mean) @ self.chances)

    def draw(self, seed: int, name: str, people: randomness.Numbers) -> Reals:
        return self.values[pick(self.chances, randomness.uniform(seed, name, people))]


class Urn(NamedTuple):
    """One thing to be judged.

    Attributes:
        options: what can be chosen. None, for a continuous amount.
        chances: that a sample votes for each option, unless they are actions, which have `losses`.
        amount: the number that a sample shows, if there is one. A person's rating is its mean.
        error: the standard error of the chances, or of the amount's mean.
    """

    options: tuple[str, ...] = ()
    chances: Reals | None = None
    losses: Sequence[Lottery] = ()
    amount: Lottery | None = None
    error: float = 0.0

    def draw(self, seed: int, name: str, people: randomness.Numbers) -> tuple[Reals, Reals | None]:
        """One sample for each person: the evidence by person and option, and the amount."""
        if self.losses:
            losses = [own.draw(seed, f"{name}/{index}", people) for index, own in enumerate(self.losses)]
            return -np.column_stack(losses), None
        votes = np.zeros((len(people), len(self.options)))
        if self.chances is not None:
            votes[np.arange(len(people)), pick(self.chances, randomness.uniform(seed, name, people))] = 1
        return votes, self.amount.draw(seed, name, people) if self.amount else None


def urns_of(answer: object) -> dict[str, Urn]:
    """By item: a target, a row of evidence, a candidate cause, the choice of an action, a link or a law."""
    match answer:
        case Prediction():
            return {answer.question.target: _values(answer.estimate)}
        case Predictions():
            rows = enumerate(zip(rows_of(answer.question.see), answer.estimates, strict=True), start=1)
            return {f"{answer.question.target}, row {n}: {spell(row)}": _values(found) for n, (row, found) in rows}
        case Inference():
            return {name: urn for part in answer.parts.values() for name, urn in urns_of(part).items()}
        case Explanation() | Attribution():
            errors = answer.standard_errors
            return {name: _cause(row["score"], errors[name]["score"]) for name, row in answer.causes.items()}
        case Plan():
            return {"action": _actions(answer)}
        case LearnedForces():
            error = answer.facts["standard_error"]
            return {law: Urn(tuple(own), np.array([*own.values()]), error=error) for law, own in answer.laws.items()}
        case Posterior():
            error = answer.to_dict()["standard_error"]
            return {edge: _link(chance, error) for edge, chance in answer.edges.items()}
    raise SimmelError(
        "expected the answer of predict, infer, counterfactual, explain or plan, or of learn over graphs or forces, "
        f"not {brief(answer)}"
    )


def _link(chance: float, error: float) -> Urn:
    chances = np.array([chance, 1 - chance]).clip(0, 1)
    return Urn(("true", "false"), chances, amount=Lottery(np.array([1.0, 0.0]), chances), error=error)


def _values(found: Estimate) -> Urn:
    shares = found.distribution
    if not shares or (len(shares) > MOST_OPTIONS and found.mean is not None):
        return Urn(amount=Lottery.of(found), error=found.standard_error)
    if len(shares) > MOST_OPTIONS:
        raise SimmelError(f"a choice has at most {MOST_OPTIONS} options, not {len(shares):,}")
    amount = Lottery.of(found) if found.mean is not None or shares.keys() <= {"true", "false"} else None
    return Urn(tuple(shares), np.array(list(shares.values())), amount=amount, error=max(map(found.error, shares)))


def _cause(score: float, error: float) -> Urn:
    """One simulation checks that the candidate makes a difference, and one further aspect, picked by its weight."""
    chances = np.array([score, 100 - score]).clip(0, 100) / 100
    return Urn(("cause", "not a cause"), chances, amount=Lottery(np.array([100.0, 0.0]), chances), error=error / 100)


def _actions(answer: Plan) -> Urn:
    if answer.experience:
        raise SimmelError("a plan that rests on real trials has no samples to draw; plan without them")
    listed = answer.search == "enumeration"
    tried: Sequence[Tried] = ranked(answer.judge.menu, answer.tried)[:MOST_ACTIONS] if listed else answer.confirmed
    lotteries = [(Lottery.of(own.estimate), own.action.cost) for own in tried]
    losses = [own._replace(values=own.values + cost) for own, cost in lotteries]
    return Urn(tuple(own.action.label for own in tried), losses=losses, error=max(own.standard_error for own in tried))
