"""The `[fit]` table of an experiment, which are also the arguments of `fit`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from simmel.core.errors import SimmelError, located
from simmel.core.schema import Section, validated
from simmel.research.experiment import Experiment, dotted
from simmel.research.responses.layout import Layout
from simmel.research.spaces import KEYS

LINK = "link."
"""How the name of a link's parameter starts."""
MAIN = "model"
"""What the model is called among its rivals."""

LinkName = Literal["linear", "matching", "power", "softmax", "majority", "sequential"]


class Account(Section):
    """A model with its free parameters, and the link from its numbers to responses. A rival says what differs."""

    free: dict[str, Any] = {}
    fixed: dict[str, Any] = {}
    link: LinkName | None = None
    question: dict[str, Any] = {}
    experiment: Any = None

    def parts(self, *, of_link: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        """The free and the fixed parameters, of the link or of the model. Fixing one takes it from the free."""
        fixed = {name: value for name, value in dotted(self.fixed).items() if name.startswith(LINK) == of_link}
        free = {name: own for name, own in dotted(self.free, KEYS).items() if name.startswith(LINK) == of_link}
        return {name: own for name, own in free.items() if name not in fixed}, fixed

    def of(self, experiment: Experiment) -> Experiment:
        if self.experiment is not None:
            own = self.experiment
            experiment = Experiment.load(experiment.folder / own if isinstance(own, str) else own)
        return experiment.varied(self.question, self.parts(of_link=False)[1])


class Settings(Layout):
    """docs/fitting.md describes each key."""

    responses: Any = None
    free: dict[str, Any] = {}
    fixed: dict[str, Any] = {}
    link: LinkName | None = None
    by: Literal["group", "person"] = "group"
    rivals: dict[str, Account] = {}
    folds: Annotated[int, Field(ge=0, le=1000)] = 5
    resamples: Annotated[int, Field(ge=0, le=100_000)] = 200
    resample: Literal["people", "items"] | None = None
    recover: Annotated[int, Field(ge=0, le=1000)] = 0

    @classmethod
    def of(cls, experiment: Experiment, given: Mapping[str, Any]) -> "Settings":
        """What is given replaces what the file says, but adds to its fixed parameters."""
        with located(experiment.source and f"{experiment.source}: fit"):
            filed = experiment.sections.get("fit", {})
            validated(cls, filed if isinstance(filed, Mapping) else {"fit": filed})
        content = dict(filed)
        if named := content.get("responses"):
            files = named if isinstance(named, list) else [named]
            content["responses"] = [experiment.folder / one if isinstance(one, str) else one for one in files]
        content |= {key: value for key, value in given.items() if value is not None}
        settings = validated(cls, content)
        fixed = _unless_free(filed.get("fixed", {}), settings.free if given.get("free") else {})
        return settings.model_copy(update={"fixed": fixed | dotted(given.get("fixed") or {})})._checked()

    def _checked(self) -> "Settings":
        for name in ("scale", "times"):
            if not (ends := getattr(self, name))[0] < ends[1]:
                raise SimmelError(f"{name}: must run upwards, not from {ends[0]:g} to {ends[1]:g}")
        for name, least in (("folds", 2), ("resamples", 20), ("recover", 3)):
            if 0 < getattr(self, name) < least:
                raise SimmelError(f"{name}: must be 0, for none, or at least {least}, not {getattr(self, name)}")
        if MAIN in self.rivals:
            raise SimmelError(f"rivals: {MAIN!r} is the name of the model itself")
        return self

    @property
    def account(self) -> Account:
        return Account(free=self.free, fixed=self.fixed, link=self.link)

    def rival(self, name: str, link: LinkName) -> Account:
        """It has the model's parameters, unless it is another experiment. The link's stay with the link."""
        own = self.rivals[name]

        def inherited(table: Mapping[str, Any]) -> dict[str, Any]:
            keeps = {True: own.link in (None, link), False: own.experiment is None}
            return {key: value for key, value in table.items() if keeps[key.startswith(LINK)]}

        free = inherited(dotted(self.free, KEYS)) | dotted(own.free, KEYS)
        fixed = _unless_free(inherited(dotted(self.fixed)), own.free) | dotted(own.fixed)
        return own.model_copy(update={"free": free, "fixed": fixed, "link": own.link or link})


def _unless_free(fixed: Mapping[str, Any], free: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in dotted(fixed).items() if name not in dotted(free, KEYS)}
