"""The `build` command."""

import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morphset
from morphset.cli.display import progress, say, table
from morphset.cli.options import ColumnsOption, Workers
from morphset.support.errors import some_of

if TYPE_CHECKING:
    from morphset.manifests.records import Reject
    from morphset.pipelines.build.forecast import Forecast
    from morphset.pipelines.dataset import Dataset


_MOST_EXPLAINED = 10
Out = Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The dataset's folder.")]


def demo(out: Out = Path("demo"), workers: Workers = None) -> None:
    """Build a small dataset from the synthetic people in the package."""
    started = time.monotonic()
    with progress() as report:
        dataset = morphset.demo(out, workers=workers, report=report, tell=say)
    show_dataset(dataset, out, time.monotonic() - started)


def build(
    subjects: Annotated[
        list[Path], typer.Argument(metavar="TABLE...", help="A subjects table or a folder of photos, for each site.")
    ],
    out: Out,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="default, printers, sotamd or a TOML file.")
    ] = None,
    pairs: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of subject_a and subject_b.")] = None,
    columns: ColumnsOption = None,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    workers: Workers = None,
    device: Annotated[str | None, typer.Option(help="For GAN methods: auto, cpu, cuda or cuda:N.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and write nothing.")] = False,
) -> None:
    """Build a dataset, or continue or update one."""
    started = time.monotonic()
    from morphset.pipelines.build.forecast import Forecast

    with progress() as report:
        result = morphset.build(
            subjects,
            out,
            recipe,
            pairs=pairs,
            columns=columns,
            seed=seed,
            workers=workers,
            device=device,
            scheduler=scheduler,
            dry_run=dry_run,
            report=report,
            tell=say,
        )
    if isinstance(result, Forecast):
        _show_forecast(result)
    else:
        show_dataset(result, out, time.monotonic() - started)


def _show_forecast(plan: "Forecast") -> None:
    _counts(plan)
    rows = [
        [
            test.protocol,
            test.people,
            test.pairs,
            f"{test.bona_fide_tasks} + {test.morph_tasks}",
            f"{test.least_bpcer:.1%}",
            f"{test.least_apcer:.1%}",
        ]
        for test in plan.tests
    ]
    if rows:
        say("Each test can resolve error rates down to what a detector with no error is shown to stay under, at 95%:")
        table([["test", "people", "pairs", "bona fide + morph tasks", "least BPCER", "least APCER"], *rows])
    _left_out(plan.rejects)
    say(f"A build would make {len(plan.records):,} images, about {plan.bytes / 1e6:,.0f} MB.")


def show_dataset(dataset: "Dataset", out: Path, seconds: float) -> None:
    _counts(dataset)
    recipe = dataset.recipe
    if awaited := [name for name in recipe.labelling.matchers if name not in dataset.info.thresholds]:
        for name in awaited:
            say(
                f"Quality is unknown until the scores of {name} are in. Run `morphset comparisons {out} -o "
                f"{recipe.matchers[name].scores}`, fill in the scores, and build again."
            )
    else:
        _quality(dataset)
    _left_out(dataset.rejects)
    if refused := Counter(record.kind.replace("_", " ") for record in dataset if record.refused):
        counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(refused.items()))
        say(f"Stored images that fail the checks or a review, and are in no list: {counts}.")
    say(f"{len(dataset):,} images in {out}, after {seconds:.0f} s.")
    say(f"Start with {out / 'audit.html'}. Beside it are manifest.jsonl, protocols/, pairs.csv and rejects.csv.")


