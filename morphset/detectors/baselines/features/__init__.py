"""What the baselines measure in an image, and how it is computed once."""
