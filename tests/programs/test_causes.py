"""Causes and effects in programs, against the same model as a net, and what agents refuse."""

import pytest

import simmel

REMOVAL = simmel.Intervention(remove="yes(0)")


def rocks(world):
    suzy, billy = world.flip("suzy_throws"), world.flip("billy_throws")
    first = world.define("suzy_hits", suzy)
    second = world.define("billy_hits", billy and not first)
    world.define("shatters", first or second)


@pytest.mark.parametrize("model", [simmel.example("rocks"), simmel.load(rocks)], ids=["net", "program"])
def test_what_passes_a_cause_on_is_no_alternative_unless_named(model):
    see = {"suzy_throws": True, "billy_throws": True}
    answer = simmel.explain(model, "shatters", see)
    assert answer["suzy_throws"]["sufficient"] == 1
    assert answer.to_dict()["alternatives_to"]["suzy_throws"] == ["billy_throws"]
    assert answer.to_dict()["alternatives_to"]["billy_throws"] == ["suzy_throws", "suzy_hits"]
    named = simmel.explain(model, "shatters", see, alternatives=["billy_throws", "suzy_hits"])
    assert named["suzy_throws"]["sufficient"] == 0


def alarm(world):
    smoke, heat, dust = world.flip("smoke", 0.2), world.flip("heat", 0.7), world.choice("dust", ["none", "some"])
    sensor = world.define("sensor", smoke and world.flip("works", 0.8))
    world.define("alarm", sensor or (heat and dust != "none") or (smoke and world.flip("smelt", 0.1)))


ALARM = {
    "smoke": {"p": 0.2},
    "heat": {"p": 0.7},
    "dust": {"p": {"none": 0.5, "some": 0.5}},
    "sensor": {"noisy_or": {"smoke": 0.8}},
    "alarm": {"noisy_or": {"sensor": 1, "heat and dust != 'none'": 1, "smoke": 0.1}},
}
TWINS = simmel.load(alarm), simmel.load({"kind": "net", "variables": ALARM})


@pytest.mark.parametrize("definition", ["criticality-necessity", "expected-pivotality", "necessity-sufficiency"])
def test_accounts_agree_with_the_net(definition):
    asked = {"see": {"smoke": True, "alarm": True}, "candidates": ["smoke", "dust"], "definition": definition}
    program, net = (simmel.explain(model, "alarm", **asked) for model in TWINS)
    for name in asked["candidates"]:
        assert program[name] == pytest.approx(net[name])


def test_effects_agree_with_the_net():
    program, net = (simmel.effects(model, "smoke", "alarm", "sensor").to_dict()["effects"] for model in TWINS)
    assert net["natural_direct"]["value"] == pytest.approx(0.1 * (1 - 0.35))
    assert {name: one["value"] for name, one in program.items()} == pytest.approx(
        {name: one["value"] for name, one in net.items()}
    )


def test_a_natural_effect_that_needs_two_worlds_of_one_table_is_not_identified():
    def recanting(world):
        dose = world.choice("dose", [0, 1, 2])
        witness = world.flip("witness", 0.3 + 0.2 * dose)
        world.define("y", world.define("m", witness) != witness)

    asked = {"see": {"dose": 0}, "do": {"dose": 1, "m": {"do": {"dose": 2}}}}
    with pytest.raises(simmel.NotIdentifiedError, match="witness"):
        simmel.counterfactual(simmel.load(recanting), "y", **asked)
    assert simmel.counterfactual(simmel.load(recanting), "y", **asked, assume="ordered")[True] == pytest.approx(0.2)
    with pytest.raises(simmel.SimmelError, match="only counterfactual"):
        simmel.predict(simmel.load(recanting), "y", do=asked["do"])


def test_a_number_that_produced_the_outcome_is_a_how_cause():
    def push(world):
        force, _ = world.choice("force", {0: 0, 2: 1, 3: 1}), world.choice("colour", [0, 1])
        world.define("moves", world.define("thrust", force + 0.0) > 1)

    answer = simmel.explain(simmel.load(push), "moves", candidates=["thrust", "colour"])
    assert (answer["thrust"]["how"], answer["colour"]["how"]) == (1, 0)


def test_agents_answer_or_refuse():
    agent = simmel.example("wall")
    answer = simmel.explain(agent, "at(A)", {"goal": "A", "at(A)": True}, path=[], definition="necessity-sufficiency")
    assert answer["goal"]["normality"] == pytest.approx(1 / 3)
    with pytest.raises(simmel.SimmelError, match="before any step"):
        simmel.explain(agent, "at(A)", path=["left"], definition="necessity-sufficiency")
    with pytest.raises(simmel.SimmelError, match="goal cannot be a player"):
        simmel.explain(agent, "at(A)", path=[], definition="criticality-necessity")
    found = simmel.effects(agent, "beta", "at(A)", "goal", treated=3, untreated=1, measures="natural_direct")
    assert "no nested interventions" in found["natural_direct"].reason


def test_a_double_preventer_is_a_whether_cause_and_no_how_cause():
    causes = simmel.explain(simmel.example("window"), see={"kick": 15, "step": 2}).causes
    assert list(causes) == ["kick", "step"]
    assert [(one["whether"], one["how"], one["sufficient"]) for one in causes.values()] == [(1, 1, 0), (1, 0, 0)]


@pytest.mark.parametrize("needed", [1, 4, 7])
def test_each_of_many_spare_voters_helps_produce_the_outcome(needed):
    def vote(world):
        total = sum(world.flip(("yes", voter), 0.8) for voter in range(7))
        world.define("passed", total + world.uniform("noise", 0, 0.5) >= needed)

    model, calls = simmel.load(vote), []
    quantity, run = model.situation({"passed": True}, None).contrast("passed", REMOVAL, "fine"), model.run
    model.run = lambda trace: calls.append(1) or run(trace)
    differs = quantity.sample(0, range(200))
    voted = model.forecast("yes(0)", {"passed": True}, simmel.Intervention()).sample(0, range(200))
    assert differs.values.tolist() == voted.values.tolist() and len(calls) < 60


def test_a_sampled_counterfactual_is_refused_however_little_is_left_open():
    def faint(world):
        world.normal("sign", world.flip("effect", 0.5 + 0.1 * world.flip("cause")) + world.normal("noise"), 200)

    with pytest.raises(simmel.NotIdentifiedError, match="behind effect,"):
        simmel.counterfactual(simmel.load(faint), "effect", {"cause": True, "sign": 50}, {"cause": False})


def test_changed_choices_of_which_nothing_is_known_are_identified():
    def chain(world):
        x = world.normal("x")
        world.normal("sign", world.normal("aside", x))
        return world.normal("y", 2 * x)

    answer = simmel.counterfactual(simmel.load(chain), see={"sign": 2}, do={"x": 1})
    assert answer.mean == pytest.approx(2, abs=4 * answer.standard_error)


def test_choices_that_matter_only_together_are_not_identified():
    def both(world):
        chance = 0.2 + 0.3 * world.flip("cause")
        world.normal("aside")
        return world.flip("a", chance) & world.flip("b", chance)

    with pytest.raises(simmel.NotIdentifiedError, match="behind a, b,"):
        simmel.counterfactual(simmel.load(both), see={"cause": True, "a": False, "b": False}, do={"cause": False})
