"""Teachers, drawn strengths, rivals, going on, the command line, and what is refused."""

import json
import math

import numpy as np
import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from tests.intent import enumeration as brute

ONE_LINK = {"kind": "theory", "variables": ["A", "C"], "causes": "A->C", "mechanism": {"strength": 1, "leak": 0}}
TWO_LINKS = {
    "kind": "theory",
    "variables": ["A", "B", "C"],
    "causes": ["A->C", "B->C"],
    "mechanism": {"form": ["noisy_or", "noisy_and"], "strength": 0.85, "leak": 0.05},
}
BOTH = {"A": 1, "B": 1, "C": 1, "do": "A B"}
ONLY_A = {"A": 1, "B": 0, "C": 0, "do": "A"}


def learn(data, theory=TWO_LINKS, sampling=(), **actor):
    return simmel.learn(simmel.load(theory | {"actor": {"can": ["A", "B"]} | actor}), data, **dict(sampling))


def test_the_causal_only_learner_is_the_theory_without_its_actor():
    plain = simmel.learn(simmel.load(TWO_LINKS), [BOTH, ONLY_A]).edges
    assert learn([BOTH, ONLY_A], learner="causal-only").edges == pytest.approx(plain)
    assert learn([BOTH, ONLY_A], beta=0).edges == pytest.approx(plain)
    assert learn([BOTH | {"actor": ""}, ONLY_A | {"actor": ""}]).edges == pytest.approx(plain)


def test_a_teacher_chooses_in_proportion_to_the_learners_posterior():
    """Pressing A shows the truth, and waiting leaves it at its prior of 1/5 or 4/5."""
    theory = ONE_LINK | {"edge_prior": 0.2}
    answer = learn([{"A": 1, "C": None, "do": "A"}], theory, can="A", wants=[], costs=0, teaches=True)
    linked, unlinked = 0.2 / (1 + 0.2), 0.8 / (1 + 0.8)
    assert answer["A->C"] == pytest.approx(linked / (linked + unlinked))


def test_an_actor_who_learns_chooses_by_what_it_has_seen():
    """Pressing is worth 6 P(link) - 1: 2 at first, and then 5 or -1. One who knows has the last two from the start."""

    def presses(worth):
        return 1 / (1 + math.exp(-worth))

    actor, rows = {"can": "A", "wants": {"C": 1}, "knowledgeable": 0.5}, [{"A": 1, "C": 0, "do": "A"}] * 2
    knowing, learning = presses(-1) ** 2, presses(2) * presses(-1)
    found = learn(rows, ONE_LINK, learns=True, **actor).actors["actor"]["knowledgeable"]["true"]
    assert found == pytest.approx(knowing / (knowing + learning))
    with pytest.raises(simmel.SimmelError, match="learns: has no use"):
        learn(rows, ONE_LINK, can="A", learns=True)
    with pytest.raises(simmel.SimmelError, match="cannot also teach"):
        learn(rows, ONE_LINK, learns=True, teaches=0.5, **actor)


WAITS = {"A": 0, "C": 0, "do": "", "actor": "Ann"}


def test_waiting_tells_of_a_strength_that_no_outcome_does():
    answer = learn(
        [WAITS] * 3, ONE_LINK | {"edge_prior": 1, "mechanism": {"leak": 0}}, {"samples": 8000}, can="A", wants={"C": 1}
    )
    strengths = np.linspace(0, 1, 1001)
    mean = np.average(strengths, weights=(1 + np.exp(6 * strengths - 1)) ** -3)
    assert simmel.predict(answer, "C", do={"A": True}, samples=20_000).probability == pytest.approx(mean, abs=0.015)


def test_more_models_are_drawn_if_few_explain_the_choices():
    theory = ONE_LINK | {"edge_prior": 0.99, "mechanism": {"strength": {"uniform": [0.5, 1]}, "leak": 0}}
    answer = learn([WAITS] * 9, theory, can="A", wants={"C": 1})
    assert answer.to_dict()["samples"] > 1000 and answer.to_dict()["effective_samples"] >= 50
    assert answer["A->C"] < 1e-4


