import pytest

import simmel
from tests.scenes.building import ball, chain, scene, wall


@pytest.mark.parametrize("key", ["mass", "density", "damping"])
def test_a_fixed_body_refuses_what_only_motion_uses(key):
    with pytest.raises(simmel.SimmelError, match=f"bodies.W: a fixed body .* {key}"):
        scene({"A": ball(0), "W": wall(100, 0, 10, 10, **{key: 2})})
    with pytest.raises(simmel.SimmelError, match=f"bodies.W: a fixed body .* {key}"):
        simmel.predict(scene({"A": ball(0), "W": wall(100, 0, 10, 10)}), "A.x", do={f"W.{key}": 2})


def test_a_body_with_a_mass_can_still_be_fixed_by_an_intervention():
    model = scene({"A": ball(0, vx=100), "B": ball(100, vy=1, mass=2)})
    assert simmel.predict(model, "A.vx", do={"B.fixed": True}).mean == pytest.approx(-100)
    with pytest.raises(simmel.SimmelError, match="a fixed body"):
        simmel.predict(model, "A.vx", do={"B.mass": 3, "B.fixed": True})


def test_a_bad_colour_is_refused_at_load():
    with pytest.raises(simmel.SimmelError, match=r"bodies\.A\.color: .*did you mean 'tomato'"):
        scene({"A": ball(0, color="tomatoe")})


@pytest.mark.parametrize("query", [simmel.predict, simmel.counterfactual, simmel.explain])
def test_seeing_an_absurd_number_is_refused(query):
    with pytest.raises(simmel.SimmelError, match=r"see: E\.x"):
        query(simmel.load(chain(noise={})), see={"E.x": 10**400})
