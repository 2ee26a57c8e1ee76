"""What the rest of the package needs from a face generator."""

from abc import ABC, abstractmethod
from functools import cache

import numpy as np
import torch
from torch import Tensor

from morphset.morphers.gan.devices import find_device, reuse_freed_memory, torch_threads
from morphset.support.arrays import RGB
from morphset.support.seeds import generator as seeded

one_thread = torch_threads(1)
"""A decorator for all that computes with the GAN, since a sum's last bits depend on how threads divide it."""
PREVIEW = 256
Window = tuple[slice, slice]
"""Rows and columns of the preview, in multiples of four, or of eight for a draft."""
WHOLE = slice(0, PREVIEW), slice(0, PREVIEW)


class Generator(ABC):
    """Makes square, FFHQ-aligned faces from a latent of `slots` x 512 numbers."""

    slots: int

    @abstractmethod
    def styles(self, normal: Tensor) -> Tensor:
        """n x 512 draws from a standard normal to n x 512 points in W."""

    @abstractmethod
    def preview(self, latent: Tensor, window: Window = WHOLE) -> Tensor:
        """A window of the image at 256 px, 1 x 3 x rows x columns from -1 to 1. It is differentiable, and
        computed at the fastest precision that the hardware has."""

    def draft(self, latent: Tensor, window: Window = WHOLE) -> Tensor:
        """Close to the preview, in its gradient too, and quicker if the generator knows a way."""
        return self.preview(latent, window)

    @abstractmethod
    def draw(self, latent: Tensor, rng: np.random.Generator, tall: bool = False) -> RGB:
        """The full-size image, with fresh noise. `tall` adds room for a passport photo's crown and shoulders."""

    def by_slot(self, depths: list[float], values: list[float]) -> Tensor:
        """A column that passes from one value to another between two depths. The first slot is at 0, the last at 1."""
        return constant(np.interp(np.linspace(0, 1, self.slots), depths, values))[:, None]


@cache
def device() -> torch.device:
    """Fixed at the first use in a process, since the networks stay where they were loaded."""
    found = find_device()
    if found.type == "cpu":
        reuse_freed_memory()
    return found


@cache
def fast_precision() -> torch.dtype:
    """bf16 where the hardware computes it; elsewhere it is emulated, and slower than fp32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def constant(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
    tensor = torch.tensor(np.asarray(values)).to(device(), dtype)
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.dim() == 4 else tensor


@cache
@one_thread
def centre_and_spread(generator: Generator) -> tuple[Tensor, Tensor]:
    """The mean of W, and how far faces lie from it in each coordinate."""
    styles = generator.styles(constant(seeded("W").standard_normal((4096, 512), np.float32)))
    return styles.mean(0), styles.var(0).mean().sqrt()
