"""PRNU: blending two photos averages their sensor noise, which changes the histogram of what denoising removes."""

from collections.abc import Sequence

import cv2
import numpy as np
import pywt

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, Logistic
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature, FeatureStore
from morphset.detectors.baselines.features.texture import cell_histograms
from morphset.support.arrays import Array

_BINS = 100
_CELLS = 10
_LARGEST_NOISE = 5.0
"""The histogram runs from minus to plus this many grey levels."""
_NOISE_VARIANCE = 3.0**2
_WAVELET = "db4"
_WAVELET_LEVELS = 4


class Prnu(FeatureDetector):
    def new_classifier(self) -> Classifier:
        return Logistic()

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        feature = Feature(f"prnu-{self.version}", least_histogram_variance)
        return features.of_images(feature, [attempt.image for attempt in attempts])


def least_histogram_variance(image: AnalysedImage) -> Array:
    """Its logarithm, since cameras differ in it by factors."""
    noise = noise_residual(image.grey_crop)
    bins = np.clip((noise + _LARGEST_NOISE) / (2 * _LARGEST_NOISE) * _BINS, 0, _BINS - 1).astype(int)
    in_range = np.abs(noise) <= _LARGEST_NOISE
    histograms = cell_histograms(bins, _BINS, _CELLS, weights=in_range).reshape(-1, _BINS)
    return np.log([histograms.var(axis=1).min() + 1e-9])


def noise_residual(grey: Array) -> Array:
    """What a Wiener filter in the wavelet domain takes out of an image, as is usual in camera identification."""
    coarse, *levels = pywt.wavedec2(grey.astype(np.float32), _WAVELET, level=_WAVELET_LEVELS)
    noise = [tuple(_noise_in(band) for band in bands) for bands in levels]
    return pywt.waverec2([np.zeros_like(coarse), *noise], _WAVELET)


def _noise_in(band: Array) -> Array:
    local_powers = [cv2.blur(band * band, (size, size)) for size in (3, 5, 7, 9)]
    signal_variance = np.maximum(np.min(local_powers, axis=0) - _NOISE_VARIANCE, 0)
    return band * _NOISE_VARIANCE / (signal_variance + _NOISE_VARIANCE)
