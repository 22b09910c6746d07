"""Agents' plans against closed forms, and against a brute-force search."""

import itertools
import math

import numpy as np
import pytest

import simmel
from simmel.joint import runs
from tests.joint.building import errand, scripted

G = 10


def jumper(distance, height, mass, strength, scale=1):
    def scaled(*numbers):
        return [scale * number for number in numbers]

    return {
        "kind": "embodied",
        "duration": 1.0,
        "gravity": scaled(0, -G),
        "material": {"friction": 0},
        "bodies": {
            "A": {"circle": 0.02 * scale, "position": scaled(0, 0.02), "mass": mass},
            "wall": {"box": scaled(0.002, height), "position": scaled(distance, height / 2), "fixed": True},
            "ground": {"box": scaled(50, 1), "position": scaled(0, -0.5), "fixed": True},
        },
        "agents": {
            "A": {
                "strength": strength * scale,
                "directions": list(range(50, 76, 2)),
                "levels": 100,
                "goals": {"over": f"A.x > {distance * scale} and not touched(A, wall)"},
                "rewards": {"over": 100 * scale},
            }
        },
    }


@pytest.mark.parametrize(("distance", "height", "mass", "scale"), [(1, 0.5, 1, 1), (0.8, 1, 2.5, 1), (1, 0.5, 1, 300)])
def test_the_least_impulse_to_clear_a_barrier(distance, height, mass, scale):
    least = mass * math.sqrt(G * (height + math.hypot(distance, height)))
    model = simmel.load(jumper(distance, height, mass, 1.2 * least, scale))
    plan = simmel.efforts(model).plans["A"]["over"]
    assert least <= plan["effort"] / scale <= 1.02 * least
    aim = 45 + math.degrees(math.atan2(height, distance)) / 2
    assert simmel.predict(model, "A.aim").mean == pytest.approx(aim, abs=5)
    assert simmel.predict(model, "A.effort").mean == pytest.approx(plan["effort"])


def test_a_weak_agent_has_no_plan_and_stays_put():
    model = simmel.load(jumper(1, 0.5, 1, 0.98 * math.sqrt(G * (0.5 + math.hypot(1, 0.5)))))
    answer = simmel.efforts(model)
    assert answer.plans == {"A": {"over": None}} and "no plan" in str(answer)
    assert simmel.predict(model, "A.effort").mean == 0
    assert simmel.efforts(model, remove="wall").plans["A"]["over"]


def climber(degrees, reward, solver):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return {
        "kind": "embodied",
        "duration": 1.5,
        "gravity": [0, -G],
        "solver": solver,
        "material": {"friction": 0},
        "bodies": {
            "A": {"circle": 0.2, "position": [-0.7 * sin, 0.7 * cos], "mass": 2},
            "hill": {"box": [40, 1], "position": [0, 0], "angle": degrees, "fixed": True},
        },
        "regions": {"top": {"box": [2, 4], "position": [3 * cos, 3 * sin], "angle": degrees, "by": "centre"}},
        "agents": {
            "A": {
                "strength": 12,
                "directions": [degrees],
                "levels": 200,
                "goals": {"up": "entered(A, top)"},
                "rewards": {"up": reward},
            }
        },
    }


@pytest.mark.parametrize("solver", ["exact", "stepped"])
@pytest.mark.parametrize("degrees", [15, 40])
def test_an_agent_climbs_a_slope_only_if_the_reward_covers_the_impulse(degrees, solver):
    least = 2 * math.sqrt(2 * G * 2 * math.sin(math.radians(degrees)))
    keen, idle = (simmel.load(climber(degrees, share * least, solver)) for share in (1.03, 0.97))
    assert simmel.predict(keen, "A.effort").mean == pytest.approx(least, rel=0.015)
    assert simmel.predict(idle, "A.effort").mean == 0


def test_choices_are_a_softmax_of_reward_less_effort():
    weights = np.exp(0.7 * np.array([0, -1, -1, 4 - 2, -2]))
    answer = simmel.predict(simmel.load(errand(goal="east", beta=0.7)))
    assert answer.probability == pytest.approx(weights[3] / weights.sum())
    assert answer.to_dict()["method"] == "exact"


