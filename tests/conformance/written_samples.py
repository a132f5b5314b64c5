"""Samples for the overloads that none of PyTorch's reaches. They are OpInfos like its own."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torchvision  # noqa: F401 (it registers its ops)
from calls import Call, StandIn
from torch import nn
from torch._ops import OpOverload
from torch.testing import make_tensor
from torch.testing._internal.common_dtype import _dispatch_dtypes
from torch.testing._internal.opinfo.core import OpInfo, SampleInput

aten = torch.ops.aten
vision = torch.ops.torchvision

Make = Callable[..., torch.Tensor]
Samples = Iterator[SampleInput]
Writer = Callable[[Make], Samples]

FLOAT = (torch.float32,)
ANY = (torch.float32, torch.int64, torch.bool)
SHAPES = ((), (0,), (5,), (2, 0, 3), (3, 4), (2, 3, 4))
BOTH = (False, True)

WRITTEN: list[OpInfo] = []


def samples_for(
    *targets: Callable[..., Any], dtypes: tuple[torch.dtype, ...] = FLOAT
) -> Callable[[Writer], Writer]:
    """An overload gives its `Call`, because PyTorch's dispatcher does not see all of them."""

    def add(writer: Writer, target: Callable[..., Any]) -> None:
        def sample_inputs(_: OpInfo, device: str, dtype: torch.dtype, __: bool) -> Samples:
            return writer(functools.partial(make_tensor, device=device, dtype=dtype))

        def op(*args: Any, **kwargs: Any) -> Any:
            is_overload = isinstance(target, OpOverload | StandIn)
            return Call(target, args, kwargs) if is_overload else target(*args, **kwargs)

        name = f"written.{target.__name__.removesuffix('.default')}"
        kinds = _dispatch_dtypes(dtypes)
        WRITTEN.append(OpInfo(name, op=op, dtypes=kinds, sample_inputs_func=sample_inputs))

    def register(writer: Writer) -> Writer:
        for target in targets:
            add(writer, target)
        return writer

    return register


@samples_for(
    aten._shape_as_tensor.default,
    aten._unique.default,
    aten.as_tensor.default,
    aten.conj.default,
    aten.norm.Scalar,
    aten.sym_is_contiguous.default,
    aten.sym_numel.default,
    aten.to.prim_other,
    aten.where.default,
    dtypes=ANY,
)
def tensors(make: Make) -> Samples:
    for shape in SHAPES:
        yield SampleInput(make(shape))
    yield SampleInput(make(4, 5)[1:, 2:])


@samples_for(aten.sym_storage_offset.default, dtypes=ANY)
def slices(make: Make) -> Samples:
    """None is empty: taper does not let an offset lead beyond the storage, and PyTorch does."""
    whole = make(4, 5)
    return map(SampleInput, (whole, whole[2], whole[1:, 2:], whole[3, 4]))


@samples_for(aten._neg_view.default)
def floats(make: Make) -> Samples:
    return tensors(make)


@samples_for(aten._dim_arange.default, aten.sym_size.int, aten.sym_stride.int, dtypes=ANY)
def dimensions(make: Make) -> Samples:
    for shape, dim in itertools.product(SHAPES, (0, -1, 2)):
        yield SampleInput(make(shape), dim)


@samples_for(aten.to.prim_dtype, aten.view.dtype, dtypes=ANY)
def conversions(make: Make) -> Samples:
    for shape, dtype in itertools.product(SHAPES, (torch.int32, torch.int64, torch.uint8)):
        yield SampleInput(make(shape, low=0), dtype)


@samples_for(aten.to.prim_Device, dtypes=ANY)
def moves(make: Make) -> Samples:
    for dtype, copy in itertools.product((None, torch.float64), BOTH):
        yield SampleInput(make(3, 4), torch.device("cpu"), dtype, False, copy)


@samples_for(aten.copy.default, aten.fill.Tensor, aten.to.other, dtypes=ANY)
def pairs(make: Make) -> Samples:
    for shape, other, dtype in itertools.product(SHAPES, ((), (4,), (3, 1)), ANY):
        yield SampleInput(make(shape), make(other, dtype=dtype))


