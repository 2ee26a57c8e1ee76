"""Checking every row of a dataset's task lists against its protocol's rule."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.inputs.tables import read_table
from morphset.manifests.protocols import demorphing, mask_matrix
from morphset.manifests.protocols.detection import is_in_tier, met_by
from morphset.manifests.protocols.specs import ProtocolSpec, protocol_specs
from morphset.manifests.records import Record, presented_probes
from morphset.support.files import inside

Row = dict[str, str]
_PATH_COLUMNS = ("image", "probe", "truth_a", "truth_b")


def protocol_problems(dataset: DatasetFolder) -> Iterator[str]:
    checker = _RowChecker(dataset)
    pairs: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    for file in dataset.info.files:
        if not file.startswith(f"{PROTOCOLS}/"):
            continue
        protocol = Path(file).parent.name
        part = Path(file).stem
        for number, row in read_table(inside(dataset.root, file), ("image",), {}).rows:
            if fault := checker.fault(protocol, part, row):
                yield f"{file}, row {number}: {fault}"
            elif protocol in demorphing.SCENARIOS:
                pairs[protocol, part].append(dataset.by_path[row["image"]].subjects)
    for name, scenario in demorphing.SCENARIOS.items():
        trained_pairs = {frozenset(pair) for pair in pairs[name, "train"]}
        trained_people = set().union(*trained_pairs)
        for pair in pairs[name, "test"]:
            if frozenset(pair) in trained_pairs or len(trained_people.intersection(pair)) != scenario.people_seen:
                yield f"{name}: the test pair {', '.join(pair)} breaks the scenario's rule"


class _RowChecker:
    def __init__(self, dataset: DatasetFolder) -> None:
        self.dataset = dataset
        self.probes = presented_probes(dataset.records)
        self.specs = protocol_specs(dataset.records, dataset.info.easy_methods)

    def fault(self, protocol: str, part: str, row: Row) -> str | None:
        paths = [row[column] for column in _PATH_COLUMNS if row.get(column)]
        if absent := [path for path in paths if path not in self.dataset.by_path]:
            return f"{absent[0]} is not in the manifest"
        image, *others = [self.dataset.by_path[path] for path in paths]
        scenario = demorphing.SCENARIOS.get(protocol)
        split = "train" if scenario and scenario.people_seen else part
        if any(record.split != split for record in (image, *others)):
            return f"it uses an image from outside the {split} split"
        if protocol == mask_matrix.NAME:
            return self._mask_fault(image, row)
        if scenario:
            return None if [truth.holder for truth in others] == image.subjects else "the truth shows other people"
        if protocol not in self.specs:
            return "this dataset has no such protocol"
        if row.get("label") != image.kind:
            return f"the label should be {image.kind}"
        spec = self.specs[protocol]
        return spec.why_not(image, part, self.dataset.info.easy_methods) or self._probe_fault(spec, image, others)

    def _probe_fault(self, spec: ProtocolSpec, image: Record, probes: list[Record]) -> str | None:
        if spec.task == "smad":
            return "a single-image task has no probe" if probes else None
        presented = {probe.id for person in met_by(image) for probe in self.probes.get(person, [])}
        if not probes or probes[0].id not in presented:
            return "the probe is not of someone who would present this image"
        if not is_in_tier(spec, image, probes[0], self.probes, self.dataset.info.thresholds):
            return f"{image.id} is not of the kind that this protocol holds"
        return None

    def _mask_fault(self, image: Record, row: Row) -> str | None:
        own_code = str(mask_matrix.MORPH if image.kind == "morph" else mask_matrix.GENUINE)
        for path, code in row.items():
            if path == "image":
                continue
            probe = self.dataset.by_path.get(path)
            if probe is None or (probe.holder in image.subjects) != (code == own_code):
                return f"the code for {path} is wrong"
        return None
