"""The queries on a model kind that the library has never heard of, against answers worked out by hand."""

import pytest

import simmel
from tests.queries.toy import BREAKS, ON, Lamp

BOTH_ON = {"A": True, "B": True}
MANY = {"samples": 40_000}


def near(expected):
    return pytest.approx(expected, abs=0.015)


def test_seeing_is_not_doing():
    lamp = Lamp("A or B")
    assert simmel.predict(lamp, **MANY).probability == near(1 - (1 - ON) ** 2)
    assert simmel.predict(lamp, "A", see={"lamp": True}, **MANY).probability == near(ON / (1 - (1 - ON) ** 2))
    assert simmel.predict(lamp, "A", do={"lamp": True}, **MANY).probability == near(ON)


def test_a_counterfactual_keeps_what_the_evidence_revealed():
    answer = simmel.counterfactual(Lamp("A and B"), see={"lamp": True, "A": True}, do={"C": False})
    assert answer.probability == answer.actual.probability == 1
    answer = simmel.counterfactual(Lamp("A or B"), see={"lamp": True}, remove="A", **MANY)
    assert answer.probability == near(ON / (1 - (1 - ON) ** 2))


@pytest.mark.parametrize(
    ("wiring", "definition", "whether", "sufficient", "robust"),
    [
        ("A and B", "2017", 1, 0, 1 - BREAKS),
        ("A and B", "2021", 1, 0, 1 - BREAKS),
        ("A or B", "2017", 0, 1, 1),
        ("A or B", "2021", 0, 1, BREAKS),
    ],
)
def test_aspects(wiring, definition, whether, sufficient, robust):
    causes = simmel.explain(Lamp(wiring), see=BOTH_ON, definition=definition, **MANY).causes
    assert list(causes["A"].values())[:5] == near([1, whether, 1, sufficient, robust])
    assert (causes["C"]["difference"], causes["C"]["score"]) == (0, 0)


def test_the_score_is_the_weighted_mean():
    answer = simmel.explain(Lamp("A and B"), see=BOTH_ON, weights={"whether": 3, "sufficient": 1})
    assert answer["A"]["score"] == 75


def test_candidates_pick_rows_and_alternatives_change_them():
    lamp = Lamp("A and B")
    assert simmel.explain(lamp, see=BOTH_ON, candidates="A").causes == {"A": simmel.explain(lamp, see=BOTH_ON)["A"]}
    assert simmel.explain(lamp, see=BOTH_ON, alternatives=[])["A"]["sufficient"] == 1


def test_an_outcome_that_the_evidence_leaves_open_is_averaged_over():
    answer = simmel.explain(Lamp("A and B"), **MANY)
    assert answer["A"]["whether"] == near(ON**2)
    assert answer.outcome is None and "leaves the outcome open" in str(answer)


def test_intervals_cover_the_truth_as_often_as_they_claim():
    intervals = [simmel.predict(Lamp("A"), samples=100, seed=seed).estimate.interval("true") for seed in range(400)]
    assert sum(low <= ON <= high for low, high in intervals) / 400 == pytest.approx(0.95, abs=0.03)


def test_users_text_stays_text_in_a_notebook():
    page = simmel.predict(Lamp("A"), "'<b>' if A else 'off'")._repr_html_()
    assert "<td>&lt;b&gt;</td>" in page


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda lamp: simmel.predict(lamp, see={"A": False, "lamp": True}), "see: A=false, lamp=true is impossible"),
        (lambda lamp: simmel.predict(lamp, see={"A": [True], "B": [True, False]}), "one length"),
        (lambda lamp: simmel.predict(lamp, samples=0), "samples"),
        (lambda lamp: simmel.predict(lamp, seed=0.5), "seed"),
        (lambda lamp: simmel.predict(lamp, [3]), "target"),
        (lambda lamp: simmel.predict("lamp.toml"), "simmel.load"),
        (lambda lamp: simmel.explain(lamp, definition="2020"), "definition"),
        (lambda lamp: simmel.explain(lamp, candidates=[]), "candidates: the list is empty"),
        (lambda lamp: simmel.explain(lamp, weights={"wether": 1}), "did you mean 'whether'"),
        (lambda lamp: simmel.explain(lamp, weights={"how": -1}), "weights: how"),
        (lambda lamp: simmel.explain(lamp, weights={"how": 0}), "above zero"),
        (lambda lamp: simmel.almost(lamp, quantity="A"), "try predict, counterfactual, explain or plan"),
        (lambda lamp: simmel.simulate(lamp), "needs a scene"),
    ],
)
def test_bad_arguments(ask, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask(Lamp("A and B"))
