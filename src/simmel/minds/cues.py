"""The motion-cue rival to inverse planning: the goal is whatever the latest step went towards.

P(goal) is proportional to its prior x exp(beta x how much nearer the step came to it, in a straight line).
"""

import re
from collections.abc import Sequence

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.minds.aims import Aims
from simmel.minds.maps import Map
from simmel.minds.mind import Mind
from simmel.minds.observer import Observer, Weights
from simmel.minds.paths import Edge
from simmel.minds.problem import Reals
from simmel.minds.setting import Setting
from simmel.minds.traits import Traits


class Planless(Mind):
    """No goal seems out of reach, and there is no policy to play an episode out with."""

    def hopeless(self, states: Values, traits: Values, aims: Values) -> Values:
        return np.zeros(np.broadcast_shapes(states.shape, traits.shape, aims.shape), bool)

    def log_policy(self, states: Values, traits: Values, aims: Values) -> Reals:
        raise _refusal('only judge the goal, and cannot say what the agent will do or would have done; use "full"')


class CueReader(Observer):
    """An observer who remembers only the latest step."""

    def __init__(self, setting: Setting, aims: Aims, traits: Traits) -> None:
        super().__init__(Planless(setting.problem, aims, traits, 1))
        layout = _checked_map(setting)
        self._width, self._looks = layout.labels.shape[1], setting.problem.facts.looks
        self._goals = [_cells(layout, goal) for goal in aims.goals]

    def watch(self, weights: Weights, steps: Sequence[Sequence[Edge]]) -> list[Weights]:
        (prior,), beta, history = weights.values(), self.mind.traits.columns["beta"][:, None], [weights]
        for number, edges in enumerate(steps, start=1):
            (before, after), *others = {(self._looks[edge.state], self._looks[edge.after]) for edge in edges}
            if others:
                raise _refusal(f"need to see every movement, but the path leaves step {number} open")
            judged = prior + beta * (self._distances(before) - self._distances(after))
            history.append({(0, edge.after): judged for edge in edges})
        return history

    def _distances(self, look: int) -> Reals:
        """To the nearest cell of each goal."""
        y, x = divmod(look, self._width)
        return np.array([np.hypot(*(cells - (y, x)).T).min() for cells in self._goals])


def _checked_map(setting: Setting) -> Map:
    if setting.grid is None:
        raise _refusal("need a map")
    for key in ("subgoals", "belief", "earlier"):
        if getattr(setting.description, key):
            raise _refusal(f"only judge the goal, so leave out `{key}`")
    if len(setting.problem.starts) > 1:
        raise _refusal("only judge the goal, so they need one world and one start")
    for name in (name for name, prior in setting.priors.items() if not prior.is_certain):
        raise _refusal(f"only judge the goal, so {name} must be a single number")
    return setting.grid.map


def _cells(layout: Map, goal: str) -> Values:
    """The row and column of each cell of a goal."""
    if cell := re.fullmatch(r"at\((\d+), *(\d+)\)", goal):
        return np.array([[int(cell[2]), int(cell[1])]])
    name = goal[3:-1] if re.fullmatch(r"at\(\w+\)", goal) else goal
    if name not in layout.known or not (where := layout.where(name, layout.codes[0])).any():
        raise _refusal(f"need each goal to be a name on the map or at(x, y), and {goal} is neither")
    return np.argwhere(where)


def _refusal(reason: str) -> SimmelError:
    return SimmelError(f"theory: motion cues {reason}")
