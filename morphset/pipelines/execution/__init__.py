"""Where work runs: in this process, on a pool of workers, or as a Prefect flow."""
