"""An evaluation as the tables of the SOTAMD paper, and a few more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from morphset.evaluation.metrics.detection import ACCEPTED, Evaluation, Failures, Result, Subset
from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.metrics.rates import OPERATING_POINTS, TITLES
from morphset.evaluation.metrics.subsets import FEWEST_PEOPLE, groups_of
from morphset.evaluation.reports.document import file_names
from morphset.evaluation.reports.findings import HEADLINE_RATES, ISO_NAMES, beside
from morphset.evaluation.reports.tables import Cell, Change, ResultTable, difference_table, p_cell
from morphset.sets.trial import Trial

_AT_THRESHOLD = ("apcer_weighted", "apcer_worst", "bpcer", "acer")
_OTHER_POINTS = tuple(name for name in OPERATING_POINTS if name not in HEADLINE_RATES)
_IMAGES_BY = ("site", "method", "alpha", "retouch", "quality", "medium")
_IN_PERCENT = "in percent, with 95% intervals over people"


@dataclass(frozen=True)
class _Line:
    """One detector on one part of the tasks."""

    part: str
    result: Result
    rates: dict[str, Rate]
    failures: Failures

    def cells(self, names: Sequence[str]) -> list[Cell]:
        return [self.rates.get(name) for name in names]


def all_tables(evaluation: Evaluation) -> Iterator[ResultTable]:
    if not evaluation.detectors:
        return
    yield from _rate_tables(evaluation)
    yield _method_table(evaluation)
    yield from _ranking_tables(evaluation)
    yield from _difference_tables(evaluation)
    yield from _subset_tables(evaluation)
    for attribute in evaluation.compared:
        yield from _rate_tables(evaluation, attribute)


def column_stems(evaluation: Evaluation) -> dict[str, str]:
    """For the names of files."""
    return dict(zip(evaluation.compared, file_names(evaluation.compared), strict=True))


def _where(evaluation: Evaluation) -> str:
    return f"{evaluation.protocol} ({evaluation.split})"


def _threshold(result: Result) -> str:
    return "own decisions" if result.threshold is None else f"{result.threshold:.4g}"


def _same_subsets(evaluation: Evaluation) -> dict[tuple[str, str], list[Subset]]:
    """By attribute and value, each subset as every detector found it."""
    same: dict[tuple[str, str], list[Subset]] = defaultdict(list)
    for result in evaluation.detectors:
        for subset in result.subsets:
            same[subset.attribute, subset.value].append(subset)
    return dict(same)


def _is_whole(subset: Subset, evaluation: Evaluation) -> bool:
    return (subset.morphs, subset.bona_fide) == (evaluation.morphs, evaluation.bona_fide)


def _lines(evaluation: Evaluation, attribute: str | None) -> Iterator[_Line]:
    if attribute is None:
        for result in evaluation.detectors:
            yield _Line("overall", result, result.rates, result.failures)
    for (name, value), same in _same_subsets(evaluation).items():
        if attribute is not None:
            part = value if name == attribute else None
        elif (name, value) == (ACCEPTED, "yes"):
            part = "accepted by the matcher"
        else:
            part = f"alpha {value}" if name == "alpha" else None
        if part is not None:
            for result, subset in zip(evaluation.detectors, same, strict=True):
                eer = {"eer": subset.eer} if subset.eer else {}
                yield _Line(part, result, eer | subset.rates, subset.failures)


def _with_caveats(table: ResultTable, evaluation: Evaluation) -> ResultTable:
    """A further column says what must be read beside a detector's figures. Its name stays as the user gave it."""
    notes = {result.detector: "; ".join(beside(result, evaluation)) for result in evaluation.detectors}
    if not any(notes.values()):
        return table
    name = table.header.index("Detector")
    return replace(table, header=[*table.header, "Note"], rows=[[*row, notes[str(row[name])]] for row in table.rows])


