"""Which stimuli should the experiment show?"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief, located
from simmel.core.files import StrPath
from simmel.core.model import Sampling
from simmel.core.schema import validated
from simmel.loading import read_content
from simmel.queries.asking import SAMPLES
from simmel.research.design.answer import Designed, check_empty
from simmel.research.design.description import Description
from simmel.research.design.family import Family
from simmel.research.design.search import Search


def design(
    source: StrPath | Mapping[str, Any],
    out: StrPath | None = None,
    *,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Designed:
    """Search a family of models for stimuli that meet a design's conditions.

    Args:
        source: a design's file, or a mapping with the same content, whose `model` may then be a model.
        out: a new folder for the stimuli, their table and their questions.
        samples, seed, workers: as for `predict`.
    """
    sampling, is_file = Sampling.checked(samples, seed, workers), isinstance(source, str | os.PathLike)
    if not is_file and not isinstance(source, Mapping):
        raise SimmelError(f"expected a design's file or a mapping, not {brief(source)}")
    if out is not None:
        check_empty(Path(out))
    with located(str(source) if is_file else None):
        content = source if isinstance(source, Mapping) else read_content(Path(source))
        if not isinstance(content, Mapping) or content.get("kind", "design") != "design":
            raise SimmelError('is not a design, whose file says kind = "design" and names its model')
        description = validated(Description, content)
        family = Family(description, Path(str(source)).parent if is_file else Path())
        groups = (search := Search(description, family, sampling)).run()
        digits = max(2, len(str(len(groups))))
        chosen = {
            f"item{number:0{digits}}{letter * (len(group) > 1)}": candidate
            for number, group in enumerate(groups, start=1)
            for letter, candidate in zip("ab", group, strict=False)
        }
        for candidate in chosen.values():
            candidate.numbers()
    found = Designed(chosen, family, search, sampling)
    if out is not None:
        found.save(out)
    return found
