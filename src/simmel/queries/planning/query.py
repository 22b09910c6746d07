"""What should be done?"""

from collections.abc import Sequence
from typing import Any

from simmel.core import limits, randomness
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.interventions import assignments
from simmel.core.model import Evidence, Model, Sampling
from simmel.core.schema import Planning
from simmel.queries.asking import SAMPLES, asking, row_count, watching
from simmel.queries.planning.actions import MOST_ACTIONS, Menu, actions_in, menu_of
from simmel.queries.planning.answer import Finalist, Plan
from simmel.queries.planning.bayesian import MOST_SIMULATED, MOST_TRIALS, Optimiser, Practice, World, read_trials
from simmel.queries.planning.judging import Judge, Tried, error_of_difference
from simmel.queries.planning.searches import FINALISTS, are_tied, distinct, enumerated, sampled

ENUMERATION, SAMPLING, BAYESIAN = SEARCHES = ("enumeration", "sampling", "bayesian")
_ATTEMPTS = 5
_CANDIDATES, _MOST_ENUMERATED = 256, 4096
"""By default, a search tries so many actions for each range, and choices are enumerated up to so many."""


def plan(
    model: Model,
    actions: Any = None,
    loss: str | None = None,
    see: Evidence | None = None,
    *,
    cost: Any = None,
    search: str | None = None,
    candidates: int | None = None,
    trials: Any = None,
    world: World | None = None,
    attempts: int | None = None,
    assume: str | None = None,
    path: Sequence[Any] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Plan:
    """The action with the least expected loss under the model's uncertainty.

    Args:
        model: what `simmel.load` gives. Its file's `[plan]` has the defaults of `actions`, `loss` and `cost`.
        actions: a list of `Intervention`s or of mappings for `do`, a mapping from labels to those, or a `Space`.
        loss: an expression, as a target is. True counts as 1.
        see: what is known before acting. The action cannot change it, though it may change the same things later.
        cost: added to the loss: an expression over the action's values, or a number for each listed action.
        search: "enumeration", "sampling" or "bayesian". By default, choices are enumerated and ranges are sampled.
        candidates: how many actions the search starts from.
        trials: real trials that were made: a table with a column for each dimension, and the column `loss`.
        world: where to make real trials: another model, or a function from an `Intervention` to its loss.
        attempts: how many to make there; 5 by default.
        assume: as for `counterfactual`, if the evidence is about something that an action changes.
        path, samples, seed, workers, method: as for `predict`. `samples` is the most that one action gets at a time.
    """
    sampling, see = Sampling.checked(samples, seed, workers, method), assignments("see", see)
    with asking(model := watching(model, path), see, sampling):
        menu, loss = _question(model, actions, loss, cost)
        judge = Judge(model, menu, loss, sampling, see, assume)
        _check_evidence(judge)
        search = _search(menu, search, candidates, real=trials is not None or world is not None)
        count, attempts = _candidates(menu, search, candidates), _attempts(world, attempts)
        if search == BAYESIAN:
            return _optimised(judge, count, trials, world, attempts)
        return _concluded(judge, search, (enumerated if search == ENUMERATION else sampled)(judge, count))


def _optimised(judge: Judge, candidates: int, trials: Any, world: World | None, attempts: int) -> Plan:
    points, losses = read_trials(judge.menu, trials)
    optimiser = Optimiser(judge, candidates)
    if not len(points) and not attempts:
        return _concluded(judge, BAYESIAN, optimiser.ranking())
    practice = Practice(optimiser, points, losses)
    if world is not None:
        practice.attempt(world, attempts)
    finalists, experience = practice.conclusions()
    return Plan(judge, BAYESIAN, finalists, optimiser.ranking(), (), experience)


def _concluded(judge: Judge, search: str, tried: Sequence[Tried]) -> Plan:
    confirmed = _confirmed(judge, tried)
    return Plan(judge, search, [_finalist(own, confirmed[0]) for own in confirmed], tried, confirmed)


def _attempts(world: World | None, attempts: int | None) -> int:
    if world is None:
        if attempts is not None:
            raise SimmelError("attempts: counts real trials, but no world was given to make them in")
        return 0
    if not callable(world) and not hasattr(world, "forecast"):
        raise SimmelError(f"world: expected a model or a function, not {brief(world)}")
    return limits.whole_number("attempts", _ATTEMPTS if attempts is None else attempts, 1, MOST_TRIALS)


def _question(model: Model, actions: Any, loss: object, cost: Any) -> tuple[Menu, str]:
    """The arguments, or the file's. Its cost goes with its own actions only."""
    own: Planning | None = getattr(model, "planning", None)
    if own and actions is None:
        with located("plan"):
            actions, cost = actions_in(own), own.cost if cost is None else cost
    loss = own.loss if own and loss is None else loss
    if actions is None:
        raise SimmelError("actions: none were given, and the model has no [plan] with any, so there is nothing to do")
    menu = menu_of(actions, cost)
    if loss is None:
        hint = f", such as 'not ({model.target})'" if model.target else ""
        raise SimmelError(f"loss: none was given, and the model has no [plan] with one; give an expression{hint}")
    if not isinstance(loss, str):
        raise SimmelError(f"loss: expected an expression as text, not {brief(loss)}")
    return menu, loss


def _check_evidence(judge: Judge) -> None:
    if row_count(judge.see) and judge.model.kind != "scene":
        raise SimmelError("see: a plan takes one value for each name, not lists")
    if judge.assume is not None:
        judge.model.situation(judge.see, judge.assume)


def _search(menu: Menu, search: str | None, candidates: int | None, *, real: bool) -> str:
    if real and search in (ENUMERATION, SAMPLING):
        raise SimmelError(f"search: real trials need {BAYESIAN!r}, not {search!r}")
    if search is None and real:
        return BAYESIAN
    if search is None:
        most = MOST_ACTIONS if menu.listed else _MOST_ENUMERATED
        return ENUMERATION if menu.space.size <= (most if candidates is None else _counted(candidates)) else SAMPLING
    if search not in SEARCHES:
        raise unknown("search", search, SEARCHES)
    return search


def _candidates(menu: Menu, search: str, candidates: int | None) -> int:
    if search == BAYESIAN:
        usual = 48 * len(menu.dimensions) if menu.has_ranges else 2 * menu.space.size
        return limits.whole_number(
            "candidates", min(usual, 384) if candidates is None else candidates, 2, MOST_SIMULATED
        )
    if candidates is not None:
        return _counted(candidates)
    if not (ranges := int(menu.continuous.sum())):
        return MOST_ACTIONS if search == ENUMERATION else _MOST_ENUMERATED
    choices = max(len(dimension.options) for dimension in menu.dimensions)
    return min(_CANDIDATES * ranges * max(1, choices), _MOST_ENUMERATED)


def _counted(candidates: int) -> int:
    return limits.whole_number("candidates", candidates, 1, MOST_ACTIONS)


def _confirmed(judge: Judge, tried: Sequence[Tried]) -> list[Tried]:
    """The best few on fresh samples, since the least of many estimates is biased low. The winner stays the winner.

    Exact ones are run again only if they shared a batch, whose time step may have been shorter than their own.
    """
    finalists = distinct(judge.menu, tried, FINALISTS)
    exact = all(own.estimate.is_exact for own in finalists)
    if judge.has_batched or not exact:
        finalists = judge.one_by_one(finalists, randomness.stream(judge.sampling.seed, "plan"))
    order = sorted(finalists, key=lambda own: own.expected_loss)
    first = next(own for own in finalists if not exact or are_tied(own.expected_loss, order[0].expected_loss))
    return [first, *(own for own in order if own is not first)]


def _finalist(own: Tried, best: Tried) -> Finalist:
    behind = 0.0 if are_tied(own.expected_loss, best.expected_loss) else own.expected_loss - best.expected_loss
    error = 0.0 if own is best else error_of_difference(own, best)
    return Finalist(own.action, own.expected_loss, own.standard_error, behind, error)
