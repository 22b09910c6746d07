"""Containment against simulation, the choice between them, and the exemplar model."""

import numpy as np
import pandas as pd
import pytest

import simmel
from benchmarks.process import mass_judgments, tower_judgments
from simmel import process
from simmel.physics.engine.machine import Machine

CONTAINED = simmel.example("contained").stage.content


def changed(**sections):
    return simmel.load(CONTAINED | {key: CONTAINED.get(key, {}) | own for key, own in sections.items()})


@pytest.mark.parametrize(("gap", "verdict"), [(0, False), (30, False), (39, False), (40.5, None), (80, None)])
def test_a_gap_holds_only_a_ball_that_is_wider(gap, verdict):
    assert process.containment(simmel.example("contained"), do={"gap": gap}) is verdict


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        ("not escapes", True),
        ("ball.x < 460 and ball.y > 0", True),
        ("touched(ball, right) or stayed(ball, goal, 1)", False),
        ("time_entered(ball, goal) < 5", False),
        ("escapes and ball.speed > 1", False),
        ("escapes or ball.speed > 1", None),
        ("touched(ball, left)", None),
        ("ball.x < 300", None),
        ("ball.x", None),
    ],
)
def test_verdicts_carry_through_expressions(target, verdict):
    assert process.containment(simmel.example("contained"), target) is verdict


def test_every_way_out_is_respected():
    scene, port = simmel.example("contained"), {"circle": 30, "position": [300, 300]}
    assert process.containment(scene, remove="upper") is None
    assert process.containment(scene, do={"noise.position": 200}) is None
    assert process.containment(scene, do={"noise.size": 0.3}) is None
    assert process.containment(scene, do={"upper.fixed": False, "upper.box": [20, 170], "upper.y": 310}) is None
    assert process.containment(scene, do=simmel.Intervention(remove="upper", time=1)) is None
    assert process.containment(changed(priors={"gap": [10, 100]})) is None
    assert process.containment(changed(priors={"ball.radius": [5, 20]})) is None
    assert process.containment(changed(priors={"ball.mass": [1, 2]})) is False
    assert process.containment(changed(teleports={"port": port | {"exit": [550, 200]}})) is None
    assert process.containment(changed(teleports={"port": port | {"exit": [100, 300]}})) is False
    assert process.containment(simmel.example("tower-3d")) is None


def test_a_region_that_must_be_crossed_comes_first():
    scene = changed(parameters={"gap": 100}, regions={"door": {"box": [10, 30], "position": [450, 200]}})
    race = "time_entered(ball, goal) < time_entered(ball, door)"
    assert process.containment(scene, race) is False
    assert process.containment(scene, race, do={"gap": 120}) is None
    assert process.containment(scene, race, remove="door") is None
    assert process.containment(scene, race.replace("<", ">")) is None


def maze(seed, shape):
    random = np.random.default_rng(seed)
    walls = {name: CONTAINED["bodies"][name] for name in ("top", "bottom", "left", "right")}
    for n in range(4):
        sides, place = random.uniform((5, 200), (40, 500)), random.uniform((250, 100), (700, 300))
        walls[f"w{n}"] = {"box": sides, "position": place, "angle": random.uniform(-25, 25), "fixed": True}
    bodies = {
        name: shape(random.uniform(10, 30)) | {"position": [70, y], "velocity": random.uniform(-500, 500, 2)}
        for name, y in (("ball", 100), ("other", 300))
    }
    regions = {f"r{n}": {"circle": 30, "position": random.uniform((200, 0), (800, 400))} for n in range(4)}
    regions["gate"] = {"box": [20, 330], "position": random.uniform((200, 150), (500, 250))}
    return simmel.load(CONTAINED | {"bodies": walls | bodies, "regions": regions, "outcomes": {}, "target": None})


