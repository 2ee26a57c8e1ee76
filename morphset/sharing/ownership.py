"""Which paths belong to a dataset or a release, so that no command's output replaces them."""

from pathlib import Path

from morphset.manifests.folder import OWNED, read_info
from morphset.sets.release import is_key, is_release
from morphset.support.errors import MorphsetError


def refuse_if_owned(output: Path) -> None:
    # A write replaces a link and not its target, but a user who names a link may mean either.
    for path in (output.resolve(), output.absolute().parent.resolve() / output.name):
        for folder in path.parents:
            if is_release(folder):
                raise MorphsetError(f"{output} lies inside the sealed release {folder}; name a place outside it.")
            if path.relative_to(folder).parts[0].casefold() in OWNED and read_info(folder):
                raise MorphsetError(f"{output} is part of the dataset {folder}; name a new file.")
    if is_key(output):
        raise MorphsetError(f"{output} is the key of a sealed release; name a new file.")