@samples_for(aten.atan2.out, dtypes=ANY)
def angles(make: Make) -> Samples:
    for shape, dtype in itertools.product(SHAPES, (torch.float32, torch.int64)):
        yield SampleInput(make(shape), make(shape[-1:]), out=make(shape, dtype=dtype))


@samples_for(aten.clip.default, dtypes=ANY)
def bounds(make: Make) -> Samples:
    for shape, low, high in itertools.product(SHAPES, (None, -2, 0.5), (None, 0, 3)):
        yield SampleInput(make(shape), low, high)


@samples_for(aten.isin.Tensor_Scalar, dtypes=ANY)
def elements(make: Make) -> Samples:
    for shape, number, invert in itertools.product(SHAPES, (1, 2.0, 2.5), BOTH):
        yield SampleInput(
            make(shape, low=0, high=4).long().to(make(()).dtype), number, invert=invert
        )


@samples_for(aten.isin.Scalar_Tensor, dtypes=ANY)
def test_elements(make: Make) -> Samples:
    for each in elements(make):
        yield SampleInput(*each.args, each.input, **each.kwargs)


@samples_for(aten.meshgrid.default, dtypes=ANY)
def axes(make: Make) -> Samples:
    for shapes in ([(3,)], [(), (2,)], [(2,), (0,)], [(2,), (3,), (4,)], [(2, 2)], []):
        yield SampleInput([make(shape) for shape in shapes])


@samples_for(aten.moveaxis.int, dtypes=ANY)
def moved_axes(make: Make) -> Samples:
    for shape, source, target in itertools.product(SHAPES, (0, -1, 2), (0, 1, -1)):
        yield SampleInput(make(shape), source, target)


@samples_for(aten._index_put_impl_.default, dtypes=ANY)
def writes(make: Make) -> Samples:
    rows, mask = torch.tensor([2, 0, -2]), torch.tensor([True, False, True, True])
    for accumulate, (indices, shape) in itertools.product(
        BOTH, [([rows], (3, 4)), ([None, mask], (3,)), ([rows, rows], ()), ([rows + 2], (4,))]
    ):
        yield SampleInput(make(3, 4), indices, make(shape), accumulate)


@samples_for(aten._assert_async.msg, dtypes=ANY)
def conditions(make: Make) -> Samples:
    for shape, value in itertools.product(((), (1, 1), (0,), (2,)), (0, 1)):
        yield SampleInput(make(shape).fill_(value), "it does not hold")


@samples_for(aten._assert_async.default, dtypes=ANY)
def bare_conditions(make: Make) -> Samples:
    return (SampleInput(each.input) for each in conditions(make))


@samples_for(aten._is_all_true.default, aten._is_any_true.default, dtypes=(torch.bool,))
def flags(make: Make) -> Samples:
    return itertools.chain(tensors(make), bare_conditions(make))


@samples_for(aten.promote_types.default)
def dtype_pairs(_: Make) -> Samples:
    dtypes = (*ANY, torch.uint8, torch.int8, torch.float16, torch.bfloat16, torch.complex64)
    return itertools.starmap(SampleInput, itertools.product(dtypes, repeat=2))


def reshape_from_tensor(source: torch.Tensor, shape: list[int]) -> Call:
    return Call(aten._reshape_from_tensor.default, (source, torch.tensor(shape)), {})


@samples_for(reshape_from_tensor, dtypes=ANY)
def new_shapes(make: Make) -> Samples:
    return (SampleInput(make(3, 4), shape) for shape in ([12], [2, -1, 3], [5, 2]))


@samples_for(aten.fill_diagonal_.default, dtypes=ANY)
def diagonals(make: Make) -> Samples:
    for shape, wrap in itertools.product((*SHAPES, (0, 0), (8, 3), (3, 3, 3)), BOTH):
        yield SampleInput(make(shape), 7, wrap)


@samples_for(aten.native_channel_shuffle.default, dtypes=ANY)
def channel_groups(make: Make) -> Samples:
    for shape, groups in itertools.product(((2, 6, 3), (1, 6, 2, 2)), (1, 2, 3, 4)):
        yield SampleInput(make(shape), groups)


