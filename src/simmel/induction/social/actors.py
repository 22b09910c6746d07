"""How likely an actor's choices are under each hypothesis (equation 1), and what they tell of the actor."""

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simmel.core.choice import log_softmax
from simmel.core.priors import Reals
from simmel.core.running import progress
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.models import Ints, Models
from simmel.induction.social.description import DECEIVE, OWN_ENDS, TEACH
from simmel.induction.social.repertoire import NOTHING, Repertoire
from simmel.induction.social.teaching import Teacher
from simmel.inference.weights import log_sum, shares

Portrait = dict[str, dict[str, float]]
"""What is believed of an actor: variable -> value -> probability."""


class Motive(NamedTuple):
    desire: tuple[str, ...]
    beta: float


def motives_of(repertoire: Repertoire) -> dict[Motive, float]:
    """The prior, without what is ruled out."""
    betas = zip(repertoire.person.beta.values, repertoire.person.beta.weights, strict=True)
    pairs = itertools.product(repertoire.desires().items(), betas)
    return {Motive(desire, beta): p * q for (desire, p), (beta, q) in pairs if p * q}


class Chooser:
    """A person who believes each of the models in turn. `log_prior` is the theory's, and sums to 1.

    Attributes:
        chances: of each event that may be wanted, by action and model.
    """

    def __init__(self, repertoire: Repertoire, models: Models, log_prior: Reals) -> None:
        self.repertoire, self.person, self.motives = repertoire, repertoire.person, motives_of(repertoire)
        self.log_prior, self._models, self._prospects = log_prior, models, repertoire.prospects(models)
        self.chances = {event: self._prospects.expected(holds) for event, holds in repertoire.achieved.items()}

    def utility(self, desire: Sequence[str]) -> Reals:
        """The expected reward less the cost, by action and model."""
        start = np.zeros(len(self._models)) - self.repertoire.costs[:, None]
        return sum((self.repertoire.rewards[event] * self.chances[event] for event in desire), start)

    def log_choices(self, actions: Ints, cases: Cases) -> Reals:
        """The log probability of all these actions, by intent, motive and model. `cases` are what came of them."""
        found = {}
        if OWN_ENDS in self.person.intents:
            found[OWN_ENDS] = np.bincount(actions, minlength=len(self.repertoire.actions)) @ self._own_policy
        if self.person.shows:
            found[TEACH], found[DECEIVE] = self._log_lessons(actions, cases)
        return np.array([found[intent] for intent in self.person.intents])

    def log_tries(self, actions: Ints, cases: Cases) -> Reals:
        """The same by motive, for somebody who starts from the prior and updates it on each outcome."""
        utility, belief = [self.utility(motive.desire) for motive in self.motives], self.log_prior
        total = np.zeros(len(utility))
        with progress("demonstrations", len(actions)) as advance:
            for row, action in enumerate(actions.tolist()):
                pairs, weights = zip(utility, self.motives, strict=True), shares(belief)
                total += [log_softmax(own @ weights, motive.beta)[action] for own, motive in pairs]
                belief = belief + cases[[row]].log_likelihood(self._models)
                advance(1)
        return total

    def imitation(self, weights: Reals) -> dict[str, dict[str, float]]:
        """What somebody who gives the models these weights would do for each event, at the actor's mean beta."""
        labels = list(map(self.repertoire.label, self.repertoire.actions))
        beta = np.dot(self.person.beta.values, self.person.beta.weights)
        choices = {event: np.exp(log_softmax(self.utility([event]) @ weights, beta)) for event in self.chances}
        return {event: dict(zip(labels, choice.tolist(), strict=True)) for event, choice in choices.items()}

    @cached_property
    def _own_policy(self) -> Reals:
        return np.array([log_softmax(self.utility(desire), beta) for desire, beta in self.motives])

    @cached_property
    def _teacher(self) -> Teacher:
        utility = np.stack([self.utility(motive.desire) for motive in self.motives], axis=1)
        betas = np.array([motive.beta for motive in self.motives])
        return Teacher(self._prospects, utility, betas, self.person.lesson, self.person.depth)

    def _log_lessons(self, actions: Ints, cases: Cases) -> Reals:
        prior = np.log(list(self.motives.values()))[:, None] + self.log_prior
        shown = ((action, cases[[row]].log_likelihood(self._models)) for row, action in enumerate(actions.tolist()))
        total = np.zeros((2, *prior.shape))
        with progress("demonstrations", len(actions)) as advance:
            for choices in self._teacher.log_choices(prior, shown):
                total += choices
                advance(1)
        return total


class Conduct:
    """One actor's demonstrations. It has one desire and one intent throughout, and one belief unless it learns.

    Attributes:
        log_likelihood: P(A | S) for each model, with everything about the actor summed out (equations 3 and 4).
    """

    def __init__(self, chooser: Chooser, actions: Ints, cases: Cases) -> None:
        person, self._chooser = chooser.person, chooser
        prior = np.log(np.outer(list(person.intents.values()), list(chooser.motives.values())))
        joint = prior[..., None] + chooser.log_choices(actions, cases)
        unsure = prior + chooser.log_tries(actions, cases) if person.learns else log_sum(joint + chooser.log_prior)
        with np.errstate(divide="ignore"):
            self._knowing = np.log(person.knowledgeable) + joint
            self._guessing = np.log1p(-person.knowledgeable) + unsure
        knowing = log_sum(self._knowing.reshape(prior.size, -1), axis=0)
        self.log_likelihood: Reals = np.logaddexp(knowing, log_sum(self._guessing, None))

    def portrait(self, weights: Reals) -> Portrait:
        """What the actor wants, knows and intends, given the weights of the models after all the evidence."""
        possible = weights > 0
        rest = np.log(weights[possible]) - self.log_likelihood[possible]
        knowing = np.exp(log_sum(self._knowing[..., possible] + rest, axis=2))
        guessing = np.exp(self._guessing + log_sum(rest))
        motives = list(zip(self._chooser.motives, (knowing + guessing).sum(axis=0), strict=True))
        return {
            "wants": _totals((e, p * (e in m.desire)) for e in self._chooser.chances for m, p in motives),
            "desire": _totals(("; ".join(motive.desire) or NOTHING, p) for motive, p in motives),
            "knowledgeable": _totals([("true", knowing.sum()), ("false", guessing.sum())]),
            "intent": _totals(zip(self._chooser.person.intents, (knowing + guessing).sum(axis=1), strict=True)),
            "beta": _totals((f"{motive.beta:.12g}", p) for motive, p in motives),
        }


def _totals(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for key, chance in pairs:
        totals[key] = min(1.0, totals.get(key, 0.0) + float(chance))
    return totals
