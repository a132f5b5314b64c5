"""The .npy files that NumPy writes, on their way through a model that returns its inputs."""

import io

import numpy as np
import pytest
import torch
from harness import expect_error, expect_success, export

DTYPES = ["?", "u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
ARRAYS = [(np.arange(24).reshape(2, 3, 4) * 37 % 101).astype(dtype) for dtype in DTYPES]
ARRAYS += [np.array(2.5), np.zeros((0, 3), "f4"), np.arange(5)]
ARRAYS += [(ARRAYS[3] * (1 - 2j)).astype(dtype) for dtype in ("c8", "c16")]


def identity(path, arrays):
    return export(lambda *inputs: inputs, path, *map(torch.from_numpy, arrays))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return identity(tmp_path_factory.mktemp("npy") / "identity.pt2", ARRAYS)


def encoded(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def pass_through(model, folder, contents):
    flags = []
    for index, content in enumerate(contents):
        (folder / f"in{index}.npy").write_bytes(content)
        flags += ["--input", folder / f"in{index}.npy"]
    expect_success("run", model, *flags, "--output", folder)
    return [np.load(folder / f"out{index}.npy") for index in range(len(contents))]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_layout(model, tmp_path, version, byte_order, order):
    variants = [array.astype(array.dtype.newbyteorder(byte_order), order) for array in ARRAYS]
    results = pass_through(model, tmp_path, [encoded(array, version) for array in variants])
    for result, array in zip(results, ARRAYS, strict=True):
        np.testing.assert_array_equal(result, array, strict=True)


def test_any_nonzero_byte_is_true(tmp_path):
    mask = np.array([0, 1, 2, 255], "u1").view(bool)
    model = identity(tmp_path / "mask.pt2", [np.zeros(4, bool)])
    [result] = pass_through(model, tmp_path, [encoded(mask)])
    assert result.view("u1").tolist() == [0, 1, 1, 1]


def refusal(model, folder, content):
    (folder / "x.npy").write_bytes(content)
    message = expect_error("run", model, *["--input", folder / "x.npy"] * len(ARRAYS))
    assert str(folder / "x.npy") in message
    return message


@pytest.mark.parametrize(
    ("dtype", "words"),
    [
        ("O", "Python objects"),
        ("U3", "strings"),
        ("u2", "uint16"),
        (">u8", "uint64"),
        ("M8[s]", "dates"),
        ([("shape", "f4")], "records"),
    ],
)
def test_unsupported_dtypes(model, tmp_path, dtype, words):
    message = refusal(model, tmp_path, encoded(np.zeros(2, dtype)))
    assert words in message and "astype" in message


def test_foreign_and_damaged_files(model, tmp_path):
    archive = io.BytesIO()
    np.savez(archive, x=ARRAYS[0])
    good = encoded(np.zeros((2, 3), "f4"))
    for content, words in [
        (archive.getvalue(), "numpy.savez"),
        (b"", "empty"),
        (b"1,2,3\n4,5,6\n", "not a .npy file"),
        (good[:7], "cut short"),
        (good[:40], "cut short"),
        (good[:-1], "cut short"),
        (good.replace(b"NUMPY\x01", b"NUMPY\x09"), "version 1, 2 or 3, got 9"),
        (good.replace(b"(2, 3)", b"(2,-3)"), "'shape'"),
        (good.replace(b"False", b"Maybe"), "'fortran_order'"),
        (good.replace(b"3), }" + b" " * 11, b"300000000000), }"), "cut short"),
        (good.replace(b"3), }" + b" " * 18, b"3000000000000000000), }"), "too large"),
    ]:
        assert words in refusal(model, tmp_path, content)
