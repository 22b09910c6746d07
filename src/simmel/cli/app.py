"""The command line's entry point."""

import sys
from typing import Annotated

import typer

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
from simmel.core.errors import SimmelError
from simmel.core.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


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
        typer.echo(example_path(name).read_text(encoding="utf-8"), nl=False)
        return
    width = max(map(len, example_paths()))
    for listed in example_paths():
        typer.echo(f"{listed:{width}}  {description(listed)}")
    typer.echo("\nTry one with `simmel explain chain`, or copy it with `simmel examples chain > mine.toml`.")


for command in (
    queries.predict,
    queries.infer,
    queries.counterfactual,
    queries.explain,
    planning.plan,
    learning.learn,
    learning.probe,
    judging.contingency,
    judging.mutate,
    queries.almost,
    causes.effects,
    causes.reason,
    envisioning.envision,
    scenes.simulate,
    designing.design,
    rendering.render,
    sweeping.sweep,
    bodies.animate,
    bodies.intentions,
    bodies.efforts,
    tools.solve,
    tools.ssup,
    tools.place,
    towers.tower,
    planning.build,
    towers.falls,
    towers.responsibility,
    training.train,
    process.decide,
    process.estimate_k,
    process.anticipate,
    process.weigh,
    process.recall,
    fitting.fit,
    fitting.respond,
    converting.convert,
    converting.schema,
    lab.lab,
    examples,
):
    app.command()(command)
app.command()(studies.replicate)


def main() -> None:
    try:
        app(prog_name="simmel")
    except SimmelError as error:
        typer.echo(f"simmel: {error}", err=True)
        sys.exit(2)
