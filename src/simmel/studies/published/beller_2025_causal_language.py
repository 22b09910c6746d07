"""Which of four causal words people choose for 30 billiard clips, and which clip they take a word to describe.

The table's sizes, the noise and the speaker's form are those of the authors' released code.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import simmel
from simmel import SimmelError
from simmel.studies import (
    Findings,
    Measure,
    Model,
    Run,
    Sheet,
    Study,
    github,
    held_out,
    minimum,
    read_json,
    rmse,
)

CLIPS, STEP, SPEED, DURATION = 30, 0.02, 200, 10.0
HEADING = 1 / math.sqrt(STEP)
"""The authors' one degree a step, in degrees per square-root second."""
FREE = {"optimality": [0, 20], "leniency": [0, 1], "neglect": [0, 1]}
WORDS = {"cause": "caused", "enable": "enabled", "affect": "affected", "no_difference": "made no difference"}
RIVAL_WORDS = {"helped": "enabled", "despite": "affected", "no force": "made no difference"}
"""The nearest of the four words to those of force dynamics."""
DOOR = {"top": 486.67, "middle": 300.0, "bottom": 113.33}
WALLS = {
    "ceiling": {"box": [800, 20], "position": [400, 590]},
    "floor": {"box": [800, 20], "position": [400, 10]},
    "upper": {"box": [20, 186.66], "position": [10, 486.67]},
    "lower": {"box": [20, 186.66], "position": [10, 113.33]},
}
GIVE = 0.8**2
"""A button gives way at 20 px/s, which takes a fifth off a bounce at 200 px/s. A contact takes the root of this."""
SEEN = {
    17: ((("A-B", 64), ("B-box", 137), ("B-box", 211)), 293.2),
    19: ((("A-D", 42), ("B-D", 155)), 361.2),
    26: ((("A-D", 42), ("A-B", 155)), 361.2),
}
"""The contacts with their steps, and the height of B's exit, in the clips that depend on the authors' coarse step."""
SOON = 0.2
"""Seconds: how near each contact must be to the one seen."""
FURTHEST, NEAR = 15, 15
"""In pixels: the reach of the search for new starts, and how near the exit must be to the one seen."""

Content = dict[str, Any]
Contacts = Sequence[tuple[str, int]]


def _content(trial: dict[str, Any]) -> Content:
    bodies: dict[str, Any] = {
        ball["name"]: {"circle": 30, "position": ball["position"], "velocity": [SPEED * v for v in ball["velocity"]]}
        for ball in trial["balls"]
    }
    for box in trial.get("boxes", ()):
        shape = {"box": [70, 70], "position": box["position"], "angle": box.get("angle", 0)}
        bodies["box"] = shape | {"damping": -math.log(0.96) / STEP}
    start = trial["gate"]["start_pos"]
    buttons = {
        side: {"box": [20, 29.9], "position": [20, DOOR[side]], "restitution": GIVE}
        for side in ("top", "bottom")
        if side != start
    }
    fixed: dict[str, Any] = WALLS | buttons | {"door": {"box": [19.9, 186.6], "position": [30, DOOR[start]]}}
    return {
        "kind": "scene",
        "duration": DURATION,
        "gravity": [0, 0],
        "view": [[0, 0], [800, 600]],
        "material": {"friction": 0, "restitution": 1},
        "noise": {"heading": HEADING},
        "bodies": {name: body | {"mass": 1} for name, body in bodies.items()}
        | {name: body | {"fixed": True} for name, body in fixed.items()},
        "regions": {"outside": {"box": [200, 600], "position": [-130, 300], "by": "centre"}},
        "outcomes": {"through": "entered(B, outside)"},
        "target": "through",
    }


def _edited(content: Content, body: str, **keys: Any) -> Content:
    return content | {"bodies": content["bodies"] | {body: content["bodies"][body] | keys}}


