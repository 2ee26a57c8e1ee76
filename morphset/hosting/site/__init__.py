"""The web site holds accounts, entries and results. It never holds a key, a test image or a label."""
