"""Laws that every query keeps for every model kind. A new kind adds a line or two to `CASES`."""

import copy
import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

import simmel
from simmel.core.kinds import queries_of
from tests.joint.building import errand
from tests.liquids.building import drip
from tests.queries.toy import Lamp
from tests.scenes.building import chain


class Case(NamedTuple):
    model: object  # with a yes-or-no target of its own
    see: dict  # evidence that settles the target
    cause: str  # something whose removal could change the target
    happened: dict  # values as they really were, given `see`
    effect: dict  # a new value for something downstream ...
    upstream: str  # ... of this expression


def scene_case(**more):
    forced = {"B.velocity": [100, 0], "A.x": 100}
    return Case(simmel.load(chain(**more)), {"through": True}, "A", forced, {"through": False}, "touched(A, E)")


def net_case(effect):
    variables = {"A": {"p": 0.5}, "B": {"p": 0.3}, "C": {"noisy_or": {"A": 0.8}, "leak": 0.1}, "E": effect}
    net = simmel.load({"kind": "net", "target": "E", "variables": variables})
    return Case(net, {"A": True, "E": True}, "A", {"A": True}, {"E": False}, "C")


def agent_case(**more):
    content = {"kind": "agent", "map": "A.W.B\n.....\n..S..", "legend": {"W": {"type": "wall"}}, "goals": ["A", "B"]}
    agent = simmel.load(content | {"outcomes": {"won": "at(A)"}, "target": "won", "horizon": 6} | more)
    return Case(agent, {"won": True, "goal": "A"}, "W", {"slip": 0}, {"won": False}, "goal")


def embodied_case(watched=False, **more):
    model = simmel.load(errand(goals={"east": "A.x > 3 and present(post)", "west": "A.x < -1.5"}, **more))
    if watched:
        model = model.watching(simmel.simulate(model, do={"A.goal": "east"}).trajectory)
    return Case(model, {"won": True}, "post", {"A.x": 0}, {"won": False}, "A.aim > 90")


def theory_case(mechanism, data=None):
    content = {"kind": "theory", "variables": ["A", "C", "E"], "order": [["A", "C"], "E"], "target": "E"}
    theory = simmel.load(content | {"mechanism": mechanism})
    model = theory if data is None else simmel.learn(theory, data)
    return Case(model, {"A": True, "E": True}, "A", {"A": True}, {"E": False}, "C")


def garden(world, pressure=0.8):
    rain, sprinkler = world.flip("rain", 0.3), world.flip("sprinkler")
    spray = world.define("spray", sprinkler & world.flip("works", pressure))
    return world.define("wet", rain or spray)


def race(world):
    fit = world.flip("fit")
    world.define("won", world.normal("speed") + fit > 0.5)


race.target = "won"


CASES = {
    "program": Case(
        simmel.load(garden), {"result": True, "rain": True}, "rain", {"rain": True}, {"wet": False}, "spray"
    ),
    "sampled program": Case(simmel.load(race), {"won": True, "fit": True}, "fit", {"fit": True}, {"won": False}, "fit"),
    "agent": agent_case(),
    "watched agent": agent_case(path=["left", [1, 1]], horizon=None),
    "switching agent": agent_case(path="right left left", switch=0.2, horizon=8),
    "agent with a continuous prior": agent_case(path="left", beta={"uniform": [0.5, 3]}),
    "embodied": embodied_case(),
    "embodied with noise": embodied_case(wobble=0.1, every=1.0, cost={"uniform": [0.5, 1.5]}),
    "watched embodied": embodied_case(watched=True),
    "net": net_case({"equals": "B or C"}),
    "noisy net": net_case({"noisy_and": {"C": 0.9}, "leak": 0.2, "preventers": {"B": 0.7}}),
    "theory": theory_case({"form": ["noisy_or", "noisy_and"], "strength": 0.8, "leak": 0.2}),
    "learned theory": theory_case({"strength": {"beta": [2, 1]}, "leak": 0.2}, [{"A": 1, "C": 1, "E": 0, "do": "A"}]),
    "toy": Case(Lamp("A or B"), {"lamp": True, "A": True}, "A", {"A": True}, {"lamp": False}, "B"),
    "scene": scene_case(),
    "scene with a liquid": Case(
        drip(quiet=True),
        {"spilled": True},
        "ramp",
        {"water.viscosity": 0.05},
        {"spilled": False},
        "touched(water, ramp)",
    ),
    "scene without noise": scene_case(noise={}),
    "scene with priors": scene_case(priors={"E.mass": [250, 314, 1500], "B.restitution": [0.9, 1]}),
    "recorded scene": scene_case(recording=simmel.simulate(simmel.load(chain())).trajectory),
}
QUERIES = {
    "predict": lambda case, **more: simmel.predict(case.model, **{"do": case.happened} | more),
    "counterfactual": lambda case, **more: simmel.counterfactual(
        case.model, **{"see": case.see, "remove": [case.cause]} | more
    ),
    "explain": lambda case, **more: simmel.explain(case.model, **{"see": case.see} | more),
    "infer": lambda case, **more: simmel.infer(case.model, **{"see": case.see, "target": case.upstream} | more),
}
DISTRIBUTIONS = ["predict", "counterfactual"]


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


