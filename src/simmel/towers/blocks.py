"""What every question about a tower needs of its scene."""

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.model import Model
from simmel.physics.counterfactuals.watched import WatchedClip
from simmel.physics.packing import Layout
from simmel.physics.scene import Scene


def under_gravity(model: Model) -> Scene:
    if not isinstance(model, Scene):
        raise SimmelError(f"expected a scene, not {brief(model)}; make one with simmel.load")
    if not any(model.description.gravity):
        with located(model.source):
            raise SimmelError("gravity: is zero, so nothing can fall")
    return model


def upright(model: Model) -> Layout:
    """The layout of a scene in which the last axis is up."""
    scene = under_gravity(model)
    *sideways, vertical = scene.description.gravity
    if any(sideways) or vertical > 0:
        with located(scene.source):
            raise SimmelError(f"gravity: must point down the last axis, not {brief([*sideways, vertical])}")
    return scene.stage.layout


def actual_clip(scene: Scene) -> WatchedClip:
    if scene.priors:
        raise SimmelError("priors: they leave the actual clip open; ask counterfactual for share_fell() instead")
    return WatchedClip(scene.stage, scene.recording, {})


def fall_terms(scene: Scene, blocks: list[str], into: str | None) -> list[str]:
    """For each block, the expression that says whether it fell."""
    if into is not None and into not in scene.description.regions:
        with located("into"):
            raise unknown("region", into, scene.description.regions)
    return [f"fell({block})" if into is None else f"entered({block}, {into})" for block in blocks]
