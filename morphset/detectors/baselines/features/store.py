"""Computing features on all cores, once for each image file."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from morphset.detectors.base import Attempt, Failure
from morphset.detectors.baselines.features.face import ANALYSIS_VERSION, AnalysedImage, analyse
from morphset.detectors.baselines.features.workers import borrowed_pool
from morphset.faces.decode import PhotoRejected
from morphset.measurements.cache import Entry, ImageCache, sha256_of_image
from morphset.pipelines.execution.runner import chunks
from morphset.pipelines.execution.workers import all_cores
from morphset.support.arrays import Array
from morphset.support.progress import Report, silent

_IMAGES_IN_A_BATCH = 16
_PAIRS_IN_A_BATCH = 96
_DECODED_IMAGES = 24
"""How many a worker holds, so that it decodes a probe once for all the pairs of a batch."""
_LEAST_FOR_WORKERS = 32
"""For fewer items, starting workers takes longer than it saves."""

Files = tuple[Path, ...]
Values = dict[Files, Array]
Work = Callable[[Any], list[Array | Failure]]


@dataclass(frozen=True)
class Feature:
    """Numbers measured in one image, or in an image and its probe."""

    name: str
    """Its folder in the cache. Give it another version number whenever `compute` would give other numbers."""
    compute: Callable[..., Array]
    """Takes one `AnalysedImage` or two, and may raise `PhotoRejected`. Workers import it, so it is no lambda."""
    recall: Callable[[ImageCache, Path, str], Array | None] | None = None
    """Finds it, by an image and its hash, among what was measured for another purpose."""


class FeatureStore:
    """Use it in a `with` block, which holds its workers. A feature is None where it could not be computed."""

    def __init__(
        self, report: Report = silent, workers: int | None = None, cached: bool = True, recipe: Path | None = None
    ) -> None:
        """`recipe` is a recipe file or a dataset that defines the user's own matchers."""
        self.report = report
        self.recipe = recipe
        self._cache = ImageCache(keeps=cached)
        self._worker_count = workers or all_cores()
        self._stack = ExitStack()
        self._hashes: dict[Path, str] = {}
        self._analyses: dict[Path, Array] = {}
        self._failures: dict[Files, str] = {}

    def __enter__(self) -> Self:
        self._pool = self._stack.enter_context(borrowed_pool(self._worker_count))
        return self

    def __exit__(self, *details: Any) -> None:
        self._stack.__exit__(*details)

    def of_images(self, feature: Feature, images: Sequence[Path]) -> list[Array | None]:
        return self._feature_of(feature, [(image,) for image in images])

    def of_probes(self, feature: Feature, attempts: Sequence[Attempt]) -> list[Array | None]:
        return self.of_images(feature, [_probe_of(attempt) for attempt in attempts])

    def of_pairs(self, feature: Feature, attempts: Sequence[Attempt]) -> list[Array | None]:
        """A feature that needs the image and the probe together."""
        return self._feature_of(feature, [(attempt.image, _probe_of(attempt)) for attempt in attempts])

    def differences(self, feature: Feature, attempts: Sequence[Attempt]) -> list[Array | None]:
        """The image's feature minus the probe's."""
        return [None if pair is None else pair[0] - pair[1] for pair in self.of_both(feature, attempts)]

    def of_both(self, feature: Feature, attempts: Sequence[Attempt]) -> list[tuple[Array, Array] | None]:
        """The image's feature and the probe's."""
        values = self.of_images(feature, [file for attempt in attempts for file in (attempt.image, _probe_of(attempt))])
        pairs = zip(values[::2], values[1::2], strict=True)
        return [None if of_image is None or of_probe is None else (of_image, of_probe) for of_image, of_probe in pairs]

    def sha256_of(self, file: Path) -> str | None:
        """None if the file cannot be read."""
        if file not in self._hashes:
            try:
                self._hashes[file] = sha256_of_image(file)
            except PhotoRejected as error:
                self.note_failure(Attempt(file), error.detail)
        return self._hashes.get(file)

    def note_failure(self, attempt: Attempt, cause: str) -> None:
        self._failures[attempt.files] = cause

    def why_failed(self, attempt: Attempt) -> str:
        if (attempt.image,) in self._failures:
            return self._failures[(attempt.image,)]
        if attempt.probe is not None and (attempt.probe,) in self._failures:
            return f"in the probe, {self._failures[(attempt.probe,)]}"
        return self._failures.get(attempt.files, "the detector gave no score")

    def _feature_of(self, feature: Feature, wanted: list[Files]) -> list[Array | None]:
        readable = [files for files in dict.fromkeys(wanted) if all(self.sha256_of(file) for file in files)]
        name = f"{feature.name}.{ANALYSIS_VERSION}"
        values = self._from_cache(name, readable)
        if feature.recall:
            unknown = [files for files in readable if files not in values]
            recalled = {files: feature.recall(self._cache, files[0], self._hashes[files[0]]) for files in unknown}
            values |= {files: value for files, value in recalled.items() if value is not None}
        missing = [files for files in readable if files not in values]
        self._analyse(file for files in missing for file in files)
        with_faces = [files for files in missing if all(file in self._analyses for file in files)]
        batches = _batches(with_faces)
        jobs = [[tuple(self._source(file) for file in files) for files in batch] for batch in batches]
        stage = f"Extracting features ({feature.name.partition('-')[0]})"
        values |= self._compute(name, stage, partial(_compute_batch, feature.compute), batches, jobs)
        return [values.get(files) for files in wanted]

    def _analyse(self, files: Iterable[Path]) -> None:
        name = f"landmarks-{ANALYSIS_VERSION}"
        new = [(file,) for file in dict.fromkeys(files) if file not in self._analyses]
        wanted: list[Files] = [files for files in new if files not in self._failures]
        values = self._from_cache(name, wanted)
        batches = _batches([files for files in wanted if files not in values])
        jobs = [[self._source(file) for (file,) in batch] for batch in batches]
        values |= self._compute(name, "Finding faces", _analyse_batch, batches, jobs)
        self._analyses |= {files[0]: analysis for files, analysis in values.items()}

    def _source(self, file: Path) -> "_Source":
        crops = self._cache.entry(f"features/crops-{ANALYSIS_VERSION}", [file], [self._hashes[file]], ".raw")
        return _Source(file, self._hashes[file], self._analyses.get(file), crops)

    def _entry(self, name: str, files: Files) -> Entry:
        return self._cache.entry(f"features/{name}", files, [self._hashes[file] for file in files], ".npy")

    def _from_cache(self, name: str, wanted: list[Files]) -> dict[Files, Array]:
        values = {files: _as_array(self._entry(name, files).read()) for files in wanted}
        return {files: value for files, value in values.items() if value is not None}

    def _compute(self, name: str, stage: str, work: Work, batches: list[list[Files]], jobs: list[Any]) -> Values:
        """Run `work` on the job of each batch, and cache what it gives."""
        values: Values = {}
        done = 0
        total = sum(len(batch) for batch in batches)
        in_workers = total >= _LEAST_FOR_WORKERS and self._pool.size > 1
        results = self._in_workers(work, jobs) if in_workers else map(work, jobs)
        for batch, of_batch in zip(batches, results, strict=True):
            for files, value in zip(batch, of_batch, strict=True):
                if isinstance(value, Failure):
                    self._failures[files] = value.cause
                else:
                    self._entry(name, files).write(_as_bytes(value))
                    values[files] = value
            done += len(batch)
            self.report(stage, done, total)
        return values

    def _in_workers(self, work: Work, jobs: list[Any]) -> Iterator[list[Array | Failure]]:
        threads = ThreadPoolExecutor(self._pool.size)
        try:
            yield from threads.map(partial(self._pool.run, work), jobs)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _as_bytes(value: Array) -> bytes:
    data = io.BytesIO()
    np.save(data, value, allow_pickle=False)
    return data.getvalue()


