"""The first five stages of EfficientNet-B0 (Tan and Le, 2019), with its layers named as in timm's weights.

timm itself is not imported, because it needs torchvision, whose build must match PyTorch's exactly.
"""

from typing import NamedTuple

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from morphset.faces.models import model_path

WEIGHTS = "timm/efficientnet_b0.ra_in1k"


class _Stage(NamedTuple):
    channels: int
    kernel: int
    stride: int
    blocks: int


_STEM_CHANNELS = 32
_FIRST_CHANNELS = 16
_EXPANSION = 6
_STAGES = [
    _Stage(channels=24, kernel=3, stride=2, blocks=2),
    _Stage(channels=40, kernel=5, stride=2, blocks=2),
    _Stage(channels=80, kernel=3, stride=2, blocks=3),
    _Stage(channels=112, kernel=5, stride=1, blocks=3),
]


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int, reduced: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, reduced, 1)
        self.conv_expand = nn.Conv2d(reduced, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        summary = functional.silu(self.conv_reduce(x.mean((2, 3), keepdim=True)))
        return x * self.conv_expand(summary).sigmoid()


class SeparableBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
        self.bn1 = nn.BatchNorm2d(inputs)
        self.se = SqueezeExcite(inputs, inputs // 4)
        self.conv_pw = nn.Conv2d(inputs, outputs, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.silu(self.bn1(self.conv_dw(x)))
        return self.bn2(self.conv_pw(self.se(x)))


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        wide = _EXPANSION * inputs
        self.has_shortcut = inputs == outputs and stride == 1
        self.conv_pw = nn.Conv2d(inputs, wide, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(wide)
        self.conv_dw = nn.Conv2d(wide, wide, kernel, stride, padding=kernel // 2, groups=wide, bias=False)
        self.bn2 = nn.BatchNorm2d(wide)
        self.se = SqueezeExcite(wide, inputs // 4)
        self.conv_pwl = nn.Conv2d(wide, outputs, 1, bias=False)
        self.bn3 = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        y = functional.silu(self.bn1(self.conv_pw(x)))
        y = functional.silu(self.bn2(self.conv_dw(y)))
        y = self.bn3(self.conv_pwl(self.se(y)))
        return x + y if self.has_shortcut else y


class EfficientNet(nn.Module):
    """Images to `channels` features each. It starts with the weights that were learnt on ImageNet."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(3, _STEM_CHANNELS, 3, stride=2, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(_STEM_CHANNELS)
        self.blocks = nn.Sequential(nn.Sequential(SeparableBlock(_STEM_CHANNELS, _FIRST_CHANNELS)))
        self.channels = _FIRST_CHANNELS
        for stage in _STAGES:
            blocks = [InvertedResidual(self.channels, stage.channels, stage.kernel, stage.stride)]
            for _ in range(stage.blocks - 1):
                blocks.append(InvertedResidual(stage.channels, stage.channels, stage.kernel, stride=1))
            self.blocks.append(nn.Sequential(*blocks))
            self.channels = stage.channels
        pretrained = load_file(model_path("efficientnet-b0"))
        self.load_state_dict({name: pretrained[name] for name in self.state_dict()})

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(functional.silu(self.bn1(self.conv_stem(x)))).mean((2, 3))
