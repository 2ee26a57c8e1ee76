"""Embeddings and traits of a dataset's stored images, measured once and cached."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from morphset.faces.decode import PhotoRejected, decode, read_bytes
from morphset.faces.detect import locate_quickly
from morphset.faces.matchers import embed_image
from morphset.manifests.records import Record
from morphset.manifests.upgrade.measured import measured_by_id
from morphset.measurements.cache import Entry, ImageCache, entry_in_dataset
from morphset.measurements.residuals import residuals_of
from morphset.measurements.surround import thumbnail
from morphset.measurements.traits import fingerprint, traits_of
from morphset.support import geometry
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError
from morphset.support.files import inside, sha256_bytes

_KIND = "measured"
_VERSION = 4
"""Raise it when a trait is added or changed. Cached images are then measured again, and keep their embeddings."""
_HALVED_FROM = 400
"""An image whose shorter side has this many pixels is halved before its fingerprint and thumbnail are taken."""


def _read_vector(value: Any) -> Array:
    return np.frombuffer(base64.b64decode(value), "<f4") if isinstance(value, str) else value


def _write_vector(vector: Array) -> str:
    return base64.b64encode(vector.astype("<f4").tobytes()).decode()


Vector = Annotated[Any, PlainValidator(_read_vector), PlainSerializer(_write_vector)]


class Embedded(BaseModel):
    """The part of a measurement that every version has."""

    version: int = 1
    sha256: str
    matchers: list[str]
    embeddings: dict[str, Vector]
    """By the matcher's key. Empty if no face was found."""


class Measurement(Embedded):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    traits: dict[str, float]
    """Of the file and the framing."""
    residual_traits: dict[str, float]
    residuals: Vector
    residuals_resaved: Vector
    fingerprint: Vector
    thumbnail: bytes
    """For `surround_traits`. Empty if no face was found."""


def measure_image(
    data: bytes, matchers: Iterable[str], pixels: RGB | None = None, earlier: Embedded | None = None
) -> Measurement:
    """The embeddings of an `earlier` measurement of the same file are kept, and are not made again."""
    image = decode(data) if pixels is None else pixels
    try:
        face = locate_quickly(image)
    except PhotoRejected:
        face = None
    done = earlier.matchers if earlier else []
    embeddings = dict(earlier.embeddings) if earlier else {}
    wanted = [key for key in matchers if key not in done]
    if face and wanted:
        embeddings |= embed_image(image, wanted, face)
    residuals = residuals_of(image, face.eyes if face else None)
    # OpenCV halves an image far faster than it reduces by any other factor.
    halving = 2 if min(image.shape[:2]) >= _HALVED_FROM else 1
    small = geometry.reduce(image, halving)
    return Measurement(
        version=_VERSION,
        sha256=sha256_bytes(data),
        matchers=done + wanted,
        embeddings=embeddings,
        traits=traits_of(data, image, face),
        residual_traits=residuals.traits,
        residuals=residuals.statistics,
        residuals_resaved=residuals.resaved,
        fingerprint=fingerprint(small),
        thumbnail=thumbnail(small, geometry.reduced_points(face.eyes, halving)) if face else b"",
    )


@dataclass(frozen=True)
class Measurements:
    root: Path

    def has(self, record: Record, matchers: list[str]) -> bool:
        return _is_enough(self._stored(record), matchers)

    def get(self, record: Record, matchers: list[str]) -> Measurement:
        stored = self._stored(record)
        if isinstance(stored, Measurement) and _is_enough(stored, matchers):
            return stored
        data = read_bytes(inside(self.root, record.path))
        if sha256_bytes(data) != record.sha256:
            raise MorphsetError(f"{self.root / record.path} has changed since it was recorded")
        measurement = measure_image(data, matchers, earlier=stored)
        self._entry(record).write(measurement.model_dump_json().encode())
        return measurement

    def take(self, record: Record, matchers: list[str], data: bytes, pixels: RGB) -> None:
        """Measure a file that has just been written, and whose pixels are at hand."""
        self._entry(record).write(measure_image(data, matchers, pixels).model_dump_json().encode())

    def _entry(self, record: Record) -> Entry:
        return entry_in_dataset(self.root, _KIND, inside(self.root, record.path), record.sha256, ".json")

    def _stored(self, record: Record) -> Embedded | None:
        """A whole `Measurement` if this version wrote it."""
        for kind in (Measurement, Embedded):
            with suppress(OSError, ValueError):
                data = self._entry(record).read() or measured_by_id(self.root, record).read_bytes()
                stored = kind.model_validate_json(data)
                return stored if stored.sha256 == record.sha256 else None
        return None


def measured_embedding(matcher: str, cache: ImageCache, image: Path, sha256: str) -> Array | None:
    """The one that a build has made to label the image, whichever set now lists it."""
    with suppress(ValueError):
        data = cache.entry(_KIND, [image], [sha256], ".json").read()
        return Embedded.model_validate_json(data or b"").embeddings.get(matcher)
    return None


def _is_enough(stored: Embedded | None, matchers: list[str]) -> bool:
    return isinstance(stored, Measurement) and stored.version == _VERSION and set(matchers) <= set(stored.matchers)
