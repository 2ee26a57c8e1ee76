"""Every kind of set gives the same results in Python, from the command, and in the hosting engine."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import morphset
from tests.attack_tables import dfw_rows, noise, surf_rows
from tests.evaluation.made_up import command
from tests.helpers import copy_of, save, write_rows
from tests.hosting.helpers import through_the_engine, zipped

LIVENESS = "def score(image): return 100 - image[0, 0].mean() / 2.55"


@dataclass
class Case:
    path: Path
    protocol: str
    detector: str = "def score(image, *others): return image[0, 0].mean() / 255"
    seal: dict = field(default_factory=lambda: {"hosted": True})


def picture(path, seed, is_attack):
    """Noise whose corner is mostly brighter in an attack."""
    pixels = noise(seed)
    pixels[0, 0] = np.random.default_rng(seed).integers(150) + 70 * is_attack
    return save(pixels, path)


def table(folder, rows):
    for seed, (path, label, *_) in enumerate(rows[1:]):
        picture(folder / path, seed, label in ("morph", "spoof"))
    return write_rows(folder / "set.csv", rows)


def morph_rows():
    bona_fide = [(f"bonafide/{n}.png", "bona_fide", n, "") for n in range(100, 124)]
    morphs = [(f"morph/{n}_{n ^ 1}.png", "morph", n, n ^ 1) for n in range(100, 124)]
    return [("path", "label", "subject", "subject_b"), *bona_fide, *morphs]


def own(dataset, folder, protocol):
    return Case(copy_of(dataset, folder).root, protocol)


def attacks(folder, protocol, **options):
    case = Case(table(folder / "set", surf_rows(people=6)), protocol, **options)
    case.seal["protocols"] = protocol
    return case


CASES = {
    "dataset": lambda dataset, folder: own(dataset, folder, "smad-field"),
    "dataset with probes": lambda dataset, folder: own(dataset, folder, "dmad-digital"),
    "morph table": lambda _, folder: Case(table(folder / "set", morph_rows()), "smad"),
    "morph folders": lambda _, folder: Case(table(folder / "set", morph_rows()).parent, "smad"),
    "attacks on LivDet's scale": lambda _, folder: attacks(folder, "livdet", detector=LIVENESS),
    "attacks in public": lambda _, folder: attacks(folder, "pad-rgb", seal={}),
    "fused modalities": lambda _, folder: attacks(folder, "pad-fusion"),
    "several images a task": lambda _, folder: attacks(folder, "pad-multimodal"),
}


def score_file(data, case, path):
    """The scores follow from the pixels, so they are the same for an image under any name."""
    detector = {}
    exec(case.detector, detector)
    rows = [("task", "score")]
    for trial in data.trials(case.protocol):
        rows.append((trial.task, detector["score"](np.asarray(Image.open(data.file(trial.image)).convert("RGB")))))
    return write_rows(path, rows)


def in_python_and_by_command(path, protocol, scores, key=None):
    result = morphset.evaluate(path, scores=scores, protocols=protocol, key=key)[protocol]
    written = scores.with_suffix(".json")
    command(
        "evaluate", path, "--protocol", protocol, "--scores", scores, "--json", written, *["--key", key] * bool(key)
    )
    assert json.loads(written.read_bytes()).items() >= result.to_dict().items()
    return result


@pytest.mark.parametrize("kind", CASES)
def test_python_the_command_and_the_engine_agree(kind, dataset, tmp_path):
    case = CASES[kind](dataset, tmp_path)
    scores = score_file(morphset.open_set(case.path), case, tmp_path / "open.csv")
    of_the_set = in_python_and_by_command(case.path, case.protocol, scores).detectors[0]
    assert "dataset" in kind or 0 < of_the_set.rates["eer"].value < 0.4

    release, key = tmp_path / "release", tmp_path / "key"
    morphset.seal(case.path, release, key, **case.seal)
    scores = score_file(morphset.open_set(release), case, tmp_path / "sealed.csv")
    hosts_copy = morphset.evaluate(release, scores=scores, protocols=case.protocol, key=key, full=True, matcher=False)[
        case.protocol
    ]
    for name, rate in of_the_set.rates.items():
        assert hosts_copy.detectors[0].rates[name].value == pytest.approx(rate.value)

    for_entrants = in_python_and_by_command(release, case.protocol, scores, key).detectors[0]
    (tmp_path / "entry.zip").write_bytes(zipped({"detector.py": case.detector}))
    upload = tmp_path / "entry.zip" if case.seal.get("hosted") else scores
    on_the_board = through_the_engine(release, key, case.protocol, upload)
    assert "eer" in on_the_board.rates
    for name, rate in on_the_board.rates.items():
        assert rate.value == pytest.approx(for_entrants.rates[name].value)


def test_python_and_the_command_agree_on_matchers(tmp_path):
    """The engine hosts no tests of face matchers."""
    path = table(tmp_path, dfw_rows(subjects=6))
    genuine = morphset.open_set(path).mask_matrix("overall", "all")[1].codes == 1
    np.save(tmp_path / "s.npy", genuine + np.random.default_rng(0).normal(0, 0.4, genuine.shape))
    assert (
        0 < in_python_and_by_command(path, "overall", tmp_path / "s.npy").detectors[0].rates["gar_at_far_1"].value < 1
    )
