"""What caused it, and how much?"""

from collections.abc import Mapping, Sequence
from typing import Any

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimation import estimate
from simmel.core.interventions import Intervention, Names, assignments, names
from simmel.core.model import Evidence, Model, Sampling
from simmel.queries.asking import SAMPLES, asking, target_of, watching
from simmel.queries.aspects import WEIGHTS, aspects_of, checked_weights, measure, score
from simmel.queries.explanation import Explanation
from simmel.queries.prediction import Question


def explain(
    model: Model,
    target: str | None = None,
    see: Evidence | None = None,
    candidates: Names | None = None,
    alternatives: Names | None = None,
    definition: str = "2017",
    *,
    weights: Mapping[str, float] | None = None,
    assume: str | None = None,
    path: Sequence[Any] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Explanation:
    """How far each candidate caused the target to come out as it did, by the counterfactual simulation model.

    Args:
        model, target, see, path, assume, samples, seed, workers, method: as for `counterfactual`.
        candidates: the causes to report on.
        alternatives: the other causes, which equations 4 and 5 remove or change.
        definition: "2017" for Gerstenberg and Tenenbaum's chapter, or "2021" for Gerstenberg et al.
        weights: of "whether", "how", "sufficient" and "robust" in the score.

    In a scene, both lists default to the movable bodies that the target does not name.
    """
    sampling, see, definition = (
        Sampling.checked(samples, seed, workers, method),
        assignments("see", see),
        str(definition),
    )
    if definition not in WEIGHTS:
        raise unknown("definition", definition, WEIGHTS)
    weights = checked_weights(weights, definition)
    with asking(model := watching(model, path), see, sampling):
        target = target_of(model, target)
        situation = model.situation(see, assume)
        usual = situation.causes(target)
        candidates = usual if candidates is None else names("candidates", candidates)
        alternatives = usual if alternatives is None else names("alternatives", alternatives)
        if not candidates and usual:
            raise SimmelError(f"candidates: the list is empty; leave it out to judge {', '.join(usual)}")
        if not candidates:
            raise SimmelError(f"candidates: there is nothing but what {target} itself names; say which to judge")
        for argument, listed in (("candidates", candidates), ("alternatives", alternatives)):
            with located(argument):
                situation.check_causes(listed)
        (actual,) = estimate([situation.imagine(target, Intervention())], sampling)
        if not actual.distribution:
            raise SimmelError(f"target: {target} is continuous, but explain needs an outcome, such as '{target} > 0'")

        aspects = {c: aspects_of(c, [other for other in alternatives if other != c], definition) for c in candidates}
        contrasts = list(
            {contrast: None for cause in aspects.values() for part in cause.values() for contrast, _ in part}
        )
        found = estimate([contrast.quantity(situation, target) for contrast in contrasts], sampling)
    estimates = dict(zip(contrasts, found, strict=True))
    measures = {c: {name: measure(factors, estimates) for name, factors in aspects[c].items()} for c in candidates}
    return Explanation(
        Question("explain", model, target, see, Intervention(), sampling, definition),
        {cause: measured | {"score": score(measured, weights)} for cause, measured in measures.items()},
        actual,
        tuple(alternatives),
        weights,
        found,
        situation,
    )
