"""Each print-scan profile, stored as a chip image: its cost, and what it does to matching and to file size."""

from collections.abc import Iterable

import numpy as np

import morphset
from benchmarks.common import accepted, auc, face, pairs, seconds_each, show, subjects, use_one_core
from morphset.faces.decode import decode
from morphset.postprocess.encoding import CHIPS, chip_encoding, encode
from morphset.printscan.profiles import BUILT_IN, FERRARA, draw_parameters
from morphset.printscan.simulate import print_and_scan
from morphset.support.arrays import RGB


def accepted_share(images: Iterable[tuple[RGB, tuple[str, ...]]]) -> str:
    return f"{np.mean([accepted(image, people) for image, people in images]):.0%}"


def main() -> None:
    use_one_core()
    both_ways = [*pairs(), *(pair[::-1] for pair in pairs())]
    morphs = [(morphset.morph(face(a), face(b)), (a, b)) for a, b in both_ways]
    portraits = [(morphset.portrait(face(name)), (name,)) for name in subjects()]
    morphing = seconds_each(lambda a, b: morphset.morph(face(a), face(b)), pairs())
    rows = [["digital", "", accepted_share(portraits), accepted_share(morphs), ""]]
    for profile in (*BUILT_IN, FERRARA):
        rng = np.random.default_rng(0)
        cases = [(image, draw_parameters(profile, rng)) for image, _ in morphs[:24]]
        cost = seconds_each(print_and_scan, cases, rounds=2)
        encoding = chip_encoding("jpeg2000", CHIPS["bsi-6.0"], grainy=profile in BUILT_IN)
        shares, sizes = [], []
        for kind in (portraits, morphs):
            scans = (print_and_scan(image, draw_parameters(profile, rng)) for image, _ in kind)
            files = [encode(scan, encoding) for scan in scans]
            shares.append(accepted_share((decode(data), people) for data, (_, people) in zip(files, kind, strict=True)))
            sizes.append([len(data) for data in files])
        rows.append([profile, f"{cost / morphing:.1f}", *shares, f"{auc(*sizes):.2f}"])
    show("Print-scan", ["Profile", "Cost in morphs", "Bona fide match", "High quality", "File size AUC"], rows)


if __name__ == "__main__":
    main()
