"""Strength, speed and sharpness of the landmark morph, beside ubo-morph."""

import numpy as np

import morphset
from benchmarks.common import accepted, auc, face, pairs, seconds_each, show, subjects, ubo_morpher, use_one_core
from morphset.faces.detect import locate
from morphset.measurements.traits import mid_face, sharpness
from morphset.support.arrays import RGB, Array

SIZE = (896, 1152)
_OCTAVES = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2]


def ours(a: str, b: str) -> RGB:
    return morphset.morph(face(a), face(b), alpha=0.5, method="landmark", retouch=True, size=SIZE)


def radial_spectrum(image: RGB) -> Array:
    """The mid-face's power in each octave, in decibels."""
    part = mid_face(image, locate(image).eyes).astype(float)
    window = np.outer(*map(np.hanning, part.shape))
    power = np.abs(np.fft.fft2((part - part.mean()) * window)) ** 2 / (window**2).sum()
    radius = np.hypot(np.fft.fftfreq(part.shape[0])[:, None], np.fft.fftfreq(part.shape[1]))
    return 10 * np.log10([power[(radius > top / 2) & (radius <= top)].mean() for top in _OCTAVES])


def main() -> None:
    use_one_core()
    portraits = {name: morphset.portrait(face(name), SIZE) for name in subjects()}
    genuine = [sharpness(image, locate(image).eyes) for image in portraits.values()]
    spectrum = np.mean([radial_spectrum(portraits[name]) for pair in pairs() for name in pair], axis=0)
    columns, spectra, times = [], [], []
    for make in (ubo_morpher(SIZE, pairs()), ours):
        images = [np.ascontiguousarray(make(*pair)) for pair in pairs()]
        times.append(seconds_each(make, pairs(), 2))
        columns.append(
            [
                f"{np.mean([accepted(image, pair) for image, pair in zip(images, pairs(), strict=True)]):.1%}",
                f"{np.mean([accepted(make(b, a), (a, b)) for a, b in pairs()]):.1%}",
                f"{times[0] / times[-1]:.1f} ({1000 * times[-1]:.0f} ms)",
                f"{auc([sharpness(image, locate(image).eyes) for image in images], genuine):.2f}",
            ]
        )
        spectra.append([f"{gap:+.1f}" for gap in np.mean([radial_spectrum(i) for i in images], axis=0) - spectrum])
    measures = ["Accepted as both", "The same, holder swapped", "Speed", "AUC of mid-face sharpness"]
    show("Morphs", ["Measure", "ubo-morph", "morphset"], zip(measures, *columns, strict=True))
    header = ["dB against bona fide, period in px", *(f"{1 / top:.0f}-{2 / top:.0f}" for top in _OCTAVES)]
    show("Radial spectrum", header, [["ubo-morph", *spectra[0]], ["morphset", *spectra[1]]])


if __name__ == "__main__":
    main()
