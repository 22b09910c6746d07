"""Value iteration, for many hypotheses at once.

States are updated from a queue, only when something that they lead to has changed. With equal costs that is a
breadth-first search. The innermost loops run over hypotheses, which share the problem's structure.
"""

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point, helper
from simmel.minds.problem import Indices, Reals

HOPELESS = -1e12
"""The value of a state from which the goal cannot be reached. It is finite so that chance can mix it with others."""
_TOLERANCE = 1e-13


@entry_point("the planner")
def predecessors(successors: Indices) -> tuple[Indices, Indices]:
    """The states that lead to state s are `listed[starts[s] : starts[s + 1]]`."""
    flat, count = successors.ravel(), len(successors)
    starts, listed = np.zeros(count + 2, np.int32), np.empty(len(flat), np.int32)
    for after in flat:
        starts[after + 2] += after >= 0
    for state in range(count):
        starts[state + 2] += starts[state + 1]
    for place in range(len(flat)):
        if flat[place] >= 0:
            listed[starts[flat[place] + 1]] = place // (len(flat) // count)
            starts[flat[place] + 1] += 1
    return starts, listed


@helper
def _back_up(
    state: int,
    successors: Indices,
    chances: Reals,
    bundles: Indices,
    utilities: Reals,
    discount: float,
    values: Reals,
    work: Reals,
    repeats: bool,
) -> None:
    """Leave in `work[0]` the value of the best action from this state, or its own value if there is none.

    With `repeats`, an action that may lead back here is taken until it leads away. That sums a geometric series at
    once, and has the same fixed point.
    """
    width, first, here = values.shape[1], True, np.uint32(state)
    for action in range(successors.shape[1]):
        if successors[here, action, 0] < 0:
            continue
        back, outcomes = 0.0, 0
        while outcomes < successors.shape[2] and successors[here, action, outcomes] >= 0:
            back += discount * chances[here, action, outcomes] * (successors[here, action, outcomes] == state)
            outcomes += 1
        back = back if repeats and back < 1 - 1e-6 else 0.0
        for outcome in range(outcomes):
            after, bundle = np.uint32(successors[here, action, outcome]), np.uint32(bundles[here, action, outcome])
            chance = chances[here, action, outcome] / (1 - back) if back else chances[here, action, outcome]
            later = 0.0 if back and after == here else discount
            if outcomes == 1 and not first:
                for h in range(width):
                    work[0, h] = max(work[0, h], chance * (utilities[bundle, h] + later * values[after, h]))
            else:
                row = np.uint32(not first)
                for h in range(width):
                    gain = chance * (utilities[bundle, h] + later * values[after, h])
                    work[row, h] = work[row, h] + gain if outcome else gain
        for h in range(width if outcomes > 1 and not first else 0):
            work[0, h] = max(work[0, h], work[1, h])
        first = False
    for h in range(width if first else 0):
        work[0, h] = values[here, h]


@entry_point("the planner")
def iterate(
    successors: Indices,
    chances: Reals,
    bundles: Indices,
    utilities: Reals,
    discount: float,
    starts: Indices,
    listed: Indices,
    ends: NDArray[np.bool_],
    values: Reals,
    waiting: NDArray[np.bool_],
    budget: int,
) -> bool:
    """Update `values`, by state and hypothesis, until they settle or `budget` updates are spent. True if they settled.

    `waiting` marks the states that have changed and whose predecessors do not know yet; it is kept up to date, so a
    call can be resumed. The values of `ends` are fixed.
    """
    count, width = values.shape
    queue, queued, work = np.empty(count + 1, np.int32), np.zeros(count, np.bool_), np.empty((2, width))
    head = tail = 0
    for state in range(count):
        for place in range(starts[state], starts[state + 1] if waiting[state] else 0):
            if not queued[listed[place]] and not ends[listed[place]]:
                queue[tail], queued[listed[place]], tail = listed[place], True, tail + 1
        waiting[state] = False
    while head != tail:
        state, head = queue[head], head + 1 if head < count else 0
        queued[state], changed, budget = False, False, budget - 1
        _back_up(state, successors, chances, bundles, utilities, discount, values, work, True)
        for h in range(width):
            new = max(work[0, h], HOPELESS)
            changed |= abs(new - values[state, h]) > _TOLERANCE * abs(new) + 1e-300
            values[state, h] = new
        waiting[state] |= changed and budget < 0
        for place in range(starts[state], starts[state + 1] if changed and budget >= 0 else 0):
            if not queued[listed[place]] and not ends[listed[place]]:
                queue[tail], queued[listed[place]], tail = listed[place], True, tail + 1 if tail < count else 0
    return not waiting.any()


@entry_point("the planner")
def sweep(
    successors: Indices,
    chances: Reals,
    bundles: Indices,
    utilities: Reals,
    discount: float,
    ends: NDArray[np.bool_],
    values: Reals,
) -> Reals:
    """The values one step of planning later, by destination, state and hypothesis. A dead end is hopeless."""
    deeper, work = np.zeros_like(values), np.empty((2, values.shape[2]))
    for state in range(len(successors)):
        stuck = True
        for action in range(successors.shape[1]):
            stuck &= successors[state, action, 0] < 0
        for end in range(len(ends)):
            if not ends[end, state]:
                _back_up(state, successors, chances, bundles, utilities, discount, values[end], work, False)
                for h in range(values.shape[2]):
                    deeper[end, state, h] = HOPELESS if stuck and discount == 1 else max(work[0, h], HOPELESS)
    return deeper


@entry_point("the planner")
def worth(
    successors: Indices,
    chances: Reals,
    bundles: Indices,
    utilities: Reals,
    discount: float,
    values: Reals,
    cases: Indices,
) -> Reals:
    """Q by action and case, or minus infinity. The rows of `cases` are destination, state and hypothesis."""
    found = np.empty((successors.shape[1], cases.shape[1]))
    for case in range(cases.shape[1]):
        end, state, h = np.uint32(cases[0, case]), np.uint32(cases[1, case]), np.uint32(cases[2, case])
        for action in range(successors.shape[1]):
            total = 0.0 if successors[state, action, 0] >= 0 else HOPELESS
            for outcome in range(successors.shape[2]):
                after = successors[state, action, outcome]
                if after < 0:
                    break
                gain = (
                    utilities[np.uint32(bundles[state, action, outcome]), h]
                    + discount * values[end, np.uint32(after), h]
                )
                total += chances[state, action, outcome] * gain
            found[action, case] = total if total > HOPELESS * (1 - 1e-9) else -np.inf
    return found
