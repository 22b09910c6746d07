"""Six nets of the bnlearn repository, against answers from pyAgrum and from a separate twin network."""

import json

import pytest

import simmel


@pytest.fixture(scope="module")
def benchmark(shared, request):
    folder = shared / "networks"
    answers = json.loads((folder / "answers.json").read_text(encoding="utf-8"))[request.param]
    return simmel.load(folder / answers["file"]), answers


def assert_exactly(answer, case):
    assert answer.to_dict()["method"] == "exact", case
    assert answer.distribution == pytest.approx(case["posterior"], abs=1e-9, rel=0), case


@pytest.mark.parametrize("benchmark", ["asia", "child", "alarm", "hepar2", "andes", "link"], indirect=True)
def test_seeing_and_doing(benchmark):
    net, answers = benchmark
    assert (len(net.parents), sum(map(len, net.parents.values()))) == (answers["nodes"], answers["arcs"])
    assert len(answers["queries"]) == 20
    for case in answers["queries"]:
        target, see, do = case["target"], case["evidence"], case["do"]
        assert_exactly(simmel.predict(net, target, see=see, do=do), case)
        assert_exactly(simmel.infer(net, target, see=see, do=do)[target], case)


@pytest.mark.parametrize("benchmark", ["asia", "child", "alarm"], indirect=True)
def test_counterfactuals_with_ordered_noise(benchmark):
    net, answers = benchmark
    assert answers["counterfactuals_inverse_cdf"]
    for case in answers["counterfactuals_inverse_cdf"]:
        assert_exactly(simmel.counterfactual(net, case["target"], case["factual"], case["do"], assume="ordered"), case)
