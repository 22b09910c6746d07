"""`plan` against closed forms, and against `predict` and `counterfactual`."""

import json
import math
import pickle
from statistics import NormalDist

import numpy as np
import pytest
from typer.testing import CliRunner

import simmel
from simmel import Intervention, Space
from simmel.cli.app import app


def glide(**more):
    """A ball that ends at its position plus its velocity, which has noise with an SD of 1 on each axis."""
    ball = {"circle": 0.5, "position": [0, 0], "velocity": [1, 0]}
    content = {"kind": "scene", "duration": 1, "gravity": [0, 0], "noise": {"velocity": 1}, "bodies": {"A": ball}}
    return simmel.load(content | more)


def blocked(**more):
    wall = {"box": [4, 4], "position": [5, 0], "fixed": True}
    return glide(bodies={"A": {"circle": 0.5, "position": [0, 0]}, "wall": wall}, **{"noise": {}} | more)


def illness(**effect):
    ill = effect or {"noisy_or": {"germ": 0.9}, "leak": 0.1, "preventers": {"drug": 0.7}}
    return simmel.load({"kind": "net", "variables": {"germ": {"p": 0.2}, "drug": {"p": 0}, "ill": ill}})


def test_a_net_is_solved_exactly_with_its_costs():
    sick = 0.2 * 0.91 + 0.8 * 0.1
    for cost in ([0, 0.1], {"treat": 0.1}, "0.1 * drug"):
        answer = simmel.plan(illness(), {"wait": {}, "treat": {"drug": True}}, "ill", cost=cost)
        assert (answer["wait"], answer["treat"]) == pytest.approx((sick, 0.3 * sick + 0.1))
        assert (answer.label, answer.action, answer.standard_error) == ("treat", Intervention({"drug": True}), 0)
    assert simmel.plan(illness(), [{}, {"drug": True}], "ill", cost=[0, 0.2]).label == "nothing"


@pytest.mark.parametrize(
    ("action", "chance"),
    [
        (None, 0.262),
        ({"remove": ("germ",)}, 0.1),
        ({"remove": "germ", "drug": True}, 0.03),
        ({"do": {"drug": True}, "remove": {"germ"}}, 0.03),
    ],
)
def test_the_ways_to_write_an_action(action, chance):
    answer = simmel.plan(illness(), [{"germ": True}, action], "ill")
    assert answer.expected_loss == simmel.plan(illness(), answer.action, "ill").expected_loss == pytest.approx(chance)


def test_a_symptom_is_seen_before_the_cure():
    answer = simmel.plan(illness(), [{}, {"drug": True}], "ill", {"ill": True})
    assert (answer["nothing"], answer.expected_loss) == pytest.approx((1, 0.3))


def test_evidence_that_no_action_reaches_needs_no_assumption():
    table = {"true, true": 0.3, "true, false": 0.9, "false, true": 0.2, "false, false": 0.1}
    net, actions = illness(parents=["germ", "drug"], table=table), [{}, {"drug": True}]
    assert [simmel.plan(net, actions, "ill", {"germ": germ}).expected_loss for germ in (1, 0)] == pytest.approx(
        [0.3, 0.1]
    )
    with pytest.raises(simmel.NotIdentifiedError, match="assume"):
        simmel.plan(net, actions, "ill", {"ill": True})
    answer = simmel.plan(net, actions, "ill", {"ill": True}, assume="ordered")
    assert answer.expected_loss == pytest.approx((0.2 * 0.3 + 0.8 * 0.1) / (0.2 * 0.9 + 0.8 * 0.1))


def test_a_learned_theory_chooses_the_cause_that_it_found():
    theory = simmel.load(
        {
            "kind": "theory",
            "variables": ["A", "B", "C"],
            "mechanism": {"form": "noisy_or", "strength": 0.9, "leak": 0.1},
        }
    )
    learned = simmel.learn(theory, [{"A": 1, "B": 1, "C": 0, "do": "A"}, {"A": 0, "B": 0, "C": 1, "do": "C"}] * 4)
    answer = simmel.plan(learned, [{"C": True}, {"A": True}], "not B")
    assert answer.values == {"A": True}
    assert answer.expected_loss == pytest.approx(1 - simmel.predict(learned, "B", do={"A": True}).probability)


def test_an_agents_move_is_done_and_not_seen():
    agent = simmel.load({"kind": "agent", "map": "A.S...B", "goals": ["A", "B"], "beta": 30})
    answer = simmel.plan(agent, Space(choices={"next": ["up", "right", "left"]}), "steps")
    assert (answer["next=left"], answer["next=right"]) == pytest.approx(((2 + 6) / 2, (4 + 4) / 2))
    assert answer.to_dict()["illegal"] == 1
    answer = simmel.plan(agent, [{"next": "left"}, {"next": "right"}], "steps", path=["right"])
    assert (answer.values, answer.expected_loss, answer["do(next=left)"]) == (
        {"next": "right"},
        pytest.approx(4),
        pytest.approx(6),
    )