HIDING = [name for name, case in CASES.items() if hasattr(case.model, "posterior")]
every_query = pytest.mark.parametrize(
    ("case", "query"),
    [(name, query) for query in QUERIES for name in (HIDING if query == "infer" else CASES)],
    indirect=["case"],
)


def test_an_empty_intervention_changes_nothing(case):
    assert simmel.predict(case.model, do={}, remove=[]).to_dict() == simmel.predict(case.model).to_dict()
    answer = simmel.counterfactual(case.model, see=case.see)
    assert answer.distribution == answer.actual.distribution
    assert answer.probability in (0, 1)


def test_forcing_what_really_happened_reproduces_it(case):
    answer = simmel.counterfactual(case.model, see=case.see, do=case.happened)
    assert answer.distribution == answer.actual.distribution


@pytest.mark.parametrize("query", DISTRIBUTIONS)
def test_forcing_an_effect_sets_it_and_leaves_its_causes_alone(case, query):
    def ask(target, do):
        return QUERIES[query](case, target=target, do=do, remove=[])

    assert ask(case.upstream, case.effect).distribution == pytest.approx(ask(case.upstream, {}).distribution)
    for name, value in case.effect.items():
        assert ask(name, case.effect)[value] == 1


@pytest.mark.parametrize("case", HIDING, indirect=True)
def test_inferring_one_target_is_predicting_it(case):
    posterior = simmel.infer(case.model, case.upstream, case.see).posterior[case.upstream]
    assert posterior == pytest.approx(simmel.predict(case.model, case.upstream, case.see).distribution)


def test_whether_is_the_chance_that_the_counterfactual_differs(case):
    answer = QUERIES["explain"](case)
    assert answer[case.cause]["whether"] == pytest.approx(1 - QUERIES["counterfactual"](case)[answer.outcome])


@every_query
def test_workers_change_nothing(case, query):
    one, two, many = (QUERIES[query](case, samples=1501, workers=workers).to_dict() for workers in (1, 2, 5))
    assert one == two == many


def test_chunks_change_nothing(case):
    model, change = case.model, simmel.Intervention(change=case.cause)
    imagined = model.situation(case.see, None).imagine(model.target, change)
    unwatched = model.watching([]) if hasattr(model, "watching") else model  # with a path, a change is a counterfactual
    for quantity in (unwatched.forecast(model.target, {}, change), imagined):
        parts = [quantity.sample(3, part).values for part in (range(1), range(1, 38), range(38, 200))]
        assert np.concatenate(parts).tolist() == quantity.sample(3, range(200)).values.tolist()


@pytest.mark.parametrize("query", DISTRIBUTIONS)
def test_distributions_sum_to_one(case, query):
    distribution = QUERIES[query](case).to_dict()["distribution"]
    assert set(distribution) == {"true", "false"}
    assert min(distribution.values()) >= 0 and sum(distribution.values()) == pytest.approx(1)


@every_query
def test_only_exact_answers_have_zero_error(case, query):
    facts = QUERIES[query](case).to_dict()
    assert (facts["method"] == "exact") == (facts["standard_error"] == 0) == (facts["samples"] == 0)


@every_query
def test_answers_are_plain_data_with_the_contracts_keys(case, query):
    answer = QUERIES[query](case, seed=5)
    facts = answer.to_dict()
    assert json.loads(json.dumps(facts, allow_nan=False)) == facts
    assert facts.keys() >= {"method", "samples", "standard_error", "definition"}
    assert (facts["seed"], facts["version"]) == (5, simmel.__version__)
    assert (case.upstream if query == "infer" else case.model.target) in str(
        answer
    ) and "<table>" in answer._repr_html_()


@pytest.mark.parametrize("definition", ["2017", "2021"])
def test_aspects_are_probabilities(case, definition):
    for row in QUERIES["explain"](case, definition=definition).to_dict()["causes"].values():
        score = row.pop("score")
        assert list(row) == ["difference", "whether", "how", "sufficient", "robust"]
        assert all(0 <= value <= 1 for value in row.values()) and 0 <= score <= 100 * row["difference"]


def test_words_rest_on_the_same_aspects(case):
    asked = {"candidates": [case.cause], "samples": 200}
    said = QUERIES["explain"](case, definition="words", **asked)
    row = said[case.cause]
    assert json.loads(json.dumps(said.to_dict(), allow_nan=False))["sentence"].startswith(case.cause)
    assert sum(row["words"].values()) == pytest.approx(1)
    assert row["whether"] == QUERIES["explain"](case, **asked)[case.cause]["whether"]
    assert row["whether"] < 0.9 or row["word"] not in ("almost", "made no difference")


