"""The billiard study against its targets, the authors' stored results, and a run of the clips in another engine."""

import dataclasses
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import simmel
from simmel.queries.aspects import WEIGHTS
from simmel.studies import Data, Repository, linear_fit
from simmel.studies.published.gerstenberg_2021_csm import BRICK, STUDY, THREE_BALL, TWO_BALL, scenes

EXPERIMENTS = {"prelim": TWO_BALL, "exp1": BRICK, "exp2": THREE_BALL}


@pytest.fixture(scope="module")
def folder(study_data):
    return study_data / STUDY.name


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(STUDY.name, study_data)


@pytest.fixture(scope="module")
def aspects(report):
    return pd.DataFrame(report.to_dict()["tables"]["three_ball_aspects"]).set_index("item")


@pytest.fixture(scope="module")
def means(folder):
    table = pd.read_csv(folder / "means.csv")
    table["measure"] = [f"{EXPERIMENTS[row.experiment].name}_{row.question}" for row in table.itertuples()]
    table["item"] = table["clip"].astype(str) + table["ball"].where(table["experiment"] == "exp2", "")
    return table.set_index(["measure", "item"])


@pytest.fixture(scope="module")
def authors_aspects(folder):
    table = pd.read_csv(folder / "origin/code/python/results/3ball_results_noise_2_0_perturb_10_nsamples_1000.csv")
    balls = (table.filter(regex=f"^{ball}_").set_axis(table["trial"].astype(str) + ball) for ball in "AB")
    return pd.concat(ball.rename(columns=lambda name: name[2:]) for ball in balls)


def assert_within_sampling_error(ours, theirs):
    """Theirs rest on 1,000 samples and ours on 2,000, so a gap has a standard error of up to 0.02."""
    gaps = (ours - theirs).to_numpy()
    assert np.abs(gaps).max() < 0.08
    assert np.abs(gaps).mean() < 0.02


@pytest.mark.parametrize("seed", [0, 1])
def test_every_target_is_met(report, study_data, seed):
    found = simmel.replicate(STUDY.name, study_data, seed=seed) if seed else report
    targets = pd.read_csv(study_data / "TARGETS.csv").query("area == 'billiards'").fillna({"max_rmse": np.inf})
    assert list(found.measures) == list(targets["measure"])
    for target in targets.itertuples():
        measure = found[target.measure]
        assert (measure["items"], measure["published_r"]) == (target.items, target.reference_r)
        assert target.floor_r <= measure["r"] < measure["noise_ceiling"]
        assert measure["rmse"] <= min(target.max_rmse, measure["baseline_rmse"])


def test_human_means_from_the_raw_ratings(report, means):
    human = report.items.set_index(["measure", "item"])["human"]
    assert human.to_dict() == pytest.approx(means["human_mean"].to_dict(), abs=0.001)
    assert report["three_ball_causal"]["split_half_r"] == pytest.approx(0.95, abs=0.01)
    assert report.altered_files == []


@pytest.mark.parametrize(
    ("measure", "file"),
    [("two_ball_causal", "2ball_results_noise_1_0"), ("brick_causal", "teleport_results_noise_0_9")],
)
def test_whether_matches_the_authors_results(report, folder, measure, file):
    theirs = pd.read_csv(folder / f"origin/code/python/results/{file}_nsamples_1000.csv")["A_whether"]
    ours = report.items.query("measure == @measure")["model"].to_numpy() / 100
    assert_within_sampling_error(ours, theirs[:18])


@pytest.mark.parametrize("aspect", ["difference", "whether", "sufficient", "robust"])
def test_sampled_aspects_match_the_authors_results(aspects, authors_aspects, aspect):
    assert_within_sampling_error(aspects[f"{aspect}_2021"], authors_aspects[aspect])


def test_how_matches_the_authors_results_exactly(aspects, authors_aspects):
    assert aspects["how_2021"].to_dict() == authors_aspects["how"].to_dict()


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_noise_free_outcomes_match_the_reference_run(study_data, folder, experiment):
    reference = json.loads((folder / "stimuli.json").read_text())["reference_run"][experiment]
    clips = scenes(Data(STUDY.name, STUDY.repositories, study_data), EXPERIMENTS[experiment])
    expected = {(c, key): value for c in clips for key, value in reference[str(c)].items() if key.startswith("through")}
    found = {
        (clip, key): simmel.predict(clips[clip], do={"noise.heading": 0}, remove=list(key.partition("without_")[2]))
        for clip, key in expected
    }
    assert len(expected) >= 2 * len(clips)
    assert {case: answer.probability for case, answer in found.items()} == expected


@pytest.mark.parametrize("definition", WEIGHTS)
def test_default_weights_are_least_squares_on_the_authors_table(authors_aspects, means, definition):
    """The authors stored no 2017 sufficiency, but it is the chance that removing the other ball changes nothing."""
    table = authors_aspects.copy()
    if definition == "2017":
        others = table.index.str.translate(str.maketrans("AB", "BA"))
        table["sufficient"] = 1 - table["whether"][others].to_numpy()
    features = table[["whether", "how", "sufficient"]].mul(table["difference"], axis="index")
    weights = linear_fit(features, means.loc["three_ball_causal", "human_mean"]).weights
    assert {name: weights.get(name, 0) for name in WEIGHTS[definition]} == pytest.approx(WEIGHTS[definition], abs=0.006)


def test_downloading_gives_the_same_result_on_any_number_of_workers(study_data, folder, serve):
    server, files = serve(folder / "origin"), STUDY.repositories[0].files
    mirrored = dataclasses.replace(STUDY, repositories=[Repository(server.url, files)])
    downloaded = simmel.replicate(mirrored, samples=32, workers=2)
    assert downloaded.to_dict() == simmel.replicate(STUDY, study_data, samples=32, workers=1).to_dict()
    assert sorted(server.requested) == sorted(f"/{name}" for name in files)


def test_predictions_follow_the_stimuli(report, folder, tmp_path):
    """With ball B at rest outside the table, it can never go through without A."""
    copy = shutil.copytree(folder, tmp_path / STUDY.name, copy_function=shutil.copyfile)
    path = copy / "origin/code/python/trialinfo/2ball_trials.json"
    trials = json.loads(path.read_text())
    trials[5]["balls"] = [ball | {"velocity": [0, 0]} if ball["name"] == "B" else ball for ball in trials[5]["balls"]]
    path.write_text(json.dumps(trials))
    edited = simmel.replicate(STUDY.name, tmp_path, samples=16)
    before, after = (found.items["model"][5] for found in (report, edited))
    assert (before > 90, after) == (True, 0)
    assert "differ from the published ones: code/python/trialinfo/2ball_trials.json" in str(edited)


def test_the_plot_has_a_panel_for_each_measure(report):
    panels = {axes.get_title("left"): len(axes.collections[0].get_offsets()) for axes in report.plot().axes}
    assert panels == {name: measure["items"] for name, measure in report.measures.items()}
