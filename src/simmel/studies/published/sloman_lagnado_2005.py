"""Do we "do"? Six experiments on counterfactual reasoning, against each account of the paper's section 8."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import simmel
from simmel.reasoning import ACCOUNTS, Verdict
from simmel.studies import Findings, Measure, Run, Sheet, Study, rmse
from simmel.studies.published._sloman_lagnado_items import DETERMINISTIC, ITEMS, NOISY, TABLE_1, Item, Parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PARAMETER_SETS = (
    ("deterministic", DETERMINISTIC),
    ("extreme", Parameters(0.99, 0.01, 0.99)),
    ("extreme", NOISY),
    ("nonextreme", Parameters(0.7, 0.3, 0.7)),
    ("semideterministic", Parameters(0.9, 0, 0.9)),
    ("semideterministic", Parameters(0.5, 0, 1)),
    ("all high", Parameters(0.9, 0.7, 0.9)),
    ("all low", Parameters(0.3, 0.1, 0.3)),
)
"""Examples of the kinds that sections 8.3 and 8.4 discuss. The paper's text does not give their values."""
_FIGURE_2 = {
    "P(A|D,~B)": ("conditional_probability", "A"),
    "P(D|~B)": ("conditional_probability", "D"),
    "P(A|D)": ("causal_root_only", "A"),
    "P_D(C)": ("causal_root_only", "C"),
    "root-only D": ("causal_root_only", "D"),
    "full C": ("causal_full", "C"),
    "full D": ("causal_full", "D"),
}
_GRADED = ("conditional_probability", "causal_root_only", "causal_full")
_MISS = 40
"""An account fails on an item if it is undefined there, or off by at least this many points."""
_NOTES = (
    "Each account is scored on the items for which it gives an answer, so their numbers differ; the indented rows are "
    "on the same items as the row above them. The paper gives no raw data, so there is no ceiling.",
    "Left open by the paper, and chosen here without fitting: an event with no cause has probability .5 (as in its "
    "Figure 2); links are certain, except in Experiment 2, where an effect has probability .9 with its cause and .1 "
    "without (the example in section 8.3). 'noisy links' uses those two numbers everywhere.",
    "Also chosen: 'would it still ...' presupposes that it did, which matters only in Experiments 1 and 5, where no "
    "fact is stated; 'ignoring still' drops this. An unspecified supposition is an intervention to the causal account.",
    "The derived verdicts depart from the paper's prose in Experiments 5 and 6. Mental logic cannot get 'not B' from "
    "'not A', nor do the possibilities force it. In Experiment 6 the paper sets aside that both parts moved; with "
    "that fact both accounts meet a contradiction about A, and keep B.",
)

Verdicts = Mapping[str, Mapping[str, Verdict]]
"""By item, and then by account."""


def _judge(item: Item, accounts: Sequence[str] = tuple(ACCOUNTS), **options: Any) -> dict[str, Verdict]:
    answer = simmel.reason(item.argument(**options), accounts)
    return {account: answer[account][0] for account in accounts}


def _scores(verdicts: Verdicts, account: str) -> dict[str, float]:
    return {name: 100 * value for name, row in verdicts.items() if (value := row[account].value) is not None}


def _measure(account: str, stated: Verdicts, readings: Mapping[str, Verdicts]) -> Measure:
    model = _scores(stated, account)
    rivals = {name: _scores(verdicts, account) for name, verdicts in readings.items() if account in _GRADED}
    rivals |= {other: _scores(stated, other) for other in ACCOUNTS if other != account}
    on_these = {name: {k: rival[k] for k in model} for name, rival in rivals.items() if model.keys() <= rival.keys()}
    human = {item.name: item.human for item in ITEMS if item.name in model}
    variants = {name: rival for name, rival in on_these.items() if rival != model}
    return Measure(account, human, model, variants=variants, facts={"fails": _failures(stated, account)})


def _fails(item: Item, verdict: Verdict) -> bool:
    return verdict.answer == "undefined" if verdict.value is None else abs(100 * verdict.value - item.human) >= _MISS


def _failures(stated: Verdicts, account: str) -> list[str]:
    return [item.name for item in ITEMS if _fails(item, stated[item.name][account])]


def _text(verdict: Verdict) -> str:
    return verdict.answer if verdict.probability is None else f"{100 * verdict.probability:.0f}"


def _prediction_rows(stated: Verdicts) -> Iterator[dict[str, Any]]:
    for item in ITEMS:
        seen = {"experiment": item.experiment, "item": item.name, "reported": item.reported, "human": item.human}
        for account, verdict in stated[item.name].items():
            yield seen | {"account": account, **verdict._asdict(), "fails": _fails(item, verdict)}


