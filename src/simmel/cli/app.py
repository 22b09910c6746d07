"""The command line's entry point."""

import atexit
import copy
import gc
import io
import sys
from collections.abc import Callable
from itertools import groupby
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from simmel.cli import (
    bodies,
    causes,
    converting,
    designing,
    envisioning,
    fitting,
    judging,
    lab,
    learning,
    planning,
    process,
    queries,
    rendering,
    scenes,
    studies,
    sweeping,
    tools,
    towers,
    training,
)
from simmel.cli.stopping import stoppable
from simmel.core.errors import SimmelError
from simmel.core.version import __version__


class _Grouped(TyperGroup):
    """Lists the commands under their headings, which Typer itself does only with Rich, a slow import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        column = max(map(len, self.commands))
        for heading, group in groupby(self.commands.items(), lambda pair: vars(pair[1])["rich_help_panel"]):
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(column), one.get_short_help_str(200)) for name, one in group])


app = typer.Typer(
    cls=_Grouped, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback(invoke_without_command=True)
def simmel(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Intuitive theories: ask a model of a world what will happen, what would have, and why."""
    if version:
        typer.echo(f"simmel {__version__}")
        raise typer.Exit


def examples(name: Annotated[str | None, typer.Argument(help="Print this example's file.")] = None) -> None:
    """List the models that ship with Simmel, or print one."""
    from simmel.examples import description, example_path, example_paths

    if name is not None:
        typer.echo(example_path(name).read_bytes(), nl=False)
        return
    width = max(map(len, example_paths()))
    for listed in example_paths():
        typer.echo(f"{listed:{width}}  {description(listed)}")
    typer.echo("\nTry one with `simmel explain chain`, or copy it with `simmel examples chain > mine.toml`.")


_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Start": [examples, lab.lab],
    "Ask any model": [
        queries.predict,
        queries.infer,
        queries.counterfactual,
        queries.explain,
        planning.plan,
        queries.almost,
    ],
    "Objects": [
        scenes.simulate,
        towers.tower,
        towers.falls,
        towers.responsibility,
        planning.build,
        tools.solve,
        tools.ssup,
        tools.place,
        envisioning.envision,
    ],
    "Agents with bodies": [bodies.animate, bodies.intentions, bodies.efforts],
    "Causes and learning": [causes.effects, causes.reason, learning.learn, learning.probe, judging.contingency],
    "Process models": [
        process.decide,
        process.estimate_k,
        process.anticipate,
        process.weigh,
        process.economize,
        process.recall,
        judging.mutate,
        training.train,
    ],
    "Research": [designing.design, rendering.render, sweeping.sweep, fitting.respond, fitting.fit, studies.replicate],
    "Files": [converting.convert, converting.schema],
}
for heading, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=heading)(command)


def _narrowed(arguments: list[str]) -> typer.Typer:
    """The app with just the command that is named, if one is, since Typer builds every command on each call."""
    named = [one for one in app.registered_commands if one.callback and [_name(one.callback)] == arguments[:1]]
    narrowed = copy.copy(app)
    narrowed.registered_commands = named or app.registered_commands
    return narrowed


def _name(command: Callable[..., Any]) -> str:
    return command.__name__.replace("_", "-")


def main() -> None:
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor is there any use in collecting at the end
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    try:
        with stoppable():
            _narrowed(sys.argv[1:])(prog_name="simmel")
    except SimmelError as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory for this; use fewer samples or workers, or a smaller model")
    except OSError as error:
        sys.stdout = None  # if it is the output that failed, Python would try it again on leaving
        _fail(str(error))


def _fail(message: str) -> None:
    typer.echo(f"simmel: {message}", err=True)
    sys.exit(2)
