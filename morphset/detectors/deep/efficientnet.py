"""The first five stages of EfficientNet-B0 (Tan and Le, 2019), frozen, from timm's weights.

timm itself is not imported, because it needs torchvision, whose build must match PyTorch's exactly.
"""

from collections.abc import Sequence

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import silu

from morphset.faces.models import model_path

WEIGHTS = "timm/efficientnet_b0.ra_in1k"
CHANNELS = {"1.1": 144, "2.1": 240, "3.1": 480, "4.1": 672}
"""Of the maps that can be read, by block. Their steps are 4, 8, 16 and 16 pixels."""
_STRIDES = {"0.0": 1, "1.0": 2, "1.1": 1, "2.0": 2, "2.1": 1, "3.0": 2, "3.1": 1, "3.2": 1, "4.0": 1, "4.1": 1}
"""By timm's name for each block."""
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_SPREAD = (0.229, 0.224, 0.225)


class Convolution(nn.Module):
    """With its batch normalisation, if it has one, folded into its weights."""

    def __init__(self, weights: dict[str, Tensor], name: str, norm: str = "", stride: int = 1) -> None:
        super().__init__()
        kernel = weights[f"{name}.weight"]
        if norm:
            gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
            kernel = kernel * gain.view(-1, 1, 1, 1)
            bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        else:
            bias = weights[f"{name}.bias"]
        self.kernel = nn.Buffer(kernel.contiguous(memory_format=torch.channels_last))
        self.bias = nn.Buffer(bias)
        self.stride = stride
        self.padding = kernel.shape[-1] // 2
        self.groups = len(kernel) if kernel.shape[1] == 1 else 1

    def forward(self, x: Tensor) -> Tensor:
        return torch.conv2d(x, self.kernel, self.bias, self.stride, self.padding, groups=self.groups)


class Block(nn.Module):
    """An inverted residual block with squeeze-and-excitation. The first one does not widen its input."""

    def __init__(self, weights: dict[str, Tensor], place: str) -> None:
        super().__init__()
        name = f"blocks.{place}"
        if place == "0.0":
            self.widen = None
            self.filter = Convolution(weights, f"{name}.conv_dw", f"{name}.bn1")
            self.narrow = Convolution(weights, f"{name}.conv_pw", f"{name}.bn2")
        else:
            self.widen = Convolution(weights, f"{name}.conv_pw", f"{name}.bn1")
            self.filter = Convolution(weights, f"{name}.conv_dw", f"{name}.bn2", _STRIDES[place])
            self.narrow = Convolution(weights, f"{name}.conv_pwl", f"{name}.bn3")
        self.squeeze = Convolution(weights, f"{name}.se.conv_reduce")
        self.excite = Convolution(weights, f"{name}.se.conv_expand")
        self.has_shortcut = not place.endswith(".0")

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Its output, and the wide map inside it."""
        wide = silu(self.widen(x), inplace=True) if self.widen else x
        wide = silu(self.filter(wide), inplace=True)
        gates = self.excite(silu(self.squeeze(wide.mean((2, 3), keepdim=True)))).sigmoid()
        narrow = self.narrow(wide * gates)
        return x + narrow if self.has_shortcut else narrow, wide


class EfficientNet(nn.Module):
    """n x height x width x 3 pixels, from 0 to 255, to a map of n x channels x rows x columns for each depth.

    They are the blocks' wide inner maps, which have six times the channels of their outputs.
    """

    def __init__(self, depths: Sequence[str] = ("1.1", "3.1", "4.1")) -> None:
        super().__init__()
        self.depths = depths
        self.channels = [CHANNELS[depth] for depth in depths]
        weights = load_file(model_path("efficientnet-b0"))
        self.mean = nn.Buffer(255 * torch.tensor(_IMAGENET_MEAN))
        self.spread = nn.Buffer(255 * torch.tensor(_IMAGENET_SPREAD))
        self.stem = Convolution(weights, "conv_stem", "bn1", stride=2)
        self.blocks = nn.ModuleList(Block(weights, place) for place in _STRIDES)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        x = silu(self.stem(((pixels.float() - self.mean) / self.spread).permute(0, 3, 1, 2)))
        maps = []
        for place, block in zip(_STRIDES, self.blocks, strict=True):
            x, wide = block(x)
            if place in self.depths:
                maps.append(wide)
        return maps
