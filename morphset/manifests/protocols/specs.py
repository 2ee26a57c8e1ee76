"""What each detection protocol holds, as data. Its name is made from its description, and is never parsed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from morphset.manifests.records import MEDIA, Medium, Record
from morphset.manifests.steps import ReconstructStep
from morphset.support.seeds import digest

TaskKind = Literal["smad", "dmad"]
TASK_KINDS: tuple[TaskKind, ...] = ("smad", "dmad")
TIERS = ("easy", "medium", "hard")
_OWN_WARPS = ("landmark", "opencv")


def is_headline(record: Record, easy_methods: list[str]) -> bool:
    """Bona fide images and retouched morphs, but for easy methods and whatever is refused or has a known shortcut."""
    return not record.refused and not record.set_apart and is_headline_kind(record, easy_methods)


def is_headline_kind(record: Record, easy_methods: list[str]) -> bool:
    """It is in the headline lists unless the audit sets it apart."""
    if record.purpose != "detection" or record.kind == "probe":
        return False
    return record.kind == "bona_fide" or (record.retouch != "none" and record.method not in easy_methods)


def batches_of(record: Record) -> list[str]:
    """The batches that an image would be set apart with: its real printer and scanner's, its editor's, its method's.

    Our own warping methods are in none. The headline lists rest on them, so a shortcut there is a fault to mend.
    """
    batches = []
    if record.scanner:
        batches.append(f"scan-{record.printer}-{record.scanner}")
    if record.editor:
        batches.append(editors_batch(record.editor))
    if record.method and record.method not in _OWN_WARPS and record.retouch != "none":
        batches.append(slug(record.method))
    return batches


def editors_batch(editor: str) -> str:
    return f"editor-{editor}"


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]


def _site_slug(site: str) -> str:
    """Sites are named by users. Where a slug drops letters, as of Zürich or 東京, a digest keeps two sites apart."""
    if re.fullmatch(r"[a-z0-9]+([ _-][a-z0-9]+)*", site.lower()) and len(site) <= 40:
        return slug(site)
    return f"{slug(site)}-{digest(site)[:6]}".lstrip("-")


@dataclass(frozen=True)
class ProtocolSpec:
    """With only a task and a medium, it is a headline list."""

    task: TaskKind
    medium: Medium | Literal["both"]
    """`both` is digital and print-scan."""
    test_medium: Medium | None = None
    """Where it differs from the medium of train and dev."""
    unretouched: bool = False
    easy_method: str | None = None
    """The protocol holds this method's morphs in place of the headline ones."""
    apart: str | None = None
    """The same for the morphs of this batch, which the audit has set apart."""
    own_bona_fide: bool = False
    """That batch has bona fide images too, which stand in place of the headline ones."""
    controlled_methods: tuple[str, ...] = ()
    """Their morphs stand against bona fide images that the same generator redrew."""
    held_out_method: str | None = None
    held_out_printer: str | None = None
    held_out_site: str | None = None
    """The test split has this method, printer or site alone, and the other splits have all the others."""
    tier: str | None = None

    @property
    def name(self) -> str:
        words: list[str] = [self.task, self.medium]
        if self.test_medium:
            words += ["to", self.test_medium]
        if self.unretouched:
            words.append("unretouched")
        if self.easy_method:
            words.append(slug(self.easy_method))
        if self.apart:
            words += ["apart", self.apart]
        if self.controlled_methods:
            words.append("control")
        if self.held_out_method:
            words += ["unseen", "method", slug(self.held_out_method)]
        if self.held_out_printer:
            words += ["unseen", "printer", slug(self.held_out_printer)]
        if self.held_out_site:
            words += ["unseen", "site", _site_slug(self.held_out_site)]
        if self.tier:
            words.append(self.tier)
        return "-".join(words)

    def why_not(self, record: Record, part: str, easy_methods: list[str]) -> str | None:
        """Why a document does not belong in the train, dev or test part. None if it does."""
        if record.refused:
            return f"{record.id} fails the photo checks, or was rejected in a review"
        medium = self.test_medium if self.test_medium and part == "test" else self.medium
        if record.medium not in (("digital", "printscan") if medium == "both" else (medium,)):
            return f"a {record.medium} image does not belong here"
        for held_out, value in ((self.held_out_method, record.method), (self.held_out_printer, record.printer)):
            if held_out and value and (value == held_out) != (part == "test"):
                return f"an image made with {value} does not belong in this part"
        if self.held_out_site:
            at_the_site = [site == self.held_out_site for site in record.sites]
            belongs = all(at_the_site) if part == "test" else not any(at_the_site)
            if not belongs:
                return f"an image from {' and '.join(record.sites)} does not belong in this part"
        if not self._is_of_its_kind(record, easy_methods):
            return f"{record.id} is not of the kind that this protocol holds"
        return None

    def _is_of_its_kind(self, record: Record, easy_methods: list[str]) -> bool:
        if record.kind == "bona_fide":
            if self.controlled_methods:
                return record.purpose == "control"
            return record.purpose == "detection" and record.set_apart == (self.apart if self.own_bona_fide else None)
        if record.kind != "morph" or record.purpose != "detection":
            return False
        if self.easy_method:
            return record.method == self.easy_method
        if self.unretouched:
            return record.retouch == "none" and record.method not in easy_methods
        if self.controlled_methods:
            controlled = str(record.method).startswith(self.controlled_methods)
            return controlled and is_headline_kind(record, easy_methods)
        return record.set_apart == self.apart and is_headline_kind(record, easy_methods)


