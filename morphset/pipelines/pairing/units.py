"""Sets of people who must share a split."""

from collections.abc import Mapping

from scipy.cluster.hierarchy import DisjointSet

from morphset.manifests.records import Split


class Units:
    """Partners are one unit, and so are the ids of one person. A unit may already be bound to a split."""

    def __init__(self, bound: Mapping[str, Split]) -> None:
        self._sets = DisjointSet(bound)
        self._bound: dict[str, Split | None] = dict(bound)

    def unit_of(self, name: str) -> str:
        """The id that stands for the whole unit."""
        self._sets.add(name)
        return self._sets[name]

    def split_of(self, name: str) -> Split | None:
        return self._bound.get(self.unit_of(name))

    def join(self, a: str, b: str) -> bool:
        """False, with nothing changed, if the two are bound to different splits."""
        first, second = self.split_of(a), self.split_of(b)
        if first and second and first != second:
            return False
        self._sets.merge(a, b)
        self._bound[self.unit_of(a)] = first or second
        return True
