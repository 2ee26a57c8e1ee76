"""The detectors of the SOTAMD paper, and the face matcher alone. Each has a file; `base` is the interface."""
