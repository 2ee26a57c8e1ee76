"""Making the images that are missing or out of date, in batches that workers share out."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from morphset.faces.decode import PhotoRejected, read_image
from morphset.manifests.folder import LATENTS, PRIVATE
from morphset.manifests.records import Record, Reject
from morphset.manifests.verdicts import Faults, verdict_of
from morphset.measurements.photo_checks.checking import VERSION
from morphset.measurements.store import Measurements
from morphset.morphers.registry import get_morpher
from morphset.pipelines.build.counter import faults_in
from morphset.pipelines.build.from_record import Maker
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.postprocess.encoding import decode_chip
from morphset.postprocess.icao import failures
from morphset.support.files import inside, sha256_bytes, sha256_file, write_atomic
from morphset.support.progress import Report

RECEIPTS = f"{PRIVATE}/receipts"
MAKING_IMAGES = "Making images"
_BATCH = 32


class Receipt(BaseModel):
    """Written after an image, so an image without one is never taken for whole."""

    sha256: str = ""
    stamp: tuple[int, int] = (0, 0)
    geometry: dict[str, float] = {}
    faults: Faults | None = None
    """None for a probe, which is no document."""
    checks_version: int = 0
    failure: str = ""


class Order(NamedTuple):
    record: Record
    photos: dict[str, Path]


def produce(
    root: Path, planned: list[Record], photos: dict[str, Path], matchers: list[str], runner: Runner, report: Report
) -> tuple[list[Record], list[Reject]]:
    """The records with their hashes and geometry, and those that could not be made."""
    receipts = {record.id: _valid_receipt(root, record) for record in planned}
    missing = [
        Order(record, {sha256: photos[sha256] for sha256 in record.sources if sha256 in photos})
        for record in planned
        if not receipts[record.id]
    ]
    run_stage(runner, report, "Inverting faces", partial(_prepare, root), chunks(_unprepared(root, missing), 1))
    run_stage(runner, report, MAKING_IMAGES, partial(_make, root, matchers), _batches(missing))
    made = []
    rejects = []
    for record in planned:
        receipt = receipts[record.id] or _valid_receipt(root, record)
        assert receipt, f"no worker left a receipt for {record.id}: do all workers see {root}?"
        if receipt.failure:
            detail = f"{record.morpher}: {receipt.failure}"
            rejects.append(
                Reject(subject=record.holder, reason="image_failed", detail=detail, other=record.hidden or "")
            )
        else:
            outside_limits = failures(receipt.geometry, scanned=record.medium == "printscan")
            record = record.replace(sha256=receipt.sha256, geometry=receipt.geometry, icao_failures=outside_limits)
            made.append(_with_faults(record, receipt))
    return made, rejects


def check_imports(root: Path, imports: list[Record], runner: Runner, report: Report) -> list[Record]:
    """The records with the faults of their stored files."""
    waiting = [record for record in imports if not _valid_receipt(root, record)]
    run_stage(runner, report, "Checking imports", partial(_check, root), chunks(waiting, _BATCH))
    return [_with_faults(record, _valid_receipt(root, record) or Receipt()) for record in imports]


def _with_faults(record: Record, receipt: Receipt) -> Record:
    verdict = None if receipt.faults is None else verdict_of(receipt.faults)
    return record.replace(faults=receipt.faults or {}, verdict=verdict)


def measure(root: Path, records: Iterable[Record], matchers: list[str], runner: Runner, report: Report) -> None:
    """Embed the stored images that have not been yet, as after an import or a change of matchers."""
    kept = Measurements(root)
    waiting = [record for record in records if not kept.has(record, matchers)]
    run_stage(runner, report, "Labelling", partial(_measure, root, matchers), chunks(waiting, _BATCH))


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


def _valid_receipt(root: Path, record: Record) -> Receipt | None:
    with suppress(OSError, ValueError):
        receipt = Receipt.model_validate_json((root / RECEIPTS / f"{record.id}.json").read_bytes())
        image = root / record.path
        if receipt.checks_version != VERSION:
            return None
        if receipt.failure or _stamp(image) == receipt.stamp or sha256_file(image) == receipt.sha256:
            return receipt
    return None


def _unprepared(root: Path, missing: list[Order]) -> list[tuple[str, str, Path]]:
    needed: dict[Path, tuple[str, str, Path]] = {}
    for record, photos in missing:
        if record.morpher and get_morpher(record.morpher).prepares:
            for sha256, path in photos.items():
                needed[get_morpher(record.morpher).prepared(sha256, root / LATENTS)] = (record.morpher, sha256, path)
    return [job for file, job in needed.items() if not file.exists()]


def _batches(missing: list[Order]) -> list[list[Order]]:
    """A person's own images go with the morphs of one of their pairs, so that their photos are opened once."""
    pair_of = {name: frozenset(record.subjects) for record, _ in missing if record.hidden for name in record.subjects}
    groups: dict[frozenset[str], list[Order]] = defaultdict(list)
    for order in missing:
        people = frozenset(order.record.subjects)
        groups[people if order.record.hidden else pair_of.get(order.record.holder, people)].append(order)
    batches: list[list[Order]] = []
    for orders in groups.values():
        if not batches or len(batches[-1]) + len(orders) > _BATCH:
            batches.append([])
        batches[-1] += orders
    return sorted(batches, key=len, reverse=True)


def _prepare(root: Path, jobs: list[tuple[str, str, Path]]) -> None:
    for method, sha256, path in jobs:
        get_morpher(method).prepare(Maker(root, {sha256: path}).face(sha256), root / LATENTS)


def _make(root: Path, matchers: list[str], orders: list[Order]) -> None:
    maker = Maker(root, {sha256: path for order in orders for sha256, path in order.photos.items()})
    for record, _ in orders:
        receipt = Receipt(checks_version=VERSION)
        try:
            made = maker.make(record)
        except PhotoRejected as error:
            receipt.failure = error.detail
        else:
            write_atomic(root / record.path, made.file)
            receipt.sha256 = sha256_bytes(made.file)
            receipt.stamp = _stamp(root / record.path)
            receipt.geometry = made.geometry
            stored = made.pixels if record.encoding.format == "png" else decode_chip(made.file)
            Measurements(root).take(record.replace(sha256=receipt.sha256), matchers, made.file, stored)
            if record.kind != "probe":
                receipt.faults = faults_in(record, stored, made.face)
        write_atomic(root / RECEIPTS / f"{record.id}.json", receipt.model_dump_json())


def _check(root: Path, imports: list[Record]) -> None:
    for record in imports:
        path = inside(root, record.path)
        faults = faults_in(record, read_image(path))
        receipt = Receipt(sha256=sha256_file(path), stamp=_stamp(path), faults=faults, checks_version=VERSION)
        write_atomic(root / RECEIPTS / f"{record.id}.json", receipt.model_dump_json())


def _measure(root: Path, matchers: list[str], records: list[Record]) -> None:
    for record in records:
        Measurements(root).get(record, matchers)
