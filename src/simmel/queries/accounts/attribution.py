"""The answer of `explain` under one of the other accounts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmel.core.errors import unknown
from simmel.core.interventions import spell
from simmel.core.reports import Report, Sheet
from simmel.queries.accounts import Account
from simmel.queries.accounts.inquiry import Judgment, Witness
from simmel.queries.asking import footer, provenance
from simmel.queries.prediction import Question

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNDEFINED = "undefined"
_FORMATS = {"score": ".1f", "paths": ".4g"}


@dataclass(frozen=True, repr=False)
class Attribution(Report):
    """One account's numbers for each candidate. `answer["A"]["score"]` is from 0 to 100."""

    question: Question
    account: Account
    judgment: Judgment

    @property
    def causes(self) -> dict[str, dict[str, Any]]:
        """Candidate -> its numbers. One that has no value is None; the score always has one."""
        return {cause: {name: m and m.value for name, m in row.items()} for cause, row in self.judgment.rows.items()}

    @property
    def standard_errors(self) -> dict[str, dict[str, Any]]:
        return {cause: {name: m and m.error for name, m in row.items()} for cause, row in self.judgment.rows.items()}

    @property
    def witnesses(self) -> dict[str, Witness]:
        """For each candidate that is a cause or part of one, a world that shows it."""
        return dict(self.judgment.witnesses or {})

    @property
    def outcome(self) -> str | None:
        """The target's actual value, or None if the evidence leaves it open."""
        return next((value for value, p in self.judgment.actual.distribution.items() if p > 1 - 1e-12), None)

    def __getitem__(self, candidate: str) -> dict[str, Any]:
        if candidate not in self.judgment.rows:
            raise unknown("candidate", candidate, self.judgment.rows)
        return self.causes[candidate]

    def to_dict(self) -> dict[str, Any]:
        question, judgment, errors = self.question, self.judgment, self.standard_errors
        witnesses = {cause: witness._asdict() for cause, witness in self.witnesses.items()}
        return {
            **{key: value for key, value in question.to_dict().items() if key != "intervention"},
            "outcome": self.outcome,
            "causes": self.causes,
            **({} if judgment.witnesses is None else {"witnesses": witnesses}),
            "standard_errors": errors,
            "standard_error": max(row["score"] for row in errors.values()) / 100,
            **(judgment.settings or {}),
            "notes": list(judgment.notes),
            **provenance(judgment.estimates, question.sampling, question.definition),
        }

    def _title(self) -> str:
        target, contrast = self.question.target, (self.judgment.settings or {}).get("contrast")
        outcome = f"the value of {target!r}" if self.outcome is None else f"{target!r} being {self.outcome}"
        return self.account.question.format(
            target=repr(target), outcome=outcome + ("" if contrast is None else f" rather than {contrast}")
        )

    def _story(self, witness: Witness) -> str:
        held = f"{spell(witness.held)} held" if witness.held else ""
        contingency = " and ".join(filter(None, [spell(witness.changed), held]))
        change = f"{spell(witness.instead)} makes {self.question.target!r} {witness.outcome}"
        return change + (f", with {contingency}" if contingency else "")

    def sheet(self) -> Sheet:
        facts, causes = self.to_dict(), self.causes
        names = list(next(iter(causes.values())))
        rows = [[cause, *(_cell(name, row[name]) for name in names)] for cause, row in causes.items()]
        notes = [f"  {cause}: {self._story(witness)}" for cause, witness in self.witnesses.items()]
        notes = [*(["Witnesses:", *notes, ""] if notes else []), *self.judgment.notes]
        if any(row[names[0]] is None for row in causes.values()):
            notes.append("An undefined number scores 0.")
        error = f" Scores have standard errors of at most {100 * facts['standard_error']:.2g}." * bool(facts["samples"])
        notes += [f"Definition {facts['definition']}, of {self.account.source}.{error}", footer(facts)]
        return Sheet(self._title(), ["candidate", *(name.replace("_", " ") for name in names)], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.queries.attributions import attribution_figure

        stories = {cause: self._story(witness) for cause, witness in self.witnesses.items()}
        caption = f"Definition {self.question.definition}, of {self.account.source}"
        return attribution_figure(self._title(), self.judgment.rows, stories, caption)


def _cell(name: str, value: float | None) -> str:
    return _UNDEFINED if value is None else format(value, _FORMATS.get(name, ".3f"))
