import pickle

import pytest

import simmel
from simmel.core.model import Sampling
from simmel.examples import example_path, example_paths
from simmel.research.editing import edited

NET = {
    "kind": "net",
    "parameters": {"power": 0.5},
    "variables": {"A": {"p": 0.5}, "B": {"noisy_or": {"A": "power"}, "leak": 0.1}},
}
FEW = Sampling(200, 3, 1)


def of_net(question, items=None, **more):
    return simmel.Experiment(model=NET, items=items or {"on": {"do": {"A": True}}}, question=question, **more)


def test_parameters_and_keys_of_a_net_give_the_closed_form():
    experiment = of_net({"target": "B"}, {"on": {"do": {"A": True}}, "off": {"see": {"A": False}}})
    assert experiment("on", {"power": 0.8}) == {"probability": pytest.approx(1 - 0.2 * 0.9)}
    assert experiment("off", {"B.leak": 0.3}) == {"probability": pytest.approx(0.3)}
    assert experiment("on") == {"probability": pytest.approx(0.55)}


def test_an_edit_changes_the_actual_world_too():
    question = {"query": "counterfactual", "target": "B", "see": {"A": True, "B": True}, "remove": "A"}
    found = of_net(question, {"x": {}})("x", {"power": 0.8, "B.leak": 0.3})
    assert found["probability"] == pytest.approx(0.3 / (1 - 0.2 * 0.7))


def test_a_folder_of_scenes_matches_files_that_say_the_value(tmp_path):
    (tmp_path / "clips").mkdir()
    text = example_path("chain").read_text()
    (tmp_path / "clips/007.toml").write_text(text)
    (tmp_path / "clips/manifest.json").write_text("[]")
    (tmp_path / "clips/script.py").write_text("raise SystemExit")
    (tmp_path / "noisy.toml").write_text(text.replace("heading = 5", "heading = 20"))
    (tmp_path / "study.toml").write_text(
        'kind = "experiment"\nstimuli = "clips"\n[question]\nquery = "explain"\nread = ["whether", "A.score"]\n'
        "[parameters]\nnoise.heading = 20"
    )
    experiment = pickle.loads(pickle.dumps(simmel.Experiment.load(tmp_path / "study.toml")))
    why = simmel.explain(simmel.load(tmp_path / "noisy.toml"), samples=200, seed=3)
    assert experiment("007", sampling=FEW) == {
        "whether.A": why["A"]["whether"],
        "whether.B": why["B"]["whether"],
        "A.score": why["A"]["score"],
    }


def test_a_table_gives_each_item_its_path(tmp_path):
    (tmp_path / "items.csv").write_text("Item;path;set.slip\n01;left up;0,1\n02;down;\n")
    experiment = simmel.Experiment(model="wall", items="items.csv", question={"query": "infer"}, folder=tmp_path)
    other = simmel.load({**simmel.example("wall").content, "beta": 0.5, "slip": 0.1})
    wanted = simmel.infer(other, "goal", path=["left", "up"]).posterior["goal"]
    assert experiment.varied({"target": "goal"}).readings("01", {"beta": 0.5}) == {"posterior": wanted}


@pytest.mark.parametrize("number", ["1,200.5", "1.200,5", "1'200", "1\xa0200"])
def test_a_number_with_thousands_marks_does_not_become_text(number):
    with pytest.raises(simmel.SimmelError, match=r"set\.p = "):
        simmel.Experiment(model="sprinkler", items=[{"item": "a", "set.p": number}, {"item": "b", "set.p": "3"}])


def test_a_programs_arguments_are_parameters():
    question = {"query": "infer", "target": "fair", "see": {"heads": 2}, "read": "fair.true"}
    experiment = pickle.loads(pickle.dumps(simmel.Experiment(["tricky-coin"], question, {"tosses": 2})))
    found = experiment("tricky-coin", {"trust": 0.5}, Sampling(20_000, 0, 1))
    assert found["fair.true"] == pytest.approx(0.25 / (0.25 + 1 / 3), abs=0.02)


def test_a_theory_learns_from_each_items_data():
    theory = {
        "kind": "theory",
        "variables": ["A", "B"],
        "mechanism": {"form": "noisy_or", "strength": 0.9, "leak": 0.1},
    }
    rows = [{"A": 1, "B": 1, "do": "A"}]
    experiment = simmel.Experiment(model=theory, items={"x": {"data": rows}}, question={"query": "learn"})
    assert experiment("x", {"mechanism.strength": 0.5})["edges.A->B"] == pytest.approx(0.55 / 0.75)


def test_a_function_can_be_the_query_and_its_arguments_parameters():
    def power(model, exponent=1):
        return simmel.predict(model, "B").probability ** exponent

    assert of_net({"query": power}, {"x": {}})("x", {"question.exponent": 2}) == {"value": pytest.approx(0.325**2)}


@pytest.mark.parametrize("name", ["blickets", "magic-stones", "leaking-bath", "teacher", "heider-simmel", "sally-anne"])
def test_every_kind_can_be_edited_and_pickled(name):
    model = pickle.loads(pickle.dumps(simmel.load(example_paths()[name])))
    assert edited(model, {"duration": 30} if hasattr(model, "stage") else {"description": "x"}).kind == model.kind


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: of_net({"target": "B"})("on", {"powre": 1}),
            "item on: unknown parameter 'powre'; did you mean 'power'",
        ),
        (lambda: of_net({"target": "B"})("on", {"power": 2}), "item on: .*must be less than or equal to 1"),
        (lambda: of_net({"target": "B"})("of"), "unknown item 'of'"),
        (lambda: of_net({"targt": "B"}), "unknown argument 'targt'; did you mean 'target'"),
        (lambda: of_net({"query": "predikt"}), "did you mean 'predict'"),
        (lambda: of_net({"target": "B", "read": "probabilty"})("on"), "did you mean 'probability'"),
        (lambda: of_net({"seed": 1}), "seed: is not part of the question"),
        (lambda: simmel.Experiment(["chain"], parameters={"noise.headin": 1}), "did you mean 'heading'"),
        (lambda: simmel.Experiment(["tricky-coin"], parameters={"trusty": 1}), "did you mean 'trust'"),
        (lambda: simmel.Experiment(["chain"], items={"chian": {}}), "unknown stimulus 'chian'"),
        (lambda: simmel.Experiment("nowhere/*.toml"), "there is no model file"),
        (lambda: simmel.Experiment(model=NET), "one model and its items"),
        (lambda: simmel.Experiment.load(example_path("chain")), "is not an experiment"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(simmel.SimmelError, match=message):
        make()
