"""Names and random generators that depend on an identity, never on order, time or worker."""

import hashlib
import json

import numpy as np


def digest(*identity: object) -> str:
    """A SHA-256 hex digest of JSON-serialisable values."""
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()


def generator(*identity: object) -> np.random.Generator:
    return np.random.default_rng(int(digest(*identity)[:32], 16))
