"""Reviewing photos, pairs and morphs by eye: the page, and the decisions that come back from it."""
