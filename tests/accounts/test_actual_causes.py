import json

import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.queries.accounts import ACCOUNTS
from tests.accounts.building import ROCKS, THROWN, column, election, net

HP = ["hp-original", "hp-updated", "hp-modified"]
EITHER = net(A=0.3, B=0.6, E="A or B")


@pytest.mark.parametrize("definition", HP)
def test_the_first_rock_breaks_the_bottle(definition):
    answer = simmel.explain(ROCKS, "broken", THROWN, definition=definition)
    assert column(answer, "score") == {"suzy": 100, "billy": 0, "suzy_hits": 100, "billy_hits": 0}


def test_the_witness_holds_the_backup_off():
    answer = simmel.explain(ROCKS, "broken", THROWN, "suzy", definition="hp-modified")
    assert answer.witnesses["suzy"] == ({"suzy": "false"}, {}, {"billy_hits": "false"}, "false")
    assert "suzy=false makes 'broken' false, with billy_hits=false held" in str(answer)


def test_an_overdeterminer_is_only_part_of_a_modified_cause():
    answer = simmel.explain(
        EITHER, "E", {"A": 1, "B": 1}, ["A", "A=1 and B=true", "A=0 and B"], definition="hp-modified"
    )
    assert list(column(answer, "cause").values()) == [0, 1, 0]
    assert list(column(answer, "part_of_cause").values()) == [1, 1, 0]


def test_only_the_original_definition_blames_the_loader():
    model, see = net(A=0.5, B=0.5, C=0.5, dead="(A and B) or C"), {"A": 1, "B": 0, "C": 1}
    assert [simmel.explain(model, "dead", see, definition=one)["A"]["cause"] for one in HP] == [1, 0, 0]


def test_an_updated_cause_can_be_a_conjunction():
    """Two scanners record one vote."""
    model = net(A=0.5, B="A", C="A", both="B and C", forged="B and not A", win="A or both or forged")
    answer = simmel.explain(model, "win", {"A": True}, ["B", "C", "B and C"], definition="hp-updated")
    assert list(column(answer, "cause").values()) == [0, 0, 1]
    assert list(column(answer, "part_of_cause").values()) == [1, 1, 1]


def test_responsibility_in_elections():
    for ayes, share in ((6, 1), (8, 1 / 3), (11, 1 / 6)):
        model, see = election(11, ayes)
        answer = simmel.explain(model, "win", see, definition="pivotality")
        assert column(answer, "responsibility") == pytest.approx({name: share * aye for name, aye in see.items()})


def test_open_contexts_are_averaged():
    answer = simmel.explain(EITHER, "E", {"E": True}, definition="pivotality")
    assert answer["A"]["responsibility"] == pytest.approx((0.3 * 0.4 + 0.3 * 0.6 / 2) / 0.72)
    assert answer.to_dict()["method"] == "exact"


@pytest.mark.parametrize("method", [None, "sampling"])
def test_each_noisy_link_is_part_of_the_context(method):
    model = net(A=0.5, B=0.5, E={"noisy_or": {"A": 0.8, "B": 0.5}, "leak": 0.1}, clue={"noisy_or": {"B": 0.5}})
    see = {"A": True, "E": True, "clue": False}
    answer = simmel.explain(model, "E", see, "A", definition="hp-modified", method=method, samples=5000)
    alone = simmel.counterfactual(model, "not E", see, remove="A").probability
    error = answer.standard_errors["A"]["cause"]
    assert answer["A"]["cause"] == pytest.approx(alone, abs=4 * error + 1e-12)
    assert (0 < error < 0.02) == bool(method)


def test_many_contexts_are_sampled():
    causes = [f"C{index}" for index in range(13)]
    model = net(A=0.5, E={"noisy_or": {"A": 1.0} | dict.fromkeys(causes, 0.1)}, **dict.fromkeys(causes, 1))
    answer = simmel.explain(model, "E", {"A": True}, "A", definition="hp-modified", samples=200)
    assert answer["A"]["cause"] == pytest.approx(0.9**13, abs=4 * answer.standard_errors["A"]["cause"])
    assert answer.to_dict()["samples"] == 200
    with pytest.raises(simmel.SimmelError, match="too many contexts"):
        simmel.explain(model, "E", {"A": True}, "A", definition="hp-modified", method="exact")


