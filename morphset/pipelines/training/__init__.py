"""The stream of fresh morphs for a training loop."""
