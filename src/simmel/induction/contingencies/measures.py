"""Every measure of one contingency table."""

from typing import Any, NamedTuple

import numpy as np

from simmel.induction.contingencies.strength import Counts, Link

DIRECTIONS = {"either": (1, -1), "generative": (1,), "preventive": (-1,)}
"""The signs of the links that each framing of the question allows."""


class Case(NamedTuple):
    """A table, and which way its cause might work."""

    name: str
    counts: Counts
    direction: str


def measures(counts: Counts, direction: str, alpha: float) -> dict[str, Any]:
    """What is undefined is None, and `undefined` says why."""
    links = {"generative": Link(counts, True), "preventive": Link(counts, False)}
    found = _contrasts(counts, direction)
    for name, link in links.items():
        found[f"support_{name}"] = link.support
        for prior, weight in (("uniform", 0.0), ("sparse_strong", alpha)):
            found[f"strength_{prior}_{name}"], found[f"sd_{prior}_{name}"] = link.strength(weight)
    return found | _over_graphs(found, direction)


def _contrasts(counts: Counts, direction: str) -> dict[str, Any]:
    """Delta-P, and causal power (Cheng, 1997) with its sign."""
    a, b, c, d = counts
    if not (a + b and c + d):
        reason = f"no trial {'lacks' if a + b else 'has'} the cause"
        return {"delta_p": None, "power": None, "undefined": {"delta_p": reason, "power": reason}}
    cross = a * d - b * c
    found = {"delta_p": cross / ((a + b) * (c + d)), "power": 0.0, "undefined": {}}
    if cross:
        return found | {"power": cross / ((a + b) * (d if cross > 0 else c))}
    for sign, room, how_often in ((1, d, "always"), (-1, c, "never")):
        if sign in DIRECTIONS[direction] and not room:
            return found | {"power": None, "undefined": {"power": f"the effect {how_often} occurs, so it is 0/0"}}
    return found


def _over_graphs(found: dict[str, Any], direction: str) -> dict[str, float]:
    """No link, and each link that the direction allows, are equally likely beforehand."""
    signs = np.array(DIRECTIONS[direction])
    names = ["generative" if sign > 0 else "preventive" for sign in signs]
    supports = np.array([found[f"support_{name}"] for name in names])
    support = np.logaddexp.reduce(supports)
    shares, p_link = np.exp(supports - support), float(np.exp(-np.logaddexp(0, -support)))
    strength = float(shares @ (signs * [found[f"strength_uniform_{name}"] for name in names]))
    return {
        "p_link": p_link,
        "p_link_signed": p_link * float(shares @ signs),
        "strength": strength,
        "strength_averaged": p_link * strength,
    }