HEADLINE = {
    spec.name: spec
    for spec in (
        ProtocolSpec("smad", "field"),
        ProtocolSpec("dmad", "field"),
        ProtocolSpec("smad", "digital"),
        ProtocolSpec("smad", "printscan"),
        ProtocolSpec("dmad", "digital"),
        ProtocolSpec("dmad", "printscan"),
    )
}
"""In the order in which results show them."""


def protocol_specs(records: list[Record], easy_methods: list[str]) -> dict[str, ProtocolSpec]:
    """By name, every protocol that these records could fill."""
    specs = (spec for task in TASK_KINDS for spec in _specs_for(task, records, easy_methods))
    return {spec.name: spec for spec in specs}


def methods_with_controls(records: list[Record]) -> tuple[str, ...]:
    """The generators that redrew bona fide images."""
    redrawn = (record.step(ReconstructStep) for record in records if record.purpose == "control")
    return tuple(sorted({step.method for step in redrawn if step}))


def _specs_for(task: TaskKind, records: list[Record], easy_methods: list[str]) -> Iterator[ProtocolSpec]:
    controlled = methods_with_controls(records)
    for medium in MEDIA:
        headline = ProtocolSpec(task, medium)
        yield headline
        yield replace(headline, unretouched=True)
        yield from (replace(headline, easy_method=method) for method in easy_methods)
        apart = {(record.set_apart, record.kind) for record in records if record.set_apart and record.medium == medium}
        for batch in sorted({batch for batch, _ in apart}):
            yield replace(headline, apart=batch, own_bona_fide=(batch, "bona_fide") in apart)
        if controlled:
            yield replace(headline, controlled_methods=controlled)
        morphs = [r for r in records if r.kind == "morph" and r.medium == medium and is_headline(r, easy_methods)]
        methods = sorted({record.method for record in morphs if record.method})
        if len(methods) > 1:
            yield from (replace(headline, held_out_method=method) for method in methods)
        printers = sorted({record.printer for record in morphs if record.printer})
        if len(printers) > 1:
            yield from (replace(headline, held_out_printer=printer) for printer in printers)
        sites = sorted({site for record in morphs for site in record.sites if site})
        if len(sites) > 1:
            yield from (replace(headline, held_out_site=site) for site in sites)
        if task == "dmad":
            yield from (replace(headline, tier=tier) for tier in TIERS)
    if any(record.medium == "field" for record in records):
        yield ProtocolSpec(task, "digital", test_medium="field")
    if any(record.medium == "printscan" for record in records):
        yield ProtocolSpec(task, "both")
        yield ProtocolSpec(task, "digital", test_medium="printscan")
        yield ProtocolSpec(task, "printscan", test_medium="digital")