@samples_for(aten.pad_sequence.default, dtypes=ANY)
def ragged_sequences(make: Make) -> Samples:
    for lengths, features, batch_first, side in itertools.product(
        ([], [2], [1, 3, 0]), ((), (2,)), BOTH, ("left", "right", "both")
    ):
        yield SampleInput([make(each, *features) for each in lengths], batch_first, 1.0, side)


@samples_for(
    aten.fake_quantize_per_tensor_affine.default,
    aten.fake_quantize_per_tensor_affine_cachemask.default,
)
def quantizations(make: Make) -> Samples:
    for shape, (zero, *limits) in itertools.product(
        SHAPES, ((0, -128, 127), (3, 0, 15), (0, 5, 1))
    ):
        yield SampleInput(make(shape), 0.3, zero, *limits)


@samples_for(aten.fake_quantize_per_tensor_affine.tensor_qparams)
def tensor_quantizations(make: Make) -> Samples:
    for each in quantizations(make):
        scale, zero, *limits = each.args
        yield SampleInput(each.input, torch.tensor([scale]), torch.tensor([zero]).int(), *limits)


@samples_for(
    aten.fake_quantize_per_channel_affine.default,
    aten.fake_quantize_per_channel_affine_cachemask.default,
)
def channel_quantizations(make: Make) -> Samples:
    for shape, axis in itertools.product(((3,), (3, 3), (3, 4, 2)), (0, 1)):
        scales, zeros = make(3, low=0.1, high=1), torch.randint(8, (3,)).int()
        yield SampleInput(make(shape), scales, zeros, axis, 0, 15)


@samples_for(aten._assert_tensor_metadata.default, dtypes=ANY)
def metadata(make: Make) -> Samples:
    for size, dtype in itertools.product((None, [3, 4], [4, 3], [3]), (None, *ANY)):
        yield SampleInput(make(3, 4), size, None, dtype)


@samples_for(aten.norm.ScalarOpt_dtype)
def whole_norms(make: Make) -> Samples:
    for shape, order in itertools.product(SHAPES, (None, 0, 1, 2.5, -1, torch.inf)):
        yield SampleInput(make(shape), order, dtype=torch.float64)


@samples_for(aten.norm.ScalarOpt_dim_dtype)
def partial_norms(make: Make) -> Samples:
    for each, dims, keepdim in itertools.product(whole_norms(make), ([-1], [0, 1]), BOTH):
        yield SampleInput(each.input, *each.args, dims, keepdim, **each.kwargs)


@samples_for(aten.frobenius_norm.dim)
def matrix_norms(make: Make) -> Samples:
    for shape, dims, keepdim in itertools.product(SHAPES, ([0], [-1, 0], [0, 1, 2], [0, 0]), BOTH):
        yield SampleInput(make(shape), dims, keepdim)


@samples_for(aten._weight_norm.default)
def weights(make: Make) -> Samples:
    for shape, dim in [
        ((5,), 0),
        ((3, 4), 0),
        ((3, 4), 1),
        *(((2, 3, 4), d) for d in range(-1, 3)),
    ]:
        direction = make(shape)
        yield SampleInput(direction, make(torch.norm_except_dim(direction, 2, dim).shape), dim)


@samples_for(aten.norm_except_dim.default)
def weight_norms(make: Make) -> Samples:
    for each, order in itertools.product(weights(make), (1, 2, 3)):
        yield SampleInput(each.input, order, each.args[1])


@samples_for(aten._batch_norm_no_update.default, aten._native_batch_norm_legit_no_training.default)
def batches(make: Make) -> Samples:
    for shape, is_affine in itertools.product(((2, 3), (2, 3, 5), (1, 3, 4, 2), (0, 3, 2)), BOTH):
        weight, bias = (make(3), make(3)) if is_affine else (None, None)
        yield SampleInput(make(shape), weight, bias, make(3), make(3, low=0.5), 0.1, 1e-5)


@samples_for(aten._native_batch_norm_legit_functional.default)
def training_batches(make: Make) -> Samples:
    for each, training in itertools.product(batches(make), BOTH):
        yield SampleInput(each.input, *each.args[:4], training, *each.args[4:])


