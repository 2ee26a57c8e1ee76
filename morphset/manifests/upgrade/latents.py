"""Latents that a stream of format 1 may have fitted to a downscaled face, and stored as the photo's own.

Such a latent has no note of its origin, and its numbers do not tell. The only trace is the downscaled face in the
stream's cache, which was written before the latent. Once that cache is deleted, a latent that images were
made from can no longer be told from a good one.
"""

from collections.abc import Collection
from pathlib import Path

from morphset.manifests.folder import LATENTS, PRIVATE


def doubtful_latents(root: Path) -> list[Path]:
    """The dataset's latents that are of unknown origin, and that were written after a stream had cut their face."""
    doubtful = []
    for latent in _without_origin(root):
        cut_faces = (root / PRIVATE / "faces" / "cut").glob(f"{latent.name[:64]}.*-*.npz")
        if any(face.stat().st_mtime <= latent.stat().st_mtime for face in cut_faces):
            doubtful.append(latent)
    return doubtful


def discard_unproven_latents(root: Path, in_use: Collection[str]) -> list[Path]:
    """Delete the latents of unknown origin, except for the photos (by hash) that stored GAN images were made from."""
    unproven = [latent for latent in _without_origin(root) if latent.name[:64] not in in_use]
    for latent in unproven:
        latent.unlink()
    return unproven


def _without_origin(root: Path) -> list[Path]:
    latents = sorted((root / LATENTS).glob("*.mobilestylegan.npy"))
    return [latent for latent in latents if not latent.with_suffix(".json").exists()]
