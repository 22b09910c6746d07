"""The loops in which a simple model spends most of its time."""

import math

import numpy as np

from simmel.core.compiling import entry_point, helper
from simmel.core.expressions import Values
from simmel.inference.process import Ints, Reals

_TAIL = 0.02425


@entry_point("the samplers")
def uniforms(key: np.uint64, start: int, lanes: Ints, out: Reals) -> None:
    """`core.randomness.uniform` at the samples `start + lanes`."""
    for place in range(len(lanes)):
        value = np.uint64(start + lanes[place]) * np.uint64(0x9E3779B97F4A7C15) + key
        value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        out[place] = (np.int64((value ^ (value >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


@helper
def _centre(u: float) -> float:
    q = u - 0.5
    r = q * q
    above = ((-39.69683028665376 * r + 220.9460984245205) * r - 275.9285104469687) * r + 138.3577518672690
    below = ((-54.47609879822406 * r + 161.5858368580409) * r - 155.6989798598866) * r + 66.80131188771972
    return ((above * r - 30.66479806614716) * r + 2.506628277459239) * q / ((below * r - 13.28068155288572) * r + 1)


@helper
def _tail(u: float) -> float:
    q = math.sqrt(-2 * math.log(u))
    above = ((-0.007784894002430293 * q - 0.3223964580411365) * q - 2.400758277161838) * q - 2.549732539343734
    below = ((0.007784695709041462 * q + 0.3224671290700398) * q + 2.445134137142996) * q + 3.754408661907416
    return ((above * q + 4.374664141464968) * q + 2.938163982698783) / (below * q + 1)


@entry_point("the samplers")
def normal_quantiles(u: Reals, out: Reals) -> None:
    """Acklam's rational approximation, within 1.2e-9 of its size. No loop has a branch to mispredict."""
    for place in range(len(u)):
        out[place] = _centre(u[place])
    tails, count = np.empty(len(u), np.uint32), np.uint64(0)
    for place in range(len(u)):
        tails[count] = place
        count += np.uint64(abs(u[place] - 0.5) > 0.5 - _TAIL)
    for place in tails[:count]:
        out[place] = math.copysign(_tail(min(u[place], 1 - u[place])), u[place] - 0.5)


@entry_point("the samplers")
def select(condition: Values, then: Reals, otherwise: Reals, out: Reals) -> None:
    for place in range(len(out)):
        first, second = then[place], otherwise[place]
        out[place] = first if condition[place] else second