@samples_for(aten.igamma.default, aten.igammac.default)
def gamma_shares(make: Make) -> Samples:
    """Nearly all of PyTorch's samples have a negative order, where there is no gradient."""
    for shape, high in itertools.product(SHAPES, (1, 9, 40)):
        yield SampleInput(make(shape, low=0.1, high=high), make(shape, low=0.1, high=high))


def window_samples(*parameters: Any) -> Samples:
    for length, dtype in itertools.product(
        (-1, 0, 1, 2, 7, 400), (None, torch.float64, torch.long)
    ):
        yield SampleInput(length, *parameters, dtype=dtype)


@samples_for(
    aten.bartlett_window.default,
    aten.blackman_window.default,
    aten.hamming_window.default,
    aten.hann_window.default,
    aten.kaiser_window.default,
)
def windows(_: Make) -> Samples:
    return window_samples()


@samples_for(
    aten.bartlett_window.periodic,
    aten.blackman_window.periodic,
    aten.hamming_window.periodic,
    aten.hann_window.periodic,
    aten.kaiser_window.periodic,
)
def periodic_windows(_: Make) -> Samples:
    return itertools.chain(window_samples(False), window_samples(True))


@samples_for(aten.hamming_window.periodic_alpha, aten.kaiser_window.beta)
def raised_windows(_: Make) -> Samples:
    return window_samples(False, 0.6)


@samples_for(aten.hamming_window.periodic_alpha_beta)
def shaped_windows(_: Make) -> Samples:
    return window_samples(True, 0.6, 0.3)


@samples_for(aten.fft_fftfreq.default, aten.fft_rfftfreq.default)
def frequencies(_: Make) -> Samples:
    every = itertools.chain(window_samples(), window_samples(0.25))
    # PyTorch forgets to refuse a length of -1 in one of them.
    return (each for each in every if each.input >= 0)


@samples_for(aten.rand_like.default, aten.randn_like.default)
def layouts(make: Make) -> Samples:
    yield from tensors(make)
    yield SampleInput(make(4, 5).t())


@samples_for(aten.randperm.default, dtypes=ANY)
def permutations(make: Make) -> Samples:
    for count in (-1, 0, 1, 2, 7, 300):
        yield SampleInput(count, dtype=make(()).dtype)


@samples_for(aten.bernoulli.p, dtypes=ANY)
def coins(make: Make) -> Samples:
    for p in (0.0, 0.3, 1.0, 1.5):
        yield from (SampleInput(make(shape), p) for shape in SHAPES)
        yield SampleInput(make(4, 5).t(), p)


@samples_for(aten.bernoulli.Tensor, dtypes=ANY)
def weighted_coins(make: Make) -> Samples:
    for shape in SHAPES:
        yield SampleInput(make(shape), torch.rand(shape))
        yield SampleInput(make(shape), torch.rand(shape[-1:], dtype=torch.float64))
    yield SampleInput(make(4, 5).t(), torch.rand(5, 4))
    yield SampleInput(make(3), torch.tensor([0.5, 2, 0.5]))


@samples_for(aten.normal.float_Tensor)
def deviations(make: Make) -> Samples:
    for shape in SHAPES:
        yield SampleInput(1.5, make(shape, low=0))
    yield SampleInput(0.0, make(3, high=-1))


@samples_for(aten.rrelu_with_noise_functional.default)
def random_slopes(make: Make) -> Samples:
    for shape, training in itertools.product(SHAPES, BOTH):
        yield SampleInput(make(shape), make(shape), 0.1, 0.4, training)


@samples_for(aten.native_dropout.default)
def dropouts(make: Make) -> Samples:
    for each, train in itertools.product(coins(make), (None, *BOTH)):
        yield SampleInput(each.input, *each.args, train)


