"""The names and probes of test images that leave without their labels.

A record's id can be worked out from the seed, so such images need other names. These follow from a secret in the
journal and from the image's hash. So the dataset can tell what a name stands for, but keeps no list of names: once a
person's images are erased, nothing leads from a name to them.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.journal import read_journal
from morphset.manifests.records import Record
from morphset.support.seeds import digest


@dataclass(frozen=True)
class Disguise:
    secret: str

    @classmethod
    def of(cls, dataset: DatasetFolder) -> "Disguise | None":
        """All exports of a dataset share one. None before the first."""
        secret = next((handout.disguise for handout in read_journal(dataset) if handout.disguise), None)
        return cls(secret) if secret else None

    @classmethod
    def for_next_export(cls, dataset: DatasetFolder) -> "Disguise":
        return cls.of(dataset) or cls(secrets.token_hex(16))

    def name_of(self, record: Record) -> str:
        return digest(self.secret, record.sha256)[:16]

    def one_probe(self, document: Record, probes: Sequence[Record]) -> Record:
        """An image gets one attempt, since the number of its attempts would tell an even morph."""
        return min(probes, key=lambda probe: digest(self.secret, document.sha256, probe.sha256))
