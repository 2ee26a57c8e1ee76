"""What the results of detectors and of face matchers have in common."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from morphset.api.outputs import check_outputs, write_into
from morphset.evaluation.reports.document import Document
from morphset.support.errors import MorphsetError, unknown

Result = TypeVar("Result")


class _UnknownProtocol(MorphsetError, KeyError):
    __str__ = MorphsetError.__str__


class ByProtocol(Mapping[str, Result]):
    """A result for each protocol's name, and the forms in which they are written."""

    inputs: Sequence[Path | None]
    """Files that no output may replace."""

    @property
    @abstractmethod
    def by_protocol(self) -> dict[str, Result]: ...

    def __getitem__(self, protocol: str) -> Result:
        if protocol not in self.by_protocol:
            raise _UnknownProtocol(unknown("protocol", protocol, list(self.by_protocol)))
        return self.by_protocol[protocol]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_protocol)

    def __len__(self) -> int:
        return len(self.by_protocol)

    def __repr__(self) -> str:
        return self.text()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What the JSON file holds."""

    @abstractmethod
    def text(self) -> str:
        """A screenful for each protocol."""

    @abstractmethod
    def document(self) -> Document: ...

    def json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, ensure_ascii=False) + "\n"

    def page(self) -> str:
        """One HTML page with all tables and figures."""
        return self.document().page()

    def write_tables(self, folder: str | Path) -> None:
        """Each table as CSV and LaTeX, each figure as PDF, and `report.tex`, which shows them all."""
        check_outputs(None, [Path(folder)])
        write_into(Path(folder), self._files(), self.inputs)

    def _files(self) -> Iterable[tuple[str, str | bytes]]:
        return self.document().files()
