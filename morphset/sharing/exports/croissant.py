"""A Croissant 1.0 description, with a table of the images' labels."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from morphset.manifests.folder import MANIFEST
from morphset.manifests.inputs.tables import to_csv
from morphset.sharing.exports.card import DESCRIPTION, limits_of, terms_of
from morphset.sharing.exports.contents import Contents
from morphset.support.files import sha256_file, write_atomic

_TABLE = "records.csv"
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jp2": "image/jp2"}
Node = dict[str, Any]


def write(contents: Contents, folder: Path) -> None:
    rows = [
        [contents.path_of(record), split, *contents.facts(record).values()]
        for split in contents.splits
        for record in contents.of_split(split)
    ]
    columns = ["file_name", "split", *contents.columns]
    write_atomic(folder / _TABLE, to_csv([columns, *rows]))
    description = {
        "@context": json.loads(Path(__file__).with_name("croissant_context.json").read_bytes()),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        **_about(contents),
        "distribution": _files(contents, folder),
        "recordSet": [_records(columns), _pictures(columns[1:])],
    }
    write_atomic(folder / "croissant.json", json.dumps(description, indent=1) + "\n")


def _about(contents: Contents) -> Node:
    info = contents.dataset.info
    about = info.recipe["about"]
    creator = contents.credits.creator or f"The makers of {about['name']}"
    # An export that is published nowhere is named by the hash of its dataset's manifest.
    url = contents.credits.url or f"urn:sha256:{info.files[MANIFEST]}"
    terms = terms_of(contents.dataset)
    withheld = ["An empty label, with alpha -1, is withheld."] if contents.disguise else []
    today = date.today()
    return {
        "name": about["name"],
        "description": DESCRIPTION,
        "creator": {"@type": "sc:Organization", "name": creator},
        "url": url,
        "datePublished": today.isoformat(),
        "citeAs": f"{creator} ({today.year}). {about['name']}. {url}",
        "license": terms["licence"],
        "version": "1.0.0",
        "rai:personalSensitiveInformation": f"Face images, which are biometric data. Consent: {terms['consent']}",
        "rai:dataCollection": f"Sources: {terms['sources']}",
        "rai:dataLimitations": " ".join([*limits_of(contents.images), *withheld]),
    }


def _files(contents: Contents, folder: Path) -> list[Node]:
    media_types = {_MEDIA_TYPES[Path(record.path).suffix] for record in contents.documents}
    table = {"contentUrl": _TABLE, "encodingFormat": "text/csv", "sha256": sha256_file(folder / _TABLE)}
    images = {"includes": "*/images/*", "encodingFormat": sorted(media_types, reverse=True)}
    return [_node("cr:FileObject", "table") | table, _node("cr:FileSet", "images") | images]


def _records(columns: list[str]) -> Node:
    fields = [
        _field(f"records/{name}", _type_of(name), {"fileObject": {"@id": "table"}, "extract": {"column": name}})
        for name in columns
    ]
    return _node("cr:RecordSet", "records") | {"key": {"@id": "records/file_name"}, "field": fields}


def _pictures(columns: list[str]) -> Node:
    """Each image, joined by its path to its row of the table."""

    def of_file(file_property: str) -> Node:
        return {"fileSet": {"@id": "images"}, "extract": {"fileProperty": file_property}}

    path = _field("pictures/file_name", "sc:Text", of_file("fullpath"))
    path["source"]["transform"] = {"regex": "^(.*)$"}  # without one, mlcroissant joins a path to text and finds no row
    path["references"] = {"field": {"@id": "records/file_name"}}
    image = _field("pictures/image", "sc:ImageObject", of_file("content"))
    joined = [_field(f"pictures/{name}", _type_of(name), {"field": {"@id": f"records/{name}"}}) for name in columns]
    return _node("cr:RecordSet", "pictures") | {"field": [path, image, *joined]}


def _type_of(column: str) -> str:
    return "sc:Float" if column == "alpha" else "sc:Text"


def _node(kind: str, name: str) -> Node:
    return {"@type": kind, "@id": name, "name": name}


def _field(name: str, data_type: str, source: Node) -> Node:
    return _node("cr:Field", name) | {"dataType": data_type, "source": source}
