"""The chapter's verdicts on its own cases, and the speaker against sums written out."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simmel
from simmel import Conversation, SimmelError
from simmel.queries.words.meanings import Role


def words(model, **more):
    return simmel.explain(simmel.example(model) if isinstance(model, str) else model, definition="words", **more)


def table(speed, a, **more):
    """B rolls left towards a line, and A starts as given."""
    bodies = {"A": {"circle": 1, **a}, "B": {"circle": 1, "position": [0, 0], "velocity": [-speed, 0]}}
    content = {"kind": "scene", "duration": 10, "gravity": [0, 0], "material": {"friction": 0, "restitution": 1}}
    return simmel.load(content | {"bodies": bodies, "target": "B.x < -8"} | more)


FROM_BEHIND = {"position": [4, 0], "velocity": [-3, 0]}
TABLES = {
    "launch": (table(0, FROM_BEHIND), "caused", "caused"),
    "speeding up": (table(1, FROM_BEHIND), "helped", "helped"),
    "block": (table(1, {"position": [-5, 0]}), "prevented", "prevented"),
    "bystander": (table(1, {"position": [-5, 9]}), "made no difference", "no force"),
    "graze": (table(2, {"position": [-4, 1.9]}), "helped", "despite"),
}


@pytest.mark.parametrize("name", TABLES)
def test_both_accounts_on_plain_collisions(name):
    model, word, rival = TABLES[name]
    assert words(model)["A"]["word"] == word
    assert simmel.explain(model, definition="force-dynamics")["A"]["word"] == rival


def test_forces_are_the_velocities_of_an_elastic_collision():
    found = simmel.explain(TABLES["speeding up"][0], definition="force-dynamics")["A"]
    assert (found["time"], *found["own"], *found["imparted"]) == pytest.approx((1, -1, 0, -2, 0))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("chain", {"B": "caused", "A": "helped"}),
        ("double-prevention", {"B": "enabled", "A": "made no difference"}),
        ("preemption", {"A": "caused", "B": "made no difference"}),
        ("overdetermination", {"A": "caused", "B": "caused"}),
        ("prevention", {"A": "prevented"}),
    ],
)
def test_the_chapters_clips(name, expected):
    assert words(name).words == expected


def test_force_dynamics_misses_double_prevention():
    assert simmel.explain(simmel.example("double-prevention"), definition="force-dynamics")["B"]["word"] == "no force"


def test_a_preempted_throw_made_no_difference():
    said = words("rocks", see={"suzy_throws": True, "billy_throws": True}, candidates=["suzy_throws", "billy_throws"])
    assert said.sentence == "suzy_throws caused 'shatters'; billy_throws made no difference to 'shatters'."


@pytest.mark.parametrize(
    ("p_match", "p_oxygen", "cause"), [(0.1, 0.99, "match"), (0.99, 0.1, "oxygen"), (0.3, 0.3, None)]
)
def test_the_cause_is_the_unusual_one(p_match, p_oxygen, cause):
    variables = {"match": {"p": p_match}, "oxygen": {"p": p_oxygen}, "fire": {"equals": "match and oxygen"}}
    said = words(simmel.load({"kind": "net", "variables": variables}), target="fire", see={"fire": True})
    assert (said.the_cause, len(said.background)) == (cause, int(cause is not None))


def test_a_general_preventer_can_be_the_particular_cause():
    variables = {"A": {"p": 0.5}, "aimed": {"p": 0.9}, "goal": {"equals": "A != aimed"}}
    model = simmel.load({"kind": "net", "variables": variables})
    said = words(model, target="goal", see={"A": True, "aimed": False}, candidates="A")
    assert said.sentence == "A caused 'goal'."
    assert said.generally("A") == "In general, A makes 'goal' less likely (0.10 with it, 0.90 without)."


def test_a_spark_that_was_put_out_almost_caused_it():
    said = words("fire", see={"fire": False, "match": True, "oxygen": True, "sprinkler": True})
    assert said.sentence.startswith("sprinkler prevented 'fire'; match almost caused 'fire'")
    assert said["sprinkler"]["general"] == pytest.approx({"with": 0.1 * 0.99 * 0.9 * 0.2, "without": 0.1 * 0.99 * 0.9})


def test_the_general_claim_is_about_a_cause_that_is_there_even_if_this_time_it_was_not():
    said = words("fire", see={"fire": True, "sprinkler": False})
    assert said["sprinkler"]["word"] == "made no difference" and "less likely" in said.generally("sprinkler")
    assert said["sprinkler"]["general"] == pytest.approx({"with": 0.1 * 0.99 * 0.9 * 0.2, "without": 0.1 * 0.99 * 0.9})


def test_a_cause_that_may_not_have_been_there_is_hedged():
    assert words("headache", see={"headache": True}, candidates="strain").sentence.startswith("strain may have caused")
    assert "may have" not in words("headache", see={"headache": True, "strain": True}, candidates="strain").sentence
    assert "may have" not in words("intended").sentence


def test_what_an_agent_meets_on_its_way_is_no_cause_of_its_goal():
    content = {"kind": "agent", "map": "A.W.B\n..S..", "legend": {"W": {"type": "wall"}}, "goals": ["A", "B"]}
    said = words(simmel.load(content), target="goal", see={"goal": "A"})
    assert (said["W"]["word"], said["W"]["how"]) == ("made no difference", 0)


@pytest.mark.parametrize("name", ["prevention", "clear-cause"])
def test_a_target_with_not_is_said_without_it(name):
    plain, turned = words(name), words(name, target="not through")
    assert (turned.sentence, turned.generally("A")) == (plain.sentence, plain.generally("A"))


def test_a_vocabulary_with_no_true_word_is_refused():
    with pytest.raises(simmel.SimmelError, match="true of A; add 'prevented'"):
        words("prevention", vocabulary=["caused", "enabled"])


def test_a_target_with_states_is_named_with_its_value():
    variables = {"A": {"p": 0.5}, "sky": {"equals": "'red' if A else 'blue'"}}
    said = words(simmel.load({"kind": "net", "variables": variables}), target="sky", see={"A": True})
    assert said.sentence == "A caused 'sky = red'."


chances = st.floats(0, 1).map(lambda value: round(value, 2))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[chances] * 5), min_size=1, max_size=6))
def test_the_speaker_equals_the_published_formulas(rows):
    rows, k = [(1, 1, 1, 1, 1), (0, 0, 0, 1, 0), *rows], 9.0

    def either(x, y):
        return x + y - x * y

    def normalised(vectors):
        return [[value / sum(vector) for value in vector] for vector in vectors]

    def spoken(values):
        heard = zip(*normalised(list(zip(*values, strict=True))), strict=True)
        return normalised([[math.exp(k * p) for p in row] for row in heard])

    truths = [
        [
            h * either(w, s) * either(m, 0.65) * either(u, 0.65),
            either(w, s),
            either(w, either(h, s)),
            (1 - w) * (1 - s) * either(1 - h, 0.25),
        ]
        for w, h, s, m, u in rows
    ]
    talk = Conversation(
        [Role(*row) for row in rows], ["caused", "enabled", "affected", "made no difference"], k / len(rows)
    )
    assert talk.speaker() == pytest.approx(np.array(spoken(spoken(truths))))
    assert talk.listener().sum(axis=0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: words("fire"), "leaves fire open"),
        (lambda: words("chain", vocabulary=["cased"]), "cased.*caused"),
        (lambda: words("chain", vocabulary=[]), "at least one word"),
        (lambda: words("chain", candidates="Q"), "Q"),
        (lambda: words("chain", target="E.x"), "continuous"),
        (lambda: simmel.explain(simmel.example("chain"), vocabulary="caused"), "belongs to words"),
        (lambda: simmel.explain(simmel.example("fire"), definition="force-dynamics"), "needs a scene"),
        (lambda: simmel.explain(simmel.example("chain"), "A.x < E.x", definition="force-dynamics"), "single movable"),
        (lambda: Conversation([{"whether": 2}]).speaker(), "whether"),
        (lambda: Conversation([{"wether": 1}]).speaker(), "keys"),
        (lambda: Conversation([Role()], leniency=math.nan), "leniency"),
    ],
)
def test_bad_input_names_its_cause(ask, message):
    with pytest.raises(SimmelError, match=message):
        ask()
