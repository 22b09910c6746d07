"""Models that ship with Simmel."""

import tomllib
from pathlib import Path

from simmel.core.errors import unknown
from simmel.core.model import Model
from simmel.loading import load


def example_paths() -> dict[str, Path]:
    """Each example's file, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def example_path(name: str) -> Path:
    paths = example_paths()
    if name not in paths:
        raise unknown("example", name, paths)
    return paths[name]


def description(name: str) -> str:
    return str(tomllib.loads(example_path(name).read_text(encoding="utf-8"))["description"])


def example(name: str) -> Model:
    """Load a shipped model. `simmel examples` lists them."""
    return load(example_path(name))
