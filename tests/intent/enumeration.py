"""Equations 1 to 4 and the teacher, written out with loops and dictionaries. It shares no code with the product.

A hypothesis maps each variable, causes first, to a function from the values so far to the chance that it is on.
An action is a tuple of (variable, value) pairs. A demonstration is an action and what was seen.
"""

import itertools
import math
from collections import defaultdict


def subsets(items):
    return [part for size in range(len(items) + 1) for part in itertools.combinations(items, size)]


def normalised(weights):
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def noisy_or(causes, leak, preventers=None):
    def chance(world):
        produced = 1 - (1 - leak) * math.prod(1 - strength * world[cause] for cause, strength in causes.items())
        return produced * math.prod(1 - strength * world[cause] for cause, strength in (preventers or {}).items())

    return chance


def acyclic_graphs(names):
    """Each as a mapping from a variable to its causes, causes first."""
    for edges in subsets(list(itertools.permutations(names, 2))):
        order = {}
        for _, name in itertools.product(names, names):
            causes = tuple(cause for cause, effect in edges if effect == name)
            if all(cause in order for cause in causes):
                order[name] = causes
        if len(order) == len(names):
            yield order


def noisy_or_theory(names, edge_prior, strength, leak):
    """The graphs, the hypotheses and their prior."""
    graphs = list(acyclic_graphs(names))
    odds = edge_prior / (1 - edge_prior)
    prior = normalised({h: odds ** sum(map(len, graph.values())) for h, graph in enumerate(graphs)})
    models = [{name: noisy_or(dict.fromkeys(causes, strength), leak) for name, causes in g.items()} for g in graphs]
    return graphs, models, prior


def outcomes(hypothesis, action, hidden=()):
    worlds, done = [({}, 1.0)], dict(action)
    for name, mechanism in hypothesis.items():
        worlds = [
            (world | {name: value}, weight * (on if value else 1 - on))
            for world, weight in worlds
            for on in [done[name] if name in done else mechanism(world)]
            for value in (0, 1)
            if (on if value else 1 - on) > 0
        ]
    found = defaultdict(float)
    for world, weight in worlds:
        found[tuple(sorted(item for item in world.items() if item[0] not in hidden))] += weight
    return found


def chance_of(seen, possible):
    return sum(chance for outcome, chance in possible.items() if seen.items() <= dict(outcome).items())


def softmax(worth, beta):
    best = max(worth.values())
    return normalised({action: math.exp(beta * (value - best)) for action, value in worth.items()})


class Actor:
    """`costs` is by (variable, value). `wants` maps a name to its prior, its reward and a test of the world."""

    def __init__(self, hypotheses, prior, costs, wants, betas=(1,), hidden=(), at_once=99, **traits):
        self.prior, self.hypotheses, self.hidden = prior, hypotheses, hidden
        self.traits = {"knowledgeable": 1, "teaches": 0, "deceives": 0, "lesson": 1, "depth": 1} | traits
        self.actions = [a for a in subsets(list(costs)) if len(dict(a)) == len(a) <= at_once]
        self.outcomes = {(h, a): outcomes(hypotheses[h], a, hidden) for h in prior for a in self.actions}
        self.motives = {
            (desire, beta): math.prod(p if name in desire else 1 - p for name, (p, _, _) in wants.items()) / len(betas)
            for desire in subsets(list(wants))
            for beta in betas
        }
        self.utility = {
            (desire, h, a): sum(
                chance * wants[name][1] * wants[name][2](dict(outcome))
                for outcome, chance in self.outcomes[h, a].items()
                for name in desire
            )
            - sum(costs[part] for part in a)
            for desire in subsets(list(wants))
            for h, a in self.outcomes
        }

    def policy(self, sign, level, history):
        """P(action) by motive and belief. The sign is 1 to teach, -1 to deceive and 0 to mind its own business."""
        informs = self.informs(level - 1, history) if sign else defaultdict(float)
        lesson = sign * self.traits["lesson"]
        return {
            ((desire, beta), h): softmax(
                {a: self.utility[desire, h, a] + lesson * informs[h, a] for a in self.actions}, beta
            )
            for desire, beta in self.motives
            for h in self.prior
        }

    def informs(self, level, history):
        """The expected log posterior of the truth, for a learner who assumes a teacher of this level."""
        belief = {(m, h): self.motives[m] * self.prior[h] for m in self.motives for h in self.prior}
        for step, (action, seen) in enumerate(history):
            policy = self.policy(1, level, history[:step]) if level else None
            for m, h in belief:
                belief[m, h] *= chance_of(seen, self.outcomes[h, action]) * (policy[m, h][action] if level else 1)
        policy = self.policy(1, level, history) if level else None
        joint, evidence = defaultdict(float), defaultdict(float)
        for ((m, h), weight), a in itertools.product(belief.items(), self.actions):
            for outcome, chance in self.outcomes[h, a].items():
                share = weight * chance * (policy[m, h][a] if level else 1)
                joint[h, a, outcome] += share
                evidence[a, outcome] += share
        return {
            (h, a): sum(p * math.log(joint[h, a, e] / evidence[a, e]) for e, p in possible.items() if joint[h, a, e])
            for (h, a), possible in self.outcomes.items()
        }

    def joint(self, demonstrations):
        """P(the actions, intent, motive, whether it knows | truth)."""
        teaches, deceives, knows = (self.traits[key] for key in ("teaches", "deceives", "knowledgeable"))
        found = {h: {} for h in self.prior}
        for intent, sign, share in (
            ("own ends", 0, 1 - teaches - deceives),
            ("teach", 1, teaches),
            ("deceive", -1, deceives),
        ):
            if share < 1e-12:
                continue
            steps = [
                (a, self.policy(sign, self.traits["depth"], demonstrations[:t]))
                for t, (a, _) in enumerate(demonstrations)
            ]
            for m, chance in self.motives.items():
                acts = {h: math.prod(policy[m, h][action] for action, policy in steps) for h in self.prior}
                guessing = sum(self.prior[h] * acts[h] for h in self.prior)
                for h in self.prior:
                    found[h][intent, m, True] = share * chance * knows * acts[h]
                    found[h][intent, m, False] = share * chance * (1 - knows) * guessing
        return found


def posterior(people, others=()):
    """`people` maps a name to an `Actor` and its demonstrations. `others` are trials that nobody is credited with."""
    first = next(iter(people.values()))[0]
    trials = [*others, *(trial for _, shown in people.values() for trial in shown)]
    joints = {name: actor.joint(shown) for name, (actor, shown) in people.items()}
    weights = normalised(
        {
            h: prior
            * math.prod(chance_of(seen, outcomes(first.hypotheses[h], action, first.hidden)) for action, seen in trials)
            * math.prod(sum(joint[h].values()) for joint in joints.values())
            for h, prior in first.prior.items()
        }
    )
    minds = {name: defaultdict(float) for name in people}
    for (name, joint), (h, weight) in itertools.product(joints.items(), weights.items()):
        for (intent, (desire, beta), knows), chance in normalised(joint[h]).items():
            keys = [("intent", intent), ("beta", f"{beta:g}"), ("knowledgeable", str(knows).lower())]
            for key in keys + [("wants", event) for event in desire]:
                minds[name][key] += weight * chance
    return weights, minds
