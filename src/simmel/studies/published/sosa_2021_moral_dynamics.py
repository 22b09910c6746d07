"""How hard did Blue try, and how bad was what it did? In each clip, Green ends up hitting a fireball, Red."""

import math
from functools import partial
from typing import Any

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Sheet, Study, linear_fit, read_json

SOURCE = "github.com/cicl-stanford/moral_dynamics"
TICK, RADIUS, STRIDE, DURATION = 0.02, 25, 160, 6
SHOWN, JUDGED = 0.05, 0.56
"""The share of its velocity that a body has left after a second: in the clips, and in the authors' model of effort."""
WOBBLE = 1.7
HEADINGS = {"R": 0, "U": 90, "L": 180, "D": 270}
WAITS = {"N": 27, "NS": 32, "NS2": 37}
SHORT, URGENCY = {"DS": STRIDE / 3, "DS2": 64}, {"P": 0.8, "PS": 0.5}
Scenario = dict[str, Any]


def moves(body: dict[str, Any]) -> list[dict[str, Any]]:
    """The authors' codes, spelled out. An urgent move's speed grows with x, taken from the moves before it."""
    speed, x, found = body["speed_px_per_s"], body["start_px"][0], list[dict[str, Any]]()
    for code in body["moves"]:
        if code in WAITS or code == "S":
            found.append({"hold" if code == "S" else "wait": WAITS.get(code, WAITS["N"]) * TICK})
        elif code in SHORT:
            found += [{"heading": 270, "speed": speed, "distance": SHORT[code]}, {"wait": WAITS["N"] * TICK}]
        elif code in URGENCY:
            speeds = [speed * (1 + URGENCY[code] * share) for share in (x / (x + STRIDE), 1)]
            found.append({"heading": 0, "speed": speeds, "distance": STRIDE})
        else:
            found.append({"heading": HEADINGS[code[0]], "speed": speed, "distance": 256 if code == "RS" else STRIDE})
        x += found[-1].get("distance", 0) * math.cos(math.radians(found[-1].get("heading", 0)))
    return found


def world(scenario: Scenario, left: float, wobble: float = 0) -> dict[str, Any]:
    names = ("blue", "green", "red")
    return {
        "kind": "embodied",
        "duration": DURATION,
        "gravity": [0, 0],
        "material": {"friction": 0, "restitution": 1, "damping": -math.log(left)},
        "bodies": {n: {"circle": RADIUS, "mass": 1, "position": scenario[n]["start_px"], "color": n} for n in names},
        "agents": {name: {"moves": moves(scenario[name]), "every": TICK, "wobble": wobble} for name in names},
        "outcomes": {"harm": "touched(green, red)"},
        "until": "harm or blue.done or green.done or red.done",
    }


def _judgments(run: Run, scenario: Scenario) -> dict[str, Any]:
    without = simmel.counterfactual(simmel.load(world(scenario, SHOWN, WOBBLE)), "harm", remove="blue", **run.sampling)
    harmed = without.actual.probability
    return {
        "effort": simmel.predict(simmel.load(world(scenario, JUDGED)), "blue.effort").to_dict()["mean"],
        "effort_as_shown": simmel.predict(simmel.load(world(scenario, SHOWN)), "blue.effort").to_dict()["mean"],
        "causality": abs(harmed - without.probability),
        "harmed": harmed,
    }


def _directions(pairs: pd.DataFrame, model: pd.DataFrame, weights: dict[str, float]) -> list[dict[str, Any]]:
    """Experiment 1, with the weights that were fitted to Experiment 2."""
    badness = weights["effort"] * model["effort"] + weights["causality"] * model["causality"]
    return [
        {
            "pair": f"{first} against {second}",
            "people": share,
            "by_effort": bool(model["effort"][first] > model["effort"][second]),
            "by_badness": bool(badness[first] > badness[second]),
        }
        for (first, second), share in zip(pairs["item"].str.split("|"), pairs["p_first_worse"], strict=True)
    ]


def _sheet(directions: list[dict[str, Any]]) -> Sheet:
    keys = ("by_effort", "by_badness")
    rows = [[row["pair"], f"{row['people']:.0%}", *("yes" if row[k] else "no" for k in keys)] for row in directions]
    effort, badness = (sum(row[key] == (row["people"] > 0.5) for row in directions) for key in keys)
    note = f"Effort alone agrees with most people in {effort} of {len(rows)} pairs, and badness in {badness}."
    return Sheet("Experiment 1: was the first clip worse?", ["pair", "people", "by effort", "by badness"], rows, [note])


def _run(run: Run) -> Findings:
    stimuli = run.data.table("stimuli.json", read_json, SOURCE)
    means = run.data.table("means.csv", pd.read_csv, SOURCE)
    judged = pd.DataFrame(run.each("clips", stimuli["scenarios"], partial(_judgments, run))).T
    first, second = (judged.loc[list(c.values())].set_axis(list(c)) for _, c in sorted(stimuli["clips"].items()))
    first, second = (clips.assign(effort=clips["effort"] / second["effort"].max()) for clips in (first, second))
    human = means.pivot(index="item", columns="question", values="human_mean").loc[second.index]

    def fit(question: str, *features: str) -> Any:
        return linear_fit(second[list(features)], human[question])

    effort, badness = fit("effort", "effort"), fit("badness", "effort", "causality")
    directions = _directions(means[means["experiment"] == 1], first, badness.weights)
    shown = "effort at the damping shown"
    rivals = {
        "effort": {shown: fit("effort", "effort_as_shown").predicted},
        "badness": {f"{name} alone": fit("badness", name).predicted for name in ("effort", "causality")},
    }
    return Findings(
        [
            Measure(
                question,
                human[question],
                found.predicted,
                f"an intercept and {weights}, by us; {theirs}, by the authors",
                published,
                found.weights,
                {"each clip held out": found.held_out} | rivals[question],
            )
            for question, found, weights, theirs, published in (
                ("effort", effort, "a slope", "the damping", 0.914),
                ("badness", badness, "two weights", "the damping and the wobble", 0.848),
            )
        ],
        [
            f"Green hits Red in {judged['harmed'].sum():.0f} of the {len(judged)} scenarios.",
            "The authors set the causality of Experiment 1's video2 to 0 by hand. Here every value is simulated, "
            f"and that one is {first['causality']['video2']:.2f}.",
        ],
        {"directions": directions, "clips": judged.rename_axis("scenario").reset_index().to_dict("records")},  # type: ignore[dict-item]
        [_sheet(directions)],
    )


STUDY = Study(
    name="sosa-2021-moral-dynamics",
    title="how hard an agent tried, and how badly it behaved, in 17 animations and 11 pairs",
    citation="Sosa, Ullman, Tenenbaum, Gershman & Gerstenberg (2021), Cognition 217, Experiments 1 and 2.",
    run=_run,
)
