"""Drawing causal nets."""
