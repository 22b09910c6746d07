"""Changes to a derivation, for Metropolis-Hastings.

Subtree regeneration draws one part afresh. Alone, it can hardly get from A to "A or B", which would mean drawing A
again. So a part can also be wrapped in a recursive rule, or unwrapped from one.
"""

import functools
import math
import random
from collections.abc import Callable

from simmel.induction.laws.grammars.grammar import Grammar, Sentence

_Proposal = tuple[Sentence, float]
"""The new sentence, and the log of its acceptance ratio apart from the likelihood."""
_Move = Callable[[Sentence, int, random.Random], _Proposal]
"""Changes a part that may be as deep as the number given."""


@functools.lru_cache(1 << 16)
def size(sentence: Sentence) -> int:
    return 1 + sum(map(size, sentence.parts))


def _height(sentence: Sentence) -> int:
    return 1 + max(map(_height, sentence.parts), default=0)


class Proposals:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._inner = [[at for at, hole in enumerate(rule.holes) if hole == rule.symbol] for rule in grammar.rules]
        self._wrappers: dict[str, list[tuple[int, int]]] = {rule.symbol: [] for rule in grammar.rules}
        for number, rule in enumerate(grammar.rules):
            self._wrappers[rule.symbol] += [(number, at) for at in self._inner[number]]
        self._moves: list[_Move] = [self._regenerated]
        self._moves += [self._wrapped, self._unwrapped] if any(self._inner) else []

    def propose(self, sentence: Sentence, generator: random.Random) -> _Proposal:
        """Change a part that is picked at random."""
        move, place = generator.choice(self._moves), generator.randrange(size(sentence))
        proposal, log_ratio = self._at(place, move, sentence, self._grammar.depth, generator)
        return proposal, log_ratio + math.log(size(sentence) / size(proposal))

    def _at(self, place: int, move: _Move, sentence: Sentence, depth: int, generator: random.Random) -> _Proposal:
        if not place:
            return move(sentence, depth, generator)
        parts, at, place = list(sentence.parts), 0, place - 1
        while place >= size(parts[at]):
            place, at = place - size(parts[at]), at + 1
        parts[at], log_ratio = self._at(place, move, parts[at], depth - 1, generator)
        return Sentence(sentence.rule, tuple(parts)), log_ratio

    def _regenerated(self, part: Sentence, depth: int, generator: random.Random) -> _Proposal:
        """The prior cancels against the proposal."""
        return self._grammar.draw(generator, self._grammar.rules[part.rule].symbol, depth), 0.0

    def _wrapped(self, part: Sentence, depth: int, generator: random.Random) -> _Proposal:
        grammar = self._grammar
        wrappers = self._wrappers[grammar.rules[part.rule].symbol]
        if not wrappers or _height(part) >= depth:
            return part, 0.0
        number, slot = generator.choice(wrappers)
        if number not in grammar.options(grammar.rules[number].symbol, depth):
            return part, 0.0
        holes = enumerate(grammar.rules[number].holes)
        parts = [part if at == slot else grammar.draw(generator, hole, depth - 1) for at, hole in holes]
        return Sentence(number, tuple(parts)), self._for_wrapping(number, depth)

    def _unwrapped(self, part: Sentence, depth: int, generator: random.Random) -> _Proposal:
        if not (slots := self._inner[part.rule]):
            return part, 0.0
        return part.parts[generator.choice(slots)], -self._for_wrapping(part.rule, depth)

    def _for_wrapping(self, number: int, depth: int) -> float:
        """The prior of the rule and of its other parts ending in time, over the chances of picking each move."""
        grammar, symbol = self._grammar, self._grammar.rules[number].symbol
        prior = grammar.options(symbol, depth)[number] / grammar.mass(symbol, depth - 1)
        return math.log(prior * len(self._wrappers[symbol]) / len(self._inner[number]))
