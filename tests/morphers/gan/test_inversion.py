"""The two things that make inversion quick: the draft, and the predicted start."""

import numpy as np
import pytest

from tests.helpers import face

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def network():
    from morphset.morphers.gan.mobile_stylegan import default_generator

    return default_generator()


def latent_of(network, style):
    from morphset.morphers.gan.generator import constant

    return constant(style).expand(network.slots, -1).clone()


def test_the_draft_is_close_to_the_preview_and_so_is_its_gradient(network):
    from morphset.morphers.gan.inversion import FACE
    from morphset.morphers.gan.people import random_style

    latent = latent_of(network, random_style(network, np.random.default_rng(0))).requires_grad_()
    inner = (..., slice(16, -16), slice(16, -16))  # a window's rim lacks its neighbours
    preview, draft = network.preview(latent, FACE)[inner], network.draft(latent, FACE)[inner]
    assert (preview - draft).abs().mean() * 127.5 < 4
    exact, rough = (torch.autograd.grad(image.square().sum(), latent)[0].flatten() for image in (preview, draft))
    assert torch.cosine_similarity(exact, rough, dim=0) > 0.98


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_predicted_start_is_more_like_the_person_than_the_mean_face(network, number):
    from morphset.morphers.gan.generator import centre_and_spread
    from morphset.morphers.gan.inversion import FACE
    from morphset.morphers.gan.losses import feature_distance
    from morphset.morphers.gan.start import features_of, predict_style
    from morphset.morphers.gan.target import Target

    whole = Target.of(face(number))
    target = whole.within(FACE)

    def error(style):
        image = network.draft(latent_of(network, style), FACE)
        return feature_distance(image, target.features, target.weight)

    mean_face = centre_and_spread(network)[0].cpu()
    assert error(predict_style(features_of(whole, target))) < 0.9 * error(mean_face)
