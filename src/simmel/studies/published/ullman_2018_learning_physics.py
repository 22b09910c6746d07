"""Learning the laws of generated worlds of pucks, by watching and by pushing."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Sheet, Study

WORLDS, FRAMES, STEP, SECONDS, NOISE = 60, 30, 1 / 240, 2.0, 0.01
KINDS, PATCHES = ("red", "blue", "yellow"), ("left", "right")
SCALES, APPLIES = {"force": 1.5, "pull": 0.7, "roughness": 1.0, "mass": 0.7}, 0.6
PAIRS = list(itertools.combinations_with_replacement(sorted(KINDS), 2))
WAYS = {
    "first": "the first clip alone",
    "passive": "then only watching",
    "random": "then a random push",
    "active": "then the best push",
}
_WALLS = {"west": (-0.5, 3, 1, 8), "east": (8.5, 3, 1, 8), "south": (4, -0.5, 8, 1), "north": (4, 6.5, 8, 1)}


def draw_laws(random: np.random.Generator) -> dict[str, float]:
    """From the theory's own prior, by the names of its parameters."""
    attraction, repulsion, pull, roughness = random.random(4) < 0.5
    signs = [1] * int(attraction) + [-1] * int(repulsion) or [0]

    def strength(sort: str, sign: float) -> float:
        return float(sign * (random.random() < APPLIES) * abs(random.normal(0, SCALES[sort])))

    laws = {f"force_{a}_{b}": strength("force", random.choice(signs)) for a, b in PAIRS}
    laws |= {f"roughness_{patch}": strength("roughness", roughness) for patch in PATCHES}
    x, y = (random.normal(0, SCALES["pull"], 2) * (pull and random.random() < APPLIES)).tolist()
    return (
        laws | {"pull_x": x, "pull_y": y} | {f"mass_{kind}": random.lognormal(0, SCALES["mass"]) for kind in KINDS[1:]}
    )


def draw_table(random: np.random.Generator) -> dict[str, Any]:
    """What the learner knows: two pucks of each kind, four walls and two patches."""
    cells = random.permutation(list(itertools.product((1, 3, 5, 7), (1, 3, 5))))[:6] + random.uniform(-0.6, 0.6, (6, 2))
    pucks = {
        name: {"circle": 0.25, "kind": kind, "mass": 1, "position": at, "velocity": random.normal(0, 0.5, 2).tolist()}
        for name, kind, at in zip("ABCDEF", KINDS * 2, cells.tolist(), strict=True)
    }
    walls = {name: {"box": box[2:], "position": box[:2], "fixed": True} for name, box in _WALLS.items()}
    patches = {
        name: {"box": [1.5, 1.5], "position": [x, random.uniform(1, 5)]}
        for name, x in zip(PATCHES, (2, 6), strict=True)
    }
    material = {"friction": 0, "restitution": 0.98}
    return {"kind": "scene", "duration": SECONDS, "material": material, "bodies": pucks | walls, "regions": patches}


def theory_of(table: Mapping[str, Any]) -> Any:
    given = {"scene": table, "senses": {"position": NOISE}, "scales": SCALES, "applies": APPLIES}
    return simmel.load({"kind": "theory", "over": "forces"} | given)


def film(
    table: Mapping[str, Any], laws: Mapping[str, float], do: Mapping[str, Any], random: np.random.Generator
) -> pd.DataFrame:
    """Noisy positions from the true world, which runs at a finer step than the learner's."""
    bodies = {
        name: body | ({"mass": laws.get(f"mass_{body['kind']}", 1)} if "kind" in body else {})
        for name, body in table["bodies"].items()
    }
    regions = {name: region | {"roughness": laws[f"roughness_{name}"]} for name, region in table["regions"].items()}
    forces = {f"{a}_{b}": {"between": [a, b], "strength": laws[f"force_{a}_{b}"]} for a, b in PAIRS}
    true = {"bodies": bodies, "regions": regions, "forces": forces, "gravity": [laws["pull_x"], laws["pull_y"]]}
    rows = simmel.simulate(simmel.load({**table, **true, "step": STEP, "solver": "exact"}), do=do).trajectory
    seen = pd.DataFrame(
        rows.loc[np.rint(rows["time"] / STEP) % round(1 / FRAMES / STEP) == 0, ["time", "body", "x", "y"]]
    )
    return seen.assign(**{axis: seen[axis] + random.normal(0, NOISE, len(seen)) for axis in "xy"})


def _learners(run: Run, world: int) -> tuple[dict[str, float], dict[str, Any]]:
    """The truth, and each learner's answer. The second clip starts from a new arrangement of the pucks."""
    random = np.random.default_rng([run.sampling["seed"], world])
    laws, table, earlier = draw_laws(random), draw_table(random), draw_table(random)
    first: Any = simmel.learn(
        theory_of(table), film(earlier | {"regions": table["regions"]}, laws, {}, random), **run.sampling
    )
    advice = simmel.probe(first, **run.sampling)
    pushes = sorted((gain.do for gain in advice.gains if gain.do), key=repr)
    choices = {"passive": {}, "random": pushes[random.integers(len(pushes))], "active": advice.best}
    later = {way: simmel.learn(first, film(table, laws, do, random), **run.sampling) for way, do in choices.items()}
    return laws, {"first": first} | later


