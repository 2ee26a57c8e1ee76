"""The figures of demorphing, from the similarity and the image quality of each output to each truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphset.support.arrays import Array

FMR = 0.1


@dataclass(frozen=True)
class Compared:
    """One morph's two outputs against its two truths. The arrays are [output, truth]."""

    similarity: Array
    ssim: Array
    psnr: Array
    impostors: list[float]
    """Each output's similarity to the closest other person. Empty if the list has no other people."""
    between_outputs: float
    without_face: int


@dataclass(frozen=True)
class Figures:
    restoration_accuracy: float
    """Morphs whose two outputs both match their people."""
    tmr_at_fmr_10: float | None
    ssim: float
    psnr: float
    bw_ssim: float
    bw_psnr: float
    similarity_of_outputs: float
    """To each other. It is 1 for a demorpher that replicates the morph."""
    outputs_without_face: int


def better_pairing(values: Array) -> Array:
    """The outputs come in no order, so they are paired with the truths in the way that gives the larger sum."""
    return max(np.diag(values), np.diag(np.fliplr(values)), key=np.sum)


def figures_of(morphs: Sequence[Compared], threshold: float) -> Figures:
    genuine = np.array([better_pairing(morph.similarity) for morph in morphs])
    impostors = sorted((score for morph in morphs for score in morph.impostors), reverse=True)
    return Figures(
        restoration_accuracy=float((genuine > threshold).all(axis=1).mean()),
        tmr_at_fmr_10=float((genuine > impostors[int(FMR * len(impostors))]).mean()) if impostors else None,
        ssim=float(np.mean([better_pairing(morph.ssim).mean() for morph in morphs])),
        psnr=float(np.mean([better_pairing(morph.psnr).mean() for morph in morphs])),
        bw_ssim=float(np.mean([better_pairing(morph.similarity * morph.ssim).sum() for morph in morphs])),
        bw_psnr=float(np.mean([better_pairing(morph.similarity * morph.psnr).sum() for morph in morphs])),
        similarity_of_outputs=float(np.mean([morph.between_outputs for morph in morphs])),
        outputs_without_face=sum(morph.without_face for morph in morphs),
    )
