"""The motion-cue rival to inverse planning: the goal is whatever the latest step went towards.

P(goal) is proportional to its prior x exp(beta x how much nearer the step came to it, in a straight line).
To approach is to go towards where the other was, and to avoid is the opposite.
"""

import re
from collections.abc import Sequence

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.minds.aims import Aims
from simmel.minds.grids.company import BY_DISTANCE
from simmel.minds.grids.maps import Map
from simmel.minds.observing.observer import Observer, Weights
from simmel.minds.observing.paths import Edge
from simmel.minds.planning.mind import Mind
from simmel.minds.problem import Reals
from simmel.minds.replay import Replay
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
        layout, self._setting = _checked_map(setting), setting
        social = setting.description.other is not None
        self._goals = [None if social and goal in BY_DISTANCE else _cells(layout, goal) for goal in aims.goals]
        self._signs = np.where(social & (np.array(aims.goals) == "avoid"), -1, 1)

    def watch(self, weights: Weights, steps: Sequence[Sequence[Edge]]) -> list[Weights]:
        (prior,), beta, history = weights.values(), self.mind.traits.columns["beta"][:, None], [weights]
        for number, edges in enumerate(steps, start=1):
            nearer, *others = {self._nearer(edge) for edge in edges}
            if others:
                raise _refusal(f"need to see every movement, but the path leaves step {number} open")
            history.append({(0, edge.after): prior + beta * self._signs * nearer for edge in edges})
        return history

    def _nearer(self, edge: Edge) -> tuple[float, ...]:
        """By how much the step came nearer to each goal's nearest cell, or to where the other was."""
        step = Replay.of(self._setting, np.array([edge.state, edge.after]))
        places = [_first(step.other) if own is None else own for own in self._goals]
        gaps = [[np.hypot(*(own - cell).T).min() for own in places] for cell in step.cells]
        return tuple(np.subtract(gaps[0], gaps[1]).tolist())


def _first(other: Values | None) -> Values:
    if other is None:
        raise _refusal("cannot judge approach or avoid once the other is removed")
    return other[:1]


def _checked_map(setting: Setting) -> Map:
    if setting.grid is None:
        raise _refusal("need a map")
    for key in ("subgoals", "belief", "earlier"):
        if getattr(setting.description, key):
            raise _refusal(f"only judge the goal, so leave out `{key}`")
    if len(setting.problem.starts) > 1:
        raise _refusal("only judge the goal, so they need one world and one start, and the other only one goal")
    for name in (name for name, prior in setting.priors.items() if not prior.is_certain):
        raise _refusal(f"only judge the goal, so {name} must be a single number")
    return setting.grid.map


def _cells(layout: Map, goal: str) -> Values:
    """Rows of [x, y]."""
    if cell := re.fullmatch(r"at\((\d+), *(\d+)\)", goal):
        return np.array([[int(cell[1]), int(cell[2])]])
    name = goal[3:-1] if re.fullmatch(r"at\(\w+\)", goal) else goal
    if name not in layout.known or not (where := layout.where(name, layout.codes[0])).any():
        raise _refusal(f"need each goal to be a name on the map or at(x, y), and {goal} is neither")
    return np.argwhere(where)[:, ::-1]


def _refusal(reason: str) -> SimmelError:
    return SimmelError(f"theory: motion cues {reason}")