def test_the_fixed_point_is_the_limit_of_the_depths():
    found = [
        learn([BOTH, ONLY_A], teaches=0.7, deceives=0.1, lesson=0.7, depth=depth).structures
        for depth in (1, 100, "fixed point")
    ]
    assert found[2] == pytest.approx(found[1], abs=1e-9)
    assert found[2] != pytest.approx(found[0], abs=1e-3)


def test_a_very_strict_and_deep_teacher_does_not_overflow():
    answer = learn([BOTH, ONLY_A], teaches=0.5, beta=1e4, lesson=1e4, depth=100)
    assert sum(answer.actors["actor"]["intent"].values()) == pytest.approx(1)


def test_saving_keeps_whose_each_trial_was():
    for rows in ([BOTH, ONLY_A | {"do": ""}], [BOTH, ONLY_A | {"actor": ""}], [ONLY_A | {"do": "", "actor": "actor"}]):
        answer = learn(rows)
        assert simmel.learn(simmel.load(answer.saved())).to_dict() == answer.to_dict()


def test_what_a_teacher_leaves_out_probably_does_not_work():
    teacher = simmel.example("teacher")
    taught, used = (
        simmel.learn(simmel.load(teacher.saved() | {"actor": teacher.content["actor"] | {"teaches": p}}), [])
        for p in (1, 0)
    )
    assert taught["green->music"] < used["green->music"] < 0.5


def test_drawn_strengths_agree_with_quadrature():
    nodes, weights = np.polynomial.legendre.leggauss(12)
    models = {None: {"A": brute.noisy_or({}, 0.1), "C": brute.noisy_or({}, 0.1)}}
    models |= {s: models[None] | {"C": brute.noisy_or({"A": s}, 0.1)} for s in (nodes + 1) / 2}
    prior = dict(zip(models, [0.5, *weights / 4], strict=True))
    traits = {"knowledgeable": 0.6, "teaches": 0.3}
    actor = brute.Actor(models, prior, {("A", 1): 2}, {"C": (0.5, 6, lambda w: w["C"])}, **traits)
    own = [((("A", 1),), {"A": 1, "C": c}) for c in (1, 0, 0, 0)]
    truth, minds = brute.posterior({"x": (actor, own[:2])}, own[2:])
    rows = [seen | {"do": "A", "actor": who} for (_, seen), who in zip(own, ["x", "x", "", ""], strict=True)]
    theory = ONE_LINK | {"mechanism": {"strength": {"uniform": [0, 1]}, "leak": 0.1}}
    answer = learn(rows, theory, {"samples": 20_000}, can="A", costs=2, **traits)
    error = answer.to_dict()["standard_error"]
    assert answer.to_dict()["method"] == "sampling"
    assert 0 < error < 0.006
    assert answer["A->C"] == pytest.approx(1 - truth[None], abs=3 * error)
    assert answer.actors["x"]["wants"]["C"] == pytest.approx(minds["x"]["wants", "C"], abs=3 * error)
    assert answer.actors["x"]["intent"]["teach"] == pytest.approx(minds["x"]["intent", "teach"], abs=3 * error)


@pytest.mark.parametrize(("strength", "within"), [(0.85, 1e-12), ({"uniform": [0.8499, 0.8501]}, 0.02)])
def test_rival_theories_are_weighed_by_the_choices_too(strength, within):
    rivals = {"any": {"mechanism": {"form": "noisy_or"}}, "all": {"mechanism": {"form": "noisy_and"}}}
    theory = TWO_LINKS | {"rivals": rivals, "mechanism": {"strength": strength, "leak": 0.05}}
    answer, mixed = learn([BOTH], theory, {"samples": 5000}), learn([BOTH]).structures
    assert answer.structures == pytest.approx(mixed, abs=within)
    assert answer.theories["all"] == pytest.approx((1 + mixed["A and B -> C"] - mixed["A or B -> C"]) / 2, abs=within)


def test_going_on_from_an_answer_or_its_file_keeps_the_actor(tmp_path):
    first, whole = (learn(rows, teaches=0.5, knowledgeable=0.5) for rows in ([BOTH], [BOTH, ONLY_A]))
    simmel.save(first, tmp_path / "seen.toml")
    for start in (first, simmel.load(tmp_path / "seen.toml")):
        assert simmel.learn(start, [ONLY_A]).to_dict() == whole.to_dict()
        assert simmel.predict(start, "causes(B, C)").probability == pytest.approx(first["B->C"])


