"""Running other people's detectors with no network, none of the host's data, and limits on what they use."""
