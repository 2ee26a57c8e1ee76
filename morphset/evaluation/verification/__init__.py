"""Scoring face matchers on mask matrices: the protocols of DFW, and a dataset's `verification` protocol."""
