"""The protocol of a model that can be followed through time by a particle filter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from simmel.core.estimates import Estimate
from simmel.core.interventions import Intervention
from simmel.core.model import Evidence, Quantity, Sampling

Curves = dict[str, list[float | None]]
"""A number for each moment, by name. None stands for one that has no value."""


class Violation(NamedTuple):
    """Something that was seen and that nothing could explain, in words."""

    time: float
    what: str


class Followed(NamedTuple):
    """Beliefs before anything is seen, and then after each moment at which something is.

    Attributes:
        final: each target's last estimate, and the quantity that `posterior` gives for it.
        timeline: by target, the probability of each value; or if it is continuous, its `mean`, `sd`, `low` and `high`.
        places: the same for where each body is at that moment, as `ball.x`.
        seen: what was measured of those places, as pairs of a time and a value.
    """

    times: list[float]
    final: Mapping[str, tuple[Estimate, Quantity]]
    timeline: Mapping[str, Curves]
    places: Mapping[str, Curves]
    seen: Mapping[str, Sequence[tuple[float, float]]]
    surprise: list[float]
    violations: Sequence[Violation]


class Followable(Protocol):
    def follow(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention, sampling: Sampling, moves: int
    ) -> Followed:
        """Take the evidence in order of time, with as many particles as `sampling` has samples."""
