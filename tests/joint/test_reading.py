"""Inverse planning against Bayes' rule by hand, and the shipped examples."""

import functools
import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from tests.joint.building import errand, scripted

NONE, EAST, WEST, FAR_EAST, FAR_WEST = range(5)


def policy(goal, reward=4, beta=1):
    met = np.array([0, 0, 0, 1, 0] if goal == "east" else [0, 0, 1, 0, 1])
    weights = np.exp(beta * (reward * met - np.array([0, 1, 1, 2, 2])))
    return weights / weights.sum()


def path(speed, until=2.0):
    return [{"time": time, "body": "A", "x": speed * time, "y": 0} for time in np.linspace(0, until, 5)]


def test_a_goal_is_inferred_from_a_path_or_an_outcome():
    model, (east, west) = simmel.load(errand()), map(policy, ("east", "west"))
    watched = simmel.infer(model, path=path(1))
    assert watched.posterior["A.goal"]["east"] == pytest.approx(east[EAST] / (east + west)[EAST])
    told = simmel.infer(model, see={"A.x < 0": True}).posterior["A.goal"]["west"]
    assert told == pytest.approx(west[[WEST, FAR_WEST]].sum() / (east + west)[[WEST, FAR_WEST]].sum())
    reading = simmel.intentions(model, path(1), switch=0)
    assert reading.to_dict()["posterior"]["A.goal"] == pytest.approx(watched.posterior["A.goal"])
    assert reading.agents["A"].surprise == pytest.approx(-np.log2((east + west)[EAST] / 2))


def test_a_continuous_reward_matches_quadrature():
    model = simmel.load(errand(goal="east", rewards={"east": {"uniform": [0, 6]}}))
    grid = np.linspace(0.005, 5.995, 600)
    expected = np.average(grid, weights=[policy("east", reward)[FAR_EAST] for reward in grid])
    found = simmel.infer(model, path=path(2), samples=4000)["reward(A, east)"]
    assert found.mean == pytest.approx(expected, abs=4 * found.standard_error)


def test_the_start_of_a_path_leaves_the_push_open():
    model = simmel.load(errand(goal="east") | {"senses": {"position": 0.1}})
    times = np.linspace(0.02, 0.08, 4)
    fits = np.exp([-(((speed - 1) * times / 0.1) ** 2).sum() / 2 for speed in (0, 1, -1, 2, -2)])
    expected = (fits * policy("east"))[FAR_EAST] / (fits @ policy("east"))
    assert simmel.predict(model, path=path(1, 0.08)).probability == pytest.approx(expected)


def test_whims_are_kept_whether_the_choice_was_watched_or_told():
    model, asked = simmel.load(errand(goal="east")), {"do": {"reward(A, east)": 2}, "samples": 6000}
    kept = policy("east", 2)[FAR_EAST] / policy("east")[FAR_EAST]  # a dearer choice is never newly taken
    assert simmel.counterfactual(model, path=path(2), **asked).probability == pytest.approx(kept, abs=0.03)
    assert simmel.counterfactual(model, see={"won": True}, **asked).probability == pytest.approx(kept, abs=0.03)


def test_earlier_episodes_multiply():
    earlier = [{"see": {"won": True}}, {"path": path(0), "do": {"A.beta": 2}}]
    model = simmel.load(errand(goal="east", rewards={"east": [1, 3]}) | {"earlier": earlier})
    low, high = (policy("east", reward)[FAR_EAST] * policy("east", reward, 2)[NONE] for reward in (1, 3))
    assert simmel.infer(model).posterior["reward(A, east)"]["1.0"] == pytest.approx(low / (low + high))


def test_a_path_that_no_push_explains_is_refused_until_it_is_said_to_be_rough():
    model = simmel.load(content := errand(cost={"uniform": [0, 1]}))
    for ask in (simmel.intentions, simmel.infer, functools.partial(simmel.counterfactual, remove="post")):
        with pytest.raises(simmel.SimmelError, match=r"no push fits it at 1 of 1 decisions.*position = 0\.21 "):
            ask(model, path=path(2.31))
    rough = simmel.load(content | {"senses": {"position": 0.21}})
    assert simmel.intentions(rough, path(2.31)).agents["A"].at(2)["east"] > 0.5


def test_a_long_path_with_the_stated_noise_is_read():
    content = errand(every=0.1, lookahead=0.3) | {"duration": 8.0, "material": {"damping": 3}}
    model = simmel.load(content | {"senses": {"position": 0.01}})
    seen = simmel.simulate(model, noise=True).trajectory[["time", "body", "x", "y"]]
    seen[["x", "y"]] += np.random.default_rng(0).normal(0, 0.01, (len(seen), 2))
    assert len(simmel.intentions(model, seen).agents["A"].times) == 81


