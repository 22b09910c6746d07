"""What will happen, given what is seen and what is done?"""

from typing import Any

from simmel.core.errors import located
from simmel.core.estimates import Estimate
from simmel.core.estimation import estimate
from simmel.core.interventions import Names, assignments
from simmel.core.model import Evidence, Model, Sampling
from simmel.core.running import progress
from simmel.queries.asking import SAMPLES, Do, asking, given, intervention_of
from simmel.queries.prediction import Prediction, Predictions, Question, rows_of

_DEFINITION = "P(target | do, see), where see is observed after do"


def predict(
    model: Model,
    target: str | None = None,
    see: Evidence | None = None,
    do: Do = None,
    remove: Names | None = None,
    *,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Prediction | Predictions:
    """The distribution of the target after an intervention, given evidence.

    Args:
        model: what `simmel.load` gives.
        target: a name or an expression. The default is the model's own.
        see: what is observed, after the intervention. Lists of one length give an answer for each row.
        do: values to set, or an `Intervention`.
        remove: things to take out.
        samples: how many to draw, if there is no exact route.
        seed: the answer depends on this and on `samples`, but never on `workers`.
        workers: how many cores to use; all by default.
    """
    sampling, see = Sampling.checked(samples, seed, workers), assignments("see", see)
    with asking(model, target) as target:
        question = Question("predict", model, target, see, intervention_of(do, remove), sampling, _DEFINITION)
        if rows := rows_of(see):
            return Predictions(question, _row_by_row(question, rows))
        return _predict(question)


def _predict(question: Question) -> Prediction:
    quantity = question.model.forecast(question.target, question.see, question.intervention)
    with given(question.see):
        return Prediction(question, estimate([quantity], question.sampling)[0], quantity)


def _row_by_row(question: Question, rows: list[dict[str, Any]]) -> list[Estimate]:
    """Rows that repeat are answered once."""
    answers: dict[str, Estimate] = {}
    with progress("Rows", len(rows)) as advance:
        for number, row in enumerate(rows, start=1):
            if repr(row) not in answers:
                with located(f"row {number}"):
                    answers[repr(row)] = _predict(question._replace(see=row)).estimate
            advance(1)
    return [answers[repr(row)] for row in rows]