def test_sampling_agrees_with_summing_over_every_choice():
    model = simmel.load(errand(every=0.5, depth=2))
    exact, drawn = simmel.predict(model), model.forecast("won", {}, simmel.Intervention()).sample(0, range(4000))
    assert exact.to_dict()["method"] == "exact"
    assert drawn.values.mean() == pytest.approx(exact.probability, abs=0.025)


@pytest.mark.parametrize("until", [None, "A.x > 100"], ids=["in one leg", "tick by tick"])
def test_a_deep_plan_is_the_best_of_all_sequences(until):
    goal = {"goals": {"park": "-abs(A.x - 1.5) - abs(A.vx)"}, "goal": "park", "rewards": {"park": 5}}
    model = simmel.load(errand(every=0.5, depth=4, beta=None, **goal) | {"until": until})

    def utility(pushes):
        place = sum(push * (2 - 0.5 * turn) for turn, push in enumerate(pushes))
        return 5 * (-abs(place - 1.5) - abs(sum(pushes))) - sum(map(abs, pushes))

    best = max(map(utility, itertools.product(range(-2, 3), repeat=4)))
    assert simmel.predict(model, "5 * (-abs(A.x - 1.5) - abs(A.vx)) - A.effort").mean == pytest.approx(best)


@pytest.mark.parametrize("until", [None, "A.x > 99"])
def test_a_goal_may_be_about_the_agents_own_effort(until):
    content = errand(goals={"tire": "-9 * abs(A.effort - 3)"}, goal="tire", rewards={}, beta=None, every=1, depth=2)
    assert simmel.predict(simmel.load(content | {"until": until}), "A.effort").mean == pytest.approx(3)


def test_a_clip_is_planned_once_and_only_for_the_goal_of_the_moment(monkeypatch):
    asked, prospects = [], runs.prospects
    monkeypatch.setattr(runs, "prospects", lambda *given: asked.append(given[-1]) or prospects(*given))
    content = errand(goal="east", later={"west": 1}, every=0.5)
    simmel.simulate(simmel.load(content | {"regions": {"all": {"circle": 99, "position": [0, 0]}}}))
    assert asked == [["east"], ["east"], ["west"], ["west"]]


def test_only_an_agent_that_flies_can_push_in_the_air():
    content = jumper(5, 0.5, 1, 3)
    content["agents"]["A"] |= {"directions": [90], "levels": 1, "every": 0.1, "lookahead": 0.1}
    content["agents"]["A"]["goals"] = {"over": "A.y"}
    model = simmel.load(content)
    assert simmel.simulate(model).positions[:, 0, 1].max() == pytest.approx(0.02 + 3**2 / 2 / G, rel=0.02)
    assert simmel.predict(model, "A.effort", do={"A.flies": True}).mean == pytest.approx(30)


def test_an_agent_makes_something_happen_to_another_whose_script_it_foresees():
    content = errand(goals={"stop": "touched(A, B)"}, goal="stop", rewards={"stop": 9}, beta=None)
    content["bodies"]["B"] = {"circle": 0.2, "position": [-2, -1], "mass": 1}
    content["agents"]["B"] = {"moves": [{"wait": 0.5}, {"impulse": [0, 2]}]}
    model = simmel.load(content)
    assert simmel.predict(model, "A.push * cos(A.aim)").mean == pytest.approx(-2)
    assert simmel.counterfactual(model, "A.effort", remove="B").mean == 0


def test_routes_and_sight_go_round_walls():
    content = scripted([])
    content["bodies"]["wall"] = {"box": [1, 4], "position": [3, 0], "fixed": True}
    content["regions"] = {
        "far": {"circle": 0.1, "position": [6, 0]},
        "fog": {"box": [1, 1], "position": [0, 2], "occludes": True},
        "north": {"circle": 0.1, "position": [0, 4]},
    }
    model = simmel.load(content)
    assert simmel.predict(model, "route(A, far)").mean == pytest.approx(2 * math.hypot(2.3, 2.2) + 1.4)
    assert simmel.predict(model, "route(A, far)", remove="wall").mean == 6
    assert simmel.predict(model, "route(A, north) == 4 and sees(A, wall)").probability == 1
    assert simmel.predict(model, "sees(A, far) or sees(A, north)").probability == 0
    assert simmel.predict(model, "sees(A, far) and sees(A, north)", remove=["wall", "fog"]).probability == 1


