"""The three learners of Goodman, Baker and Tenenbaum (2009)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.estimates import EXACT
from simmel.core.priors import Reals
from simmel.induction.graphs.beliefs import Hypotheses
from simmel.induction.graphs.models import Models, members_of
from simmel.induction.social.actors import Chooser, Portrait
from simmel.induction.social.audience import Audience
from simmel.induction.social.records import Demonstrations
from simmel.induction.social.repertoire import Action, Repertoire
from simmel.induction.social.structures import structures_of

_NEGLIGIBLE = -200.0
"""A log prior that lets a model be considered without its counting in any sum over the prior."""


class Lesson(NamedTuple):
    """What a learner concludes about the system and the actors, and what it would then do for each event."""

    belief: Hypotheses
    actors: dict[str, Portrait]
    would_do: dict[str, dict[str, float]]


class Learner:
    """`causal` is equation 2, P(S | A, E). It has the same models as `prior`, unless each was drawn.

    An actor who guesses, and the learner whom a teacher imagines, go by `prior`.
    """

    def __init__(self, prior: Hypotheses, causal: Hypotheses, repertoire: Callable[[str], Repertoire]) -> None:
        self._prior, self._causal = prior, causal
        models, log_prior = prior.models, prior.log_weights - prior.log_evidence
        if causal.models is not prior.models:
            models = Models.joined([models, causal.models])
            log_prior = np.concatenate([log_prior, np.full(len(causal), _NEGLIGIBLE)])
        self._audience, self._skipped = Audience(repertoire, models, log_prior), len(models) - len(causal)

    def causal_only(self) -> Lesson:
        """Equation 2: an action is an intervention and nothing more."""
        return self.social_causal({})

    def social_causal(self, shown: dict[str, Demonstrations], log_bias: Reals | float = 0.0) -> Lesson:
        """Equations 3 and 4."""
        belief = self._causal.reweighted(self._audience.watch(shown)[self._skipped :] + log_bias)
        if not belief.is_possible:
            raise SimmelError(
                "data: no actor that the theory allows would do this, in any model that fits the outcomes"
            )
        weights = np.pad(belief.weights, (self._skipped, 0))
        return Lesson(belief, self._audience.portraits(weights), self._audience.chooser("").imitation(weights))

    def gated_encoding(self, shown: dict[str, Demonstrations], gate: float) -> Lesson:
        """Prior knowledge only decides which demonstrations to attend to. If any pass, all structures start level."""
        passed: dict[str, Demonstrations] = {}
        for name, (actions, cases) in shown.items():
            passes = (_plausibility(self._audience.chooser(name)) >= gate - 1e-12)[actions]
            passed |= {name: Demonstrations(actions[passes], cases[passes])} if passes.any() else {}
        return self.social_causal(passed, self._levelling()) if passed else self.causal_only()

    def _levelling(self) -> Reals:
        """What makes each structure's prior the same."""
        which = structures_of(Models.joined([self._prior.models, self._causal.models]))[1]
        before, after = np.split(which, [len(self._prior)])
        if self._prior.accuracy.method != EXACT and np.bincount(before, minlength=which.max() + 1).min() < 5:
            raise SimmelError(
                "samples: the gated-encoding learner must draw every structure at least 5 times; raise it"
            )
        shares = np.bincount(before, self._prior.weights)
        return np.asarray(-np.log(np.where(shares, shares, 1) * np.count_nonzero(shares))[after])


def _plausibility(chooser: Chooser) -> Reals:
    """For each action, the least prior probability that one of its parts can affect something that may be wanted."""
    actions, matters = chooser.repertoire.actions, dict[Action, Any]()
    parts = {action: [Action(1 << v, action.on & 1 << v) for v in members_of(action.fixed)] for action in actions}
    wanted = [chooser.chances[event] for event, chance in chooser.repertoire.wants.items() if chance]
    for action, own in parts.items():
        for part in own:
            without = actions[Action(action.fixed ^ part.fixed, action.on ^ part.on)]
            changes = [np.abs(chances[actions[action]] - chances[without]) > 1e-12 for chances in wanted]
            matters[part] = matters.get(part, False) | np.any(changes, axis=0)
    prior = {part: np.sum(np.exp(chooser.log_prior) * models) for part, models in matters.items()}
    return np.array([min((prior[part] for part in own), default=1.0) for own in parts.values()])
