import numpy as np
import pytest

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.fade import paper_score
from morphset.detectors.baselines.registry import new_baseline
from morphset.faces.decode import read_image
from morphset.faces.matchers import embed_image
from tests.helpers import photo


def test_the_fixed_score_is_the_papers_equation():
    distances = np.array([0.1, 0.3699, 0.4132, 0.4565, 0.5017, 0.5469, 0.9])
    assert paper_score(distances) == pytest.approx([0, 0, 0.25, 0.5, 0.75, 1, 1])


def test_taking_a_photo_out_of_itself_leaves_the_same_person(features):
    assert new_baseline("fade:fixed").score([Attempt(photo(1), photo(1))], features).tolist() == [0]


def test_demorphing_moves_a_morph_away_from_the_probe(trials, features):
    test = trials("identity", "test", differential=True)
    morphs = [Attempt(*test.files(trial)) for trial in test.tasks if trial.is_attack][::4]
    demorphed = np.ravel(new_baseline("fade").vectors(morphs, features))
    for attempt, after in zip(morphs, demorphed, strict=True):
        image, live = (embed_image(read_image(file), ["dlib"])["dlib"] for file in attempt.files)
        assert after > np.linalg.norm(image - live)
