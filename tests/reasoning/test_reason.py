"""The accounts on arguments that are not the paper's, against truth tables and closed forms."""

import itertools
import json
import random

import pytest

import simmel


def ask(premises, accounts=None, rates=None, **question):
    answer = simmel.reason({"premises": premises, "base_rates": rates or {}, "questions": [question]}, accounts)
    return {account: verdicts[0] for account, verdicts in answer.verdicts.items()}


@pytest.mark.parametrize("seed", range(40))
def test_possibilities_are_the_truth_table_and_the_rules_are_sound(seed):
    rng = random.Random(seed)
    pairs = [(0, 1), (1, 2), (2, 3), *(rng.sample(range(4), 2) for _ in range(2))]
    links = [[(event, rng.random() < 0.7) for event in pair] for pair in pairs]
    premises = ["if {} then {}".format(*("not " * (not on) + "ABCD"[e] for e, on in link)) for link in links]
    worlds = itertools.product((False, True), repeat=4)
    left = {w[3] for w in worlds if w[0] and all(w[a] != x or w[b] == y for (a, x), (b, y) in links)}
    found = ask(premises, ["mental_logic", "mental_models"], suppose="A", would="D")
    wanted = "open" if len(left) != 1 else "yes" if True in left else "no"
    assert found["mental_models"].answer == wanted
    assert not left or found["mental_logic"].answer in (wanted, "open")


def test_a_preventer_and_two_kinds_of_abduction():
    premises = ["rain causes wet grass with probability 0.8", "a tarp prevents wet grass with probability 0.5"]
    found = ask([*premises, "wet grass", "not a tarp"], rates={"wet grass": 0.2}, do="a tarp", would="wet grass")
    rain = 0.8 / (0.8 + 0.2)
    assert found["causal_full"].probability == pytest.approx(0.5)
    assert found["causal_root_only"].probability == pytest.approx(0.5 * (rain * 0.8 + (1 - rain) * 0.2))
    assert found["conditional_probability"].probability == pytest.approx(0.5 * 0.5)
    assert found["mental_logic"].answer == "no prediction"


def test_an_observation_gives_up_only_the_facts_that_it_bears_on():
    premises = ["A causes B", "B and E cause C", "A", "E"]
    assert ask(premises, see="not B", would="A")["causal_full"].probability == 0
    assert ask(premises, see="not B", would="E")["causal_full"].probability == 1


def test_a_cycle_is_beyond_nets_but_not_logic():
    found = ask(["if A then B", "if B then A"], suppose="not A", would="B")
    assert [verdict.answer for verdict in found.values()] == ["no", "no", *["no prediction"] * 3]
    assert found["mental_logic"].reason == "not A (supposed), so not B (contrapositive, from not A)"


def test_a_file_gives_json_and_a_picture_with_text_as_text(tmp_path):
    content = {"premises": ["$\\bad{$ causes B"], "questions": [{"do": "not B", "could": "$\\bad{$"}]}
    (tmp_path / "a.json").write_text(json.dumps(content))
    answer = simmel.reason(tmp_path / "a.json")
    assert json.loads(json.dumps(answer.to_dict()))["questions"][0]["accounts"]["causal_full"]["value"] == 0.5
    answer.plot(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("premises", "question", "message"),
    [
        (["A or B causes C"], {"do": "A", "would": "C"}, r"premises\[0\]: cannot read"),
        (["rain causes mud", "rainn"], {"do": "rain", "would": "mud"}, "did you mean 'rain'"),
        (["A causes B", "A", "not A"], {"do": "A", "would": "B"}, "both to hold and not"),
        (["A causes B with probability 2"], {"do": "A", "would": "B"}, "at most 1"),
        (["A causes B"], {"do": "A", "see": "A", "would": "B"}, r"questions\[0\]: needs exactly one"),
        (["A causes B"], {"do": "A", "would": "A"}, "which it supposes"),
        ([f"E{n} causes E{n + 1}" for n in range(30)], {"do": "E0", "would": "E1"}, "up to 20 events"),
    ],
)
def test_bad_input(premises, question, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask(premises, **question)


def test_a_forgetful_reasoner_errs_more_as_possibilities_multiply():
    for links in (1, 2, 5):  # a chain of n links allows n + 2 possibilities
        premises = [f"E{step} causes E{step + 1}" for step in range(links)]
        questions = [{"suppose": "E0", "would": f"E{links}"}, {"suppose": f"not E{links}", "would": "E0"}]
        yes, no = simmel.reason({"premises": premises, "questions": questions, "forgetting": 0.1})["mental_models"]
        assert (yes.value, no.value) == pytest.approx(((1 + 0.9 ** (links + 2)) / 2, (1 - 0.9 ** (links + 2)) / 2))
