"""Running many hypotheses, each from its own state, side by side in the engine's lanes."""

import math

import numpy as np

from simmel.core.priors import Reals
from simmel.induction.forces.clips import FIELDS
from simmel.induction.forces.laws import Setting, Space
from simmel.physics.engine.machine import Array, Start
from simmel.physics.engine.state import NEVER
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.variation import Variation

_SKETCHY = 4


class Simulator:
    """One scene. Its step divides the time between frames, and suits laws of the usual strength.

    A `sketch` takes longer steps, which will do for a search.
    """

    def __init__(self, space: Space, setting: Setting, frame: float, sketch: bool = False) -> None:
        self.sketch = sketch
        self._space, self.setting, laws = space, setting, setting.laws
        self.step = frame / math.ceil(frame / setting.step / (_SKETCHY if sketch else 1) - 1e-6)
        inert = {name: float(law.sort == "mass") for law in laws for name in law.parameters}
        content = setting.content(inert) | {"duration": self.step, "step": self.step}
        self._layout = layout = Stage(content, at_start=False).layout
        self._machine, self._template = layout.machine(()).machine, layout.template((), 1)
        self._template[self._machine.clock_row("last_tick")] = NEVER
        movers = range(len(layout.movers))
        self._template[[self._machine.body_row(i, field) for i in movers for field in ("onset", "onset_tick")]] = NEVER
        self.fields = (*FIELDS, *["spin"] * bool(layout.bodies["friction"][: len(movers)].any()))
        """A body's state. Spin is never seen, and matters only with friction."""
        self._rows = np.array([[self._machine.body_row(i, field) for field in self.fields] for i in movers])
        self.radii: Reals = layout.bodies["radius"][: len(movers)]

    def run(self, effects: Reals, states: Reals, ticks: Array, last: Array | None = None) -> Reals:
        """States by lane, body and field give those after each number of ticks: by stop, body, field and lane.

        A lane may stop early, at its `last` tick.
        """
        given = dict(zip(self._rows.ravel().tolist(), states.reshape(len(states), -1).T, strict=True))
        given |= {} if last is None else {self._machine.clock_row("last_tick"): last}
        vary = Variation(self._layout, self._machine, Start(self._template, given, len(states)))
        for law in self.setting.laws:
            values = law.values(effects).T
            if law.sort == "force":
                first, second = self._space.strengths(law, effects)
                vary.add_strength("_".join(law.about), (first + second) / 2)
                vary.add_strength("_".join(law.about), (first - second) / 2, "imbalance")
            elif law.sort == "roughness":
                vary.add_roughness(law.about[0], values[0])
            for axis in range(2) if law.sort == "pull" else ():
                vary.add_gravity(axis, values[axis])
            for name in self.setting.weighed(law) if law.sort == "mass" else ():
                vary.weigh(name, values[0])
        frames = self._machine.run(vary.start, ticks, self._rows.ravel(), np.float64).frames
        return np.asarray(frames.reshape(len(ticks), *self._rows.shape, len(states)))
