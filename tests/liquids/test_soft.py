"""Ropes and soft bodies against closed forms."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

import simmel
from tests.liquids.building import FLOOR, value

V = [[-0.5, 0], [0, -0.5], [0.5, 0]]


def load(duration, **more):
    return simmel.load({"kind": "scene", "gravity": [0, -10], "duration": duration} | more)


def rope(**more):
    return {"rope": {"path": V, "beads": 12, "mass": 0.1, "stiffness": 100, "damping": 5} | more}


def test_a_rope_hangs_as_a_catenary():
    x, y = simmel.simulate(load(3, ropes=rope())).positions[-1].T
    a = brentq(lambda a: 2 * a * math.sinh(0.5 / a) - math.sqrt(2), 0.1, 10)
    assert y == pytest.approx(a * (np.cosh(x / a) - math.cosh(0.5 / a)), abs=0.012)


def test_a_weight_stretches_a_rope_by_hookes_law_and_falls_without_it():
    bodies = {"bob": {"circle": 0.1, "position": [0, -1.1], "mass": 0.3, "damping": 10}}
    model = load(2, ropes=rope(path=[[0, 0], [0, -1]], beads=5, tied=[True, "bob"]), bodies=bodies)
    assert value(model, "-1.1 - bob.y") == pytest.approx((3 + 1 / 2) / 100, rel=0.02)
    assert value(model, "-1.1 - bob.y", do={"rope.stiffness": 50}) == pytest.approx((3 + 1 / 2) / 50, rel=0.02)
    for cut in ("rope", "rope_link_3"):
        assert simmel.counterfactual(model, "bob.y < -2", remove=cut).probability == 1


def jelly(**more):
    return {"jelly": {"box": [0.4, 0.8], "position": [0, 0.39], "beads": [4, 8], "mass": 0.32, "stiffness": 400} | more}


def test_a_soft_block_sags_as_an_elastic_column():
    model = load(1, soft_bodies=jelly(damping=30), bodies={"floor": FLOOR | {"friction": 0}})
    squeeze = 10 / 400 * (0.75**2 - 0.05**2) / 2  # density x gravity / modulus x the integral of the depth
    assert value(model, "0.7 - (jelly_2_8.y - jelly_2_1.y)") == pytest.approx(squeeze, rel=0.05)


def test_a_soft_block_rings_with_the_period_of_a_bar():
    clip = simmel.simulate(load(0.5, soft_bodies=jelly(loss=0.02), bodies={"floor": FLOOR | {"friction": 0}}))
    heights = clip.positions[:, :, 1].mean(axis=1)
    downwards = clip.times[1:][np.diff(np.sign(heights - heights.mean())) < 0]
    assert np.diff(downwards).mean() == pytest.approx(4 * 0.75 / math.sqrt(400), rel=0.05)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"ropes": rope(beads=10**6)}, r"ropes\.rope\.beads"),
        ({"ropes": rope(tied=[True, "nobody"])}, "nobody"),
        ({"ropes": rope(path=[[0, 0], [0, 0]])}, "must differ"),
        ({"ropes": rope(), "bodies": {"rope_1": FLOOR}}, "already used"),
        ({"soft_bodies": jelly(beads=[8, 2])}, "about square"),
        ({"soft_bodies": jelly(), "gravity": [0, 0, -10]}, "is 2D"),
    ],
)
def test_bad_tables_are_refused(tables, message):
    with pytest.raises(simmel.SimmelError, match=message):
        load(1, **tables)


def test_a_single_bead_cannot_be_set():
    with pytest.raises(simmel.SimmelError, match="part of a rope"):
        simmel.predict(load(1, ropes=rope()), "rope_1.y", do={"rope_1.x": 0})
