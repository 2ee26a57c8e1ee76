"""Checking the form of an entrant's scores against a release of a verification set, without its key."""

from pathlib import Path

import numpy as np

from morphset.evaluation.verification.systems import read_system
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.release import read_public_list, read_release
from morphset.support.errors import MorphsetError


def check_matrix(release: Path, file: Path, columns: GivenColumns = None) -> str:
    """Which pairs count is secret, so every pair of images needs a score."""
    images = [trial.image for trial in read_public_list(release, read_release(release).protocols[0])]
    layout = MaskMatrix(images, images, np.zeros((len(images), len(images)), np.uint8), people=[])
    system = read_system(file, file.stem, layout, columns)
    unanswered = np.isnan(system.scores)
    if missing := int(np.triu(unanswered & unanswered.T, 1).sum()):
        raise MorphsetError(f"{file} has no score for {missing:,} pairs of the release's {len(images):,} images.")
    return system.reading
