"""Scoring a demorpher: how well its two outputs for each morph restore the two people."""
