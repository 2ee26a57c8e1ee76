"""Running a face matcher on every pair of a mask matrix."""

import numpy as np

from morphset.detectors.baselines.features.embeddings import embedding_feature, find_matcher
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.evaluation.verification.systems import FAILED, System
from morphset.faces.matchers import get_matcher
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.paths import find_file
from morphset.support.progress import Report


def run_matcher(name: str, given: str, data: TrialSet, matrix: MaskMatrix, report: Report) -> System:
    """`given` is the matcher's own name. An image in which no face is found fails all its comparisons."""
    key = find_matcher(given, data.root if data.origin == "dataset" else None)
    paths = list(dict.fromkeys([*matrix.rows, *matrix.columns]))
    files = [find_file(data.root, path) if data.origin == "foreign" else data.file(path) for path in paths]
    if missing := [file for file in files if not file.is_file()]:
        raise MorphsetError(f"There is no file {missing[0]}")
    with FeatureStore(report) as features:
        embeddings = dict(zip(paths, features.of_images(embedding_feature(key), files), strict=True))
    rows = [place for place, path in enumerate(matrix.rows) if embeddings[path] is not None]
    columns = [place for place, path in enumerate(matrix.columns) if embeddings[path] is not None]
    if not rows or not columns:
        raise MorphsetError(f"{name} found no faces to compare in {data.root}.")
    matcher = get_matcher(key)
    scores = np.full(matrix.codes.shape, FAILED, np.float32)
    scores[np.ix_(rows, columns)] = matcher.score_all(
        np.array([embeddings[matrix.rows[place]] for place in rows]),
        np.array([embeddings[matrix.columns[place]] for place in columns]),
    )
    return System(name, scores, matcher.is_similarity)
