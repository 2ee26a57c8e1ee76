import io
import tarfile

import pytest

from morphset.hosting.engine import unpack as unpacking
from morphset.hosting.engine.unpack import BadArchive, unpack
from tests.hosting.helpers import zipped


def tarred(*members):
    """Each member is (name, type, link target). Files hold the text "data"."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, kind, target in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            info.size = 4 if kind == tarfile.REGTYPE else 0
            archive.addfile(info, io.BytesIO(b"data"))
    return packed.getvalue()


def unpacked(content, tmp_path):
    (tmp_path / "upload").write_bytes(content)
    unpack(tmp_path / "upload", tmp_path / "entry", most_mb=1)
    return tmp_path / "entry"


def test_links_between_its_own_files_are_kept(tmp_path):
    members = [("lib/a.so.1", tarfile.REGTYPE, ""), ("lib/a.so", tarfile.SYMTYPE, "a.so.1")]
    folder = unpacked(tarred(*members, ("b.so", tarfile.LNKTYPE, "lib/a.so.1")), tmp_path)
    assert (folder / "lib/a.so").read_text() == "data"
    assert (folder / "b.so").read_text() == "data"


def test_a_zip_from_windows_gets_its_folders(tmp_path):
    assert (unpacked(zipped({"models\\net.bin": "x"}), tmp_path) / "models/net.bin").is_file()


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "..\\outside", "{tmp}/outside"])
def test_a_path_cannot_lead_out(name, tmp_path):
    with pytest.raises(BadArchive, match="leads out"):
        unpacked(zipped({name.format(tmp=tmp_path): "x"}), tmp_path)
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize(
    "members",
    [
        [("up", tarfile.SYMTYPE, "..")],
        [("up", tarfile.SYMTYPE, ".."), ("up/outside", tarfile.REGTYPE, "")],
        [("up", tarfile.SYMTYPE, ".."), ("up/outside", tarfile.SYMTYPE, "x")],
        [("a/here", tarfile.SYMTYPE, ".."), ("up", tarfile.SYMTYPE, "a/here/..")],
        [("copy", tarfile.LNKTYPE, "../upload")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_links_and_devices_cannot_reach_out(members, tmp_path):
    with pytest.raises((BadArchive, FileExistsError, KeyError)):
        unpacked(tarred(*members), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["entry", "upload"]


def test_a_bomb_is_stopped_at_the_limit(tmp_path):
    with pytest.raises(BadArchive, match="over the limit of 1 MB"):
        unpacked(zipped({"zeros": bytes(30 << 20)}), tmp_path)
    assert (tmp_path / "entry/zeros").stat().st_size <= 2 << 20


def test_the_number_of_files_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_FILES", 3)
    with pytest.raises(BadArchive, match="more than 3 files"):
        unpacked(zipped(dict.fromkeys("abcd", "")), tmp_path)
