"""Reading score files, and matching their rows to tasks."""
