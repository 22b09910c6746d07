"""CLadder: questions about seeing, doing and imagining in small nets, against the authors' answer key.

The files are the trial generation in the authors' repository, not their released set of questions.
"""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import simmel
from simmel.studies import Data, Findings, Measure, Model, Run, Sheet, Study, github, read_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AGREEMENT = 1e-9
_EFFECTS = {"ate": "total", "ett": "on_treated", "nde": "natural_direct", "nie": "natural_indirect"}
_TYPES = ("marginal", "correlation", "exp_away", *_EFFECTS, "det-counterfactual")
_NO_EFFECT = 0.005
"""The authors answer no to both wordings if an effect or a correlation is smaller than this."""


class Net(NamedTuple):
    """`tables` has each variable's parents, and its probability for each of their states."""

    tables: Mapping[str, tuple[list[str], Any]]
    model: Model


class Question(NamedTuple):
    net: Net
    meta: Mapping[str, Any]
    answer: str


def _net(record: Mapping[str, Any]) -> Net:
    tables = {}
    for key, table in record["params"].items():
        name, *parents = key[2:-1].replace("|", " ").replace(",", " ").split()
        tables[name] = parents, np.reshape(table, [2] * len(parents)).astype(float)
    variables = {
        name: {"parents": parents, "table": table.tolist()} if parents else {"p": float(table)}
        for name, (parents, table) in tables.items()
    }
    return Net(tables, simmel.load({"kind": "net", "variables": variables}))


def questions(data: Data) -> dict[str, Question]:
    """Those with a numeric answer, by file and number."""

    def read_nets(path: Path) -> dict[int, Net]:
        return {record["model_id"]: _net(record) for record in read_json(path)}

    def read_questions(part: str, path: Path) -> dict[str, Question]:
        return {
            f"{part}-{row['question_id']}": Question(nets[row["meta"]["model_id"]], row["meta"], row["answer"])
            for row in read_json(path)
            if row["meta"]["query_type"] in _TYPES
        }

    nets = data.origin("data/test-model-meta.json", read_nets)
    easy, det = (data.origin(f"data/test-generate-{p}.json", partial(read_questions, p)) for p in ("easy", "det"))
    return easy | det


def _chance(model: Model, target: str = "Y", **see: Any) -> float:
    return float(simmel.predict(model, target, see).to_dict()["distribution"]["true"])


def value(question: Question) -> float:
    """The quantity asked for. X is the treatment and Y the outcome. No assumption about noise is needed."""
    model, meta, kind = question.net.model, question.meta, question.meta["query_type"]
    if kind == "marginal":
        return _chance(model)
    if kind == "correlation":
        return _chance(model, X=True) - _chance(model, X=False)
    if kind == "exp_away":
        selected = {meta["collider"]: meta["baseline"]}
        return _chance(model, X=True, **selected) - _chance(model, **selected)
    if kind == "det-counterfactual":
        return simmel.counterfactual(model, "Y", meta["given_info"], {"X": meta["action"]})[bool(meta["polarity"])]
    effect = simmel.effects(model, "X", "Y", meta.get("mediators"), measures=_EFFECTS[kind])[_EFFECTS[kind]]
    if effect.value is None:
        raise simmel.SimmelError(f"{kind} is {effect.status}, since {effect.reason}")
    return effect.value


def _answer(meta: Mapping[str, Any], found: float) -> str:
    """Yes or no, as the question is worded. Those on the treated ask about withholding the treatment."""
    kind = meta["query_type"]
    sign = 1 if kind == "det-counterfactual" or bool(meta["polarity"]) != (kind == "ett") else -1
    margin = sign * (found - 0.5 * (kind in ("marginal", "det-counterfactual")))
    return "yes" if margin > _NO_EFFECT * (kind in ("ate", "ett", "correlation")) else "no"


def _as_if_independent(net: Net, name: str, do: Mapping[str, float]) -> float:
    if name in do:
        return do[name]
    parents, table = net.tables[name]
    chances = [_as_if_independent(net, parent, do) for parent in parents]
    return math.fsum(
        table[states] * math.prod(p if state else 1 - p for p, state in zip(chances, states, strict=True))
        for states in itertools.product((0, 1), repeat=len(parents))
    )


