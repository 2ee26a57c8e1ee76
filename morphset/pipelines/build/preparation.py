"""Reading a build's input, and checking all that can be checked before any long work. Nothing is written."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from morphset.faces.decode import read_image
from morphset.faces.matchers import BUILT_IN, embed_image, get_matcher
from morphset.faces.matchers.own.code import plugins
from morphset.faces.matchers.own.locations import find, find_again
from morphset.faces.matchers.own.matcher import absent_matcher
from morphset.manifests.comparisons import ReturnedScores, read_returned_scores
from morphset.manifests.folder import PRIVATE, read_info, read_ledger
from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.manifests.inputs.plausibility import require_one_person_each
from morphset.manifests.inputs.subjects import Population, Source, as_paths, read_subjects, require_files
from morphset.manifests.ledger import Ledger
from morphset.manifests.splits import BALANCED_BY_DEFAULT, stated_splits
from morphset.manifests.state import require_caught_up, withdrawn_marks
from morphset.pipelines.build.consent import refuse_lost_column, refuse_lost_consent
from morphset.pipelines.build.environment import model_hashes
from morphset.pipelines.build.stages import Job, imports_to_keep
from morphset.pipelines.build.thresholds import require_enough_people
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.pairing import pairs_file
from morphset.pipelines.pairing.settings import SAME_BY_DEFAULT, Pairing
from morphset.pipelines.recipe import Recipe
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import visible_files

GivenRecipe = Source | dict[str, Any] | Recipe | None


def prepare(
    subjects: Source | Sequence[Source],
    out: Source,
    recipe: GivenRecipe = None,
    pairs: Source | None = None,
    seed: int | None = None,
    columns: GivenColumns = None,
) -> Job:
    root = Path(out).expanduser().absolute()
    sources = as_paths(subjects)
    _check_folder(root, sources)
    info, ledger = read_info(root), read_ledger(root)
    before = Recipe.load(info.recipe) if info else None
    given = Recipe.load(recipe) if recipe is not None else None
    chosen = _settled(given or before or Recipe(), before, seed)
    if before and ledger.members:
        _refuse_frozen_changes(before, chosen, root)
    require_caught_up(root, ledger, withdrawn_marks(chosen.seed))
    model_hashes(chosen.methods)  # builds each morpher, which checks for its extra and its own models
    imports_to_keep(root, ledger)
    chosen = _with_matchers_at_hand(chosen, root, from_the_user=given is not None)

    named = Columns.parse(columns)
    population = read_subjects(sources, named.without([*pairs_file.COLUMNS, "score"]))
    refuse_lost_consent(root, population, ledger)
    refuse_lost_column(root, population)
    present = replace(population, subjects=[s for s in population.subjects if not ledger.has_withdrawn(s)])
    require_files(present, sources[0])
    stated = stated_splits(present.subjects)
    _require_columns(chosen, population, told_same=_tells_same(given) and not ledger.members and pairs is None)
    reading = population.reading
    if stated:
        reading.append(f"The split column places {len(stated):,} of the {len(present.subjects):,} people.")
    couples = None
    if pairs is not None:
        if ledger.members and not ledger.pairs_given:
            raise MorphsetError(f"The pairs of {root} were chosen and frozen at its first build; use a new folder.")
        listed = [*population.subjects, *population.without_consent]
        couples, line = pairs_file.read_pairs(Path(pairs), listed, ledger, named.only(pairs_file.COLUMNS))
        reading.append(line)
    returned = _returned_scores(chosen, ledger, named.only(["score"]))
    reading += [scores.reading for scores in returned.values()]

    require_one_person_each(present)
    require_enough_people(present.subjects, chosen, ledger)
    _try_new_matchers(chosen, before if ledger.members else None)
    return Job(root, population, chosen, ledger, couples, returned, reading)


def _check_folder(root: Path, sources: list[Path]) -> None:
    if not read_info(root) and root.exists() and (not root.is_dir() or any(visible_files(root))):
        raise MorphsetError(f"{root} already exists and is not a morphset dataset; choose a new or empty folder.")
    refuse_if_owned(root)
    for source in sources:
        if source.is_dir() and root.resolve().is_relative_to(source.resolve()):
            raise MorphsetError(f"{root} lies inside {source}, where its images would be taken for photos.")


def _settled(recipe: Recipe, before: Recipe | None, seed: int | None) -> Recipe:
    """With its seed, each deepface model in its own spelling, and a table for each plug-in that it names."""
    values = recipe.model_dump()
    if seed is not None:
        values["seed"] = seed
    elif before and "seed" not in recipe.model_fields_set:
        values["seed"] = before.seed
    for section in ("pairing", "labelling"):
        names = values[section]["matchers"]
        for place, name in enumerate(names):
            if name in BUILT_IN or name in values["matchers"]:
                continue
            if name in plugins():
                values["matchers"][name] = {"plugin": name}
            else:
                names[place] = get_matcher(name).name
    return Recipe.load(values)


def _refuse_frozen_changes(before: Recipe, now: Recipe, root: Path) -> None:
    changed = []
    if before.seed != now.seed:
        changed.append("the seed")
    if before.splits.shares != now.splits.shares:
        changed.append("[splits]")
    more_partners = max(before.pairing.partners, now.pairing.partners)
    if before.pairing.model_copy(update={"partners": more_partners}) != now.pairing:
        changed.append("[pairing]")
    if before.labelling.fmr != now.labelling.fmr:
        changed.append("labelling.fmr")
    if changed:
        raise MorphsetError(
            f"Splits, pairs and thresholds were frozen at the first build of {root}, so "
            f"{' and '.join(changed)} cannot change. Build into a new folder."
        )


def _with_matchers_at_hand(recipe: Recipe, root: Path, from_the_user: bool) -> Recipe:
    """Only a recipe that the user gave may name code. The folder's stored one may be someone else's."""
    in_use = {*recipe.pairing.matchers, *recipe.labelling.matchers}
    matchers = {}
    for name, settings in recipe.matchers.items():
        found = settings
        if settings.sha256 or not from_the_user:
            found = find_again(name, settings, root / PRIVATE, run_code=True)
        if from_the_user and not found.at_hand:
            found = find(name, settings)
        if name in in_use and not found.at_hand:
            raise absent_matcher(name)
        matchers[name] = found
    return recipe.model_copy(update={"matchers": matchers})


def _try_new_matchers(recipe: Recipe, before: Recipe | None) -> None:
    """One synthetic face shows a faulty model now, and not in the middle of the build."""
    known = [before.key_of(name) for name in before.matchers] if before else []
    keys = recipe.embedding_keys(recipe.matchers).values()
    if new := [key for key in keys if key not in known and get_matcher(key).can_embed]:
        embed_image(read_image(min((SAMPLE / "enrolment").glob("*.jpg"))), new)


def _tells_same(given: Recipe | None) -> bool:
    """Whether the user asked for `pairing.same`. A dataset's recipe lists every key, even where it is the default."""
    if given is None or "same" not in given.pairing.model_fields_set:
        return False
    lists_every_key = given.pairing.model_fields_set >= Pairing.model_fields.keys() - {"across_sites"}
    return not (lists_every_key and given.pairing.same == SAME_BY_DEFAULT)


