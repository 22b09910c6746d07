"""The program model kind."""

import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief
from simmel.core.estimates import Estimate
from simmel.core.interventions import Intervention, is_nested
from simmel.core.model import Evidence, Quantity, Sampling
from simmel.inference.routes import METHODS
from simmel.programs.inspection import blamed, may_not_end, takes_batches, watched
from simmel.programs.lanes import One
from simmel.programs.many import Many
from simmel.programs.merging import merging
from simmel.programs.naming import Reference, name_of
from simmel.programs.quantities import Reading, target_value
from simmel.programs.runner import FEWEST_TOGETHER, Reader, Runner
from simmel.programs.situation import Observed
from simmel.programs.survey import check_names, check_repeatable, routes_agree, usual_values, wanted_by
from simmel.programs.trace import Setting, Trace
from simmel.programs.world import World

RESULT = "result"
"""The name of what the function returns, unless that is a mapping."""
_BATCH_SHARE = 0.02
"""The lines of a batch are slow, so it gets this share of the limit on them before its runs are made singly."""


class Program:
    """A function that makes named random choices through a `World`. `simmel.load` makes one from a function or a file.

    Args:
        function: takes the world. Its other arguments need defaults, and are parameters that `do` can set.
        target: the default target. Without one it is the function's attribute `target`, or else what it returns.
        arrays: false makes every run singly, which is slower and easier to step through.
    """

    kind = "program"
    methods = METHODS

    def __init__(
        self, function: Callable[..., Any], target: str | None = None, source: str | None = None, arrays: bool = True
    ) -> None:
        self.function, self.source, self.parameters = function, source, _parameters(function)
        self._may_not_end = may_not_end(function)
        self.trials = check_repeatable(self)
        self.target = target or getattr(function, "target", RESULT if RESULT in self.trials[0] else None)
        self.arrays = arrays and takes_batches(function) and routes_agree(self, self.trials)
        if self.target is not None:
            check_names(self, [Setting()], wanted_by(Setting(), [self.target]))

    def __repr__(self) -> str:
        return f"<program {getattr(self.function, '__name__', self.function)}>"

    def with_parameters(self, values: Mapping[str, Any]) -> "Program":
        """The same function with other defaults."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), parameters={**self.parameters, **values})
        other.trials = check_repeatable(other)
        other.arrays = self.arrays and routes_agree(other, other.trials)
        return other

    def run(self, trace: Trace) -> None:
        """Call the function once."""
        arguments = {name: trace.note(name, default) for name, default in self.parameters.items()}
        lanes = trace.lanes
        function = merging(self.function, lanes) if isinstance(lanes, Many) and lanes.merges else self.function
        try:
            with watched(1 if type(trace.lanes) is One else _BATCH_SHARE) if self._may_not_end else nullcontext():
                result = function(World(trace), **arguments)
        except CancelledError:
            raise
        except Exception as error:
            if type(trace.lanes) is One:
                raise blamed(error, self.source) from error
            raise
        returned = {} if result is None else result if isinstance(result, Mapping) else {RESULT: result}
        for key, value in returned.items():
            entry = trace.entry(name := name_of(key))
            if entry is None or not (entry.value is value or entry.value == value):
                trace.note(name, value)

    def runner(self, setting: Setting, read: Reader) -> Runner:
        return Runner(self, setting, read, FEWEST_TOGETHER if self.arrays else math.inf)

    def nested(self, intervention: Intervention) -> list[str]:
        """The names that `do` sets to another intervention. A mapping given for a parameter is just a mapping."""
        mappings = {name: value for name, value in intervention.do.items() if is_nested(value)}
        return [
            name for name, value in mappings.items() if name not in self.parameters and {*value} <= {"do", "remove"}
        ]

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        return self.posterior([target], see, intervention)[target]

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Quantity]:
        """Each target's own distribution, all from one run of a sampler."""
        for name in self.nested(intervention):
            raise SimmelError(f"do: {name}: in a program, only counterfactual takes a nested intervention")
        setting = Setting.of(see, intervention)
        check_names(self, [setting], wanted_by(setting, targets or ()))
        if targets is None:
            targets = [name for name in usual_values(self, setting) if name not in {*setting.see, *setting.touched}]
        references = list(map(Reference.of, targets))
        runner = self.runner(setting, lambda trace: [target_value(trace, one) for one in references])
        solved: dict[Sampling, list[Estimate]] = {}
        return {name: Reading(runner, index, solved) for index, name in enumerate(targets)}

    def situation(self, see: Evidence, assume: str | None) -> Observed:
        return Observed(self, see, assume)


class ProgramFile(Program):
    """A Python file that defines the function `model`, and may set `target`. Loading it runs it."""

    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path = text, path
        name = f"simmel_program_{id(self)}"
        module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, str(path))))
        module.__file__ = str(path)
        sys.modules[name] = module  # dataclasses look their module up while it runs
        try:
            with _neighbours(path.resolve().parent):
                exec(compile(text, str(path), "exec"), vars(module))
        except SyntaxError as error:
            raise SimmelError(f"line {error.lineno}: not valid Python: {error.msg}") from None
        except Exception as error:
            raise blamed(error, str(path)) from error
        finally:
            del sys.modules[name]
        if not callable(function := vars(module).get("model")):
            raise SimmelError("a program's file must define a function `model(world)`")
        super().__init__(function, vars(module).get("target"), str(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return ProgramFile, (self._text, self._path), {"parameters": self.parameters}


@contextmanager
def _neighbours(folder: Path) -> Iterator[None]:
    """Let a file import the modules beside it. They are then forgotten, since another folder may use their names."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        new = sys.modules.keys() - before
        files = {name: getattr(sys.modules[name], "__file__", None) for name in new}
        beside = {name for name in new if files[name] in (f"{folder / name}.py", str(folder / name / "__init__.py"))}
        for name in (name for name in new if name.partition(".")[0] in beside):
            del sys.modules[name]


def _parameters(function: Callable[..., Any]) -> dict[str, Any]:
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function) or inspect.isclass(function):
        raise SimmelError(f"expected a plain function, not {brief(function)}")
    arguments = list(inspect.signature(function).parameters.values())
    if not arguments:
        raise SimmelError("a program takes the world as its first argument, as in `def model(world):`")
    for argument in arguments[1:]:
        if argument.default is argument.empty:
            raise SimmelError(f"the parameter {argument.name!r} needs a default, which do can then replace")
    return {argument.name: argument.default for argument in arguments[1:]}
