"""The Python module: arrays in and out, values, errors, threads, ops and `verify`."""

import gc
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
import torch
from comparing import IGNORE_DEPRECATION, assert_same, exported, scripted
from harness import ROOT, export
from torch import nn

import taper

DEMO = ROOT / "examples/demo/fashion.pt2"

pytestmark = IGNORE_DEPRECATION


def identity(value: Any) -> Any:
    return value


@pytest.fixture(scope="module")
def echo():
    return scripted(identity)[0]


@pytest.mark.parametrize("name", taper.DType.__members__)
def test_every_dtype_is_shared_both_ways(echo, name):
    dtype = getattr(torch, name)
    x = (torch.randn(4, 6, dtype=dtype if dtype.is_complex else None) * 9).to(dtype)[1:, ::2].t()
    result = echo(x)
    assert (result.dtype.name, result.shape, result.stride()) == (name, (3, 3), (2, 6))
    assert torch.from_dlpack(result).data_ptr() == x.data_ptr()
    assert_same(result, x)
    assert result.tolist() == x.tolist()
    if dtype == torch.bfloat16:
        np.testing.assert_array_equal(result, x.float().numpy(), strict=True)
        with pytest.raises(ValueError, match="bfloat16"):
            np.asarray(result, copy=False)
        return
    for array in (result.numpy(), np.asarray(result), np.from_dlpack(echo(x.numpy()))):
        np.testing.assert_array_equal(array, x.numpy(), strict=True)
        assert array.ctypes.data == x.data_ptr()
    for array in (np.array(result), np.from_dlpack(result, copy=True)):
        assert not np.shares_memory(array, x.numpy())


def awkward_arrays():
    values = np.arange(12.0).reshape(3, 4)
    packed = np.zeros(3, [("pad", "u1"), ("value", "f4")])
    packed["value"] = [1, 2, 3]
    return {
        "reversed": values[::-1, ::-2],
        "broadcast": np.broadcast_to(values[0], (2, 4)),
        "bytes": np.frombuffer(values.tobytes()),
        "swapped": values.astype(">f8"),
        "misaligned": packed["value"],
        "empty": values[:0],
        "0-d": np.array(2.5),
    }


@pytest.mark.parametrize("name", awkward_arrays())
def test_awkward_arrays(echo, name):
    array = awkward_arrays()[name]
    result = echo(array).numpy()
    assert result.shape == array.shape and result.tolist() == array.tolist()


def test_read_only_memory_is_never_written():
    content = bytes(8)
    assert taper.ops.call("aten::add_", np.frombuffer(content), 1).tolist() == [1]
    assert not any(content)


def test_tensors_with_lazy_flags(echo):
    z = torch.randn(3, dtype=torch.complex64)
    for tensor in (z.conj(), z.conj().imag, torch.randn(3, requires_grad=True) * 2):
        assert echo(tensor).tolist() == tensor.tolist()


def test_overlapping_inputs_see_each_others_writes():
    def function(a, b):
        before = b * 2
        a.add_(1)
        return before + b * 2

    model = exported(function, torch.zeros(3), torch.zeros(3))
    for start in (3, 0, 1):
        ours, theirs = torch.arange(6.0), torch.arange(6.0)
        part = slice(start, start + 3)
        assert_same(model(ours[:3], ours[part]), function(theirs[:3], theirs[part]))
        assert_same(ours, theirs)


def test_memory_lives_as_long_as_its_last_user(echo):
    array = np.arange(4.0)
    alive = weakref.ref(array)
    view = echo(array).numpy()
    del array
    gc.collect()
    assert alive() is not None and view.tolist() == [0, 1, 2, 3]
    del view
    gc.collect()
    assert alive() is None


def test_values(echo):
    value = (None, True, -(2**63), 1.5, "é\0", [1, 2], [], {"b": (torch.ones(2),), "a": (3,)})
    assert_same(echo(value), value)
    assert_same(echo((np.float32(0.5), np.int8(3), np.True_)), (0.5, 3, True))
    assert echo(torch.device("cpu")) == taper.cpu
    one = echo(torch.tensor([2.5]))
    assert (float(one), int(one), bool(one), len(one), one.item()) == (2.5, 2, True, 1, 2.5)
    assert repr(one) == "<taper.Tensor float32 [1]>"


def test_bad_values(echo):
    endless = []
    endless.append(endless)
    for value, error, words in [
        (object(), TypeError, "got object"),
        (np.zeros(2, np.uint32), TypeError, "uint32"),
        (np.array(["a"]), TypeError, "<U1"),
        (torch.zeros(2, device="meta"), TypeError, "meta"),
        (torch.eye(2).to_sparse(), TypeError, "sparse"),
        (torch.device("xla"), taper.Error, "xla"),
        (torch.uint32, taper.Error, "uint32"),
        (2**63, OverflowError, "too"),
        (endless, RecursionError, "converting"),
    ]:
        with pytest.raises(error, match=words):
            echo(value)


