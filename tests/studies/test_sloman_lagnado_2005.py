"""The replication of "Do we do?", against an independent table and the paper's own derivations."""

import json
import re

import pytest

import simmel


@pytest.fixture(scope="module")
def report():
    return simmel.replicate("sloman-lagnado-2005")


def test_the_oracle_table(report, study_data):
    text = (study_data / "paper-oracles" / "README.md").read_text().partition("## 2.")[2]
    oracle = [line.strip("| ").split(" | ") for line in text.splitlines() if re.match(r"\| [a-z ]+ \| [.\d]", line)]
    rows = report.to_dict()["tables"]["parameter_sets"]
    assert len(oracle) == 8
    for (name, parameters, *cells), row in zip(oracle, rows, strict=True):
        wanted = [*map(float, parameters.split(",")), *(None if cell == "undefined" else float(cell) for cell in cells)]
        assert list(row.values()) == pytest.approx([name, *wanted], abs=1e-6)


@pytest.mark.parametrize(
    ("account", "item", "answer"),
    [
        ("mental_logic", "1 logical conditional: do not B, A?", "yes"),
        ("mental_logic", "1 causal conditional: do not B, C?", "yes"),
        ("mental_logic", "2 conditional: do not B, A?", "no prediction"),
        ("mental_logic", "3 causal, robot: suppose not B, A?", "no prediction"),
        ("mental_logic", "3 conditional, robot: suppose not B, A?", "no"),
        ("mental_logic", "3 conditional, robot: suppose not B, D?", "yes"),
        ("mental_logic", "4 conditional, robot: suppose not D, B?", "open"),
        ("mental_logic", "4 conditional, robot: suppose not D, E?", "yes"),
        ("mental_logic", "5 rocket: do not B, A?", "no"),
        ("mental_models", "1 causal: do not B, A?", "no"),
        ("mental_models", "1 causal: do not B, C?", "open"),
        ("mental_models", "2 causal: do not B, A?", "open"),
        ("mental_models", "3 causal, robot: suppose not B, A?", "no"),
        ("mental_models", "3 causal, robot: suppose not B, D?", "yes"),
        ("mental_models", "4 causal, robot: suppose not D, B?", "open"),
        ("mental_models", "4 causal, robot: suppose not D, E?", "yes"),
        ("conditional_probability", "1 causal: do not B, A?", "no"),
        ("conditional_probability", "3 causal, robot: suppose not B, A?", "undefined"),
        ("causal_full", "1 causal conditional: do not B, A?", "yes"),
        ("causal_full", "1 logical conditional: do not B, A?", "no prediction"),
        ("causal_full", "2 causal: do not B, A?", "yes"),
        ("causal_full", "2 causal: see not B, A?", "no"),
        ("causal_root_only", "4 causal, robot: suppose not D, B?", "yes"),
        ("causal_root_only", "6 rocket: do not B, A?", "yes"),
        ("causal_root_only", "6 rocket: see not B, A?", "no"),
    ],
)
def test_what_the_paper_derives(report, account, item, answer):
    rows = report.to_dict()["tables"]["predictions"]
    assert [row["answer"] for row in rows if (row["account"], row["item"]) == (account, item)] == [answer]


def test_the_report_prints_every_cell_and_draws(report, tmp_path):
    rows = json.loads(json.dumps(report.to_dict(), allow_nan=False))["tables"]["predictions"]
    assert len({row["item"] for row in rows}) == 50
    assert all(row["item"] in str(report) and row["item"] in report._repr_html_() for row in rows)
    assert len(report.plot(tmp_path / "accounts.svg").axes) == 5
