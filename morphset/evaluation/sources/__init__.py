"""Where trials come from: our datasets and releases, and other people's sets."""