def test_a_scene_keeps_what_watching_taught_and_draws_new_noise():
    scene = glide(priors={"A.vx": {"normal": [0, 1]}})  # seen to end at 4, it is thought to go at 2, give or take 0.7
    answer = simmel.plan(
        scene, [{"A.x": x} for x in (0, -2, -4)], "A.x**2", {"A.x": {"value": 4, "sd": 0.3}}, samples=2000
    )
    assert answer.values == {"A.x": -2} and answer.expected_loss == pytest.approx(1.5, abs=0.3)


@pytest.mark.parametrize("search", ["enumeration", "sampling", "bayesian"])
def test_each_search_finds_the_closed_form_optimum(search):
    space = Space({"A.vx": (0, 6), "A.vy": (-3, 3)})
    answer = simmel.plan(glide(), space, "(A.x - 4)**2 + (A.y - 1)**2", cost="A.vx**2", search=search, samples=600)
    x, y = answer.values.values()
    truth = (x - 4) ** 2 + (y - 1) ** 2 + 2 + x**2
    assert truth < 10.15 and abs(answer.expected_loss - truth) < 3.5 * answer.standard_error


def test_an_exact_search_closes_in():
    space = Space({"aim": (0, 90)}, {"pace": [3, 5, 7]}, do={"A.velocity": ["pace * cos(aim)", "pace * sin(aim)"]})
    answer = simmel.plan(glide(noise={}), space, "(A.x - 3)**2 + (A.y - 4)**2")
    assert answer.values == {"pace": 5, "aim": pytest.approx(math.degrees(math.atan2(4, 3)), abs=0.01)}
    assert answer.to_dict()["method"] == "exact"


def test_the_middle_of_a_plateau_is_chosen():
    answer = simmel.plan(glide(noise={}), Space({"A.vx": (0, 10)}), "not 2 < A.x < 4")
    assert answer.values["A.vx"] == pytest.approx(3, abs=0.05) and "tied" in str(answer)


def test_the_winners_loss_is_not_biased_low():
    def lottery(world, ticket=0):
        return world.normal(f"prize{ticket}")

    model, space = simmel.load(lottery), Space(choices={"ticket": range(12)})
    answers = [simmel.plan(model, space, "result", samples=25, seed=seed) for seed in range(25)]
    assert np.mean([answer.tried[0].expected_loss for answer in answers]) < -0.22
    assert abs(np.mean([answer.expected_loss for answer in answers])) < 0.11
    assert sum(bool(answer.rivals) for answer in answers) >= 23


def test_errors_of_differences_use_the_common_random_numbers():
    answer = simmel.plan(glide(), [{"A.vx": 0}, {"A.vx": 0.05}], "A.x > 0", samples=4000)
    (second,), gap = answer.runners_up, NormalDist().cdf(0.05) - 0.5
    assert second.behind_error == pytest.approx(math.sqrt(gap * (1 - gap) / 4000), rel=0.2)
    assert abs(second.behind - gap) < 3 * second.behind_error < answer.standard_error
    assert answer.to_dict()["distinguishable"]


def test_illegal_actions_are_skipped_and_counted():
    answer = simmel.plan(blocked(), Space({"A.x": (0, 10)}), "abs(A.x - 4)", search="enumeration", candidates=101)
    assert answer.to_dict()["illegal"] == 45 and answer.values["A.x"] == pytest.approx(2.7)
    with pytest.raises(simmel.NoPlanError, match=r"no plan: none of .* is legal.*overlap"):
        simmel.plan(blocked(), Space({"A.x": (4, 6)}), "A.x", candidates=16)
    with pytest.raises(simmel.SimmelError, match="overlap"):
        simmel.plan(blocked(), [{"A.x": 0}, {"A.x": 5}], "A.x")


def test_it_warns_when_no_action_matters():
    assert "prefers none" in simmel.plan(glide(), Space({"A.vx": (0, 1)}), "A.x < 50", samples=50).to_dict()["warning"]


def test_real_trials_correct_a_model_that_is_off():
    space, loss = Space({"A.vx": (0, 6)}), "abs(A.x - 3)"
    model = glide(noise={"velocity": 0.1})
    windy = glide(noise={"velocity": 0.1}, gravity=[1.6, 0])
    answer = simmel.plan(model, space, loss, world=windy, attempts=6, samples=200)
    assert answer.values["A.vx"] == pytest.approx(2.2, abs=0.2) and len(answer.to_dict()["trials"]) == 6
    rows = [trial["values"] | {"loss": trial["loss"]} for trial in answer.to_dict()["trials"]]
    assert simmel.plan(model, space, loss, trials=rows, samples=200).values["A.vx"] == pytest.approx(2.2, abs=0.2)
    assert {"real trial", "best"} <= {text.get_text() for text in answer.plot().legends[0].get_texts()}


