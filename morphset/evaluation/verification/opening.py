"""The mask matrices of a dataset, of a set in DFW's shape, or of a release of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder, read_info
from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.protocols import mask_matrix
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.manifests.records import SPLITS
from morphset.sets.attacks import disguises
from morphset.sets.release import is_release, open_table_truth, read_release
from morphset.support.errors import MorphsetError, unknown


@dataclass(frozen=True)
class VerificationSet:
    root: Path
    split: str
    matrices: dict[str, MaskMatrix]
    """By protocol. They all have the same rows and columns."""
    reading: list[str]
    dataset: DatasetFolder | None = None

    @property
    def layout(self) -> MaskMatrix:
        return next(iter(self.matrices.values()))


def is_verification(path: Path, protocols: Sequence[str], columns: GivenColumns = None) -> bool:
    """Whether `evaluate` is asked to score matchers, and not detectors."""
    if is_release(path):
        return read_release(path).table == "verification"
    if protocols:
        return any(name.strip().lower() == mask_matrix.NAME or disguises.protocol_named(name) for name in protocols)
    return disguises.is_disguise_table(path, columns)


def open_verification(
    path: Path, protocols: Sequence[str], split: str | None, key: Path | None = None, columns: GivenColumns = None
) -> VerificationSet:
    if read_info(path):
        _chosen(protocols, [mask_matrix.NAME])
        return _of_dataset(DatasetFolder.open(path), split or "test")
    if is_release(path):
        assert key
        truth = open_table_truth(path, key)
        names = _chosen(protocols, list(truth.protocols))
        matrices = {name: disguises.mask_matrix(truth.protocols[name], name) for name in names}
        return VerificationSet(path.absolute(), "test", matrices, [f"Read {path} as a sealed release, with its key."])
    names = _chosen(protocols, disguises.PROTOCOLS)
    found = disguises.read_disguises(path, columns)
    part = found.part_named(split or "")
    matrices = {name: disguises.mask_matrix(found.of_part(part), name) for name in names}
    return VerificationSet(found.root, part, matrices, found.reading)


def _chosen(given: Sequence[str], available: Sequence[str]) -> list[str]:
    names = [disguises.protocol_named(name) or name.strip().lower() for name in given]
    if absent := [name for name in names if name not in available]:
        raise MorphsetError(f"Matchers are scored in a run of their own: {unknown('protocol', absent[0], available)}")
    return list(dict.fromkeys(names or available))


def _of_dataset(dataset: DatasetFolder, split: str) -> VerificationSet:
    part = split_name(split) or split.lower()
    if part not in (*SPLITS, "all"):
        raise MorphsetError(unknown("split", split, (*SPLITS, "all")))
    records = [record for record in dataset if part in (record.split, "all")]
    matrix = mask_matrix.dataset_matrix(records, dataset.ledger, dataset.info.easy_methods)
    if not matrix.columns:
        raise MorphsetError(f"The {part} part of {dataset.root} has no probes, so there is nothing to compare.")
    reading = [f"Read {dataset.root} as a morphset dataset."]
    return VerificationSet(dataset.root, part, {mask_matrix.NAME: matrix}, reading, dataset)
