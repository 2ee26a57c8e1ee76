import pytest

from morphset.manifests.folder import AUDIT_FILES
from morphset.pipelines.build import publish
from morphset.support.files import write_atomic
from tests.custody.lab import Lab


@pytest.fixture(scope="module", autouse=True)
def empty_audits():
    """The audit would take most of the time of these small builds, and has tests of its own."""

    def write_empty_audit(dataset):
        for name in AUDIT_FILES:
            write_atomic(dataset.root / name, "")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(publish, "write_dataset_audit", write_empty_audit)
        yield


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    return tmp_path_factory.mktemp("custody")


@pytest.fixture
def first_build(originals):
    lab = Lab(originals)
    if not lab.root.exists():
        lab.build()
    return lab


@pytest.fixture
def lab(first_build, tmp_path):
    return first_build.copy_to(tmp_path)
