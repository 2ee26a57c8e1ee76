"""Three views of a face, which other cameras and lamps mislead in different ways.

A frozen network's features follow exposure, colour cast and contrast as much as they follow a morph. The last two
views take those out. The first keeps what they lose, such as how strong a person's freckles are.
"""

import torch
from torch import Tensor
from torch.nn import functional

VIEWS = 3
_LUMA = torch.tensor([0.299, 0.587, 0.114]).view(1, 3, 1, 1)
_GREY = 128
_COARSE = 4
"""A wide blur is computed on an image that is this many times smaller."""


def views_of(pixels: Tensor) -> list[Tensor]:
    """Each is n x height x width x 3 from about 0 to 255, as `pixels` is. Lengths below are in pixels."""
    colours = pixels.float().permute(0, 3, 1, 2)
    luma = (colours * _LUMA.to(colours.device)).sum(1, keepdim=True)
    chroma = _blurred(colours - luma, 1.2)
    skin = 35 * _even_detail(luma, 8, 16, faintest=1) + 20 * _even_detail(chroma, 8, 16, faintest=0.2)
    pores = 40 * _even_detail(luma, 4, 4, faintest=0.7).expand(-1, 3, -1, -1)
    return [view.permute(0, 2, 3, 1) for view in (colours, _GREY + skin, _GREY + pores)]


def _even_detail(image: Tensor, finer_than: float, within: float, faintest: float) -> Tensor:
    """Detail at the same strength everywhere. `faintest`, in levels, keeps the noise of a flat area down."""
    detail = image - _blurred(image, finer_than)
    return detail / (_blurred(detail.square().mean(1, keepdim=True), within).sqrt() + faintest)


def _blurred(image: Tensor, sigma: float) -> Tensor:
    if sigma > _COARSE:
        coarse = _blurred(functional.avg_pool2d(image, _COARSE), sigma / _COARSE)
        return functional.interpolate(coarse, scale_factor=_COARSE, mode="bilinear")
    reach = round(3 * sigma)
    taps = torch.exp(-0.5 * (torch.arange(-reach, reach + 1, device=image.device) / sigma) ** 2)
    channels = int(image.shape[1])
    row = (taps / taps.sum()).expand(channels, 1, 1, -1)
    padded = functional.pad(image, [reach] * 4, mode="reflect")
    return torch.conv2d(torch.conv2d(padded, row, groups=channels), row.mT, groups=channels)