def _with_door(content: Content) -> Content:
    """The door works in the clips where a button is pressed before B leaves. A button sends it one place its way."""
    clip, start = simmel.simulate(simmel.load(content), frames=2), content["bodies"]["door"]["position"][1]
    buttons = [side for side in ("top", "bottom") if side in content["bodies"]]
    if not set(buttons) & set(_until_exit(clip.events)["second"]):
        return content
    stops = {side: DOOR[side if start == DOOR["middle"] else "middle"] for side in buttons}
    return _edited(
        content, "door", script=[{"on": side, "position": [30, y], "speed": 60} for side, y in stops.items()]
    )


def _until_exit(events: pd.DataFrame) -> pd.DataFrame:
    exits = events[(events["first"] == "B") & (events["second"] == "outside")]
    return events[events["time"] <= min(exits["time"], default=math.inf)]


def _is_as_seen(content: Content, contacts: Contacts, height: float) -> bool:
    clip = simmel.simulate(simmel.load(content))
    xs, ys = clip.positions[:, clip.bodies.index("B")].T
    if xs.min() > -30 or abs(ys[np.argmax(xs <= -30)] - height) > NEAR:
        return False
    events = _until_exit(clip.events)
    met = events[events["second"].isin([*clip.bodies, "top", "bottom"])]
    pairs = ["-".join(sorted(pair)) for pair in zip(met["first"], met["second"], strict=True)]
    names, steps = zip(*contacts, strict=True)
    return tuple(pairs) == names and np.allclose(met["time"], STEP * np.array(steps), rtol=0, atol=SOON)


def _shifts(content: Content) -> Iterator[tuple[str, int, int]]:
    """Moves of one ball's start by whole pixels, the smallest first."""
    balls = [name for name, body in content["bodies"].items() if "circle" in body]
    for dx, dy in sorted(itertools.product(range(-FURTHEST, FURTHEST + 1), repeat=2), key=lambda d: math.hypot(*d)):
        yield from ((ball, dx, dy) for ball in balls)


def restored(content: Content, contacts: Contacts, height: float) -> tuple[Content, dict[str, Any]]:
    """The clip with the smallest such move that gives the contacts and the exit that people saw."""
    for ball, dx, dy in _shifts(content):
        x, y = content["bodies"][ball]["position"]
        if _is_as_seen(moved := _edited(content, ball, position=[x + dx, y + dy]), contacts, height):
            return moved, {"ball": ball, "dx": dx, "dy": dy}
    raise SimmelError(f"no start within {FURTHEST} px gives the contacts that people saw")


def scenes(run: Run) -> tuple[dict[int, Model], list[dict[str, Any]]]:
    """The clips, and the moves made to three of them."""
    trials = run.data.origin("code/python/trialinfo/experiment_trials.json", read_json)
    contents, moves = {clip: _content(trials[clip]) for clip in range(CLIPS)}, []
    for clip, seen in SEEN.items():
        contents[clip], move = restored(contents[clip], *seen)
        moves.append({"clip": clip, **move})
    return {clip: simmel.load(_with_door(content)) for clip, content in contents.items()}, moves


def _judged(run: Run, scene: Model) -> dict[str, Any]:
    rival = str(simmel.explain(scene, candidates="A", definition="force-dynamics")["A"]["word"])
    said = simmel.explain(scene, candidates="A", definition="words", vocabulary=WORDS.values(), **run.sampling)["A"]
    return {key: said[key] for key in ("whether", "how", "sufficient", "active", "unique")} | {
        "forces": RIVAL_WORDS.get(rival, rival)
    }


def _choices(path: Path) -> pd.DataFrame:
    """People by items: 1 for the word that was chosen."""
    rows = pd.read_csv(path)
    chosen = rows.pivot(index="participant", columns="trial", values="response")
    return pd.DataFrame(
        {f"{clip} {word}": chosen[clip] == word for clip in range(CLIPS) for word in WORDS}, dtype=float
    )


def _fitted(cases: list[dict[str, Any]], shares: np.ndarray, clips: np.ndarray, depth: int = 2) -> simmel.Conversation:
    """By maximum likelihood on the choices for those clips."""

    def surprise(**values: float) -> float:
        return float(-special.xlogy(shares, conversation(**values).speaker(depth))[clips].sum())

    conversation = partial(simmel.Conversation, cases, list(WORDS.values()))
    return conversation(**minimum(surprise, FREE))


