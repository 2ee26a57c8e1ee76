"""Archives as people really pack them."""

import codecs
import struct
import unicodedata
import zlib

import pytest

from morphset.hosting.engine.archives import entry_folder
from morphset.hosting.engine.trial_run import EntryRejected
from tests.hosting.helpers import outcome_of, zipped

DOS, UNIX = 0, 3
SIZES_FOLLOW = 0x8


def zip_written_by(system, flags, members):
    """Byte by byte, since zipfile writes names and sizes in its own way. A member is (name, content, attributes)."""
    body = directory = b""
    for name, content, attributes in members:
        packed = zlib.compress(content, wbits=-15)
        sizes = struct.pack("<III", zlib.crc32(content), len(packed), len(content))
        common = struct.pack("<HHHHH", 20, flags, 8, 0, 0x5A21)
        lengths = struct.pack("<HH", len(name), 0)
        directory += b"PK\1\2" + bytes([20, system]) + common + sizes + lengths
        directory += struct.pack("<HHHII", 0, 0, 0, attributes, len(body)) + name
        if flags & SIZES_FOLLOW:
            body += b"PK\3\4" + common + bytes(12) + lengths + name + packed + b"PK\7\x08" + sizes
        else:
            body += b"PK\3\4" + common + sizes + lengths + name + packed
    ending = struct.pack("<HHHHIIH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + ending


SCRIPT = '#!/bin/bash\nweights=("$(cat modèle.txt)")\n[[ -n ${weights[0]} ]] && wc -c < "$1"\n'


def test_an_archive_from_finder_runs(smad):
    """Finder writes decomposed UTF-8 names without the flag for them, and a twin of each file under __MACOSX."""
    files = {
        "My entry/": b"",
        "My entry/.DS_Store": b"\0",
        "My entry/run": SCRIPT.encode(),
        "My entry/modèle.txt": b"1",
    }
    files |= {"__MACOSX/My entry/._run": b"\0\5\x16\7", "__MACOSX/._My entry": b"\0\5\x16\7"}
    members = [
        (unicodedata.normalize("NFD", name).encode(), content, (0o40755 if name[-1] == "/" else 0o100644) << 16)
        for name, content in files.items()
    ]
    assert outcome_of(zip_written_by(UNIX, SIZES_FOLLOW, members), smad).totals.failures.total == 0


@pytest.mark.parametrize("name", ["run", "run.sh"])
def test_an_archive_from_explorer_runs(smad, name):
    """Explorer writes names in the DOS code page and no permissions. Notepad adds its line ends and its mark."""
    script = codecs.BOM_UTF8 + SCRIPT.replace("\n", "\r\n").encode()
    files = {f"entry/entry/{name}": script, "entry/entry/modèle.txt": b"1", "entry/desktop.ini": b""}
    members = [(path.encode("cp850"), content, 0x20) for path, content in files.items()]
    assert outcome_of(zip_written_by(DOS, 0, members), smad).totals.failures.total == 0


def folder_in(files, tmp_path):
    (tmp_path / "upload").write_bytes(zipped(dict.fromkeys(files, "")))
    return entry_folder(tmp_path / "upload", 1).relative_to(tmp_path / "unpacked").as_posix()


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        (["README.md", "entry/run"], "entry"),
        (["entry/entry/detector.py"], "entry/entry"),
        (["run.py", "tools/run.sh"], "."),
        (["bin/validate_morph"], "."),
        (["docs/paper.pdf", "code/lib/libfrvt_morph_lab_001.so"], "code"),
    ],
)
def test_the_entry_is_found_wherever_packing_has_put_it(files, folder, tmp_path):
    assert folder_in(files, tmp_path) == folder


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["entry/run.py.txt", "README.md", "__MACOSX/._entry"], r"It holds README.md, entry/run.py.txt\.$"),
        (["old/run", "new/run"], "several entries, in new, old"),
        ([], "It holds no file"),
    ],
)
def test_a_rejection_says_what_the_archive_holds(files, message, tmp_path):
    with pytest.raises(EntryRejected, match=message):
        folder_in(files, tmp_path)
