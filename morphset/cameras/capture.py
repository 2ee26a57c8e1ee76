"""The capture step: what a camera adds to every picture, drawn alike for both classes and too faint to see.

A photo that was stored as JPEG or HEIC keeps whole-number luma and chroma, flat chroma between steps, and a faint grid
of blocks. A warped blend of two photos has none of these, so one line of code would tell the classes apart. This step
replaces those traces with a camera's own. It smooths the chroma, applies a lens's response to the luma, and adds
fresh noise. A grid cannot be taken out, so it lays a stronger one, of a drawn period, over the grain of both classes.

Records remake their bytes through this code. It uses IEEE arithmetic in a fixed order and its own random numbers, so
its result depends on no library's version. Any change to that result needs a new step with another name.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from morphset.support.arrays import RGB, Array
from morphset.support.compiled import inlined, kernel

RANGES = {
    "fine_contrast": (-0.1, 0.1),
    "middle_contrast": (-0.26, 0.26),
    "gain": (0.99, 1.01),
    "offset": (-0.5, 0.5),
    "saturation": (0.93, 1.07),
    "luma_noise": (0.55, 1.25),
    "chroma_noise": (0.6, 1.6),
    "grid_depth": (0.65, 1.4),
    "grid_period": (5.5, 8.0),
    "grid_left": (0.0, 1.0),
    "grid_top": (0.0, 1.0),
}
"""Contrasts are shares by which a band of detail grows. The offset and the noise's deviation are in levels of 255.
The grid's period is in pixels, and its depth is the share by which the grain grows on a line.

