"""The versions of the database, which `host serve` applies when it starts."""
