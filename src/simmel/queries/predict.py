"""What will happen, given what is seen and what is done?"""

from collections.abc import Sequence
from typing import Any, cast

from simmel.core.errors import ImpossibleError, SimmelError, located
from simmel.core.estimates import EXACT, Estimate, ExactRows
from simmel.core.estimation import estimate
from simmel.core.interventions import Names, assignments, is_blank
from simmel.core.model import Evidence, Model, Sampling, Tabular
from simmel.core.running import progress
from simmel.queries.asking import SAMPLES, Do, asking, intervention_of, row_count, rows_of, target_of, watching
from simmel.queries.prediction import Prediction, Predictions, Question

_READ_AS_BLANK = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"}
_DEFINITION = "P(target | do, see), where see is observed after do"


def predict(
    model: Model,
    target: Names | None = None,
    see: Evidence | None = None,
    do: Do = None,
    remove: Names | None = None,
    *,
    path: Sequence[Any] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Prediction | Predictions:
    """The distribution of the target after an intervention, given evidence.

    Args:
        model: what `simmel.load` gives.
        target: a name or an expression. The default is the model's own. A net gives the joint of several.
        see: what is observed, after the intervention. Lists of one length give an answer for each row,
            in which None or NaN was not seen.
        do: values to set, or an `Intervention`.
        remove: things to take out.
        path: the steps that an agent was seen to take.
        samples: how many to draw, if there is no exact route.
        seed: the answer depends on this and on `samples`, but never on `workers`.
        workers: how many cores to use; all by default.
        method: one of the model's `methods`, such as "exact". By default the model chooses.
    """
    sampling, see = Sampling.checked(samples, seed, workers, method), assignments("see", see)
    with asking(model := watching(model, path), see, sampling):
        target = target_of(model, target)
        question = Question("predict", model, target, see, intervention_of(do, remove), sampling, _DEFINITION)
        if count := row_count(see):
            _check_blanks(model, see)
            return Predictions(question, _all_rows(question, count) or _row_by_row(question))
        return _predict(question)


def _check_blanks(model: Any, see: Evidence) -> None:
    """pandas reads a state such as None as a blank, which must not then pass for one that was not seen."""
    for name in see.keys() & model.parents.keys() if model.kind == "net" else ():
        for state in _READ_AS_BLANK.intersection(model.states(name).labels):
            if isinstance(see[name], list) and any(map(is_blank, see[name])):
                raise SimmelError(
                    f"see: a blank in {name} could be its state {state!r}. "
                    "Read the table with keep_default_na=False, or ask for those rows without the column"
                )


def _predict(question: Question) -> Prediction:
    quantity = question.model.forecast(question.target, question.see, question.intervention)
    return Prediction(question, estimate([quantity], question.sampling)[0], quantity)


def _all_rows(question: Question, count: int) -> ExactRows | None:
    if not hasattr(question.model, "forecast_rows") or question.sampling.method not in (None, EXACT):
        return None
    return cast(Tabular, question.model).forecast_rows(question.target, question.see, question.intervention, count)


def _row_by_row(question: Question) -> list[Estimate]:
    """Rows that repeat are answered once."""
    rows, answers = rows_of(question.see), dict[str, Estimate]()
    with progress("Rows", len(rows)) as advance:
        for number, row in enumerate(rows):
            try:
                if repr(row) not in answers:
                    answers[repr(row)] = _predict(question._replace(see=row)).estimate
            except ImpossibleError as error:
                error.row = number
                raise
            except SimmelError as error:
                with located(f"row {number + 1}"):
                    raise error
            advance(1)
    return [answers[repr(row)] for row in rows]
