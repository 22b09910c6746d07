"""Categories against a sum over everything, the patterns that the paper describes, and bad input."""

import itertools
import json
import math
import pickle
import random
from collections import Counter, defaultdict

import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.examples import example_path

LINKS = {("none", 0): 0.5, ("generative", 0.4): 0.125, ("generative", 0.9): 0.125}
LINKS |= {("preventive", 0.4): 0.125, ("preventive", 0.9): 0.125}
COLORS, LEAKS, ALPHA, BETA, EXCEPTIONS = ["red", "green", "blue"], [0.2, 0.6], 0.7, 0.4, 0.1


def theory(**more):
    return simmel.load({"kind": "theory", "over": "categories", **more})


def small(shared):
    features = {"objects" if shared else "causes": {"color": COLORS}}
    return theory(
        strength=[0.4, 0.9], leak=LEAKS, concentration=ALPHA, smoothing=BETA, exceptions=EXCEPTIONS, **features
    )


def seatings(names):
    """Each seating of the restaurant, with its probability."""
    if not names:
        yield {}, 1.0
        return
    for seats, p in seatings(names[:-1]):
        for table, size in (Counter(seats.values()) | Counter({names[-1]: ALPHA})).items():
            yield seats | {names[-1]: table}, p * size / (len(seats) + ALPHA)


def rate(link, leak):
    return 1 - (1 - leak) * (1 - link[1]) if link[0] == "generative" else leak * (1 - link[1])


def evidence(domains, colors, trials, *, same=None, link=None):
    """The probability of the data, and of two objects being together or a pair having one of some links."""
    total, by_pair = 0.0, defaultdict(list)
    for cause, effect, happened in trials:
        by_pair[cause, effect].append(happened)
    by_pair.update({link[0]: by_pair[link[0]]} if link else {})
    for leak, *parts in itertools.product(LEAKS, *(list(seatings(names)) for names in domains)):
        seats, p = {k: v for part, _ in parts for k, v in part.items()}, math.prod(p for _, p in parts)
        if same and seats[same[0]] != seats[same[1]]:
            continue
        urns, blocks = defaultdict(list), defaultdict(list)
        for name, color in colors.items():
            p *= (urns[seats[name]].count(color) + BETA) / (len(urns[seats[name]]) + 3 * BETA)
            urns[seats[name]].append(color)
        for (cause, effect), results in by_pair.items():
            if cause is None:
                p *= math.prod(leak if happened else 1 - leak for happened in results)
                continue
            fits = {own: math.prod(rate(own, leak) if h else 1 - rate(own, leak) for h in results) for own in LINKS}
            if link and link[0] == (cause, effect):
                fits = {own: fit * (own[0] in link[1]) for own, fit in fits.items()}
            blocks[seats[cause], seats[effect]].append(fits)
        for pairs in blocks.values():
            p *= sum(
                prior
                * math.prod((1 - EXCEPTIONS) * f[law] + EXCEPTIONS * sum(LINKS[o] * f[o] for o in LINKS) for f in pairs)
                for law, prior in LINKS.items()
            )
        total += p
    return total


def world(seed, shared):
    generator = random.Random(seed)
    causes, effects = (list("abcd"),) * 2 if shared else (list("abc"), list("xy"))
    trials = [(c, generator.choice(effects), generator.random() < 0.5) for c in causes * 3]
    trials += [("a", effect, True) for effect in effects] + [(None, None, False)]
    colors = {name: generator.choice(COLORS) for name in causes[1:]}
    rows = [{"cause": c, "effect": e, "outcome": h, "cause.color": colors.get(c)} for c, e, h in trials]
    return causes, effects, colors, trials, rows


