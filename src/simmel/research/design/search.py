"""The search: candidates at random, then near the best so far, and a last look at the chosen with fresh samples."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError
from simmel.core.model import Sampling
from simmel.core.running import in_order, progress
from simmel.research.design.candidates import Candidate
from simmel.research.design.clips import look_alike
from simmel.research.design.description import Description
from simmel.research.design.family import Family, Point
from simmel.research.editing import content_of

Group = tuple[Candidate, ...]
"""One stimulus, or a pair."""

_STEPS = (0.1, 0.05, 0.025, 0.012)
"""The SD of a step in the unit cube, in each round after the random half of the search."""
_TWINS = 8
"""How many versions of a candidate are tried, to find a pair."""
_HOPELESS = 200
"""If none of so many candidates can even be asked about, the design itself is at fault."""
_INVALID = "the model or a measure refuses it"


class Search:
    def __init__(self, design: Description, family: Family, sampling: Sampling) -> None:
        self.design, self._family, self._sampling = design, family, sampling
        self.tried, self.rejected, self.pool = 0, Counter[str](), list[Group]()
        self._error, self._seen = "", set[str]()

    def run(self) -> list[Group]:
        design, seed = self.design, self._sampling.seed
        refining = bool(design.spread or design.maximize)
        with progress("Designing", design.budget) as self._advance:
            first = design.budget - design.budget // 2 * refining
            points = ((self._family.point(seed, f"candidate/{line}"), line) for line in range(first))
            if not refining:
                return self._enough(fresh for group in self._groups(points) if (fresh := self._afresh(group)))
            self.pool += self._groups(points)
            for step in _STEPS:
                self.pool += self._groups(self._near(self._chosen(), step, (design.budget - first) // len(_STEPS)))
        return self._confirmed()

    def _enough(self, groups: Iterable[Group]) -> list[Group]:
        found = [group for _, group in zip(range(self.design.count), groups, strict=False)]
        if len(found) < self.design.count:
            reasons = "; ".join(f"{count:,}: {reason}" for reason, count in self.rejected.most_common())
            raise SimmelError(
                f"found {len(found):,} of the {self.design.count:,} wanted, among {self.tried:,} candidates. "
                f"Rejected were {reasons or 'none'}. Widen what varies, loosen the conditions, or raise candidates"
            )
        return found

    def _groups(self, points: Iterable[tuple[Point, int]]) -> Iterator[Group]:
        with closing(in_order(self._try, points, self._sampling.workers)) as results:
            for _, found in results:
                self.tried += 1
                self._advance(1)
                if isinstance(found, tuple) and self._is_new(found):
                    yield found
                else:
                    self._reject("it repeats another" if isinstance(found, tuple) else found)

    def _reject(self, fault: str | SimmelError) -> None:
        self.rejected[_INVALID if isinstance(fault, SimmelError) else fault] += 1
        if self.rejected.get(_INVALID) == self.tried == min(_HOPELESS, self.design.budget // 2 or 1):
            raise SimmelError(f"none of {self.tried} candidates could be used. The last: {fault}")

    def _is_new(self, group: Group) -> bool:
        contents = [content_of(one.model) or self._family.values(one.point) for one in group]
        key = json.dumps(contents, sort_keys=True, default=str)
        return key not in self._seen and not self._seen.add(key)  # type: ignore[func-returns-value]

    def _try(self, job: tuple[Point, int]) -> Group | str | SimmelError:
        if self.design.pairs:
            return self._pair(*job)
        found = self._candidate(*job, self._sampling.seed)
        return (found,) if isinstance(found, Candidate) else found

    def _candidate(self, point: Point, line: int, seed: int) -> Candidate | str | SimmelError:
        try:
            sampling = self._sampling._replace(seed=seed, workers=1)
            found = Candidate(self.design, point, self._family.model(point), sampling, line)
            return found.fault() or found
        except SimmelError as error:
            return error

    def _pair(self, point: Point, line: int) -> Group | str | SimmelError:
        """Of the versions that look like the first that passes, the two that differ most."""
        assert self.design.pairs
        free = np.flatnonzero([name in self.design.pairs.vary for name in self.design.vary])
        versions = []
        for twin in range(_TWINS):
            version = point.copy()
            version[free] = self._family.point(self._sampling.seed, f"twin/{line}/{twin}")[free]
            versions.append(self._candidate(version, line, self._sampling.seed))
        passed = [version for version in versions if isinstance(version, Candidate)]
        alike = sorted((one for one in passed if look_alike(passed[0].model, one.model)), key=self._score)
        return self._apart((alike[0], alike[-1])) if alike else versions[-1]  # type: ignore[return-value]

    def _apart(self, group: Group) -> Group | str:
        pairs = self.design.pairs
        if pairs and (group[0] is group[1] or self._score(group[1]) - self._score(group[0]) < pairs.by):
            return f"no two that look alike differ by {pairs.by:g} in {pairs.differ}"
        return group

    def _score(self, candidate: Candidate) -> float:
        return candidate.value(str(self.design.goal))

    def _near(self, chosen: Sequence[Group], step: float, count: int) -> Iterator[tuple[Point, int]]:
        for number in range(count if chosen else 0):
            (parent,) = chosen[number % len(chosen)]
            shift = randomness.normal(self._sampling.seed, f"near/{step}/{number}", range(len(parent.point)))
            yield np.clip(1 - np.abs(1 - np.abs(parent.point + step * shift)), 1e-12, 1 - 1e-12), parent.line

    def _chosen(self) -> list[Group]:
        """At most one of each line, so that the stimuli are not near copies of one."""
        from scipy.optimize import linear_sum_assignment

        lines = defaultdict(list)
        for group in self.pool:
            lines[group[0].line].append((self._score(group[0]), group))
        if not self.design.spread or not lines:
            best = [max(line, key=lambda entry: entry[0]) for line in lines.values()]
            return [group for _, group in sorted(best, key=lambda entry: -entry[0])[: self.design.count]]
        wanted = np.linspace(*self.design.spread.range, self.design.count)
        misses = [np.subtract.outer(wanted, [score for score, _ in line]) ** 2 for line in lines.values()]
        members = list(lines.values())
        places = linear_sum_assignment(np.column_stack([miss.min(axis=1) for miss in misses]))
        return [members[line][misses[line][aim].argmin()][1] for aim, line in zip(*places, strict=True)]

    def _confirmed(self) -> list[Group]:
        """Any that fails on fresh samples gives way to the next best."""
        fresh: dict[Group, Group | None] = {}
        while True:
            chosen = self._chosen()
            fresh |= {group: self._afresh(group) for group in chosen if group not in fresh}
            if all(found := [fresh[group] for group in chosen]):
                return self._enough(filter(None, found))
            self.pool = [group for group in self.pool if fresh.get(group, group)]

    def _afresh(self, group: Group) -> Group | None:
        """Numbers that were picked for being high are too high, so they are measured again."""
        seed = randomness.stream(self._sampling.seed, "afresh") % 2**31
        again = [self._candidate(one.point, one.line, seed) for one in group]
        passed = tuple(one for one in again if isinstance(one, Candidate))
        if len(passed) == len(group) and self._apart(passed) is passed:
            return passed
        self.rejected["it failed on fresh samples"] += 1
        return None
