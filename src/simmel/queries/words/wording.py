"""The answer of `explain` in words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import Estimate
from simmel.core.interventions import Names, names
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.queries.accounts.inquiry import Inquiry
from simmel.queries.asking import footer, provenance
from simmel.queries.prediction import Question
from simmel.queries.words.meanings import FAMILIAR, WORDS, Conversation, Role
from simmel.queries.words.roles import General, Roles
from simmel.queries.words.sentences import clause, event_of, listing, plainly

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_IDLE = "made no difference"
_SURE, _UNTRUE = 0.95, 0.05
_STRENGTHS = ("caused", "prevented", "enabled", "helped", "almost", "affected", _IDLE)
"""The order in which a sentence mentions them."""


@dataclass(frozen=True, repr=False)
class Wording(Report):
    """What a speaker would say of each candidate. `answer["A"]["word"]` is one word, and `sentence` says it all."""

    question: Question
    outcome: str
    roles: Mapping[str, Role]
    errors: Mapping[str, float]
    choices: Mapping[str, Mapping[str, float]]
    """Candidate -> word -> the probability that the speaker chooses it."""
    doubtful: Sequence[str]
    """The candidates that, for all the evidence says, may not have been there."""
    general: Mapping[str, General]
    alternatives_to: Mapping[str, Sequence[str]]
    estimates: Sequence[Estimate]

    @classmethod
    def of(cls, inquiry: Inquiry, vocabulary: Names | None) -> Self:
        words = WORDS if vocabulary is None else names("vocabulary", vocabulary)
        Conversation(FAMILIAR, words)
        finder, roles = Roles(inquiry), {}
        with progress("Judging", len(finder.candidates)) as advance:
            for cause in finder.candidates:
                roles[cause] = finder.role(cause)
                advance(1)
        return cls(
            inquiry.question,
            finder.outcome,
            roles,
            {cause: max(found.error for found in finder.aspects(cause).values()) for cause in roles},
            {cause: _choices(cause, role, words) for cause, role in roles.items()},
            [cause for cause in roles if finder.presence(cause) < _SURE],
            {cause: finder.general(cause) for cause in roles},
            {cause: finder.alternatives(cause) for cause in roles},
            inquiry.estimates,
        )

    @property
    def words(self) -> dict[str, str]:
        return {cause: max(choice, key=choice.__getitem__) for cause, choice in self.choices.items()}

    @property
    def background(self) -> list[str]:
        """The candidates that the outcome needed, but that were just there while something else acted."""
        needed = {cause: role for cause, role in self.roles.items() if role.whether > 0.5}
        still = [cause for cause, role in needed.items() if role.active < 0.5]
        return still if len(still) < len(needed) else []

    @property
    def the_cause(self) -> str | None:
        """The one candidate that is said to have caused or prevented the outcome, if only one is."""
        main = [c for c, word in self.words.items() if word in ("caused", "prevented") and c not in self.background]
        return main[0] if len(main) == 1 else None

    @property
    def sentence(self) -> str:
        """The particular claim: about this occasion."""
        words, background, groups = self.words, self.background, defaultdict[tuple[str, bool], list[str]](list)
        for cause in sorted(words, key=lambda cause: _STRENGTHS.index(words[cause])):
            if cause not in background:
                groups[words[cause], self._is_hedged(cause)].append(cause)
        parts = list(map(self._clause, groups.values()))
        if background:
            noun = "were background conditions" if background[1:] else "was a background condition"
            parts.append(f"{listing(background)} {noun}")
        return "; ".join(parts) + "."

    @property
    def _event(self) -> tuple[str, str]:
        return plainly(self.question.target, self.outcome)

    def _is_hedged(self, cause: str) -> bool:
        return cause in self.doubtful and self.words[cause] != _IDLE

    def _clause(self, causes: list[str]) -> str:
        """Of candidates that get the same words."""
        subject = listing(causes) + " may have" * self._is_hedged(causes[0])
        return clause(subject, self.words[causes[0]], *self._event)

    def generally(self, cause: str) -> str:
        """The general claim: about the occasions that the model allows, with nothing seen."""
        if cause not in self.general:
            raise unknown("candidate", cause, self.general)
        general, event = self.general[cause], event_of(*self._event)
        present, removed = self._chances(cause)
        direction = -general.direction if self._event[1] == "false" else general.direction
        claim = {
            1: f"makes {event} more likely",
            -1: f"makes {event} less likely",
            0: f"has no clear effect on {event}",
        }
        return f"In general, {cause} {claim[direction]} ({present:.2f} with it, {removed:.2f} without)."

    def _chances(self, cause: str) -> list[float]:
        return [1 - chance.value if self._event[1] == "false" else chance.value for chance in self.general[cause]]

    @property
    def causes(self) -> dict[str, dict[str, Any]]:
        return {
            cause: {
                **role._asdict(),
                "word": self.words[cause],
                "words": dict(self.choices[cause]),
                "sentence": self._clause([cause]) + ".",
                "general": dict(zip(("with", "without"), self._chances(cause), strict=True)),
                "general_sentence": self.generally(cause),
            }
            for cause, role in self.roles.items()
        }

    def __getitem__(self, candidate: str) -> dict[str, Any]:
        if candidate not in self.roles:
            raise unknown("candidate", candidate, self.roles)
        return self.causes[candidate]

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: value for key, value in self.question.to_dict().items() if key != "intervention"},
            **{key: getattr(self, key) for key in ("outcome", "sentence", "the_cause", "background", "causes")},
            "alternatives_to": {cause: list(others) for cause, others in self.alternatives_to.items()},
            "standard_error": max(self.errors.values()),
            **provenance(self.estimates, self.question.sampling, self.question.definition),
        }

    def sheet(self) -> Sheet:
        facts, shown = self.to_dict(), Role._fields[:-1]
        rows = [
            [cause, row["word"], f"{row['words'][row['word']]:.2f}", *(f"{row[name]:.2f}" for name in shown)]
            for cause, row in self.causes.items()
        ]
        error = [f"Standard errors of the aspects are at most {facts['standard_error']:.2g}."] * bool(facts["samples"])
        notes = [*map(self.generally, self.roles), *error, footer(facts)]
        return Sheet(self.sentence, ["candidate", "word", "chosen", *shown], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.queries.words import words_figure

        return words_figure(self.sentence, self.choices)


def _choices(cause: str, role: Role, words: Sequence[str]) -> dict[str, float]:
    """The listener has the familiar cases in mind, and this one. So other candidates do not change its words."""
    talk = Conversation([role, *FAMILIAR], words)
    if talk.truths[0].max() < _UNTRUE:
        usual = WORDS[Conversation(talk.cases).speaker()[0].argmax()]
        raise SimmelError(f"vocabulary: none of its words is true of {cause}; add {usual!r}")
    return dict(zip(words, talk.speaker()[0].tolist(), strict=True))
