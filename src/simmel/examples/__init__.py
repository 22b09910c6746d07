"""Models that ship with Simmel."""

import ast
import tomllib
from pathlib import Path

from simmel.core.errors import unknown
from simmel.core.model import Model
from simmel.loading import load


def example_paths() -> dict[str, Path]:
    """Each example's file, by name."""
    paths = [path for pattern in ("*.toml", "[!_]*.py") for path in Path(__file__).parent.glob(pattern)]
    return dict(sorted((path.stem.replace("_", "-"), path) for path in paths))


def experiment_paths() -> dict[str, Path]:
    """The same for the examples that are experiments, and not models."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("experiments/*.toml"))}


def example_path(name: str) -> Path:
    paths = example_paths()
    if name not in paths:
        raise unknown("example", name, paths)
    return paths[name]


def description(name: str) -> str:
    path = example_path(name)
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        return str(ast.get_docstring(ast.parse(text))).splitlines()[0]
    return str(tomllib.loads(text)["description"])


def example(name: str) -> Model:
    """Load a shipped model. `simmel examples` lists them."""
    return load(example_path(name))
