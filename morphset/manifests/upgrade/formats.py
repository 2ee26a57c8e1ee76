"""The format in which a dataset is written again, when a command other than a build has changed it."""

from morphset.manifests.folder import FORMAT, Info


def as_written_now(info: Info) -> Info:
    """Format 3 only adds to format 2, whose records read with the new fields' defaults. Format 1 needs a build."""
    return info if info.format == 1 else info.model_copy(update={"format": FORMAT})