def _true_state(law: str, laws: Mapping[str, float]) -> str:
    value, sort = laws.get(law, laws["pull_x"]), law.partition("_")[0]
    return "none" if not value else sort if sort != "force" else "attraction" if value > 0 else "repulsion"


def _score(run: Run, world: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each learner and state of a law, and one for each learner and number that is not zero."""
    laws, answers = _learners(run, world)
    states = [
        (world, way, law, state, p, state == _true_state(law, laws), p == max(chances.values()))
        for way, answer in answers.items()
        for law, chances in answer.laws.items()
        for state, p in chances.items()
    ]
    numbers = [
        (world, way, name, laws[name], own.mean(), answer.strengths[name]["guess"], _covers(own[own != 0], laws[name]))
        for way, answer in answers.items()
        for name, own in answer.values.items()
    ]
    return (
        pd.DataFrame(states, columns=["world", "way", "law", "state", "p", "true", "chosen"]),
        pd.DataFrame(numbers, columns=["world", "way", "name", "true", "mean", "guess", "covered"]),
    )


def _covers(draws: Any, true: float) -> float:
    """Whether the 90% interval of a strength, given that it is not zero, holds the truth."""
    return float(len(draws) and np.quantile(draws, 0.05) <= true <= np.quantile(draws, 0.95)) if true else np.nan


def _recovery(states: pd.DataFrame, numbers: pd.DataFrame) -> pd.DataFrame:
    truths = states[states["true"]]
    by_world = truths.groupby(["way", "world"])["p"].mean().unstack(level=0)
    gains = by_world.sub(by_world["passive"], axis=0)
    table = {
        "laws right": truths.groupby("way")["chosen"].mean(),
        "P(truth)": by_world.mean(),
        "over passive": gains.mean(),
        "its error": gains.std(ddof=0) / max(len(gains) - 1, 1) ** 0.5,
    }
    return (
        pd.DataFrame(table | {"90% intervals hold": numbers.groupby("way")["covered"].mean().fillna(0)})
        .loc[list(WAYS)]
        .rename(index=WAYS)
    )


def _calibration(states: pd.DataFrame) -> pd.DataFrame:
    bins = states.groupby(
        pd.cut(states["p"], [0, 0.02, 0.1, 0.3, 0.7, 0.9, 0.98, 1], include_lowest=True), observed=True
    )
    return pd.DataFrame(
        {"claims": bins.size(), "mean probability": bins["p"].mean(), "share true": bins["true"].mean()}
    ).rename(index=lambda own: f"{max(own.left, 0):g} to {own.right:g}")


def _sheet(title: str, label: str, table: pd.DataFrame) -> Sheet:
    rows = [
        [str(name), *(f"{value:,.0f}" if key == "claims" else f"{value:.3f}" for key, value in row.items())]
        for name, row in table.iterrows()
    ]
    return Sheet(title, [label, *table.columns], rows, [])


def _measure(name: str, rows: pd.DataFrame, keys: list[str], column: str) -> Measure:
    rows = rows.set_axis(rows[keys].astype(str).agg(" ".join, axis=1))
    of = {way: rows[rows["way"] == way] for way in WAYS}
    variants = {WAYS[way]: of[way][column] for way in WAYS if way != "active"}
    variants |= {"features alone": of["active"]["guess"]} if name == "strengths" else {}
    return Measure(
        name, of["active"]["true"].astype(float), of["active"][column], variants=variants, against="the truth"
    )


def findings(run: Run, worlds: int = WORLDS) -> Findings:
    scores = run.each("Worlds", range(worlds), functools.partial(_score, run))
    states, numbers = (pd.concat([own[part] for own in scores.values()], ignore_index=True) for part in (0, 1))
    is_mass = numbers["name"].str.startswith("mass")
    measures = [
        _measure("laws", states, ["world", "law", "state"], "p"),
        _measure("strengths", numbers[~is_mass], ["world", "name"], "mean"),
        _measure("masses", numbers[is_mass], ["world", "name"], "mean"),
    ]
    recovery, calibration = _recovery(states, numbers), _calibration(states)
    note = (
        f"The {worlds} worlds are generated from the theory's own prior, with no people: 'human' is the truth. "
        f"Each learner sees two clips of {SECONDS:g} s. The measures are those of the one that chose its push."
    )
    tables = {"recovery": recovery.reset_index(names="learner"), "calibration": calibration.reset_index(names="range")}
    sheets = [
        _sheet("Recovery", "learner", recovery),
        _sheet("Calibration, over all learners", "probability", calibration),
    ]
    rows = {
        name: [{str(k): v for k, v in row.items()} for row in table.to_dict("records")]
        for name, table in tables.items()
    }
    return Findings(measures, [note], rows, sheets)


STUDY = Study(
    name="ullman-2018-learning-physics",
    title="which forces act among pucks, in generated worlds",
    citation="generated, after Ullman, Stuhlmüller, Goodman & Tenenbaum (2018), Cognitive Psychology 104, 57-82.",
    run=findings,
    seconds=110,
)
