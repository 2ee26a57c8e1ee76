"""Stored latents. Each is named by its photo's hash, and has a note beside it that says what was inverted."""

import io
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from morphset.faces.face import Face
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, write_atomic

SUFFIX = ".mobilestylegan.npy"


class Origin(BaseModel):
    """The pixels that a latent was fitted to."""

    pixels_sha256: str
    size: tuple[int, int]
    eye_distance: float


def latent_file(store: Path, sha256: str) -> Path:
    return store / f"{sha256}{SUFFIX}"


def origin_of(latent: Path) -> Origin | None:
    """None for a latent of version 0.1.0, which kept no note."""
    try:
        return Origin.model_validate_json(latent.with_suffix(".json").read_bytes())
    except (OSError, ValidationError):
        return None


def load_latent(store: Path, face: Face) -> Array | None:
    """None if there is no latent, or only one that was fitted to a smaller copy of this photo."""
    path = latent_file(store, face.sha256)
    if not path.exists():
        return None
    origin = origin_of(path)
    if origin is not None and origin.eye_distance < 0.9 * face.landmarks.eye_distance:
        return None
    try:
        return np.load(path)
    except (ValueError, EOFError) as error:
        raise MorphsetError(f"The latent {path} is damaged. Delete it, and the photo is inverted again.") from error


def save_latent(store: Path, face: Face, latent: Array) -> None:
    height, width = face.pixels.shape[:2]
    origin = Origin(
        pixels_sha256=sha256_bytes(face.pixels.tobytes()),
        size=(width, height),
        eye_distance=face.landmarks.eye_distance,
    )
    buffer = io.BytesIO()
    np.save(buffer, latent)
    path = latent_file(store, face.sha256)
    # In this order, an interruption never leaves a latent with no note or with another latent's note.
    path.unlink(missing_ok=True)
    write_atomic(path.with_suffix(".json"), origin.model_dump_json())
    write_atomic(path, buffer.getvalue())