@pytest.mark.parametrize(
    ("shape", "mazes", "samples"), [(lambda r: {"circle": r}, 25, 200), (lambda r: {"box": [2 * r, r]}, 4, 16)]
)
def test_containment_never_contradicts_simulation(shape, mazes, samples):
    targets = [*(f"entered(ball, r{n})" for n in range(4)), "touched(ball, w3)", "ball.x > 600"]
    targets += [f"time_entered(ball, r{n}) < time_entered(ball, gate)" for n in range(4)]
    settled = 0
    for scene in (maze(seed, shape) for seed in range(mazes)):
        if denied := [target for target in targets if process.containment(scene, target) is False]:
            assert simmel.predict(scene, " or ".join(denied), samples=samples).probability == 0
        settled += len(denied)
    assert mazes < settled < mazes * len(targets)


def test_a_rule_runs_no_rollout(monkeypatch):
    scene = simmel.example("contained")
    wide = simmel.predict(process.with_rules(scene), do={"gap": 80})
    assert wide.probability == simmel.predict(scene, do={"gap": 80}).probability > 0.05
    monkeypatch.setattr(Machine, "run", None)
    assert simmel.predict(process.with_rules(scene)).to_dict()["method"] == "exact"
    answer = process.weigh(scene)
    assert (answer.used, answer.rollouts, answer.probability) == ("rule", 0, 0)


def test_costs_decide_the_way():
    scene = simmel.example("contained")
    assert process.weigh(scene, do={"duration": 0.1}).chosen == "simulation"
    assert process.weigh(scene, simulation_cost=1, rule_cost=1).chosen == "guess"
    assert process.weigh(scene, settles=0).chosen == "simulation"
    wide = process.weigh(scene, do={"gap": 80})
    assert (wide.chosen, wide.used, wide.rollouts) == ("rule", "simulation", 1)
    assert wide.probability == pytest.approx(simmel.predict(scene, do={"gap": 80}).probability)
    # A sample costs 0.08, and one is right two times in three where the walls settle nothing.
    assert wide.options["rule"].value == pytest.approx(0.5 + 0.5 * (2 / 3 - 0.08) - 0.01)


def test_exemplars_are_weighted_by_similarity():
    cases = pd.DataFrame(
        {"size": [1, 2, 4, 2], "hue": ["red", "red", "red", "blue"], "sinks": [False, True, True, False]}
    )
    memory, weights = process.exemplars(cases, width={"size": 1}), np.exp(-np.square([0.5, 0.5, 2.5]) / 2)
    answer = simmel.predict(memory, "sinks", {"size": 1.5, "hue": "red"})
    assert answer.probability == pytest.approx(weights[1:].sum() / weights.sum())
    assert list(simmel.infer(memory, see={"size": 1}).posterior) == ["hue", "sinks"]
    for options, message in [
        ({"see": {"size": 1, "hue": "green"}}, "like none of the 4"),
        ({"see": {"sise": 1}}, "did you mean 'size'"),
        ({"do": {"size": 1}}, "use see"),
    ]:
        with pytest.raises(simmel.SimmelError, match=message):
            simmel.predict(memory, "sinks", **options)


def test_many_exemplars_are_the_posterior():
    net, see = simmel.example("sprinkler"), {"wet": True}
    remembered = simmel.predict(process.exemplars(net, 20_000), "sprinkler", see)
    assert remembered.probability == pytest.approx(simmel.predict(net, "sprinkler", see).probability, abs=0.015)
    scene = simmel.example("unfolding-mass")
    found = simmel.infer(process.exemplars(scene, 20_000, {"B.x@2": 0.2}), see={"B.x@2": 6})["B.mass"]
    assert found.mean == pytest.approx(simmel.infer(scene, see={"B.x@2": 6}, samples=20_000)["B.mass"].mean, rel=0.02)


def test_fifty_exemplars_judge_mass_but_not_towers():
    mass, towers = mass_judgments(collisions=30, people=10), tower_judgments(towers=100)
    assert mass["50 exemplars"] > mass["simulation"] - 0.12 and mass["r with simulation"] > 0.85
    assert towers["50 exemplars"] < towers["simulation"] - 0.25
