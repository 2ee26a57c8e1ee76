"""Photo in, Face out: decoding, landmarks, matchers and the model store."""
