"""Morph detectors: our baselines, their training, and running users' own."""
