"""What can be read from a still picture of a tower: the rivals of simulation. Lengths are in the scene's units."""

import numpy as np

from simmel.core.model import Model
from simmel.physics.format.shapes import bounds
from simmel.physics.format.support import resting_on
from simmel.towers.blocks import upright


def features(scene: Model) -> dict[str, float]:
    """Of the movable bodies together. Their base is those that rest on something fixed, or else the lowest one.

    Returns:
        blocks: how many there are.
        height: from the lowest point to the highest.
        top_heaviness: the height of the centre of mass, as a share of that.
        lean: how far sideways the centre of mass is from the middle of the base.
        overhang: how far the furthest point sticks out beyond the base, along an axis.
    """
    layout = upright(scene)
    blocks = layout.movers
    grounded = [upper for upper, lower in layout.supports if lower not in blocks]
    base = grounded or [min(blocks, key=lambda name: layout.centre(name)[-1])]
    (low, high), (base_low, base_high) = (
        bounds([piece for name in group for piece in layout.placed(name)]) for group in (blocks, base)
    )
    centre = np.average([layout.centre(name) for name in blocks], axis=0, weights=list(map(layout.mass, blocks)))
    return {
        "blocks": len(blocks),
        "height": float((high - low)[-1]),
        "top_heaviness": float(((centre - low) / (high - low))[-1]),
        "lean": float(np.linalg.norm((centre - (base_low + base_high) / 2)[:-1])),
        "overhang": float(np.maximum(high - base_high, base_low - low)[:-1].max()),
    }


def block_features(scene: Model) -> dict[str, dict[str, float]]:
    """Of each movable body.

    Returns:
        elevation: the height of its centre above the tower's lowest point.
        eccentricity: how far sideways its centre is from the mean of all centres.
        higher: how many others have their centres above its own.
        carried: how many rest on it, directly or through others.
    """
    layout = upright(scene)
    pairs, centres = layout.supports, {name: layout.centre(name) for name in layout.description.movers}
    ground = bounds([piece for name in centres for piece in layout.placed(name)])[0][-1]
    every = np.array(list(centres.values()))
    return {
        name: {
            "elevation": float(centre[-1] - ground),
            "eccentricity": float(np.linalg.norm((centre - every.mean(axis=0))[:-1])),
            "higher": int((every[:, -1] > centre[-1] + layout.smallest_size / 10).sum()),
            "carried": len(resting_on(pairs, [name])),
        }
        for name, centre in centres.items()
    }