def test_a_bare_table_needs_an_assumption():
    model, see = net(A=0.5, E={"parents": ["A"], "table": [0.2, 0.7]}), {"A": True, "E": True}
    with pytest.raises(simmel.NotIdentifiedError, match="behind E"):
        simmel.explain(model, "E", see, definition="hp-updated")
    assert simmel.explain(model, "E", see, definition="hp-updated", assume="ordered")["A"]["cause"] == pytest.approx(
        5 / 7
    )


def test_but_for_causes_need_no_search():
    chain = net(X0=0.5, **{f"X{index}": f"X{index - 1}" for index in range(1, 80)})
    assert set(column(simmel.explain(chain, "X79", {"X0": True}, definition="hp-updated"), "cause").values()) == {1}


def test_a_search_past_the_limit_is_refused():
    model, see = election(41, 41)
    with pytest.raises(simmel.SimmelError, match="past the limit of 20,000,000"):
        simmel.explain(model, "win", see, definition="hp-modified")


def test_part_of_cause_is_left_open_past_its_limit():
    names = [f"V{index}" for index in range(14)]
    model = net(**dict.fromkeys(names, 0.5), E=f"V0 * (1 + ({' and '.join(names[1:])}))")
    answer = simmel.explain(model, "E", dict.fromkeys(names, True), names[:2], definition="hp-updated", contrast=0)
    assert column(answer, "part_of_cause") == {"V0": 1, "V1": None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"definition": "hp-modifed"}, "did you mean 'hp-modified'"),
        ({"candidates": "suzi and billy"}, "did you mean 'suzy'"),
        ({"candidates": "suzi", "definition": "expected-pivotality"}, "^candidates: unknown variable 'suzi'"),
        ({"candidates": "suzy=maybe"}, "state of suzy"),
        ({"candidates": "suzy and suzy"}, "twice"),
        ({"candidates": "suzy and broken"}, "its own cause"),
        ({"candidates": []}, "say which"),
        ({"candidates": "suzy and billy", "definition": "pivotality"}, "only the hp definitions"),
        ({"contrast": True}, "is what happened"),
        ({"contrast": "shattered"}, "contrast: unknown state"),
        ({"weights": {"how": 1}}, "belongs to 2017, 2021"),
        ({"stability": 0.5, "definition": "2017"}, "belongs to effect-size"),
        ({"stability": 1, "definition": "effect-size"}, "stability: must be"),
        ({"see": {"suzy": True, "broken": False}}, "impossible"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.explain(ROCKS, "broken", **{"see": THROWN, "definition": "hp-modified", **arguments})


@pytest.mark.parametrize("definition", ACCOUNTS)
def test_every_account_reports(definition):
    answer = simmel.explain(ROCKS, "broken", {"broken": True}, definition=definition)
    facts = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
    assert (facts["definition"], facts["method"], facts["standard_error"]) == (definition, "exact", 0)
    assert all(0 <= row["score"] <= 100 for row in facts["causes"].values())
    assert "suzy" in str(answer)
    assert "suzy" in [label.get_text() for label in answer.plot().axes[0].get_yticklabels()]


@pytest.mark.parametrize("definition", ACCOUNTS)
def test_a_scene_names_the_definitions_that_suit_it(definition):
    with pytest.raises(simmel.SimmelError, match=r"scene.*2017 (or|and) 2021"):
        simmel.explain(simmel.example("chain"), definition=definition)


@pytest.mark.parametrize("definition", ACCOUNTS)
def test_one_outcome_at_a_time(definition):
    with pytest.raises(simmel.SimmelError, match="one outcome"):
        simmel.explain(ROCKS, ["broken", "suzy_hits"], THROWN, definition=definition)


def test_command(tmp_path):
    (tmp_path / "net.json").write_text(json.dumps(net(A=0.5, B=0.5, dose="A * (B + 1)").content))
    words = f"explain {tmp_path / 'net.json'} --target dose --see A --see B --definition hp-updated --contrast 0 --json"
    causes = json.loads(CliRunner().invoke(app, words.split()).stdout)["causes"]
    assert (causes["A"]["cause"], causes["B"]["cause"]) == (1, 0)
