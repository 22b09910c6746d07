"""The answer of `plan`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from simmel.core.errors import unknown
from simmel.core.interventions import Intervention
from simmel.core.reports import Report, Sheet
from simmel.queries.asking import footer, origin_of, provenance, shortened
from simmel.queries.planning.actions import Action, Points
from simmel.queries.planning.judging import Judge, Tried
from simmel.queries.planning.processes import Belief
from simmel.queries.planning.searches import are_tied

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFINITION = "the action of least E[loss | do(action), see] + cost, where see is known before acting"
_CLEAR = 2
"""The best is clearly better if it leads by this many standard errors of the difference."""


class Finalist(NamedTuple):
    """One of the best actions. `behind` is how much more loss it has than the best."""

    action: Action
    expected_loss: float
    standard_error: float
    behind: float
    behind_error: float

    def to_dict(self) -> dict[str, Any]:
        return described(self.action) | dict(zip(self._fields[1:], self[1:], strict=True))


class Experience(NamedTuple):
    """The real trials, each with its loss apart from the cost, and the most promising one to make next.

    `belief` is about the real expected loss, with the cost, at the points of `pool`.
    """

    trials: Sequence[tuple[Action, float]]
    next_trial: Action
    pool: Points
    belief: Belief


def described(action: Action) -> dict[str, Any]:
    facts = {"label": action.label, "intervention": action.intervention.to_dict(), "values": dict(action.values)}
    return facts | {"cost": action.cost}


@dataclass(frozen=True, repr=False)
class Plan(Report):
    """What should be done. `answer[label]` is that action's expected loss.

    Attributes:
        finalists: the best action, and then the runners-up.
        tried: every legal action of the search, as the search estimated it.
        confirmed: the finalists on fresh samples, unless their losses come from real trials.
    """

    judge: Judge
    search: str
    finalists: Sequence[Finalist]
    tried: Sequence[Tried]
    confirmed: Sequence[Tried]
    experience: Experience | None = None

    @property
    def best(self) -> Finalist:
        return self.finalists[0]

    @property
    def action(self) -> Intervention:
        """The best action, ready to be passed as `do`."""
        return self.best.action.intervention

    @property
    def label(self) -> str:
        return self.best.action.label

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.best.action.values)

    @property
    def expected_loss(self) -> float:
        return self.best.expected_loss

    @property
    def standard_error(self) -> float:
        return self.best.standard_error

    @property
    def runners_up(self) -> Sequence[Finalist]:
        return self.finalists[1:]

    @property
    def rivals(self) -> list[Finalist]:
        """The runners-up that cannot be told from the best."""
        return [own for own in self.runners_up if own.behind <= _CLEAR * own.behind_error]

    @property
    def next_trial(self) -> Action:
        """The real trial that promises most. Before any has been made, that is the best action."""
        return self.experience.next_trial if self.experience else self.best.action

    def __getitem__(self, label: str) -> float:
        losses = {own.action.label: own.expected_loss for own in self.tried}
        losses |= {own.action.label: own.expected_loss for own in self.finalists}
        if label not in losses:
            raise unknown("action", label, losses)
        return losses[label]

    def to_dict(self) -> dict[str, Any]:
        tried = [
            {"label": own.action.label, "values": dict(own.action.values), "cost": own.action.cost}
            | {"expected_loss": own.expected_loss, "standard_error": own.standard_error}
            | {"samples": own.estimate.samples}
            for own in self.tried
        ]
        return {
            "query": "plan",
            "kind": self.judge.model.kind,
            "loss": self.judge.loss,
            "see": dict(self.judge.see),
            "action": self.action.to_dict(),
            "expected_loss": self.expected_loss,
            "standard_error": self.standard_error,
            "best": self.best.to_dict(),
            "runners_up": [own.to_dict() for own in self.runners_up],
            "distinguishable": not self.rivals,
            "search": self.search,
            "illegal": len(self.judge.illegal),
            "runs": self.judge.runs,
            **self._real_trials(),
            **self._provenance(),
            "tried": tried,
        }

    def _real_trials(self) -> dict[str, Any]:
        made = self.experience.trials if self.experience else ()
        trials = [described(action) | {"loss": loss} for action, loss in made]
        return {"trials": trials, "next_trial": described(self.next_trial)}

    def _provenance(self) -> dict[str, Any]:
        facts = provenance([own.estimate for own in self.confirmed or self.tried], self.judge.sampling, _DEFINITION)
        if not self.confirmed:
            facts |= {"method": "a Gaussian process", "effective_samples": facts["samples"]}
        if len(self.tried) > 1 and all(are_tied(own.expected_loss, self.tried[0].expected_loss) for own in self.tried):
            facts.setdefault("warning", "every action tried has the same loss, so the model prefers none")
        return facts | origin_of(self.judge.model)

    @property
    def title(self) -> str:
        by = f" by {self.judge.model.reasoner}" if hasattr(self.judge.model, "reasoner") else ""
        return shortened(f"For the loss {self.judge.loss!r}, the best action{by} is: {self.label}")

    def sheet(self) -> Sheet:
        exact, costly = not any(own.standard_error for own in self.finalists), self.judge.menu.cost is not None

        def cell(value: float, error: float, sign: str = "") -> str:
            return f"{value:{sign}.6g}" if exact else f"{value:{sign}.4g} ± {error:.2g}"

        rows = [
            [
                own.action.label,
                cell(own.expected_loss, own.standard_error),
                *[f"{own.action.cost:.4g}"] * costly,
                "best" if own is self.best else cell(own.behind, own.behind_error, "+"),
            ]
            for own in self.finalists
        ]
        header = ["action", "expected loss", *["of which cost"] * costly, "behind the best"]
        return Sheet(self.title, header, rows, [*self._notes(exact), footer(self._provenance())])

    def _notes(self, exact: bool) -> list[str]:
        search = self.search.replace("bayesian", "Bayesian optimisation")
        skipped = f", and skipped {len(self.judge.illegal):,} as illegal" if self.judge.illegal else ""
        notes = [f"Tried {len(self.tried):,} action{'s' * (len(self.tried) > 1)} by {search}{skipped}."]
        if not exact:
            source = "fresh samples" if self.confirmed else "the simulations and the real trials together"
            notes[0] += f" The losses above are from {source}, with standard errors."
        if self.rivals:
            verdict = "is tied with" if exact else "cannot be told from"
            notes.append(f"The best {verdict} {'; '.join(own.action.label for own in self.rivals)}.")
        if self.experience:
            count = len(self.experience.trials)
            notes.append(f"After {count} real trial{'s' * (count != 1)}, try {self.experience.next_trial.label} next.")
        return notes

    def figure(self) -> "Figure":
        from simmel.queries.planning.drawing import drawn

        return drawn(self)
