from types import SimpleNamespace

import numpy as np
import pytest

import morphset
from morphset.morphers.gan.devices import VARIABLE, bounded_workers, choose_device, find_device, torch_threads

torch = pytest.importorskip("torch")


@pytest.fixture
def two_gpus(monkeypatch):
    """Only what PyTorch reports is faked: the first has 80 GiB, and the second 6."""
    monkeypatch.setenv(VARIABLE, "auto")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda gpu: SimpleNamespace(total_memory=(6 if gpu.index else 80) << 30)
    )


@pytest.mark.parametrize(
    ("name", "device", "workers"), [(None, "cuda", 4), ("CUDA:1", "cuda:1", 3), ("cpu", "cpu", 64)]
)
def test_the_chosen_device_bounds_the_workers(two_gpus, name, device, workers):
    choose_device(name)
    assert str(find_device()) == device
    assert bounded_workers(64) == workers


@pytest.mark.parametrize(("name", "message"), [("cuda:2", "sees 2 CUDA GPUs"), ("gpu", "unknown device")])
def test_a_device_that_is_not_there_is_refused(two_gpus, name, message):
    with pytest.raises(morphset.MorphsetError, match=message):
        find_device(name)


def test_the_gan_neither_changes_nor_depends_on_the_callers_threads():
    from morphset.morphers.gan.generator import constant
    from morphset.morphers.gan.mobile_stylegan import default_generator

    images = []
    for count in (1, 3):
        with torch_threads(count):
            style = default_generator().styles(constant(np.ones((1, 512))))
            images.append(default_generator().draw(style.expand(23, -1), np.random.default_rng(0)))
            assert torch.get_num_threads() == count
    assert np.array_equal(*images)
