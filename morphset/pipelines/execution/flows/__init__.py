"""The Prefect flow of a build. It runs in a process of its own, with a private server unless one is named."""
