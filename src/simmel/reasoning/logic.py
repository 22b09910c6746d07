"""Mental logic: Braine and O'Brien's theory of "if", as Sloman and Lagnado (2005) extend it in section 8.1."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from simmel.reasoning.argument import Argument, Question
from simmel.reasoning.statements import Claim, Link, conjunction
from simmel.reasoning.verdicts import Verdict


class Step(NamedTuple):
    """A line of a proof."""

    conclusion: Claim
    rule: str
    grounds: tuple[Claim, ...] = ()


def mental_logic(argument: Argument, question: Question) -> Verdict:
    """Suppose the antecedent, and see what the rules derive. Doing and seeing are alike to it."""
    for link in argument.never_worded(causal=False):
        return Verdict("no prediction", f"it has no rule for a causal premise, such as '{link}'")
    for link in (link for link in argument.links if link.probability is not None):
        return Verdict("no prediction", f"it has no rule for a conditional that is only likely, such as '{link}'")
    if question.modal == "could":
        return Verdict("yes", "its rules can show that something would not hold, but never that it could not")
    given = [Step(each, "supposed") for each in question.supposed]
    given += [Step(fact, "stated") for fact in argument.facts_apart_from(question.supposed)]
    steps, asked = derive(given, argument.links), question.asked
    proofs = [_proof(side, steps) for side in (asked, ~asked) if side in steps]
    if len(proofs) == 1:
        return Verdict("yes" if asked in steps else "no", proofs[0])
    if proofs:
        return Verdict("open", f"nothing follows from a contradiction: {'; but '.join(proofs)}")
    return Verdict("open", f"nothing follows: no rule yields {asked} or its denial")


def derive(given: Iterable[Step], links: Sequence[Link]) -> dict[Claim, Step]:
    """All that follows by modus ponens and the contrapositive. A contradiction does not license everything else."""
    steps, inferences = {step.conclusion: step for step in given}, [s for link in links for s in _inferences(link)]
    while new := [s for s in inferences if s.conclusion not in steps and all(g in steps for g in s.grounds)]:
        steps |= {step.conclusion: step for step in reversed(new)}
    return steps


def _inferences(link: Link) -> Iterator[Step]:
    yield Step(link.consequent, "modus ponens", link.antecedents)
    for denied in link.antecedents:
        others = (each for each in link.antecedents if each != denied)
        yield Step(~denied, "contrapositive", (~link.consequent, *others))


def _proof(conclusion: Claim, steps: dict[Claim, Step]) -> str:
    needed = {conclusion}
    for step in reversed(steps.values()):
        if step.conclusion in needed:
            needed.update(step.grounds)
    return ", ".join(_line(step) for step in steps.values() if step.conclusion in needed)


def _line(step: Step) -> str:
    if not step.grounds:
        return f"{step.conclusion} ({step.rule})"
    return f"so {step.conclusion} ({step.rule}, from {conjunction(step.grounds)})"
