"""Putting attempts to a detector, one at a time on each core."""
