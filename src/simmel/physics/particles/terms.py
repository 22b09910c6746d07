"""What an expression can ask about a liquid."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.expressions import Expression, Term
from simmel.physics.format.description import Description
from simmel.physics.outcomes.terms import Ending, Outcomes
from simmel.physics.particles.description import LiquidDescription
from simmel.physics.particles.gauges import PROPERTIES, Gauge

_OWN = {"share": "region", "poured": "region", "pour_time": "region", "pour_angle": "region"}
_SECOND = _OWN | {"touched": "body", "time_touched": "body", "entered": "region", "time_entered": "region"}
"""Each function of a liquid, and what its other argument is. A container counts as a region."""
_WHETHER = {"poured": "pour_time", "touched": "time_touched", "entered": "time_entered"}


class LiquidOutcomes(Outcomes):
    """A scene's terms, and those about its liquids."""

    def __init__(self, description: Description) -> None:
        self._scene = cast(LiquidDescription, description)
        super().__init__(description)

    def _is_own(self, term: Term) -> bool:
        if term.arguments is None:
            return term.name in self._scene.liquids and term.attribute is not None
        wet = any(name in self._scene.liquids for name in term.arguments)
        return term.name in _OWN or (wet and term.name not in ("present", "distance"))

    def _pair(self, term: Term) -> list[str]:
        """Touching goes both ways."""
        pair = list(map(str, term.arguments or ()))
        return sorted(pair, key=lambda name: name not in self._scene.liquids) if "touched" in term.name else pair

    def _value(self, end: Ending, known: Mapping[str, Any], term: Term) -> Any:
        if not self._is_own(term):
            return super()._value(end, known, term)
        if term.attribute:
            return end.body(term.name, term.attribute)
        film: Any = end
        values = film.row(film.world.gauge_row(Gauge(_WHETHER.get(term.name, term.name), *self._pair(term))))
        return np.isfinite(values) if term.name in _WHETHER else values

    def _pairs(self, term: Term) -> list[tuple[str, str]]:
        return [] if self._is_own(term) else super()._pairs(term)

    def _group(self, term: Term) -> list[str]:
        if not (group := super()._group(term)):
            raise SimmelError(f"{term} counts movable bodies, of which there are none; try share(liquid, region)")
        return group

    def unnamed_in(self, expression: Expression) -> list[str]:
        """Liquids are among them, so that where one ends up is a detail of the outcome."""
        return super().unnamed_in(expression) + [n for n in self.things_in(expression) if n in self._scene.liquids]

    def _check(self, term: Term) -> None:
        scene = self._scene
        if not self._is_own(term):
            super()._check(term)
        elif term.arguments is None:
            if term.attribute not in PROPERTIES:
                raise unknown(f"property of {term.name}:", term.attribute, PROPERTIES)
        elif term.name not in _SECOND:
            raise unknown("function of a liquid", term.name, [*_SECOND, "present", "distance"])
        elif len(term.arguments) != 2:
            raise SimmelError(f"{brief(str(term))} should be {term.name}(liquid, {_SECOND[term.name]})")
        else:
            valid = {"liquid": scene.substances, "body": [*scene.bodies], "region": [*scene.regions, *self._containers]}
            for name, role in zip(self._pair(term), ("liquid", _SECOND[term.name]), strict=True):
                if name not in valid[role]:
                    raise unknown(role, name, valid[role])