Any less noise would leave a measurable part of the whole-number lattice.
"""

_AGAIN = {"grid_depth": 0.3, "luma_noise": 0.95, "chroma_noise": 1.05}
"""A second capture's strengths against the first's, with which the two together measure like one."""

_RADIUS = 3
_NO_BLUR = np.array([1.0, 0.0, 0.0, 0.0])
_NARROW_BLUR = np.array([2, 1, 0, 0]) / 4
_WIDE_BLUR = np.array([8, 7, 4, 1]) / 32
_FINE_BAND, _MIDDLE_BAND = _NO_BLUR - _NARROW_BLUR, _NARROW_BLUR - _WIDE_BLUR
"""Symmetric filters, as their weights at distances 0 to 3."""
_RING = 8
"""How many converted rows are kept. It is a power of two, and more than one filter spans."""
_NOISE_STARTS = 4096
_f32 = np.float32


class _Settings(NamedTuple):
    """A draw as the kernel takes it, in single precision."""

    fine_contrast: np.float32
    middle_contrast: np.float32
    gain: np.float32
    offset: np.float32
    saturation: np.float32
    luma_noise: np.float32
    chroma_noise: np.float32
    grid_depth: np.float32
    grid_period: np.float32
    grid_left: np.float32
    grid_top: np.float32


def draw_capture(rng: np.random.Generator, camera: np.random.Generator | None = None) -> dict[str, Any]:
    """All that one capture depends on, as JSON values for a record.

    `rng` draws the noise's seed. `camera` draws everything else, if it is given: images that are made from one photo
    can then share their settings, so that chance gives neither class other settings than the other.
    """
    drawn: dict[str, Any] = {"seed": int(rng.integers(1 << 48))}
    shares = (camera or rng).random(len(RANGES)).tolist()
    for (name, (low, high)), share in zip(RANGES.items(), shares, strict=True):
        drawn[name] = round((low + share * (high - low)) * 1000) / 1000
    return drawn


def capture_again(first: Mapping[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """For an image that has had the `first` capture: fresh noise, and none of the contrast and colour twice."""
    neutral = {"fine_contrast": 0.0, "middle_contrast": 0.0, "gain": 1.0, "offset": 0.0, "saturation": 1.0}
    again = {name: round(share * first[name], 3) for name, share in _AGAIN.items()}
    return {**first, **neutral, **again, "seed": int(rng.integers(1 << 48))}


def capture(image: RGB, drawn: Mapping[str, Any]) -> RGB:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(f"The capture step takes 8-bit RGB pixels, not {image.dtype} of shape {image.shape}")
    height, width = image.shape[:2]
    settings = _Settings(*(_f32(drawn[name]) for name in _Settings._fields))
    rows = np.require(image, requirements=["C", "W"]).reshape(height, width * 3)
    return _capture(rows, settings, int(drawn["seed"])).reshape(height, width, 3)


@kernel
def _capture(rows: Array, settings: _Settings, seed: int) -> Array:
    """Works a row at a time, in short loops that the compiler can vectorise. Planes are luma, blue and red chroma."""
    height, width = rows.shape[0], rows.shape[1] // 3
    out = np.empty((height, width * 3), np.uint8)
    taps = (_NO_BLUR + settings.fine_contrast * _FINE_BAND + settings.middle_contrast * _MIDDLE_BAND).astype(np.float32)
    grid_across = _grid(width, settings.grid_left, settings)
    grid_down = _grid(height, settings.grid_top, settings)
    table = _noise_table(seed, _NOISE_STARTS + width)
    channels = np.empty((3, width), np.uint8)
    ring = np.empty((3, _RING, width), np.float32)
    padded = np.empty(width + 2 * _RADIUS, np.float32)
    planes = np.empty((3, width), np.float32)
    for y in range(-2 * _RADIUS, height):
        entering = y + _RADIUS
        _split(rows[min(max(entering, 0), height - 1)], channels, ring, _slot(entering))
        if y < 0:
            continue
        noise = _row_noise(table, seed, 3 * y)
        _expose_luma(ring[0], y, taps, grid_across, grid_down[y], noise, settings, padded, planes[0])
        for plane in (1, 2):
            _expose_chroma(ring[plane], y, _row_noise(table, seed, 3 * y + plane), settings, padded, planes[plane])
        _merge(planes, out[y])
    return out


@kernel
def _grid(length: int, start: float, settings: _Settings) -> Array:
    """For each column or row, the share by which its grain grows: the depth on a line, and 0 midway between two."""
    shares = np.empty(length, np.float32)
    for index in range(length):
        cells = index / settings.grid_period + start
        from_middle = 2 * (cells - np.floor(cells)) - 1
        squared = from_middle * from_middle
        shares[index] = settings.grid_depth * squared * squared
    return shares


@inlined
def _random_bits(seed: int, index: int) -> Any:
    """Number `index` of the SplitMix64 sequence that starts at `seed`."""
    bits = np.uint64(seed) + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _noise_table(seed: int, length: int) -> Array:
    """Nearly normal numbers, each the sum of four uniform ones. The sum of two entries has a deviation of 1."""
    table = np.empty(length, np.float32)
    for index in range(length):
        bits = _random_bits(seed, index)
        total = np.int64(0)
        for shift in (0, 16, 32, 48):
            total += np.int64(bits >> np.uint64(shift)) & 0xFFFF
        table[index] = _f32(total - 2 * 0xFFFF) * _f32(1.224745 / 65536)
    return table


@inlined
def _row_noise(table: Array, seed: int, row: int) -> tuple[Array, Array]:
    """A row's noise is the sum of two stretches of the table, which costs far less than a number for each pixel."""
    bits = _random_bits(seed, -1 - row)
    return table[np.int64(bits) % _NOISE_STARTS :], table[np.int64(bits >> np.uint64(32)) % _NOISE_STARTS :]


@inlined
def _split(row: Array, channels: Array, ring: Array, slot: int) -> None:
    """RGB to JPEG's luma and chroma, without rounding."""
    red = channels[0]
    green = channels[1]
    blue = channels[2]
    for x in range(len(red)):
        red[x], green[x], blue[x] = row[3 * x], row[3 * x + 1], row[3 * x + 2]
    luma = ring[0, slot]
    blue_chroma = ring[1, slot]
    red_chroma = ring[2, slot]
    for x in range(len(red)):
        grey = _f32(0.299) * _f32(red[x]) + _f32(0.587) * _f32(green[x]) + _f32(0.114) * _f32(blue[x])
        luma[x] = grey
        blue_chroma[x] = (_f32(blue[x]) - grey) * _f32(1 / 1.772)
        red_chroma[x] = (_f32(red[x]) - grey) * _f32(1 / 1.402)


