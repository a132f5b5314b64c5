"""Losses, distances, and the gradients that Core ATen has."""

import pytest
import torch
import torch.nn.functional as F
from harness import assert_matches, run_error

aten = torch.ops.aten


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_losses(reduction):
    def losses(x, y, classes, weight):
        shared = {"reduction": reduction}
        return [
            F.l1_loss(x, y, **shared),
            F.mse_loss(x, y, **shared),
            [F.smooth_l1_loss(x, y, beta=beta, **shared) for beta in (0.0, 0.7)],
            F.huber_loss(x, y, delta=0.4, **shared),
            F.binary_cross_entropy(x.clamp(0, 1), y, y[0], **shared),
            F.binary_cross_entropy_with_logits(x, y, **shared),
            F.binary_cross_entropy_with_logits(x, y, y[0], pos_weight=y[1], **shared),
            F.nll_loss(x, classes, weight, ignore_index=1, **shared),
            F.cross_entropy(x[0, :, 0], classes[0, 0], **shared),
            F.cross_entropy(x, classes, weight, ignore_index=2, label_smoothing=0.2, **shared),
            F.cross_entropy(x, y, weight, label_smoothing=0.1, **shared),
        ]

    inputs = torch.randn(3, 4, 5), torch.rand(3, 4, 5), torch.randint(4, (3, 5)), torch.rand(4)
    assert_matches(losses, *inputs)


def test_a_class_out_of_range():
    x = torch.randn(2, 3)
    bad = [x, torch.tensor([0, 3])]
    assert "out of range" in run_error(F.cross_entropy, [x, torch.tensor([0, 1])], bad)


def test_distances():
    def distances(x, y, many):
        orders = 0, 0.5, 1, 2, 3, float("inf")
        return [
            [(torch.cdist(x, y, p), F.pdist(y, p)) for p in orders],
            torch.cdist(many, y),
            aten._cdist_forward(many, many[:200], 1.0, None),
            aten._pdist_forward(y[:1]),
            F.pairwise_distance(x, y[0], 3, keepdim=True),
            F.cosine_similarity(x, y[:3] * 0, -1),
            F.cosine_similarity(x, y[:1]),
        ]

    assert_matches(distances, torch.randn(2, 3, 6), torch.randn(5, 6), torch.randn(300, 6))


@pytest.mark.parametrize("mask", [[True, True, True], [True, False, False]])
def test_gradients(mask):
    def gradients(grad, x, weight, indices):
        channels = weight[:, 0].contiguous()
        _, *rows = aten.native_layer_norm(x, [6, 5], weight, weight, 1e-5)
        _, *groups = aten.native_group_norm(x, channels, channels, 3, 6, 5, 2, 1e-5)
        return [
            aten.native_layer_norm_backward(grad, x, [6, 5], *rows, weight, weight, mask),
            aten.native_group_norm_backward(grad, x, *groups, channels, 3, 6, 5, 2, mask),
            aten.embedding_dense_backward(grad, indices, 9, 2, mask[1]),
        ]

    inputs = torch.randn(3, 6, 5), torch.randn(3, 6, 5), torch.randn(6, 5)
    assert_matches(gradients, *inputs, torch.randint(7, (3, 6)))


def test_batch_norm_in_training():
    def norm(x, mean, variance):
        options = True, 0.3, 1e-5
        return [
            aten._native_batch_norm_legit_functional(x, None, None, mean, variance, *options),
            aten._native_batch_norm_legit(x, None, None, mean, variance, *options),
            mean + variance,
        ]

    assert_matches(norm, torch.randn(4, 3, 5), torch.randn(3), torch.rand(3))
