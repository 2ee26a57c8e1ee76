"""What is found in each photo, kept on disk under the photo's hash so that it is found once."""

import io
import json
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morphset.faces.decode import PhotoRejected, decode, read_bytes
from morphset.faces.detect import Detection
from morphset.faces.face import Face, Landmarks, load_template
from morphset.faces.matchers import Embeddings, embed_image
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, write_atomic

_DAMAGED = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Analysis:
    landmarks: Landmarks
    embeddings: Embeddings


def pack(landmarks: Landmarks, **more: Array) -> bytes:
    """A NumPy archive of `more` and of `points`: two rows of single numbers, then the 5, 68 and 478 points."""
    found = landmarks.detection
    numbers = [found.width, found.score, landmarks.yaw, landmarks.pitch]
    points = np.concatenate([np.reshape(numbers, (2, 2)), found.points, landmarks.points68, landmarks.mesh])
    out = io.BytesIO()
    np.savez(out, allow_pickle=False, points=points, smile=landmarks.smile, **more)
    return out.getvalue()


def unpack(path: Path) -> tuple[Landmarks, dict[str, Array]] | None:
    """None if the file is absent or damaged: a cache is then filled again."""
    try:
        arrays = dict(np.load(io.BytesIO(path.read_bytes())))
        numbers, five, points68, mesh = np.split(arrays.pop("points"), [2, 7, 75])
    except _DAMAGED:
        return None
    width, score, yaw, pitch = numbers.ravel().tolist()
    smile = float(arrays.pop("smile", 0))
    return Landmarks(Detection(five, width, score), mesh, points68, yaw, pitch, smile=smile), arrays


@dataclass(frozen=True)
class FaceStore:
    """Every file's name starts with the hash of the photo that it was made from."""

    folder: Path
    beneath: "FaceStore | None" = None
    """A store that is read too, and never written."""

    def get(self, sha256: str, matchers: Iterable[str] = ()) -> Analysis | PhotoRejected | None:
        """None if the photo has yet to be analysed with these matchers."""
        if stored := unpack(self.folder / f"{sha256}.npz"):
            landmarks, embeddings = stored
            return Analysis(landmarks, embeddings) if embeddings.keys() >= set(matchers) else None
        try:
            reason, detail = json.loads((self.folder / f"{sha256}.json").read_bytes())
            return PhotoRejected(reason, detail)
        except _DAMAGED:
            return self.beneath.get(sha256, matchers) if self.beneath else None

    def known(self, sha256: str) -> Analysis:
        found = self.get(sha256)
        if not isinstance(found, Analysis):
            raise MorphsetError(f"No face is known for the photo {sha256[:12]}: {found}")
        return found

    def analyse(self, matchers: list[str], path: Path, sha256: str) -> tuple[RGB, Landmarks] | None:
        """Returns the photo with its landmarks, for whoever has more to measure. None if it shows no usable face."""
        try:
            image = self.pixels(path, sha256)
            landmarks = Landmarks.find(image)
        except PhotoRejected as error:
            write_atomic(self.folder / f"{sha256}.json", json.dumps([error.reason, error.detail]))
            return None
        embeddings = embed_image(image, matchers, landmarks.detection)
        write_atomic(self.folder / f"{sha256}.npz", pack(landmarks, **embeddings))
        return image, landmarks

    def keep_only(self, hashes: Collection[str]) -> None:
        """A photo that has left the table must leave no embedding that a withdrawal could not trace."""
        for path in list(self.folder.rglob("*.*")):
            if path.name[:64] not in hashes:
                path.unlink(missing_ok=True)

    def pixels(self, path: Path, sha256: str) -> RGB:
        """The whole photo, which is where the stored landmarks lie."""
        return decode(_read_unchanged(path, sha256))

    def open(self, path: Path, sha256: str, template: bool = False) -> Face:
        known = self.get(sha256)
        landmarks = known.landmarks if isinstance(known, Analysis) else None
        return Face.from_image(self.pixels(path, sha256), sha256, landmarks, load_template(path, template))


def _read_unchanged(path: Path, sha256: str) -> bytes:
    try:
        data = read_bytes(path)
    except PhotoRejected as error:
        raise MorphsetError(str(error)) from error
    if sha256_bytes(data) != sha256:
        raise MorphsetError(f"{path} is no longer the photo that was recorded; run `morphset build` again.")
    return data
