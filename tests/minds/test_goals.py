"""Goal inference: the contract, the classic contrasts, long paths, and sampled traits."""

import math

import numpy as np
import pytest

import simmel

ROOM = {"kind": "agent", "map": "A...B\n.##..\n..S..", "goals": ["A", "B"]}
HALL = {"kind": "agent", "map": "A.....S.....B", "goals": ["A", "B"]}


def agent(content, **more):
    return simmel.load(content | more)


def test_the_defaults_are_a_softmax_over_least_costs():
    # From the start, A is 3 away after left and 5 after right; B is 5 and 3. From there: 2 or 4, and 6 or 4.
    toward, away = 1 / (1 + math.exp(-2)), 1 / (1 + math.exp(2))
    answer = simmel.infer(agent(ROOM), path=["left", "left"])
    assert answer.to_dict()["posterior"]["goal"]["A"] == pytest.approx(toward**2 / (toward**2 + away**2))
    assert answer.timeline["goal"]["A"][:2] == pytest.approx([0.5, toward])


def test_an_agent_stops_at_its_goal_and_walks_over_other_places():
    line = agent(HALL, map="SA.B")
    assert simmel.infer(line, path="right right").posterior["goal"] == {"A": 0, "B": 1}
    assert simmel.predict(line, "next", {"goal": "A"}, path="right")["nothing"] == 1


def test_a_goal_out_of_reach_has_no_probability():
    assert simmel.infer(agent(HALL, map="A#S.B"), path="right").timeline["goal"] == {"A": [0, 0], "B": [1, 1]}


def test_a_gap_in_the_wall_rules_out_the_goal_behind_it():
    solid, gap = (simmel.infer(simmel.example(name)).timeline["goal"] for name in ("wall", "wall-with-gap"))
    assert simmel.example("wall").path == simmel.example("wall-with-gap").path
    assert solid["C"][3] < 0.01 and gap["C"][3] < 0.01
    assert solid["A"][3:10] == pytest.approx(solid["B"][3:10], abs=0.02)
    assert solid["A"][10] > 0.95
    assert max(gap["B"][3:]) < 0.01


def test_an_intended_outcome_survives_changes_to_the_world_and_an_accident_does_not():
    intended, accident = simmel.example("intended"), simmel.example("accident")
    assert simmel.predict(intended).probability == simmel.predict(accident).probability == 1
    assert simmel.counterfactual(intended, remove="W").probability == pytest.approx(1)
    assert simmel.counterfactual(accident, remove="W").probability < 0.01
    meant, chanced = simmel.explain(intended), simmel.explain(accident)
    assert meant["goal"]["robust"] == pytest.approx(1) and meant["goal"]["sufficient"] == pytest.approx(1)
    assert chanced["goal"]["sufficient"] < 0.01 and chanced["W"]["whether"] > 0.99 > 0.01 > meant["W"]["whether"]


def test_a_path_of_thousands_of_steps_does_not_underflow():
    pacing, p = ["left", "right"] * 3000 + ["left"], 1 / (1 + math.exp(-2))
    assert simmel.infer(agent(HALL), path=pacing).posterior["goal"]["A"] == pytest.approx(p)
    assert simmel.predict(agent(HALL, horizon=7000), "at(A)", path=pacing).probability == pytest.approx(p)


def test_a_path_longer_than_the_usual_horizon_still_has_a_future():
    assert simmel.predict(agent(HALL), "arrived", path=["left", "right"] * 1000).probability == pytest.approx(1)


def test_a_move_whose_probability_rounds_to_zero_can_be_replayed():
    assert simmel.predict(agent(HALL, beta=1000), "move(2)", path="left right left")["right"] == 1


@pytest.mark.parametrize(
    ("more", "path"),
    [
        ({"switch": 0.05, "beta": 2}, (["left"] * 5 + ["right"] * 10 + ["left"] * 5) * 10),
        ({"map": "A..S.g.B", "legend": {"g": {"type": "gate", "flip": 0.3}}}, ["right", "right", "left", "left"] * 30),
    ],
    ids=["a changing goal", "hidden chance"],
)
def test_samples_keep_their_worth_on_a_long_path(more, path):
    exact, sampled = (
        simmel.counterfactual(agent(HALL, **more), f"move({len(path)})", do={"beta": 0.9}, path=path, method=method)
        for method in ("exact", "sampling")
    )
    assert sampled.estimate.effective_samples == pytest.approx(1000)
    assert sampled.distribution == pytest.approx(exact.distribution, abs=0.06)


def test_the_expected_steps_of_a_random_walk():
    # Reflected at one end of a line, from n cells away: n squared.
    walk = agent(HALL, map="S.....A", goals=["A"], beta=0, horizon=10_000)
    answer = simmel.predict(walk, "steps")
    assert answer.estimate.is_exact and answer.mean == pytest.approx(36)


def test_evidence_about_an_unlikely_goal_is_followed_to_the_end():
    hall = agent(HALL, map="A.S" + "." * 60 + "B", goals={"A": 1, "B": 1e-30}, beta=3)
    assert simmel.predict(hall, "at(B)", {"goal": "B"}).probability == pytest.approx(1)


def test_the_timeline_with_sampled_traits_ends_at_the_posterior_and_follows_a_fine_grid():
    path, more = "left right right right", {"switch": 0.1, "slip": [0, 0.5]}
    sampled = simmel.infer(agent(ROOM, beta={"uniform": [0, 3]}, **more), path=path, samples=20_000)
    grid = simmel.infer(agent(ROOM, beta=np.arange(0.005, 3, 0.01), **more), path=path)
    assert list(sampled.timeline) == ["goal", "slip"]
    for name, lines in sampled.timeline.items():
        assert {value: line[-1] for value, line in lines.items()} == pytest.approx(sampled.posterior[name])
        for value, line in lines.items():
            assert line == pytest.approx(grid.timeline[name][value], abs=0.025)


@pytest.mark.parametrize(("betas", "names"), [([0.5, 2], ["0.5", "2.0"]), ([1, 2], ["1", "2"])])
@pytest.mark.parametrize("method", ["exact", "sampling"])
@pytest.mark.parametrize("see", [{}, {"goal": "A"}, {"at(A)": True}])
def test_a_listed_trait_has_the_same_values_by_every_route(betas, names, method, see):
    posterior = simmel.infer(agent(ROOM, beta=betas), "beta", see, "left", method=method).posterior["beta"]
    assert list(posterior) == names and sum(posterior.values()) == pytest.approx(1)


def test_a_sample_whose_traits_rule_the_path_out_has_no_weight():
    stalling = agent(HALL, goals=["A"], map="AS#B", stall={"uniform": [0, 1], "zero": 0.5}, costs={"stay": 1e12})
    quantity = stalling.watching("stay").forecast("visited(A)", {}, simmel.Intervention())
    weights = np.concatenate([quantity.sample(0, range(n, n + 1)).log_weights for n in range(20)])
    assert weights.tolist() == quantity.sample(0, range(20)).log_weights.tolist()
    assert 0 < np.isfinite(weights).sum() < 20