def _counts(built: "Dataset | Forecast") -> None:
    from morphset.manifests.records import SPLITS

    def row(title: str, splits: Iterable[str]) -> list[object]:
        counts = Counter(splits)
        return [title, *(counts[split] for split in SPLITS)]

    records = built.records
    split_of = {record.holder: record.split for record in records}
    sites: dict[str, list[str]] = {}
    for subject in built.subjects.values():
        if subject.site and subject.id in split_of:
            sites.setdefault(subject.site, []).append(split_of[subject.id])
    images: dict[str, list[str]] = {}
    for record in records:
        kind = "gate capture" if record.gate else record.kind.replace("_", " ")
        images.setdefault(f"{kind}, {record.medium}", []).append(record.split)
    pairs = {frozenset(record.subjects): record.split for record in records if record.kind == "morph"}
    rows: list[list[object]] = [["", *SPLITS], row("people", split_of.values())]
    if len(sites) > 1:
        rows += [row(f"  at {site}", sites[site]) for site in sorted(sites)]
    rows.append(row("pairs", pairs.values()))
    rows += [row(title, images[title]) for title in sorted(images)]
    table(rows)

    wanted = [split for split, share in zip(SPLITS, built.recipe.splits.shares, strict=True) if share]
    filled = set(split_of.values())
    if empty := [split for split in wanted if split not in filled]:
        stated = any("split" in subject.attributes for subject in built.subjects.values())
        too_few = "people whom pairs link share a split, and there are too few groups"
        say(f"Nobody is in {' or '.join(empty)}: {'the split column puts nobody there' if stated else too_few}.")
    for site, splits in sorted(sites.items()):
        if empty := [split for split in wanted if split in filled and split not in splits]:
            say(f"Nobody from {site} is in {' or '.join(empty)}.")


def _quality(dataset: "Dataset") -> None:
    labelled = [record for record in dataset if record.quality in ("high", "low")]
    if not labelled:
        say("No morph has probes of both its people, so quality is unknown.")
        return
    columns = sorted({(r.medium, r.retouch) for r in labelled}, key=lambda c: (c[0], c[1] != "none", c[1]))
    rows = [["high quality", "alpha", *(f"{medium}, retouch {retouch}" for medium, retouch in columns)]]
    for method, alpha in sorted({(str(record.method), record.alpha or 0) for record in labelled}):
        morphs = [record for record in labelled if (record.method, record.alpha) == (method, alpha)]
        row = [f"{method}*" if morphs[0].steered_by else method, str(alpha)]
        for column in columns:
            high = [record.quality == "high" for record in morphs if (record.medium, record.retouch) == column]
            row.append(f"{sum(high) / len(high):.0%}" if high else "-")
        rows.append(row)
    table(rows)
    if steering := sorted({name for record in labelled for name in record.steered_by}):
        say(f"* Steered by {', '.join(steering)}, whose scores are not independent.")
    limits = (f"{name} {limit.value:.4f} ({limit.source})" for name, limit in dataset.info.thresholds.items())
    say(f"Thresholds: {', '.join(limits)}.")
    _genuine_refusals(dataset)
    if unknown := sum(record.quality == "unknown" for record in dataset):
        say(f"The quality of {unknown:,} morphs is unknown: one of their people has no probe, or a score is not in.")
    if already := [f"{pair.a}+{pair.b}" for pair in dataset.ledger.pairs if pair.already_match]:
        say(f"Pairs that match without morphing: {some_of(already)}.")


def _genuine_refusals(dataset: "Dataset") -> None:
    """A user's matcher that is fed wrongly still gives scores, but turns many genuine probes away."""
    portraits = [record for record in dataset if record.is_portrait]
    for name, threshold in dataset.info.thresholds.items():
        scores = [score for record in portraits for score in record.scores[name][0]]
        if name in dataset.recipe.matchers and scores:
            refused = sum(not threshold.accepts(score) for score in scores) / len(scores)
            say(f"At its threshold, {name} refuses {refused:.1%} of genuine probes.")


def _left_out(rejects: "list[Reject]") -> None:
    for reason in sorted({reject.reason for reject in rejects}):
        names = [r.path or "+".join(filter(None, (r.subject, r.other))) for r in rejects if r.reason == reason]
        say(f"{reason.replace('_', ' ').capitalize()} ({len(names)}): {some_of(names)}.")
        if reason == "failed_check":
            for reject in [reject for reject in rejects if reject.reason == reason][:_MOST_EXPLAINED]:
                say(f"  {reject.path}: {reject.detail}")
    if not rejects:
        say("Nothing was left out.")
