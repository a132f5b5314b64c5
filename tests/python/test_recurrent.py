"""Recurrent layers, packed sequences, and whole attention layers."""

import pytest
import torch
import torch.nn.functional as F
from harness import assert_matches, assert_results, expect_error, input_flags
from torch import nn
from torch.nn.utils import rnn

aten = torch.ops.aten
LAYERS = {
    "lstm": lambda **options: nn.LSTM(7, 19, **options),
    "projected": lambda **options: nn.LSTM(7, 19, proj_size=5, **options),
    "gru": lambda **options: nn.GRU(7, 19, **options),
    "tanh": lambda **options: nn.RNN(7, 19, **options),
    "relu": lambda **options: nn.RNN(7, 19, nonlinearity="relu", **options),
}


class Each(nn.ModuleList):
    def forward(self, *inputs):
        return [layer(x) for layer, x in zip(self, inputs, strict=True)]


class Packed(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x, lengths):
        packed = rnn.pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        output, state = self.layer(packed)
        return rnn.pad_packed_sequence(output, True, -1.0, total_length=8), state


def assert_trace_matches(folder, model, *inputs):
    with torch.no_grad():
        torch.jit.trace(model, inputs, check_trace=False).save(f"{folder}/model.pt")
        assert_results(folder / "model.pt", inputs, model(*inputs))


@pytest.mark.parametrize("kind", LAYERS)
def test_layers(kind):
    make = LAYERS[kind]
    model = Each(
        [
            make(num_layers=2, bidirectional=True, batch_first=True, dropout=0.5),
            make(bias=False),
            make(num_layers=2, bidirectional=True).double(),
            make(),
        ]
    )
    inputs = torch.randn(3, 6, 7), torch.randn(5, 7), torch.randn(3, 2, 7).double()
    assert_matches(model.eval(), *inputs, torch.randn(1, 4, 7))


@pytest.mark.parametrize("kind", ["projected", "gru", "relu"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_packed_sequences(tmp_path, kind, dtype):
    model = Packed(LAYERS[kind](num_layers=2, bidirectional=True)).to(dtype).eval()
    inputs = torch.randn(4, 7, 7, dtype=dtype), torch.tensor([2, 6, 1, 6])
    assert_trace_matches(tmp_path, model, *inputs)


def test_lengths_are_checked(tmp_path):
    x = torch.randn(3, 2, 4)
    path = tmp_path / "model.pt"
    torch.jit.trace(
        lambda x, lengths: aten._pack_padded_sequence(x, lengths, False), (x, torch.tensor([3, 1]))
    ).save(str(path))
    for lengths, message in (([1, 3], "never increase"), ([3, 0], "above 0"), ([4, 1], "most 3")):
        assert message in expect_error(
            "run", path, *input_flags(tmp_path, x, torch.tensor(lengths))
        )


def test_first_state_and_cells():
    class Cells(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm, self.gru = nn.LSTM(7, 9), nn.GRU(7, 9)
            self.cell = nn.LSTMCell(7, 9)
            self.cells = nn.ModuleList(
                [nn.GRUCell(7, 9), nn.RNNCell(7, 9, False), nn.RNNCell(7, 9, True, "relu")]
            )

        def forward(self, x, h, c):
            layers = self.lstm(x, (h, c)), self.gru(x, h)
            return layers, self.cell(x[0], (h[0], c[0])), [cell(x[0], h[0]) for cell in self.cells]

    assert_matches(Cells(), torch.randn(4, 3, 7), torch.randn(1, 3, 9), torch.randn(1, 3, 9))


def test_attention_layers(tmp_path):
    class Layers(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(16, 4, batch_first=True)
            self.post = nn.TransformerEncoderLayer(16, 2, 24, batch_first=True)
            self.pre = nn.TransformerEncoderLayer(16, 2, 24, 0, "gelu", 1e-3, True, True)

        def forward(self, x, y, padding, hidden):
            own = self.attention
            weights = own.in_proj_weight, own.in_proj_bias, own.out_proj.weight, own.out_proj.bias
            attend = torch._native_multi_head_attention
            return (
                *attend(x, x, x, 16, 4, *weights),
                *attend(x, y, y, 16, 4, *weights, padding, True, False, 1),
                attend(x, x, x, 16, 4, *weights, hidden, False, True, 0)[0],
                self.post(x),
                self.pre(x, hidden.tril(-1), padding),
            )

    padding = torch.arange(5) >= torch.tensor([[5], [3]])
    hidden = torch.rand(5, 5) < 0.3
    hidden[:, 0] = False
    hidden[0] = True
    model = Layers().eval()
    assert_trace_matches(tmp_path, model, *torch.randn(2, 2, 5, 16), padding, hidden)
    assert "_transformer_encoder_layer_fwd" in str(torch.jit.load(tmp_path / "model.pt").post.graph)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_attention_masks_and_strides(tmp_path, dtype):
    def attend(q, k, mask):
        q, k = q.transpose(1, 2), k.transpose(1, 2)
        few = k[:, :2]
        results = [
            F.scaled_dot_product_attention(q, k, k, mask, is_causal=True),
            F.scaled_dot_product_attention(q, k, k, mask > 0, is_causal=True),
            F.scaled_dot_product_attention(q, few, few, enable_gqa=True),
            F.scaled_dot_product_attention(q, k, k, mask[None]),
            F.scaled_dot_product_attention(q, k, k[..., :3]),
            F.scaled_dot_product_attention(q, k[:1], k[:1]),
            F.scaled_dot_product_attention(q[0], k[0], k[0]),
            *aten._scaled_dot_product_flash_attention_for_cpu(q, k, k, 0.0, True, attn_mask=mask),
        ]
        # This reads the elements in the order of memory.
        return tuple(result.as_strided([result.numel()], [1]) for result in results)

    inputs = torch.randn(2, 30, 4, 8), torch.randn(2, 33, 4, 8), torch.randn(30, 33)
    assert_trace_matches(tmp_path, attend, *(each.to(dtype) for each in inputs))
