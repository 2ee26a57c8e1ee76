"""Who is morphed with whom, and which split each person joins."""
