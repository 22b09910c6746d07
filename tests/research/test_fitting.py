import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.core.model import Sampling
from simmel.research.fitting.writing import check_tables_folder

QUICK = {"workers": 1, "folds": 0, "resamples": 0}
A, B = np.indices((3, 3)).reshape(2, -1) / 2
CHANCES = 1 - 0.9 * (1 - 0.8 * A) * (1 - 0.3 * B)


@pytest.fixture(scope="module")
def ratings(causes):
    noise = np.random.default_rng(1).normal(0, 5, (20, 9))
    return pd.DataFrame(20 + 60 * CHANCES + noise, columns=list(causes.items))


def counted(experiment, yes, total):
    rows = zip(experiment.items, yes, strict=True)
    return [{"item": item, "choice": "yes" if n < count else "no"} for item, count in rows for n in range(total)]


def test_a_line_is_that_of_least_squares(causes, ratings):
    found = simmel.fit(causes, ratings, workers=1, folds=9, resamples=300)
    line = stats.linregress(np.tile(CHANCES, 20), ratings.to_numpy().ravel())
    misses = ratings.to_numpy() - line.intercept - line.slope * CHANCES
    assert (found["link.intercept"], found["link.slope"]) == pytest.approx((line.intercept, line.slope))
    assert found.models["model"]["log_likelihood"] == pytest.approx(
        stats.norm.logpdf(misses, 0, misses.std()).sum(), abs=1e-5
    )
    slopes = np.polyfit(CHANCES, ratings.to_numpy().T, 1)[0]
    assert found.estimates["link.slope"]["interval"] == pytest.approx(
        stats.t.interval(0.95, 19, line.slope, stats.sem(slopes)), abs=0.6
    )
    means, own = ratings.mean().to_numpy(), found.measures["rating"]
    unseen = [np.polyval(np.polyfit(np.delete(CHANCES, at), np.delete(means, at), 1), CHANCES[at]) for at in range(9)]
    assert [row["held_out"] for row in found.items] == pytest.approx(unseen)
    errors = ratings.to_numpy() - unseen
    wanted = stats.norm.logpdf(errors, 0, np.sqrt(np.mean(errors**2))).sum()
    assert found.models["model"]["held_out_log_likelihood"] == pytest.approx(wanted)
    assert own["baseline_rmse"] == pytest.approx(means.std())
    assert own["noise_ceiling"] == pytest.approx(math.sqrt(1 - 25 / 20 / means.var(ddof=1)), abs=0.002)


def test_a_strength_is_that_of_a_closed_form(causes, ratings):
    found = simmel.fit(causes, ratings, {"a": [0, 1]}, fixed={"link.intercept": 20, "link.slope": 60}, **QUICK)
    feature, rest = 0.9 * (1 - 0.3 * B) * A, (ratings.mean() - 20) / 60 - (1 - 0.9 * (1 - 0.3 * B))
    assert found["a"] == pytest.approx(feature @ rest / (feature @ feature), abs=1e-5)


def test_choices_have_the_binomial_likelihood():
    net = {"kind": "net", "variables": {"X": {"p": 0.5}}, "target": "X"}
    coin = simmel.Experiment(model=net, items={"toss": {}})
    found = simmel.fit(coin, counted(coin, [13], 40), {"X.p": [0, 1]}, fixed={"link.lapse": 0}, **QUICK)
    assert found["X.p"] == pytest.approx(13 / 40, abs=1e-5)
    assert found.models["model"]["log_likelihood"] == pytest.approx(13 * math.log(13 / 40) + 27 * math.log(27 / 40))
    assert simmel.fit(coin, counted(coin, [13], 40), fixed={"X.p": 0}, **QUICK)["link.lapse"] == pytest.approx(0.65)


def test_a_choice_that_no_sample_made_keeps_half_a_sample():
    net = {"kind": "net", "variables": {"X": {"p": 1e-9}}, "target": "X"}
    rare = simmel.Experiment(model=net, items={"toss": {}}, question={"method": "sampling"})
    found = simmel.fit(rare, counted(rare, [1], 1), fixed={"link.lapse": 0}, samples=99, **QUICK)
    assert found.models["model"]["log_likelihood"] == pytest.approx(math.log(0.5 / 100))


def test_a_majority_of_three(causes):
    yes = np.round(200 * stats.binom.sf(1, 3, CHANCES))
    found = simmel.fit(causes, counted(causes, yes, 200), link="majority", **QUICK)
    assert found["link.k"] == 3
    assert found["link.lapse"] < 0.02


