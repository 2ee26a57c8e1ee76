"""A wide battery of global pixel statistics, none of which looks for a morph.

It shares no code with the audit. The capture step was tuned on `TUNED_ON` alone, so `HELD_BACK` tests it.
"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from scipy.stats import entropy

from morphset.support.arrays import RGB, Array

Statistics = Iterator[tuple[str, float]]

BT601 = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32)
BT709 = np.array([[0.2126, 0.7152, 0.0722], [-0.114572, -0.385428, 0.5], [0.5, -0.454153, -0.045847]], np.float32)
VIDEO_RANGE = np.array([[219 / 255], [224 / 255], [224 / 255]], np.float32)


def planes(image: RGB, matrix: Array = BT601) -> dict[str, Array]:
    converted = cv2.transform(image.astype(np.float32), matrix)
    return dict(zip(("Y", "Cb", "Cr"), cv2.split(converted), strict=True))


def whole_planes(image: RGB) -> dict[str, Array]:
    red, green, blue = cv2.split(image.astype(np.int16))
    return {"G": green, "R-G": red - green, "B-G": blue - green, "R-B": red - blue}


def log_power(values: Array) -> float:
    return float(np.log(np.mean(values * values) + 1e-9))


def lattices(image: RGB) -> Statistics:
    """How closely each plane keeps to whole numbers, as JPEG, HEIC and video decoders leave it."""
    for space, matrix in (("601", BT601), ("709", BT709), ("601 video", BT601 * VIDEO_RANGE)):
        for name, plane in planes(image, matrix).items():
            angle = np.float32(2 * np.pi) * plane
            yield f"lattice of {name}, {space}", float(np.hypot(np.cos(angle).mean(), np.sin(angle).mean()))


def equal_neighbours(image: RGB) -> Statistics:
    for name, plane in whole_planes(image).items():
        yield f"equal {name} across", float(np.mean(plane[:, 1:] == plane[:, :-1]))
        yield f"equal {name} down", float(np.mean(plane[1:] == plane[:-1]))
        yield f"equal {name} three apart", float(np.mean(plane[:, 3:] == plane[:, :-3]))


def detail(image: RGB) -> Statistics:
    """Each plane's power at four scales, and the shape of its finest residual."""
    for name, plane in planes(image).items():
        finer = plane
        for sigma in (0.7, 1.4, 2.8, 5.6):
            coarser = cv2.GaussianBlur(plane, (0, 0), sigma)
            yield f"{name} detail at {sigma} px", log_power(finer - coarser)
            finer = coarser
        residual = cv2.Laplacian(plane, cv2.CV_32F)
        squared = residual * residual
        yield f"{name} Laplacian power", log_power(residual)
        yield f"{name} Laplacian size", float(np.log(np.abs(residual).mean() + 1e-9))
        yield f"{name} Laplacian kurtosis", log_power(squared) - 2 * log_power(residual)


def grids(image: RGB) -> Statistics:
    """Steps that recur every 2 or 8 pixels, as chroma subsampling and JPEG's blocks leave them."""
    for name, plane in planes(image).items():
        steps = np.abs(np.diff(plane, axis=1)).mean(axis=0)
        for period in (2, 8):
            wave = np.exp(2j * np.pi * np.arange(len(steps)) / period)
            yield f"{name} grid of {period}", float(abs((steps - steps.mean()) @ wave) / (steps.sum() + 1e-9))


def periodicity(image: RGB) -> Statistics:
    """The strongest period in the luma's curvature, which a source's blocks keep through resizing."""
    luma = planes(image)["Y"]
    curvature = np.abs(cv2.Laplacian(luma, cv2.CV_32F))
    curvature = np.minimum(curvature, 3 * curvature.mean())
    waves = np.abs(np.fft.rfft2(curvature - curvature.mean())) / curvature.sum()
    radius = np.hypot(np.fft.fftfreq(luma.shape[0])[:, None], np.fft.rfftfreq(luma.shape[1]))
    yield "strongest period", float(np.log(waves[radius > 0.08].max()))
    yield "strongest period across", float(np.log(waves[0, radius[0] > 0.08].max()))
    yield "strongest period down", float(np.log(waves[radius[:, 0] > 0.08, 0].max()))


def colours(image: RGB) -> Statistics:
    for name, plane in planes(image).items():
        yield f"mean {name}", float(plane.mean())
        yield f"spread of {name}", log_power(plane - plane.mean())


