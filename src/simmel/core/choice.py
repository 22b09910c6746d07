"""The rule by which every approximately rational agent chooses."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def log_softmax(worth: NDArray[np.float64], beta: ArrayLike) -> NDArray[np.float64]:
    """The log probability of each option along the first axis, in proportion to exp(beta x worth).

    An option that is worth minus infinity is never chosen, even if beta is 0. Where all are, the result is NaN.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.where(worth > -np.inf, beta * (worth - worth.max(axis=0)), -np.inf)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=0)))
