"""The training stream beside ubo-morph, at 256 x 256 pixels."""

import os
import tempfile
import time

import morphset
from benchmarks.common import LONDON, auc, pairs, seconds_each, show, ubo_morpher, use_one_core
from morphset.measurements.traits import sharpness

TABLE = LONDON / "subjects.csv"
_ROUNDS = 5


def seconds_to_start() -> float:
    begun = time.monotonic()
    morphset.MorphStream(TABLE)
    return time.monotonic() - begun


def sharpness_auc(variety: float) -> float:
    stream = morphset.MorphStream(TABLE, variety=variety, length=1000)
    by_label: dict[int, list[float]] = {0: [], 1: []}
    for sample in stream:
        by_label[sample.label].append(sharpness(sample.image, stream.frame.eyes))
    return auc(by_label[1], by_label[0])


def main() -> None:
    use_one_core()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MORPHSET_CACHE"] = cache
        first_start = seconds_to_start()
        second_start = seconds_to_start()
        ubo = ubo_morpher((256, 256), pairs())
        streams = {variety: morphset.MorphStream(TABLE, morph_share=1, variety=variety) for variety in (1, 0)}
        indices = [(index,) for index in range(400)]
        # The contestants take turns, so that a change in the machine's load falls on all of them.
        times: dict[object, list[float]] = {"ubo": [], 1: [], 0: []}
        for _ in range(_ROUNDS):
            times["ubo"].append(seconds_each(ubo, pairs(), rounds=1))
            for variety, stream in streams.items():
                times[variety].append(seconds_each(stream.__getitem__, indices, rounds=1))
        peer = min(times["ubo"])
        rows = [["ubo-morph", f"{1 / peer:.0f}", "1", ""]]
        for variety, title in ((1, "Default"), (0, "`variety=0`")):
            own = min(times[variety])
            rows.append([title, f"{1 / own:.0f}", f"{peer / own:.1f}", f"{sharpness_auc(variety):.2f}"])
    show("Stream", ["", "Morphs a second on one core", "Times ubo-morph", "AUC of mid-face sharpness"], rows)
    print(f"\nThe first start took {first_start:.0f} s, and the second {second_start:.1f} s.")


if __name__ == "__main__":
    main()
