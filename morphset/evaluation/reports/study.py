"""What one run of `evaluate` found, as JSON and as a document."""

from collections.abc import Iterator
from dataclasses import dataclass

from morphset import __version__
from morphset.evaluation.metrics.detection import Evaluation
from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.reports.detection_tables import all_tables, image_tables
from morphset.evaluation.reports.document import Document, Section, file_names
from morphset.evaluation.reports.figures import det_figure, distribution_figure, threshold_figure
from morphset.evaluation.reports.pages import to_json
from morphset.evaluation.reports.tables import Cell, ResultTable
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial_set import TrialSet


@dataclass(frozen=True)
class Scored:
    """One protocol of one set."""

    benchmark: Benchmark
    computed: list[Scores]
    """Of the detectors that were run, as opposed to read from files."""
    evaluation: Evaluation


@dataclass(frozen=True)
class CrossResult:
    """A cell of the cross-database matrix."""

    detector: str
    trained_on: str | None
    """None for a detector that came ready."""
    tested_on: str
    protocol: str
    eer: Rate


@dataclass(frozen=True)
class _SeveralProtocols:
    version: str
    dataset_sha256: str | None
    """None for several sets. Each protocol has its own."""
    protocols: list[Evaluation]
    cross_database: list[CrossResult]
    left_out: dict[str, str]


@dataclass(frozen=True)
class _OneProtocol(Evaluation):
    cross_database: tuple[CrossResult, ...] = ()


@dataclass(frozen=True)
class Study:
    sources: list[TrialSet]
    parts: list[Scored]
    cross_database: list[CrossResult]
    left_out: dict[str, str]
    """Score files and detectors that gave no result, each with the cause."""

    def json(self) -> str:
        evaluations = [part.evaluation for part in self.parts]
        if len(evaluations) == 1:
            return to_json(_OneProtocol(**vars(evaluations[0]), cross_database=tuple(self.cross_database)))
        sha256 = self.sources[0].sha256 if len(self.sources) == 1 else None
        return to_json(_SeveralProtocols(__version__, sha256, evaluations, self.cross_database, self.left_out))

    def part_title(self, part: Scored) -> str:
        benchmark = part.benchmark
        title = f"{benchmark.protocol}/{benchmark.split}"
        return f"{benchmark.title}, {title}" if len(self.sources) > 1 else title

    def part_names(self) -> list[str]:
        """For files."""
        sets = dict(zip((one.title for one in self.sources), self._source_names(), strict=True))
        names: list[str] = []
        for part in self.parts:
            benchmark = part.benchmark
            name = "-".join(filter(None, [sets[benchmark.title], benchmark.protocol]))
            names.append(f"{name}-{benchmark.split}" if name in names else name)
        return names

    def _source_names(self) -> list[str]:
        return file_names([source.title for source in self.sources]) if len(self.sources) > 1 else [""]

    def score_files(self) -> Iterator[tuple[str, str]]:
        """(path within a folder, CSV) for every detector on every protocol."""
        for folder, part in zip(self.part_names(), self.parts, strict=True):
            names = file_names([scores.detector for scores in part.computed])
            for name, scores in zip(names, part.computed, strict=True):
                yield f"{folder}/{name}.csv", scores.as_csv(part.benchmark)

    def matrix(self) -> ResultTable:
        columns = list(dict.fromkeys((cell.tested_on, cell.protocol) for cell in self.cross_database))
        lines: dict[tuple[str, str], dict[tuple[str, str], Rate]] = {}
        for cell in self.cross_database:
            lines.setdefault((cell.detector, cell.trained_on or ""), {})[cell.tested_on, cell.protocol] = cell.eer
        one_each = len({title for title, _ in columns}) == len(columns)
        titles = [title if one_each else f"{title}, {protocol}" for title, protocol in columns]
        rows: list[list[Cell]] = [[*key, *(line.get(column) for column in columns)] for key, line in lines.items()]
        caption = "Cross-database EER in percent, with 95% intervals over people. Each column is a test set."
        return ResultTable("cross-database", caption, ["Detector", "Trained on", *titles], rows, keys=2)

    def document(self) -> Document:
        sections = []
        if self.left_out:
            notes = [f"{name}: {cause}" for name, cause in self.left_out.items()]
            sections.append(Section("", "Not scored", notes=notes))
        if self.cross_database:
            sections.append(Section("", "Across databases", tables=[self.matrix()]))
        for name, part in zip(self.part_names(), self.parts, strict=True):
            sections.append(_section(name, self.part_title(part), part.evaluation))
        for name, source in zip(self._source_names(), self.sources, strict=True):
            tables = list(image_tables(source.title, source.images()))
            sections.append(Section(name, f"The images of {source.title}", tables=tables))
        hashes = "; ".join(f"{source.title} has the hash {source.sha256[:16]}" for source in self.sources)
        titles = ", ".join(source.title for source in self.sources)
        return Document(f"Detection results on {titles}", f"Made by morphset {__version__}; {hashes}.", sections)


def summary(evaluation: Evaluation) -> str:
    people = f" of {evaluation.people:,} people" if evaluation.people else ""
    return f"{evaluation.morphs:,} {evaluation.attack_word} and {evaluation.bona_fide:,} bona fide tasks{people}."


def notes_of(evaluation: Evaluation) -> list[str]:
    remarks = [f"{result.detector}: {remark}" for result in evaluation.detectors for remark in result.remarks]
    return [*evaluation.notes, *remarks]


def _section(name: str, title: str, evaluation: Evaluation) -> Section:
    results = evaluation.detectors
    figures = {"det": det_figure({result.detector: result.curve for result in results})}
    for stem, result in zip(file_names([result.detector for result in results]), results, strict=True):
        figures[f"threshold-{stem}"] = threshold_figure(result.detector, result.curve, result.threshold)
        figures[f"scores-{stem}"] = distribution_figure(result.detector, result.distribution, result.threshold)
    sentences = [summary(evaluation), evaluation.failure_rule]
    if evaluation.tiers:
        easy, medium, hard = (len(tasks) for tasks in evaluation.tiers.values())
        sentences.append(
            f"All detectors decide {easy:,} tasks rightly (easy), at least half of them {medium:,} (medium), "
            f"and fewer {hard:,} (hard)."
        )
    return Section(name, title, " ".join(sentences), notes_of(evaluation), list(all_tables(evaluation)), figures)
