"""Trial runs, which show the names that a program has and whether its runs can be made together."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import ImpossibleError, SimmelError, located, unknown
from simmel.inference.enumeration import NotEnumerable, enumerate_cases
from simmel.inference.noise import Fresh
from simmel.inference.process import Runs
from simmel.inference.routes import AFFORDABLE
from simmel.programs.batch import kind_of
from simmel.programs.inspection import watched
from simmel.programs.lanes import Block, Ledger, One, Stopped
from simmel.programs.naming import Reference
from simmel.programs.runner import Reader, Runner
from simmel.programs.trace import UNSEEN, Setting, Trace

if TYPE_CHECKING:
    from simmel.programs.program import Program

_TRIAL_RUNS, _MORE_RUNS, _NAMES_COMPARED = 12, 4096, 200

Wanted = Sequence[tuple[str, Reference]]
"""What a query refers to, each with the argument that it came in."""


class _Lenient(Trace):
    """A run that goes on past evidence that rules it out, to reach the names beyond."""

    def weigh(self, piece: str, log_weight: Any) -> None:
        self._count()

    def require(self, piece: str, agrees: Any) -> None:
        self._count()


def trial_values(program: "Program", setting: Setting, lanes: Sequence[int]) -> list[dict[str, Any]]:
    """Each name's value in some single runs. The first is watched, in case it never ends."""
    found, noise = [], Fresh(0, range(max(lanes) + 1))
    block = Block(noise, np.array(lanes))
    for place in range(len(lanes)):
        strict, lenient = (kind(One(Ledger(noise, None), block, place), setting) for kind in (Trace, _Lenient))
        try:
            with contextlib.nullcontext() if place else watched():
                program.run(trace := strict)
        except Stopped:
            with contextlib.suppress(Stopped, SimmelError), watched():
                program.run(trace := lenient)
        found.append({name: trace.value(name) for name in trace.entries})
    return found


def check_repeatable(program: "Program") -> list[dict[str, Any]]:
    """Trial runs with no evidence, after making sure that the same noise gives the same run."""
    *runs, again = trial_values(program, Setting(), [*range(_TRIAL_RUNS), 0])
    for name in {**runs[0], **again}:
        if repr(runs[0].get(name)) != repr(again.get(name)):
            raise SimmelError(
                f"{name} differs between two runs with the same noise. Make every random choice through the "
                "function's first argument, and keep nothing from one run to the next"
            )
    return runs


def routes_agree(program: "Program", runs: list[dict[str, Any]]) -> bool:
    """Whether a batch gives the values that single runs do."""
    blanks = {name: "" if kind_of(value) == "U" else math.nan for run in runs for name, value in run.items()}
    compared = list(blanks.items())[-_NAMES_COMPARED:]

    def read(trace: Trace) -> list[Any]:
        return [blank if (value := trace.value(name)) is UNSEEN else value for name, blank in compared]

    apart, together = (Runner(program, Setting(), read, n)(Fresh(0, range(len(runs)))) for n in (math.inf, 2))
    return _alike(apart, together)


def _alike(first: Runs, second: Runs) -> bool:
    ones, others = ([runs.log_weights, *runs.readings] for runs in (first, second))
    return len(ones) == len(others) and all(
        a.shape == b.shape
        and a.dtype.kind == b.dtype.kind
        and (np.allclose(a, b, 1e-12, 1e-12, equal_nan=True) if a.dtype.kind == "f" else np.array_equal(a, b))
        for a, b in zip(ones, others, strict=True)
    )


def check_names(program: "Program", settings: Sequence[Setting], wanted: Wanted) -> None:
    """Refuse a name that no run is found to have, under any of the settings. The search widens only as needed."""
    known: dict[str, None] = {}
    for found in _more_names(program, settings):
        known |= found
        if not any(reference.missing(known) for _, reference in wanted):
            return
    for argument, reference in wanted:
        for name in reference.missing(known):
            with located(argument):
                if reference.problem and not set(name).isdisjoint("<>=&|!+*/"):
                    raise SimmelError(reference.problem)
                raise unknown("name", name, known)


def _more_names(program: "Program", settings: Sequence[Setting]) -> Iterator[dict[str, None]]:
    yield dict.fromkeys(name for run in program.trials for name in run)
    names: dict[str, None] = {}

    def read(trace: Trace) -> list[Any]:
        names.update(dict.fromkeys(trace.entries))
        return []

    for setting in settings:
        if setting.touched or setting.see:
            names |= dict.fromkeys(name for run in trial_values(program, setting, [0]) for name in run)
    yield names
    blind = [replace(setting, see={k: v for k, v in setting.see.items() if k in names}) for setting in settings]
    for setting in [*blind, *(replace(setting, see={}) for setting in blind if setting.see)]:
        names |= dict.fromkeys(name for run in trial_values(program, setting, range(_TRIAL_RUNS)) for name in run)
        yield names
        (runner := program.runner(setting, read))(Fresh(0, range(_MORE_RUNS)))
        yield names
        with contextlib.suppress(NotEnumerable, ImpossibleError):
            enumerate_cases(runner, *AFFORDABLE)
        yield names


def usual_values(program: "Program", setting: Setting) -> dict[str, Any]:
    """The names that every run is found to have, with their values in one. Parameters are left out."""
    first, *others = trial_values(program, setting, range(_TRIAL_RUNS))
    lacking = {name for name in first if name in program.parameters or any(name not in run for run in others)}

    def read(trace: Trace) -> list[Any]:
        lacking.update(name for name in first if name not in lacking and not trace.has(name))
        return []

    look_over(program, setting, read)
    return {name: value for name, value in first.items() if name not in lacking}


def look_over(program: "Program", setting: Setting, read: Reader) -> None:
    """Hand `read` every case if they are few, and otherwise a sample."""
    try:
        enumerate_cases(program.runner(setting, read), *AFFORDABLE)
    except NotEnumerable:
        program.runner(setting, read)(Fresh(0, range(_MORE_RUNS // 4)))


def wanted_by(setting: Setting, targets: Sequence[str] = ()) -> Wanted:
    edits = {"do": setting.do, "remove": sorted(setting.remove), "change": sorted(setting.change)}
    return [
        *((argument, Reference(name, None)) for argument, names in edits.items() for name in names),
        *(("see", Reference.of(text)) for text in setting.see),
        *(("target", Reference.of(text)) for text in targets),
    ]
