"""Loading a deepface model so that many workers can do it at the same time."""

import os
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from filelock import FileLock

from morphset.faces.runtime import native_lock


@cache
def load_deepface_model(name: str) -> Any:
    """deepface keeps the model, and uses it in later calls. Only one process at a time may download its weights."""
    import onnxruntime
    from deepface import DeepFace
    from deepface.commons.folder_utils import get_deepface_home

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    weights = Path(get_deepface_home(), ".deepface", "weights")
    # Nothing can be downloaded into a read-only folder, so that needs no lock.
    download_lock = FileLock(weights / "morphset.lock") if os.access(weights, os.W_OK) else nullcontext()
    # deepface has no setting for threads, so it is handed our options when it asks onnxruntime for new ones.
    with download_lock, native_lock, patch.object(onnxruntime, "SessionOptions", lambda: options):
        return DeepFace.build_model(name)
