"""Given what did happen, what would have happened instead?"""

from collections.abc import Sequence
from typing import Any

from simmel.core.errors import located
from simmel.core.estimation import estimate
from simmel.core.interventions import Intervention, Names, assignments
from simmel.core.model import Evidence, Model, Sampling
from simmel.queries.asking import SAMPLES, Do, asking, intervention_of, target_of, watching
from simmel.queries.prediction import Counterfactual, Prediction, Question

_DEFINITION = "P(target had the intervention been made | see), where see describes the actual world"


def counterfactual(
    model: Model,
    target: Names | None = None,
    see: Evidence | None = None,
    do: Do = None,
    remove: Names | None = None,
    assume: str | None = None,
    *,
    path: Sequence[Any] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Counterfactual:
    """The distribution that the target would have had under an intervention, keeping what actually happened.

    The arguments are those of `predict`, except that `see` describes the actual world, and so may name what `do` sets.
    `assume` settles what a model leaves open about its noise.
    """
    sampling, see = Sampling.checked(samples, seed, workers, method), assignments("see", see)
    with asking(model := watching(model, path), see, sampling):
        target = target_of(model, target)
        definition = _DEFINITION + (f", assuming {assume} noise" if assume else "")
        question = Question("counterfactual", model, target, see, intervention_of(do, remove), sampling, definition)
        situation = model.situation(see, assume)
        imagined, actual = (situation.imagine(target, change) for change in (question.intervention, Intervention()))
        (imagined_estimate,) = estimate([imagined], sampling)
        with located("in the actual world"):
            (actual_estimate,) = estimate([actual], sampling)
    as_it_was = Prediction(question._replace(query="actual", intervention=Intervention()), actual_estimate, actual)
    return Counterfactual(question, imagined_estimate, imagined, as_it_was)
