import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import morphset
from morphset.faces.matchers import embed_image, get_matcher
from morphset.measurements.traits import sharpness
from morphset.pipelines.build.build import forecast, prepare
from morphset.pipelines.training import stream_faces
from morphset.rendering.frame import frame_for
from tests.helpers import LONDON, SAMPLE, difference, needs_london

TABLE = SAMPLE / "subjects.csv"


def test_a_sample_depends_only_on_seed_epoch_and_index():
    stream = morphset.MorphStream(TABLE, size=128, seed=3)
    images = [stream[i].image.tobytes() for i in range(60)]
    copy = pickle.loads(pickle.dumps(stream))
    assert [copy[i].image.tobytes() for i in reversed(range(60))] == images[::-1]
    stream.set_epoch(1)
    others = [s[i].image.tobytes() for s in (stream, morphset.MorphStream(TABLE, size=128, seed=4)) for i in range(60)]
    assert len({*images, *others}) == 180 and stream[10**12].image.shape == (128, 128, 3)


def test_test_subjects_never_reach_training(dataset, tmp_path):
    assert set(morphset.MorphStream(dataset, 128).subjects) == {
        s.id for s in dataset.subjects.values() if s.split == "train"
    }
    planned = {r.subjects[0] for r in forecast(prepare(TABLE, tmp_path / "out")).records if r.split == "train"}
    assert {name for sample in morphset.MorphStream(TABLE, 128, length=200) for name in sample.subjects} == planned
    assert len(morphset.MorphStream(TABLE, 128, split="all").subjects) == 16


def test_settings_shape_the_mixture():
    settings = {"methods": ["average", "opencv"], "alpha": (0.2, 0.4), "pairs": "random", "length": 300}
    samples = list(morphset.MorphStream(TABLE, (96, 128), morph_share=0.25, **settings))
    morphs = [sample for sample in samples if sample.label]
    assert len(morphs) == pytest.approx(75, abs=20) and {sample.method for sample in morphs} == {"average", "opencv"}
    assert all(0.2 <= sample.alpha <= 0.4 and len(set(sample.subjects)) == 2 for sample in morphs)
    assert {(s.alpha, s.method, s.image.shape) for s in samples if not s.label} == {(0, "none", (128, 96, 3))}
    nearest = morphset.MorphStream(TABLE, 128, morph_share=1, neighbours=1, length=100)
    assert len({sample.subjects for sample in nearest}) == len(nearest.subjects)
    with pytest.raises(morphset.MorphsetError, match="unknown key 'method'"):
        morphset.MorphStream(TABLE, method="opencv")


@pytest.mark.parametrize("setting", ["printscan", "compression"])
def test_degradation_reaches_both_classes(setting):
    plain, degraded = (morphset.MorphStream(TABLE, 128, length=10, **{setting: share}) for share in (0, 1))
    assert {a.label for a, b in zip(plain, degraded, strict=True) if 0.3 < difference(a.image, b.image) < 25} == {0, 1}


def test_sources_and_probe():
    sample = morphset.MorphStream(TABLE, morph_share=1, alpha=0.3, framing="face", sources=True, probe=True)[0]
    holder, hidden, live, morph = (
        embed_image(i, ["sface"])["sface"] for i in (*sample.sources, sample.probe, sample.image)
    )
    score = get_matcher("sface").score
    assert score(live, hidden) > 0.55 > score(live, holder) and score(morph, holder) > score(morph, hidden)


def test_memory_is_bounded_and_a_damaged_cache_is_mended(monkeypatch):
    stream = morphset.MorphStream(TABLE, 64, length=40)
    expected = [sample.image.tobytes() for sample in stream]
    monkeypatch.setattr(stream_faces, "_MEMORY", 1)
    for path in (stream._shelf.store.folder / "cut").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    again = morphset.MorphStream(TABLE, 64, length=40)
    assert [sample.image.tobytes() for sample in again] == expected and len(again._shelf._open) == 2


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_data_loader_workers_repeat_nothing(start):
    torch = pytest.importorskip("torch")
    stream = morphset.MorphStream(TABLE, 128, length=24, sources=True)
    loader = torch.utils.data.DataLoader(
        stream, 4, num_workers=2, multiprocessing_context=start, persistent_workers=True, timeout=120
    )
    seen = []
    for epoch in (0, 1):
        stream.set_epoch(epoch)
        seen += [image.numpy().tobytes() for batch in loader for image in batch.image]
    assert len(set(seen)) == 48 and seen[24:] == [sample.image.tobytes() for sample in stream]


def test_it_imports_neither_prefect_nor_torch():
    code = f"import morphset, sys; morphset.MorphStream({str(TABLE)!r}, 128)[0]\n"
    code += "print({'prefect', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@needs_london
def test_sharpness_does_not_tell_the_class_on_london():
    samples = list(morphset.MorphStream(LONDON / "subjects.csv", length=600))
    values = [sharpness(sample.image, frame_for((256, 256)).eyes) for sample in samples]
    assert np.abs(roc_auc_score([sample.label for sample in samples], values) - 0.5) < 0.12
