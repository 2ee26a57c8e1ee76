"""What `deep` learns from the stream and from ubo-morph, tested on people and cameras that it has not seen.

Usage: python -m benchmarks.training FOLDER LONDON_BUILD [CANADA_BUILD] [--seeds N] [--samples N ...]

Without CANADA_BUILD it only trains. FOLDER keeps the test images, their features and what each run has learnt, so that
nothing is computed twice. It holds faces.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
import torch

import morphset
from benchmarks.common import seconds_each, show, use_one_core
from benchmarks.training_tests import WORKING_SIZE, UboInput, listed_test, ubo_morph_of, ubo_test
from morphset.detectors.deep.fitting import Run
from morphset.detectors.deep.network import to_onnx
from morphset.detectors.deep.pairs import FACE_SIDE, Pair, StreamPairs
from morphset.detectors.deep.regions import MorphNetwork
from morphset.detectors.deep.training import DEFAULT_SAMPLES, STREAM, Schedule
from morphset.detectors.onnx_file import Description, OnnxDetector
from morphset.evaluation.metrics.curves import curve_of
from morphset.faces.decode import read_image
from morphset.pipelines.single_image import finish
from morphset.rendering.blend import Blend

STREAMS = ("morphset", "ubo-morph")


class UboStream(morphset.MorphStream):
    """The same people, pairs, cameras and prints, with ubo-morph's morphs in place of ours.

    Each ordered pair is morphed once, at the alpha of its first draw, since ubo-morph is too slow to do more.
    Bona fide images take the same way through a document's frame.
    """

    def __init__(self, *arguments, **settings) -> None:
        super().__init__(*arguments, **settings)
        self._whole = self._groups[0].faces.whole
        self._input = cache(lambda sha256: UboInput.of(morphset.portrait(self._whole(sha256), WORKING_SIZE)))
        self._made: dict[tuple[str, str], morphset.Face] = {}

    def _morph(self, shot, hidden, method, alpha, rng):
        pair = (shot.face.sha256, hidden.sha256)
        if pair not in self._made:
            self._made[pair] = self._cut(ubo_morph_of(self._input(pair[0]), self._input(pair[1]), alpha))
        return finish(Blend.of_one(self._made[pair], shot.frame), retouch=False)

    def _bona_fide(self, shot):
        alone = (shot.face.sha256, shot.face.sha256)
        if alone not in self._made:
            self._made[alone] = self._cut(np.ascontiguousarray(self._input(alone[0]).bgr[..., ::-1]))
        return finish(Blend.of_one(self._made[alone], shot.frame), retouch=False)

    def _cut(self, image) -> morphset.Face:
        return morphset.Face.from_image(image).reduced(self.frame.eye_distance, self._groups[0].faces.reach)


class UboPairs(StreamPairs):
    """Every pair teaches both parts of the network, as those of someone else's set do."""

    def __getitem__(self, index):
        return Pair(super().__getitem__(index).images)


def learnt(name: str, seed: int, counts: list[int], london: Path, folder: Path) -> dict[int, Path]:
    """The steps of `morphset.train`, with the network kept after each count of samples."""
    files = {count: folder / f"{name}-{seed}-{count}.pt" for count in sorted(counts)}
    if not all(file.exists() for file in files.values()):
        pairs, stream = (UboPairs, UboStream) if name == "ubo-morph" else (StreamPairs, morphset.MorphStream)
        train = pairs(stream(london, seed=seed, workers=1, **STREAM))
        run = Run(MorphNetwork(), torch.device("cpu"), folder / f"{name}-{seed}.checkpoint", name)
        run.resume()
        start = time.process_time()
        for count, file in files.items():
            if not file.exists():
                run.fit(train, count)
                torch.save(run.network.state_dict(), file)
                print(f"{file.stem}: {(time.process_time() - start) / 60:.1f} minutes of processor time", flush=True)
    return files