def _rate_tables(evaluation: Evaluation, attribute: str | None = None) -> Iterator[ResultTable]:
    """All rates: overall, for each alpha and on the accepted attempts, or else for each group of one attribute."""
    lines = list(_lines(evaluation, attribute))
    if not lines:
        return
    keys = [attribute or "Subset", "Detector"]
    prefix = f"by-{column_stems(evaluation)[attribute]}-" if attribute else ""
    where = f"{_where(evaluation)} by {attribute}" if attribute else _where(evaluation)
    attacks = f"{evaluation.attack_word}s"
    rates = ResultTable(
        name=f"{prefix}rates",
        caption=f"Detection on {where}, {_IN_PERCENT}. REJ counts the bona fide (BF) tasks and the {attacks} (M) "
        "that a detector failed to process. A rate that needs more tasks is n/a.",
        header=[*keys, *(TITLES[name] for name in HEADLINE_RATES), "REJ BF", "REJ M"],
        rows=[
            [
                line.part,
                line.result.detector,
                *line.cells(HEADLINE_RATES),
                line.failures["bona_fide"],
                line.failures["morph"],
            ]
            for line in lines
        ],
        keys=2,
    )
    if attribute is None or attribute in evaluation.by:
        yield _with_caveats(rates, evaluation)
    yield ResultTable(
        name=f"{prefix}at-threshold",
        caption=f"Errors at one threshold on {where}, {_IN_PERCENT}. {ISO_NAMES}",
        header=[*keys, "Threshold", *(TITLES[name] for name in _AT_THRESHOLD)],
        rows=[[line.part, line.result.detector, _threshold(line.result), *line.cells(_AT_THRESHOLD)] for line in lines],
        keys=2,
    )
    resolved = [name for name in _OTHER_POINTS if any(_is_resolved(line.rates.get(name)) for line in lines)]
    if resolved:
        yield ResultTable(
            name=f"{prefix}operating-points",
            caption=f"Further operating points on {where}, {_IN_PERCENT}. The positives are the bona fide tasks.",
            header=[*keys, *(TITLES[name] for name in resolved)],
            rows=[[line.part, line.result.detector, *line.cells(resolved)] for line in lines],
            keys=2,
        )


def _is_resolved(rate: Rate | None) -> bool:
    return rate is not None and not rate.needs


def _method_table(evaluation: Evaluation) -> ResultTable:
    results = evaluation.detectors
    rows: list[list[Cell]] = [
        [method, rate.sample, *(result.apcer_by_method[method] for result in results)]
        for method, rate in results[0].apcer_by_method.items()
    ]
    caption = f"APCER for each kind of attack on {_where(evaluation)}, {_IN_PERCENT}."
    return ResultTable("methods", caption, ["Method", "Tasks", *(result.detector for result in results)], rows)


def _ranking_tables(evaluation: Evaluation) -> Iterator[ResultTable]:
    eers = {result.detector: result.rates["eer"] for result in evaluation.detectors}
    ranking = ResultTable(
        name="ranking",
        caption=f"Ranking on {_where(evaluation)} by EER, {_IN_PERCENT}. The best and the worst rank are those "
        "that the paired tests allow.",
        header=["Detector", "Rank", "EER", "Shown to beat", "Best rank", "Worst rank"],
        rows=[
            [one.detector, one.rank, eers[one.detector], len(one.better_than), one.best, one.worst]
            for one in evaluation.ranking
        ],
    )
    yield _with_caveats(ranking, evaluation)
    if not evaluation.comparisons:
        return
    rows: list[list[Cell]] = []
    for one in evaluation.comparisons:
        gap = Change(100 * one.difference, decimals=1)
        rows.append([one.better, one.worse, gap, p_cell(one.p_value), "yes" if one.supported else "no"])
    yield ResultTable(
        name="comparisons",
        caption=f"Paired differences in EER on {_where(evaluation)}, in points. The p-values are from a paired test "
        "over people, each for its own pair.",
        header=["Lower EER", "Higher EER", "Difference", "p", "Supported"],
        rows=rows,
        keys=2,
    )


