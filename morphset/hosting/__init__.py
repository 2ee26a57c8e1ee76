"""Hosting a benchmark: a web site for entrants, and engines that run their entries on sealed data."""
