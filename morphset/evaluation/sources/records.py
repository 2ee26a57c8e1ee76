"""Trials from the records of a dataset or a release. This is where evaluation's knowledge of `Record` ends."""

from collections.abc import Iterable

from morphset.manifests.protocols.detection import Task
from morphset.manifests.records import Record
from morphset.manifests.subjects import CORE_ATTRIBUTES, Subject
from morphset.manifests.trials import Attributes, Trial, attributes_from

_OF_MORPHS = ("method", "alpha", "retouch", "quality", "editor")
_OF_IMAGES = ("medium", "printer", "scanner", "origin", "split")


class Describer:
    """Gathers what is known about an image from its record, its holder, and the photos that it was made from."""

    def __init__(self, records: Iterable[Record], subjects: Iterable[Subject]) -> None:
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
            attributes |= self._of_probe(self._by_path[task.probe])
        return Trial(
            task=task.task,
            image=task.image,
            probe=task.probe,
            label=task.label,
            species=(record.method or "") if record.kind == "morph" else "",
            people=tuple(record.subjects),
            attributes=attributes,
            split=record.split,
        )

    def attributes(self, record: Record) -> Attributes:
        """A morph counts among the groups of its holder."""
        holder = self._subjects.get(record.holder) or Subject(record.holder)
        attributes = attributes_from(holder.attributes | self._photo_cells(record), self._columns)
        fields = (*_OF_MORPHS, *_OF_IMAGES) if record.kind == "morph" else _OF_IMAGES
        for name in fields:
            if (value := getattr(record, name)) is not None:
                attributes[name] = (str(value),)
        return attributes

    def _of_probe(self, probe: Record) -> Attributes:
        of_photo = attributes_from(self._photo_cells(probe), self._photo_columns)
        attributes = {f"probe_{name}": groups for name, groups in of_photo.items()}
        attributes["gate"] = (getattr(probe, "gate", None) or "none",)
        return attributes

    def _photo_cells(self, record: Record) -> dict[str, str]:
        return self._of_photos.get(record.sources[0], {}) if record.sources else {}
