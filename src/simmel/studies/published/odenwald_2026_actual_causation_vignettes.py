"""149 questions about 58 stories from the literature on actual causation, under the Halpern-Pearl definitions.

There are no participants. The collection records one intuition for each question, and some verdicts of each theory.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

import simmel
from simmel.studies import Data, Findings, Measure, Model, Run, Study, github

DEFINITIONS = {"HP01": "hp-original", "HP05": "hp-updated", "HP15": "hp-modified"}
PART = "HP15_part_of_cause"

Record = Mapping[Any, Any]


def _records(path: Path) -> list[dict[Any, Any]]:
    return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")


def _numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def _variable(record: Record) -> dict[str, Any]:
    states, equation = _numbers(record["range"]), record["structural_equation"].strip()
    return {"states": states} | ({"equals": equation} if equation else {"p": [1 / len(states)] * len(states)})


def _stories(data: Data) -> dict[str, tuple[Model, dict[str, int]]]:
    """Each story's net and the values of its roots."""
    variables, stories = data.origin("data/variables.csv", _records), {}
    for story in data.origin("data/vignettes.csv", _records):
        system = {row["variable_name"]: _variable(row) for row in variables if row["se_id"] == story["se_id"]}
        context = zip(map(str.strip, story["variable_order"].split(",")), _numbers(story["context"]), strict=False)
        stories[story["v_id"]] = simmel.load({"kind": "net", "variables": system}), dict(context)
    return stories


def _verdicts(run: Run, net: Model, context: Mapping[str, int], query: Record) -> dict[str, int]:
    target, value = map(str.strip, query["effect"].split("="))
    contrast, verdicts = float(query["effect_contrast"]) if query["effect_contrast"] else None, {}
    for name, definition in DEFINITIONS.items():
        answer = simmel.explain(
            net, target, context, query["cause"], None, definition, contrast=contrast, **run.sampling
        )
        happened, row = answer.outcome == value, answer[query["cause"]]
        verdicts[name] = round(happened * row["cause"])
    return verdicts | {PART: round(happened * row["part_of_cause"])}


def _measure(name: str, key: Mapping[str, str], verdicts: Mapping[str, int], against: str) -> Measure:
    """Compare on the questions for which the key has an entry."""
    recorded = {item: float(entry) for item, entry in key.items() if entry}
    agree = sum(verdicts[item] == entry for item, entry in recorded.items())
    facts = {"agree": agree, "accuracy": agree / len(recorded)}
    return Measure(name, recorded, {item: verdicts[item] for item in recorded}, facts=facts, against=against)


def _run(run: Run) -> Findings:
    stories = _stories(run.data)
    queries = {
        f"{query['v_id']}_{row}": query for row, query in enumerate(run.data.origin("data/queries.csv", _records))
    }
    found = run.each("Questions", queries, lambda query: _verdicts(run, *stories[query["v_id"]], query))

    def compared(name: str, column: str, against: str) -> Measure:
        key, verdicts = {i: q[column] for i, q in queries.items()}, {i: row[name] for i, row in found.items()}
        return _measure(f"{name}_{against.split()[-1]}", key, verdicts, against)

    measures = [compared(name, name, "recorded label") for name in DEFINITIONS]
    measures += [compared(name, "intuition", "recorded intuition") for name in (*DEFINITIONS, PART)]
    agreement = "; ".join(f"{m.name} {m.facts['agree']} of {len(m.model)}" for m in measures)
    asked = ("v_id", "cause", "effect", "effect_contrast")
    table = [{"item": item, **{key: query[key] for key in asked}, **found[item]} for item, query in queries.items()]
    return Findings(measures, [f"Verdicts that agree: {agreement}."], {"verdicts": table})


STUDY = Study(
    name="odenwald-2026-actual-causation-vignettes",
    title="the Halpern-Pearl definitions on 149 questions from the literature",
    citation="Odenwald's data for 'A Comprehensive Collection of Vignettes for Actual Causation', CLeaR 2026.",
    run=_run,
    repositories=[
        github(
            "christianodenwald/causality_checker",
            "0c9015a6127a01bf99ea6dbac506054d5dd92f53",
            {
                "data/queries.csv": "ddb77cf18ea95778f9b0fbe36131046458c36874cf9a060e38694dca9d76ea44",
                "data/variables.csv": "c55a56225860552a39a6054448993c28abab3be9c924522bcf2953226b2e389e",
                "data/vignettes.csv": "413fe7f513b3ee17ddd384061ae20533d5a88b10d1939418bf09c2f35ce1eb45",
            },
        )
    ],
)
