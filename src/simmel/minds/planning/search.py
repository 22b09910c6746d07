"""The planner's simplest case: no chance, no discount and no gain on the way. Values are then least costs.

They spread backwards from the destination along each link, without looking at a state's other actions. Indices are
unsigned, which spares the compiled code a test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point
from simmel.minds.problem import Indices, Reals

Unsigned = NDArray[np.uint32]


@entry_point("the planner")
def links(successors: Indices, bundles: Indices, utilities: Reals) -> tuple[Unsigned, Unsigned, Reals]:
    """The links into state s are from `starts[s]` to `starts[s + 1]`. Each has a source and a utility."""
    count, actions, _ = successors.shape
    starts = np.zeros(count + 2, np.uint32)
    for after in successors.ravel():
        starts[after + 2] += after >= 0
    for state in range(count):
        starts[state + 2] += starts[state + 1]
    sources, gains = np.empty(count * actions, np.uint32), np.empty(count * actions)
    for state in range(count):
        for action in range(actions):
            ahead = successors[state, action, 0]
            if ahead >= 0:
                place = starts[ahead + 1]
                sources[place], gains[place] = state, utilities[bundles[state, action, 0], 0]
                starts[ahead + 1] += 1
    return starts, sources, gains


@entry_point("the planner")
def spread(
    starts: Unsigned, sources: Unsigned, gains: Reals, destinations: NDArray[np.bool_], floor: float, tables: Reals
) -> None:
    """Fill in the values by destination and state, a wave of improved states at a time. None is below the floor."""
    count = destinations.shape[1]
    wave, following, listed = np.empty(count, np.uint32), np.empty(count, np.uint32), np.zeros(count, np.bool_)
    for destination in range(len(destinations)):
        values, size = tables[destination], 0
        values[:] = floor
        for state in range(count):
            if destinations[destination, state]:
                values[state], wave[size], size = 0, state, size + 1
        while size:
            found = np.uint64(0)
            for index in range(size):
                after = wave[index]
                listed[after], value = False, values[after]
                for link in range(np.uint64(starts[after]), np.uint64(starts[after + np.uint32(1)])):
                    source, new = sources[link], value + gains[link]
                    if new > values[source]:
                        values[source] = new
                        if not listed[source]:
                            listed[source], following[found] = True, source
                            found += np.uint64(1)
            wave, following, size = following, wave, np.int64(found)  # type: ignore[assignment]