def test_times_follow_the_gamblers_ruin(causes):
    first = CHANCES**2 / (CHANCES**2 + (1 - CHANCES) ** 2)
    votes = 2 * (2 * first - 1) / (2 * CHANCES - 1)
    rows = pd.DataFrame(counted(causes, np.round(100 * first), 100))
    rows["rt"] = np.repeat(300 + 150 * votes, 100) + np.tile([-40, 40], 450)
    rows.loc[len(rows)] = ["clip00", "no", 90_000]
    found = simmel.fit(causes, rows, {"link.threshold": {"values": [1, 2, 3]}}, times=(100, 5000), **QUICK)
    names = ("threshold", "base_time", "sample_time", "time_sd")
    assert [found[f"link.{name}"] for name in names] == pytest.approx([2, 300, 150, 40], rel=1e-3)
    assert found.dropped == [{"row": "row 900", "reason": "slower than 5000"}]


@pytest.mark.parametrize(
    ("link", "values"),
    [("power", {"sharpness": 2}), ("softmax", {"sharpness": 6, "midpoint": 0.4}), ("sequential", {"sample_time": 80})],
)
def test_simulated_choices_give_their_link_back(causes, link, values):
    values, fixed = {f"link.{name}": value for name, value in values.items()}, {"link.lapse": 0.1}
    fixed |= {"link.threshold": 2} if link == "sequential" else {}
    rows = simmel.simulate_responses(causes, values | fixed, 400, link=link, workers=1)
    found = simmel.fit(causes, rows, link=link, fixed=fixed, **QUICK)
    assert {name: found[name] for name in values} == pytest.approx(values, rel=0.15)


def test_a_net_is_recovered_and_beats_its_lesion(causes, ratings):
    rivals = {"no b": {"fixed": {"b": 0}}}
    found = simmel.fit(causes, ratings, {"b": [0, 1]}, rivals=rivals, recover=4, resamples=40, workers=1)
    low, high = found.estimates["b"]["interval"]
    assert low < 0.3 < high < low + 0.15
    assert found.models["no b"]["advantage"] < -found.models["no b"]["advantage_error"] < 0
    assert found.recovery["b"]["rmse"] < 0.06
    assert not found.warnings


def test_a_scenes_noise_is_recovered_on_any_number_of_workers():
    items = {f"y{y}": {"set": {"B.y": y}} for y in (426, 430, 434, 438, 442, 446)}
    question = {"query": "counterfactual", "remove": "A"}
    experiment = simmel.Experiment(model="chain", items=items, question=question)
    rows = simmel.simulate_responses(experiment, {"noise.heading": 6}, 300, link="matching", samples=4000, workers=1)
    settings = {"fixed": {"link.lapse": 0.05}, "samples": 2000, "folds": 0, "resamples": 40}
    one, two = (simmel.fit(experiment, rows, {"noise.heading": [1, 25]}, workers=n, **settings) for n in (1, 2))
    low, high = one.estimates["noise.heading"]["interval"]
    assert 5 < low < 6 < high < 7
    assert one.to_dict() == two.to_dict()
    direct = experiment("y430", one.values, Sampling(2000, 0, 1))["probability"]
    assert one.items[1]["predicted"] == pytest.approx(0.025 + 0.95 * (2000 * direct + 0.5) / 2001)


def test_each_persons_view_of_an_agent_is_recovered():
    paths = ["left", "up", "right", "down", "left left", "up left left", "down right"]
    items = {f"path {n}": {"path": path} for n, path in enumerate(paths)}
    experiment = simmel.Experiment(model="wall", items=items, question={"query": "infer", "target": "goal"})
    truth, link = {"007": 0.3, "7": 1.2}, {"link.intercept": 10, "link.slope": 80, "link.rating_sd": 1}
    parts = [
        simmel.simulate_responses(experiment, {"beta": beta, **link}, 1).assign(person=who)
        for who, beta in truth.items()
    ]
    found = simmel.fit(experiment, pd.concat(parts), {"beta": [0.1, 5]}, by="person", resamples=20, workers=1)
    assert {who: own["beta"]["estimate"] for who, own in found.people.items()} == pytest.approx(truth, rel=0.15)
    assert found.measures["rating"]["held_out_r"] > 0.99
    assert len(found.figure().axes) == 2


