"""The likeliest graph as a net, for what only a net offers: its pictures, BIF, and accounts that need equations."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.priors import Reals
from simmel.induction.graphs.models import AND, TABLE, Models, has, members_of, subsets
from simmel.nets.net import Net

if TYPE_CHECKING:
    from simmel.induction.graphs.posterior import Posterior


def likeliest_net(answer: "Posterior") -> Net:
    """Mechanisms are averaged over the models that have the graph. If those are drawn, so must the graph have been."""
    belief, sampling = answer.belief, answer.sampling
    hypotheses = belief.hypotheses(sampling.seed, 4 * sampling.samples)
    graph = belief.graphs(1)[0][0]
    variables = {}
    for index, name in enumerate(answer.variables):
        own = (hypotheses.models.parents == graph).all(axis=1)
        own = own if own.any() else hypotheses.models.parents[:, index] == graph[index]
        if not own.any():
            raise SimmelError(f"net: the likeliest graph is too improbable to say how {name} depends on its causes")
        variables[name] = _variable(hypotheses.models[own], hypotheses.weights[own], index, answer.variables)
    return Net({"kind": "net", "variables": variables} | ({"target": answer.target} if answer.target else {}))


def _variable(models: Models, weights: Reals, effect: int, names: tuple[str, ...]) -> dict[str, Any]:
    """The likeliest form and signs, with mean strengths given those."""
    parents, kinds = int(models.parents[0, effect]), models.forms[:, effect] << 50 | models.preventers[:, effect]
    distinct, which = np.unique(kinds, return_inverse=True)
    own = kinds == distinct[np.bincount(which, weights).argmax()]
    models, weights, causes = models[own], weights[own] / weights[own].sum(), members_of(parents)
    if not causes or models.forms[0, effect] == TABLE:
        table = (weights @ models.chances(effect, subsets(parents))[1]).clip(0, 1).reshape([2] * len(causes)).T
        return (
            {"parents": [names[cause] for cause in causes], "table": table.tolist()} if causes else {"p": float(table)}
        )
    noise = (weights @ models.noise[:, :, effect]).clip(0, 1).tolist()
    producing, preventing = (
        {names[c]: noise[c] for c in causes if has(models.preventers[0, effect], c) == sign} for sign in (0, 1)
    )
    form = "noisy_and" if models.forms[0, effect] == AND and producing else "noisy_or"
    return {form: producing, "leak": noise[effect]} | ({"preventers": preventing} if preventing else {})
