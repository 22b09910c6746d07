"""What do number words mean? Learners know "one", then "two", then "three", and at last find how counting works.

A hypothesis is a small program from a set to a word. It may have one of the first three words for sets of one, two or
three, which can be told at a glance. For any other set it either has none, or takes one thing away, asks itself, and
says the next word in the counting list. Gerstenberg and Tenenbaum (2017) credit the idea to Piantadosi, Tenenbaum and
Goodman (2012). These programs and their priors are Simmel's own, and were chosen to show the stages.

Try: simmel infer number-words --target knower --do heard=30
"""

import math

from simmel.programs.world import World

target = "knower"
WORDS, GLANCE = range(1, 11), range(1, 4)
SIZES = {size: size**-2 / sum(other**-2 for other in WORDS) for size in WORDS}
"""How often a set of each size is talked about."""


def word_for(size: int, known: dict[int, int], recurses: bool) -> int:
    """Its place in the counting list, or 0 for none."""
    if known.get(size) or not recurses or size == 1:
        return known.get(size, 0)
    fewer = word_for(size - 1, known, recurses)
    return fewer + 1 if 0 < fewer < WORDS[-1] else 0


def model(world: World, heard: float = 10, right: float = 0.75, rule: float = 0.003, recursion: float = 1e-20) -> None:
    """The data are the expected ones: `heard` uses of a word, of which some are `right` and the rest at random."""
    options = {0: 1 - rule} | dict.fromkeys(GLANCE, rule / len(GLANCE))
    known = {size: world.choice(("word", size), options) for size in GLANCE}
    recurses = world.flip("recurses", recursion)
    said = {size: word_for(size, known, recurses) for size in WORDS}

    def chance(word: int, meant: int) -> float:
        return right * (word == meant) + (1 - right) / len(WORDS) if meant else 1 / len(WORDS)

    fit = sum(p * chance(word, n) * math.log(chance(word, said[n])) for n, p in SIZES.items() for word in WORDS)
    world.factor("usage", heard * fit)
    level = next((size - 1 for size in WORDS if said[size] != size), len(WORDS))
    world.define("knower", ("none", "one", "two", "three", "counting")[min(level, 4)])
