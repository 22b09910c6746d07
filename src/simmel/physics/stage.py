"""A scene's content, checked and packed."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar

from simmel.core.errors import located
from simmel.core.schema import validated
from simmel.physics.format.description import Description
from simmel.physics.interventions.edits import edited
from simmel.physics.interventions.placing import check_placement, tool_pieces, without_placement
from simmel.physics.outcomes.terms import Outcomes
from simmel.physics.packing import Layout
from simmel.physics.uncertainty.priors import Hidden


class Stage:
    """One arrangement of a scene: the file as it stands, or as `do` has edited it."""

    schema: ClassVar[type[Description]] = Description
    reader: ClassVar[type[Outcomes]] = Outcomes
    packer: ClassVar[type[Layout]] = Layout
    runner: ClassVar[Any] = None
    """The class of its worlds, if they are not plain ones."""

    def __init__(self, content: Mapping[str, Any], *, at_start: bool = True) -> None:
        content, placement = without_placement(content)
        self.content = content
        self.description = validated(self.schema, content)
        self.outcomes = self.reader(self.description)
        self.layout = self.packer(self.description)
        self.layout.check_length()
        for tool in self.description.tools:
            tool_pieces(self.description, tool)
        if placement:
            check_placement(self.layout, placement)
        if at_start and self.description.overlaps == "refuse":
            self.layout.check_overlaps()

    @functools.cached_property
    def hidden(self) -> Hidden:
        return Hidden(self.content, self.layout)

    @property
    def certain(self) -> dict[str, float]:
        """The parameters that have no prior."""
        scene = self.description
        return {name: value for name, value in scene.parameters.items() if name not in scene.priors}

    def edited(self, do: Mapping[str, Any], *, at_start: bool = True) -> "Stage":
        """The stage with these values set. Later in a run the bodies have moved, so overlaps are not checked."""
        if not do:
            return self
        with located("do"):
            return type(self)(edited(self.content, self.description, do), at_start=at_start)
