import numpy as np
import pytest
from sklearn.svm import SVC

from morphset.detectors.baselines.classifiers import Crc, Logistic, Svm

rng = np.random.default_rng(0)
MORPH = np.arange(80) >= 20
ROWS = rng.normal(size=(80, 6)) + MORPH[:, None]
UNSEEN = rng.normal(size=(10, 6))


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        ("rbf", {"kernel": "rbf"}),
        ("polynomial", {"kernel": "poly", "coef0": 1}),
        ("linear", {"kernel": "poly", "degree": 1}),
    ],
)
def test_the_svm_decides_as_scikit_learns(kernel, reference):
    ours = Svm(kernel)
    ours.fit(ROWS, MORPH)
    mean, spread = ours.state["mean"], ours.state["spread"]
    theirs = SVC(class_weight="balanced", gamma="auto", **reference).fit((ROWS - mean) / spread, MORPH)
    np.testing.assert_allclose(ours.decide(UNSEEN), theirs.decision_function((UNSEEN - mean) / spread), atol=1e-2)


def test_the_crc_equals_ridge_regression_on_the_training_rows():
    ours = Crc()
    ours.fit(ROWS, MORPH)
    class_sizes = np.where(MORPH, MORPH.sum(), (~MORPH).sum())
    atoms = ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True) / np.sqrt(class_sizes)[:, None]
    row = UNSEEN[0] / np.linalg.norm(UNSEEN[0])
    weights = np.linalg.solve(atoms @ atoms.T + Crc.RIDGE * np.eye(len(atoms)), atoms @ row)
    of_morphs = np.linalg.norm(row - weights[MORPH] @ atoms[MORPH])
    of_bona_fide = np.linalg.norm(row - weights[~MORPH] @ atoms[~MORPH])
    assert ours.decide(UNSEEN[:1])[0] == pytest.approx(of_bona_fide - of_morphs, abs=1e-5)


def test_a_threshold_lies_between_classes_of_unequal_size():
    threshold = Logistic()
    threshold.fit(MORPH[:, None] * 2.0, MORPH)
    assert threshold.decide(np.array([[1.0]]))[0] == pytest.approx(0, abs=0.01)
