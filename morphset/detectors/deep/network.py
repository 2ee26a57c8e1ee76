"""What the networks of `deep` have in common, and their ONNX file."""

import io
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from morphset.detectors.deep.efficientnet import EfficientNet
from morphset.detectors.onnx_file import METADATA_KEY, Description


class FrozenNetwork(nn.Module, ABC):
    """The pretrained layers never change, so each sample passes through them once."""

    def __init__(self, backbone: EfficientNet) -> None:
        super().__init__()
        self.backbone = backbone
        self.seen: dict[str, Any] = {}
        """All that it keeps of the samples so far. A checkpoint holds this, and the ONNX file does not."""

    @abstractmethod
    def features(self, *images: Tensor) -> Tensor:
        """Each input is n x height x width x 3 pixels."""

    @abstractmethod
    def observe(self, features: Tensor, labels: Tensor, well_made: Tensor, crude: Tensor) -> None:
        """Each sample has a label of 0 or 1, and the flags of its `Pair`."""

    @abstractmethod
    def solve(self) -> None:
        """Set the last layers by all that it has observed."""


def descend(network: nn.Module, loss_at: Callable[[int], Tensor], steps: int, learning_rate: float = 3e-3) -> None:
    """Gradient descent on the loss of each step's batch."""
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, total_steps=steps)
    network.train()
    for step in range(steps):
        optimiser.zero_grad()
        loss_at(step).backward()
        optimiser.step()
        schedule.step()
    network.eval()


def to_onnx(network: nn.Module, examples: Sequence[Tensor], description: Description) -> bytes:
    """`examples` has a batch of one for each input."""
    import onnx

    buffer = io.BytesIO()
    # PyTorch's newer exporter needs a further package, onnxscript, and warns whoever uses this one.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            tuple(examples),
            buffer,  # type: ignore[arg-type]
            input_names=["image", *(f"image_{number}" for number in range(2, len(examples) + 1))],
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_model_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, {METADATA_KEY: description.model_dump_json()})
    return model.SerializeToString()