def test_a_script_pays_for_starting_for_drag_and_for_stopping():
    moves = [{"wait": 0.5}, {"heading": 90, "speed": 2, "distance": 4}, {"hold": 0.2}]
    model = simmel.load(scripted(moves, damping=0.5))
    assert simmel.predict(model, "A.effort").mean == pytest.approx(3 * (2 + 0.5 * 4 + 2), rel=0.01)
    assert simmel.predict(model, "abs(A.y - 4.02) <= 0.021 and A.speed < 1e-12 and A.done").probability == 1


def test_until_ends_the_clip_and_the_effort():
    model = simmel.load(scripted([{"heading": 0, "speed": [1, 3], "distance": 4}], until="A.x > 2"))
    clip = simmel.simulate(model)
    assert clip.times[-1] == pytest.approx(2 * math.log(2), abs=0.04)
    assert simmel.predict(model, "A.effort").mean == pytest.approx(3 * 2, rel=0.02)


def test_wobble_starts_with_influence():
    content = scripted([{"impulse": [6, 0]}])
    content["bodies"] |= {name: {"circle": 0.2, "position": [2, y], "mass": 3} for name, y in (("B", 0), ("C", 9))}
    walking = {"moves": [{"wait": 1}, {"impulse": [0, 3]}], "wobble": 0.2}
    content["agents"] |= {"B": walking, "C": walking}
    model = simmel.load(content)
    assert simmel.counterfactual(model, "C.x", remove="A").sd == 0
    assert simmel.counterfactual(model, "B.aim", remove="A").sd == pytest.approx(math.degrees(0.2), rel=0.1)
    assert simmel.predict(model, "C.aim").sd == pytest.approx(math.degrees(0.2), rel=0.1)


def test_influence_follows_each_samples_own_actual_run():
    content = errand(goal="east")
    content["bodies"]["B"] = {"circle": 0.2, "position": [2.6, 0], "mass": 1}
    content["agents"]["A"]["goals"]["east"] = "touched(A, B)"
    content["agents"]["B"] = {"moves": [{"wait": 1.5}, {"impulse": [0, 1]}], "wobble": 0.2}
    model = simmel.load(content)
    met, missed = (simmel.counterfactual(model, "B.aim", {"touched(A, B)": seen}, remove="A") for seen in (True, False))
    assert met.sd > 8 and missed.sd == 0


def test_a_contact_lasts_across_pushes():
    content = scripted([{"heading": 0, "speed": 1, "distance": 9}], gravity=[0, -G], duration=0.5)
    content["bodies"]["ground"] = {"box": [40, 1], "position": [0, -0.7], "fixed": True}
    (event,) = simmel.simulate(simmel.load(content)).tracks.events
    assert (event.time, event.until) == pytest.approx((0, 0.5), abs=0.01)


@pytest.mark.parametrize("loss", ["harm", "blue.effort + moved(green) + fire.x"])
def test_actions_that_share_the_lanes_end_as_each_does_alone(loss):
    model = simmel.load(simmel.example("shove").stage.content | {"duration": 2.4})
    actions = [{"green.position": [450, 300 + y], "fire.vx": -vx} for y, vx in ((0, 0), (30, 0), (80, 20), (0, 3000))]
    batch = model.forecast_many(loss, [simmel.Intervention(own) for own in actions])
    alone = [simmel.predict(model, f"1.0 * ({loss})", do=own).mean for own in actions]
    assert batch.run(np.arange(4), 0, range(1))[:, 0].tolist() == pytest.approx(alone, abs=1e-9)
    assert simmel.plan(model, actions, loss).action.do == actions[np.argmin(alone)]


def test_a_push_that_was_tried_ends_as_it_does_when_run_again():
    model = simmel.example("barrier-jump")
    rehearsed = simmel.predict(model, "small.x + small.effort")
    again = simmel.predict(model, "small.x + small.effort", do={"small.lookahead": 2.0})
    assert (rehearsed.mean, rehearsed.sd) == pytest.approx((again.mean, again.sd))
