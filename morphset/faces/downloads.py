"""Getting model files from their makers: from a web address, or out of a Python package."""

import bz2
import os
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

_INDEX_VARIABLES = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL")


def files_from(source: str) -> Iterator[bytes]:
    """The content of the file at an address, or of every file in a package such as "name==1.0"."""
    if "://" in source:
        yield _download(source)
    else:
        yield from _files_in_package(source)


def _download(url: str) -> bytes:
    # Not pooch.retrieve: it checks the hash of the packed file and keeps that file too, while the model folder holds
    # unpacked files. It also downloads over a file with another hash, where we stop and name it.
    import pooch

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "download")
        pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16)(url, str(file), None)
        data = file.read_bytes()
    return bz2.decompress(data) if url.endswith(".bz2") else data


def _files_in_package(requirement: str) -> Iterator[bytes]:
    """The package is read as an archive: it is not installed, and none of its code runs."""
    from unearth import PackageFinder

    mirrors = [os.environ[name] for name in _INDEX_VARIABLES if os.environ.get(name)]
    finder = PackageFinder(index_urls=mirrors, ignore_compatibility=True)
    print(f"Downloading {requirement}", file=sys.stderr)
    package = finder.find_best_match(requirement).best
    if package is None:
        raise FileNotFoundError("the package index does not offer it")
    with tempfile.TemporaryDirectory() as scratch:
        archive = finder.download(package.link, scratch)
        if archive.suffix == ".whl":
            with zipfile.ZipFile(archive) as wheel:
                for name in wheel.namelist():
                    yield wheel.read(name)
        else:
            with tarfile.open(archive) as tar:
                for member in tar:
                    if file := tar.extractfile(member):
                        yield file.read()
