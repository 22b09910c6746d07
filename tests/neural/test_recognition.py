"""`infer` with a recognition network, against a posterior that is summed over a grid."""

import numpy as np
import pytest

import simmel
from simmel.core.model import Sampling
from simmel.inference.importance import importance_sampling
from simmel.neural.recognition.network import Mixture
from simmel.neural.recognition.proposals import METHOD, Guided, defended
from simmel.neural.recognition.savings import inquiry_of
from simmel.physics.evidence.trials import Trials

SEEN = {"A.vx": -0.4, "B.vx": 2.1}


def exact(see, sd=0.05):
    """The means and SDs of B's mass and the restitution."""
    score, bounce = np.meshgrid(np.linspace(-6, 6, 1500), np.linspace(0.2, 1, 401)[1:] - 0.001)
    mass = np.exp(0.7 * score)
    after = {"A.vx": 4 * (1 - mass * bounce) / (1 + mass), "B.vx": 4 * (1 + bounce) / (1 + mass)}
    weights = np.exp(-(score**2) / 2 - sum((after[name] - value) ** 2 for name, value in see.items()) / sd**2 / 2)
    means = [np.average(values, weights=weights) for values in (mass, bounce)]
    return [
        (mean, np.sqrt(np.average((own - mean) ** 2, weights=weights)))
        for own, mean in zip((mass, bounce), means, strict=True)
    ]


def assert_right(found, see, sd=0.05):
    for one, (mean, spread) in zip(found, exact(see, sd), strict=True):
        assert one.mean == pytest.approx(mean, abs=4 * one.standard_error) and one.sd == pytest.approx(spread, rel=0.25)


def plain(model):
    return simmel.load(model.stage.content)


@pytest.mark.parametrize("see", [SEEN, {"A.vx": 1.5, "B.vx": 4.2}, {"B.vx": 2.1}])
def test_the_posterior_is_right(guesser, see):
    answer = simmel.infer(guesser, see=see)
    assert answer.to_dict()["method"] == METHOD
    assert_right(answer.parts.values(), see)


def test_it_agrees_with_plain_infer_for_far_fewer_simulations(guesser):
    see = SEEN | {"heard(A)": "0.5", "B.x@1": 5.05}
    guided, usual = (simmel.infer(model, see=see)["B.mass"] for model in (guesser, plain(guesser)))
    assert guided.mean == pytest.approx(usual.mean, abs=4 * np.hypot(guided.standard_error, usual.standard_error))
    assert guided.estimate.samples == 1000 and guided.estimate.effective_samples > 200
    assert usual.estimate.samples > 1000


def test_the_report_counts_what_is_saved(reports):
    report = reports["guesser"]
    saved = np.mean([query["plain"]["simulations"] - query["guided"]["simulations"] for query in report["queries"]])
    assert report["median_ratio"] > 5 and report["simulations_saved"] == pytest.approx(saved)
    assert (
        report["pays_after"]["simulations"] == np.ceil(5000 / saved) and "pays for itself" in reports["guesser_table"]
    )


def test_a_confident_wrong_guess_leaves_the_weights_right(guesser):
    inquiry = inquiry_of(plain(guesser), {name: {"value": value, "sd": 0.5} for name, value in SEEN.items()})
    wrong = Mixture(np.zeros(1), np.array([[0.5, 1.5]]), np.array([[[9.0, -5], [0, 6]]]))
    found = importance_sampling(
        Guided(Trials(inquiry.trials), guesser.card.hidden, defended(wrong)), Sampling(20_000, 0, 1)
    )
    assert_right(found, SEEN, 0.5)


def test_a_useless_network_costs_only_time(guesser):
    weights = guesser.weights | {"guess.3.bias": guesser.weights["guess.3.bias"] + 3}
    answer = simmel.infer(type(guesser)(guesser.stage.content, None, guesser.card, weights), see=SEEN)
    assert_right(answer.parts.values(), SEEN)


@pytest.mark.parametrize(
    ("see", "do", "more", "reason"),
    [
        ({"B.x > 9": True}, None, {}, "other evidence"),
        ({"B.vx": {"value": 30, "sd": 20}}, None, {}, "here it is 30"),
        ({"B.vx": 2}, {"A.vx": 3}, {}, "intervention"),
        ({"B.vx": 2}, None, {"priors": {"B.mass": {"uniform": [0.5, 1.5]}}}, "other priors"),
    ],
)
def test_a_query_unlike_its_training_gets_the_plain_answer_and_a_note(guesser, see, do, more, reason):
    scene = simmel.load(guesser.stage.content | more)
    answer, usual = (simmel.infer(model, see=see, do=do) for model in (guesser.on(scene), scene))
    assert answer.to_dict()["mean"] == usual.to_dict()["mean"]
    assert reason in answer.to_dict()["note"] and "was not used" in str(answer)


def test_predict_uses_it_and_workers_change_nothing(guesser):
    one, two = (simmel.predict(guesser, "B.mass > 2.1", SEEN, samples=7000, workers=count) for count in (1, 2))
    assert one.estimate.method == METHOD and one.probability == two.probability


def test_a_track_is_read_like_the_same_measurements(guesser):
    track = {"time": [2.0, 2.0], "body": ["A", "B"], "vx": list(SEEN.values())}
    assert simmel.infer(guesser, see={"track": track})["B.mass"].mean == simmel.infer(guesser, see=SEEN)["B.mass"].mean


@pytest.mark.parametrize(
    ("more", "see", "message"),
    [
        ({"priors": {}}, ["A.vx"], "the scene has 0"),
        ({"priors": {"B.mass": [1, 2]}}, ["A.vx"], "infer is exact"),
        ({}, None, "say what will be seen"),
        ({}, 5, "^see: "),
        ({}, ["C.vx"], "unknown body 'C'"),
        ({"senses": {}}, ["A.vx"], "never exactly"),
    ],
)
def test_training_refuses_at_once(guesser, more, see, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.train(simmel.load(guesser.stage.content | more), "recognition", see)
