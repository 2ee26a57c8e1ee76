"""The training stream beside ubo-morph, at 256 x 256 pixels."""

import os
import tempfile
import time

import morphset
from benchmarks.common import LONDON, auc, pairs, seconds_each, show, ubo_morpher, use_one_core
from morphset.measurements.traits import sharpness
from morphset.rendering.frame import frame_for


def main() -> None:
    use_one_core()
    with tempfile.TemporaryDirectory() as os.environ["MORPHSET_CACHE"]:
        starts = []
        for share in (0.5, 1.0):
            begun = time.monotonic()
            starts.append((morphset.MorphStream(LONDON / "subjects.csv", morph_share=share), time.monotonic() - begun))
        (mixed, first), (morphs, second) = starts
        values: list[list[float]] = [[], []]
        for sample in map(mixed.__getitem__, range(2000)):
            values[sample.label].append(sharpness(sample.image, frame_for((256, 256)).eyes))
        own = seconds_each(morphs.__getitem__, [(index,) for index in range(500)])
    peer = seconds_each(ubo_morpher((256, 256), pairs()), pairs())
    rows = [
        ["Morphs a second on one core", f"{1 / own:.0f}, against ubo-morph's {1 / peer:.0f}: {peer / own:.1f} times"],
        ["AUC of mid-face sharpness", f"{auc(values[1], values[0]):.2f}"],
        ["First and second start", f"{first:.0f} s and {second:.1f} s"],
    ]
    show("Stream", ["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
