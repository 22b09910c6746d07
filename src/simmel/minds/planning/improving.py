"""Modified policy iteration, for a discounted agent whose chances are the same whichever action it takes.

Choosing the best actions costs far more than following them, and the choice settles long before the values do. So each
round chooses once, and then follows that choice for many sweeps. Values start below the truth, and only rise.
"""

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point, helper
from simmel.core.errors import SimmelError
from simmel.core.running import checkpoint
from simmel.minds.problem import Indices, Problem, Reals

_TOLERANCE = 1e-13
_SWEEPS, _MOST_ROUNDS = 16, 6000


def settled(
    problem: Problem,
    chances: Reals,
    utilities: Reals,
    bonuses: Reals,
    discount: float,
    ends: NDArray[np.bool_],
    floor: Reals | float | None = None,
) -> Reals:
    """The value of each state, its own bonus included. An end has only that. `chances` is by state and outcome.

    Values rise from `floor`, or else from the least that staying for ever could bring.
    """
    if floor is None:
        staying = utilities[problem.bundles[:, problem.actions.index("stay")]]
        floor = float(min(0, staying.min()) + min(0, bonuses.min())) / (1 - discount)
    values = np.where(ends, bonuses, floor)
    scale = np.abs(utilities).max() + discount * np.abs(bonuses).max()
    for _ in range(_MOST_ROUNDS):
        if not _round(problem.successors, chances, problem.bundles, utilities, bonuses, discount, ends, scale, values):
            return values
        checkpoint()
    raise SimmelError(f"discount: at {discount}, the plan has not settled in {_MOST_ROUNDS:,} rounds; lower it")


@entry_point("the planner")
def _round(
    successors: Indices,
    chances: Reals,
    bundles: Indices,
    utilities: Reals,
    bonuses: Reals,
    discount: float,
    ends: NDArray[np.bool_],
    scale: float,
    values: Reals,
) -> bool:
    """Whether any value changed. An action that may lead back is taken until it leads away, which sums a series."""
    count, actions, outcomes = successors.shape
    gains, afters, weights = values.copy(), np.zeros((count, outcomes), np.uint32), np.zeros((count, outcomes))
    changed = False
    for state in range(count):
        if ends[state]:
            continue
        best, chosen, repeats = -np.inf, 0, 1.0
        for action in range(actions):
            if successors[state, action, 0] < 0:
                continue
            gain, later, back = bonuses[state], 0.0, 0.0
            for outcome in range(outcomes):
                chance, after = chances[state, outcome], np.uint32(successors[state, action, outcome])
                gain += chance * utilities[np.uint32(bundles[state, action, outcome])]
                later += chance * values[after] * (after != state)
                back += chance * (after == state)
            times = 1 / (1 - discount * min(back, 1.0))
            worth = times * (gain + discount * later)
            if worth > best:
                best, chosen, repeats, gains[state] = worth, action, times, times * gain
        for outcome in range(outcomes):
            afters[state, outcome] = successors[state, chosen, outcome]
            weights[state, outcome] = repeats * discount * chances[state, outcome] * (afters[state, outcome] != state)
        changed |= abs(best - values[state]) > _TOLERANCE * (abs(best) + scale)
        values[state] = best
    if changed:
        _follow(gains, afters, weights, values)
    return changed


@helper
def _follow(gains: Reals, afters: NDArray[np.uint32], weights: Reals, values: Reals) -> None:
    """Sweep backwards and forwards in turn, so that news travels fast either way."""
    for sweep in range(_SWEEPS):
        moved = False
        for place in range(len(values)):
            state = np.uint32(place if sweep % 2 else len(values) - 1 - place)
            value = gains[state]
            for outcome in range(afters.shape[1]):
                value += weights[state, outcome] * values[afters[state, outcome]]
            moved |= abs(value - values[state]) > _TOLERANCE * abs(value)
            values[state] = value
        if not moved:
            break
