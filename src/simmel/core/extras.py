"""The packages that only some features need."""

from importlib.util import find_spec

from simmel.core.errors import SimmelError

EXTRAS = {
    "cluster": ["distributed"],
    "gym": ["gymnasium"],
    "neural": ["jax", "optax"],
    "rdata": ["rdata"],
    "video": ["av"],
}


def require(extra: str, purpose: str) -> None:
    """Refuse unless the extra is installed. The first command works wherever Simmel itself came from."""
    if not all(map(find_spec, EXTRAS[extra])):
        raise SimmelError(
            f"{purpose} needs the {extra} extra. Run: pip install {' '.join(EXTRAS[extra])} "
            f"(or, in Simmel's folder: pip install '.[{extra}]')"
        )
