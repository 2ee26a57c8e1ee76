"""Growing the ledger: newcomers get partners and a split, and nobody who is in it moves."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from morphset.faces.matchers import get_matcher
from morphset.manifests.inputs.subjects import Photo, Subject
from morphset.manifests.ledger import Ledger, Member, Pair, first_ids
from morphset.manifests.protocols import demorphing
from morphset.manifests.records import SAME_PERSON, Split, unpaired
from morphset.manifests.splits import deal, stated_splits
from morphset.pipelines.build.identity import packed_face
from morphset.pipelines.build.intake import FAILED_CHECK, KEEPING_THEM, Admitted, source_of
from morphset.pipelines.build.thresholds import set_thresholds
from morphset.pipelines.pairing.lookalikes import Couple, Matchmaker
from morphset.pipelines.pairing.units import Units
from morphset.pipelines.recipe import Recipe
from morphset.rendering.frame import extra_headroom
from morphset.support.errors import MorphsetError, some_of


def allocate(admitted: Admitted, recipe: Recipe, before: Ledger, given: list[Couple] | None = None) -> Ledger:
    """The ledger with everyone admitted in it. What cannot be placed is added to `admitted.rejects`."""
    if not admitted.subjects:
        causes = [f"{reject.path}: {reject.detail}" for reject in admitted.rejects]
        failed = any(reject.reason == FAILED_CHECK for reject in admitted.rejects)
        raise MorphsetError(f"No photo can be used. {some_of(causes, '; ')} {KEEPING_THEM if failed else ''}".strip())
    ledger = before.model_copy(deep=True)
    if given is not None:
        ledger.pairs_given = True
    set_thresholds(ledger, admitted, recipe)
    allocation = _Allocation(admitted, recipe, ledger)
    allocation.tie_same_people()
    maker = Matchmaker(admitted, recipe, ledger.duplicate_ids)
    newcomers = {subject.id for subject in admitted.subjects} - ledger.members.keys()
    if ledger.pairs_given:
        first_pairs = allocation.given_pairs(given or [])
    else:
        first_pairs = allocation.first_partners(maker) if newcomers else []
    allocation.deal_newcomers(newcomers)
    allocation.note_photos()
    allocation.add_pairs(first_pairs)
    if not ledger.pairs_given and (newcomers or recipe.pairing.partners != before.partners):
        allocation.add_further_partners(maker)
    ledger.partners = recipe.pairing.partners
    if recipe.protocols.shared_demorphing:
        allocation.add_demorphing_pairs(maker)
    _score_pairs(ledger, admitted, recipe)
    allocation.list_unpaired()
    return ledger


def _bound_splits(stated: dict[str, Split], ledger: Ledger) -> dict[str, Split]:
    """Each member's frozen split, and each newcomer's split as the table states it."""
    frozen = {name: member.split for name, member in ledger.members.items()}
    moved = [
        f"{name} from {frozen[name]} to {split}" for name, split in stated.items() if frozen.get(name, split) != split
    ]
    if moved:
        raise MorphsetError(
            f"The table's split column would move {some_of(moved)}, but splits are frozen at a dataset's first build. "
            'Build into a new folder, or add `columns="split="` to keep its splits.'
        )
    return frozen | stated


class _Allocation:
    def __init__(self, admitted: Admitted, recipe: Recipe, ledger: Ledger) -> None:
        self.admitted = admitted
        self.recipe = recipe
        self.ledger = ledger
        self.stated = stated_splits(admitted.everyone)
        self.units = Units(_bound_splits(self.stated, ledger))

    @property
    def _usable_ids(self) -> set[str]:
        return {subject.id for subject in self.admitted.subjects}

    def _partner_counts(self) -> Counter[str]:
        return Counter(name for pair in self.ledger.pairs if pair.purpose == "detection" for name in pair.subjects)

    def tie_same_people(self) -> None:
        """One person under two ids, whether both are in the table now or one was before."""
        here = self._usable_ids
        members = self.ledger.members
        links = self._same_person_links(here)
        self.ledger.crossings = []
        people, refused = DisjointSet(), set()
        for a, b in links:
            if self.units.join(a, b):
                people.add(a)
                people.add(b)
                people.merge(a, b)
                continue
            # They are bound to different splits, so one has to go: the newcomer, or else the later id.
            self.ledger.crossings.append(sorted((a, b)))
            stays, goes = sorted((a, b), key=lambda name: (name not in members, name))
            if goes in here and (stays in here or goes not in members):
                refused.add(goes)
                self.admitted.reject(goes, "same_person_in_two_splits", "is one person with the other", other=stays)
        self.admitted.subjects = [subject for subject in self.admitted.subjects if subject.id not in refused]
        self.ledger.duplicate_ids = sorted(sorted(ids) for ids in people.subsets())

    def _same_person_links(self, here: set[str]) -> list[Couple]:
        # What the photos say now decides between ids that are both here, so that a mended table mends the link.
        remembered = [ids for ids in self.ledger.duplicate_ids + self.ledger.crossings if not here.issuperset(ids)]
        links = [(ids[0], name) for ids in remembered + self.admitted.duplicate_ids for name in ids[1:]]
        absent_owners = {}
        for name, member in self.ledger.members.items():
            if name not in here:
                absent_owners.update(dict.fromkeys(member.photos, name))
        for subject in self.admitted.subjects:
            links += [(absent_owners[p.sha256], subject.id) for p in subject.photos if p.sha256 in absent_owners]
        return [(a, b) for a, b in dict.fromkeys(links) if a != b]

    def first_partners(self, maker: Matchmaker) -> list[Couple]:
        """Pairs come before splits, so that everyone who is not yet bound to one can have their best partner."""
        counts = self._partner_counts()
        single = [name for name in maker.ids if not counts[name]]
        pairs: list[Couple] = []
        if self.stated:  # people whom the table leaves open pair among themselves first, so that they can be dealt
            pairs = self._joined(maker, single, {name: self.units.split_of(name) or "open" for name in single})
        paired = {name for pair in pairs for name in pair}
        left = [name for name in single if name not in paired]
        return pairs + self._joined(maker, left, {name: self.units.split_of(name) for name in left})

    def _joined(self, maker: Matchmaker, among: list[str], splits: Mapping[str, str | None]) -> list[Couple]:
        pairs = []
        for a, b in maker.match(among, self.ledger.couples, same=splits):
            if self.units.join(a, b):
                pairs.append((a, b))
        return pairs

    def given_pairs(self, given: list[Couple]) -> list[Couple]:
        usable = self._usable_ids
        present = {subject.id for subject in self.admitted.everyone}
        known = set(map(frozenset, self.ledger.couples))
        first_id = first_ids(self.ledger.duplicate_ids)
        pairs = []
        for a, b in given:
            if frozenset((a, b)) in known or not present >= {a, b}:
                continue
            if not usable >= {a, b}:
                cause = "one of the two has no usable photo"
            elif first_id.get(a, a) == first_id.get(b, b):
                cause = "they are one person"
            elif not self.units.join(a, b):
                cause = "they are in different splits, by the table or by an earlier build"
            else:
                pairs.append((a, b))
                continue
            self.admitted.reject(a, "pair_left_out", cause, other=b)
        return pairs

    def deal_newcomers(self, newcomers: set[str]) -> None:
        members = self.ledger.members
        if newcomers:
            for a, b in self.ledger.couples:
                self.units.join(a, b)
            units: dict[str, list[Subject]] = {}
            for subject in self.admitted.subjects:
                units.setdefault(self.units.unit_of(subject.id), []).append(subject)
            splits = deal(
                list(units.values()),
                fixed=[self.units.split_of(name) for name in units],
                shares=np.array(self.recipe.splits.shares),
                seed=self.recipe.seed,
                balance=self.recipe.splits.balance,
            )
            next_turn: Counter[Split] = Counter()
            for member in members.values():
                next_turn[member.split] = max(next_turn[member.split], member.turn + 1)
            for unit, split in zip(units.values(), splits, strict=True):
                for subject in unit:
                    if subject.id in newcomers:
                        members[subject.id] = Member(split=split, turn=next_turn[split])
                        next_turn[split] += 1
        self.ledger.members = dict(sorted(members.items()))

    def note_photos(self) -> None:
        """A photo belongs to whoever the table gives it to now. Members keep those that have left the table."""
        listed = {photo.sha256 for subject in self.admitted.subjects for photo in subject.photos}
        for member in self.ledger.members.values():
            member.photos = [photo for photo in member.photos if photo not in listed]
        for subject in self.admitted.subjects:
            member = self.ledger.members[subject.id]
            member.photos = sorted({*member.photos, *(photo.sha256 for photo in subject.photos)})
            member.face = packed_face(self.admitted.embeddings[source_of(subject).sha256])
            needs = [self.admitted.headroom.get(photo.sha256) or 0 for photo in subject.with_role("enrolment")]
            member.headroom = extra_headroom(max(needs))

    def add_further_partners(self, maker: Matchmaker) -> None:
        splits = {name: member.split for name, member in self.ledger.members.items()}
        while True:
            counts = self._partner_counts()
            wanting = [name for name in maker.ids if counts[name] < self.recipe.pairing.partners]
            pairs = maker.match(wanting, self.ledger.couples, same=splits)
            if not pairs:
                return
            self.add_pairs(pairs)

    def add_demorphing_pairs(self, maker: Matchmaker) -> None:
        """New pairs of two people whom a demorpher learns from, and of one such person with a stranger."""
        seen = {name for pair in self.ledger.pairs if demorphing.is_seen(pair) for name in pair.subjects}
        train = [name for name in maker.ids if self.ledger.members[name].split == "train"]

        def waiting_for(purpose: str) -> list[str]:
            done = {name for pair in self.ledger.pairs if pair.purpose == purpose for name in pair.subjects}
            return [name for name in train if name not in done]

        both_seen = [name for name in waiting_for(demorphing.SEEN) if name in seen]
        self.add_pairs(maker.match(both_seen, self.ledger.couples), demorphing.SEEN)
        is_seen = {name: name in seen for name in waiting_for(demorphing.ONE_SEEN)}
        self.add_pairs(maker.match(list(is_seen), self.ledger.couples, differ=is_seen), demorphing.ONE_SEEN)

    def add_pairs(self, couples: list[Couple], purpose: str = "detection") -> None:
        next_turn = {pair.split: pair.turn + 1 for pair in self.ledger.pairs if pair.purpose == purpose}
        for a, b in couples:
            split = self.ledger.members[a].split
            turn = next_turn.get(split, 0)
            self.ledger.pairs.append(
                Pair.model_validate({"a": a, "b": b, "split": split, "turn": turn, "purpose": purpose})
            )
            next_turn[split] = turn + 1

    def list_unpaired(self) -> None:
        usable = self._usable_ids
        self.admitted.rejects += [unpaired(name) for name in self.ledger.unpaired(usable)]
        for first, *others in self.ledger.duplicate_ids:
            for name in others:
                if name in usable:
                    detail = "is one person with the other: kept in one split, never paired"
                    self.admitted.reject(name, SAME_PERSON, detail, other=first)


def _score_pairs(ledger: Ledger, admitted: Admitted, recipe: Recipe) -> None:
    """How alike each new pair is before morphing. A user's model may have changed, so with one all pairs are."""
    keys = recipe.embedding_keys(recipe.labelling.matchers)
    subjects = {subject.id: subject for subject in admitted.subjects}

    def score(key: str, one: Photo, other: Photo) -> float:
        return get_matcher(key).score(admitted.embeddings[one.sha256][key], admitted.embeddings[other.sha256][key])

    def passes_as(one: Subject, other: Subject) -> bool:
        for key in keys.values():
            scores = [score(key, source_of(one), probe) for probe in other.with_role("probe")]
            if not any(map(ledger.thresholds[key].accepts, scores)):
                return False
        return True

    has_own_matcher = any(name in recipe.matchers for name in keys)
    for pair in ledger.pairs:
        if keys and (has_own_matcher or not pair.scores) and pair.a in subjects and pair.b in subjects:
            a, b = subjects[pair.a], subjects[pair.b]
            pair.scores = {name: round(score(key, source_of(a), source_of(b)), 5) for name, key in keys.items()}
            photos_match = all(ledger.thresholds[key].accepts(pair.scores[name]) for name, key in keys.items())
            pair.already_match = photos_match or passes_as(a, b) or passes_as(b, a)
