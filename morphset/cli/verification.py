"""The part of `evaluate` that scores face matchers on mask matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from morphset.api.outputs import check_outputs, refuse_overwriting, write_document, write_into
from morphset.cli.display import progress, say
from morphset.cli.options import say_reading
from morphset.cli.results import say_tables_written, show
from morphset.evaluation.verification import report
from morphset.evaluation.verification.masks import Masks
from morphset.evaluation.verification.order import require_order
from morphset.evaluation.verification.rates import FARS, Comparisons
from morphset.evaluation.verification.submission import check_matrix
from morphset.evaluation.verification.systems import PAIR_COLUMNS, System, read_system, run_matcher
from morphset.faces.matchers import BUILT_IN
from morphset.manifests.inputs.columns import Columns
from morphset.manifests.matchers import key_of
from morphset.sets.naming import distinct_names
from morphset.sets.readers.dataset import DatasetSet
from morphset.sets.release import is_release
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic


@dataclass(frozen=True)
class VerificationRun:
    data: TrialSet
    protocols: Sequence[str]
    split: str | None
    key: Path | None
    score_files: Sequence[Path]
    matchers: Sequence[str]
    columns: Columns
    is_similarity: bool | None
    lenient: bool
    order: Path | None

    def write(self, page: Path | None, json_file: Path | None, tables: Path | None) -> None:
        if self.key is None and is_release(self.data.path):
            self._check_form(has_outputs=bool(page or json_file or tables))
            return
        inputs = [self.data.path, self.key, *self.score_files]
        check_outputs(page, [tables])
        refuse_overwriting([page, json_file], inputs)
        found = Masks.of(self.data, self.protocols, self.split or "")
        say_reading(self.data.reading)
        protocols = self._scorable(found)
        for system in self._systems(found):
            for comparisons in protocols:
                comparisons.add(system, self.lenient)
        results = [comparisons.result(found.split) for comparisons in protocols]
        if json_file:
            write_atomic(json_file, report.as_json(results))
        if page or tables:
            write_document(report.as_document(self.data.path.name, results), page, tables, [*inputs, json_file])
        for comparisons, result in zip(protocols, results, strict=True):
            say(f"\n{report.heading(result)}: {report.summary(result)}")
            for table in report.tables(result):
                show(table)
            if tables and result.tiers:
                for name, far in FARS.items():
                    file = f"{result.protocol}-tiers-at-far-{name}.csv", comparisons.tier_matrix(far).as_csv()
                    write_into(tables, [file], [*inputs, page, json_file])
        say_tables_written(tables)

    def _check_form(self, has_outputs: bool) -> None:
        if has_outputs or self.matchers or not self.score_files:
            raise MorphsetError("A release's labels need --key FILE. Without it, only --scores FILE can be checked.")
        for file in self.score_files:
            say(check_matrix(self.data.path, file, self.columns))
        say("The form is right. Error rates need the release's --key, which its organisers hold.")

    def _scorable(self, found: Masks) -> list[Comparisons]:
        scorable = []
        for name, matrix in found.matrices.items():
            comparisons = Comparisons(name, matrix)
            if comparisons.has_both_classes:
                scorable.append(comparisons)
            else:
                say(f"{name}/{found.split} is left out: it does not have both genuine and impostor pairs.")
        if not scorable:
            raise MorphsetError(f"{self.data.path} has nothing to score.")
        return scorable

    def _systems(self, found: Masks) -> list[System]:
        """With neither files nor matchers, the built-in matchers."""
        matchers = self.matchers or ([] if self.score_files else BUILT_IN)
        keys = {
            name: key_of(name, self.data.dataset if isinstance(self.data, DatasetSet) else None) for name in matchers
        }
        systems = []
        for path, name in distinct_names(list(dict.fromkeys(self.score_files))).items():
            own_name = path.name if name in keys else name
            system = read_system(path, own_name, found.layout, self.columns.only(PAIR_COLUMNS), self.order)
            require_order(system, list(found.matrices.values()))
            say(system.reading)
            systems.append(
                replace(system, is_similarity=self.is_similarity) if system.is_similarity is None else system
            )
        with progress() as show_progress:
            systems += [run_matcher(name, key, self.data, found.layout, show_progress) for name, key in keys.items()]
        return systems
