"""PyTorch networks, from the `neural` extra. Only `presets` imports without it."""
