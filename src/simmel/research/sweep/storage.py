"""Where a sweep's results are kept: in a journal while it runs, and then in one Parquet file."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from simmel.core.errors import SimmelError
from simmel.core.files import replacing

Result = Mapping[str, float] | str
"""A run's numbers, or the reason that it has none."""

FORMAT = 1


class Store:
    """The journal is JSON Lines: the facts of the sweep, and then a line for each run, by its number."""

    def __init__(self, path: Path, facts: Mapping[str, Any]) -> None:
        self.path, self.journal = path, path.with_name(f"{path.name}.journal")
        self._facts = {"format": FORMAT, **facts}

    def finished(self) -> pd.DataFrame | None:
        if not self.path.exists():
            return None
        try:
            table = pd.read_parquet(self.path)
        except (OSError, ValueError):
            table = pd.DataFrame()
        self._insist(table.attrs, self.path)
        with suppress(OSError):
            self.journal.unlink()  # left by a kill at the very end
        return table

    def done(self) -> dict[int, Result]:
        """A line that a kill or a full disk cut short is run again."""
        with self._writing():
            first, *lines = (self.journal.read_bytes() if self.journal.exists() else b"").split(b"\n")
        if not first:
            with replacing(self.journal) as draft:
                draft.write_text(json.dumps(self._facts) + "\n", encoding="utf-8")
            return {}
        self._insist(_parsed(first) or {}, self.journal)
        return dict(filter(None, map(_parsed, lines)))

    def add(self, results: Mapping[int, Result]) -> None:
        text = "".join(f"\n{json.dumps(entry)}" for entry in results.items())
        with self._writing(), self.journal.open("a", encoding="utf-8") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())

    def finish(self, table: pd.DataFrame) -> None:
        table.attrs = dict[Any, Any](self._facts)
        with replacing(self.path) as draft:
            table.to_parquet(draft, index=False)
        self.journal.unlink(missing_ok=True)

    def _insist(self, facts: Any, path: Path) -> None:
        """A file is held to the facts that it states, and it must state its inputs."""
        if not isinstance(facts, Mapping) or "inputs" not in facts or {**self._facts, **facts} != self._facts:
            raise SimmelError(
                f"{path} is not from these stimuli and programs, this question, these values, samples and seed, "
                "and this version of Simmel. Name another file, or delete that one"
                + ". To read it as it is, use pandas.read_parquet"
                * (path == self.path)
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SimmelError(f"cannot use {self.journal}: {error.strerror}. What is done so far is kept") from None


def _parsed(line: bytes) -> Any:
    with suppress(ValueError):
        return json.loads(line)
