"""Train a small morph detector on fresh morphs, and test it on people whom it has not seen.

Usage: python examples/train_detector.py DATASET_OR_TABLE [SAMPLES_AN_EPOCH]
"""

import sys

import torch
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.utils.data import DataLoader

import morphset


def as_input(images: torch.Tensor) -> torch.Tensor:
    return images.permute(0, 3, 1, 2) / 127.5 - 1


def main(source: str, samples: str = "4000") -> None:
    # A network this small, trained this briefly, cannot cope with variety. `morphset train --detector deep` can.
    settings = {"size": 128, "framing": "face", "retouch": 0.5, "variety": 0}
    train = morphset.MorphStream(source, length=int(samples), **settings)
    test = morphset.MorphStream(source, split="test", length=256, **settings)

    layers = []
    for inputs, outputs, stride in ((3, 16, 1), (16, 32, 2), (32, 64, 2), (64, 64, 2)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs), nn.ReLU()]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 1), nn.Flatten(0))
    optimiser = torch.optim.Adam(model.parameters())

    for epoch in range(3):
        train.set_epoch(epoch)
        for batch in DataLoader(train, batch_size=32, num_workers=1):
            optimiser.zero_grad()
            logits = model(as_input(batch.image))
            loss = nn.functional.binary_cross_entropy_with_logits(logits, batch.label.float())
            loss.backward()
            optimiser.step()

    with torch.no_grad():
        batch = next(iter(DataLoader(test, batch_size=len(test))))
        scores = model.eval()(as_input(batch.image))
        print(f"AUC on the test split: {roc_auc_score(batch.label, scores):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