def _require_columns(recipe: Recipe, population: Population, told_same: bool) -> None:
    """The defaults apply to whichever of their columns there are. Any other must be there."""
    found = sorted({name for subject in population.subjects for name in subject.attributes})
    wanted = {
        "pairing.same": [name for name in recipe.pairing.same if told_same or name not in SAME_BY_DEFAULT],
        "splits.balance": [name for name in recipe.splits.balance if name not in BALANCED_BY_DEFAULT],
    }
    for key, names in wanted.items():
        for name in names:
            if name not in found:
                raise MorphsetError(
                    f"{key}: {unknown('column', name, found or ['(none describes the people)'])}. "
                    f'Name its header with `columns="{name}=HEADER"`, or take it out of the recipe.'
                )


def _returned_scores(recipe: Recipe, ledger: Ledger, columns: Columns) -> dict[str, ReturnedScores]:
    returned = {}
    for name in filter(recipe.gives_only_scores, recipe.labelling.matchers):
        path = Path(str(recipe.matchers[name].scores))
        if scores := read_returned_scores(path, columns):
            returned[name] = scores
        elif recipe.key_of(name) in ledger.thresholds:
            raise MorphsetError(
                f"The dataset is labelled by {name}, but {path} is gone or holds no scores. "
                f"Put it back, or take {name} out of labelling.matchers."
            )
    return returned
