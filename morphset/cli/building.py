"""Commands that make or change a dataset."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.cli.display import DatasetArgument, progress, say, table
from morphset.support.errors import MorphsetError, some_of

if TYPE_CHECKING:
    from morphset.manifests.records import Record, Reject
    from morphset.pipelines.dataset import Dataset

Out = Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The dataset's folder.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one a core.")]


def demo(out: Out = Path("demo"), workers: Workers = None) -> None:
    """Build a small dataset from the synthetic people in the package."""
    from morphset.pipelines.demo import SAMPLE

    build(SAMPLE / "subjects.csv", out, str(SAMPLE / "recipe.toml"), workers=workers)


def build(
    subjects: Annotated[Path, typer.Argument(help="A subjects table, or a folder of photos.")],
    out: Out,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="default, printers, sotamd or a TOML file.")
    ] = None,
    pairs: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of subject_a and subject_b.")] = None,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    workers: Workers = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and write nothing.")] = False,
) -> None:
    """Build a dataset, or continue or update one."""
    started = time.monotonic()
    from morphset.manifests.folder import FORMAT, read_info, read_json
    from morphset.pipelines.build import build as building
    from morphset.pipelines.dataset import NOTES

    job = building.prepare(subjects, out, recipe, pairs, seed)
    for note in job.population.notes:
        say(note)
    if (before := read_info(job.root)) and before.format < FORMAT:
        say(
            f"{out} is in format {before.format}, and a build brings it up to date. Splits, pairs and imports stay. "
            "Every other image is made again under a new id, with the capture step and any gate captures."
        )
    with progress() as report:
        result = building.forecast(job, workers, report) if dry_run else building.run(job, workers, scheduler, report)
    _counts(result.records)
    if isinstance(result, building.Forecast):
        for note in result.notes:
            say(note)
        _left_out(result.rejects)
        say(f"A build would make {len(result.records):,} images, about {result.bytes / 1e6:,.0f} MB.")
        return
    _quality(result)
    for note in read_json(result.root / NOTES, list[str]):
        say(note)
    _left_out(result.rejects)
    if gone := len(job.population.subjects) - len(result.subjects):
        say(f"Withdrawn ({gone}): left out, though the table still lists them.")
    if empty := [name for name, share in job.recipe.splits if share and name not in {r.split for r in result}]:
        say(f"Nobody is in {' or '.join(empty)}: people whom pairs link share a split, and there are too few groups.")
    say(f"{len(result):,} images in {out}, after {time.monotonic() - started:.0f} s.")
    say(f"Start with {out / 'audit.html'}. Beside it are manifest.jsonl, protocols/, pairs.csv and rejects.csv.")


def _counts(records: "list[Record]") -> None:
    from morphset.manifests.records import SPLITS

    counts = Counter((r.split, "gate capture" if r.gate else r.kind, r.medium) for r in records)
    kinds = sorted({key[1:] for key in counts})
    rows: list[list[object]] = [["", *SPLITS]]
    rows.append(["people", *(len({r.holder for r in records if r.split == split}) for split in SPLITS)])
    pairs = {(r.split, frozenset(r.subjects)) for r in records if r.kind == "morph"}
    rows.append(["pairs", *(sum(own == split for own, _ in pairs) for split in SPLITS)])
    rows += [
        [f"{kind.replace('_', ' ')}, {medium}", *(counts[s, kind, medium] for s in SPLITS)] for kind, medium in kinds
    ]
    table(rows)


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
    if already := [f"{pair.a}+{pair.b}" for pair in dataset.ledger.pairs if pair.already_match]:
        say(f"Pairs that match without morphing: {some_of(already)}.")


def _left_out(rejects: "list[Reject]") -> None:
    for reason in sorted({reject.reason for reject in rejects}):
        names = [r.path or "+".join(filter(None, (r.subject, r.other))) for r in rejects if r.reason == reason]
        say(f"{reason.replace('_', ' ').capitalize()} ({len(names)}): {some_of(names)}.")
    if not rejects:
        say("Nothing was left out.")


def withdraw(
    dataset: DatasetArgument,
    subject: Annotated[str, typer.Argument(help="The id of the person who withdraws.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove a person, and all that was made from them, for good."""
    from morphset.pipelines import withdrawal
    from morphset.pipelines.dataset import Dataset

    plan = withdrawal.plan_withdrawal(Dataset.open(dataset, to_finish=True), subject)
    kinds = Counter(record.kind.replace("_", " ") for record in plan.records)
    listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    who = plan.ids[0] if len(plan.ids) == 1 else f"{' and '.join(plan.ids)} (one person)"
    say(f"This removes {who} from {dataset}:")
    say(f"  {len(plan.records)} images ({listed or 'none was made'}), with their embeddings and protocol rows")
    say(f"  {sum(record.origin == 'imported' for record in plan.records)} of them imported, which cannot be made again")
    say(f"  {len(plan.derived)} latents and cached faces")
    for advice in dict.fromkeys(handout.advice for handout in plan.handouts):
        say(advice)
    if not yes:
        print("Remove them? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise MorphsetError("Nothing was removed. Answer y, or pass --yes.")
    withdrawal.withdraw(dataset, subject)
    say("Done. Later builds here leave the person out. The source photos and table are yours to delete.")
