"""What caused it, and how much?"""

from collections.abc import Mapping, Sequence
from typing import Any

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimation import estimate
from simmel.core.interventions import Intervention, Names, assignments, names
from simmel.core.model import Directed, Evidence, Model, Sampling, Situation
from simmel.core.structural import Structural
from simmel.queries.accounts import ACCOUNTS
from simmel.queries.accounts.attribution import Attribution
from simmel.queries.accounts.inquiry import Inquiry
from simmel.queries.asking import SAMPLES, asking, target_of, watching
from simmel.queries.aspects import WEIGHTS, aspects_of, checked_weights, measure, score
from simmel.queries.explanation import Explanation
from simmel.queries.prediction import Question
from simmel.queries.words.force_dynamics import ForceDynamics
from simmel.queries.words.wording import Wording

_OPTIONS = dict.fromkeys(WEIGHTS, ("alternatives", "weights")) | {name: one.options for name, one in ACCOUNTS.items()}
_OPTIONS |= {"words": ("alternatives", "vocabulary"), "force-dynamics": ()}
"""Each definition, and the optional arguments that it takes."""


def explain(
    model: Model,
    target: str | None = None,
    see: Evidence | None = None,
    candidates: Names | None = None,
    alternatives: Names | None = None,
    definition: str = "2017",
    *,
    weights: Mapping[str, float] | None = None,
    contrast: object = None,
    stability: float | None = None,
    vocabulary: Names | None = None,
    assume: str | None = None,
    path: Sequence[Any] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Explanation | Attribution | Wording | ForceDynamics:
    """How far each candidate caused the target to come out as it did.

    Args:
        model, target, see, path, assume, samples, seed, workers, method: as for `counterfactual`.
        candidates: the causes to report on.
        alternatives: the other causes, which equations 4 and 5 remove or change.
        definition: the counterfactual simulation model, as in Gerstenberg and Tenenbaum ("2017") or Gerstenberg et al.
            ("2021"); or "hp-original", "hp-updated", "hp-modified", "pivotality", "multiple-paths",
            "criticality-heuristic", "criticality-necessity", "expected-pivotality", "necessity-sufficiency" or
            "effect-size". The hp definitions also take candidates such as "A and B=1". To be answered in a
            sentence, choose "words", or its rival "force-dynamics".
        weights: of "whether", "how", "sufficient" and "robust" in the score.
        contrast: the value that the target must take instead, for the hp definitions and responsibility.
        stability: for "effect-size", the chance that a source of noise keeps its actual value. Default: 0.7.
        vocabulary: for "words", those that the speaker may use. Default: all seven.

    In a scene, both lists default to the movable bodies that the target does not name. In a net or a program, a
    candidate's default alternatives leave out its own descendants.
    """
    sampling, see, definition = (
        Sampling.checked(samples, seed, workers, method),
        assignments("see", see),
        str(definition),
    )
    options = {"weights": weights, "contrast": contrast, "stability": stability, "vocabulary": vocabulary}
    _check_options(definition, alternatives=alternatives, **options)
    candidates = None if candidates is None else names("candidates", candidates)
    alternatives = None if alternatives is None else names("alternatives", alternatives)
    weights = checked_weights(weights, definition) if definition in WEIGHTS else {}
    with asking(model := watching(model, path), see, sampling):
        question = Question("explain", model, target_of(model, target), see, Intervention(), sampling, definition)
        situation = model.situation(see, assume)
        if definition in WEIGHTS:
            return _simulate(question, situation, candidates, alternatives, weights)
        inquiry = Inquiry(question, situation, assume, candidates, alternatives, contrast, stability)
        if definition == "words":
            return Wording.of(inquiry, vocabulary)
        return ForceDynamics.of(inquiry) if definition == "force-dynamics" else _attribute(inquiry)


def _check_options(definition: str, **given: object) -> None:
    if definition not in _OPTIONS:
        raise unknown("definition", definition, _OPTIONS)
    for name, value in given.items():
        if value is not None and name not in _OPTIONS[definition]:
            takers = ", ".join(other for other, options in _OPTIONS.items() if name in options)
            raise SimmelError(f"{name}: definition {definition} has no use for it; it belongs to {takers}")


def _attribute(inquiry: Inquiry) -> Attribution:
    question = inquiry.question
    account = ACCOUNTS[question.definition]
    if account.structural and not isinstance(inquiry.situation, Structural):
        general = ", ".join(name for name, other in ACCOUNTS.items() if not other.structural)
        raise SimmelError(
            f"definition {question.definition} needs structural equations, which a net has and this "
            f"{question.model.kind} has not; try 2017 or 2021, or if the candidates are discrete variables, "
            f"{general}"
        )
    return Attribution(question, account, account.judge(inquiry))


def _rivals(situation: Situation, cause: str, alternatives: Sequence[str], *, named: bool) -> list[str]:
    """The alternatives to one cause. Unless the user named them, what only passes its effect on is not one."""
    others = [other for other in alternatives if other != cause]
    passing = situation.descendants(cause, others) if others and not named and isinstance(situation, Directed) else ()
    return [other for other in others if other not in passing]


def _simulate(
    question: Question,
    situation: Situation,
    candidates: Sequence[str] | None,
    alternatives: Sequence[str] | None,
    weights: Mapping[str, float],
) -> Explanation:
    """The counterfactual simulation model."""
    target, sampling, definition = question.target, question.sampling, question.definition
    usual = situation.causes(target)
    candidates = usual if candidates is None else candidates
    named, alternatives = alternatives is not None, usual if alternatives is None else alternatives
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

    rivals = {c: _rivals(situation, c, alternatives, named=named) for c in candidates}
    aspects = {c: aspects_of(c, rivals[c], definition) for c in candidates}
    contrasts = list({contrast: None for cause in aspects.values() for part in cause.values() for contrast, _ in part})
    found = estimate([contrast.quantity(situation, target) for contrast in contrasts], sampling)
    estimates = dict(zip(contrasts, found, strict=True))
    measures = {c: {name: measure(factors, estimates) for name, factors in aspects[c].items()} for c in candidates}
    return Explanation(
        question,
        {cause: measured | {"score": score(measured, weights)} for cause, measured in measures.items()},
        actual,
        tuple(alternatives),
        rivals,
        weights,
        found,
        situation,
    )
