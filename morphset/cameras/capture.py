"""The capture step: what a camera adds to every picture, drawn alike for both classes and too faint to see.

A photo that was stored as JPEG or HEIC keeps whole-number luma and chroma, and its chroma is flat between steps. A
blend of two photos has neither trait, so one line of code would tell the classes apart. This step replaces those
traces with a camera's own: it smooths the chroma, applies a lens's response to the luma, and adds fresh noise.

Records remake their bytes through this code. It uses IEEE arithmetic in a fixed order and its own random numbers, so
its result depends on no library's version. Any change to that result needs a new step with another name.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from morphset.support.arrays import RGB, Array
from morphset.support.compiled import inlined, kernel

RANGES = {
    "fine_contrast": (-0.07, 0.1),
    "middle_contrast": (-0.22, 0.22),
    "gain": (0.99, 1.01),
    "offset": (-0.5, 0.5),
    "blue_saturation": (0.95, 1.05),
    "red_saturation": (0.95, 1.05),
    "luma_noise": (0.6, 1.5),
    "blue_noise": (0.6, 0.9),
    "red_noise": (0.6, 0.9),
}
"""Contrasts are shares by which a band of detail grows. The offset and the noise's deviation are in levels of 255.

Noise under 0.6 levels leaves a measurable part of the whole-number lattice.
"""

_RADIUS = 3
_BLURS = np.array([[32, 0, 0, 0], [16, 8, 0, 0], [8, 7, 4, 1]]) / 32
"""No blur, a narrow one and a wider one, as weights at distances 0 to 3. A band of detail lies between two of them."""
_RING = 8
"""How many converted rows are kept. It is a power of two, and more than one filter spans."""
_NOISE_STARTS = 4096
_f32 = np.float32

Bands = tuple[float, float]
Planes = tuple[float, float, float]
"""A value each for luma, blue chroma and red chroma."""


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


def capture(image: RGB, drawn: Mapping[str, Any]) -> RGB:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(f"The capture step takes 8-bit RGB pixels, not {image.dtype} of shape {image.shape}")
    height, width = image.shape[:2]
    rows = _capture(
        np.require(image, requirements="CW").reshape(height, width * 3),
        (float(drawn["fine_contrast"]), float(drawn["middle_contrast"])),
        (float(drawn["gain"]), float(drawn["blue_saturation"]), float(drawn["red_saturation"])),
        float(drawn["offset"]),
        (float(drawn["luma_noise"]), float(drawn["blue_noise"]), float(drawn["red_noise"])),
        int(drawn["seed"]),
    )
    return rows.reshape(height, width, 3)


@kernel
def _capture(rows: Array, contrasts: Bands, gains: Planes, offset: float, deviations: Planes, seed: int) -> Array:
    """Works a row at a time, in short loops that the compiler can vectorise."""
    height, width = rows.shape[0], rows.shape[1] // 3
    out = np.empty_like(rows)
    taps = _lens_taps(contrasts)
    noise = _noise_table(seed, _NOISE_STARTS + width)
    ring = np.empty((3, _RING, width), np.float32)
    padded = np.empty(width + 2 * _RADIUS, np.float32)
    planes = np.empty((3, width), np.float32)
    offsets = (128 * (1 - gains[0]) + offset, 0.0, 0.0)  # the gain turns about mid-grey
    for y in range(-2 * _RADIUS, height):
        _split(rows[min(max(y + _RADIUS, 0), height - 1)], ring, _slot(y + _RADIUS))
        if y < 0:
            continue
        _apply_lens(ring[0], y, taps, padded, planes[0])
        _smooth(ring[1], y, padded, planes[1])
        _smooth(ring[2], y, padded, planes[2])
        for plane in range(3):
            starts = _random_bits(seed, -1 - 3 * y - plane)
            _expose(planes[plane], gains[plane], offsets[plane], deviations[plane], noise, starts)
        _merge(planes, out[y])
    return out


@inlined
def _lens_taps(contrasts: Bands) -> Array:
    taps = np.empty(_RADIUS + 1, np.float32)
    for distance in range(_RADIUS + 1):
        fine = _BLURS[0, distance] - _BLURS[1, distance]
        middle = _BLURS[1, distance] - _BLURS[2, distance]
        taps[distance] = _BLURS[0, distance] + contrasts[0] * fine + contrasts[1] * middle
    return taps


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
        total = 0
        for shift in (0, 16, 32, 48):
            total += np.int64(bits >> np.uint64(shift)) & 0xFFFF
        table[index] = _f32(total - 2 * 0xFFFF) * _f32(1.224745 / 65536)
    return table


@inlined
def _split(row: Array, ring: Array, slot: int) -> None:
    """RGB to JPEG's luma and chroma, without rounding."""
    luma, blue_chroma, red_chroma = ring[0, slot], ring[1, slot], ring[2, slot]
    for x in range(len(luma)):
        red, green, blue = _f32(row[3 * x]), _f32(row[3 * x + 1]), _f32(row[3 * x + 2])
        grey = _f32(0.299) * red + _f32(0.587) * green + _f32(0.114) * blue
        luma[x] = grey
        blue_chroma[x] = (blue - grey) * _f32(1 / 1.772)
        red_chroma[x] = (red - grey) * _f32(1 / 1.402)