@pytest.mark.parametrize(("seed", "shared"), [(0, False), (1, False), (2, True)])
def test_exact_answers_equal_a_sum_over_everything(seed, shared):
    causes, effects, colors, trials, rows = world(seed, shared)
    answer, last = simmel.learn(small(shared), rows), effects[-1]
    known = [causes] if shared else [causes, effects]
    wider = [[*causes, "new", "new_effect"]] if shared else [[*causes, "new"], [*effects, "new_effect"]]
    whole = evidence(known, colors, trials)
    together = answer.together["objects" if shared else "causes"]
    assert together["a"]["c"] == pytest.approx(evidence(known, colors, trials, same="ac") / whole)
    for cause, effect in itertools.product("ab", effects[-2:]):
        linked = evidence(known, colors, trials, link=((cause, effect), ["generative", "preventive"]))
        assert answer.edges[f"{cause}->{effect}"] == pytest.approx(linked / whole)
    assert simmel.infer(answer, "a.color")["a.color"]["red"] == pytest.approx(
        evidence(known, colors | {"a": "red"}, trials) / whole
    )

    see = {"new.color": "blue", f"outcome(new, {last})": True, "outcome(b, new_effect)": False}
    colors, trials = colors | {"new": "blue"}, [*trials, ("new", last, True), ("b", "new_effect", False)]
    whole = evidence(wider, colors, trials)
    expected = {
        f"outcome(new, {last}, 2)": evidence(wider, colors, [*trials, ("new", last, True)]),
        "outcome(new, new_effect) and a.color == 'blue'": evidence(
            wider, colors | {"a": "blue"}, [*trials, ("new", "new_effect", True)]
        ),
        "same(new, b)": evidence(wider, colors, trials, same=("new", "b")),
        "category(new) == 'a'": evidence(wider, colors, trials, same=("new", "a")),
        f"law(new, {last}) == 'preventive'": evidence(wider, colors, trials, link=(("new", last), ["preventive"])),
    }
    for target, mass in expected.items():
        assert simmel.predict(answer, target, see).probability == pytest.approx(mass / whole), target


@pytest.mark.parametrize("interpreted", [20, 0])
@pytest.mark.parametrize("shared", [False, True])
def test_chains_agree_with_the_exact_answer(shared, interpreted, monkeypatch):
    monkeypatch.setattr("simmel.induction.laws.categories.theory._INTERPRETED", interpreted)
    rows = world(3, shared)[-1]
    exact, sampled = (simmel.learn(small(shared), rows, method=m, samples=2000) for m in ("exact", "mcmc"))
    facts = sampled.to_dict()
    assert facts["diagnostics"]["converged"] and 0 < facts["standard_error"] < 0.02
    for domain, table in exact.together.items():
        for name, shares in table.items():
            assert sampled.together[domain][name] == pytest.approx(shares, abs=4 * facts["standard_error"])
    found, truth = (simmel.predict(one, "same(new, a)", {"new.color": "red"}) for one in (sampled, exact))
    assert found.probability == pytest.approx(truth.probability, abs=4 * found.standard_error)


def test_planted_categories_of_causes_and_effects_are_found():
    generator, rates = random.Random(0), [[0.9, 0.3], [0.3, 0.05], [0.05, 0.9]]
    rows = [
        {"cause": f"c{c}", "effect": f"e{e}", "outcome": generator.random() < rates[c % 3][e % 2]}
        for c, e, _ in itertools.product(range(15), range(6), range(12))
    ]
    answer = simmel.learn(theory(leak=0.3), rows, samples=200)
    assert [len(one["members"]) for one in answer.categories.values()] == [5, 5, 5, 3, 3]
    assert answer.categories["causes 2"]["members"] == ["c1", "c4", "c7", "c10", "c13"]
    kinds = [max(("none", "generative", "preventive"), key=law.get) for law in answer.laws]
    assert kinds[0] == kinds[5] == "generative" and kinds[3] == kinds[4] == "preventive"
    assert answer.to_dict() == simmel.learn(theory(leak=0.3), rows, samples=200, workers=2).to_dict()


def without_data(name):
    return simmel.load(simmel.example(name).content | {"data": None})


def shipped(name):
    return simmel.learn(simmel.example(name), None)


def test_the_same_objects_are_sorted_at_the_level_that_predicts_the_effect():
    import pandas as pd

    by_warmth = shipped("blooming")
    assert by_warmth.categories["causes 1"]["members"] == ["s1", "s2", "s3", "s4"]
    objects = pd.read_csv(example_path("blooming").with_suffix(".csv")).drop_duplicates("cause")
    by_shape = simmel.learn(without_data("blooming"), objects.assign(blooms=objects["cause.regular"], count=10))
    assert by_shape.together["causes"]["s1"]["s5"] > 0.5 > by_shape.together["causes"]["s1"]["s2"]
    new = {"new.warm": [True, False], "new.regular": [False, True]}
    (warm, regular), (warm_again, regular_again) = (simmel.predict(a, see=new)[True] for a in (by_warmth, by_shape))
    assert warm > 0.5 > regular and warm_again < 0.5 < regular_again


def test_painting_an_object_says_nothing_of_its_category():
    answer = shipped("sounding-blocks")
    plain = simmel.predict(answer).probability
    assert simmel.predict(answer, do={"new.color": "blue"}).probability == pytest.approx(plain)
    assert simmel.predict(answer, see={"new.color": "blue"}).probability > plain + 0.2


