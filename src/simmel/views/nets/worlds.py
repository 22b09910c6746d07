"""What the picture of a net says: which variables it shows, and what is known of each in one world."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from simmel.core.errors import NotIdentifiedError, SimmelError
from simmel.core.estimates import Estimate
from simmel.core.model import Quantity, Sampling
from simmel.nets.asking import Reading
from simmel.nets.bif_tables import FullTables
from simmel.nets.net import Forecast, Net
from simmel.nets.situation import Imagined
from simmel.views.nets.layout import Edge

MOST_SHOWN = 14
UNSETTLED, TOO_HARD = "not settled\nby the tables", "too hard\nto work out"
_LARGEST_READ = 4096
_MOST_NEIGHBOURS = 4
"""Of one variable, among those added for context: a few of 200 causes say as much as a dozen."""


class World:
    """The net under the evidence and the intervention of one quantity."""

    def __init__(self, quantity: Quantity) -> None:
        self._quantity = asked = cast(Forecast | Imagined, quantity)
        origin = asked.situation if isinstance(asked, Imagined) else asked
        self.target, self.see, self.intervention = asked.target, origin.see, asked.intervention
        self._as_given = origin.net
        changes = (*self.intervention.do, *self.intervention.remove, *self.intervention.change)
        self.set = [name for name in changes if name in origin.net.parents]

    @functools.cached_property
    def net(self) -> Net:
        return self._as_given.with_parameters(self.intervention.do)

    def belief(self, name: str, sampling: Sampling) -> Estimate | str:
        """The distribution of a variable or an expression, or the reason why there is none."""
        try:
            if isinstance(self._quantity, Imagined):
                return self._quantity.situation.imagine(name, self.intervention).solve(sampling)
            return self._as_given.forecast(name, self.see, self.intervention).solve(sampling)
        except NotIdentifiedError:
            return UNSETTLED
        except SimmelError:
            return TOO_HARD

    def strength(self, edge: Edge) -> float | None:
        """Of a noisy link."""
        if (given := self.net.description.variables.get(edge[1])) is None:
            return None
        links = [links for links in (given.noisy_or, given.noisy_and, given.preventers) if links and edge[0] in links]
        return links[0][edge[0]] if len(links) == 1 else None


class Excerpt:
    """The part of a net that a picture shows. An expression that is asked about or seen counts as a variable.

    Attributes:
        parents: for each variable shown, those of its parents that are shown.
        targets: empty if everything hidden is asked about, since nothing then stands out.
    """

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        worlds = list(map(World, quantities))
        self.net, self._all = worlds[0].net, dict(worlds[0].net.parents)
        self._lengths = {name: len(self.net.states(name)) for name in self._all}
        asked = self._read(dict.fromkeys(world.target for world in worlds))
        given = [*dict.fromkeys(name for world in worlds for name in world.set), *self._read(worlds[0].see)]
        everything = len(asked) > 1 and self.net.parents.keys() <= {*asked, *given}
        self.targets = [] if everything else asked
        chosen = self._choose(list(dict.fromkeys([*self.targets, *given])) or asked[:1], given if everything else None)
        self.parents = {name: [p for p in own if p in chosen] for name, own in self._all.items() if name in chosen}
        self.left_out = [name for name in (*self.targets, *given) if name not in chosen]

    def _read(self, texts: Iterable[str]) -> list[str]:
        """The variables and expressions that these texts list. Expressions join the graph."""
        names, variables = [], self.net.graph.index
        for text in texts:
            reading = Reading(self.net.graph, self.net.parameters, text, ())
            for node in reading.kept:
                names.append(name := reading.graph.nodes[node].name)
                if name not in self._all:
                    named = reading.graph.ancestors([node], cut=variables.values())
                    self._all[name] = tuple(variable for variable, index in variables.items() if index in named)
                    self._lengths[name] = len(reading.graph.nodes[node].states)
        return names

    def _choose(self, focus: list[str], around: list[str] | None) -> set[str]:
        """What the question names, then the shortest paths that join it, then the nearest variables that bear on it."""
        if len(self._all) <= MOST_SHOWN:
            return set(self._all)
        among = self._ancestors(focus) if around is None else set(self._all)
        neighbours = {name: list(own) for name, own in self._all.items() if name in among}
        for name in neighbours:
            for parent in self._all[name]:
                neighbours[parent].append(name)
        chosen, came_from = dict.fromkeys(focus[:MOST_SHOWN]), _search(neighbours, focus[:1])
        for path in sorted((_path(came_from, name) for name in chosen if name in came_from), key=len):
            if len(chosen.keys() | path) <= MOST_SHOWN:
                chosen |= dict.fromkeys(path)
        few = {name: own[:_MOST_NEIGHBOURS] for name, own in neighbours.items()}
        return set(list(_search(few, list(chosen)))[:MOST_SHOWN])

    def _ancestors(self, names: list[str]) -> set[str]:
        return set(_search({name: list(own) for name, own in self._all.items()}, names))

    def states(self, name: str) -> int:
        return self._lengths[name]

    def unseen_parents(self, name: str) -> int:
        return len(self._all[name]) - len(self.parents[name])

    def note(self) -> str:
        shown, total = len(self.parents.keys() & self.net.parents.keys()), len(self.net.parents)
        if shown == total and not self.left_out:
            return ""
        missing = f", which names {len(self.left_out):,} more" if self.left_out else ""
        key = "; +n counts parents not shown" if any(map(self.unseen_parents, self.parents)) else ""
        part = f"The {shown} of {total:,} variables nearest the question{missing}"
        return f"{part}. Probabilities are from the whole net{key}."

    def preventers(self) -> set[Edge]:
        """Links that are declared so, or along which a parent's presence can only make the child's less likely."""
        tables, found = FullTables(self.net), set[Edge]()
        for name in self.parents.keys() & self.net.parents.keys():
            found |= {(parent, name) for parent in self.net.description.variables[name].preventers or ()}
            if (absent := self.net.states(name).absent) is None or math.prod(tables.shape(name)) > _LARGEST_READ:
                continue
            lacking = tables[name][..., absent]
            for axis, parent in enumerate(self.net.parents[name]):
                if (without := self.net.states(parent).absent) is not None:
                    rise = lacking - np.take(lacking, [without], axis)
                    found |= {(parent, name)} if rise.min() > -1e-12 and rise.max() > 1e-12 else set()
        return found


def _search(neighbours: dict[str, list[str]], starts: list[str]) -> dict[str, str | None]:
    """Each node that can be reached, nearest first, with the one that it is reached from."""
    came_from: dict[str, str | None] = dict.fromkeys(starts)
    queue = list(came_from)
    for name in queue:
        for other in neighbours[name]:
            if other not in came_from:
                came_from[other] = name
                queue.append(other)
    return came_from


def _path(came_from: dict[str, str | None], end: str) -> list[str]:
    path = [end]
    while (previous := came_from[path[-1]]) is not None:
        path.append(previous)
    return path