def _prediction_sheet(stated: Verdicts) -> Sheet:
    def cell(item: Item, verdict: Verdict) -> str:
        return ("-" if verdict.answer == "no prediction" else _text(verdict)) + (
            " *" if _fails(item, verdict) else "  "
        )

    rows = [
        [
            item.name,
            f"({item.reported:.1f}) " * (item.experiment == 2) + f"{item.human:g}",
            *(cell(item, verdict) for verdict in stated[item.name].values()),
        ]
        for item in ITEMS
    ]
    notes = [
        "People: percent saying yes; in Experiment 2, the mean rating (1 to 5) put on a scale of 0 to 100. "
        "do is an intervention, see an observation, and suppose is unspecified. Yes scores 100, no 0, and open 50.",
        f"- The account makes no prediction.  * It fails: it is undefined, or off by {_MISS} points or more.",
    ]
    header = ["experiment and item", "people", "logic  ", "models  ", "conditional  ", "root-only  ", "full  "]
    return Sheet("Tables 1 to 6, and what each account predicts", header, rows, notes)


def _fit_rows(stated: Verdicts) -> Iterator[dict[str, Any]]:
    for account in ACCOUNTS:
        model = _scores(stated, account)
        for number in range(1, 7):
            pairs = [
                (item.human, model[item.name]) for item in ITEMS if item.experiment == number and item.name in model
            ]
            error = rmse(*zip(*pairs, strict=True)) if pairs else None
            yield {"account": account, "experiment": number, "items": len(pairs), "rmse": error}


def _fit_sheet(fits: Sequence[Mapping[str, Any]], stated: Verdicts) -> Sheet:
    rows = [
        [
            account,
            *(f"{f['rmse']:.0f} ({f['items']})" if f["items"] else "-" for f in fits if f["account"] == account),
            str(len(_failures(stated, account))),
        ]
        for account in ACCOUNTS
    ]
    return Sheet("RMSE (items answered) in each experiment", ["account", *"123456", "failures"], rows, [])


def figure_2(parameters: Parameters) -> dict[str, float | None]:
    """Experiment 3's questions under each probabilistic account. None is undefined."""
    argument = next(item for item in ITEMS if item.experiment == 3).argument(parameters)
    answer = simmel.reason(argument | {"questions": [{"suppose": "not B", "would": e} for e in "ACD"]}, _GRADED)
    return {column: answer[account]["ACD".index(event)].probability for column, (account, event) in _FIGURE_2.items()}


def _parameter_sheet(sets: Sequence[Mapping[str, Any]]) -> Sheet:
    rows = [
        [
            "{set} {high:g}, {low:g}, {strength:g}".format(**row),
            *("undefined" if row[column] is None else f"{row[column]:.3f}" for column in _FIGURE_2),
        ]
        for row in sets
    ]
    note = (
        "The numbers are P(B|A) = P(C|A), P(B|~A) = P(C|~A), and the strength of D's causes: examples, not the "
        "authors' values. The paper gives P_D(C) as the answer for D, leaving out that strength. Most people said yes."
    )
    return Sheet("Experiment 3 under other parameters", ["parameters", *_FIGURE_2], rows, [note])


def _picture(stated: Verdicts) -> "Figure":
    from simmel.views.research.verdicts import Cell, verdict_figure

    rows = [(item.name, [Cell(v.value, _text(v)) for v in stated[item.name].values()]) for item in ITEMS]
    title = "Sloman and Lagnado (2005): each account's predictions in Experiments 1 to 6"
    return verdict_figure(title, list(ACCOUNTS), rows, [item.human / 100 for item in ITEMS])


def _run(run: Run) -> Findings:
    items = {item.name: item for item in ITEMS}
    stated = run.each("as stated", items, _judge)
    readings = {
        "noisy links": run.each("noisy links", items, partial(_judge, accounts=_GRADED, parameters=NOISY)),
        "ignoring still": run.each("ignoring still", items, partial(_judge, accounts=_GRADED, still=False)),
    }
    fits = list(_fit_rows(stated))
    sets = [{"set": name, **values._asdict(), **figure_2(values)} for name, values in PARAMETER_SETS]
    table_1 = [
        {"condition": condition, "ball": {"A": 1, "C": 3}[ball], "yes": yes, "no": no, "dont_know": unsure}
        for condition, balls in TABLE_1.items()
        for ball, (yes, no, unsure) in balls.items()
    ]
    return Findings(
        [_measure(account, stated, readings) for account in ACCOUNTS],
        _NOTES,
        {"predictions": list(_prediction_rows(stated)), "fits": fits, "parameter_sets": sets, "table_1": table_1},
        [_prediction_sheet(stated), _fit_sheet(fits, stated), _parameter_sheet(sets)],
        partial(_picture, stated),
    )


STUDY = Study(
    name="sloman-lagnado-2005",
    title="counterfactual reasoning from causal and conditional premises",
    citation='Sloman & Lagnado (2005), Do we "do"?, Cognitive Science 29, Tables 1 to 6.',
    run=_run,
)
