"""A program's quantities."""

from dataclasses import dataclass, field
from typing import Any

from simmel.core.errors import SimmelError
from simmel.core.estimates import Draws, Estimate
from simmel.core.model import Sampling
from simmel.inference.noise import Fresh
from simmel.inference.routes import solve
from simmel.programs.naming import Reference
from simmel.programs.runner import Runner
from simmel.programs.trace import UNSEEN, Trace


@dataclass
class Reading:
    """One of a runner's readings. Those that share `solved` are all answered by one run of a sampler."""

    runner: Runner
    index: int = 0
    solved: dict[Sampling, list[Estimate]] = field(default_factory=dict)

    @property
    def chunk(self) -> int:
        return self.runner.chunk

    def solve(self, sampling: Sampling) -> Estimate:
        if sampling not in self.solved:
            self.solved[sampling] = solve(self.runner, sampling)
        return self.solved[sampling][self.index]

    def sample(self, seed: int, samples: range) -> Draws:
        return self.runner(Fresh(seed, samples)).draws(self.index)


def target_value(trace: Trace, target: Reference) -> Any:
    if (value := trace.read(target)) is UNSEEN:
        raise SimmelError(
            f"target: some runs never make {next(name for name in target.terms if not trace.has(name))}. "
            "See the branch that makes it, or define it in every branch"
        )
    return value
