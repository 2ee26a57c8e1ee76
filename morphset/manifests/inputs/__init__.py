"""Reading users' tables and folders of photos."""