def test_what_the_data_cannot_determine_is_said(causes, ratings):
    found = simmel.fit(causes, ratings, {"idle": [0, 1], "a": [0, 1]}, fixed={"b": 0}, **QUICK)
    assert "The data cannot determine idle: it changes no prediction." in found.warnings
    assert (
        "The data cannot determine a: a change in it can be undone by link.intercept and link.slope." in found.warnings
    )
    assert re.search(r"\nidle +not determined", str(found))


def test_an_estimate_at_its_bound_is_said(causes, ratings):
    found = simmel.fit(causes, ratings, {"b": [0.5, 1]}, **QUICK)
    assert found.warnings == ["b is at its lower bound, 0.5; the best value may lie beyond."]


def test_ratings_off_the_scale(causes, ratings):
    ratings = ratings.copy()
    ratings.iloc[3, 1] = 150
    with pytest.raises(simmel.SimmelError, match="row 3, column clip01: the rating 150 is off the scale of 0 to 100"):
        simmel.fit(causes, ratings, **QUICK)
    assert len(simmel.fit(causes, ratings, drop="off-scale", **QUICK).dropped) == 1
    assert not simmel.fit(causes, ratings, scale=(0, 200), **QUICK).dropped


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"free": {"aa": [0, 1]}}, "unknown parameter 'aa'; did you mean 'a'"),
        ({"free": {"a": [0, 2]}}, "free: .*less than or equal to 1"),
        ({"fixed": {"link.slop": 1}}, "did you mean 'link.slope'"),
        ({"free": {"link.slope": [0, 1]}}, "solved exactly"),
        ({"folds": 1}, "folds: must be 0"),
        ({"fold": 3}, "did you mean 'folds'"),
        ({"link": "matching"}, "neither true nor false"),
        ({"link": "sequential"}, "no column of response times"),
        ({"rivals": {"x": {"link": "softmax"}}}, "rival x: link: softmax is for choices"),
        ({"recover": 5}, "no free parameter"),
    ],
)
def test_bad_settings(causes, ratings, settings, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.fit(causes, ratings, **{**QUICK, **settings})


@pytest.mark.parametrize(("form", "name"), [("long", "a.csv"), ("wide", "a.csv"), ("jspsych", "people")])
def test_written_responses_are_read_back(causes, tmp_path, form, name):
    rows = simmel.simulate_responses(causes, {"link.threshold": 2}, 8, link="sequential", workers=1)
    simmel.write_responses(rows, tmp_path / name, form)
    found = simmel.fit(causes, tmp_path / name, link="sequential", fixed={"link.threshold": 2}, **QUICK)
    back = found.tables()["responses"].sort_values(["person", "item"])
    assert back[list(rows)].to_numpy().tolist() == rows.to_numpy().tolist()


def test_the_command_keeps_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1", "<script>x</script>", "$a_$", "@b"]
    pd.DataFrame({"item": names, "set.dry_spell.p": [0, 0.3, 0.6, 1]}).to_csv("items.csv", index=False)
    rows = [(who, name, 60 - 15 * at + len(who)) for who in ("007", "-cmd") for at, name in enumerate(names)]
    pd.DataFrame([*rows, ("007", "<img src=x>", 1)], columns=["subject", "item", "rating"]).to_csv("r.csv", index=False)
    words = (
        "fit sprinkler r.csv --items items.csv --drop unmatched --lesion wet.leak=0 --report r.html --tables out --json"
    )
    facts = json.loads(CliRunner().invoke(app, words.split(), catch_exceptions=False).stdout)
    assert facts["measures"]["rating"]["r"] > 0.99
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;x" in page
    assert not re.search(r"<script|<img src=x|https?:", page)
    with pytest.raises(simmel.SimmelError, match=r"its items\.csv is not from a fit"):
        CliRunner().invoke(app, words.replace("--tables out", "--tables .").split(), catch_exceptions=False)
    check_tables_folder("out")
    (tmp_path / "r.html").unlink()
    monkeypatch.setattr("simmel.research.fitting.answer.Fit.plot", lambda *_: 1 / 0)
    assert '"measures"' in CliRunner().invoke(app, [*words.split(), "--plot", "a.png"]).stdout
    assert (tmp_path / "r.html").read_text() == page
    back = pd.read_csv("out/responses.csv", dtype=str)
    assert set(back["person"]) == {"007", "'-cmd"}
    assert back["item"].tolist()[:4] == ["'=1+1", *names[1:3], "'@b"]