def test_without_the_barrier_the_old_jump_is_the_surprise():
    model = simmel.example("barrier-jump")
    jump, straight = simmel.simulate(model), simmel.simulate(model, remove="barrier")
    assert jump.positions[:, 0, 1].max() > 0.9 and straight.positions[:, 0, 1].max() < 0.16
    familiar = simmel.intentions(model, jump).agents["small"].surprise
    old, new = (simmel.intentions(model, c, remove="barrier").agents["small"].surprise for c in (jump, straight))
    assert old > 10 + max(familiar, new)
    assert simmel.explain(model, path=jump, candidates="barrier", alternatives=[])["barrier"]["whether"] > 0.95


def test_the_steeper_hill_shows_the_dearer_goal():
    model = simmel.example("steeper-hill")
    values = simmel.infer(model)
    assert values["reward(red, blue)"].mean > values["reward(red, yellow)"].mean + 1.5
    assert simmel.predict(model).probability > 0.85


@pytest.mark.parametrize("seed", [0, 1])
def test_the_chase_is_read_from_positions_alone(tmp_path, seed):
    """The story differs by seed and by rounding, so this asks only what all have. Chance is one goal in five."""
    model = simmel.example("heider-simmel")
    clip = simmel.simulate(model, noise=True, seed=seed)
    reading = simmel.intentions(model, clip.trajectory[["time", "body", "x", "y"]])
    wanted = {"big": ("chase_small", 7, "chase_circle"), "small": ("flee", 9, "hide"), "circle": ("flee", 8, "hide")}
    for name, (first, turn, second) in wanted.items():
        for goal, times in ((first, np.arange(1, turn, 0.5)), (second, np.arange(turn + 1, 15, 0.5))):
            assert np.mean([reading.agents[name].at(time)[goal] for time in times]) > 0.6
    big, *others = (84 < x < 226 and 169 < y < 331 for x, y in clip.positions[-1])
    assert not big and any(others)
    reading.plot(tmp_path / "reading.png")


def test_the_command_line_animates_and_reads(tmp_path):
    simmel.save(simmel.load(errand(goal="west", beta=9, figure="triangle")), file := tmp_path / "errand.toml")
    result = CliRunner().invoke(app, ["animate", str(file), "--out", str(tmp_path / "a.gif"), "--json"])
    assert json.loads(result.stdout)["posterior"]["A.goal"]["west"] > 0.99
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 51 and gif.info["duration"] == 40
    result = CliRunner().invoke(app, ["efforts", str(file), "--json", "--plot", str(tmp_path / "a.png")])
    assert json.loads(result.stdout)["plans"]["A"]["east"] == {"effort": 2, "pushes": [[2, 0]]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (errand(goal="eastt"), "agents.A: goal: unknown goal 'eastt'; did you mean 'east'"),
        (errand(goals={"east": "B.x", "west": "1"}), "agents.A.goals.east: unknown body 'B'"),
        (errand(goals={"east": "A.cost", "west": "1"}), "cannot depend on A.cost"),
        (errand(directions=[]), "agents.A.directions"),
        (errand(strength=None), "needs goals and a strength"),
        (errand(moves=[]), "does not plan"),
        (errand(depth=2), "depth: needs `every`"),
        (errand(every=0.1, depth=9), "plans to try"),
        (errand(every=1e-5), "the limit is"),
        (errand(every=0.001, levels=9000), "planning would take"),
        (errand() | {"priors": {"A.mass": [1, 2]}}, "priors: belongs to a scene without agents"),
        (errand() | {"agents": {"post": {"moves": []}}}, "unknown movable body 'post'"),
        (errand(goal="east") | {"earlier": [{"see": {"won": True}}]}, "teaches nothing"),
        (errand() | {"kind": "scene"}, 'has kind = "embodied"'),
        (scripted([{"heading": 0, "speed": 1}]), r"moves\[0\]: a move has"),
    ],
)
def test_bad_files_are_refused(content, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.load(content)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"target": "A.goal == 'eastt'"}, "did you mean 'east'"),
        ({"see": {"A.goal": "eastt"}}, "did you mean 'east'"),
        ({"target": "reward(A, north)"}, "unknown goal of A"),
        ({"see": {"A.x > 100": True}}, "has probability zero"),
        ({"target": "post.effort"}, "unknown agent 'post'"),
        ({"do": {"A.strenght": 1}}, "did you mean 'A.strength'"),
        ({"do": simmel.Intervention({"A.x": 1}, time=1)}, "made at the start"),
        ({"path": path(1, 9)}, "outside the scene"),
        ({"path": path(1), "remove": "A"}, "which was removed"),
        ({"path": path(1), "do": {"A.beta": None}}, "needs a beta"),
    ],
)
def test_bad_questions_are_refused(asked, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.predict(simmel.load(errand()), **asked)


def test_a_path_that_is_only_roughly_right_does_not_make_a_bystander_a_cause():
    content = simmel.example("barrier-jump").stage.content
    stone = {"box": [0.2, 0.2], "position": [-20, 0.1], "fixed": True}
    model = simmel.load(content | {"bodies": content["bodies"] | {"stone": stone}})
    rough = simmel.simulate(model).trajectory.assign(x=lambda table: table.x + 0.002)
    answer = simmel.explain(model, "small.x > 2.5", path=rough, candidates=["stone"], alternatives=[], samples=20)
    assert answer["stone"]["difference"] == 0