@inlined
def _expose_luma(
    ring: Array,
    y: int,
    taps: Array,
    grid_across: Array,
    grid_down: float,
    noise: tuple[Array, Array],
    settings: _Settings,
    padded: Array,
    out: Array,
) -> None:
    """Filter with the lens's taps, down the columns and then along the row, and add the grid and noise."""
    centre, near, further, far = taps
    for x in range(len(out)):
        padded[_RADIUS + x] = (
            centre * ring[_slot(y), x]
            + near * (ring[_slot(y - 1), x] + ring[_slot(y + 1), x])
            + further * (ring[_slot(y - 2), x] + ring[_slot(y + 2), x])
            + far * (ring[_slot(y - 3), x] + ring[_slot(y + 3), x])
        )
    _repeat_ends(padded)
    first, second = noise
    above = ring[_slot(y - 1)]
    below = ring[_slot(y + 1)]
    offset = _f32(128) * (_f32(1) - settings.gain) + settings.offset  # the gain turns about mid-grey
    mean_grid = _f32(0.4) * settings.grid_depth  # taken off again, so that the grid does not sharpen the image
    for x in range(len(out)):
        beside = padded[x + 2] + padded[x + 4]
        filtered = (
            centre * padded[x + 3]
            + near * beside
            + further * (padded[x + 1] + padded[x + 5])
            + far * (padded[x] + padded[x + 6])
        )
        grid = grid_across[x] + grid_down
        grain = _f32(0.5) * padded[x + 3] - _f32(0.125) * (beside + above[x] + below[x])
        fresh = (first[x] + second[x]) * settings.luma_noise
        out[x] = filtered * settings.gain + offset + (grid - mean_grid) * grain + (_f32(1) + grid) * fresh


@inlined
def _expose_chroma(
    ring: Array, y: int, noise: tuple[Array, Array], settings: _Settings, padded: Array, out: Array
) -> None:
    """Blur with a 3 x 3 binomial filter, and add noise."""
    for x in range(len(out)):
        padded[_RADIUS + x] = ring[_slot(y - 1), x] + _f32(2) * ring[_slot(y), x] + ring[_slot(y + 1), x]
    _repeat_ends(padded)
    first, second = noise
    scale = settings.saturation * _f32(1 / 16)
    for x in range(len(out)):
        total = padded[x + 2] + _f32(2) * padded[x + 3] + padded[x + 4]
        out[x] = total * scale + (first[x] + second[x]) * settings.chroma_noise


@inlined
def _slot(y: int) -> int:
    """Where the ring keeps row `y`."""
    return y & (_RING - 1)


@inlined
def _repeat_ends(padded: Array) -> None:
    last = len(padded) - 1
    for x in range(_RADIUS):
        padded[x] = padded[_RADIUS]
        padded[last - x] = padded[last - _RADIUS]


@kernel
def _merge(planes: Array, row: Array) -> None:
    luma = planes[0]
    blue_chroma = planes[1]
    red_chroma = planes[2]
    for x in range(len(luma)):
        grey = luma[x] + _f32(0.5)  # so that truncation rounds
        row[3 * x] = _level(grey + _f32(1.402) * red_chroma[x])
        row[3 * x + 1] = _level(grey - _f32(0.344136) * blue_chroma[x] - _f32(0.714136) * red_chroma[x])
        row[3 * x + 2] = _level(grey + _f32(1.772) * blue_chroma[x])


@inlined
def _level(value: Any) -> Any:
    return np.uint8(min(max(np.int32(value), np.int32(0)), np.int32(255)))
