"""The drawer for scenes: what happened, and clouds of what might."""

import re
from collections.abc import Sequence
from typing import cast

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from simmel.core.model import Quantity
from simmel.physics.counterfactuals.with_priors import Mixture
from simmel.physics.evidence.posteriors import Posterior
from simmel.physics.outcomes.tracks import Tracks
from simmel.physics.world import World
from simmel.views.drawers import Key, Panel, Subject
from simmel.views.scenes.canvas import Canvas
from simmel.views.scenes.clouds import Cloud, SceneQuantity, cloud, world_of
from simmel.views.scenes.evidence import draw_clues
from simmel.views.scenes.framing import frame
from simmel.views.scenes.painter import Painter, starting_solids
from simmel.views.scenes.runs import Run, actual_run, run_of
from simmel.views.style import BLUE, legend, picture

_DIRECTION = re.compile(r"fall_direction\s*\([^()]*\)|\w+\.heading")


def draw(subject: Subject, panels: Sequence[Panel]) -> list[Artist]:
    """Draw each panel's world, all in one frame."""
    quantities = [cast(SceneQuantity, panel.quantity) for panel in panels]
    if world_of(quantities[0]).stage.description.substances:
        from simmel.views.scenes import liquids

        return liquids.draw(subject, panels)
    worlds = [starting_solids(world_of(quantity)) for quantity in quantities]
    scene, named = worlds[0].scene, [] if panels[0].parts else _named(subject, quantities[0])
    blocks = worlds[0].blocks() - {name for name in named if worlds[0].is_round(name)}
    keys = [panel.key or (_hidden_key if panel.parts else None) for panel in panels]
    as_it_was = panels[0].actual if keys[0] else quantities[0]
    actual = actual_run(world_of(cast(SceneQuantity, as_it_was))) if as_it_was else None
    clouds = [
        cloud(q, subject.sampling, blocks) if key else Cloud([], {}) for key, q in zip(keys, quantities, strict=True)
    ]
    view = frame(worlds, [*([actual] if actual else []), *(run for own in clouds for run in own.runs)], blocks)
    artists = _notes(clouds, as_it_was)
    for panel, key, quantity, solids, own in zip(panels, keys, quantities, worlds, clouds, strict=True):
        canvas = Canvas(panel.axes, view, scene.dimension, ticks=scene.view is None)
        painter = Painter(canvas, world_of(quantity), solids, blocks, named)
        entries = list(painter.imagined(own, key, actual) if key else painter.happened(cast(Run, actual)))
        if isinstance(quantity, Posterior):
            entries += draw_clues(canvas, solids, quantity.inquiry.trials[-1].clues, own.runs)
        artists = [*entries, *artists]
    return artists


def is_direction(subject: Subject, quantity: Quantity) -> bool:
    """Whether the target is a heading or the direction of a fall, by that name or another."""
    scene, text = world_of(cast(SceneQuantity, quantity)).stage.description, subject.target.partition("@")[0].strip()
    while text in scene.outcomes:
        text = scene.outcomes[text].strip()
    return bool(_DIRECTION.fullmatch(text))


def _named(subject: Subject, quantity: SceneQuantity) -> list[str]:
    """The movable bodies that the target names."""
    stage = world_of(quantity).stage
    asked = quantity.inquiry.asked[quantity.index] if isinstance(quantity, Posterior) else None
    expressions = asked.expressions if asked else [stage.outcomes.read(subject.target)]
    return [name for own in expressions for name in stage.outcomes.things_in(own) if name in stage.layout.movers]


def _hidden_key(_: str) -> Key:
    return Key("runs that fit the evidence", BLUE)


def _notes(clouds: Sequence[Cloud], actual: Quantity | None) -> list[Artist]:
    notes = [own.note for own in clouds if own.note]
    notes += [f"actual: the likeliest of {len(actual.parts)} clips"] if isinstance(actual, Mixture) else []
    return [Patch(visible=False, label=note) for note in notes]


def clip_figure(title: str, world: World, track: Tracks) -> Figure:
    """One run of a scene."""
    run, solids = run_of(world, track), starting_solids(world)
    view = frame([solids], [run], blocks := solids.blocks())
    width, height = view[1] - view[0]
    figure = picture(title, 7, 0.8 + 6.4 * min(height / width, 0.75))
    canvas = Canvas(figure.subplots(), view, solids.scene.dimension, ticks=True)
    legend(figure, list(Painter(canvas, world, solids, blocks).happened(run)))
    return figure
