"""Retouching, ICAO geometry and chip encoding."""
