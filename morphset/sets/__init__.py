"""Sets of trials, whoever made them: our datasets and releases, and other people's tables and folders."""
