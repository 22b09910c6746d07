"""The scene model kind: noisy physics."""
