"""Gradients in the Python module. tests/conformance has those of each op."""

import numpy as np
import pytest
import torch

import taper

call = taper.ops.call


def leaf(*values):
    return taper.from_dlpack(np.array(values, np.float32)).requires_grad_()


def test_backward_adds_to_grad():
    x = leaf(1, 2)
    assert x.grad is None
    for _ in range(2):
        call("aten::dot", x, x).backward()
    assert x.grad.tolist() == [4, 8]
    x.grad = None
    call("aten::mul.Tensor", x, x).backward(np.array([1, 10], np.float32))
    assert x.grad.tolist() == [2, 40]


def test_grad_gives_higher_derivatives():
    x, unused = leaf(2), leaf(1)
    (slope,) = taper.autograd.grad(call("aten::pow", x, 3), x, create_graph=True)
    curvature, nothing = taper.autograd.grad(slope, [x, unused], allow_unused=True)
    assert (slope.item(), curvature.item(), nothing, x.grad) == (12, 12, None, None)


def test_no_grad_lets_a_leaf_be_updated():
    x = leaf(1)
    with pytest.raises(taper.Error, match="leaf"):
        call("aten::add_.Scalar", x, 1)
    with pytest.raises(KeyError), taper.no_grad():
        assert not call("aten::neg", call("aten::add_.Scalar", x, 1)).requires_grad
        with taper.enable_grad():
            assert call("aten::neg", x).requires_grad
        raise KeyError
    assert taper.is_grad_enabled()
    assert x.item() == 2


def test_exporting_leaves_the_graph_usable():
    x = leaf(0, 0)
    y = call("aten::exp", x)
    y.retain_grad()
    assert torch.from_dlpack(y).tolist() == y.numpy().tolist() == [1, 1]
    call("aten::sum", y).backward()
    assert x.grad.tolist() == y.grad.tolist() == [1, 1]
    assert x.is_leaf and not y.is_leaf and not y.detach().requires_grad


def test_misuse_is_refused():
    x = leaf(1, 2)
    with pytest.raises(taper.Error, match="scalar"):
        call("aten::neg", x).backward()
    with pytest.raises(taper.Error, match="requires grad"):
        call("aten::sum", x.detach()).backward()
    with pytest.raises(taper.Error):
        taper.from_dlpack(np.arange(2)).requires_grad = True
    with pytest.raises(taper.Error):
        taper.autograd.grad([None], [None])
    with pytest.raises(ValueError, match="shape"):
        x.grad = np.zeros(3, np.float32)
