import math

import numpy as np
import pytest
from scipy.stats import norm

import simmel
from simmel.physics.outcomes.tracks import tracks
from tests.scenes.building import ball, chain, scene, summary, wall

NOISE = {"heading": 8}


def test_bodies_follow_their_actual_paths_until_influence_reaches_them():
    model = simmel.load(chain())
    actual, imagined = simmel.simulate(model), simmel.counterfactual(model, do={"B.mass": 315})
    paths = tracks(imagined.quantity.world, samples=range(20)).states[..., :2]
    strayed = (np.abs(paths - actual.positions) > 1e-9).any(axis=(0, 3))
    since = {name: actual.times[column].min(initial=9) for name, column in zip(actual.bodies, strayed.T, strict=True)}
    assert since == pytest.approx({"B": 0, "A": 0.8, "E": 1.6, "Z": 9}, abs=0.05)


def test_noise_starts_at_the_contact_that_did_not_happen():
    """Heading diffuses from 1 s on, so the sideways SD after 3 s more is speed * sigma * sqrt(t^3 / 3)."""
    model = scene({"E": ball(0, vx=100), "A": ball(100, -120, vy=100)}, noise={"heading": 2})
    answer = simmel.counterfactual(model, "E.y", remove="A", samples=10_000)
    assert simmel.simulate(model).event_times == pytest.approx([1])
    assert answer.sd == pytest.approx(100 * math.radians(2) * 3, rel=0.04)


def test_influence_passes_neither_through_fixed_bodies_nor_back_in_time():
    bodies = {"A": ball(50, 300, vx=100), "E": ball(0, vx=100), "side": wall(200, 0, 20, 2000)}
    model = scene(bodies, noise=NOISE)
    assert summary(simmel.counterfactual(model, "E.y", remove="A")) == (0, 0)
    assert simmel.counterfactual(model, "E.y", remove="side").sd > 10
    assert summary(simmel.counterfactual(simmel.load(chain()), "B.x", remove="E")) == pytest.approx((80, 0))


def test_a_chain_under_both_definitions():
    """Without A, B may still knock E through. That one chance is B's sufficiency, and what A's whether lacks."""
    for definition in ("2017", "2021"):
        answer = simmel.explain(simmel.load(chain()), definition=definition)
        assert answer.verb == "caused" and list(answer.causes) == ["B", "A", "Z"]
        assert [answer["B"][aspect] for aspect in ("difference", "whether", "how")] == [1, 1, 1]
        assert answer["A"]["sufficient"] == 0 and 0 < answer["A"]["whether"] < 1
        assert answer["B"]["sufficient"] == pytest.approx(1 - answer["A"]["whether"])
        assert answer["Z"]["score"] == answer["Z"]["how"] == 0


def test_the_definitions_differ_on_a_ball_that_only_hurries_things_along():
    model = scene({"A": ball(-50, vx=200), "E": ball(0, vx=100)}, target="E.x > 300")
    earlier, later = (simmel.explain(model, definition=definition)["A"] for definition in ("2017", "2021"))
    assert list(earlier.values())[:5] == [1, 0, 1, 1, 1]
    assert list(later.values())[:5] == [1, 0, 1, 0, 0]


def test_prevention():
    model = scene({"E": ball(0, vx=100), "A": ball(150)}, noise={"heading": 1}, target="E.x > 300")
    answer = simmel.explain(model)
    assert (answer.verb, answer.outcome, answer["A"]["score"]) == ("prevented", "false", 100)
    assert str(answer).startswith("What prevented")


def test_a_fixed_body_is_judged_when_named():
    model = scene({"E": ball(0, vx=100), "brick": wall(150, 0, 20, 90), "idle": wall(0, 99, 9, 9)}, target="E.x > 300")
    answer = simmel.explain(model, candidates=["brick", "idle"])
    assert (answer["brick"]["whether"], answer["brick"]["how"], answer["idle"]["score"]) == (1, 1, 0)
    with pytest.raises(simmel.SimmelError, match="say which"):
        simmel.explain(model)


def test_robustness_against_a_closed_form():
    """A moderate change has an SD of a third of the radius. The other ball is 4 px from blocking E's path."""
    model = scene({"A": ball(-50, vx=100), "E": ball(0), "B": ball(200, 24)}, target="E.vx > 99.999")
    answer = simmel.explain(model, candidates="A", samples=10_000)
    assert answer["A"]["robust"] == pytest.approx(norm.cdf(4 / (10 / 3)), abs=0.012)


def test_pixels_or_metres():
    def in_units(unit):
        content = chain(parameters={"unit": unit}, outcomes={"through": "E.x > 300 * unit and abs(E.y) < 60 * unit"})
        for body in content["bodies"].values():
            body |= {key: np.multiply(value, unit).tolist() for key, value in body.items()}
        model = simmel.load(content)
        causes = simmel.explain(model).causes.values()
        return [simmel.predict(model).probability, *(value for row in causes for value in list(row.values())[:5])]

    for unit in (0.001, 1000):
        assert in_units(unit) == pytest.approx(in_units(1), abs=0.01)


MISS = scene({"A": ball(0, vx="pace"), "B": ball(200, 50)}, parameters={"pace": 100}, noise=NOISE)


@pytest.mark.parametrize(
    ("target", "quantity", "change"),
    [
        ("touched(A, B)", "A.heading", math.degrees(math.atan2(50, 200) - math.asin(20 / math.hypot(200, 50)))),
        ("touched(A, B)", "B.y", -30),
        ("A.x > 300", "pace", -25),
        ("A.x > 300", "duration", -1),
        ("A.x > 500", "A.speed", 25),
    ],
)
def test_almost(target, quantity, change):
    answer = simmel.almost(MISS, target, quantity=quantity, steps=40)
    assert answer.to_dict()["change"] == pytest.approx(change, rel=1e-5)
    assert quantity in str(answer)


def test_almost_says_when_nothing_in_range_flips_the_outcome():
    assert simmel.almost(MISS, "touched(A, B)", quantity="B.y", within=29, steps=10).change is None
    with pytest.raises(simmel.SimmelError, match=r"did you mean 'A\.heading'"):
        simmel.almost(MISS, "touched(A, B)", quantity="A.headng")


@pytest.mark.parametrize("ask", [simmel.explain, lambda *both: simmel.almost(*both, quantity="B.y")])
def test_a_continuous_target_has_no_outcome(ask):
    with pytest.raises(simmel.SimmelError, match="continuous"):
        ask(MISS, "A.x")
