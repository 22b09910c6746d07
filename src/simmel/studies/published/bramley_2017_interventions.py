"""Learning how three components are wired, from six tests of one's own choosing."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, github, read_r

FILE = "data/e4_data.rdata"
NAMES = ("A", "B", "C")
PAIRS = list(itertools.combinations(range(len(NAMES)), 2))


def _tests(path: Path) -> pd.DataFrame:
    """A row for each test. `into` is 1 or -1 for a component that was fixed on or off, and `acto` is the outcome."""
    tests = pd.DataFrame(read_r(path, "e4_tew")["e4_tew"]).rename(columns=str)
    fixed = tests[[f"into{number}" for number in (1, 2, 3)]].to_numpy() != 0
    tests["do"] = [" ".join(itertools.compress(NAMES, row)) for row in fixed]
    return tests.rename(columns={f"acto{number}": name for number, name in enumerate(NAMES, 1)})


def _by_state(edges: Any) -> dict[str, float]:
    """For each pair, an edge one way, the other way, or none. `edges` is [cause, effect]."""
    found: dict[str, float] = {}
    for i, j in PAIRS:
        one, other = NAMES[i], NAMES[j]
        found |= {f"{one}->{other}": edges[i, j], f"{other}->{one}": edges[j, i]}
        found[f"{one} apart from {other}"] = 1 - edges[i, j] - edges[j, i]
    return found


def _run(run: Run) -> Findings:
    tests = run.data.origin(FILE, _tests)
    content = {"kind": "theory", "variables": NAMES, "edge_prior": 0.5}  # which makes all 25 graphs equally likely
    theories = {
        noise: simmel.load(content | {"mechanism": {"form": "noisy_or", "strength": noise[0], "leak": noise[1]}})
        for noise in set(zip(tests["pow"], tests["sar"], strict=True))
    }

    def judge(own: pd.DataFrame) -> pd.DataFrame:
        last = own.sort_values("test").iloc[-1]
        answer: Any = simmel.learn(theories[last["pow"], last["sar"]], own[[*NAMES, "do"]], **run.sampling)
        believed = np.array([[answer.edges.get(f"{cause}->{effect}", 0) for effect in NAMES] for cause in NAMES])
        drawn = np.ravel(last["belief_orig"]).reshape(3, 3).T  # R stores a matrix by columns
        condition = f"{last['dev_type']}, strength {last['pow']}, leak {last['sar']}"
        found = pd.DataFrame({"human": _by_state(drawn), "model": _by_state(believed)})
        return found.set_axis([f"{condition}: {state}" for state in found.index])

    answers = pd.concat(
        run.each("Devices", dict(list(tests.groupby(["upi", "prob_num"]))), judge), names=["person", "device", "item"]
    )
    people = answers["human"].groupby(["person", "item"]).mean().unstack()
    measure = Measure("edges", people, answers["model"].groupby("item").mean())
    note = "The model sees each person's own six tests, and knows the true strength and leak, which people did not."
    return Findings([measure], [note])


STUDY = Study(
    name="bramley-2017-interventions",
    title="which of three components cause which, after six interventions",
    citation="Bramley, Dayan, Griffiths & Lagnado (2017), Psychological Review 124(3), 301-338.",
    run=_run,
    seconds=15,
    repositories=[
        github(
            "neilbramley/acl_source",
            "846a07235ccaa62a4beeaf156fe1632e3a331e1f",
            {FILE: "da2f4144d12f26d05929bee72f22a1cd85478113bb1bf2f717e726beb4d7c5e2"},
        )
    ],
)
