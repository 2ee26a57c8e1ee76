"""Trials from the records of a dataset or a release. This is where evaluation's knowledge of `Record` ends."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, Subject
from morphset.manifests.protocols.detection import Task, resolve_name
from morphset.manifests.records import Record
from morphset.sets.trial import Attributes, Trial, attributes_from
from morphset.sets.trial_set import ALL

NO_GATE = "real probe"
_OF_MORPHS = ("method", "alpha", "retouch", "quality", "editor")
_OF_IMAGES = ("medium", "field_camera", "printer", "scanner", "origin", "split")


class Describer:
    """Gathers what is known about an image from its record, its holder, and the photos that it was made from."""

    def __init__(
        self, records: Iterable[Record], subjects: Iterable[Subject], first_ids: Mapping[str, str] | None = None
    ) -> None:
        """`first_ids` gives one id to a person who has several."""
        self._first_ids = first_ids or {}
        self._by_path = {record.path: record for record in records}
        self._subjects = {subject.id: subject for subject in subjects}
        self._of_photos: dict[str, dict[str, str]] = {}
        person_columns: set[str] = set(CORE_ATTRIBUTES)
        photo_columns: set[str] = set()
        for subject in self._subjects.values():
            person_columns.update(subject.attributes)
            for photo in subject.photos:
                photo_columns.update(photo.attributes)
                self._of_photos[photo.sha256] = photo.attributes
        self._photo_columns = sorted(photo_columns)
        self._columns = sorted(person_columns | photo_columns)

    def trial(self, task: Task) -> Trial:
        record = self._by_path[task.image]
        attributes = self.attributes(record)
        if task.probe:
            attributes |= self.probe_attributes(self._by_path[task.probe])
        return Trial(
            task=task.task,
            image=task.image,
            probe=task.probe,
            label=task.label,
            species=(record.method or "") if record.kind == "morph" else "",
            people=self.people(record),
            attributes=attributes,
            split=record.split,
        )

    def images(self) -> list[Trial]:
        """A trial for each document that is meant for detection."""
        documents = [one for one in self._by_path.values() if one.kind != "probe" and one.purpose == "detection"]
        return [self.trial(Task(record.id, record.path, "", record.kind)) for record in documents]

    def people(self, record: Record) -> tuple[str, ...]:
        return tuple(self._first_ids.get(name, name) for name in record.subjects)

    def photos(self) -> dict[str, set[str]]:
        """For each person, the SHA-256 of their photos and of the images that show them alone."""
        photos: dict[str, set[str]] = defaultdict(set)
        for record in self._by_path.values():
            for person, source in zip(self.people(record), record.sources, strict=False):
                photos[person].add(source)
            if record.kind != "morph":
                photos[self.people(record)[0]].add(record.sha256)
        return photos

    def attributes(self, record: Record) -> Attributes:
        """A morph counts among the groups of its holder."""
        holder = self._subjects.get(record.holder) or Subject(record.holder)
        attributes = attributes_from(holder.attributes | self._photo_cells(record), self._columns)
        for name in (*_OF_MORPHS, *_OF_IMAGES, "gate"):  # the user's own column of such a name is another thing
            if name in attributes:
                attributes[f"table_{name}"] = attributes.pop(name)
        fields = (*_OF_MORPHS, *_OF_IMAGES) if record.kind == "morph" else _OF_IMAGES
        for name in fields:
            if (value := getattr(record, name)) is not None:
                attributes[name] = (str(value),)
        return attributes

    def probe_attributes(self, probe: Record) -> Attributes:
        of_photo = attributes_from(self._photo_cells(probe), self._photo_columns)
        attributes = {f"probe_{name}": groups for name, groups in of_photo.items()}
        attributes["gate"] = (probe.gate or NO_GATE,)
        return attributes

    def _photo_cells(self, record: Record) -> dict[str, str]:
        return self._of_photos.get(record.sources[0], {}) if record.sources else {}


def resolve_own(protocol: str, available: list[str], split: str) -> tuple[str, str]:
    """A protocol and a split of one of our datasets or releases, by their own names."""
    if protocol.lower() == "pad":
        protocol = "smad"
    if protocol.lower() in ("smad", "dmad"):  # as the protocols of other people's sets are called
        protocol = f"{protocol}-digital"
    if split.lower() == ALL:
        return resolve_name(protocol, available, "test")[0], ALL
    return resolve_name(protocol, available, split)
