import json
import multiprocessing
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import morphset
from morphset.faces.matchers import BUILT_IN, embed_image
from morphset.faces.models import model_folder
from morphset.faces.runtime import native_lock, native_logs_muted
from tests.helpers import face, photo

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def in_forked_child(work, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work, arguments).get(timeout=120)


def mesh_and_embeddings(path):
    opened = morphset.Face.open(path)
    embeddings = embed_image(morphset.portrait(opened), BUILT_IN)
    return np.concatenate([opened.landmarks.mesh.ravel(), *embeddings.values()])


def lock_is_free():
    return native_lock.acquire(timeout=5)


@needs_fork
def test_a_forked_child_finds_the_face_that_its_parent_found():
    in_parent = mesh_and_embeddings(photo(1))
    assert np.array_equal(in_forked_child(mesh_and_embeddings, photo(1)), in_parent)


@needs_fork
def test_a_fork_while_another_thread_uses_a_model_leaves_no_lock_held():
    holding = threading.Event()

    def use_a_model():
        with native_logs_muted():
            holding.set()
            threading.Event().wait(0.3)

    threading.Thread(target=use_a_model).start()
    holding.wait()
    assert in_forked_child(lock_is_free)


def test_models_load_from_a_folder_whose_name_is_not_ascii(tmp_path):
    (tmp_path / "Jos\u00e9 \u5c71\u7530").symlink_to(model_folder())
    environment = os.environ | {"MORPHSET_MODELS": str(tmp_path / "Jos\u00e9 \u5c71\u7530")}
    code = f"import morphset; print(morphset.Face.open({str(photo(1))!r}).landmarks.points68.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert json.loads(printed) == face(1).landmarks.points68.tolist()
