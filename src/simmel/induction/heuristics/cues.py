"""What a heuristic notices in each case."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.cases import Cases
from simmel.induction.structures.families import members

Truths = NDArray[np.bool_]


class Cues(NamedTuple):
    """Each is indexed [case, variable], except `prevents`, which is [cause, effect]. A missing value is no cue."""

    on: Truths
    switched_on: Truths
    came: Truths
    stayed_away: Truths
    prevents: Truths

    @classmethod
    def of(cls, theory: Assumptions, cases: Cases) -> "Cues":
        on, fixed, unknown = (members(masks, len(theory)) for masks in (cases.on, cases.fixed, cases.unknown))
        return cls(on, on & fixed, on & ~fixed, ~(on | fixed | unknown), theory.preventive == 1)
