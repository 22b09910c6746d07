"""Many actions among scripted agents, side by side in the lanes. A planner fills the lanes with its own pushes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from simmel.core.expressions import Expression, Values
from simmel.core.interventions import Intervention
from simmel.joint.quantities import Forecast, value_of
from simmel.joint.setting import Setting
from simmel.joint.staging import Cast
from simmel.joint.states import Now
from simmel.physics.uncertainty.chance import Chance

_MOTION = ("position", "x", "y", "velocity", "vx", "vy", "speed", "heading")


def only_launches(stage: Cast, action: Intervention) -> bool:
    """Whether the action only says where movable bodies start and how fast, so that the state holds all of it."""
    names = {f"{body}.{key}" for body in stage.layout.movers for key in _MOTION}
    return not (action.remove or action.change or action.time or action.noise) and action.do.keys() <= names


@dataclass(frozen=True)
class Launches:
    """One world for each action. Each can go only one way, and those with the same step are run together."""

    target: Expression
    worlds: Sequence[Setting]
    illegal: Mapping[int, str] = field(default_factory=dict)
    noisy: bool = False

    @classmethod
    def of(cls, forecasts: Sequence[Forecast]) -> "Launches | None":
        worlds = [forecast.world for forecast in forecasts]
        alike = all(not own.is_noisy and np.array_equal(own.machine.pairs, worlds[0].machine.pairs) for own in worlds)
        return cls(forecasts[0].target, worlds) if alike else None

    @property
    def chunk(self) -> int:
        return self.worlds[0].chunk

    def run(self, which: Values, seed: int, samples: range) -> Values:
        ticks = np.array([self.worlds[index].ticks for index in which])
        groups = [np.flatnonzero(ticks == count) for count in np.unique(ticks)]
        values = np.concatenate([self._together([self.worlds[index] for index in which[some]]) for some in groups])
        return np.repeat(values[np.concatenate(groups).argsort(), None], len(samples), axis=1)

    def _together(self, worlds: Sequence[Setting]) -> Values:
        world, starts = worlds[0], [own.begin(Chance(0, range(1))) for own in worlds]
        states = starts[0].copies(np.zeros(len(starts), int))
        states.rows[:] = [start.rows[0] for start in starts]
        world.advance(states, 0, world.ticks)
        return value_of(self.target, Now.of(world, states), len(worlds))
