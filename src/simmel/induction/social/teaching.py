"""An actor who chooses for what a learner will conclude (Shafto and Goodman, 2008).

Showing an action is worth the learner's expected log posterior of what the teacher believes. At depth 1 the imagined
learner is causal-only. At depth k it takes the actor for a teacher of depth k - 1, whose desire it does not know.

Arrays run over actions, then motives (a desire with a beta), then hypotheses.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from simmel.core.choice import log_softmax
from simmel.core.errors import SimmelError
from simmel.core.priors import Reals
from simmel.core.running import checkpoint
from simmel.induction.social.repertoire import Prospects
from simmel.inference.weights import log_sum

MOST_ROUNDS = 5000
"""Of the search for a fixed point."""
_SETTLED = 1e-11
_LEAST = -1e6
"""The least log probability of an action. Each level multiplies it by beta x lesson, which would soon overflow."""


class Teacher:
    """`utility` is what each action is worth apart from its lesson. A `depth` of None is the fixed point."""

    def __init__(self, prospects: Prospects, utility: Reals, betas: Reals, lesson: float, depth: int | None) -> None:
        self._prospects, self._utility, self._betas = prospects, utility, betas[:, None]
        self._lesson, self._depth = lesson, depth

    def log_choices(self, prior: Reals, shown: Iterable[tuple[int, Reals]]) -> Iterator[Reals]:
        """The log probability of each action in turn, for a teacher and for a deceiver, given what was shown before.

        `prior` is the imagined learners' log prior, by motive and hypothesis. Each action comes with the log
        likelihood of what followed it.
        """
        beliefs = [prior] * (self._depth or 1)
        for action, outcome in shown:
            assumed, informs = self._levels(beliefs) if self._depth else self._fixed_point(beliefs[0])
            yield np.array([self._policy(sign * informs)[action] for sign in (1, -1)])
            beliefs = [belief + policy[action] + outcome for belief, policy in zip(beliefs, assumed, strict=True)]

    def _levels(self, beliefs: Sequence[Reals]) -> tuple[list[Reals], Reals]:
        """The policy that each imagined learner assumes, and what each action would tell the last of them."""
        assumed = [self._indifferent()]
        for belief in beliefs[:-1]:
            assumed.append(self._policy(self._informs(belief, assumed[-1])))
        return assumed, self._informs(beliefs[-1], assumed[-1])

    def _fixed_point(self, belief: Reals) -> tuple[list[Reals], Reals]:
        policy = self._indifferent()
        for _ in range(MOST_ROUNDS):
            informs = self._informs(belief, policy)
            before, policy = policy, self._policy(informs)
            if np.allclose(policy, before, _SETTLED, _SETTLED):
                return [policy], informs
        raise SimmelError(
            f"depth: teacher and learner have not settled after {MOST_ROUNDS:,} rounds; "
            "give a number as the depth, or keep beta x lesson further below 1"
        )

    def _indifferent(self) -> Reals:
        return np.zeros((len(self._utility), 1, 1))

    def _policy(self, informs: Reals) -> Reals:
        return log_softmax(self._utility + self._lesson * informs[:, None], self._betas).clip(min=_LEAST)

    def _informs(self, belief: Reals, policy: Reals) -> Reals:
        """The expected log posterior, by action and hypothesis. Nothing can be shown of one that is already refuted."""
        checkpoint()
        joint: Reals = log_sum(belief + policy, axis=1)
        informs = np.zeros_like(joint)
        for action, (own, chances) in enumerate(zip(joint, self._prospects.by_action(), strict=True)):
            with np.errstate(divide="ignore", invalid="ignore"):
                weights = own + np.log(chances)
                posterior = weights - log_sum(weights, axis=1)[:, None]
                informs[action] = np.where(weights > -np.inf, chances * posterior, 0).sum(axis=0)
        return informs
