"""One file for each layout in which a set can be stored."""
