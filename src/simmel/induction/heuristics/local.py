"""Local computations, after Fernbach and Sloman (2009): links are taken up one trial at a time, each on its own."""

import numpy as np

from simmel.core.priors import Reals
from simmel.core.running import progress
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.cases import Cases
from simmel.induction.heuristics.cues import Cues


def local_links(theory: Assumptions, cases: Cases, allowed: np.ndarray, uptake: float, revision: float) -> Reals:
    """The chance that each link is held after the last case.

    A case tests a link if its cause was switched on or, where the theory leaves only that direction, was on at all.
    """
    cues, held = Cues.of(theory, cases), np.zeros(allowed.shape)
    with progress("Links", allowed.sum()) as advance:
        for cause, effect in np.argwhere(allowed):
            tests = (cues.switched_on if allowed[effect, cause] else cues.on)[:, cause]
            came = cues.came[tests, effect]
            worked = (came != cues.prevents[cause, effect])[came | cues.stayed_away[tests, effect]]
            held[cause, effect] = _held(worked, uptake, revision)
            advance(1)
    return held


def _held(worked: np.ndarray, uptake: float, revision: float) -> float:
    """A link is held if some success took it up, and no later test changed anything."""
    unchanged = np.where(worked[::-1], 1 - uptake, 1 - revision)
    since = np.cumprod(np.append(1.0, unchanged))[:-1]
    return min(1.0, uptake * float(since @ worked[::-1]))
