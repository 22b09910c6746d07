import pytest

import simmel


@pytest.fixture(scope="session")
def causes():
    """Nine items, in which P(E) = 1 - 0.9 (1 - a P(A)) (1 - b P(B))."""
    variables = {"A": {"p": 0.5}, "B": {"p": 0.5}, "E": {"noisy_or": {"A": "a", "B": "b"}, "leak": 0.1}}
    net = {"kind": "net", "parameters": {"a": 0.8, "b": 0.3, "idle": 1}, "variables": variables}
    items = {f"clip{i}{j}": {"set": {"A.p": i / 2, "B.p": j / 2}} for i in range(3) for j in range(3)}
    return simmel.Experiment(model=net, items=items, question={"target": "E"})
