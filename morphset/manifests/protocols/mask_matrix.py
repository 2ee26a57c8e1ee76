"""Mask matrices for face verification: which document and probe make which kind of comparison."""

from collections.abc import Iterator

import numpy as np

from morphset.manifests.ledger import Ledger
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import SPLITS, Record

NAME = "verification"
UNUSED, GENUINE, IMPOSTOR, LOOKALIKE, MORPH = range(5)
MOST_PEOPLE = 2000
"""A matrix grows with the square of its people, so it covers a split's first this many."""


def mask_matrices(records: list[Record], ledger: Ledger, easy_methods: list[str]) -> Iterator[tuple[str, str]]:
    """(split, CSV). Rows are digital documents and columns are real probes, both by path."""
    partners: dict[str, list[str]] = {}
    for pair in ledger.pairs:
        partners.setdefault(pair.a, []).append(pair.b)
        partners.setdefault(pair.b, []).append(pair.a)
    twins = {name: group for group in ledger.twins for name in group}
    for split in SPLITS:
        members = [r for r in records if r.split == split and ledger.members[r.holder].turn < MOST_PEOPLE]
        probes = [r for r in members if r.kind == "probe" and not r.gate]
        owners = np.array([probe.holder for probe in probes])
        lines = [",".join(["image", *(probe.path for probe in probes)])]
        for record in members:
            if record.medium != "digital" or not is_headline(record, easy_methods):
                continue
            if record.kind == "morph":
                row = np.full(len(probes), UNUSED)
                row[np.isin(owners, record.subjects)] = MORPH
            else:
                row = np.full(len(probes), IMPOSTOR)
                row[np.isin(owners, partners.get(record.holder, []))] = LOOKALIKE
                row[np.isin(owners, twins.get(record.holder, []))] = UNUSED
                row[owners == record.holder] = GENUINE
            lines.append(",".join([record.path, *map(str, row.tolist())]))
        if probes:
            yield split, "\n".join(lines) + "\n"
