"""Printer and scanner simulation, and sheets for real printers."""
