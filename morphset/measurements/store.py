"""Embeddings and traits of a dataset's stored images, measured once and cached in its private folder."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, PlainSerializer, PlainValidator

from morphset.faces.decode import PhotoRejected, decode, read_bytes
from morphset.faces.detect import locate
from morphset.faces.matchers import embed_image
from morphset.manifests.folder import PRIVATE
from morphset.manifests.records import Record
from morphset.measurements.traits import fingerprint, traits_of
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.files import inside, sha256_bytes, write_atomic

MEASURED = f"{PRIVATE}/measured"

Vector = Annotated[
    Any,
    PlainValidator(lambda value: np.frombuffer(base64.b64decode(value), "<f4") if isinstance(value, str) else value),
    PlainSerializer(lambda vector: base64.b64encode(vector.astype("<f4").tobytes()).decode()),
]


class Measurement(BaseModel):
    sha256: str
    matchers: list[str]
    embeddings: dict[str, Vector]
    """Empty if no face was found."""
    traits: dict[str, float]
    fingerprint: Vector


def measure_image(data: bytes, matchers: Iterable[str], pixels: RGB | None = None) -> Measurement:
    image, names = decode(data) if pixels is None else pixels, list(matchers)
    try:
        face = locate(image)
    except PhotoRejected:
        face = None
    return Measurement(
        sha256=sha256_bytes(data),
        matchers=names,
        embeddings=embed_image(image, names, face) if face else {},
        traits=traits_of(data, image, face),
        fingerprint=fingerprint(image),
    )


@dataclass(frozen=True)
class Measurements:
    root: Path

    def has(self, record: Record, matchers: list[str]) -> bool:
        return self._stored(record, matchers) is not None

    def get(self, record: Record, matchers: list[str]) -> Measurement:
        if stored := self._stored(record, matchers):
            return stored
        data = read_bytes(inside(self.root, record.path))
        if sha256_bytes(data) != record.sha256:
            raise MorphsetError(f"{self.root / record.path} has changed since it was recorded")
        measurement = measure_image(data, matchers)
        if (self.root / PRIVATE).is_dir():
            with suppress(OSError):  # someone else's dataset may be read-only
                write_atomic(self._path(record), measurement.model_dump_json())
        return measurement

    def take(self, record: Record, matchers: list[str], data: bytes, pixels: RGB | None) -> None:
        """Measure a file that has just been written. `pixels` spares decoding a lossless one."""
        write_atomic(self._path(record), measure_image(data, matchers, pixels).model_dump_json())

    def _path(self, record: Record) -> Path:
        return inside(self.root / MEASURED, f"{record.id}.json")

    def _stored(self, record: Record, matchers: list[str]) -> Measurement | None:
        with suppress(OSError, ValueError):
            stored = Measurement.model_validate_json(self._path(record).read_bytes())
            if stored.sha256 == record.sha256 and set(matchers) <= set(stored.matchers):
                return stored
        return None
