"""One run of `evaluate`: several detectors and score files, on several protocols of several sets."""
