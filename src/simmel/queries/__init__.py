"""The questions that can be asked of any model, each written once against `simmel.core.model`."""
