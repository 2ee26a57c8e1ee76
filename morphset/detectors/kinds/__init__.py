"""The kinds of detector: baselines, objects of the calling program, and programs in a process of their own."""