def test_errors(tmp_path):
    assert issubclass(taper.Error, RuntimeError)
    with pytest.raises(taper.Error, match=r"\\xff.*No such file"):
        taper.load(tmp_path / "\udcff")
    model = taper.load(DEMO)
    with pytest.raises(taper.Error, match=r"expected float32 \[1, 1, 28, 28\], got float64 \[2\]"):
        model(np.zeros(2))
    with pytest.raises(UnicodeDecodeError):
        taper.ops.call("aten::chr", 200)
    assert not hasattr(model, "encode")
    with pytest.raises(AttributeError, match="encode"):
        model.encode = 1


def test_inspect():
    info = taper.inspect(DEMO)
    assert (info.format, info.methods, info.op_counts["aten::conv2d"]) == ("pt2", ["forward"], 4)
    assert [(each.dtype, each.shape) for each in info.results] == [(taper.DType.float32, (1, 10))]


def test_an_exported_model_lists_its_weights_in_the_modules_order():
    norm = nn.BatchNorm1d(2)
    model = exported(norm, torch.randn(3, 2))
    assert_same(dict(model.named_buffers()), dict(norm.named_buffers()))


def test_ops():
    x = torch.randn(2, 3, 4, 5)
    call = taper.ops.call
    assert_same(call("aten::add.Tensor", x, x, alpha=2), x * 3)
    assert_same(call("aten::max.dim", self=x, dim=1), tuple(x.max(1)))
    assert_same(call("aten::cat", [x, x.numpy()], -1), torch.cat([x, x], -1))
    options = {"dtype": torch.int16, "layout": torch.strided, "device": torch.device("cpu")}
    assert_same(call("aten::ones", [2], **options), torch.ones(2, **options))
    last = call("aten::clone", x, memory_format=torch.channels_last)
    assert last.stride() == x.contiguous(memory_format=torch.channels_last).stride()
    number = call("aten::clone", 1 - 2j)
    assert (number.dtype, number.shape, number.item()) == (taper.DType.complex128, (), 1 - 2j)
    assert {"aten::add.Tensor", "aten::relu"} <= set(taper.ops.names())
    with pytest.raises(taper.Error, match="aten::absent"):
        call("aten::absent", x)
    with pytest.raises(taper.Error, match="beta"):
        call("aten::add.Tensor", x, x, beta=2)


def test_thread_count():
    before = taper.get_num_threads()
    taper.set_num_threads(3)
    assert taper.get_num_threads() == 3
    taper.set_num_threads(before)
    with pytest.raises(taper.Error):
        taper.set_num_threads(0)


def test_threads_share_a_model():
    model, pictures = taper.load(DEMO), torch.randn(64, 1, 1, 28, 28)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model, pictures))
    assert [each.tolist() for each in results] == [model(each).tolist() for each in pictures]


def wait_for_answer(flags: torch.Tensor) -> bool:
    flags[0] = 1
    for _ in range(1_000_000):  # noqa: SIM110
        if bool(flags[1] > 0):
            return True
    return False


def test_a_call_releases_the_gil():
    model, flags = scripted(wait_for_answer)[0], np.zeros(2)

    def answer():
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 1

    threading.Thread(target=answer, daemon=True).start()
    assert model(flags)


def test_without_torch():
    code = f"""
import sys
sys.modules["torch"] = None
import taper
assert "numpy" not in sys.modules
import numpy
result = taper.load({str(DEMO)!r})(numpy.zeros((1, 1, 28, 28), "float32")).numpy()
print(result.shape)
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert (process.returncode, process.stdout, process.stderr) == (0, b"(1, 10)\n", b"")


def test_verify(tmp_path):
    model, x = nn.Sequential(nn.Linear(4, 4), nn.GELU()), torch.randn(2, 4)
    torch.jit.trace(model, x).save(tmp_path / "traced")
    torch.jit.script(model)._save_for_lite_interpreter(str(tmp_path / "lite"))
    for report in (
        taper.verify(export(model, tmp_path / "model.pt2", x)),
        taper.verify(tmp_path / "traced", x),
        taper.verify(tmp_path / "lite", x.numpy()),
    ):
        assert report.matches and report.speedup > 0 and str(report).startswith("matches")
    with pytest.raises(taper.Error, match="no example inputs"):
        taper.verify(tmp_path / "lite")


def noisy(x):
    return torch.rand_like(x), x.device


def test_verify_draws_the_same_numbers_in_both(tmp_path):
    torch.jit.script(noisy).save(str(tmp_path / "model"))
    state = torch.get_rng_state()
    assert taper.verify(tmp_path / "model", torch.zeros(100)).matches
    assert torch.equal(torch.get_rng_state(), state)


def test_verify_reports_a_difference(tmp_path, monkeypatch):
    torch.jit.script(nn.Identity()).save(tmp_path / "model")
    monkeypatch.setattr(torch.jit, "load", lambda *_, **__: lambda x: x * 2)
    report = taper.verify(tmp_path / "model", torch.ones(4))
    assert not report.matches and report.error == 0.5
