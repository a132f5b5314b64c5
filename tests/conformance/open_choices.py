"""Where PyTorch gives several answers for the same values, this has it give another."""

import math

import torch
from allowances import ATTENTION, Allowance
from calls import Call, Run

UNSTABLE = {"argsort", "kthvalue", "nanmedian", "sort", "topk"}


def settle_ties(run: Run) -> None:
    """Any of several equal elements may be chosen, so this replaces indices by their elements."""
    call = run.call
    source, dim, indices = call.argument("self"), call.argument("dim"), run.results[-1]
    if call.argument("stable") or source.dim() == 0 or indices.numel() == 0:
        return
    indices = indices if indices.dim() == source.dim() else indices.unsqueeze(dim)
    assert indices.min() >= 0 and indices.max() < source.size(dim), "an index is out of range"
    assert indices.sort(dim).values.diff(dim=dim).all(), "an index comes twice"
    run.results[-1] = source.gather(dim, indices)
    if call.argument("sorted") is False:
        run.results = [result.sort(dim).values for result in run.results]


def with_other_kernel(call: Call) -> Call:
    """The same attention, on contiguous operands and with an explicit mask."""
    named = {each.name: call.argument(each.name) for each in call.op._schema.arguments}
    query, key, value = (named.pop(name).contiguous() for name in ("query", "key", "value"))
    if named["attn_mask"] is None:
        hidden = query.new_full((query.size(-2), key.size(-2)), -math.inf)
        named["attn_mask"] = hidden.triu(1) if named["is_causal"] else torch.zeros_like(hidden)
        named["is_causal"] = False
    return Call(call.op, (query, key, value), named)


def add_relu_in_vectors(call: Call) -> torch.Tensor:
    """Repeats each element, so that none is left for the loop that follows the vectors."""
    operands = torch.broadcast_tensors(*map(torch.as_tensor, call.args[:2]))
    repeated = [each.unsqueeze(-1).repeat_interleave(64, -1) for each in operands]
    return torch._add_relu(*repeated, alpha=call.argument("alpha"))[..., 0]


def means_of_reversed_rows(call: Call, rows: int) -> torch.Tensor:
    source = call.args[0]
    reverse = source.reshape(rows, -1).flip(1).view(source.shape)
    return Run(Call(call.op, (reverse, *call.args[1:]), call.kwargs)).in_pytorch().results[1]


def quantized_by_channel(call: Call) -> list[torch.Tensor]:
    """The values and the mask."""
    source, scales, zeros, axis, *limits = call.args
    quantize = torch.ops.aten.fake_quantize_per_tensor_affine_cachemask
    channels = zip(source.unbind(axis), scales.tolist(), zeros.tolist(), strict=True)
    results = [quantize(*each, *limits) for each in channels]
    return [torch.stack(parts, axis) for parts in zip(*results, strict=True)]


def settle_open_choices(actual: Run, expected: Run) -> Allowance | None:
    """Makes the runs agree in what PyTorch leaves open for this op, and names the rule."""
    call = actual.call
    if call.name in UNSTABLE and call.argument("dim") is not None:
        settle_ties(actual)
        settle_ties(expected)
        return Allowance.TIES
    if call.name in ("gelu", "gelu_"):
        with torch.backends.mkldnn.flags(enabled=False):
            other = Run(call).in_pytorch()
        expected.results, expected.storages = other.results, other.storages
        return Allowance.WITHOUT_ONEDNN
    if call.name.startswith("fake_quantize_per_channel"):
        expected.results = quantized_by_channel(call)[: len(expected.results)]
        return Allowance.PER_TENSOR
    if call.name in ("_add_relu", "_add_relu_"):
        expected.results[0].copy_(add_relu_in_vectors(call))
        return Allowance.VECTOR_WIDTH
    if call.name in ("native_layer_norm", "native_group_norm"):
        expected.results[1] = means_of_reversed_rows(call, expected.results[1].numel())
        return Allowance.VECTOR_WIDTH
    if ATTENTION.fullmatch(call.name) and not call.argument("dropout_p"):
        expected.results = Run(with_other_kernel(call)).in_pytorch().results
        return Allowance.OTHER_KERNEL
    return None
