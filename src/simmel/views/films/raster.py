"""Painting flat convex patches into pixels, with a depth for each pixel that settles what hides what."""

import math
from typing import Any

import numpy as np

from simmel.core.compiling import entry_point, helper
from simmel.physics.engine.machine import Array

SOLID, VEIL, SHADE = range(3)
"""A solid hides what is behind it, and a veil tints that. A shade darkens only the surface that it lies on."""
ON = 0.05
"""Pixels: a depth this near to a surface's is on it."""

PATCH = np.dtype(
    [
        ("kind", np.int64),
        ("centre", float, 3),  # in pixels: to the right, down, and towards the eye
        ("reach", float),  # how far above and below the centre it may go
        ("slope", float, 2),  # of its depth, across the page
        ("rise", float),  # the most that its depth exceeds the centre's
        ("count", np.int64),
        ("slabs", float, (6, 4)),  # it is where low <= a x + b y <= high, from the centre, for each a, b, low, high
        ("radius", float),  # if it has one, it is round in the first two slabs, and a solid is a ball
        ("hole", float),  # the radius within which a round one is empty
        ("color", float, 3),
        ("opacity", float),
    ]
)


@helper
def _row(y: float, height: int) -> int:
    return int(min(max(0.0, y), float(height)))


@helper
def _span(patch: Any, y: float, left: float, right: float, margin: float) -> tuple[float, float]:
    """The part of a row that lies within all the slabs."""
    for slab in range(patch.count):
        a, along = patch.slabs[slab, 0], patch.slabs[slab, 1] * y
        low, high = patch.slabs[slab, 2] - margin - along, patch.slabs[slab, 3] + margin - along
        if abs(a) > 1e-9:
            left, right = max(left, min(low / a, high / a)), min(right, max(low / a, high / a))
        elif low > 0 or high < 0:
            right = left - 1
    return left, right


@helper
def _coverage(patch: Any, x: float, y: float) -> float:
    """The share of a pixel that the patch covers, by how far inside it the pixel's middle is."""
    inside, square = 0.5, 0.0
    for slab in range(patch.count):
        across = patch.slabs[slab, 0] * x + patch.slabs[slab, 1] * y
        inside = min(inside, across - patch.slabs[slab, 2], patch.slabs[slab, 3] - across)
        square += across * across * (slab < 2)
    if patch.radius:
        inside = min(inside, patch.radius - math.sqrt(square), math.sqrt(square) - patch.hole)
    return max(0.0, inside + 0.5)


@entry_point("the renderer")
def paint(pixels: Array, depths: Array, shaded: Array, light: Array, patches: Array) -> None:
    """In order: shades, then solids, then veils. The edges of solids are left jagged, for veils to outline.

    `shaded` is the picture as it would be in shadow, and `light` points to the sun.
    """
    height, width = depths.shape
    for patch in patches:
        left, top, near = patch.centre[0] - 0.5, patch.centre[1] - 0.5, patch.centre[2]
        kind, radius, across, rise = patch.kind, patch.radius, patch.slope[0], patch.rise
        red, green, blue = patch.color[0], patch.color[1], patch.color[2]
        for row in range(_row(top - patch.reach - 1, height), _row(top + patch.reach + 2, height)):
            y = row - top
            first, last = _span(patch, y, -left, width - 1 - left, 0.0 if kind == SOLID else 0.5)
            down = patch.slope[1] * y
            for column in range(math.ceil(first + left), int(last + left) + 1 if first <= last else 0):
                x, glow = column - left, 1.0
                depth = near + min(across * x + down, rise)
                if kind == SOLID:
                    if radius:
                        bulge = math.sqrt(radius * radius - x * x - y * y)  # not a number outside the ball
                        depth, glow = (
                            near + bulge,
                            0.85 + 0.35 * (light[0] * x + light[1] * y + light[2] * bulge) / radius,
                        )
                    if depth > depths[row, column]:
                        depths[row, column] = depth
                        pixels[row, column, 0] = min(255.0, red * glow)
                        pixels[row, column, 1] = min(255.0, green * glow)
                        pixels[row, column, 2] = min(255.0, blue * glow)
                elif depth > depths[row, column] - ON and (kind == VEIL or depth < depths[row, column] + ON):
                    share = patch.opacity * _coverage(patch, x, y)
                    for band in range(3):
                        color = patch.color[band] if kind == VEIL else float(shaded[row, column, band])
                        pixels[row, column, band] += share * (color - pixels[row, column, band]) + 0.5
