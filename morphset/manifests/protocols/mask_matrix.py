"""Mask matrices for face verification: which document and probe make which kind of comparison."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morphset.manifests.inputs.tables import to_csv
from morphset.manifests.ledger import Ledger
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import SPLITS, Record
from morphset.support.arrays import Array

NAME = "verification"
UNUSED, GENUINE, IMPOSTOR, LOOKALIKE, MORPH = range(5)
MOST_PEOPLE = 2000
"""A matrix grows with the square of its people, so it covers a split's first this many."""


@dataclass(frozen=True)
class MaskMatrix:
    rows: list[str]
    columns: list[str]
    """The paths of the images."""
    codes: Array
    people: list[tuple[str, ...]]
    """Who is in each row's image."""

    @property
    def is_symmetric(self) -> bool:
        """Then each pair is in it twice."""
        return self.rows == self.columns

    def pairs(self) -> tuple[Array, Array]:
        """The row and the column of each comparison that counts."""
        rows, columns = np.nonzero(np.triu(self.codes) if self.is_symmetric else self.codes)
        return rows.astype(np.int32), columns.astype(np.int32)

    def as_csv(self) -> str:
        lines = [to_csv([["image", *self.columns]])]
        for path, codes in zip(self.rows, self.codes, strict=True):
            digits = (codes + ord("0")).astype(np.uint8).tobytes().decode()
            lines.append(f"{to_csv([[path]]).rstrip()},{','.join(digits)}\n")
        return "".join(lines)


def mask_matrices(records: list[Record], ledger: Ledger, easy_methods: list[str]) -> Iterator[tuple[str, str]]:
    """(split, CSV)."""
    for split in SPLITS:
        matrix = dataset_matrix([record for record in records if record.split == split], ledger, easy_methods)
        if matrix.columns:
            yield split, matrix.as_csv()


def dataset_matrix(records: list[Record], ledger: Ledger, easy_methods: list[str]) -> MaskMatrix:
    """Rows are digital documents, and columns are real probes."""
    partners: dict[str, list[str]] = {}
    for pair in ledger.pairs:
        partners.setdefault(pair.a, []).append(pair.b)
        partners.setdefault(pair.b, []).append(pair.a)
    other_ids = {name: group for group in ledger.duplicate_ids for name in group}
    records = [record for record in records if ledger.members[record.holder].turn < MOST_PEOPLE]
    probes = [record for record in records if record.kind == "probe" and not record.gate]
    documents = [record for record in records if record.medium == "digital" and is_headline(record, easy_methods)]
    documents = [record for record in documents if record.kind == "morph" or record.is_portrait]
    owners = np.array([probe.holder for probe in probes], str)
    codes = np.full((len(documents), len(probes)), UNUSED, np.uint8)
    for row, record in zip(codes, documents, strict=True):
        if record.kind == "morph":
            row[np.isin(owners, record.subjects)] = MORPH
            continue
        row[:] = IMPOSTOR
        row[np.isin(owners, partners.get(record.holder, []))] = LOOKALIKE
        row[np.isin(owners, other_ids.get(record.holder, []))] = UNUSED
        row[owners == record.holder] = GENUINE
    return MaskMatrix(
        rows=[record.path for record in documents],
        columns=[probe.path for probe in probes],
        codes=codes,
        people=[tuple(record.subjects) for record in documents],
    )