def test_many_rows_and_many_actors_do_not_underflow():
    rows = [BOTH | {"actor": f"p{n % 500}"} for n in range(20_000)]
    answer = learn(rows, knowledgeable=0.5)
    assert len(answer.actors) == 500
    assert math.isclose(sum(answer.structures.values()), 1)


def test_the_command_line(tmp_path):
    (tmp_path / "seen.csv").write_text("Actor;do;A;B;C\n$Ann$;A B;yes;yes;yes\n;A;yes;no;no\n")
    words = ["learn", "cause-and-intent", str(tmp_path / "seen.csv")]
    result = CliRunner().invoke(app, [*words, "--json", "--plot", str(tmp_path / "seen.png")])
    found = json.loads(result.stdout)
    assert found["structures"][0]["structure"] == "A and B -> C"
    assert found["actors"].keys() == {"actor", "$Ann$"}
    assert (tmp_path / "seen.png").stat().st_size
    assert "$Ann$ wants C" in CliRunner().invoke(app, words).stdout


@pytest.mark.parametrize(
    ("actor", "message"),
    [
        ({"can": []}, "actor: can: must list"),
        ({"can": ["a"]}, "can: unknown variable 'a'; did you mean 'A'"),
        ({"can": ["A"]}, "row .*: the actor does A and B, but can do only"),
        ({"at_once": 1}, "at most 1 at once"),
        ({"cost": 2}, "did you mean 'costs'"),
        ({"costs": {"not A": 2}}, "costs: unknown action 'not A'"),
        ({"costs": -1}, "actor.costs: must be at least 0"),
        ({"wants": "A + B"}, "must be true or false"),
        ({"reward": {"D": 1}}, "reward: unknown wanted event 'D'"),
        ({"beta": {"uniform": [0, 1]}}, "beta: must be a number or listed values"),
        ({"teaches": 0.7, "deceives": 0.7}, "over 1"),
        ({"teaches": 1, "depth": 0}, "actor.depth: must be a whole number"),
        ({"teaches": 1, "depth": "fixed point"}, "needs beta x lesson to be below 1"),
        ({"lesson": 2}, "lesson: has no use unless"),
        ({"gate": 0.5}, "gate: has no use unless"),
        ({"learner": "social"}, "actor.learner"),
        ({"named": {"Ann": {}}}, "no column actor"),
    ],
)
def test_bad_actors_are_refused(actor, message):
    with pytest.raises(simmel.SimmelError, match=message):
        learn([BOTH], **actor)


def test_bad_data_are_refused():
    with pytest.raises(simmel.SimmelError, match="unknown actor 'Anne'; did you mean 'Ann'"):
        learn([BOTH | {"actor": "Anne"}], named={"Ann": {}})
    with pytest.raises(simmel.SimmelError, match="impossible"):
        learn([{"A": 0, "C": 1}], ONE_LINK, can="A")
    with pytest.raises(simmel.SimmelError, match="H is hidden"):
        learn([], ONE_LINK | {"hidden": "H"}, can="H")


def test_limits():
    names = [f"v{n}" for n in range(20)]
    wide = ONE_LINK | {"variables": names, "causes": "v0->v1"}
    with pytest.raises(simmel.SimmelError, match="more than 4,096 combinations"):
        learn([], wide, can=names)
    with pytest.raises(simmel.SimmelError, match="the limit is 200,000"):
        learn([], wide, can="v0")
    with pytest.raises(simmel.SimmelError, match="demonstrations x depth"):
        learn([BOTH] * 5000, teaches=1, depth=100)
    with pytest.raises(simmel.SimmelError, match="over the limit of 32,000,000"):
        learn([], wide | {"variables": names[:11], "causes": "*->v10"}, can=names[:10])
    with pytest.raises(simmel.SimmelError, match="takes at most 3,000,000"):
        learn([], ONE_LINK | {"mechanism": {}}, {"samples": 10**9}, can="A")
    with pytest.raises(simmel.SimmelError, match="exact only if"):
        learn([], ONE_LINK | {"mechanism": {}}, {"method": "exact"}, can="A")
