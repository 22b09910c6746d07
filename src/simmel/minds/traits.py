"""The numbers that describe an agent and stay the same as it acts: its costs, rewards, competence and rationality."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Values
from simmel.core.priors import Prior
from simmel.minds.description import Description
from simmel.minds.problem import Reals

MOST_COMBINATIONS = 200_000
"""With more combinations of listed values than this, traits are sampled."""


def priors_of(description: Description, payoffs: tuple[str, ...]) -> dict[str, Prior]:
    """Each trait's prior. A cost is 1 and a reward 0, unless the file says otherwise."""
    priors = {name: Prior.certain(1 if name.startswith("cost.") else 0) for name in payoffs}
    for kind, section in (("cost", description.costs), ("reward", description.rewards)):
        for name, prior in section.items():
            if f"{kind}.{name}" not in priors:
                with located(f"{kind}s"):
                    raise unknown(kind, name, [own.partition(".")[2] for own in payoffs if own.startswith(kind)])
            priors[f"{kind}.{name}"] = prior
    priors |= {name: getattr(description, name) for name in ("competence", "beta", "slip", "stall")}
    priors |= {"care": description.care} if description.other else {}
    return priors | {name: own for name in ("lookahead", "expected_stall") if (own := getattr(description, name))}


def distinct(rows: Reals) -> tuple[Reals, Values, Values]:
    """The distinct columns, where each first comes, and which of them each column is."""
    which = np.zeros(rows.shape[1], np.intp)
    firsts = which[:1]
    for row in (row for row in rows if (row != row[0]).any()):
        values, own = np.unique(row, return_inverse=True)
        _, firsts, which = np.unique(which * len(values) + own, return_index=True, return_inverse=True)
    return rows[:, firsts], firsts, which


@dataclass(frozen=True)
class Traits:
    """Some hypotheses about the traits. A column has a value for each, or a single one that all share."""

    columns: Mapping[str, Reals]
    log_prior: Reals

    def __len__(self) -> int:
        return len(self.log_prior)

    @classmethod
    def every(cls, priors: Mapping[str, Prior]) -> "Traits | None":
        """Every combination of the priors' values, or None if there are too many."""
        if not 0 < math.prod(len(prior.values) for prior in priors.values()) <= MOST_COMBINATIONS:
            return None
        columns, log_prior = {name: np.array(prior.values[:1]) for name, prior in priors.items()}, np.zeros(1)
        varied = {name: prior for name, prior in priors.items() if not prior.is_certain}
        if varied:
            picks = np.indices([len(prior.values) for prior in varied.values()]).reshape(len(varied), -1)
            for (name, prior), pick in zip(varied.items(), picks, strict=True):
                columns[name], weights = np.array(prior.values)[pick], np.array(prior.weights)[pick]
                log_prior = log_prior + np.log(weights, out=np.full(len(pick), -np.inf), where=weights > 0)
        return cls(columns, log_prior)

    @classmethod
    def drawn(cls, priors: Mapping[str, Prior], seed: int, samples: range) -> "Traits":
        columns = {
            name: np.array(p.values) if p.is_certain else p.draw(seed, name, samples) for name, p in priors.items()
        }
        return cls(columns, np.zeros(len(samples)))

    def of(self, name: str, which: np.ndarray) -> Reals:
        """A trait's value in the hypotheses picked. A shared value is left to broadcast."""
        column = self.columns[name]
        return column[which] if len(column) > 1 else column.reshape([1] * which.ndim)

    def setting(self, values: Mapping[str, float]) -> "Traits":
        return Traits({**self.columns, **{name: np.array([value]) for name, value in values.items()}}, self.log_prior)

    def worth(self, payoffs: tuple[str, ...]) -> Reals:
        """By payoff and hypothesis, what a unit of it is worth. Competence divides every cost."""
        try:
            rows = [
                self.columns[name] / (self.columns["competence"] if name.startswith("cost.") else 1) for name in payoffs
            ]
        except KeyError as missing:
            raise SimmelError(f"{missing.args[0]} is not among the agent's traits") from None
        return np.array(np.broadcast_arrays(*rows))
