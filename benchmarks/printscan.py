"""Each print-scan profile, stored as a chip image: its cost, and what it does to matching and to file size."""

import numpy as np

import morphset
from benchmarks.common import accepted, auc, face, pairs, seconds_each, show, subjects, use_one_core
from morphset.faces.decode import decode
from morphset.postprocess.encoding import CHIPS, encode
from morphset.printscan.profiles import BUILT_IN, FERRARA, draw_parameters
from morphset.printscan.simulate import print_and_scan


def main() -> None:
    use_one_core()
    both_ways = [*pairs(), *(pair[::-1] for pair in pairs())]
    morphs = [(morphset.morph(face(a), face(b)), (a, b)) for a, b in both_ways]
    portraits = [(morphset.portrait(face(name)), (name,)) for name in subjects()]
    morphing = seconds_each(lambda a, b: morphset.morph(face(a), face(b)), pairs())
    rows = [["digital", "", *(f"{np.mean([accepted(*one) for one in kind]):.0%}" for kind in (portraits, morphs)), ""]]
    for profile in (*BUILT_IN, FERRARA):
        rng, shares, sizes = np.random.default_rng(0), [], []
        cost = seconds_each(print_and_scan, [(image, draw_parameters(profile, rng)) for image, _ in morphs[:24]], 2)
        for kind in (portraits, morphs):
            scans = (print_and_scan(image, draw_parameters(profile, rng)) for image, _ in kind)
            files = [encode(scan, "jpeg2000", CHIPS["bsi-6.0"].budget) for scan in scans]
            shares.append(np.mean([accepted(decode(data), who) for data, (_, who) in zip(files, kind, strict=True)]))
            sizes.append(list(map(len, files)))
        rows.append([profile, f"{cost / morphing:.1f}", *(f"{share:.0%}" for share in shares), f"{auc(*sizes):.2f}"])
    show("Print-scan", ["Profile", "Cost in morphs", "Bona fide match", "High quality", "File size AUC"], rows)


if __name__ == "__main__":
    main()
