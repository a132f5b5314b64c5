"""What a .pt2 file can hold: weights, inputs, results and updates, however it is zipped."""

import json
import math
import zipfile

import pytest
import torch
from archives import read_entries, write_entries
from harness import (
    assert_matches,
    assert_results,
    expect_error,
    expect_success,
    export,
    input_flags,
    run_error,
)
from torch import nn
from torch.export.pt2_archive._package import package_pt2

DTYPES = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
DTYPES += [torch.float16, torch.bfloat16, torch.float32, torch.float64]

pytestmark = pytest.mark.filterwarnings("ignore:No complete tensor")


class Weights(nn.Module):
    def __init__(self):
        super().__init__()
        block = torch.randn(6, 8)
        self.weight = nn.Parameter(torch.randn(3, 4))
        self.tied = self.weight
        self.transposed = nn.Parameter(torch.randn(4, 3).t())
        self.corner = nn.Parameter(block[2:5, 4:])
        self.sparse_rows = nn.Parameter(block[::2, 1::2])
        self.unused = nn.Parameter(torch.randn(5))
        self.constant = torch.randn(3, 4)
        self.register_buffer("kept", torch.randn(4).expand(3, 4))
        self.register_buffer("transient", torch.randn(3, 4), persistent=False)
        self.register_buffer("single", torch.tensor(1.5))
        self.register_buffer("nothing", torch.empty(0, 4))
        # Longer than the blocks in which entries are read.
        self.register_buffer("long_run", torch.randn(200_001))
        for index, dtype in enumerate(DTYPES):
            self.register_buffer(f"typed{index}", (torch.rand(7) * 100 * torch.arange(7)).to(dtype))

    def forward(self, x):
        names = "weight tied transposed corner sparse_rows constant kept transient single"
        results = {name: x * getattr(self, name) for name in names.split()}
        results["literal"] = x + torch.tensor([1.0, 2.0, 3.0, 4.0])
        results["nothing"], results["long_run"] = self.nothing, self.long_run
        return results | {str(dtype): getattr(self, f"typed{i}") for i, dtype in enumerate(DTYPES)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A model's path, its inputs, and PyTorch's results."""
    model, x = Weights(), torch.randn(3, 4)
    return export(model, tmp_path_factory.mktemp("pt2") / "model.pt2", x), [x], model(x)


def test_every_kind_of_weight(saved):
    assert_results(*saved)


def test_tied_buffers_share_their_updates():
    class Tied(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("whole", torch.randn(6))
            self.register_buffer("part", self.whole[2:4])

        def forward(self, x):
            self.part.add_(x)
            return self.whole * 1

    assert_matches(Tied(), torch.randn(2))


def test_tied_weights_count_once(tmp_path):
    model = nn.Sequential(nn.PReLU(100), nn.PReLU(100))
    model[1].weight = model[0].weight
    path = export(model, tmp_path / "tied.pt2", torch.randn(1, 100))
    assert json.loads(expect_success("inspect", path, "--json"))["weight_bytes"] == 400


def test_nested_and_constant_inputs_and_results():
    def nested(x, factor, pair, options, nothing, mode):
        first, rest = (x * factor).split([1, 3])
        return first, [rest, (pair[0] - pair[1], 7, None)], {"a": options["a"], "b": 2.5}, x, True

    x = torch.randn(4)
    assert_matches(nested, x, 1.5, (x + 1, x + 2), {"a": x + 3, "flag": True}, None, "fast")


def test_keyword_arguments(tmp_path):
    class Keywords(nn.Module):
        def forward(self, x, *, scale, shift):
            return x * scale - shift

    x, shift, scale = torch.randn(3, 5).unbind()
    program = torch.export.export(Keywords(), (x,), {"shift": shift, "scale": scale})
    torch.export.save(program, tmp_path / "model.pt2")
    assert_results(tmp_path / "model.pt2", [x, shift, scale], x * scale - shift)


def test_models_with_no_inputs_ops_or_results():
    assert_matches(lambda: torch.arange(3))
    assert_matches(lambda x: x, torch.randn(2))
    assert_matches(lambda x: None, torch.randn(2))


def test_ops_with_several_results():
    def several(x):
        return *x.max(1), x.sort(0).indices, x.unbind(0)[1], x.chunk(1), x[:0].unbind(0)

    assert_matches(several, torch.randn(3, 4))


def test_numbers_keep_every_digit():
    numbers = [math.inf, -math.inf, math.nan, 0.1 + 0.2, 5e-324, -1.7976931348623157e308]

    def fill():
        reals = [torch.full((1,), number, dtype=torch.float64) for number in numbers]
        return reals, torch.full((1,), 2**63 - 1), torch.full((1,), -(2**63))

    assert_matches(fill, rtol=0, atol=0)


@pytest.mark.parametrize("decompose", [False, True])
def test_updates_of_buffers_and_inputs(decompose):
    class Updates(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("state", torch.randn(3))

        def forward(self, x, y):
            before = self.state * 2
            self.state.add_(x)
            y.mul_(self.state)
            return before, self.state, y, y + 1

    assert_matches(Updates(), torch.randn(3), torch.randn(3), decompose=decompose)


def test_blocks_without_grad_or_autocast_are_inlined():
    class Rotary(nn.Module):
        def __init__(self):
            super().__init__()
            self.frequency = nn.Parameter(torch.randn(4))

        def forward(self, x):
            with torch.no_grad():
                with torch.autocast("cpu", enabled=False):
                    angle = x * self.frequency
                    pair = angle.cos(), angle.sin()
                scaled = pair[0] * 2
            y = x + scaled + pair[1] + self.frequency
            with torch.no_grad():
                y.add_(1)
            return y

    assert_matches(Rotary(), torch.randn(4))


def test_inputs_take_the_strides_of_the_examples():
    def views(last, transposed, sliced, expanded):
        return (
            last.permute(0, 2, 3, 1).view(-1),
            transposed.t().view(-1),
            sliced.as_strided((3, 2), (6, 2)),
            expanded[0].view(2, 2) + expanded.view(3, 2, 2),
        )

    last = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    sliced = torch.randn(3, 6)[:, ::2]
    assert_matches(views, last, torch.randn(3, 4).t(), sliced, torch.randn(4).expand(3, 4))


def test_wrong_inputs_are_named(tmp_path):
    class Classifier(nn.Module):
        def forward(self, pixels):
            return pixels + 1

    path = export(Classifier(), tmp_path / "model.pt2", torch.zeros(1, 3, 4, 4))
    message = expect_error("run", path, *input_flags(tmp_path, torch.zeros(4, 4, 3).double()))
    assert 'input "pixels": expected float32 [1, 3, 4, 4], got float64 [4, 4, 3]' in message
    message = expect_error("run", path, *input_flags(tmp_path, torch.zeros(1), torch.zeros(1)))
    assert "expected 1 input" in message and "pixels" in message and "got 2" in message


def test_a_failing_op_is_named():
    x = torch.randn(4)
    message = run_error(torch.Tensor.take, [x, torch.tensor([0])], [x, torch.tensor([9])])
    assert 'aten::take (node "take"): ' in message and "9" in message


@pytest.mark.parametrize("folder", ["", "./", "a/b c/", "mod\u00e8le/", "windows\\"])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zipped_again(saved, tmp_path, folder, method):
    path, inputs, expected = saved
    entries = dict(sorted(read_entries(path).items()))
    assert_results(write_entries(tmp_path / "again", entries, folder, method), inputs, expected)


def test_zipped_by_finder_with_a_comment(saved, tmp_path):
    path, inputs, expected = saved
    entries = {"model/": b"", "model/data/": b"", "model/.DS_Store": b"\0\0\0\1Bud1"}
    for name, content in read_entries(path).items():
        folder, slash, file = name.rpartition("/")
        entries[f"model/{name}"] = content
        entries[f"__MACOSX/model/{folder}{slash}._{file}"] = b"\0\5\x16\7"
    path = write_entries(tmp_path / "Archive.zip", entries, "", zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"a comment follows the directory"
    assert_results(path, inputs, expected)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip64_sizes_and_offsets(saved, tmp_path, monkeypatch, method):
    path, inputs, expected = saved
    entries = read_entries(path)
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    assert_results(write_entries(tmp_path / "large", entries, method=method), inputs, expected)


def test_a_model_from_a_gpu_runs_on_the_cpu(saved, tmp_path):
    path, inputs, expected = saved
    cpu, cuda = b'"type": "cpu", "index": null', b'"type": "cuda", "index": 0'
    entries = {name: content.replace(cpu, cuda) for name, content in read_entries(path).items()}
    assert cuda in entries["models/model.json"]
    assert_results(write_entries(tmp_path / "cuda.pt2", entries), inputs, expected)


def test_a_model_from_a_big_endian_machine(tmp_path):
    model, x = nn.PReLU(3, init=0.3), -torch.rand(2, 3)
    entries = read_entries(export(model, tmp_path / "model.pt2", x))
    entries["byteorder"] = b"big"
    entries["data/weights/weight_0"] = model.weight.numpy(force=True).byteswap().tobytes()
    assert_results(write_entries(tmp_path / "big.pt2", entries), [x], model(x))


def test_packages_of_named_programs(tmp_path):
    x = torch.randn(3)
    program = torch.export.export(nn.ReLU(), (x,))
    package_pt2(str(tmp_path / "one.pt2"), exported_programs={"encoder": program})
    assert_results(tmp_path / "one.pt2", [x], x.relu())
    package_pt2(str(tmp_path / "two.pt2"), exported_programs={"a": program, "b": program})
    assert "a package of 2 programs" in expect_error("run", tmp_path / "two.pt2")


def test_map_and_scan():
    def function(x):
        from torch._higher_order_ops import map, scan

        return map(lambda row: row * 2, x), scan(
            lambda sum, row: (sum + row, sum * row), x[0] + 1, x
        )

    assert_matches(function, torch.randn(3, 4))
