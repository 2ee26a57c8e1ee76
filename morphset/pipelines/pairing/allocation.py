"""Growing the ledger: newcomers get partners and a split, and nobody who is in it moves."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from morphset.faces.matchers import get_matcher
from morphset.manifests.ledger import Ledger, Member, Pair, first_ids
from morphset.manifests.protocols import demorphing
from morphset.manifests.records import SAME_PERSON, Split, unpaired
from morphset.manifests.splits import deal
from morphset.manifests.subjects import Subject
from morphset.pipelines.build.identity import packed_face
from morphset.pipelines.build.intake import Admitted, source_of
from morphset.pipelines.build.thresholds import calibrate
from morphset.pipelines.pairing.lookalikes import Couple, Matchmaker
from morphset.pipelines.recipe import Recipe
from morphset.support.errors import MorphsetError, some_of


def allocate(admitted: Admitted, recipe: Recipe, before: Ledger, given: list[Couple] | None = None) -> Ledger:
    """The ledger with everyone admitted in it. What cannot be placed is added to `admitted.rejects`."""
    if not admitted.subjects:
        causes = [f"{reject.path}: {reject.detail}" for reject in admitted.rejects]
        raise MorphsetError(f"No photo can be used. {some_of(causes, '; ')}")
    ledger = before.model_copy(deep=True)
    ledger.pairs_given |= given is not None
    for name in recipe.labelling.matchers:
        if name not in ledger.thresholds:
            ledger.thresholds[name] = calibrate(name, admitted, recipe.labelling.fmr)
    step = _Allocation(admitted, recipe, ledger, _Units(ledger))
    step.tie_same_people()
    maker = Matchmaker(admitted, recipe.pairing, recipe.seed, ledger.twins)
    newcomers = {subject.id for subject in admitted.subjects} - ledger.members.keys()
    first = step.given_pairs(given or []) if ledger.pairs_given else step.first_partners(maker, newcomers)
    step.deal_newcomers(newcomers)
    step.note_photos()
    step.add(first)
    if not ledger.pairs_given and (newcomers or recipe.pairing.partners != before.partners):
        step.further_partners(maker)
    ledger.partners = recipe.pairing.partners
    if recipe.protocols.shared_demorphing:
        step.demorphing_pairs(maker)
    step.list_unpaired()
    return ledger


class _Units:
    """Sets of people who must share a split, each with the split that it is already bound to."""

    def __init__(self, ledger: Ledger) -> None:
        self.sets = DisjointSet(ledger.members)
        self.bound: dict[str, Split | None] = {name: member.split for name, member in ledger.members.items()}

    def split(self, name: str) -> Split | None:
        self.sets.add(name)
        return self.bound.get(self.sets[name])

    def join(self, a: str, b: str) -> bool:
        one, other = self.split(a), self.split(b)
        if one and other and one != other:
            return False
        self.sets.merge(a, b)
        self.bound[self.sets[a]] = one or other
        return True


@dataclass
class _Allocation:
    admitted: Admitted
    recipe: Recipe
    ledger: Ledger
    units: _Units

    @property
    def _couples(self) -> list[Couple]:
        return [pair.subjects for pair in self.ledger.pairs]

    def _partner_counts(self) -> Counter[str]:
        return Counter(name for pair in self.ledger.pairs if pair.purpose == "detection" for name in pair.subjects)

    def tie_same_people(self) -> None:
        """One person under two ids, whether both are in the table now or one was before."""
        # What the photos say now decides between ids that are both here, so that a mended table mends the link.
        here = {subject.id for subject in self.admitted.subjects}
        owners = {
            photo: name for name, member in self.ledger.members.items() if name not in here for photo in member.photos
        }
        remembered = [group for group in self.ledger.twins + self.ledger.crossings if not here >= set(group)]
        links = [(group[0], name) for group in [*remembered, *self.admitted.twins] for name in group[1:]]
        links += [(owners[p.sha256], s.id) for s in self.admitted.subjects for p in s.photos if p.sha256 in owners]
        self.ledger.crossings = []
        same, refused = DisjointSet(), set()
        for a, b in (link for link in dict.fromkeys(links) if link[0] != link[1]):
            if self.units.join(a, b):
                same.add(a)
                same.add(b)
                same.merge(a, b)
            else:  # their splits are frozen, so one has to go: the newcomer, or else the later id
                self.ledger.crossings.append(sorted((a, b)))
                out = max(a, b, key=lambda name: (name not in self.ledger.members, name))
                if here >= {a, b} or (out in here and out not in self.ledger.members):
                    refused.add(out)
                    other = a if out == b else b
                    self.admitted.reject(out, "same_person_in_two_splits", "is one person with the other", other=other)
        self.admitted.subjects = [subject for subject in self.admitted.subjects if subject.id not in refused]
        self.ledger.twins = sorted(sorted(group) for group in same.subsets())

    def first_partners(self, maker: Matchmaker, newcomers: set[str]) -> list[Couple]:
        if not newcomers:
            return []
        counts = self._partner_counts()
        single = [name for name in maker.ids if not counts[name]]
        bound: dict[str, str] = {name: split for name in single if (split := self.units.split(name))}
        return [pair for pair in maker.match(single, self._couples, bound) if self.units.join(*pair)]

    def given_pairs(self, given: list[Couple]) -> list[Couple]:
        usable, known = {s.id for s in self.admitted.subjects}, set(map(frozenset, self._couples))
        present = {subject.id for subject in self.admitted.everyone}
        person = first_ids(self.ledger.twins)
        pairs = []
        for a, b in given:
            if frozenset((a, b)) in known or not present >= {a, b}:
                continue
            if not usable >= {a, b}:
                cause = "one of the two has no usable photo"
            elif person.get(a, a) == person.get(b, b):
                cause = "they are one person"
            elif not self.units.join(a, b):
                cause = "they are in different splits, which are frozen"
            else:
                pairs.append((a, b))
                continue
            self.admitted.reject(a, "pair_left_out", cause, other=b)
        return pairs

    def deal_newcomers(self, newcomers: set[str]) -> None:
        members, subjects = self.ledger.members, self.admitted.subjects
        if newcomers:
            for pair in self._couples:
                self.units.join(*pair)
            groups: dict[str, list[Subject]] = {}
            for subject in subjects:
                self.units.sets.add(subject.id)
                groups.setdefault(self.units.sets[subject.id], []).append(subject)
            fixed = [self.units.split(name) for name in groups]
            splits = deal(list(groups.values()), fixed, np.array(self.recipe.splits.shares), self.recipe.seed)
            turns = {m.split: m.turn + 1 for m in sorted(members.values(), key=lambda member: member.turn)}
            for group, split in zip(groups.values(), splits, strict=True):
                for subject in (subject for subject in group if subject.id in newcomers):
                    members[subject.id] = Member(split=split, turn=turns.get(split, 0))
                    turns[split] = turns.get(split, 0) + 1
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

    def further_partners(self, maker: Matchmaker) -> None:
        splits: dict[str, str] = {name: member.split for name, member in self.ledger.members.items()}
        while True:
            counts = self._partner_counts()
            wanting = [name for name in maker.ids if counts[name] < self.recipe.pairing.partners]
            if not (pairs := maker.match(wanting, self._couples, splits)):
                return
            self.add(pairs)

    def demorphing_pairs(self, maker: Matchmaker) -> None:
        """New pairs of two people whom a demorpher learns from, and of one such person with a stranger."""
        seen = {name for pair in self.ledger.pairs if demorphing.is_seen(pair) for name in pair.subjects}
        train = [name for name in maker.ids if self.ledger.members[name].split == "train"]
        for purpose in (demorphing.SEEN, demorphing.ONE_SEEN):
            done = {name for pair in self.ledger.pairs if pair.purpose == purpose for name in pair.subjects}
            among = [name for name in train if name not in done and (name in seen or purpose == demorphing.ONE_SEEN)]
            differ = {name: name in seen for name in among} if purpose == demorphing.ONE_SEEN else None
            self.add(maker.match(among, self._couples, {}, differ), purpose)

    def add(self, couples: list[Couple], purpose: str = "detection") -> None:
        subjects = {subject.id: subject for subject in self.admitted.subjects}
        turns = {pair.split: pair.turn + 1 for pair in self.ledger.pairs if pair.purpose == purpose}
        for a, b in couples:
            split, matchers = self.ledger.members[a].split, self.recipe.labelling.matchers
            photos = [self.admitted.embeddings[source_of(subjects[name]).sha256] for name in (a, b)]
            scores = {name: round(get_matcher(name).score(photos[0][name], photos[1][name]), 5) for name in matchers}
            already = all(self.ledger.thresholds[name].accepts(scores[name]) for name in matchers) or any(
                self._passes_as(subjects[one], subjects[other]) for one, other in ((a, b), (b, a))
            )
            facts = {"split": split, "turn": turns.get(split, 0), "purpose": purpose, "already_match": already}
            self.ledger.pairs.append(Pair.model_validate({"a": a, "b": b, "scores": scores, **facts}))
            turns[split] = turns.get(split, 0) + 1

    def _passes_as(self, one: Subject, other: Subject) -> bool:
        embeddings = self.admitted.embeddings
        photo = embeddings[source_of(one).sha256]
        probes = [embeddings[p.sha256] for p in other.with_role("probe")]
        return all(
            any(self.ledger.thresholds[name].accepts(get_matcher(name).score(photo[name], p[name])) for p in probes)
            for name in self.recipe.labelling.matchers
        )

    def list_unpaired(self) -> None:
        usable = {subject.id for subject in self.admitted.subjects}
        self.admitted.rejects += [unpaired(name) for name in self.ledger.unpaired(usable)]
        for group in self.ledger.twins:
            for name in (name for name in group[1:] if name in usable):
                self.admitted.reject(
                    name, SAME_PERSON, "is one person with the other: kept in one split, never paired", other=group[0]
                )