def _as_array(data: bytes | None) -> Array | None:
    """None if it is absent or damaged; the feature is then computed again."""
    try:
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False) if data else None
    except ValueError:
        return None


def subtract(of_images: Sequence[Array | None], of_probes: Sequence[Array | None]) -> list[Array | None]:
    return [
        None if of_image is None or of_probe is None else of_image - of_probe
        for of_image, of_probe in zip(of_images, of_probes, strict=True)
    ]


def _probe_of(attempt: Attempt) -> Path:
    assert attempt.probe is not None, "callers check `needs_probe`"
    return attempt.probe


def _batches(items: list[Files]) -> list[list[Files]]:
    """Pairs are ordered so that images which meet the same probes share a batch."""
    if not items or len(items[0]) == 1:
        return chunks(items, _IMAGES_IN_A_BATCH)
    probes_of: dict[Path, list[Path]] = defaultdict(list)
    for image, probe in items:
        probes_of[image].append(probe)
    return chunks(sorted(items, key=lambda pair: (min(probes_of[pair[0]]), pair)), _PAIRS_IN_A_BATCH)


class _Source(NamedTuple):
    path: Path
    sha256: str
    analysis: Array | None
    crops: Entry


def _analyse_batch(batch: list[_Source]) -> list[Array | Failure]:
    return [_value_or_failure(analyse, source.path, source.crops) for source in batch]


def _compute_batch(compute: Callable[..., Array], batch: list[tuple[_Source, ...]]) -> list[Array | Failure]:
    sources = {source.path: source for item in batch for source in item}
    only_pairs_share_images = len(batch[0]) > 1

    @lru_cache(maxsize=_DECODED_IMAGES if only_pairs_share_images else 0)
    def opened(path: Path) -> AnalysedImage:
        _, sha256, analysis, crops = sources[path]
        assert analysis is not None
        return AnalysedImage(path, sha256, analysis, crops)

    return [_value_or_failure(compute, *(opened(source.path) for source in item)) for item in batch]


def _value_or_failure(compute: Callable[..., Array], *arguments: object) -> Array | Failure:
    try:
        return np.asarray(compute(*arguments))
    except PhotoRejected as error:
        return Failure(error.detail)
