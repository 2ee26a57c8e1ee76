import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import morphset
from morphset.faces.matchers import embed_image, get_matcher
from morphset.measurements.traits import sharpness
from morphset.morphers.base import GeneratingMorpher
from morphset.pipelines.training import camera_variety, face_cache
from tests.helpers import LONDON, SAMPLE, difference, needs_london, write_rows

TABLE = SAMPLE / "subjects.csv"


def stream_of(size=128, **settings):
    return morphset.MorphStream(TABLE, size, **{"split": "all", "workers": 1, **settings})


def images_of(stream, count=60):
    return [stream[index].image.tobytes() for index in range(count)]


def similarity(a, b):
    return get_matcher("sface").score(embed_image(a, ["sface"])["sface"], embed_image(b, ["sface"])["sface"])


def test_a_sample_depends_on_neither_order_nor_process():
    stream = stream_of(seed=3)
    copy = pickle.loads(pickle.dumps(stream))
    backwards = [copy[index].image.tobytes() for index in reversed(range(60))]
    assert backwards[::-1] == images_of(stream)


def test_no_image_repeats_across_seeds_and_epochs():
    stream = stream_of(seed=3)
    images = images_of(stream) + images_of(stream_of(seed=4))
    stream.set_epoch(1)
    assert len({*images, *images_of(stream)}) == 180


def test_indices_count_from_the_end_and_go_on_past_it():
    stream = stream_of(length=5)
    assert np.array_equal(stream[-1].image, stream[4].image)
    assert stream[10**12].image.shape == (128, 128, 3)
    with pytest.raises(IndexError):
        stream[-6]


def test_settings_shape_the_mixture():
    settings = {"methods": ["average", "opencv"], "alpha": (0.2, 0.4), "pairs": "random", "length": 300}
    samples = list(stream_of((96, 128), morph_share=0.25, **settings))
    morphs = [sample for sample in samples if sample.label]
    assert len(morphs) == pytest.approx(75, abs=20)
    assert {sample.method for sample in morphs} == {"average", "opencv"}
    assert all(0.2 <= sample.alpha <= 0.4 for sample in morphs)
    assert all(len(set(sample.subjects)) == 2 for sample in morphs)
    assert {(sample.alpha, sample.method) for sample in samples if not sample.label} == {(0, "none")}
    assert {sample.image.shape for sample in samples} == {(128, 96, 3)}


