"""Material for a report that can be shared."""

from collections import Counter
from dataclasses import replace

from morphset.evaluation.audit.demographics import traits_in, values_of
from morphset.evaluation.audit.material import ALL_MORPHS, Material
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, Subject

_COMMON = 5
"""A value that fewer people have could name one of them."""


def anonymised(material: Material) -> Material:
    """Without rare values of further columns, and without a foreign set's folder names, which may be people's."""
    holders = Counter(
        (name, value.casefold())
        for subject in material.people
        for name in _columns_of(subject)
        for value in values_of(subject, name)
    )
    ids = {subject.id for subject in material.people}

    def blurred_cell(name: str, cell: str) -> str:
        if name in CORE_ATTRIBUTES:
            return cell
        common = [holders[name, value.casefold()] >= _COMMON and value not in ids for value in traits_in(cell)]
        return ";".join(value if keep else "rare" for value, keep in zip(traits_in(cell), common, strict=True))

    def blurred_cells(cells: dict[str, str]) -> dict[str, str]:
        return {name: blurred_cell(name, cell) for name, cell in cells.items()}

    def blurred(subject: Subject) -> Subject:
        photos = [replace(photo, attributes=blurred_cells(photo.attributes)) for photo in subject.photos]
        return replace(subject, attributes=blurred_cells(subject.attributes), photos=photos)

    people = [blurred(subject) for subject in material.people]
    left_out = {how: list(map(blurred, lost)) for how, lost in material.left_out.items()}
    material = replace(material, people=people, left_out=left_out, reading=[])
    return material if material.dataset else _without_folder_names(material)


def _columns_of(subject: Subject) -> set[str]:
    return set(subject.attributes).union(*(photo.attributes for photo in subject.photos))


def _without_folder_names(material: Material) -> Material:
    subsets = [
        subset if subset.name == ALL_MORPHS else replace(subset, name=f"subset {number}")
        for number, subset in enumerate(material.subsets, 1)
    ]
    methods = sorted({item.factors["method"] for item in material.items if item.factors})
    numbered = {method: {"method": f"method {number}"} for number, method in enumerate(methods, 1)}
    items = [
        replace(item, factors=numbered[item.factors["method"]]) if item.factors else item for item in material.items
    ]
    return replace(material, title="a set of faces", subsets=subsets, items=items)