@samples_for(aten._convolution.deprecated)
def old_convolutions(make: Make) -> Samples:
    for rank, transposed, groups, (stride, padding, dilation) in itertools.product(
        (1, 2, 3), BOTH, (1, 2), ((1, 0, 1), (2, 1, 1), (1, 2, 2))
    ):
        weight = make(4, 4 // groups, *[3] * rank)
        geometry = [stride] * rank, [padding] * rank, [dilation] * rank
        extra = [stride - 1 if transposed else 0] * rank
        settings = *geometry, transposed, extra, groups, False, False, True
        yield SampleInput(make(2, 4, *[5] * rank), weight, make(4) if padding else None, *settings)


@samples_for(aten._convolution.default)
def convolutions(make: Make) -> Samples:
    for each in old_convolutions(make):
        yield SampleInput(each.input, *each.args, True)


def grouped_mm(left: torch.Tensor, right: torch.Tensor, ends: list[int] | None) -> Call:
    """PyTorch takes only rows that are contiguous, and aligned to 16 bytes."""
    offsets = None if ends is None else torch.tensor(ends).int()
    return Call(aten._grouped_mm.default, (left.contiguous(), right.contiguous(), offsets), {})


@samples_for(grouped_mm)
def groups_of_products(make: Make) -> Samples:
    yield SampleInput(make(3, 5, 4), make(3, 4, 8), None)
    for ends in ([4, 8, 12], [0, 8, 12]):
        yield SampleInput(make(12, 4), make(3, 4, 8), ends)
        yield SampleInput(make(3, 5, 4), make(4, 12), ends)
        yield SampleInput(make(5, 12), make(12, 8), ends)


@samples_for(aten.gradient.array)
def even_samples(make: Make) -> Samples:
    for dims, order in itertools.product(([0], [-1, 0], [1, 1], [2]), (1, 2)):
        yield SampleInput(make(3, 4, 2), dim=dims, edge_order=order)


@samples_for(aten.gradient.scalararray)
def spaced_samples(make: Make) -> Samples:
    return (SampleInput(each.input, spacing=0.3, **each.kwargs) for each in even_samples(make))


@samples_for(aten.gradient.tensorarrayint)
def placed_samples(make: Make) -> Samples:
    for length, dim, order in itertools.product((2, 3, 6), (None, 0, 1), (1, 2)):
        places = [make(length, low=0.5, high=2).cumsum(0)]
        yield SampleInput(make(length), spacing=places, dim=dim, edge_order=order)


@samples_for(aten.histogram.bin_ct)
def histogram_ranges(make: Make) -> Samples:
    for bounds, density in itertools.product(([-4.0, 4], [2.0, 2], [3.0, 1], [1.0]), BOTH):
        yield SampleInput(make(40).round(), 4, range=bounds, density=density)


@samples_for(aten.multilabel_margin_loss.default)
def listed_classes(make: Make) -> Samples:
    for last, reduction in itertools.product((2, -2, 4), range(3)):
        target = torch.tensor([[3, 0, -1, 1], [-1, 0, 1, 2], [1, 1, 0, last]])
        yield SampleInput(make(3, 4), target, reduction)
        yield SampleInput(make(4), target[0], reduction)


@samples_for(aten.ctc_loss.IntList)
def transcripts(make: Make) -> Samples:
    """With repeated labels, no labels, no steps, and too few steps."""
    rows = torch.tensor([[1, 1, 2], [2, 1, 2], [1, 2, 2]])
    for steps, (targets, lengths), blank, reduction, zeroes in itertools.product(
        ([6, 4, 0], [3, 6, 1], [7, 1, 1]),
        ((rows, [3, 2, 0]), (rows.flatten()[:5].int(), [2, 0, 3]), (rows[:, :0], [0, 0, 0])),
        (0, 3),
        (0, 1),
        BOTH,
    ):
        scores = make(6, 3, 4).log_softmax(2)
        yield SampleInput(scores, targets, steps, lengths, blank, reduction, zeroes)
    yield SampleInput(make(6, 4).log_softmax(1), rows[0], [5], [3], 0, 0)


@samples_for(aten.col2im.default, dtypes=(torch.float32, torch.bool))
def columns(make: Make) -> Samples:
    for batch, kernel, dilation, padding, stride in itertools.product(
        ((), (2,), (0,)), ([2, 3], [1, 1]), ([1, 1], [2, 1]), ([0, 0], [1, 2]), ([1, 1], [3, 2])
    ):
        shape = nn.functional.unfold(torch.empty(2, 5, 6), kernel, dilation, padding, stride).shape
        yield SampleInput(make(batch + shape), [5, 6], kernel, dilation, padding, stride)
    yield SampleInput(make(1, 4, 5), [5, 6], [2, 2], [1, 1], [0, 0], [1, 1])


@samples_for(aten.affine_grid_generator.default)
def affine_maps(make: Make) -> Samples:
    for size, align in itertools.product(([2, 3, 4, 5], [1, 1, 1, 3], [2, 1, 3, 2, 4]), BOTH):
        yield SampleInput(make(size[0], len(size) - 2, len(size) - 1), size, align)
    yield SampleInput(make(2, 3, 3), [2, 3, 4, 5], False)


def inner_embedding_bag(weight: torch.Tensor, *rest: Any) -> Call:
    """PyTorch makes the indices and the offsets contiguous before it calls this op."""
    indices, offsets = (each.contiguous() for each in rest[:2])
    return Call(aten._embedding_bag.default, (weight, indices, offsets, *rest[2:]), {})


@samples_for(aten.embedding_bag.default, inner_embedding_bag)
def bags(make: Make) -> Samples:
    indices = torch.tensor([4, 0, 0, 2, 3, 1])
    for offsets, mode, is_scaled, has_end in itertools.product(
        ([0, 6], [0, 2, 2, 6]), range(3), BOTH, BOTH
    ):
        settings = False, mode, False, make(6) if is_scaled else None, has_end
        yield SampleInput(make(5, 3), indices, torch.tensor(offsets), *settings)


@samples_for(aten._pack_padded_sequence.default, dtypes=ANY)
def padded_sequences(make: Make) -> Samples:
    for lengths, features, batch_first in itertools.product(
        ([4, 4, 4, 4], [3, 2, 2, 1], [1, 2, 3, 4], [2, 1, 1, 0], [2, 1]), ((), (3,)), BOTH
    ):
        yield SampleInput(make(4, 4, *features), torch.tensor(lengths), batch_first)


@samples_for(aten._pad_packed_sequence.default, dtypes=ANY)
def packed_sequences(make: Make) -> Samples:
    for sizes, features, batch_first, length in itertools.product(
        ([6], [3, 2, 1]), ((), (3,)), BOTH, (-1, 2, 5)
    ):
        yield SampleInput(make(6, *features), torch.tensor(sizes), batch_first, 1, length)


def packed_recurrence(data: torch.Tensor, sizes: list[int], layer: nn.RNNBase) -> Any:
    """The sizes come as a list, since PyTorch would read a tensor without regard to its strides."""
    return layer(nn.utils.rnn.PackedSequence(data, torch.tensor(sizes)))


@samples_for(packed_recurrence)
def recurrences(make: Make) -> Samples:
    kinds: list[Callable[..., nn.RNNBase]] = [nn.GRU, nn.LSTM, nn.RNN]
    kinds += [
        functools.partial(nn.LSTM, proj_size=2),
        functools.partial(nn.RNN, nonlinearity="relu"),
    ]
    for kind, layers, bias, both_ways, sizes in itertools.product(
        kinds, (1, 2), BOTH, BOTH, ([3, 3], [3, 2, 1])
    ):
        layer = kind(4, 3, layers, bias=bias, bidirectional=both_ways)
        yield SampleInput(make(6, 4), sizes, layer.eval().requires_grad_(False))


def attention_masks() -> list[tuple[torch.Tensor | None, int | None]]:
    """For 3 sequences of length 5 and 2 heads. Every query sees the first key."""
    shapes = (5, 5), (3, 5), (3, 2, 5, 5)
    hidden = [(torch.rand(shape) < 0.4).index_fill(-1, torch.tensor(0), False) for shape in shapes]
    return [(None, None), *zip(hidden, range(3), strict=True)]


def layer_weights(make: Make, *shapes: tuple[int, ...]) -> list[torch.Tensor]:
    return [make(shape, low=-0.5, high=0.5) for shape in shapes]


@samples_for(aten._native_multi_head_attention.default)
def attention_layers(make: Make) -> Samples:
    for (mask, kind), is_self, needs_weights, averages in itertools.product(
        attention_masks(), BOTH, BOTH, BOTH
    ):
        query, key, value = layer_weights(make, *[(3, 5, 8)] * 3)
        sources = (query, query) if is_self else (key, value)
        projections = layer_weights(make, (24, 8), (24,), (8, 8), (8,))
        yield SampleInput(query, *sources, 8, 2, *projections, mask, needs_weights, averages, kind)


@samples_for(aten._transformer_encoder_layer_fwd.default)
def encoder_layers(make: Make) -> Samples:
    for (mask, kind), gelu, norm_first in itertools.product(attention_masks(), BOTH, BOTH):
        projections = layer_weights(make, (24, 8), (24,), (8, 8), (8,))
        rest = layer_weights(make, *[(8,)] * 4, (6, 8), (6,), (8, 6), (8,))
        settings = gelu, norm_first, 1e-5
        yield SampleInput(make(3, 5, 8), 8, 2, *projections, *settings, *rest, mask, kind)


def random_boxes(make: Make, count: int) -> torch.Tensor:
    """As [left, top, right, bottom]. Some reach beyond a picture of 9 by 11."""
    corners = make(count, 2, low=-2, high=9)
    return torch.cat([corners, corners + make(count, 2, low=0, high=8)], 1)


@samples_for(vision.nms.default)
def scored_boxes(make: Make) -> Samples:
    for count, threshold in itertools.product((0, 1, 7, 70), (0.0, 0.3, 0.7, 1.0)):
        yield SampleInput(random_boxes(make, count), make(count), threshold)
    yield SampleInput(make(3, 5), make(3), 0.5)
    yield SampleInput(make(3, 4), make(2), 0.5)


@samples_for(vision.box_iou_rotated.default)
def rotated_boxes(make: Make) -> Samples:
    def boxes(count: int) -> torch.Tensor:
        return torch.cat([make(count, 4, low=1), make(count, 1, low=-180, high=180)], 1)

    for first, second in itertools.product((0, 1, 6), repeat=2):
        yield SampleInput(boxes(first), boxes(second))


@samples_for(vision.roi_pool.default)
def regions(make: Make) -> Samples:
    for count, scale, size in itertools.product((0, 1, 6), (1.0, 0.5), ((1, 1), (3, 4))):
        places = torch.cat([torch.randint(2, (count, 1)), random_boxes(make, count)], 1)
        yield SampleInput(make(2, 3, 9, 11), places, scale, *size)


@samples_for(vision.roi_align.default)
def aligned_regions(make: Make) -> Samples:
    for each, ratio, aligned in itertools.product(regions(make), (-1, 2), BOTH):
        yield SampleInput(each.input, *each.args, ratio, aligned)


@samples_for(vision.ps_roi_pool.default)
def sensitive_regions(make: Make) -> Samples:
    """Each bin of a region has channels of its own."""
    return (SampleInput(make(2, 12, 9, 11), *each.args) for each in regions(make))


@samples_for(vision.ps_roi_align.default)
def aligned_sensitive_regions(make: Make) -> Samples:
    for each, ratio in itertools.product(sensitive_regions(make), (-1, 2)):
        yield SampleInput(each.input, *each.args, ratio)


@samples_for(vision.deform_conv2d.default)
def deformations(make: Make) -> Samples:
    small = functools.partial(make, low=-2, high=2)
    for (stride, padding, dilation), groups, offset_groups, has_mask in itertools.product(
        ((1, 0, 1), (2, 1, 1), (1, 2, 2)), (1, 2), (1, 2), BOTH
    ):
        image, weight = small(2, 4, 5, 6), small(6, 4 // groups, 3, 2)
        size = nn.functional.conv2d(image, weight, None, stride, padding, dilation, groups).shape[
            2:
        ]
        offsets, mask = small(2, 12 * offset_groups, *size), small(2, 6 * offset_groups, *size)
        geometry = stride, stride, padding, padding, dilation, dilation, groups, offset_groups
        yield SampleInput(image, weight, offsets, mask, small(6), *geometry, has_mask)
