"""Argument parsing and printing. Commands import their work when they run, so --help stays instant."""
