"""The networks that judge a generated face: ResNet-18 for looks, SFace for identity. dlib is in no loss."""

from functools import cache

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor
from torch.nn import functional

from morphset.faces.matchers import FIVE_POINTS, sface_network
from morphset.faces.models import model_path
from morphset.morphers.gan.generator import constant, fast_precision
from morphset.support import geometry
from morphset.support.arrays import Points


class Looks:
    """Features of ResNet-18's stem and first three stages, each position scaled to unit length."""

    def __init__(self) -> None:
        stored = load_file(model_path("resnet18"))
        self.convs = {}
        for name in (key.removesuffix(".weight") for key, value in stored.items() if value.ndim == 4):
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            gain = stored[f"{norm}.weight"] / np.sqrt(stored[f"{norm}.running_var"] + 1e-5)
            weight = stored[f"{name}.weight"] * gain[:, None, None, None]
            bias = stored[f"{norm}.bias"] - stored[f"{norm}.running_mean"] * gain
            self.convs[name] = constant(weight, fast_precision()), constant(bias, fast_precision())
        self.mean = constant([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
        self.spread = constant([0.229, 0.224, 0.225]).view(1, 3, 1, 1)

    def _conv(self, name: str, x: Tensor, stride: int = 1) -> Tensor:
        weight, bias = self.convs[name]
        return functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)

    def __call__(self, image: Tensor) -> list[Tensor]:
        x = ((image / 2 + 0.5 - self.mean) / self.spread).to(fast_precision(), memory_format=torch.channels_last)
        x = functional.max_pool2d(self._conv("conv1", x, 2).relu(), 3, 2, 1)
        features = [x]
        for stage in (1, 2, 3):
            for index in (0, 1):
                block = f"layer{stage}.{index}"
                stride = 2 if stage > 1 and index == 0 else 1
                y = self._conv(f"{block}.conv2", self._conv(f"{block}.conv1", x, stride).relu())
                shortcut = x if stride == 1 else self._conv(f"{block}.downsample.0", x, 2)
                x = (y + shortcut).relu()
            features.append(x)
        return [functional.normalize(feature.float(), dim=1, eps=1e-3) for feature in features]


class Identity:
    """SFace, differentiable, on a crop placed by a detection's five points."""

    def __init__(self) -> None:
        weights = sface_network.read_weights(model_path("sface"))
        self.layers = [
            ([constant(part, fast_precision()) for part in (layer.weight, layer.bias, layer.slope)], layer)
            for layer in weights.layers
        ]
        self.matrix, self.bias = (constant(part, fast_precision()) for part in (weights.matrix, weights.bias))

    def __call__(self, image: Tensor, points: Points) -> Tensor:
        side = sface_network.CROP
        pixels = np.stack(np.meshgrid(np.arange(side), np.arange(side)), axis=-1).reshape(-1, 2)
        at = geometry.apply(geometry.invert(geometry.fit(points, FIVE_POINTS)), pixels)
        grid = constant((at + 0.5) / (image.shape[3], image.shape[2]) * 2 - 1).view(1, side, side, 2)
        x = functional.grid_sample(image, grid, padding_mode="border", align_corners=False)
        x = x.to(fast_precision(), memory_format=torch.channels_last)
        for (weight, bias, slope), layer in self.layers:
            x = functional.conv2d(x, weight, bias, layer.stride, weight.shape[-1] // 2, groups=layer.groups)
            x = functional.prelu(x, slope)
        return functional.normalize(functional.linear(x.flatten(1), self.matrix, self.bias).float())[0]


looks = cache(Looks)
identity = cache(Identity)


def feature_distance(image: Tensor, wanted: list[Tensor], weight: Tensor) -> Tensor:
    """The weighted distance between the image's features and the wanted ones, summed over the network's stages."""
    distances = []
    for have, want in zip(looks()(image), wanted, strict=True):
        error = (have - want).square().sum(1, keepdim=True)
        distances.append((error * functional.adaptive_avg_pool2d(weight, (error.shape[2], error.shape[3]))).mean())
    return torch.stack(distances).sum()
