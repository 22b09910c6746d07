"""Where an agent can be, given the doors that it has opened and the things that it has taken."""

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point
from simmel.minds.problem import Indices


@entry_point("the planner")
def flood(neighbours: Indices, free: NDArray[np.bool_], starts: Indices) -> NDArray[np.bool_]:
    """For each row of `free`, the cells that free ones join to a start. `neighbours` is by cell and direction."""
    reached, stack = np.zeros_like(free), np.empty(free.shape[1], np.int32)
    for row in range(len(free)):
        count = 0
        for cell in starts:
            reached[row, cell], stack[count], count = True, cell, count + 1
        while count:
            count -= 1
            for cell in neighbours[stack[count]]:
                if free[row, cell] and not reached[row, cell]:
                    reached[row, cell], stack[count], count = True, cell, count + 1
    return reached
