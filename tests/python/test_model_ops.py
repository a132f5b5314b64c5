"""Ops that particular architectures need, and that PyTorch's samples miss or cannot reach."""

import pytest
import torch
import torch.nn.functional as F
import torchvision
from comparing import IGNORE_DEPRECATION, assert_calls, assert_same, exported, loaded

import taper

aten = torch.ops.aten
pytestmark = IGNORE_DEPRECATION


def assert_exported(function, *inputs, **options):
    assert_calls(exported(function, *inputs, **options), function, inputs)


def ends(*offsets):
    return torch.tensor(offsets, dtype=torch.int32)


@pytest.mark.parametrize(
    ("left", "right", "offsets"),
    [
        ((12, 8), (3, 8, 4), ends(5, 5, 12)),
        ((3, 4, 8), (8, 12), ends(4, 4, 12)),
        ((4, 12), (12, 8), ends(4, 4, 12)),
        ((3, 4, 8), (3, 8, 4), None),
    ],
)
def test_grouped_products(left, right, offsets):
    arguments = torch.randn(left), torch.randn(right), offsets
    assert_same(taper.ops.call("aten::_grouped_mm", *arguments), aten._grouped_mm(*arguments))


@pytest.mark.parametrize("offsets", [ends(3, 2), ends(-1, 4), ends(2, 5)])
def test_groups_must_lie_in_order_within_the_rows(offsets):
    with pytest.raises(taper.Error, match="offsets that rise from 0 to at most 4"):
        taper.ops.call("aten::_grouped_mm", torch.ones(4, 4), torch.ones(2, 4, 4), offsets)


def test_experts_follow_each_calls_routing():
    from transformers.integrations import moe  # noqa: F401 (it registers the op)

    weight = torch.randn(4, 6, 8)

    def experts(x):
        chosen, order = x[:, :4].argmax(1).sort(stable=True)
        offsets = chosen.float().histc(4, 0, 3).cumsum(0, dtype=torch.int32)
        return torch.ops.transformers.grouped_mm_fallback(x[order], weight.mT, offsets)

    model = exported(experts, torch.randn(5, 8))
    assert_calls(model, experts, *[(torch.randn(5, 8),) for _ in range(3)])


@pytest.mark.parametrize("use_mask", [False, True])
def test_deformable_convolution(use_mask):
    def convolve(x, offset, weight, bias, mask):
        extras = {"bias": bias, "mask": mask} if use_mask else {}
        return torchvision.ops.deform_conv2d(
            x, offset, weight, stride=(2, 1), padding=(1, 0), dilation=(1, 2), **extras
        )

    inputs = torch.randn(2, 6, 7, 6), torch.randn(2, 36, 4, 4) * 2, torch.randn(4, 3, 3, 2)
    assert_exported(convolve, *inputs, torch.randn(4), torch.rand(2, 18, 4, 4))


@pytest.mark.parametrize(
    ("name", "extra"), [("ps_roi_pool", ()), ("ps_roi_align", (-1,)), ("ps_roi_align", (2,))]
)
@pytest.mark.parametrize("count", [0, 4])
def test_position_sensitive_pooling(name, extra, count):
    rois = [[0, 1, 1, 13, 9], [1, -5, -3, 40, 30], [1, 4.2, 5, 4.9, 7], [0, 50, 50, 60, 60]]
    arguments = torch.randn(2, 12, 9, 11), torch.tensor(rois)[:count], 0.5, 2, 3, *extra
    expected = getattr(torch.ops.torchvision, name)(*arguments)
    assert_same(taper.ops.call(f"torchvision::{name}", *arguments), expected)