@inlined
def _apply_lens(ring: Array, y: int, taps: Array, padded: Array, out: Array) -> None:
    """Filter with the symmetric taps, down the columns and then along the row."""
    centre, near, further, far = taps
    for x in range(len(out)):
        padded[_RADIUS + x] = (
            centre * ring[_slot(y), x]
            + near * (ring[_slot(y - 1), x] + ring[_slot(y + 1), x])
            + further * (ring[_slot(y - 2), x] + ring[_slot(y + 2), x])
            + far * (ring[_slot(y - 3), x] + ring[_slot(y + 3), x])
        )
    _repeat_ends(padded)
    for x in range(len(out)):
        out[x] = (
            centre * padded[x + 3]
            + near * (padded[x + 2] + padded[x + 4])
            + further * (padded[x + 1] + padded[x + 5])
            + far * (padded[x] + padded[x + 6])
        )


@inlined
def _slot(y: int) -> int:
    """Where the ring keeps row `y`."""
    return y & (_RING - 1)


@inlined
def _smooth(ring: Array, y: int, padded: Array, out: Array) -> None:
    """A 3 x 3 binomial blur, as a camera gives its chroma."""
    above, middle, below = ring[_slot(y - 1)], ring[_slot(y)], ring[_slot(y + 1)]
    for x in range(len(out)):
        padded[_RADIUS + x] = above[x] + below[x] + _f32(2) * middle[x]
    _repeat_ends(padded)
    for x in range(len(out)):
        out[x] = (padded[x + (_RADIUS - 1)] + padded[x + (_RADIUS + 1)] + _f32(2) * padded[x + _RADIUS]) * _f32(1 / 16)


@inlined
def _repeat_ends(padded: Array) -> None:
    last = len(padded) - 1
    for x in range(_RADIUS):
        padded[x] = padded[_RADIUS]
        padded[last - x] = padded[last - _RADIUS]


@inlined
def _expose(values: Array, gain: float, offset: float, deviation: float, noise: Array, starts: Any) -> None:
    """A row's noise is the sum of two stretches of the table, which costs far less than a number for each pixel."""
    first = noise[np.int64(starts) % _NOISE_STARTS :]
    second = noise[np.int64(starts >> np.uint64(32)) % _NOISE_STARTS :]
    for x in range(len(values)):
        values[x] = values[x] * _f32(gain) + _f32(offset) + (first[x] + second[x]) * _f32(deviation)


@inlined
def _merge(planes: Array, row: Array) -> None:
    luma, blue_chroma, red_chroma = planes[0], planes[1], planes[2]
    for x in range(len(luma)):
        grey = luma[x] + _f32(0.5)  # so that truncation rounds
        row[3 * x] = _level(grey + _f32(1.402) * red_chroma[x])
        row[3 * x + 1] = _level(grey - _f32(0.344136) * blue_chroma[x] - _f32(0.714136) * red_chroma[x])
        row[3 * x + 2] = _level(grey + _f32(1.772) * blue_chroma[x])


@inlined
def _level(value: Any) -> Any:
    return np.uint8(np.int32(min(max(value, _f32(0)), _f32(255))))
