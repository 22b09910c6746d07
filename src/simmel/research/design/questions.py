"""A design's stimuli as questions with the model's answers, for testing other systems."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from simmel.core.interventions import Intervention
from simmel.research.design.candidates import Candidate


def questions(item: str, candidate: Candidate, content: Mapping[str, Any] | None) -> Iterator[dict[str, Any]]:
    """One for each measure. `answer` is the likeliest value or the highest option; a lone number has none."""
    for name, measure in candidate.design.measures.items():
        facts, options = candidate.answer(name).to_dict(), candidate.options(name)
        shares = None if "read" in measure else facts.get("distribution")
        choices = shares or (options if len(options) > 1 else {})
        best = [choice for choice, value in choices.items() if value == max(choices.values())]
        yield {
            "format": 1,
            "id": f"{item}/{name}",
            "item": item,
            "prompt": measure.get("ask") or _prompt(facts),
            "question": {key: value for key, value in measure.items() if key != "ask"},
            "answer": best[0] if len(best) == 1 else None,
            "values": choices or {measure.get("read", "value"): next(iter(options.values()))},
            "labelled_by": f"a model, with Simmel {facts['version']}",
            **{key: facts.get(key) for key in ("method", "samples", "seed", "standard_error")},
            "stimulus": json.loads(json.dumps(content, default=str)),
        }


def _prompt(facts: Mapping[str, Any]) -> str:
    done, target = Intervention(**facts.get("intervention", {})), facts.get("target") or "what is hidden"
    return {
        "predict": f"What will be the value of {target}{f', after {done}' if done else ''}?",
        "counterfactual": f"What would have been the value of {target}, under {done}?",
        "explain": f"What caused {target} to come out as it did?",
    }.get(facts["query"], f"What is {target}, given what was seen?")
