"""What one run of `evaluate` found, and its forms as text, JSON, a page and a paper's tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from morphset import __version__
from morphset.api.by_protocol import ByProtocol
from morphset.evaluation.reports.cross_database import CrossResult, cross_database_table
from morphset.evaluation.reports.detection_section import detection_section
from morphset.evaluation.reports.detection_tables import image_tables
from morphset.evaluation.reports.document import Document, Section, file_names
from morphset.evaluation.reports.screen import HOW_TO_READ, aligned, screenful
from morphset.evaluation.results import ProtocolResult, Scored
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError


@dataclass(frozen=True, repr=False, eq=False)
class Results(ByProtocol[ProtocolResult]):
    """By the protocol's name. Where several sets have that protocol, by `set/protocol`."""

    sources: Sequence[TrialSet]
    parts: Sequence[Scored]
    cross_database: Sequence[CrossResult] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Score files and detectors that gave no scores, each with the cause."""
    inputs: Sequence[Path | None] = ()

    @cached_property
    def _rated(self) -> list[Scored]:
        return [part for part in self.parts if part.result.detectors]

    @cached_property
    def by_protocol(self) -> dict[str, ProtocolResult]:
        results = [part.result for part in self._rated]
        counts = Counter(one.protocol for one in results)
        found: dict[str, ProtocolResult] = {}
        for one in results:
            name = one.protocol if counts[one.protocol] == 1 else f"{one.dataset}/{one.protocol}"
            found[f"{name}/{one.split}" if name in found else name] = one
        return found

    def _without_rates(self, for_the_host: bool = False) -> dict[str, str]:
        causes = dict(self.left_out)
        for part in self.parts:
            result = part.result
            where = f" on {result.dataset}, {result.protocol}" if len(self.parts) > 1 else ""
            for name in result.failed:
                causes[name + where] = result.failed[name] if for_the_host else result.left_out[name]
        return causes

    def raise_if_incomplete(self) -> None:
        """Raises a MorphsetError if any detector or score file got no rates, with the causes."""
        causes = [f"{name}: {cause}" for name, cause in self._without_rates(for_the_host=True).items()]
        if causes and self._rated:
            raise MorphsetError("\n".join(["The results are complete but for these.", *causes]))
        if causes:
            raise MorphsetError("\n".join(causes))

    def to_dict(self) -> dict[str, Any]:
        protocols = [part.result.to_dict() for part in self._rated]
        matrix = TypeAdapter(list[CrossResult]).dump_python(list(self.cross_database), mode="json")
        shared = {"cross_database": matrix, "left_out": self._without_rates()}
        if len(protocols) == 1:
            return protocols[0] | shared
        sha256 = self.sources[0].sha256 if len(self.sources) == 1 else None
        return {"version": __version__, "dataset_sha256": sha256, "protocols": protocols} | shared

    def text(self) -> str:
        blocks = [screenful(self._title(part), part.result) for part in self._rated]
        if self.cross_database:
            matrix = cross_database_table(self.cross_database)
            blocks += [matrix.caption, aligned(matrix.text())]
        if blocks:
            blocks.append(HOW_TO_READ)
        return "\n\n".join(blocks)

    def score_files(self) -> Iterator[tuple[str, str]]:
        """(path within a folder, CSV) for every detector that was run, on every protocol."""
        for folder, part in zip(self._file_stems(), self.parts, strict=True):
            names = file_names([scores.detector for scores in part.computed])
            for name, scores in zip(names, part.computed, strict=True):
                yield f"{folder}/{name}.csv", scores.as_csv(part.benchmark)

    def document(self) -> Document:
        sections = []
        if causes := self._without_rates():
            sections.append(Section("", "Not scored", notes=[f"{name}: {cause}" for name, cause in causes.items()]))
        if self.cross_database:
            sections.append(Section("", "Across databases", tables=[cross_database_table(self.cross_database)]))
        for name, part in zip(self._file_stems(), self.parts, strict=True):
            if part.result.detectors:
                sections.append(detection_section(name, self._title(part), part.result))
        for name, source in zip(self._source_stems(), self.sources, strict=True):
            tables = list(image_tables(source.title, source.images()))
            sections.append(Section(name, f"The images of {source.title}", tables=tables))
        hashes = "; ".join(f"{source.title} has the hash {source.sha256[:16]}" for source in self.sources)
        titles = ", ".join(source.title for source in self.sources)
        return Document(f"Detection results on {titles}", f"Made by morphset {__version__}; {hashes}.", sections)

    def _title(self, part: Scored) -> str:
        title = f"{part.result.protocol}/{part.result.split}"
        return f"{part.result.dataset}, {title}" if len(self.sources) > 1 else title

    def _file_stems(self) -> list[str]:
        of_set = dict(zip((one.title for one in self.sources), self._source_stems(), strict=True))
        stems: list[str] = []
        for part in self.parts:
            result = part.result
            stem = "-".join(filter(None, [of_set[result.dataset], result.protocol]))
            stems.append(f"{stem}-{result.split}" if stem in stems else stem)
        return stems

    def _source_stems(self) -> list[str]:
        return file_names([source.title for source in self.sources]) if len(self.sources) > 1 else [""]
