"""Which gem does an agent want, when it slips, backtracks or wastes its only key? 16 mazes, 72 pauses.

The slip, the temperature and the shape of the budget are the authors'. Their budget counts the nodes of a search and
`lookahead` counts steps ahead, so its mean does not carry over: it is fitted.
"""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import simmel
from simmel.studies import Data, Findings, Measure, Run, Study, github, held_out, minimum, read_text, rmse
from simmel.studies.published._alanqary_2021_files import DIGESTS, paths

PAUSES = {
    "1_1": (0, 6, 16, 22),
    "1_2": (0, 8, 13, 16),
    "1_3": (0, 8, 16, 23),
    "1_4": (0, 6, 13, 22, 31),
    "2_1": (0, 5, 10, 23),
    "2_2": (0, 3, 5, 10),
    "2_3": (0, 4, 7, 12),
    "2_4": (0, 8, 11, 30, 43),
    "3_1": (0, 6, 21, 36, 49),
    "3_2": (0, 13, 23, 28, 39, 53),
    "3_3": (0, 6, 12, 19, 25),
    "3_4": (0, 5, 10, 25, 35, 48),
    "4_1": (0, 7, 13, 19),
    "4_2": (0, 3, 6, 9),
    "4_3": (0, 4, 7, 9),
    "4_4": (0, 6, 11, 17),
}
"""How many actions people had seen at each judgment, from the authors' scripts."""
GEMS = ("gem1", "gem2", "gem3")
AUTHORS = {"beta": 2.0, "slip": 0.05}
AUTHORS_BUDGET = 19
"""One node, and the mean of a negative binomial with r = 2 and a chance of 0.9 of going on."""
LOOKAHEADS = (2, 3, 4, 5, 6, 8, 12, AUTHORS_BUDGET)
OTHER_BETAS = (1.0, 4.0)


def maze(data: Data, scenario: str) -> dict[str, Any]:
    """The agent file of a scenario, with the actions that people saw."""
    layout, actions, _ = paths(scenario)
    legend = {"D": {"type": "door"}, "k": {"type": "key"}} | {g[-1]: {"type": "thing", "name": g} for g in GEMS}
    return {
        "kind": "agent",
        "map": data.origin(layout, _map),
        "legend": legend,
        "collect": "take",
        "carry": 1,
        "goals": list(GEMS),
        "path": data.origin(actions, _actions)[: PAUSES[scenario][-1]],
    }


def _map(path: Path) -> str:
    """PDDL counts from 1, and upwards."""
    text = re.sub(r";.*", "", read_text(path))
    numbers = {name: int(value) for name, value in re.findall(r"\(= \(?(\w+)\)? (\d+)\)", text)}
    cells = [["."] * numbers["width"] for _ in range(numbers["height"])]
    for what, x, y in re.findall(r"\((wall|door|at key|at gem\d)\d* (\d+) (\d+)\)", text):
        cells[-int(y)][int(x) - 1] = {"wall": "#", "door": "D", "at key": "k"}.get(what, what[-1])
    cells[-numbers["ypos"]][numbers["xpos"] - 1] = "S"
    return "\n".join(map("".join, cells))


def _actions(path: Path) -> list[str]:
    actions = [action.split() for action in re.findall(r"\((.*?)\)", read_text(path))]
    return [{"pickup": "take", "unlock": f"unlock-{words[-1]}"}.get(words[0], words[0]) for words in actions]


def _items(scenario: str) -> list[tuple[str, int, str]]:
    return [(scenario, steps, gem) for steps in PAUSES[scenario] for gem in GEMS]


def _means(scenario: str, path: Path) -> "pd.Series[float]":
    return pd.Series(list(map(float, read_text(path).split())), [_name(*item) for item in _items(scenario)])


def _name(scenario: str, steps: int, gem: str) -> str:
    """The authors number the first state 1."""
    return f"{scenario}/{steps + 1}/{gem}"


def _judge(run: Run, mazes: Mapping[str, dict[str, Any]], agent: Mapping[str, Any]) -> "pd.Series[float]":
    judged: dict[str, float] = {}
    for scenario, content in mazes.items():
        timeline = simmel.infer(simmel.load({**content, **agent}), "goal", **run.sampling).timeline["goal"]
        judged |= {_name(*item): timeline[item[2]][item[1]] for item in _items(scenario)}
    return pd.Series(judged)


def _bounded(lookahead: float) -> dict[str, Any]:
    return AUTHORS | {"lookahead": lookahead, "budget": "random"}


def _best(fits: pd.DataFrame, human: "pd.Series[float]") -> Any:
    """The column with the least squared error."""
    return minimum(lambda column: rmse(fits[column][human.index], human), {"column": {"values": list(fits)}})["column"]


def _held_out(fits: pd.DataFrame, human: "pd.Series[float]") -> "pd.Series[float]":
    """Each scenario as judged by the column that fits the others best."""
    return pd.Series(
        held_out(lambda seen: fits[_best(fits, human[seen])][human.index], human.index.str[:3]), human.index
    )


def _run(run: Run) -> Findings:
    judge = partial(_judge, run, {scenario: maze(run.data, scenario) for scenario in PAUSES})
    human = pd.concat(run.data.origin(paths(s)[2], partial(_means, s)) for s in PAUSES)
    fits = pd.DataFrame(run.each("lookahead", {mean: _bounded(mean) for mean in LOOKAHEADS}, judge))
    best = _best(fits, human)
    others = {f"{mean}, {beta}": _bounded(mean) | {"beta": beta} for mean in LOOKAHEADS for beta in OTHER_BETAS}
    lesions = {
        "slips only": AUTHORS,
        "short sight only": _bounded(best) | {"slip": 0},
        "a fixed depth": _bounded(best) | {"budget": "fixed"},
    }
    variants = {
        "each maze held out": _held_out(fits, human),
        "the same, with beta fitted too": _held_out(fits.assign(**run.each("beta", others, judge)), human),
        "the authors' budget as the depth": fits[AUTHORS_BUDGET],
        **run.each("lesions", lesions, judge),
    }
    fitted = "the mean lookahead, here, to these means; beta and slip are the authors'"
    measure = Measure("goal", human, fits[best], fitted, 0.891, {"lookahead": best, **AUTHORS}, variants)
    models = pd.DataFrame({"full": fits[best], **variants})
    kinds = models.groupby(human.index.str[0])
    return Findings(
        [measure],
        ["Items are scenario/state/gem. Scenarios 1 are efficient, 2 have slips, 3 backtrack and 4 are short-sighted."],
        {
            "r_by_kind": [
                {"kind": kind, **dict(zip(models.columns, rows.corrwith(human), strict=True))} for kind, rows in kinds
            ]
        },
    )


STUDY = Study(
    name="alanqary-2021-doors-keys-gems",
    title="goals of an agent that makes mistakes, in 16 mazes",
    citation="Alanqary, Lin, Le, Zhi-Xuan, Mansinghka & Tenenbaum (2021), Proceedings of CogSci.",
    run=_run,
    repositories=[
        github(
            "ztangent/Plinf.jl",
            "6974ff2a7a1254556cffa531b30b878356b04a2b",
            {path: digest for s in PAUSES for path, digest in zip(paths(s), DIGESTS[s], strict=True)},
        )
    ],
)
