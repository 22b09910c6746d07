"""The kinds of theory. A file's `over` says what its hypotheses are."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import unknown
from simmel.core.model import Model

_THEORIES = {
    "graphs": ("simmel.induction.graphs.theory", "Theory"),
    "categories": ("simmel.induction.laws.categories.theory", "Theory"),
    "forces": ("simmel.induction.forces.theory", "Theory"),
    "laws": ("simmel.induction.laws.grammars.theory", "Theory"),
}
"""Each one's class, which takes the content and its path. It is imported only when such a theory is loaded."""
_WITH_ACTOR = ("simmel.induction.social.theory", "SocialTheory")


def theory(content: Mapping[str, Any], path: Path | None) -> Model:
    over = content.get("over", "graphs")
    if not isinstance(over, str) or over not in _THEORIES:
        raise unknown("over:", over, _THEORIES)
    module, name = _WITH_ACTOR if over == "graphs" and "actor" in content else _THEORIES[over]
    model: Model = getattr(importlib.import_module(module), name)(content, path)
    return model
