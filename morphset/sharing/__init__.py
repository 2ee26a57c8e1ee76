"""Sealed releases, exports, and the journal of all that has left a dataset."""
