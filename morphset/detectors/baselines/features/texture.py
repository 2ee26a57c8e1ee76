"""Texture descriptors: local binary patterns, BSIF and histograms of gradients."""

import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest

UNIFORM_PATTERNS = 59
GRADIENT_DIRECTIONS = 9
_NEIGHBOURS = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
"""(row, column) steps, in order around a pixel."""
_BSIF_BITS = 8
_IMAGES_FOR_FILTERS = 40
_PATCHES_IN_AN_IMAGE = 500
_FLAT = 1e-2
"""A filter's response to flat skin is zero but for rounding, which must not decide a bit."""


def cell_histograms(codes: Array, bins: int, cells: int, weights: Array | None = None) -> Array:
    """The share of each code in each of `cells` x `cells` parts of an image, as one vector."""
    height, width = codes.shape
    cell_rows = np.arange(height) * cells // height
    cell_columns = np.arange(width) * cells // width
    cell = cell_rows[:, None] * cells + cell_columns
    flat_weights = None if weights is None else weights.ravel()
    counts = np.bincount((cell * bins + codes).ravel(), flat_weights, minlength=cells * cells * bins)
    by_cell = counts.reshape(cells * cells, bins)
    shares = by_cell / np.maximum(by_cell.sum(axis=1, keepdims=True), 1e-9)
    return shares.ravel().astype(np.float32)


def binary_patterns(channel: Array, radius: int = 1) -> Array:
    """A byte for each pixel, with a bit for each of eight neighbours that is at least as bright."""
    height, width = channel.shape
    padded = np.pad(channel, radius, mode="reflect")
    codes = np.zeros(channel.shape, np.uint8)
    for bit, (row, column) in enumerate(_NEIGHBOURS):
        top = radius + row * radius
        left = radius + column * radius
        neighbour = padded[top : top + height, left : left + width]
        codes |= (neighbour >= channel).astype(np.uint8) << bit
    return codes


def uniform_patterns(channel: Array) -> Array:
    """Patterns at radius 1, numbered 0 to 57 if they change at most twice around the pixel, and else 58."""
    return cv2.LUT(binary_patterns(channel), _uniform_numbers())


@cache
def _uniform_numbers() -> Array:
    numbers = np.full(256, UNIFORM_PATTERNS - 1, np.uint8)
    next_number = 0
    for code in range(256):
        rotated = (code >> 1) | ((code & 1) << 7)
        if (code ^ rotated).bit_count() <= 2:
            numbers[code] = next_number
            next_number += 1
    return numbers


def gradient_histograms(channel: Array, cells: int) -> Array:
    """HOG: how much of each cell's gradient points in each direction, without regard to its sign."""
    along_x = cv2.Sobel(channel, cv2.CV_32F, 1, 0, ksize=1)
    along_y = cv2.Sobel(channel, cv2.CV_32F, 0, 1, ksize=1)
    strength, angle = cv2.cartToPolar(along_x, along_y)
    direction = (angle * (GRADIENT_DIRECTIONS / np.pi)).astype(np.uint8) % GRADIENT_DIRECTIONS
    return cell_histograms(direction, GRADIENT_DIRECTIONS, cells, weights=strength)


def bsif_codes(channel: Array, filters: Array) -> Array:
    """A byte for each pixel, with a bit for each filter whose response is positive."""
    values = channel.astype(np.float32, copy=False)
    codes = np.zeros(channel.shape, np.uint8)
    for bit, kernel in enumerate(filters):
        codes |= (cv2.filter2D(values, -1, kernel) > _FLAT).astype(np.uint8) << bit
    return codes


def learn_bsif_filters(images: Sequence[Path], features: FeatureStore) -> Array:
    """Eight 3 x 3 filters whose responses to these faces are as independent as ICA can make them."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    distinct = sorted(set(images))
    step = max(1, len(distinct) // _IMAGES_FOR_FILTERS)
    found = features.of_images(Feature("patches-1", _patches), distinct[::step])
    of_faces = [patches for patches in found if patches is not None]
    if not of_faces:
        raise MorphsetError("No face was found in the images to learn from.")
    patches = np.concatenate(of_faces).astype(float)
    patches += np.random.default_rng(0).uniform(-0.5, 0.5, patches.shape)  # ICA needs more than whole grey levels
    patches -= patches.mean(axis=1, keepdims=True)
    # Filters that have not quite settled are still uncorrelated, and code texture as well.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        filters = FastICA(_BSIF_BITS, random_state=0).fit(patches).components_
    # Rounding keeps the last digits, which vary between machines, out of the names in the cache.
    filters = np.round(filters / np.linalg.norm(filters, axis=1, keepdims=True), 3)
    filters -= filters.mean(axis=1, keepdims=True)
    return filters.reshape(_BSIF_BITS, 3, 3).astype(np.float32)


def name_of_filters(filters: Array) -> str:
    """Tells the features of one set of filters from another's in the cache."""
    return digest(filters.tolist())[:12]


def _patches(image: AnalysedImage) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(image.grey_crop, (3, 3))
    rng = np.random.default_rng(int(image.sha256[:16], 16))
    rows, columns = rng.integers(len(windows), size=(2, _PATCHES_IN_AN_IMAGE))
    return windows[rows, columns].reshape(-1, 9)
