"""Cause and intent: what somebody's doing two things at once says about which of them is needed."""

from collections.abc import Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import simmel
from simmel.studies import Findings, Measure, Run, Sheet, Study, example_content

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SOCIAL, CAUSAL, GATED = "social-causal", "causal-only", "gated-encoding"
BOTH = "A and B"
OPTIONS = {
    "A only": "A -> C",
    "B only": "B -> C",
    "A or B": "A or B -> C",
    BOTH: "A and B -> C",
    "neither": "no relation",
}
"""The five answers on which people bet, and their structures."""


class Case(NamedTuple):
    """A learner, its prior that B causes C, and what differs from the example's parameters and actor."""

    learner: str
    prior: float
    parameters: Mapping[str, float] = {}
    actor: Mapping[str, Any] = {}


class Outcome(NamedTuple):
    bets: dict[str, float]
    would_do: dict[str, float]
    wants_c: float | None


FIGURE_2 = {"2a": Case(SOCIAL, 0.5), "2b": Case(CAUSAL, 0.5), "2c": Case(SOCIAL, 0.15)}
IMITATORS = {"child": Case(SOCIAL, 0.1), "adult": Case(SOCIAL, 0.01), "chimpanzee": Case(CAUSAL, 0.1)}
"""The paper orders these priors and gives no values. The adult's also stands for a child who sees no contact."""
_OVER_IMITATES = {"child": 1, "adult": 0, "chimpanzee": 0}
READINGS = {
    "causal only, doubtful B": Case(CAUSAL, 0.15),
    "beta 1.5": Case(SOCIAL, 0.5, actor={"beta": 1.5}),
    "beta 1.5, doubtful B": Case(SOCIAL, 0.15, actor={"beta": 1.5}),
    "beta 2, doubtful B": Case(SOCIAL, 0.15, actor={"beta": 2}),
    "OR and AND share a weight": Case(SOCIAL, 0.5, {"weight": 0.5}),
    "the same, causal only": Case(CAUSAL, 0.5, {"weight": 0.5}),
    "AND's strength for each link": Case(SOCIAL, 0.5, {"noisy_links": 2}),
    "background cause 0.05": Case(SOCIAL, 0.5, {"leak": 0.05}),
    "C is surely wanted": Case(SOCIAL, 0.5, actor={"wants": {"C": 1}}),
    "any of A, B, C may be wanted": Case(SOCIAL, 0.5, actor={"wants": ["A", "B", "C"]}),
    "actor may not know (1/2)": Case(SOCIAL, 0.5, actor={"knowledgeable": 0.5}),
    "actor does not know": Case(SOCIAL, 0.5, actor={"knowledgeable": 0}),
}
_PRIORS = sorted({0.01, 0.03, 0.18, 0.19, 0.99, *(step / 20 for step in range(1, 20))})
"""The gate opens between 0.18 and 0.19."""
_NOTES = (
    "The paper's text gives neither the heights of its bars nor people's mean bets, so each measure is yes or no. "
    "people_contrasts: whether people's bets showed each difference significantly, and whether the model has it by "
    "more than 5 points. The Self condition is modelled as an actor who does not know. People there leaned towards "
    "A and B, and the model leans towards A or B.",
    "Left open by the paper, and chosen here: beta is 1; the actor wants C or nothing; OR and AND each have the full "
    "weight of their two edges; AND's strength counts once; C has no background cause. Footnote 2 names A and B as the "
    "causal-only favourite, but its reason describes A or B, and is read so.",
    "The priors of child, adult and chimpanzee are examples, chosen to show the pattern. With a prior for B of 0.15 or "
    "more the causal-only learner would copy B too, because a second action costs little beside the reward.",
)


@cache
def _example() -> dict[str, Any]:
    return example_content("cause-and-intent")


def judge(case: Case) -> Outcome:
    content = dict(_example())
    content["parameters"] = content["parameters"] | {"pB": case.prior, **case.parameters}
    content["actor"] = content["actor"] | {"learner": case.learner, **case.actor}
    answer = simmel.learn(simmel.load(content)).to_dict()
    chances = {row["structure"]: row["probability"] for row in answer["structures"]}
    wants = answer["actors"]["actor"]["wants"]["C"] if answer["actors"] else None
    return Outcome(
        {option: chances[structure] for option, structure in OPTIONS.items()}, answer["would_do"]["C"], wants
    )


def _favourite(chances: Mapping[str, float]) -> str:
    return max(chances, key=chances.__getitem__)


def _predictions(found: Mapping[str, Outcome]) -> Measure:
    stated = {"2a": BOTH, "2b": "A or B", "2c": "A only"}
    items = {f"{panel}: {option} is likeliest": (panel, option) for panel in stated for option in OPTIONS}
    paper = {item: float(stated[panel] == option) for item, (panel, option) in items.items()}
    model = {item: float(_favourite(found[panel].bets) == option) for item, (panel, option) in items.items()}
    return Measure(
        "figure_2_favourites", paper, model, "nothing, but the open readings follow these claims", against="the paper"
    )


