"""CLadder, against values that were enumerated independently."""

import csv

import pytest

import simmel


def test_every_exact_value_is_reproduced_and_every_faulty_one_is_named(study_data):
    report = simmel.replicate("jin-2023-cladder", study_data).to_dict()
    found = {row["item"]: row for row in report["tables"]["questions"]}
    with (study_data / "jin-2023-cladder" / "means.csv").open() as file:
        key = {f"{row['file'][14:-5]}-{row['question_id']}": row for row in csv.DictReader(file)}
    assert (len(key), found.keys(), report["altered_files"]) == (1192, key.keys(), [])
    for item, row in key.items():
        assert found[item]["value"] == pytest.approx(float(row["exact_value"]), abs=1e-9), item
        assert (found[item]["fault"] is None) == (row["agrees"] == "1"), item
        assert found[item]["fault"] != "unexplained", item
        if row["agrees"] == "1":
            assert found[item]["answer"] == row["answer"], item
