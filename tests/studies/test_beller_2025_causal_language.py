import csv
import math

import pytest

import simmel

NAME = "beller-2025-causal-language"


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(NAME, data=study_data, samples=400).to_dict()


def test_it_fits_people_and_matches_the_authors_aspects(report, study_data):
    speaker, listener = (report["measures"][name] for name in ("speaker", "listener"))
    assert (speaker["items"], listener["items"]) == (120, 36)
    assert speaker["r"] >= 0.87 and listener["r"] >= 0.86
    assert speaker["variants"]["force dynamics"]["r"] < speaker["variants"]["no pragmatics"]["r"] < speaker["r"]

    with (study_data / NAME / "means.csv").open(encoding="utf-8") as file:
        theirs = [row for row in csv.DictReader(file) if row["question"] == "cause" and row["experiment"] == "speaker"]
    for ours, row in zip(report["tables"]["aspects"], theirs, strict=True):
        assert [ours[key] for key in ("how", "active", "unique")] == [
            float(row[k]) for k in ("how", "moving", "unique")
        ]
        assert ours["whether"] == pytest.approx(float(row["whether"]), abs=0.2)

    moves = report["tables"]["moved_starts"]
    assert [move["clip"] for move in moves] == [17, 19, 26]
    assert all(math.hypot(move["dx"], move["dy"]) < 10 for move in moves)
