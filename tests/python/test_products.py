"""Matrix products, convolutions, attention and embeddings, against PyTorch."""

from math import inf

import pytest
import torch
from harness import assert_matches, run_error
from torch import nn
from torch.nn import functional

DTYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int64], ids=str)
LAYOUTS = pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)


def exact(*sizes, dtype=torch.float32):
    """Small whole numbers, whose sums of products do not depend on their order."""
    return torch.randint(-3, 4, sizes).to(dtype)


@DTYPES
def test_products(dtype):
    def function(a, b):
        left, right, vector = a[0, 0], b[0], b[0, :, 0]
        return {
            "matmul": [a @ b, a @ right, left @ b, a @ vector, vector @ b, vector @ vector],
            "strided": [b.mT @ a.mT, a[..., ::2] @ b[:, ::2], a[:, :1].expand_as(a) @ b],
            "empty": [a[:0] @ b, a[..., :0] @ b[:, :0], left @ right[:, :0]],
            "named": [left.mm(right), a[0].bmm(b), left.mv(vector), vector.dot(vector)],
            "outer": torch.outer(vector, right[0]),
            "added": [
                torch.addmm(right[0], left, right),
                torch.addmm(left[:, :1], left, right, beta=2, alpha=-3),
                torch.baddbmm(right[0], a[0], b, beta=0, alpha=2),
            ],
            "linear": [
                functional.linear(a, right.T, right[1]),
                functional.linear(vector, right.T),
                functional.linear(a.transpose(0, 2), right.T, right[1]),
            ],
        }

    assert_matches(function, exact(2, 3, 13, 37, dtype=dtype), exact(3, 37, 70, dtype=dtype))


def test_a_zero_beta_hides_nan():
    def function(a):
        return torch.addmm(torch.full([5], torch.nan), a, a.T, beta=0)

    assert_matches(function, exact(5, 7))


def test_einsum():
    def function(a, b):
        square = a[0, :, :4]
        return [
            torch.einsum("bij,bjk->bik", a, b),
            torch.einsum("bij, bjk -> kb", a, b),
            torch.einsum("...ij,...jk", a, b[:1]),
            torch.einsum("bij,cjk,bk->ci", a, b, b[:, 0]),
            torch.einsum("i,j", a[0, 0], b[0, 0]),
            [torch.einsum(equation, square) for equation in ("ii", "ii->i", "ji", "Ab->")],
        ]

    assert_matches(function, exact(3, 4, 5), exact(3, 5, 6))


@DTYPES
@LAYOUTS
def test_convolutions(dtype, layout):
    def function(x, w):
        x = x.contiguous(memory_format=layout)
        bias = w[:, 0, 0, 0]
        return {
            "dense": [
                functional.conv2d(x, w, bias),
                functional.conv2d(x, w[..., :3, :3], None, 1, 1),
                functional.conv2d(x, w[..., :1, :1], bias, 2),
                functional.conv2d(x, w[..., :2], bias, (3, 1), (4, 1)),
                functional.conv2d(x[0], w[..., :4, :2], padding="same"),
                functional.conv2d(x[:0], w, padding="valid"),
            ],
            "grouped": [
                functional.conv2d(x, w[:, :6], bias, 1, 2, groups=3),
                functional.conv2d(x, w[:, :1], bias, 2, 1, groups=18),
            ],
            "depthwise": [
                functional.conv2d(x, w[:18, :1, :size, :size], bias[:18], stride, 2, groups=18)
                for size in (2, 3, 5)
                for stride in (1, 2)
            ],
            "lines": [
                functional.conv1d(x[:, :, 0], w[:, :, 0], bias, 2, 3),
                functional.conv1d(x[0, :, 0], w[:18, :1, 0, :4], padding="same", groups=18),
            ],
        }

    assert_matches(function, exact(2, 18, 9, 11, dtype=dtype), exact(36, 18, 5, 5, dtype=dtype))


