"""The red and green task against its target, and its clips against those of the authors' engine."""

import numpy as np
import pandas as pd
import pytest

import simmel
from simmel.studies.published.smith_2013_red_green import FOLDER, STUDY, TICK, displayed, read_scene


@pytest.fixture(scope="module")
def tables(study_data):
    folder = study_data / STUDY.name
    rows = pd.read_csv(folder / "reference_outcomes.csv").itertuples()
    return [(read_scene(folder / "origin" / FOLDER / f"{row.item}.json"), row) for row in rows]


def test_the_target_is_met(study_data):
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[STUDY.name]
    report = simmel.replicate(STUDY.name, study_data, samples=24, seed=3)
    assert report[target["measure"]]["items"] == target["items"]
    for measure in report.measures.values():
        assert measure["r"] >= target["floor_r"] and measure["rmse"] < measure["baseline_rmse"] / 2
        assert measure["variants"]["the authors' model"]["r"] == pytest.approx(measure["published_r"], abs=0.001)


def test_the_displayed_paths_end_as_the_authors_did(tables):
    on_time = 0
    for content, reference in tables:
        path, times = displayed(content, reference.end_s + 0.5)[["x", "y"]].to_numpy(), {}
        for name, patch in content["regions"].items():
            gaps = np.linalg.norm((abs(path - patch["position"]) - np.divide(patch["box"], 2)).clip(0), axis=1)
            times[name] = np.append(gaps < 20, True).argmax() * TICK
        assert min(times, key=times.get)[0].upper() == reference.goal
        on_time += abs(min(times.values()) - reference.end_s) <= 0.2
    assert on_time >= 98


def test_exact_bounces_mostly_end_that_way_too(tables):
    """The paths are chaotic, so a display's overlaps of a fraction of a pixel change a few outcomes."""
    firsts = [simmel.simulate(simmel.load(content)).events.query("kind == 'region'")["second"] for content, _ in tables]
    assert (
        sum(own[:1].str[0].str.upper().tolist() == [row.goal] for own, (_, row) in zip(firsts, tables, strict=True))
        >= 95
    )