@every_query
def test_inputs_are_left_alone(case, query):
    arguments, before = copy.deepcopy((case.see, case.happened)), simmel.predict(case.model).to_dict()
    QUERIES[query](case)
    assert (case.see, case.happened) == arguments
    assert simmel.predict(case.model).to_dict() == before


@every_query
def test_unknown_names_are_refused(case, query):
    lists = ["candidates", "alternatives"] if query == "explain" else ["remove"]
    mappings = ["see"] if query == "explain" else ["see", "do"]
    wrong = {"target": "nobody"} | {key: ["nobody"] for key in lists} | {key: {"nobody": True} for key in mappings}
    for argument, value in wrong.items():
        with pytest.raises(simmel.SimmelError, match="nobody"):
            QUERIES[query](case, **{argument: value})


@every_query
def test_models_survive_pickling(case, query):
    answer = QUERIES[query](case).to_dict()
    assert QUERIES[query](case._replace(model=pickle.loads(pickle.dumps(case.model)))).to_dict() == answer


def planned(case, **more):
    actions = {"wait": {}, "remove": simmel.Intervention(remove=case.cause), "force": case.effect}
    return simmel.plan(**{"model": case.model, "actions": actions, "loss": case.model.target} | more)


def test_a_plans_losses_are_predictions(case):
    answer, watched = planned(case), getattr(case.model, "path", None)  # a path came before the action
    for own in answer.tried:
        expected = (simmel.counterfactual if watched else simmel.predict)(case.model, do=own.action.intervention)
        assert own.expected_loss == pytest.approx(expected.probability)
    assert answer.tried[0].expected_loss == min(own.expected_loss for own in answer.tried)
    assert answer.action == answer.tried[0].action.intervention


def test_what_was_seen_before_acting_can_still_be_changed(case):
    if case.model.kind == "scene" and not case.model.priors:
        with pytest.raises(simmel.SimmelError, match="teaches nothing"):
            planned(case, see=case.see)
    else:
        answer = planned(case, see=case.see, loss=next(iter(case.effect)))
        assert answer["force"] == 0 < answer["wait"]


def test_plans_are_honest_plain_data_whatever_the_workers(case):
    facts, again = (planned(case, samples=701, seed=5, workers=workers).to_dict() for workers in (1, 3))
    assert facts == again == json.loads(json.dumps(facts, allow_nan=False))
    assert (facts["method"] == "exact") == (facts["samples"] == 0) and (facts["samples"] or not facts["standard_error"])
    assert (facts["seed"], facts["version"]) == (5, simmel.__version__)


def test_plans_refuse_bad_input(case):
    for wrong in ({"loss": "nobody"}, {"actions": [{}, {"nobody": 1}]}, {"cost": "nobody"}, {"see": {"nobody": True}}):
        with pytest.raises(simmel.SimmelError, match=r"nobody|teaches nothing"):
            planned(case, **wrong)
    for loss in (
        f"({case.model.target}) * 0 / 0",
        f"1 / (0 * ({case.model.target}))",
        f"'a' if {case.model.target} else 'b'",
        float("nan"),
    ):
        with pytest.raises(simmel.SimmelError, match="loss: "):
            planned(case, loss=loss)


SIX = {
    "predict": lambda model, cause: simmel.predict(model, samples=16),
    "infer": lambda model, cause: simmel.infer(model, model.target, samples=16),
    "counterfactual": lambda model, cause: simmel.counterfactual(model, remove=cause, samples=16),
    "explain": lambda model, cause: simmel.explain(model, candidates=cause, alternatives=[], samples=16),
    "plan": lambda model, cause: simmel.plan(model, [{}], "1", samples=16),
    "learn": lambda model, cause: simmel.learn(model, samples=16),
}
CAUSES = {"tower-3d": "b1", "leaking-bath": "leak", "magic-stones": None, "red-cube": None, "cause-and-intent": "A"}
CAUSES |= {"chain": "A", "fire": "match", "barrier-jump": "barrier", "blickets": "A"}


@pytest.mark.parametrize("query", SIX)
@pytest.mark.parametrize("example", CAUSES)
def test_a_query_answers_or_names_those_that_do(example, query):
    model = simmel.example(example)
    if query in queries_of(model):
        facts = SIX[query](model, CAUSES[example]).to_dict()
        assert json.loads(json.dumps(facts, allow_nan=False))["version"] == simmel.__version__
    else:
        with pytest.raises(simmel.SimmelError) as refused:
            SIX[query](model, CAUSES[example])
        assert set(str(refused.value).split("; try ")[1].replace(",", "").split()) - {"or"} == set(queries_of(model))


def explained(case):
    return QUERIES["explain"](case, workers=2).to_dict()


def test_threads_may_share_a_model(case):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(explained, [case] * 4)) == [explained(case)] * 4


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")  # NumPy's own idle threads set it off
def test_a_forked_process_gives_the_same_answer(case):
    answer = explained(case)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(explained, [case]).get(60) == answer
