"""Writing the protocols of a set that someone else made, and sealing its test."""