def network_in(file: Path) -> MorphNetwork:
    network = MorphNetwork()
    network.load_state_dict(torch.load(file))
    return network


def features_of(images: list[Path], kept: Path) -> torch.Tensor:
    if not kept.exists():
        network = MorphNetwork()
        crops = (morphset.portrait(morphset.Face.from_image(read_image(file)), FACE_SIDE, "face") for file in images)
        torch.save(torch.cat([network.features(torch.from_numpy(crop[None])) for crop in crops]), kept)
    return torch.load(kept)


def as_range(rates: list[float]) -> str:
    spread = f" ({100 * min(rates):.1f} to {100 * max(rates):.1f})" if len(rates) > 1 else ""
    return f"{np.mean(rates):.1%}{spread}"


def show_file(network: MorphNetwork, london: Path, out: Path, tests: dict, image: Path) -> None:
    """The errors at the threshold from dev, and the time that the file takes."""
    dev = morphset.MorphStream(london, split="dev", length=Schedule().dev_pairs, workers=1, **STREAM)
    result = Run(network, torch.device("cpu"), out, "").try_on(StreamPairs(dev))
    rows = []
    for title, (features, is_morph) in tests.items():
        flagged = network.score(features).numpy() >= result.threshold
        rows.append([title, f"{1 - flagged[is_morph].mean():.0%}", f"{flagged[~is_morph].mean():.0%}"])
    show(f"Seed 0, at the threshold of {result}", ["Test", "APCER", "BPCER"], rows)
    example = torch.zeros((1, FACE_SIDE, FACE_SIDE, 3), dtype=torch.uint8)
    out.write_bytes(to_onnx(network, [example], Description(crop="face", threshold=result.threshold)))
    detector = OnnxDetector.open(out)
    print(f"Reading and scoring an image: {seconds_each(lambda: detector(read_image(image)), [()] * 5):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("london", type=Path)
    parser.add_argument("canada", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--samples", type=int, nargs="+", default=[500, 1000, 2000, DEFAULT_SAMPLES])
    parser.add_argument("--streams", nargs="+", choices=STREAMS, default=STREAMS)
    given = parser.parse_args()
    use_one_core()
    folder, london, canada = given.folder, given.london, given.canada
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    runs = {
        name: [
            learnt(name, seed, given.samples, london, folder)
            for seed in range(given.seeds if name == "morphset" else 1)
        ]
        for name in given.streams
    }
    if not canada:
        return
    lists = {
        "London, smad-digital": listed_test(london, "smad-digital", "test"),
        "London, smad-field": listed_test(london, "smad-field", "test"),
        "London, smad-printscan": listed_test(london, "smad-printscan", "test"),
        "Canada, smad-digital": listed_test(canada, "smad-digital", "all"),
        "Canada, smad-field": listed_test(canada, "smad-field", "all"),
        "ubo-morph, London": ubo_test(london, "test", folder / "london"),
        "ubo-morph, Canada": ubo_test(canada, "all", folder / "canada"),
    }
    tests = {
        title: (features_of(list(images), folder / f"{title}.pt"), np.array(list(images.values())))
        for title, images in lists.items()
    }
    features, labels = zip(tests["ubo-morph, London"], tests["ubo-morph, Canada"], strict=True)
    tests["ubo-morph, pooled"] = torch.cat(features), np.concatenate(labels)
    for name, seeds in runs.items():
        networks = {count: [network_in(files[count]) for files in seeds] for count in given.samples}
        rows = [
            [title, *(as_range([curve_of(one.score(x).numpy(), y).eer for one in own]) for own in networks.values())]
            for title, (x, y) in tests.items()
        ]
        show(f"EER by the number of samples, on the morphs of {name}", ["Test", *map(str, networks)], rows)
    if "morphset" in runs:
        network = network_in(runs["morphset"][0][max(given.samples)])
        show_file(network, london, folder / "deep.onnx", tests, next(iter(lists["London, smad-digital"])))


if __name__ == "__main__":
    main()
