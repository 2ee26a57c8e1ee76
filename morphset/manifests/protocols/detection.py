"""Detection protocols: named lists of tasks, each with a train, a dev and a test part."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from morphset.manifests.inputs.tables import read_table, to_csv
from morphset.manifests.protocols.specs import HEADLINE, ProtocolSpec, protocol_specs
from morphset.manifests.records import SPLITS, Record, Threshold, presented_probes
from morphset.support.errors import MorphsetError, unknown

Probes = dict[str, list[Record]]
"""By subject, in manifest order."""


class Task(NamedTuple):
    task: str
    image: str
    probe: str
    """Empty in S-MAD."""
    label: str


def tier(right: int, systems: int) -> str:
    """Easy if every system gets an item right, medium if at least half do, else hard."""
    if right == systems:
        return "easy"
    return "medium" if 2 * right >= systems else "hard"


def met_by(record: Record) -> list[str]:
    """SOTAMD's rule: a morph that favours the holder is presented by the hidden identity, an even one by both."""
    if record.hidden is None or record.alpha is None or record.alpha == 0.5:
        return record.subjects
    return [record.hidden] if record.alpha < 0.5 else [record.holder]


def detection_lists(
    records: list[Record], easy_methods: list[str], thresholds: dict[str, Threshold]
) -> Iterator[tuple[str, str, list[Task]]]:
    """(protocol, split, tasks) for every part that has a morph, and for every headline part."""
    probes = presented_probes(records)
    documents = {split: [r for r in records if r.split == split and r.kind != "probe"] for split in SPLITS}
    for name, spec in protocol_specs(records, easy_methods).items():
        for split in SPLITS:
            chosen = [record for record in documents[split] if not spec.why_not(record, split, easy_methods)]
            if spec.task == "smad":
                tasks = [Task(record.id, record.path, "", record.kind) for record in chosen]
            else:
                tasks = list(_attempts(spec, chosen, probes, thresholds))
            if name in HEADLINE or any(task.label == "morph" for task in tasks):
                yield name, split, tasks


def _attempts(
    spec: ProtocolSpec, documents: list[Record], probes: Probes, thresholds: dict[str, Threshold]
) -> Iterator[Task]:
    for record in documents:
        for person in met_by(record):
            for probe in probes.get(person, []):
                if is_in_tier(spec, record, probe, probes, thresholds):
                    yield Task(f"{record.id}-{probe.id}", record.path, probe.path, record.kind)


def is_in_tier(
    spec: ProtocolSpec, record: Record, probe: Record, probes: Probes, thresholds: dict[str, Threshold]
) -> bool:
    """An attempt's tier depends on how many matchers turn the morph away. Bona fide attempts belong to every tier."""
    if spec.tier is None or record.kind != "morph":
        return True
    person = record.subjects.index(probe.holder)
    attempt = [other.id for other in probes[probe.holder]].index(probe.id)
    scores = record.gate_scores if probe.gate else record.scores
    if not _all_scored(scores, thresholds, person):
        return False
    refusals = sum(not limit.accepts(scores[name][person][attempt]) for name, limit in thresholds.items())
    return tier(refusals, len(thresholds)) == spec.tier


def _all_scored(scores: dict[str, list[list[float | None]]], thresholds: dict[str, Threshold], person: int) -> bool:
    """A matcher that gives only scores may not have seen this image yet."""
    return bool(thresholds) and all(scores[name][person] for name in thresholds)


def tasks_csv(tasks: list[Task], labelled: bool = True) -> str:
    columns = ["task", "image"]
    if any(task.probe for task in tasks):
        columns.append("probe")
    if labelled:
        columns.append("label")
    rows = [[getattr(task, column) for column in columns] for task in tasks]
    return to_csv([columns, *rows])


def read_tasks(path: Path) -> list[Task]:
    rows = read_table(path, ("task", "image"), {}).rows
    return [Task(row["task"], row["image"], row.get("probe", ""), row.get("label", "")) for _, row in rows]


def resolve_name(given: str, available: list[str], split: str) -> tuple[str, str]:
    """(protocol, split) from a name in any case, which may end in its split or be the list's path."""
    name = given.strip().lower().removesuffix(".csv").rpartition("protocols/")[2]
    name = re.sub(r"[\s_/\\]+", "-", name)
    name = name.replace("s-mad", "smad").replace("d-mad", "dmad").replace("print-scan", "printscan")
    stem, _, last_word = name.rpartition("-")
    if last_word in SPLITS:
        name = stem
        split = last_word
    if name not in available:
        raise MorphsetError(unknown("protocol", given, available))
    if split.lower() not in SPLITS:
        raise MorphsetError(unknown("split", split, SPLITS))
    return name, split.lower()