@pytest.mark.parametrize("wind", [-0.3, 0.3])
def test_yes_or_no_trials_correct_a_model_that_is_off(wind):
    model, windy = glide(noise={"velocity": 0.1}), glide(noise={"velocity": 0.1}, gravity=[2 * wind, 0])
    answer = simmel.plan(model, Space({"A.vx": (0.5, 5.5)}), "abs(A.x - 3) > 0.3", world=windy, attempts=6)
    end = NormalDist(answer.values["A.vx"] + wind, 0.1)
    assert end.cdf(3.3) - end.cdf(2.7) > 0.75  # the model's own best hits half of the time


def test_real_trials_can_overturn_a_choice():
    rows = [{"action": "treat", "loss": True}] * 12 + [{"action": "wait", "loss": False}] * 12
    assert simmel.plan(illness(), {"wait": {}, "treat": {"drug": True}}, "ill", trials=rows).label == "wait"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"actions": []}, "action space is empty"),
        ({"actions": {}}, "action space is empty"),
        ({"actions": None}, "none were given"),
        ({"actions": {"A.vx": (0, 1)}}, "use a Space"),
        ({"actions": Space({"A.vxx": (0, 1)})}, "did you mean 'A.vx'"),
        ({"actions": Space({"A.speed": (-1, 1)})}, "must not be negative"),
        ({"actions": [{"do": {"A.vx": 1}, "cost": 2}]}, "unknown key 'cost'.*argument cost"),
        ({"actions": [{"A.x": 20 * x} for x in range(9, -9, -1)], "loss": "sqrt(A.x + 9)"}, r"finite.*A.x=-20\)"),
        ({"loss": None}, "loss: none was given"),
        ({"loss": math.nan}, "loss: expected an expression"),
        ({"loss": "sqrt(A.x)"}, "loss: .*finite"),
        ({"loss": "1 / (A.x > 0)"}, "loss: .*finite"),
        ({"loss": "'far' if A.x > 0 else 'near'"}, "loss: must be a number"),
        ({"cost": "log(A.vx - 0.5)"}, "cost: .*not a finite number"),
        ({"cost": [1, 2]}, "cost: for a space"),
        ({"actions": [{}, {"A.x": 1}], "cost": [1]}, "1 numbers for 2 actions"),
        ({"actions": [{}, {"A.x": 1}], "cost": [1, math.nan]}, "cost: must be finite"),
        ({"search": "bayes"}, "did you mean 'bayesian'"),
        ({"attempts": 3}, "no world"),
        ({"world": lambda action: math.nan}, "world: .*finite number"),
        ({"trials": [{"A.vx": 7, "loss": 1}]}, "outside the action space"),
        ({"trials": [{"A.vx": 0, "loss": 1}], "search": "sampling"}, "real trials need"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.plan(glide(), **{"actions": Space({"A.vx": (0, 1)}), "loss": "A.x", "samples": 32} | arguments)


@pytest.mark.parametrize(
    "arguments", [{}, {"choices": {"x": []}}, {"ranges": {"x": (1, 1)}}, {"ranges": {"x": (0, math.inf)}}]
)
def test_an_empty_or_endless_space_is_refused(arguments):
    with pytest.raises(simmel.SimmelError, match=r"empty|ranges: x"):
        Space(**arguments)


@pytest.mark.parametrize(
    "content",
    [
        {"kind": "net", "variables": {"A": {"p": 0.5}, "B": {"noisy_or": {"A": 0.9}}}},
        {"kind": "theory", "variables": ["A", "B"], "mechanism": {"form": "noisy_or", "strength": 0.9, "leak": 0.1}},
    ],
)
def test_a_file_of_any_kind_has_its_own_defaults(content):
    model = simmel.load(content | {"plan": {"loss": "B", "choices": {"A": [True, False]}, "cost": "not A"}})
    assert simmel.plan(model).values == {"A": True} and simmel.plan(model, cost=0).values == {"A": False}


def test_a_space_survives_pickling():
    space = Space({"x": (0, 1)}, do={"A.position": ["x", "2 * x"]})
    assert (
        pickle.loads(pickle.dumps(space)).intervention({"x": 1})
        == space.intervention({"x": 1})
        == Intervention({"A.position": [1, 2]})
    )


def test_a_map_of_positions_lies_over_the_scene():
    answer = simmel.plan(blocked(), Space({"A.x": (0, 10), "A.y": (-4, 4)}), "distance(A, wall)", candidates=64)
    world = answer.plot().axes[0]
    assert world.images[0].get_extent() == [0, 10, -4, 4] and "wall" in {own.get_gid() for own in world.get_children()}


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (["headache", "--see", "headache", "--see", "fever"], {"pill": True}),
        (["headache", "--action", "nothing", "--action", "pill=true; remove flu"], {"pill": True}),
        (["headache", "--choice", "walk=false,true", "--do", "pill=false"], {"walk": True}),
        (
            ["trick-shot", "--range", "v=0,300", "--do", "ball.velocity=[v,max(v,1)]", "--loss", "0", "--cost", "v"],
            {"v": 0},
        ),
    ],
)
def test_the_command_line(line, values):
    assert json.loads(CliRunner().invoke(app, ["plan", *line, "--json"]).stdout)["best"]["values"] == values