@pytest.mark.parametrize("decompose", [False, True])
def test_fake_quantization(decompose):
    def rounded(x, scales, zeros):
        return (
            torch.fake_quantize_per_tensor_affine(x, 0.1, 3, -8, 7),
            torch.fake_quantize_per_channel_affine(x, scales, zeros, 1, 0, 15),
            torch.fake_quantize_per_channel_affine(x, scales, zeros + 0.4, 1, 0, 15),
        )

    inputs = torch.randn(9, 3), torch.tensor([0.1, 0.25, 2]), ends(0, 8, 3)
    assert_exported(rounded, *inputs, decompose=decompose)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_functions_of_distributions_over_their_whole_range(dtype):
    x = torch.tensor([-300.5, -40, -3, -2.5, -1e-8, -0.0, 0, 1e-20, 0.3, 1, 2, 7.5, 80, 1e8])
    p = torch.tensor([0, 1e-37, 1e-11, 1e-9, 0.01, 0.5, 0.7, 1 - 1e-7, 1, 2])
    for name, values in [
        *[(name, x) for name in ("lgamma", "digamma", "special_log_ndtr", "special_entr")],
        ("i0", x[1:-1]),
        ("special_ndtri", p),
    ]:
        values = values.to(dtype)
        assert_same(taper.ops.call(f"aten::{name}", values), getattr(aten, name)(values))


@pytest.mark.parametrize("decompose", [False, True])
def test_layers(decompose):
    class Layers(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.embedding = torch.nn.Embedding(9, 4, max_norm=1.5)
            self.bilinear = torch.nn.Bilinear(4, 4, 3)

        def forward(self, ids):
            x = self.embedding(ids)
            return F.rrelu(self.bilinear(x, x.flip(0)))

    layers = Layers().requires_grad_(False)
    assert_exported(layers, torch.tensor([[1, 7, 1], [0, 8, 2]]), decompose=decompose)


def test_rearranging():
    def rearranged(x):
        return (
            [x.t().contiguous().fill_diagonal_(7, wrap) for wrap in (False, True)],
            x.expand(2, 2, 7)[..., :2].clone().fill_diagonal_(7),
            torch.nn.utils.rnn.pad_sequence([x.t(), x.t()[:3]], padding_value=5),
            torch.nn.utils.rnn.pad_sequence([x[0, :2], x[1]], True, padding_side="left"),
            x[torch.tril_indices(2, 7, 1).unbind()],
            torch.nonzero_static(x > 0, size=12),
            x.clone().swapaxes_(0, 1),
            x * torch.tensor(x.shape[1]),
        )

    assert_exported(rearranged, torch.randn(2, 7))


def test_sizes_and_bounds_from_tensors():
    def sized(x):
        shape = torch._shape_as_tensor(x)
        flat = torch._reshape_from_tensor(x, shape.flip(0))
        return flat, torch.linspace(0.5, x.size(1) - 0.5, 4), torch._dim_arange(x, 1)

    traced = torch.jit.trace(sized, torch.randn(2, 3))
    assert_calls(loaded(traced.save), sized, (torch.randn(2, 3),), (torch.randn(4, 5),))


def test_viewing_bytes_as_another_width():
    def reinterpreted(x):
        narrow = (x + 1).view(torch.uint8)
        return narrow + 0, narrow[:, 8:].view(torch.int64) + 0

    assert_exported(reinterpreted, torch.randn(3, 4))
    with pytest.raises(taper.Error, match="start and end at whole elements of float64"):
        taper.ops.call("aten::view.dtype", torch.ones(2, 3), torch.float64)


def test_frexp_at_the_ends_of_the_range():
    x = torch.tensor([5e-324, 1 - 2**-53, 1, -3, 1.7e308, 0, torch.inf], dtype=torch.float64)
    assert_same(taper.ops.call("aten::frexp.Tensor", x), x.frexp(), rtol=0, atol=0)


def test_einsum_of_one_operand_widens_integers():
    x = torch.full((2, 3), 200, dtype=torch.uint8)
    assert_same(taper.ops.call("aten::einsum", "ij->i", [x]), torch.einsum("ij->i", x))


def test_assertion_without_a_message():
    def checked(x):
        torch._assert_async(aten._is_all_true(x > 0))
        return x.log()

    model = exported(checked, torch.ones(3))
    assert_calls(model, checked, (torch.ones(3),))
    with pytest.raises(taper.Error, match="an assertion of the model failed"):
        model(-torch.ones(3))
