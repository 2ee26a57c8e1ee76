"""Detection protocols: named lists of tasks, each with a train, a dev and a test part."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from morphset.manifests.records import MEDIA, SPLITS, Record, Threshold, probes_by_subject
from morphset.manifests.tables import read_table, to_csv
from morphset.support.errors import MorphsetError, unknown

HEADLINE = tuple(f"{task}-{medium}" for task in ("smad", "dmad") for medium in MEDIA)
TIERS = ("easy", "medium", "hard")
Test = Callable[[Record], bool]


class Task(NamedTuple):
    task: str
    image: str
    probe: str
    """Empty in S-MAD."""
    label: str


def tier(right: int, systems: int) -> str:
    """Easy if every system gets an item right, medium if at least half do, else hard."""
    return "easy" if right == systems else "medium" if 2 * right >= systems else "hard"


def is_headline(record: Record, easy_methods: list[str]) -> bool:
    if record.purpose != "detection" or record.kind == "probe":
        return False
    return record.kind == "bona_fide" or (record.retouch != "none" and record.method not in easy_methods)


def met_by(record: Record) -> list[str]:
    """SOTAMD's rule: a morph that favours the holder is presented by the hidden identity, an even one by both."""
    if record.kind != "morph" or record.alpha == 0.5:
        return record.subjects
    return [record.subjects[1 if (record.alpha or 0) < 0.5 else 0]]


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]


def detection_lists(
    records: list[Record], easy_methods: list[str], thresholds: dict[str, Threshold]
) -> Iterator[tuple[str, str, list[Task]]]:
    """(protocol, split, tasks) for every part that has a morph, and for every headline part."""
    probes = probes_by_subject(records)
    by_split = {split: [r for r in records if r.split == split and r.kind != "probe"] for split in SPLITS}
    for name, learn, test in _selections(records, easy_methods):
        for split, members in by_split.items():
            chosen = list(filter(test if split == "test" else learn, members))
            single = [Task(r.id, r.path, "", r.kind) for r in chosen]
            attempts = [(r, probe) for r in chosen for who in met_by(r) for probe in probes.get(who, [])]
            double = [Task(f"{r.id}-{probe.id}", r.path, probe.path, r.kind) for r, probe in attempts]
            lists = {f"smad-{name}": single, f"dmad-{name}": double}
            if name in MEDIA:
                tiers = [attempt_tier(r, probe, probes, thresholds) for r, probe in attempts]
                for level in TIERS:
                    kept = [task for task, its in zip(double, tiers, strict=True) if its in (level, None)]
                    lists[f"dmad-{name}-{level}"] = kept
            for protocol, tasks in lists.items():
                if any(protocol in HEADLINE or task.label == "morph" for task in tasks):
                    yield protocol, split, tasks


def attempt_tier(
    record: Record, probe: Record, probes: dict[str, list[Record]], thresholds: dict[str, Threshold]
) -> str | None:
    """By how many matchers turn a morph away. Bona fide attempts belong to every tier."""
    if record.kind != "morph":
        return None
    who = probe.subjects[0]
    person, attempt = record.subjects.index(who), [p.id for p in probes[who]].index(probe.id)
    right = sum(not limit.accepts(record.scores[name][person][attempt]) for name, limit in thresholds.items())
    return tier(right, len(thresholds))


def _selections(records: list[Record], easy: list[str]) -> Iterator[tuple[str, Test, Test]]:
    """(name, who is in train and dev, who is in test)."""

    def among(medium: str, morphs: Test, purpose: str = "detection") -> Test:
        def test(r: Record) -> bool:
            wanted = r.purpose == purpose if r.kind == "bona_fide" else r.purpose == "detection" and morphs(r)
            return r.medium == medium and wanted

        return test

    def hard(r: Record) -> bool:
        return is_headline(r, easy)

    def part(test: Test, field: str, value: str | None, equal: bool) -> Test:
        return lambda r: test(r) and (getattr(r, field) is None or (getattr(r, field) == value) == equal)

    headline = {medium: among(medium, hard) for medium in MEDIA}
    controlled = {step.params["method"] for r in records if r.purpose == "control" and (step := r.step("reconstruct"))}
    for medium, main in headline.items():
        yield medium, main, main
        raw = among(medium, lambda r: r.retouch == "none" and r.method not in easy)
        yield f"{medium}-unretouched", raw, raw
        for method in easy:
            own = part(among(medium, lambda _: True), "method", method, True)
            yield f"{medium}-{slug(method)}", own, own
        if controlled:
            control = among(medium, lambda r: hard(r) and str(r.method).startswith(tuple(controlled)), "control")
            yield f"{medium}-control", control, control
        for field in ("method", "printer"):
            values = sorted({getattr(r, field) for r in records if r.kind == "morph" and main(r)} - {None})
            for value in values if len(values) > 1 else []:
                name = f"{medium}-unseen-{field}-{slug(value)}"
                yield name, part(main, field, value, False), part(main, field, value, True)
    if any(r.medium == "printscan" for r in records):
        yield "both", hard, hard
        for learn, test in (MEDIA, MEDIA[::-1]):
            yield f"{learn}-to-{test}", headline[learn], headline[test]


def tasks_csv(tasks: list[Task], labelled: bool = True) -> str:
    columns = [0, 1] + [2] * any(task.probe for task in tasks) + [3] * labelled
    return to_csv([row[i] for i in columns] for row in [Task._fields, *tasks])


def read_tasks(path: Path) -> list[Task]:
    rows = read_table(path, ("task", "image"), {}).rows
    return [Task(*(row.get(name, "") for name in Task._fields)) for _, row in rows]


def resolve_name(given: str, available: list[str], split: str) -> tuple[str, str]:
    """(protocol, split) from a name in any case, which may end in its split or be the list's path."""
    name = re.sub(r"[\s_/\\]+", "-", given.strip().lower().removesuffix(".csv").rpartition("protocols/")[2])
    name = name.replace("s-mad", "smad").replace("d-mad", "dmad").replace("print-scan", "printscan")
    stem, _, last = name.rpartition("-")
    name, split = (stem, last) if last in SPLITS else (name, split.lower())
    if name not in available:
        raise MorphsetError(unknown("protocol", given, available))
    if split not in SPLITS:
        raise MorphsetError(unknown("split", split, SPLITS))
    return name, split
