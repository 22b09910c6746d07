"""Every law of a grammar, with sentences that mean the same merged.

A meaning is a sentence's value in every case. Meanings are built from the meanings of their parts, depth by depth, so
the work grows with the number of meanings and not with the far larger number of sentences.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.induction.laws.features import Indices, Reals
from simmel.induction.laws.grammars.description import Space
from simmel.induction.laws.grammars.grammar import Grammar, Sentence

_MOST_COMBINATIONS, _MOST_WORK = 1_500_000, 400_000_000
"""Of parts, over the whole grammar; and of those times the cases."""
_MOST_MEANINGS, MOST_CELLS = 50_000, 50_000_000
"""Of one symbol; and of those times the cases."""
_CHUNK = 2_000_000


class TooManyError(SimmelError):
    def __init__(self) -> None:
        super().__init__("method: this grammar has too many laws to list; lower depth, or use mcmc")


class Laws(NamedTuple):
    """Distinct laws: the likeliest sentence for each, and the results that it allows in each situation."""

    sentences: Sequence[Sentence]
    allowed: NDArray[np.bool_]


@dataclass
class _Meaning:
    values: Values
    mentions: int
    mass: float
    best: float
    sentence: Sentence


def _merge(found: dict[Any, _Meaning], key: Any, meaning: _Meaning) -> None:
    known = found.setdefault(key, meaning)
    if known is not meaning:
        known.mass += meaning.mass
        if meaning.best > known.best:
            known.best, known.sentence = meaning.best, meaning.sentence


def all_laws(grammar: Grammar, space: Space) -> tuple[Laws, Reals]:
    """The laws, and the prior of each."""
    found: dict[bytes, _Meaning] = {}
    for one in _Lister(grammar, space).meanings(grammar.start, grammar.depth):
        allowed = space.allowed(one.values, one.mentions)
        _merge(found, np.packbits(allowed).tobytes(), _Meaning(allowed, 0, one.mass, one.best, one.sentence))
    prior = np.array([law.mass for law in found.values()])
    laws = Laws([law.sentence for law in found.values()], np.array([law.values for law in found.values()]))
    return laws, prior / prior.sum()


class _Lister:
    def __init__(self, grammar: Grammar, space: Space) -> None:
        self._grammar, self._space, self._combinations = grammar, space, 0
        self.meanings = functools.cache(self._meanings)

    def _meanings(self, symbol: str, depth: int) -> list[_Meaning]:
        rules = self._grammar.options(symbol, depth)
        parts = {rule: [self.meanings(hole, depth - 1) for hole in self._grammar.rules[rule].holes] for rule in rules}
        self._combinations += sum(math.prod(map(len, choices)) for choices in parts.values())
        if self._combinations > min(_MOST_COMBINATIONS, _MOST_WORK / self._space.cases):
            raise TooManyError
        found: dict[Any, _Meaning] = {}
        for rule, choices in parts.items():
            for key, meaning in self._combined(rule, choices):
                _merge(found, key, meaning)
                if len(found) > min(_MOST_MEANINGS, MOST_CELLS / self._space.cases):
                    raise TooManyError
        return list(found.values())

    def _combined(self, number: int, choices: list[list[_Meaning]]) -> Iterable[tuple[Any, _Meaning]]:
        """One rule with every choice of parts, many at a time."""
        rule, space = self._grammar.rules[number], self._space
        stacks = [np.array(np.broadcast_arrays(*(part.values for part in parts))) for parts in choices]
        facts = [np.array([(part.mass, part.best, part.mentions) for part in parts]).T for parts in choices]
        counts, step = [len(parts) for parts in choices], max(1, _CHUNK // space.cases)
        for start in range(0, total := math.prod(counts), step):
            picks = np.unravel_index(np.arange(start, min(start + step, total)), [*counts, 1])
            values = rule.evaluate([stack[pick] for stack, pick in zip(stacks, picks, strict=False)], space.lookup)
            values = values.reshape((1,) * (1 + len(space.shape) - values.ndim) + values.shape)
            masses, mentions = (
                np.full((2, len(picks[0])), rule.probability),
                np.full(len(picks[0]), space.mentions(rule.terms)),
            )
            for fact, pick in zip(facts, picks, strict=False):
                masses, mentions = masses * fact[:2, pick], mentions | fact[2, pick].astype(int)
            for key, row, mass in self._distinct(values, mentions, masses):
                sentence = Sentence(
                    number, tuple(parts[pick[row]].sentence for parts, pick in zip(choices, picks, strict=False))
                )
                yield key, _Meaning(values[row].copy(), int(mentions[row]), mass, masses[1, row], sentence)

    def _distinct(self, values: Values, mentions: Indices, masses: Reals) -> Iterable[tuple[Any, int, float]]:
        """For each meaning among the rows: a key, its likeliest row, and the mass of all its rows."""
        flat = np.broadcast_to(values, (len(values), *self._space.shape)).reshape(len(values), -1)
        packed = np.packbits(flat, axis=1) if flat.dtype == bool else np.ascontiguousarray(flat).view(np.uint8)
        packed = np.hstack([packed, mentions.astype(np.int64)[:, None].view(np.uint8)])
        order = np.argsort(-masses[1], kind="stable")
        keys = np.ascontiguousarray(packed[order]).view(f"V{packed.shape[1]}").ravel()
        keys, first, which = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(which, masses[0, order]).tolist()
        return zip([(flat.dtype, key) for key in keys.tolist()], order[first].tolist(), totals, strict=True)


class Evaluator:
    """The meanings of single sentences, for a search that cannot list them all."""

    def __init__(self, grammar: Grammar, space: Space) -> None:
        self._grammar, self._space = grammar, space
        self._mentions = [space.mentions(rule.terms) for rule in grammar.rules]
        self.meaning = functools.lru_cache(min(_MOST_MEANINGS, MOST_CELLS // space.cases // 4))(self._meaning)

    def _meaning(self, sentence: Sentence) -> tuple[Values, int]:
        parts, mentions = [self.meaning(part) for part in sentence.parts], self._mentions[sentence.rule]
        for _, more in parts:
            mentions |= more
        return self._grammar.rules[sentence.rule].evaluate(
            [values for values, _ in parts], self._space.lookup
        ), mentions

    def allowed(self, sentence: Sentence) -> NDArray[np.bool_]:
        return self._space.allowed(*self.meaning(sentence))

    def merged(self, sentences: Sequence[Sentence]) -> tuple[Laws, list[int]]:
        """The distinct laws among the sentences, and which of them each is."""
        found: dict[bytes, tuple[int, Sentence]] = {}
        places = {}
        for sentence in sorted(dict.fromkeys(sentences), key=self._grammar.log_prior, reverse=True):
            key = np.packbits(self.allowed(sentence)).tobytes()
            places[sentence] = found.setdefault(key, (len(found), sentence))[0]
            if len(found) * self._space.cases > 10 * MOST_CELLS:
                raise SimmelError("samples: too many different laws were drawn to keep; draw fewer")
        best = [sentence for _, sentence in found.values()]
        return Laws(best, np.array([self.allowed(sentence) for sentence in best])), [places[one] for one in sentences]
