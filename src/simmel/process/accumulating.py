"""A leaky accumulator: which of two keys people hold, as noisy predictions arrive one after another.

At each moment one sample adds 1, takes away 1 or does neither, E <- (1 - leak) E + sample, and a key is held while
|E| is at least the threshold (Smith, Dechter, Tenenbaum and Vul, 2013). The distribution of E is carried on a grid.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simmel.core.errors import SimmelError
from simmel.process.checking import amount, probabilities

Reals = NDArray[np.float64]

MOST_MOMENTS = 2000
_CELLS_PER_SAMPLE, _MOST_CELLS = 32, 4096


def accumulate(first: ArrayLike, second: ArrayLike, leak: float, threshold: float, spread: float = 0) -> Reals:
    """The shares of people who hold the first key and the second, along a new first axis.

    Args:
        first, second: the chance that a sample favours each key. The last axis is time, and any before it are clips.
        leak: the share of the evidence that is lost from one moment to the next.
        threshold: the evidence at which a key is held; the median, if people differ.
        spread: the SD of the logarithm of people's thresholds.
    """
    ups, downs, leak = probabilities("first", first), probabilities("second", second), amount("leak", leak, 0, 1)
    if ups.shape != downs.shape or not ups.ndim or not 1 <= ups.shape[-1] <= MOST_MOMENTS:
        raise SimmelError(f"first and second must be of one shape, with 1 to {MOST_MOMENTS:,} moments")
    if (ups + downs > 1 + 1e-9).any():
        raise SimmelError("the two keys' outcomes must exclude each other, but their chances add up to more than 1")
    bound = amount("threshold", threshold, above=True), amount("spread", spread)
    return _held(ups.reshape(-1, ups.shape[-1]), downs.reshape(-1, ups.shape[-1]), leak, *bound).reshape(2, *ups.shape)


def _held(ups: Reals, downs: Reals, leak: float, threshold: float, spread: float) -> Reals:
    from scipy.special import ndtr

    reach = math.ceil(min(ups.shape[1], 1 / leak if leak else math.inf))
    unit = min(_CELLS_PER_SAMPLE, _MOST_CELLS // reach) if 0 < leak < 1 else 1
    cells = np.arange(-reach * unit, reach * unit + 1)
    steps, excess = _steps(cells, unit, leak), np.log(np.array([cells, -cells]).clip(1e-300) / unit / threshold)
    keys = ndtr(excess / spread) * (excess > -600) if spread else 1.0 * (excess > -1e-9)
    shares, held = np.outer(cells == 0, np.ones(len(ups))), np.empty((2, *ups.shape))
    for moment, chances in enumerate(np.array([ups, downs, (1 - ups - downs).clip(0)]).transpose(2, 0, 1)):
        shares = steps @ (chances[:, None] * shares).reshape(-1, len(ups))
        held[..., moment] = keys @ shares
    return held.clip(0, 1)


def _steps(cells: NDArray[np.int64], unit: int, leak: float) -> Any:
    """From each cell and each kind of sample to the two cells around where that leads."""
    from scipy.sparse import csr_array

    places = np.concatenate([(1 - leak) * cells + sample * unit for sample in (1, -1, 0)]) - cells[0]
    places = places.clip(0, len(cells) - 1)
    below = np.minimum(places.astype(np.int64), len(cells) - 2)
    weights, sources = np.concatenate([1 - (places - below), places - below]), np.tile(np.arange(len(places)), 2)
    return csr_array((weights, (np.concatenate([below, below + 1]), sources)), (len(cells), len(places)))


def lagged(shares: ArrayLike, every: float, delay: float, blur: float = 0) -> Reals:
    """Curves as people show them: late by a normal time, with mean `delay` and SD `blur`, that is never below 0.

    The last axis is time, in moments `every` seconds apart. Before the first of them, the curves are 0.
    """
    from scipy.ndimage import convolve1d
    from scipy.special import ndtr

    curves, every = probabilities("shares", shares), amount("every", every, above=True)
    delay, blur = amount("delay", delay) / every, amount("blur", blur) / every
    lags = np.arange(min(math.ceil(delay + 5 * blur) + 1, curves.shape[-1]))
    weights = np.diff(ndtr((lags + 0.5 - delay) / blur), prepend=0) if blur else (1 - abs(lags - delay)).clip(0)
    return np.asarray(convolve1d(curves, weights, mode="constant", origin=-(len(lags) // 2)).clip(0, 1))
