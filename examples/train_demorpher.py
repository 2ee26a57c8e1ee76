"""Train a small reference-free demorpher on fresh morphs, and score it beside the copy of the morph.

Usage: python examples/train_demorpher.py DATASET OUT.onnx [SAMPLES]

It gives back whichever of the two people it remembers from training, and moves the morph away from that person to find
the other. So OUT.onnx holds the faces that it was trained on.
"""

import csv
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import default_collate

import morphset
from morphset.detectors.deep.efficientnet import EfficientNet
from morphset.detectors.deep.network import descend, to_onnx
from morphset.detectors.deep.regions import RegionRegression, middle_of, region_features
from morphset.detectors.onnx_file import Description

OUTPUT_SIDE = 448
RECALL_SIDE = 224
SEPARATING_SIDE = 96
BATCH = 16
MOST_PEOPLE = 100
SCENARIOS = ("demorph-seen", "demorph-one-seen", "demorph-unseen")
STREAM = {"framing": "face", "morph_share": 1.0, "alpha": 0.5, "variety": 0.0, "pairs": "random"}


class Recall(nn.Module):
    """Who of the training people is the morph's holder, and who is hidden in it? It is `deep` with more outputs."""

    def __init__(self, faces: Tensor) -> None:
        super().__init__()
        self.faces = nn.Buffer(faces)
        self.backbone = EfficientNet()
        self.regression = RegionRegression(sum(self.backbone.channels), outputs=2 * len(faces))
        self.thresholds = nn.Buffer(torch.zeros(2))

    def likeliest(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """The evidence and the person, each [batch, 2]."""
        return self.regression(region_features(self.backbone, middle_of(crops))).view(-1, 2, len(self.faces)).max(dim=2)

    def forward(self, morphs: Tensor) -> tuple[Tensor, Tensor]:
        """The two faces, and 1 for each that is recognised."""
        evidence, people = self.likeliest(255 * resized(morphs, RECALL_SIDE).permute(0, 2, 3, 1))
        return as_input(self.faces[people]), (evidence > self.thresholds).float()


class Separator(nn.Module):
    """A morph lies midway between two faces. So each output is the morph with a change in shape and in colour."""

    def __init__(self) -> None:
        super().__init__()
        layers = []
        for inputs, outputs, stride in ((11, 24, 2), (24, 32, 2), (32, 48, 1), (48, 48, 1), (48, 32, 1)):
            layers += [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.changes = nn.Sequential(*layers, nn.Conv2d(32, 10, 3, 1, 1))

    def forward(self, morphs: Tensor, faces: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """Images are [batch, 3, side, side], from 0 to 1. Of the two `faces`, it uses those that are `known`."""
        count, _, side, _ = morphs.shape
        known = known[..., None, None, None]
        clues = (known * (faces - morphs[:, None])).flatten(1, 2)
        small = resized(torch.cat([morphs - 0.5, 4 * clues], dim=1), SEPARATING_SIDE)
        places = pixel_places(SEPARATING_SIDE).expand(count, -1, -1, -1)
        changes = 0.05 * resized(self.changes(torch.cat([small, places], dim=1)), int(side))
        outputs = []
        for role, change in enumerate(changes.chunk(2, dim=1)):
            grid = (pixel_places(int(side)) + change[:, :2]).permute(0, 2, 3, 1)
            moved = functional.grid_sample(morphs, grid, padding_mode="border", align_corners=True) + change[:, 2:]
            outputs.append(moved + known[:, role] * (faces[:, role] - moved))
        return outputs[0], outputs[1]


class Demorpher(nn.Module):
    def __init__(self, recall: Recall, separator: Separator) -> None:
        super().__init__()
        self.recall = recall
        self.separator = separator

    def forward(self, morphs: Tensor) -> tuple[Tensor, Tensor]:
        return self.separator(morphs, *self.recall(morphs))


def pixel_places(side: int) -> Tensor:
    """[1, 2, side, side]: x and y, from -1 to 1."""
    steps = torch.linspace(-1, 1, side)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))[None]


def resized(images: Tensor, side: int) -> Tensor:
    return functional.interpolate(images, size=side, mode="bilinear")


def as_input(images: Tensor) -> Tensor:
    return images.movedim(images.ndim - 1, images.ndim - 3) / 255


def order_free_loss(outputs: tuple[Tensor, Tensor], truths: Tensor) -> Tensor:
    """The cross-road loss: nothing says which output is which person, so each morph takes its cheaper pairing."""

    def error(output: Tensor, truth: Tensor) -> Tensor:
        return (output - truth).abs().mean(dim=(1, 2, 3))

    first, second = outputs
    straight = error(first, truths[:, 0]) + error(second, truths[:, 1])
    crossed = error(first, truths[:, 1]) + error(second, truths[:, 0])
    return torch.minimum(straight, crossed).mean()


def listed_morphs(dataset: morphset.Dataset, protocol: str, split: str) -> list:
    file = dataset.root / "protocols" / protocol / f"{split}.csv"
    rows = csv.DictReader(file.read_text(encoding="utf-8").splitlines()) if file.exists() else []
    return [dataset.by_path[row["image"]] for row in rows]


def batches(dataset: morphset.Dataset, people: list[str], side: int, **settings):
    """Fresh morphs of the people, but none of a pair that is tested."""
    tested = {frozenset(morph.subjects) for morph in listed_morphs(dataset, "demorph-seen", "test")}
    stream = morphset.MorphStream(dataset, side, subjects=people, length=10**9, **STREAM, **settings)
    samples = (sample for sample in stream if frozenset(sample.subjects) not in tested)
    while True:
        yield default_collate(list(islice(samples, BATCH)))


@torch.no_grad()
def train_recall(dataset: morphset.Dataset, portraits: dict[str, Path], steps: int) -> Recall:
    people = list(portraits)
    faces = [morphset.portrait(morphset.Face.open(file), OUTPUT_SIDE, "face") for file in portraits.values()]
    recall = Recall(torch.from_numpy(np.stack(faces)))
    sums = {}
    for batch in islice(batches(dataset, people, RECALL_SIDE), steps):
        rows = torch.tensor([[people.index(name) for name in role] for role in batch.subjects]).T
        targets = functional.one_hot(rows, len(people)).flatten(1).float()
        recall.regression.add_to(sums, region_features(recall.backbone, middle_of(batch.image)), targets)
    recall.regression.solve(sums)
    # The dev split's people are strangers, so a person is recognised only on more evidence than theirs.
    strangers = morphset.MorphStream(dataset, RECALL_SIDE, split="dev", length=min(200, steps * BATCH), **STREAM)
    evidence = [recall.likeliest(torch.from_numpy(sample.image[None]))[0] for sample in strangers]
    recall.thresholds.copy_(torch.cat(evidence).quantile(0.98, dim=0))
    return recall


def train_separator(dataset: morphset.Dataset, people: list[str], steps: int) -> Separator:
    torch.manual_seed(0)
    separator = Separator()
    fresh = batches(dataset, people, SEPARATING_SIDE, sources=True)

    def loss_at(step: int) -> Tensor:
        batch = next(fresh)
        morphs, truths = as_input(batch.image), as_input(batch.sources)
        if step % 2:
            morphs, truths = morphs.flip(-1), truths.flip(-1)
        known = functional.one_hot(torch.randint(3, (BATCH,)), 3)[:, :2].float()  # the holder, the other, or neither
        return order_free_loss(separator(morphs, truths, known), truths)

    descend(separator, loss_at, steps)
    return separator


def main(folder: str, out: str, samples: str = "6000") -> None:
    dataset = morphset.Dataset.open(folder)
    scenarios = [name for name in SCENARIOS if (dataset.root / "protocols" / name).is_dir()]
    allowed = {name for morph in listed_morphs(dataset, scenarios[0], "train") for name in morph.subjects}
    portraits = {one.holder: dataset.file(one) for one in dataset if one.is_portrait and one.holder in allowed}
    portraits = dict(sorted(portraits.items())[:MOST_PEOPLE])
    steps = max(4, int(samples) // BATCH)
    model = Demorpher(train_recall(dataset, portraits, steps // 4), train_separator(dataset, list(portraits), steps))
    Path(out).write_bytes(to_onnx(model, [torch.zeros(1, 3, OUTPUT_SIDE, OUTPUT_SIDE)], Description(crop="face")))
    for scenario in scenarios:
        command = ["demorphing", folder, "--demorpher", out, "--protocol", scenario]
        subprocess.run([sys.executable, "-m", "morphset", *command], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
