"""A model kind written against the protocol alone: switches, and a lamp wired to them.

Each switch is on with chance `ON`. Removing one turns it off, a slight change dims it, and a moderate change breaks it
with chance `BREAKS`. In fine grain the outcome is the lamp together with the current through the switches in use.
"""

from dataclasses import dataclass

import numpy as np

from simmel import Intervention
from simmel.core import randomness
from simmel.core.errors import unknown
from simmel.core.estimates import Draws
from simmel.core.expressions import parse

ON, BREAKS = 0.6, 0.25
SWITCHES = ("A", "B", "C")


def check(names, valid=(*SWITCHES, "lamp")):
    for name in set(names) - set(valid):
        raise unknown("variable", name, valid)


@dataclass(frozen=True)
class Lamp:
    wiring: str
    kind, source, target = "lamp", None, "lamp"

    def run(self, intervention, seed, samples):
        check([*intervention.do, *intervention.remove, *intervention.change])
        values = {name: 1.0 * (randomness.uniform(seed, name, samples) < ON) for name in SWITCHES}
        for name in intervention.change:
            holds = randomness.uniform(seed, f"change/{name}", samples) > BREAKS
            values[name] *= 0.99 if intervention.amount == "slight" else holds
        forced = {**intervention.do, **dict.fromkeys(intervention.remove, False)}
        forced = {name: np.full(len(samples), value) for name, value in forced.items()}
        values |= forced
        current = sum(values[term.name] for term in parse(self.wiring).terms)
        values = {name: value > 0 for name, value in values.items()}
        return {"lamp": read(self.wiring, values), "current": current} | values

    def forecast(self, target, see, intervention):
        return Sampled(self, see, intervention, intervention, lambda _, world: read(target, world))

    def situation(self, see, assume):
        return Seen(self, see)


def read(text, world):
    check(term.name for term in parse(text).terms)
    return parse(text).evaluate(lambda term: world[term.name])


@dataclass(frozen=True)
class Seen:
    lamp: Lamp
    see: dict

    def imagine(self, target, intervention):
        return Sampled(self.lamp, self.see, Intervention(), intervention, lambda _, world: read(target, world))

    def contrast(self, target, intervention, grain):
        def differs(actual, imagined):
            finely = (actual["current"] != imagined["current"]) & (grain == "fine")
            return (read(target, actual) != read(target, imagined)) | finely

        return Sampled(self.lamp, self.see, Intervention(), intervention, differs)

    def causes(self, target):
        return list(SWITCHES)

    def check_causes(self, names):
        check(names, SWITCHES)


@dataclass(frozen=True)
class Sampled:
    lamp: Lamp
    see: dict
    observed: Intervention
    imagined: Intervention
    value: object
    chunk = 10_000

    def solve(self, sampling):
        return None

    def sample(self, seed, samples):
        observed, imagined = (self.lamp.run(world, seed, samples) for world in (self.observed, self.imagined))
        agrees = np.ones(len(samples), bool)
        for text, seen in self.see.items():
            agrees &= read(text, observed) == seen
        return Draws(self.value(observed, imagined), np.where(agrees, 0, -np.inf))