@pytest.mark.parametrize("decompose", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_layers_with_their_own_weights(dtype, decompose):
    layers = nn.Sequential(
        nn.Conv2d(3, 24, 3, 2, 1),
        nn.ReLU(),
        nn.Conv2d(24, 24, 3, padding=2, dilation=2, groups=24),
        nn.Conv2d(24, 40, 3, padding=1, dilation=(2, 1), padding_mode="reflect", groups=2),
        nn.Flatten(2),
        nn.Linear(48, 19),
    )
    # Sums that stay under 256 are exact in every dtype.
    for parameter in layers.parameters():
        density = 2 / parameter[0].numel()
        parameter.data = exact(*parameter.shape).sign() * (torch.rand_like(parameter) < density)
    assert_matches(layers.to(dtype), exact(2, 3, 15, 15, dtype=dtype), decompose=decompose)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_attention(dtype):
    attend = functional.scaled_dot_product_attention

    def function(query, key, value, bias):
        seen = bias > 0
        blind_row = seen & (torch.arange(29) != 3)[:, None]
        tokens = query.transpose(1, 2).contiguous().transpose(1, 2)
        return {
            "plain": [attend(query, key, value), attend(query, key, key, scale=0.3)],
            "ranks": [attend(query[0], key[0], value[0]), attend(query[0, 0], key[0, 0], value)],
            "causal": [
                attend(query, key, value, is_causal=True),
                attend(key, query, query, is_causal=True),
            ],
            "masked": [
                attend(query, key, value, mask)
                for mask in (seen, blind_row, seen[:1], bias, bias.masked_fill(~blind_row, -inf))
            ],
            "shared": [
                attend(query, key[:, :2], value[:, :2], enable_gqa=True),
                attend(query, key[:, :2], value[:, :1], seen, enable_gqa=True),
                attend(query, key[:1, :1], value[:1, :1]),
            ],
            "decoding": [
                attend(query[:, :, :1], key[:, :2], value[:, :2], seen[:1], enable_gqa=True),
                attend(query[:, :, :2], key, value, is_causal=True),
                attend(query[:, :, :2], key, value, bias[:2]),
            ],
            "viewed": attend(tokens, key, key).transpose(1, 2).view(2, 29, -1),
        }

    sizes = [(2, 4, 29, 20), (2, 4, 45, 20), (2, 4, 45, 7), (29, 45)]
    assert_matches(function, *(torch.randn(size, dtype=dtype) for size in sizes))


@pytest.mark.parametrize("key_heads", [1, 4])
@pytest.mark.parametrize("width", [8, 5])
def test_attention_gives_the_strides_that_programs_rely_on(key_heads, width):
    def function(query, key, value):
        result = functional.scaled_dot_product_attention(query.transpose(1, 2), key, value)
        return result.view(-1) if result.is_contiguous() else result.transpose(1, 2).view(-1)

    sizes = [(2, 6, 4, 8), (2, key_heads, 7, 8), (2, key_heads, 7, width)]
    assert_matches(function, *map(torch.randn, sizes))


@pytest.mark.parametrize("decompose", [False, True])
def test_transformer_layers(decompose):
    model = nn.Transformer(24, 3, 1, 1, 40, activation="gelu", batch_first=True).eval()
    inputs = torch.randn(2, 11, 24), torch.randn(2, 5, 24)
    assert_matches(model, *inputs, decompose=decompose, whole_model=True)


@pytest.mark.parametrize("index_type", [torch.int32, torch.int64], ids=str)
def test_embedding(index_type):
    def function(table, indices):
        return [
            functional.embedding(indices, table),
            functional.embedding(indices.T, table.T.long(), padding_idx=1),
            functional.embedding(indices[0, 0], table),
            functional.embedding(indices[:0], table),
        ]

    assert_matches(function, exact(11, 19), torch.randint(11, (3, 5), dtype=index_type))


@pytest.mark.parametrize("token", [-1, 50])
def test_a_token_outside_the_vocabulary_is_named(token):
    message = run_error(nn.Embedding(50, 4), [torch.tensor([1, 2])], [torch.tensor([1, token])])
    assert f"index {token} " in message


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("tokens", [1, 30])
def test_packed_weights_of_16_bits(dtype, tokens):
    """Small integers make every sum exact. The depth takes several pieces."""

    class Tied(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.table = torch.nn.Parameter(torch.randint(-2, 3, (150, 700)).to(dtype))
            self.window = torch.nn.Parameter(torch.randint(-2, 3, (20, 70, 3, 3)).to(dtype))

        def forward(self, ids):
            x = torch.nn.functional.embedding(ids, self.table)
            image = x.view(-1, 70, 5, 2)
            return x @ self.table.t(), torch.conv2d(image, self.window, padding=1)

    assert_matches(Tied(), torch.randint(150, (tokens,)), rtol=0, atol=0)