def spectra(image: RGB) -> Statistics:
    """The share of each plane's windowed spectrum in rings, and the slope between rings."""
    height, width = (side // 32 * 32 for side in image.shape[:2])
    window = cv2.createHanningWindow((width, height), cv2.CV_32F)
    radius = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    ring = np.digitize(radius, (0.04, 0.1, 0.18, 0.28, 0.4, 0.5)).ravel()
    for name, plane in planes(image[:height, :width]).items():
        power = np.abs(np.fft.rfft2((plane - plane.mean()) * window)).ravel() ** 2
        rings = np.log(np.bincount(ring, power) / np.bincount(ring) + 1e-9)
        for index in range(1, len(rings)):
            yield f"{name} spectrum, ring {index}", float(rings[index])
            yield f"{name} spectrum, slope to ring {index}", float(rings[index] - rings[index - 1])


def co_occurrences(image: RGB) -> Statistics:
    """Pairs of successive steps, cut off at 1 level, as steganalysis counts them."""
    for name, plane in whole_planes(image).items():
        steps = np.clip(np.diff(plane, axis=1), -1, 1)
        first, second = steps[:, :-1], steps[:, 1:]
        yield f"{name} level twice", float(np.mean((first == 0) & (second == 0)))
        yield f"{name} steps onward", float(np.mean(first * second == 1))
        yield f"{name} steps back", float(np.mean(first * second == -1))


def histograms(image: RGB) -> Statistics:
    """Gaps and combs in the histograms, and how many colours there are."""
    for name, plane in whole_planes(image).items():
        counts = np.bincount((plane - plane.min()).ravel(), minlength=5).astype(float)
        yield f"{name} histogram comb", float(np.log(np.abs(np.diff(counts, 4)).sum() / counts.sum()))
        yield f"odd {name}", float(abs(np.mean(plane & 1) - 0.5))
    packed = image.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    yield "distinct colours", float(np.log(len(np.unique(packed))))


def correlations(image: RGB) -> Statistics:
    """How the channels' finest residuals go together, and how much noise a median filter finds."""
    residuals = cv2.split(cv2.Laplacian(image, cv2.CV_32F))
    for first, second in ((0, 1), (1, 2), (0, 2)):
        value = np.corrcoef(residuals[first].ravel(), residuals[second].ravel())[0, 1]
        yield f"residuals of {'RGB'[first]} and {'RGB'[second]}", float(value)
    for name, plane in planes(image).items():
        yield f"{name} median residual", float(np.log(np.abs(plane - cv2.medianBlur(plane, 3)).mean() + 1e-9))


def compressibility(image: RGB) -> Statistics:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    yield "PNG size", float(np.log(len(cv2.imencode(".png", bgr)[1])))
    for quality in (90, 100):
        data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        yield f"JPEG {quality} size", float(np.log(len(data)))
        yield f"JPEG {quality} error", float(np.log(cv2.absdiff(bgr, cv2.imdecode(data, cv2.IMREAD_COLOR)).mean()))


def local_patterns(image: RGB) -> Statistics:
    """How many of its four neighbours a pixel exceeds, in each channel."""
    for name, plane in zip("RGB", cv2.split(image), strict=True):
        centre = plane[1:-1, 1:-1]
        neighbours = (plane[:-2, 1:-1], plane[2:, 1:-1], plane[1:-1, :-2], plane[1:-1, 2:])
        exceeded = np.sum([centre > neighbour for neighbour in neighbours], axis=0)
        for count, share in enumerate(np.bincount(exceeded.ravel(), minlength=5) / exceeded.size):
            yield f"{name} above {count} neighbours", float(share)


def wavelets(image: RGB) -> Statistics:
    """The typical size of Haar details in each direction."""
    for name, plane in planes(image).items():
        even = plane[: len(plane) // 2 * 2, : plane.shape[1] // 2 * 2]
        a, b, c, d = even[::2, ::2], even[::2, 1::2], even[1::2, ::2], even[1::2, 1::2]
        for direction, details in (("across", a - b + c - d), ("down", a + b - c - d), ("diagonal", a - b - c + d)):
            yield f"{name} Haar {direction}", float(np.log(np.abs(details).mean() + 1e-9))


def other_spaces(image: RGB) -> Statistics:
    """Gradients and entropy in HSV and CIELAB."""
    for names, code in (("HSV", cv2.COLOR_RGB2HSV), ("Lab", cv2.COLOR_RGB2Lab)):
        for name, plane in zip(names, cv2.split(cv2.cvtColor(image, code)), strict=True):
            gradient = cv2.magnitude(cv2.Sobel(plane, cv2.CV_32F, 1, 0), cv2.Sobel(plane, cv2.CV_32F, 0, 1))
            yield f"gradient of {name} in {names}", float(np.log(gradient.mean() + 1e-9))
            counts = np.bincount(np.diff(plane, axis=1).ravel())
            yield f"entropy of steps of {name} in {names}", float(entropy(counts))


TUNED_ON = (
    lattices,
    equal_neighbours,
    detail,
    grids,
    periodicity,
    colours,
    spectra,
    co_occurrences,
    histograms,
    correlations,
    compressibility,
)
HELD_BACK = (local_patterns, wavelets, other_spaces)


def measure(image: RGB, families: tuple[Callable[[RGB], Statistics], ...]) -> dict[str, float]:
    image = np.ascontiguousarray(image)
    return {name: value for family in families for name, value in family(image)}