def _contrasts(found: Mapping[str, Outcome]) -> Measure:
    social, own, doubtful = (found[name].bets for name in ("2a", "actor does not know", "2c"))
    rows = {f"Social: both > {option}": (1, social[BOTH] - social[option]) for option in OPTIONS if option != BOTH}
    rows["both: Social > Self"] = 1, social[BOTH] - own[BOTH]
    rows["both: Social > Prior"] = 1, social[BOTH] - doubtful[BOTH]
    rows["Self: both differs from A or B"] = 0, abs(own[BOTH] - own["A or B"])
    people, model = {k: row[0] for k, row in rows.items()}, {k: float(row[1] > 0.05) for k, row in rows.items()}
    return Measure("people_contrasts", people, model, "the threshold of 5 points, chosen with the results in view")


def _over_imitation(found: Mapping[str, Outcome]) -> Measure:
    model = {who: float(_favourite(found[who].would_do) == BOTH) for who in IMITATORS}
    return Measure(
        "over_imitation", _OVER_IMITATES, model, "the three priors, to show this pattern", against="the paper"
    )


def _rows(cases: Mapping[str, Case], found: Mapping[str, Outcome]) -> list[dict[str, Any]]:
    return [
        {"case": name, "learner": case.learner, "prior": case.prior, **found[name].bets, "wants C": found[name].wants_c}
        | {"does both": found[name].would_do[BOTH], "best action": _favourite(found[name].would_do)}
        for name, case in cases.items()
    ]


def _sheet(title: str, rows: list[dict[str, Any]], *columns: str) -> Sheet:
    def cell(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    return Sheet(title, ["", *columns], [[row["case"], *(cell(row[key]) for key in columns)] for row in rows], [])


def _sweep() -> dict[str, Case]:
    return {f"{learner} {prior:g}": Case(learner, prior) for learner in (SOCIAL, CAUSAL, GATED) for prior in _PRIORS}


def _figure_3_sheet(found: Mapping[str, Outcome]) -> Sheet:
    priors = (0.01, 0.05, 0.15, 0.25, 0.5, 0.75, 0.95)
    rows = [[who, *(f"{found[f'{who} {p:g}'].bets[BOTH]:.3f}" for p in priors)] for who in (SOCIAL, CAUSAL, GATED)]
    return Sheet("Figure 3: P(A and B), by the prior that B causes C", ["learner", *map(str, priors)], rows, [])


def _picture(found: Mapping[str, Outcome]) -> "Figure":
    from simmel.views.learning.intent import Curves, cause_and_intent_figure

    def curves(learners: tuple[str, ...], field: str, points: Mapping[str, Case]) -> Curves:
        def value(name: str) -> float:
            return float(getattr(found[name], field)[BOTH])

        lines = {learner: [value(f"{learner} {prior:g}") for prior in _PRIORS] for learner in learners}
        return Curves(_PRIORS, lines, {name: (case.prior, value(name)) for name, case in points.items()})

    return cause_and_intent_figure(
        {f"Figure {name}: {case.learner}, prior {case.prior:g}": found[name].bets for name, case in FIGURE_2.items()},
        curves((SOCIAL, CAUSAL, GATED), "bets", FIGURE_2),
        curves((SOCIAL, CAUSAL), "would_do", IMITATORS),
        {f"What the {who} would do": found[who].would_do for who in IMITATORS},
    )


def _run(run: Run) -> Findings:
    groups = {"figure_2": FIGURE_2, "figure_3": _sweep(), "over_imitation": IMITATORS, "readings": READINGS}
    found = run.each("learners", {name: case for cases in groups.values() for name, case in cases.items()}, judge)
    tables = {name: _rows(cases, found) for name, cases in groups.items()}
    sheets = [
        _sheet("Figure 2: what causes C?", tables["figure_2"], "learner", "prior", *OPTIONS),
        _figure_3_sheet(found),
        _sheet(
            "Over-imitation", tables["over_imitation"], "learner", "prior", "A only", BOTH, "does both", "best action"
        ),
        _sheet("Other readings, each with one change", tables["readings"], "prior", *OPTIONS),
    ]
    measures = [_predictions(found), _contrasts(found), _over_imitation(found)]
    return Findings(measures, _NOTES, tables, sheets, partial(_picture, found))


STUDY = Study(
    name="goodman-2009-cause-and-intent",
    title="learning causes from what other people do, and over-imitation",
    citation="Goodman, Baker & Tenenbaum (2009), Cause and intent: social reasoning in causal learning, Proceedings of "
    "the Cognitive Science Society.",
    run=_run,
)