def _independent_parents(question: Question) -> float | None:
    """The answer if the probabilities of each variable's parents are simply multiplied."""
    outcome, kind = partial(_as_if_independent, question.net, "Y"), question.meta["query_type"]
    if kind == "marginal":
        return outcome({})
    if kind in ("ate", "ett"):
        return outcome({"X": 1}) - outcome({"X": 0})
    if kind not in ("nde", "nie"):
        return None
    natural = {m: _as_if_independent(question.net, m, {"X": int(kind == "nie")}) for m in question.meta["mediators"]}
    return outcome({"X": int(kind == "nde"), **natural}) - outcome({"X": 0})


def _fault(question: Question) -> str:
    found = _independent_parents(question)
    explained = found is not None and abs(found - question.meta["groundtruth"]) <= AGREEMENT
    return "parents taken as independent" if explained else "unexplained"


def _row(question: Question) -> dict[str, Any]:
    meta, found = question.meta, value(question)
    agrees = abs(found - meta["groundtruth"]) <= AGREEMENT
    return {
        "type": meta["query_type"],
        "graph": meta["graph_id"],
        "authors_value": meta["groundtruth"],
        "value": found,
        "authors_answer": question.answer,
        "answer": _answer(meta, found),
        "fault": None if agrees else _fault(question),
    }


def _measure(kind: str, rows: Mapping[str, Mapping[str, Any]]) -> Measure:
    rows = {item: row for item, row in rows.items() if row["type"] == kind}
    key, model = ({item: row[column] for item, row in rows.items()} for column in ("authors_value", "value"))
    facts = {
        "agreeing": sum(row["fault"] is None for row in rows.values()),
        "largest_gap": max(abs(key[item] - model[item]) for item in rows),
        "same_answer": sum(row["answer"] == row["authors_answer"] for row in rows.values()),
    }
    return Measure(kind, key, model, facts=facts, against="answer key")


def _sheet(measures: Sequence[Measure], rows: Sequence[Mapping[str, Any]]) -> Sheet:
    lines = [
        [
            m.name,
            str(len(m.model)),
            str(m.facts["agreeing"]),
            f"{m.facts['largest_gap']:.1e}",
            str(m.facts["same_answer"]),
        ]
        for m in measures
    ]
    faults = Counter(row["fault"] for row in rows if row["fault"])
    notes = [f"{len(rows) - faults.total():,} of {len(rows):,} values agree to {AGREEMENT:g}."]
    notes += ["The others were worked out again as if parents were independent, to see if that gives the key's number:"]
    for fault, count in faults.items():
        kinds, graphs = (sorted({row[key] for row in rows if row["fault"] == fault}) for key in ("type", "graph"))
        notes.append(f"  {fault}: {count} ({', '.join(kinds)}; on {', '.join(graphs)})")
    header = ["question", "items", "same value", "largest gap", "same yes or no"]
    return Sheet("Agreement with the authors' answer key", header, lines, notes)


def _picture(rows: Sequence[Mapping[str, Any]]) -> "Figure":
    from simmel.views.research.gaps import gaps_figure

    gaps = {kind: [row["authors_value"] - row["value"] for row in rows if row["type"] == kind] for kind in _TYPES}
    return gaps_figure("CLadder: the authors' numbers against the exact ones", gaps, AGREEMENT)


def _run(run: Run) -> Findings:
    rows = run.each("questions", questions(run.data), _row)
    measures = [_measure(kind, rows) for kind in _TYPES if any(row["type"] == kind for row in rows.values())]
    notes = [
        "No people took part: 'human' is the authors' number. Simmel's are exact, and assume nothing about the noise.",
        "The backadj and collider_bias questions have no numeric answer, and are left out.",
    ]
    table = [{"item": item, **row} for item, row in rows.items()]
    return Findings(measures, notes, {"questions": table}, [_sheet(measures, table)], partial(_picture, table))


STUDY = Study(
    name="jin-2023-cladder",
    title="questions on seeing, doing and imagining, against an answer key",
    citation="Jin, Chen, Leeb, Gresele et al. (2023), CLadder, NeurIPS, arXiv 2312.04350.",
    run=_run,
    repositories=[
        github(
            "causalNLP/cladder",
            "3d2d1169b4b939a09048a6a75956c8972a93cc38",
            {
                "data/test-generate-det.json": "6d44e62822f84f68223ef2590f0353767ce83d1226d3363468114955cfa12e87",
                "data/test-generate-easy.json": "a59d096b75e92e7c19319c713d9de0c9cc2ef58b4725dade577419f7d5a2304c",
                "data/test-model-meta.json": "1223621dc2d12ea061f4242474638dc6770f3c48aa24eeafdc6118ab3f6b4148",
            },
        )
    ],
)
