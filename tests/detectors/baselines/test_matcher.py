import numpy as np
import pytest

from morphset.detectors.baselines.matcher import accepted_by_gate
from morphset.faces.decode import read_image
from morphset.faces.matchers import embed_image, get_matcher
from morphset.manifests.matchers import london_thresholds
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from tests.detectors.helpers import run_detector
from tests.helpers import photo, probe


@pytest.mark.parametrize(("detector", "name"), [("matcher", "sface"), ("matcher:dlib", "dlib")])
def test_it_orders_and_accepts_attempts_as_the_matcher_does(detector, name, tmp_path):
    tasks = [Trial(f"{a}-{b}", str(photo(a)), str(probe(b))) for a in (1, 2, 3) for b in (1, 2)]
    scores = run_detector(detector, Benchmark(tmp_path, "dmad", "test", tasks)).values
    matcher = get_matcher(name)
    embeddings = {path: embed_image(read_image(tmp_path / path), [name])[name] for task in tasks for path in task.paths}
    own = np.array([matcher.score(embeddings[task.image], embeddings[task.probe]) for task in tasks])
    assert np.argsort(scores).tolist() == np.argsort(-own if matcher.is_similarity else own).tolist()
    assert accepted_by_gate(scores).tolist() == london_thresholds()[name].accepts(own).tolist()
    assert accepted_by_gate(scores).sum() == 2