def _difference_tables(evaluation: Evaluation) -> Iterator[ResultTable]:
    differences = [(result.detector, one) for result in evaluation.detectors for one in result.differences]
    if differences:
        what = f"Differences between groups on {_where(evaluation)}, at each detector's threshold"
        table = difference_table(what, [one for _, one in differences])
        rows = [[name, *row] for (name, _), row in zip(differences, table.rows, strict=True)]
        yield replace(table, header=["Detector", *table.header], rows=rows, keys=table.keys + 1)


def _subset_tables(evaluation: Evaluation) -> Iterator[ResultTable]:
    names = [result.detector for result in evaluation.detectors]
    subsets = {key: same for key, same in _same_subsets(evaluation).items() if not _is_whole(same[0], evaluation)}
    if subsets:
        yield ResultTable(
            name="subsets",
            caption=f"EER for each subset of {_where(evaluation)}, {_IN_PERCENT}.",
            header=["Attribute", "Value", f"{evaluation.attack_word.capitalize()}s", "Bona fide", *names],
            rows=[
                [*key, same[0].morphs, same[0].bona_fide, *(subset.eer for subset in same)]
                for key, same in subsets.items()
            ],
            keys=2,
        )
    rows: list[list[Cell]] = []
    for mean in evaluation.deviations:
        own = [
            None if subset.deviation is None else Change(subset.deviation, subset.deviation_interval)
            for subset in subsets[mean.attribute, mean.value]
        ]
        rows.append([mean.attribute, mean.value, Change(mean.deviation, mean.interval), *own])
    if rows:
        yield ResultTable(
            name="deviations",
            caption=f"Deviation of each subset's EER from the overall EER on {_where(evaluation)}, in percent of the "
            "overall EER, with 95% intervals, sorted by the mean over detectors. Above 0 is harder. Left out are "
            f"missing values, and subsets with fewer than {FEWEST_PEOPLE} people in a class.",
            header=["Attribute", "Value", "Mean", *names],
            rows=rows,
            keys=2,
        )


def image_tables(title: str, images: Sequence[Trial]) -> Iterator[ResultTable]:
    """What a set holds. `images` has one trial for each image."""
    attacks = [image for image in images if image.is_attack]
    attack_word = attacks[0].label
    plural = f"{attack_word.capitalize()}s"
    varied = [name for name in _IMAGES_BY if any(name in image.attributes for image in images)]

    def counts(chosen: Sequence[Trial]) -> list[Cell]:
        people = {name for image in chosen for name in image.people}
        attack_count = sum(image.is_attack for image in chosen)
        return [len(people) or None, len(chosen) - attack_count, attack_count]

    rows: list[list[Cell]] = [["all", "", *counts(images)]]
    for attribute in (*varied, "split"):
        described = [image for image in images if attribute in image.attributes]
        for group in groups_of(described, attribute):
            chosen = [image for image, member in zip(described, group.members, strict=True) if member]
            rows.append([attribute, group.value, *counts(chosen)])
    yield ResultTable(
        "images", f"The images of {title}.", ["Attribute", "Value", "People", "Bona fide", plural], rows, 2
    )

    across = "medium" if "medium" in varied else None
    down = [name for name in varied if name != across]
    if not down:
        return
    tally: dict[tuple[str, ...], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for image in attacks:
        kind = tuple(";".join(image.attributes.get(name, ())) for name in down)
        tally[kind][";".join(image.attributes.get("medium", ())) or plural] += 1
    columns = sorted({name for by_medium in tally.values() for name in by_medium})
    yield ResultTable(
        name=f"{attack_word}s",
        caption=f"The {attack_word}s of {title}, by {', '.join(varied)}.",
        header=[*(name.capitalize() for name in down), *columns],
        rows=[[*kind, *(tally[kind][name] for name in columns)] for kind in sorted(tally)],
        keys=len(down),
    )