def test_one_neighbour_gives_each_holder_one_partner():
    stream = stream_of(morph_share=1, neighbours=1, length=150)
    assert len({sample.subjects for sample in stream}) == len(stream.subjects)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "opencv"}, "unknown key 'method'"),
        ({"variety": 2}, "variety"),
        ({"workers": 0}, "workers"),
        ({"weights": [1, 2]}, "2 weights for 1 sources"),
        ({"gates": "turnstile"}, "turnstile"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(morphset.MorphsetError, match=message):
        stream_of(**settings)


@pytest.mark.parametrize("setting", ["printscan", "compression"])
def test_degradation_reaches_both_classes(setting):
    plain = stream_of(length=10, **{setting: 0})
    degraded = stream_of(length=10, **{setting: 1})
    changed = {a.label for a, b in zip(plain, degraded, strict=True) if 0.3 < difference(a.image, b.image) < 25}
    assert changed == {0, 1}


@pytest.mark.parametrize("morph_share", [0, 1])
def test_variety_spreads_the_sharpness_of_either_class(morph_share):
    def spread(variety):
        stream = stream_of(variety=variety, morph_share=morph_share, length=100)
        return np.std([np.log(np.abs(np.diff(sample.image.astype(int), 2, axis=1)).mean()) for sample in stream])

    assert spread(1) > 2 * spread(0)


def test_a_matched_pair_holds_the_sample_and_shares_its_camera():
    stream = stream_of(printscan=0.3)
    corner_differences = []
    for index in range(30):
        pair = stream.matched_pair(index)
        assert np.array_equal(pair[stream[index].label].image, stream[index].image)
        assert pair[0].subjects[0] == pair[1].subjects[0]
        corner_differences.append(difference(pair[0].image[:8, :8], pair[1].image[:8, :8]))
    assert np.median(corner_differences) < 0.5


@pytest.mark.parametrize(("retouch", "least", "most"), [(None, 0.08, 0.35), (1, 0, 0), (0, 0.85, 1)])
def test_some_morphs_are_cross_fades_unless_retouch_says_otherwise(retouch, least, most):
    """Only a cross-fade changes the top of the head."""
    stream = stream_of(retouch=retouch, alpha=0.5)
    pairs = [stream.matched_pair(index) for index in range(60)]
    faded = np.mean([difference(a.image[:24], b.image[:24]) > 5 for a, b in pairs])
    assert least <= faded <= most


def test_the_sources_are_the_two_people():
    sample = stream_of(256, morph_share=1, alpha=0.3, framing="face", sources=True, variety=0)[0]
    holder, hidden = sample.sources
    assert similarity(sample.image, holder) > similarity(sample.image, hidden) > similarity(holder, hidden)


def test_the_probe_is_a_gate_capture_of_the_hidden_identity():
    settings = {"morph_share": 1, "alpha": 0.3, "sources": True, "probe": True}
    sample = stream_of(256, **settings)[0]
    holder, hidden = sample.sources
    assert similarity(sample.probe, hidden) > similarity(sample.probe, holder) + 0.1
    assert difference(sample.probe, stream_of(256, gates=[], **settings)[0].probe) > 10


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(face_cache, "_MEMORY", 1)
    stream = stream_of()
    images_of(stream)
    assert stream._groups[0].faces.get.cache_info().currsize == 2


def test_a_damaged_cache_changes_no_sample():
    stream = stream_of(64)
    expected = images_of(stream, 4)
    for path in stream._groups[0].faces.folder.glob(f"*.{stream.frame.eye_distance:.1f}-*"):
        path.write_bytes(path.read_bytes()[:100])
    assert images_of(stream_of(64), 4) == expected


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_data_loader_workers_repeat_nothing(start):
    torch = pytest.importorskip("torch")
    stream = stream_of(length=24, sources=True)
    loader = torch.utils.data.DataLoader(
        stream, 4, num_workers=2, multiprocessing_context=start, persistent_workers=True, timeout=120
    )
    seen = []
    for epoch in (0, 1):
        stream.set_epoch(epoch)
        seen += [image.numpy().tobytes() for batch in loader for image in batch.image]
    assert len(set(seen)) == 48
    assert seen[24:] == images_of(stream, 24)


def test_it_imports_neither_prefect_nor_torch():
    code = f"import morphset, sys; morphset.MorphStream({str(TABLE)!r}, 128, split='all')[0]\n"
    code += "print({'prefect', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@needs_london
@pytest.mark.parametrize("variety", [0, 1])
def test_sharpness_does_not_tell_the_class_on_london(variety, tmp_path):
    photos = sorted(LONDON.glob("neutral/*.jpg"))[:40]
    table = write_rows(tmp_path / "t.csv", [("subject", "path"), *((photo.stem, photo) for photo in photos)])
    stream = morphset.MorphStream(table, workers=1, split="all", length=600, variety=variety)
    samples = list(stream)
    values = [sharpness(sample.image, stream.frame.eyes) for sample in samples]
    assert roc_auc_score([sample.label for sample in samples], values) == pytest.approx(0.5, abs=0.12)


def test_most_morphs_are_fully_retouched_and_each_says_how_it_was_finished():
    finishes = [sample.finish for sample in stream_of(morph_share=1, length=200)]
    assert set(finishes) == {"cross-fade", "splice", "partial", "full"}
    assert finishes.count("full") > 90
    assert [sample.finish for sample in stream_of(retouch=0).matched_pair(0)] == ["none", "cross-fade"]
    assert stream_of(variety=0, morph_share=1)[0].finish == "full"


def test_a_generated_face_never_brings_its_own_backdrop(monkeypatch):
    class OtherPerson(GeneratingMorpher):
        def generate(self, holder, hidden, request):
            return hidden

    monkeypatch.setattr("morphset.pipelines.training.stream.get_morpher", lambda name: OtherPerson())
    stream = stream_of(retouch=0, variety=0)
    for index in range(10):
        bona_fide, morph = stream.matched_pair(index)
        assert difference(bona_fide.image[:12, :12], morph.image[:12, :12]) < 0.5
        assert difference(bona_fide.image[50:80, 50:80], morph.image[50:80, 50:80]) > 3


def test_most_varied_scans_of_either_class_lose_their_grain_in_a_chip(monkeypatch):
    def grain():
        pairs = map(stream_of(448, framing="face", printscan=1).matched_pair, range(12))
        return np.array([[np.abs(np.diff(one.image.astype(int), 2, axis=1)).mean() for one in pair] for pair in pairs])

    stored = grain()
    monkeypatch.setattr(camera_variety, "_CHIP_SHARE", 0)
    smoothed = stored < 0.9 * grain()
    assert (smoothed[:, 0] == smoothed[:, 1]).all()
    assert 0.5 <= smoothed.mean() < 1
