"""Train a small reference-free demorpher on fresh morphs, and score it beside the copy of the morph.

Usage: python examples/train_demorpher.py DATASET OUT.onnx [SAMPLES]
"""

import subprocess
import sys
import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

import morphset

TRAINING_SIDE = 96
OUTPUT_SIDE = 256
BATCH = 16


class Demorpher(nn.Module):
    """A morph lies midway between two faces. So the network predicts one difference, in shape and in colour, and
    its two outputs are the morph with that difference added and taken away."""

    def __init__(self) -> None:
        super().__init__()
        layers = []
        for inputs, outputs, stride in ((5, 16, 2), (16, 32, 2), (32, 48, 1), (48, 48, 1), (48, 32, 1)):
            layers += [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.difference = nn.Sequential(*layers, nn.Conv2d(32, 5, 3, 1, 1))

    def forward(self, morphs: Tensor) -> tuple[Tensor, Tensor]:
        """The images are [batch, 3, side, side], from 0 to 1."""
        count, _, side, _ = morphs.shape
        small = functional.interpolate(morphs, size=TRAINING_SIDE, mode="bilinear")
        places = pixel_places(TRAINING_SIDE).expand(count, -1, -1, -1)
        difference = self.difference(torch.cat([small - 0.5, places], dim=1))
        difference = 0.05 * functional.interpolate(difference, size=int(side), mode="bilinear")
        shift = difference[:, :2]
        colour = difference[:, 2:]

        def moved(sign: int) -> Tensor:
            grid = (pixel_places(int(side)) + sign * shift).permute(0, 2, 3, 1)
            return functional.grid_sample(morphs, grid, padding_mode="border", align_corners=True) + sign * colour

        return moved(+1), moved(-1)


def pixel_places(side: int) -> Tensor:
    """[1, 2, side, side]: x and y, from -1 to 1."""
    steps = torch.linspace(-1, 1, side)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))[None]


def order_free_loss(outputs: tuple[Tensor, Tensor], truths: Tensor) -> Tensor:
    """The cross-road loss: nothing says which output is which person, so each morph takes its cheaper pairing."""

    def error(output: Tensor, truth: Tensor) -> Tensor:
        return (output - truth).abs().mean(dim=(1, 2, 3))

    first, second = outputs
    straight = error(first, truths[:, 0]) + error(second, truths[:, 1])
    crossed = error(first, truths[:, 1]) + error(second, truths[:, 0])
    return torch.minimum(straight, crossed).mean()


def as_input(images: Tensor) -> Tensor:
    return images.movedim(-1, -3) / 255


def train(dataset: str, samples: int) -> Demorpher:
    stream = morphset.MorphStream(
        dataset, TRAINING_SIDE, framing="face", morph_share=1.0, alpha=0.5, variety=0.0, sources=True, length=samples
    )
    batches = DataLoader(stream, batch_size=BATCH)
    torch.manual_seed(0)
    model = Demorpher()
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=3e-3, total_steps=len(batches))
    for step, batch in enumerate(batches):
        morphs = as_input(batch.image)
        truths = as_input(batch.sources)
        if step % 2:
            morphs, truths = morphs.flip(-1), truths.flip(-1)
        loss = order_free_loss(model(morphs), truths)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 100 == 0:
            print(
                f"Step {step}: loss {loss.item():.4f}, and {order_free_loss((morphs, morphs), truths):.4f} for copies"
            )
    return model.eval()


def main(dataset: str, out: str, samples: str = "12000") -> None:
    model = train(dataset, int(samples))
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (torch.zeros(1, 3, OUTPUT_SIDE, OUTPUT_SIDE),), out, opset_version=17, dynamo=False)
    subprocess.run([sys.executable, "-m", "morphset", "demorphing", dataset, "--demorpher", out], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
