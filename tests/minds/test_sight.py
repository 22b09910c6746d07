"""Visible shares against closed forms and against many rays, and what blocks the view."""

import numpy as np
import pytest

import simmel
from simmel.minds.knowing.sight import visible_share


def by_rays(opaque, eye, cell, side=150):
    """Clip the segment to each of a lattice of points in the cell against every opaque square."""
    offsets = (np.arange(side) + 0.5) / side - 0.5
    rays = np.stack(np.meshgrid(offsets + 1e-4, offsets + 3e-5), axis=-1).reshape(-1, 2) + cell - eye
    clear = np.ones(len(rays), bool)
    for y, x in np.argwhere(opaque):
        if (x, y) not in (eye, cell):
            times = (np.subtract((x, y), eye) + np.array([-0.5, 0.5])[:, None, None]) / rays
            clear &= np.maximum(times.min(axis=0).max(axis=1), 0) >= np.minimum(times.max(axis=0).min(axis=1), 1)
    return clear.mean()


@pytest.mark.parametrize("seed", range(12))
def test_shares_agree_with_rays(seed):
    random = np.random.default_rng(seed)
    opaque, eye = random.random((6, 7)) < 0.2, (int(random.integers(7)), int(random.integers(6)))
    for cell in list(np.ndindex(7, 6))[seed % 3 :: 3]:
        assert visible_share(opaque, eye, cell) == pytest.approx(by_rays(opaque, eye, cell), abs=0.006)


def test_a_corner_leaves_a_triangle():
    opaque = np.zeros((5, 15), bool)
    opaque[2, 1:14] = True
    assert [visible_share(opaque, (x, 4), (14, 0)) for x in (12, 13, 14)] == pytest.approx([0, 1 / 6, 1])


def test_nothing_is_seen_between_walls_that_touch():
    assert visible_share(np.array([[False, True], [True, False]]), (0, 0), (1, 1)) == 0


def peering(between, **more):
    return simmel.load(
        {
            "kind": "agent",
            "map": f"GkS{between}P",
            "legend": {"w": {"type": "glass"}, "d": {"type": "door"}, "k": {"type": "key"}, "c": {"type": "thing"}},
            "worlds": {"full": {"P": "c"}, "bare": {"P": "."}},
            "world": "full",
            "knows": False,
            "goals": ["G"],
        }
        | more
    )


@pytest.mark.parametrize(
    ("between", "more", "belief"),
    [(".", {}, 1), ("w", {}, 1), ("#", {}, 0.5), ("d", {}, 0.5), (".", {"sight": 1.9}, 0.5), (".", {"sight": 2}, 1)],
)
def test_walls_shut_doors_and_distance_hide(between, more, belief):
    assert simmel.predict(peering(between, **more), "belief_now.full").mean == belief


def test_opening_a_door_shows_what_is_behind_it():
    assert simmel.predict(peering("d"), "belief_now.full", path="left right unlock-right").mean == 1
