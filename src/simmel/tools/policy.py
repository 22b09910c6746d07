"""A learner's policy: a mixture of one Gaussian over places for each tool, moved by REINFORCE."""

import numpy as np

from simmel.inference.weights import shares
from simmel.physics.engine.machine import Array
from simmel.tools.puzzle import Dice, Moves

_NARROWEST, _WIDEST = 1 / 200, 1 / 3
"""Its SDs stay within these shares of the area's size."""


class Policy:
    """One for each of some runs. It starts from `samples`, which are by run, tool, sample and axis."""

    def __init__(self, samples: Array, size: float, rate: float) -> None:
        self._limits, self._rate = (_NARROWEST * size, _WIDEST * size), rate
        self.means, self.sds = samples.mean(axis=2), np.clip(samples.std(axis=2), *self._limits)
        self._logits = np.zeros(samples.shape[:2])

    def weights(self, who: Array) -> Array:
        return shares(self._logits[who])

    def sample(self, who: Array, dice: Dice) -> Moves:
        tools = (self.weights(who).cumsum(axis=1)[:, :-1] < dice.uniform("tool")[:, None]).sum(axis=1)
        return Moves(tools, self.means[who, tools] + self.sds[who, tools] * dice.normals())

    def update(self, who: Array, moves: Moves, rewards: Array) -> None:
        """One step along the reward times the gradient of the move's log probability.

        For a Gaussian's mean and variance it is the natural gradient, which has no units. A negative reward leaves them
        alone: from a distant move it would throw the Gaussian out of the area.
        """
        steps, own = self._rate * rewards[:, None], (who, moves.tools)
        self._logits[who] -= steps * self.weights(who)
        self._logits[own] += steps[:, 0]
        offsets, variances, steps = moves.points - self.means[own], self.sds[own] ** 2, np.clip(steps, 0, 1)
        self.means[own] += steps * offsets
        self.sds[own] = np.clip(np.sqrt(variances + steps * (offsets**2 - variances)), *self._limits)
