"""The file of a theory over forces."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from simmel.core.errors import SimmelError
from simmel.core.schema import Fraction, Header, Name, NonNegative, Positive, Section

MOST_SCENES = 20
SORTS = ("attraction", "repulsion", "pull", "roughness")
"""The top of the hierarchy: the sorts of force that a world may have."""


class Exists(Section):
    """The prior probability that the world has each sort of force at all."""

    attraction: Fraction = 0.5
    repulsion: Fraction = 0.5
    pull: Fraction = 0.5
    roughness: Fraction = 0.5


class Scales(Section):
    """The prior SD of each strength, and of the log of a mass. The first three default to what suits the bodies."""

    force: Positive | None = None
    pull: Positive | None = None
    roughness: Positive | None = None
    mass: Annotated[NonNegative, Field(le=2)] = 0.7


class Senses(Section):
    """The SD of the error in each number of the table."""

    position: Positive
    velocity: Positive | None = None


class Description(Header):
    kind: Literal["theory"]
    over: Literal["forces"]
    scene: Any = None
    scenes: Annotated[dict[Name, Any], Field(max_length=MOST_SCENES)] = {}
    senses: Senses
    exists: Exists = Field(default_factory=Exists)
    applies: Annotated[Fraction, Field(gt=0, lt=1)] = 0.6
    """The chance that a sort of force which exists is at work in a given pair of kinds, patch or scene."""
    scales: Scales = Field(default_factory=Scales)
    horizon: Positive = 0.5
    data: Any = None

    @model_validator(mode="after")
    def _some_scene(self) -> Self:
        if (self.scene is None) == (not self.scenes):
            raise SimmelError("needs either a scene, or a table of scenes by name")
        return self
