"""The command for qualitative models. Its docstring is the help text."""

import simmel
from simmel.cli.options import Do, File, Json, Plot, Remove, Target, intervention, open_model, show


def envision(
    file: File, target: Target = None, do: Do = None, remove: Remove = None, as_json: Json = False, plot: Plot = None
) -> None:
    """What could happen, when only the signs of things are known?"""
    done, model = intervention(do, remove, 0), open_model(file)
    show(lambda: simmel.envision(model, target, done), as_json, plot)
