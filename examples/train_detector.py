"""Train a small morph detector on fresh morphs, and test it on people whom it has not seen.

Usage: python examples/train_detector.py SUBJECTS [SAMPLES_AN_EPOCH]
"""

import sys

import torch
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.utils.data import DataLoader

import morphset


def as_input(images: torch.Tensor) -> torch.Tensor:
    return images.permute(0, 3, 1, 2) / 127.5 - 1


def main(subjects: str, samples: str = "4000") -> None:
    settings = {"size": 128, "framing": "face", "retouch": 0.5}
    train = morphset.MorphStream(subjects, length=int(samples), **settings)
    test = morphset.MorphStream(subjects, split="test", length=256, **settings)

    layers = []
    for inputs, outputs, stride in ((3, 16, 1), (16, 32, 2), (32, 64, 2), (64, 64, 2)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs), nn.ReLU()]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 1), nn.Flatten(0))
    optimiser = torch.optim.Adam(model.parameters())

    for epoch in range(3):
        train.set_epoch(epoch)
        for batch in DataLoader(train, batch_size=32, num_workers=1):
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(as_input(batch.image)), batch.label.float()).backward()
            optimiser.step()

    with torch.no_grad():
        (batch,) = DataLoader(test, batch_size=len(test))
        print(f"AUC on the test split: {roc_auc_score(batch.label, model.eval()(as_input(batch.image))):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
