"""The solver, the learner and the Gymnasium environment."""

import json
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import simmel
from simmel import tools
from simmel.tools.policy import Policy
from simmel.tools.puzzle import Moves, Puzzle
from tests.tools.levels import box, ledge, poly


@pytest.fixture(scope="module")
def level():
    return simmel.load(ledge())


@pytest.mark.parametrize("name", ["moat", "shelf"])
def test_the_examples_need_a_tool_and_are_solved(name):
    puzzle = simmel.example(name)
    assert simmel.predict(puzzle).probability == 0
    assert simmel.predict(puzzle, do=tools.solve(puzzle).action).probability == 1


def test_the_solver_runs_the_real_level_once_for_each_attempt(monkeypatch):
    content, real, attempt = ledge(), [], Puzzle.attempt
    content["world"]["objects"]["Lid"] = poly(280, 90, 430, 100)
    monkeypatch.setattr(Puzzle, "attempt", lambda self, moves: real.extend(moves.tools) or attempt(self, moves))
    monkeypatch.setattr("simmel.tools.solver._FIRST_ROUNDS", 1)
    monkeypatch.setattr("simmel.tools.solver._ROUNDS", 1)
    solution = tools.solve(simmel.load(content), attempts=3)
    assert (solution.solved, solution.placement, solution.to_dict()["place"]) == (False, None, None)
    assert len(real) == len({attempt.placement for attempt in solution.attempts}) == 3


def test_answers_depend_on_the_seed_and_not_on_the_workers(level):
    one, two, other = (tools.solve(level, seed=seed, workers=n).to_dict() for seed, n in ((0, 1), (0, 2), (1, 1)))
    assert one == two and one["place"] != other["place"]
    few, many = tools.ssup(level, 8, 3, workers=1).placements, tools.ssup(level, 64, 3, workers=2).placements
    assert few.equals(many[many["run"] < 8])


def test_a_level_with_no_room_has_no_plan():
    content = ledge()
    content["world"]["blocks"]["All"] = {"vertices": box(0, 0, 600, 600)}
    with pytest.raises(simmel.NoPlanError, match="no plan"):
        tools.solve(simmel.load(content))


def test_the_learners_attempts_are_legal_and_end_at_the_first_win(level):
    practice = tools.ssup(level, 24, 4)
    made, replayed = practice.placements, tools.try_placements(level, practice.placements[["tool", "x", "y"]])
    assert replayed["legal"].all() and replayed["win"].equals(made["won"])
    last = made.groupby("run").last()
    assert last["won"].sum() == made["won"].sum() and practice.solved == last["won"].mean()
    assert practice.needed.tolist() == last["attempt"].where(last["won"], 5).tolist()


def test_lesions_take_away_what_they_name(level):
    learner = tools.Learner(wander=0, margin=1 / 30, first_samples=3)
    played = {lesion: tools.ssup(level, 48, 2, lesion=lesion, learner=learner) for lesion in (None, *tools.LESIONS)}
    assert played[None].solved > 0.2 + max(played["no-simulation"].solved, played["no-prior"].solved)
    assert played["no-updating"].placements["x"].between(165, 235).all()
    assert played["no-prior"].placements["x"].std() > 60


def test_the_policy_moves_towards_reward():
    policy, who = Policy(np.array([[[[0.0, 0], [100, 100]]] * 2]), 600, 0.5), np.arange(1)
    policy.update(who, Moves(np.array([1]), np.array([[90.0, 50]])), np.array([1.0]))
    assert policy.means.tolist() == [[[50, 50], [70, 50]]] and policy.weights(who)[0, 1] > 0.6


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda level: tools.ssup(level, lesion="no prior"), "did you mean 'no-prior'"),
        (lambda level: tools.ssup(level, runs=0), "runs"),
        (lambda level: tools.solve(level, attempts=10**6), "attempts"),
        (lambda level: tools.solve(level, miss="closest(Bal, Cup)"), "miss: .*did you mean 'Ball'"),
        (lambda _: tools.Learner(epsilon=2), "epsilon: must be from 0 to 1"),
        (lambda _: tools.solve(simmel.example("chain")), r"needs a scene with \[tools\]"),
    ],
)
def test_bad_arguments_are_refused(level, ask, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask(level)


def test_answers_print_and_draw(level, tmp_path):
    for answer in (tools.solve(level), tools.ssup(level, 4, 2)):
        assert json.dumps(answer.to_dict(), allow_nan=False) and "attempt" in str(answer)
        assert answer.plot(tmp_path / "answer.png").axes


def test_the_environment_passes_gymnasiums_checker(level):
    check_env(tools.environment(level, render_mode="rgb_array"))


def test_an_illegal_placement_is_a_wasted_attempt(level):
    env = tools.environment(level, attempts=2)
    env.reset()
    seen, reward, won, over, info = env.step(env.action_for("obj1", 200, 190))
    assert (seen["attempts"], reward, won, over, info["illegal"]) == (1, 0, False, False, True) and "Ball" in info[
        "reason"
    ]
    assert env.step(env.action_for("obj1", 500, 300))[1:4] == (0, False, True)
    with pytest.raises(simmel.SimmelError, match="call reset"):
        env.step(env.action_space.sample())
    env.reset()
    assert env.step(env.action_for("obj1", 185, 260))[1:] == (
        1,
        True,
        False,
        {"illegal": False, "reason": "", "place": ["obj1", 185, 260]},
    )


def test_the_picture_shows_each_role():
    image = gymnasium.make("simmel.tools.gym:simmel/Tools-v0", level=ledge()).reset()[0]["level"]
    colours = [
        image[int((600 - y) * 128 / 600), int(x * 128 / 600)].tolist() for x, y in ((200, 165), (350, 50), (99, 99))
    ]
    assert colours == [[255, 0, 0], [0, 200, 0], [0, 0, 0]]


def test_a_missing_extra_says_how_to_install_it(level, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(simmel.SimmelError, match=r"pip install '\.\[gym\]'"):
        tools.environment(level)
