"""MobileStyleGAN (Belousov, 2021): a 1024 px face generator that draws wavelets instead of pixels."""

from collections.abc import Iterator
from functools import cache
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from morphset.faces.models import model_path
from morphset.morphers.gan.generator import (
    PREVIEW,
    WHOLE,
    Generator,
    Window,
    constant,
    device,
    fast_precision,
    one_thread,
)
from morphset.morphers.gan.openvino_ir import Network
from morphset.support.arrays import RGB

_LEAK = 0.2
_HAAR = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]], np.float32) / 2
"""Rows: the average, then the vertical, horizontal and diagonal detail. Columns: the four pixels."""


class Style(nn.Module):
    """One slot of the latent to one factor a channel."""

    def __init__(self, network: Network, layer: int) -> None:
        super().__init__()
        scale = 1.0
        if network.kind(layer) == "Multiply":
            scale = network.constant(layer).item()
            layer = network.input(layer)
        add = network.input(layer)
        self.weight = constant(network.constant(network.input(add)) * scale)
        self.bias = constant(network.constant(add)[0] * scale)

    def forward(self, latent: Tensor) -> Tensor:
        return functional.linear(latent, self.weight, self.bias)


class ModulatedConv(nn.Module):
    """Style, an optional depthwise 3 x 3, a convolution, noise, bias and a leaky ReLU.

    The published network has its demodulation folded into the weights. The last layer has neither noise
    nor ReLU.
    """

    def __init__(self, network: Network, conv: int) -> None:
        super().__init__()
        self.weight = constant(network.constant(conv))
        self.depthwise: Tensor | None = None
        self.noise: Tensor | None = None
        before = network.input(conv)
        after = network.after(conv)
        if network.kind(before) == "GroupConvolution":
            self.depthwise = constant(network.constant(before)[:, 0])
            before = network.input(before)
        if network.kind(network.after(after)) == "Add":
            self.noise = constant(network.constant(after))
            after = network.after(after)
        self.bias = constant(network.constant(after).ravel())
        self.style = Style(network, network.input(before))

    def forward(self, x: Tensor, latent: Tensor, rng: np.random.Generator | None, window: Window) -> Tensor:
        x = _Scale.apply(x, self.style(latent).to(x.dtype))
        if self.depthwise is not None:
            x = functional.conv2d(x, self.depthwise.to(x.dtype), padding=1, groups=x.shape[1])
        x = functional.conv2d(x, self.weight.to(x.dtype), self.bias.to(x.dtype), padding=self.weight.shape[-1] // 2)
        if self.noise is None:
            return x
        noise = _part(self.noise, window)
        if rng is not None:
            noise = constant(rng.standard_normal((1, 1, *x.shape[2:]), np.float32)) * noise.std()
        return functional.leaky_relu(x.add_(noise.to(x.dtype)), _LEAK, inplace=True)

    def first_channels(self, x: Tensor, latent: Tensor, window: Window, count: int) -> Tensor:
        """As `forward` with the published noise, but only some of the channels."""
        assert self.depthwise is not None
        assert self.noise is not None
        x = functional.conv2d(x, self.depthwise.to(x.dtype), padding=1, groups=x.shape[1])
        x = self._mixed(x, self.style(latent), count)
        return functional.leaky_relu(x.add_(_part(self.noise, window).to(x.dtype)), _LEAK, inplace=True)

    def on_flat_image(self, x: Tensor, factors: Tensor, count: int | None = None) -> Tensor:
        """As if each pixel's neighbours were equal to it, and there were no noise. `factors` include the style."""
        if self.depthwise is not None:
            factors = factors * self.depthwise.sum((1, 2, 3))
        x = self._mixed(x, factors, count)
        return x if self.noise is None else functional.leaky_relu(x, _LEAK, inplace=True)

    def _mixed(self, x: Tensor, factors: Tensor, count: int | None) -> Tensor:
        weight = self.weight[:count] * factors[:, None, None]
        return functional.conv2d(x, weight.to(x.dtype), self.bias[:count].to(x.dtype))


class _Scale(torch.autograd.Function):
    """One factor a channel. Autograd's own sum over a channels-last tensor is several times slower."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, factors: Tensor) -> Tensor:
        ctx.save_for_backward(x, factors)
        return x * factors[:, None, None]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        x, factors = ctx.saved_tensors
        gradient = gradients[0]
        rows = zip(x[0].permute(1, 2, 0).split(8), gradient[0].permute(1, 2, 0).split(8), strict=True)
        total = torch.stack([(a * b).flatten(0, 1).sum(0) for a, b in rows]).sum(0)
        return gradient * factors[:, None, None], total


def _part(x: Tensor, window: Window) -> Tensor:
    rows, columns = (slice(s.start * x.shape[-1] // PREVIEW, s.stop * x.shape[-1] // PREVIEW) for s in window)
    return x[..., rows, columns]


def inverse_haar(x: Tensor, factors: Tensor) -> Tensor:
    """4n channels (n averages, then three details for each), scaled by `factors`, to n at twice the size."""
    _, channels, height, width = x.shape
    count = channels // 4
    bands = torch.cat([torch.arange(count)[:, None], count + torch.arange(3 * count).view(count, 3)], 1)
    weight = torch.zeros(4 * count, count, 4, device=x.device)
    weight[bands, torch.arange(count)[:, None]] = constant(_HAAR)
    weight = weight.permute(2, 1, 0).reshape(4 * count, 4 * count, 1, 1).to(x.dtype)
    pixels = functional.conv2d(_Scale.apply(x, factors.to(x.dtype)), weight).permute(0, 2, 3, 1)
    pixels = pixels.reshape(height, width, 2, 2 * count).transpose(1, 2)
    return pixels.reshape(1, 2 * height, 2 * width, count).permute(0, 3, 1, 2)


def _taller(x: Tensor) -> Tensor:
    """All that follows is convolution, so more rows of features draw more backdrop above and more collar below."""
    width = x.shape[3]
    backdrop = functional.interpolate(x[..., 1:2, [1, width - 2]], (2, width), mode="bilinear", align_corners=True)
    rows = torch.cat([backdrop, x, x[..., -1:, :].expand(-1, -1, 3, -1)], dim=2)
    return rows.contiguous(memory_format=torch.channels_last)


class Block(nn.Module):
    """Doubles the resolution."""

    def __init__(self, network: Network, split: int, first: int, second: int) -> None:
        super().__init__()
        self.up = Style(network, network.input(network.input(split)))
        self.first = ModulatedConv(network, first)
        self.second = ModulatedConv(network, second)

    def forward(self, x: Tensor, slots: Iterator[Tensor], rng: np.random.Generator | None, window: Window) -> Tensor:
        x = inverse_haar(x, self.up(next(slots)))
        return self.second(self.first(x, next(slots), rng, window), next(slots), rng, window)


class Synthesis(nn.Module):
    """A 4 x 4 stem, seven blocks, and a head that gives RGB's 12 wavelet channels at 512 x 512."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        stem, *convs, head = network.of_kind("Convolution")
        splits = [s for s in network.of_kind("VariadicSplit") if network.kind(network.input(s)) == "Multiply"]
        self.start = constant(network.constant(network.input(network.of_kind("Tile")[0]), 0))
        self.stem = ModulatedConv(network, stem)
        self.head = ModulatedConv(network, head)
        self.blocks = nn.ModuleList(
            Block(network, *layers) for layers in zip(splits, convs[::2], convs[1::2], strict=True)
        )

    def forward(
        self, latent: Tensor, dtype: torch.dtype, rng: np.random.Generator | None, window: Window, tall: bool = False
    ) -> Tensor:
        """Without `rng`, the noise maps are the published ones. The costly last blocks draw only the window."""
        slots = iter(latent)
        x = self.stem(self.start.to(dtype), next(slots), rng, WHOLE)
        for index, block in enumerate(self.blocks[:4]):
            if tall and index == 2:
                x = _taller(x)
            x = block(x, slots, rng, WHOLE)
        x = (x if tall else _part(x, window)).contiguous(memory_format=torch.channels_last)
        for block in self.blocks[4:]:
            x = block(x, slots, rng, window)
        return self.head(x, next(slots), rng, window)

    def draft(self, latent: Tensor, dtype: torch.dtype, window: Window) -> Tensor:
        """RGB's averages at 256 x 256. The last block mostly adds grain, so it runs on its input's averages alone."""
        slots = iter(latent)
        *early, before_last, last = cast(list[Block], list(self.blocks))
        x = self.stem(self.start.to(dtype), next(slots), None, WHOLE)
        for block in early[:3]:
            x = block(x, slots, None, WHOLE)
        x = _part(x, window).contiguous(memory_format=torch.channels_last)
        for block in early[3:]:
            x = block(x, slots, None, window)
        x = before_last.first(inverse_haar(x, before_last.up(next(slots))), next(slots), None, window)
        averages = x.shape[1] // 4
        x = before_last.second.first_channels(x, next(slots), window, averages)
        haar = last.up(next(slots))[:averages] / 2
        x = last.first.on_flat_image(x, haar * last.first.style(next(slots)))
        x = last.second.on_flat_image(x, last.second.style(next(slots)))
        return self.head.on_flat_image(x, self.head.style(next(slots)), 3)


class MobileStyleGan(Generator):
    slots = 23

    def __init__(self) -> None:
        self.synthesis = Synthesis(Network(model_path("gan-synthesis-graph"), model_path("gan-synthesis")))
        mapping = Network(model_path("gan-mapping-graph"), model_path("gan-mapping"))
        biases = [mapping.constant(layer, 0) for layer in mapping.of_kind("Reshape")]
        weights = [mapping.constant(layer) for layer in mapping.of_kind("MatMul")]
        self.mapping = [(constant(w), constant(b)) for w, b in zip(weights, biases, strict=True)]

    @one_thread
    def styles(self, normal: Tensor) -> Tensor:
        x = normal.to(device())
        x = x * torch.rsqrt(x.square().mean(1, keepdim=True) + 1e-8)
        for weight, bias in self.mapping:
            x = functional.leaky_relu(functional.linear(x, weight, bias), _LEAK) * 2**0.5
        return x

    def preview(self, latent: Tensor, window: Window = WHOLE) -> Tensor:
        averages = self.synthesis(latent, fast_precision(), None, window)[:, :3].float() / 2
        return functional.avg_pool2d(averages, 2)

    def draft(self, latent: Tensor, window: Window = WHOLE) -> Tensor:
        return self.synthesis.draft(latent, fast_precision(), window).float() / 2

    def pixels(self, latent: Tensor, rng: np.random.Generator | None = None, tall: bool = False) -> Tensor:
        """1 x 3 x 1024 x 1024, from about -1 to 1."""
        return inverse_haar(self.synthesis(latent, torch.float32, rng, WHOLE, tall), torch.ones(12, device=device()))

    @one_thread
    @torch.no_grad()
    def draw(self, latent: Tensor, rng: np.random.Generator, tall: bool = False) -> RGB:
        image = (self.pixels(latent, rng, tall)[0].permute(1, 2, 0) * 127.5 + 128).clamp(0, 255)
        return image.to(torch.uint8).contiguous().cpu().numpy()


@cache
def default_generator() -> Generator:
    return MobileStyleGan()