def _by_item(values: np.ndarray) -> dict[str, float]:
    return {f"{clip} {word}": float(values[clip, place]) for clip in range(CLIPS) for place, word in enumerate(WORDS)}


def _speaker(human: pd.DataFrame, cases: list[dict[str, Any]]) -> tuple[Measure, simmel.Conversation]:
    shares, clips = human.mean().to_numpy().reshape(CLIPS, -1), np.arange(CLIPS)
    talk = _fitted(cases, shares, clips)
    variants = {
        "clips held out, in five folds": held_out(lambda seen: _fitted(cases, shares, seen).speaker(), clips, 5),
        "no pragmatics": _fitted(cases, shares, clips, depth=0).speaker(0),
        "force dynamics": np.array([[case["forces"] == word for word in WORDS.values()] for case in cases]),
    }
    parameters = {
        "heading": HEADING,
        **{key: float(getattr(talk, key)) for key in ("optimality", "leniency", "neglect")},
    }
    fitted = "the noise, by the authors; three parameters, here, to these choices"
    rivals = {name: _by_item(values) for name, values in variants.items()}
    return Measure("speaker", human, _by_item(talk.speaker()), fitted, 0.904, parameters, rivals), talk


def _listener(rows: pd.DataFrame, talk: simmel.Conversation) -> Measure:
    words = [talk.vocabulary.index(WORDS.get(word, word)) for word in rows["utterance"]]
    human = rows.set_index("trial")["Mean"]

    def fit(depth: int) -> tuple[float, "pd.Series[float]"]:
        gap = talk.listener(depth)[rows["video_b"], words] - talk.listener(depth)[rows["video_a"], words]
        slope = minimum(lambda slope: rmse(special.expit(slope * gap), human), {"slope": [0.1, 1000]})["slope"]
        return float(slope), pd.Series(special.expit(slope * gap), human.index)

    slope, model = fit(1)
    fitted = "the speaker's parameters, as above; one slope, here, to these means"
    return Measure("listener", human, model, fitted, 0.893, {"slope": slope}, {"no pragmatics": fit(0)[1]})


def _run(run: Run) -> Findings:
    clips, moves = scenes(run)
    cases = list(run.each("clips", clips, partial(_judged, run)).values())
    speaker, talk = _speaker(run.data.origin("data/experiment2/speaker_task_clean.csv", _choices), cases)
    listener = _listener(run.data.origin("data/experiment3/participant_means.csv", pd.read_csv), talk)
    note = (
        "These clips reach the exit only at the authors' step of 0.02 s. Each has the smallest move of one ball's "
        f"start that gives the contacts (within {SOON} s) and the exit (within {NEAR} px) that people saw."
    )
    rows = [[str(move["clip"]), move["ball"], f"{move['dx']:+g}", f"{move['dy']:+g}"] for move in moves]
    sheet = Sheet("Starts that were moved", ["clip", "ball", "x (px)", "y (px)"], rows, [note])
    tables = {"moved_starts": moves, "aspects": [{"clip": clip, **case} for clip, case in enumerate(cases)]}
    return Findings([speaker, listener], tables=tables, sheets=[sheet])


STUDY = Study(
    name="beller-2025-causal-language",
    title="choosing and understanding caused, enabled, affected and made no difference",
    citation="Beller & Gerstenberg (2025), Psychological Review, doi 10.1037/rev0000548.",
    run=_run,
    seconds=20,
    repositories=[
        github(
            "cicl-stanford/causal_language",
            "b5060c7070f0a7f4160cb860fd14e969bca7ff4b",
            {
                "code/python/trialinfo/experiment_trials.json": (
                    "8654b99d16471ffc10ac735b5df350df1af74ea63bc10df0a8b90f57b40ce52e"
                ),
                "data/experiment2/speaker_task_clean.csv": (
                    "2c32f1321bd7d74dead97ad69a6c089dec810b351691410d040908f4c17371c0"
                ),
                "data/experiment3/participant_means.csv": (
                    "2f4f07c1e506bff51be0d12ec397f852ef6caae193dfe2a8569486c21fdf907b"
                ),
            },
        )
    ],
)