def test_one_trial_is_enough_once_the_kinds_are_known():
    novice = simmel.learn(without_data("one-shot"), [{"cause": "a"}])
    expert, novice = (
        simmel.predict(a, "lights(new, 2)", {"lights(new)": [True, False]})[True] for a in (shipped("one-shot"), novice)
    )
    assert expert[0] > 0.8 and expert[1] < 0.15 and expert[0] - expert[1] > novice[0] - novice[1] + 0.1


def test_a_theory_can_be_pickled_and_given_other_parameters():
    content = simmel.example("one-shot").content | {"data": [{"cause": "a"}], "parameters": {"alpha": 1}}
    varied = simmel.load(content | {"concentration": "alpha"}).with_parameters({"alpha": 3})
    assert simmel.predict(pickle.loads(pickle.dumps(varied)), "same(new, a)").probability == pytest.approx(1 / 4)


@pytest.mark.parametrize("name", ["blooming", "magic-stones"])
def test_a_saved_answer_holds_its_data(name):
    answer = shipped(name)
    again = simmel.learn(simmel.load(json.loads(json.dumps(answer.saved()))), None)
    assert again.to_dict() == answer.to_dict()


def test_one_effect_predicts_another():
    rings = simmel.predict(shipped("sounding-blocks"), see={"train(new, red1)": [True, False]})[True]
    assert rings[0] > 0.7 and rings[1] < 0.1


def test_learning_goes_on_from_an_answer():
    rows = world(4, False)[-1]
    in_two = simmel.learn(simmel.learn(small(False), rows[:5]), rows[5:])
    assert in_two.edges == pytest.approx(simmel.learn(small(False), rows).edges)
    with_own = simmel.load(small(False).content | {"data": rows[:5]})
    assert simmel.learn(with_own, rows[5:]).edges == pytest.approx(in_two.edges)
    first = simmel.learn(small(False), rows[:5], method="mcmc", samples=200, seed=3)
    asked = simmel.predict(with_own, "same(a, b)", method="mcmc", samples=200, seed=3)
    assert asked.distribution == simmel.predict(first, "same(a, b)").distribution


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"cause": "a", "cause.color": "rde"}], "row 0: unknown value of cause.color: 'rde'; did you mean 'red'"),
        ([{"cause": "a", "cause.color": "red"}, {"cause": "a", "cause.color": "blue"}], "row 1: 'a' had another color"),
        ([{"cause": "a", "effect": "x"}, {"cause": "a", "outcome": 1}], "row 1: gives outcome, but names no effect"),
        ([{"cause": "a", "outcome": 1, "count": -2}], "not a whole number"),
        ([{"cause": "a", "outcom": 1}], "did you mean 'outcome'"),
        ([{"cause": "new"}], "rename it"),
        ([{"cause": f"c{n}"} for n in range(201)], "may name 200 objects"),
    ],
)
def test_bad_data_are_refused(rows, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.learn(small(False), rows)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda a: simmel.counterfactual(a, remove="red1"), "try predict, infer, plan or learn"),
        (lambda a: simmel.explain(a), "try predict, infer, plan or learn"),
        (lambda a: simmel.predict(a, "train(new, red3)"), "did you mean 'red"),
        (lambda a: simmel.predict(a, "train"), r"write train\(CAUSE, EFFECT\)"),
        (lambda a: simmel.predict(a, "new.color == 'rde'"), "did you mean 'red'"),
        (lambda a: simmel.predict(a, see={"red1.color": "blue"}), "impossible"),
        (lambda a: simmel.predict(a, remove="red1"), "means nothing"),
        (lambda a: simmel.predict(a, method="mcmc"), "learn again"),
        (lambda _: simmel.predict(small(False)), "try learn"),
        (lambda _: simmel.learn(theory(), [{"cause": f"c{n}"} for n in range(14)], method="exact"), "use mcmc"),
        (lambda _: simmel.learn(theory(leak=0), [{"cause": "a"}, {"cause": None, "outcome": 1}]), "impossible"),
    ],
)
def test_bad_questions_are_refused(ask, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask(shipped("sounding-blocks"))


@pytest.mark.parametrize("name", ["sounding-blocks", "magic-stones"])
def test_the_command_prints_and_draws(name, tmp_path):
    data, picture = example_path(name).with_suffix(".csv"), tmp_path / "found.png"
    (file := tmp_path / "theory.json").write_text(json.dumps(without_data(name).content))
    result = CliRunner().invoke(app, ["learn", str(file), str(data), "--json", "--plot", str(picture)])
    assert json.loads(result.stdout)["together"] == shipped(name).to_dict()["together"]
    assert picture.stat().st_size > 10_000
