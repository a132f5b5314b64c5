"""Builds from op lists, and runs the models that they came from. scripts/check-mobile runs this."""

import re
import subprocess

import numpy as np
import pytest
import torch
from exported import PT2, TOLERANCE, TORCHSCRIPT, Exported, default_cache
from harness import ROOT, expect_success, export
from test_models import EIGHT

pytestmark = [pytest.mark.mobile, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

MOST_BYTES = 1_000_000
LITE = "model.ptl"
ARM64 = ROOT / "build-arm64"
PROCESSORS = ["cortex-a53", "max"]


def output_of(*command):
    process = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    assert process.returncode == 0, process.stdout[-5000:] + process.stderr
    return process.stdout


def saved(name):
    model = Exported(default_cache() / name)
    model.create([PT2, TORCHSCRIPT])
    torch.jit.load(model.folder / TORCHSCRIPT)._save_for_lite_interpreter(str(model.folder / LITE))
    return model


def build(folder, models, options, targets):
    folder.mkdir(exist_ok=True)
    (folder / "ops.yaml").write_text(expect_success("ops", *models))
    output_of("cmake", *options, "-B", folder, f"-DSELECTED_OP_LIST={folder}/ops.yaml")
    output_of("cmake", "--build", folder, "--target", *targets)


def assert_runs(command, model, name, folder):
    output_of(*command, "run", model.folder / name, *model.input_flags, "--output", folder)
    assert model.error_of(np.load(folder / "out0.npy")) <= TOLERANCE


@pytest.fixture(scope="module")
def mobilenet():
    """The list comes from one format, and must serve all three."""
    model = saved("mobilenet_v3_small")
    options = ["--preset", "arm64", "-DBUILD_TESTING=ON", "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"]
    build(ARM64, [model.folder / PT2], options, ["taper", "taper_cli", "kernels_test"])
    return model


def test_arm64_library_is_small_and_needs_only_libc(mobilenet, tmp_path):
    library = tmp_path / "libtaper.so"
    output_of("aarch64-linux-gnu-strip", ARM64 / "src/libtaper.so", "-o", library)
    print(f"The stripped library has {library.stat().st_size} bytes")
    assert library.stat().st_size <= MOST_BYTES
    headers = output_of("aarch64-linux-gnu-readelf", "-ldW", library)
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", headers))
    assert needed <= {"libc.so.6", "libm.so.6", "ld-linux-aarch64.so.1"}
    assert set(re.findall(r"LOAD.* (0x\w+)", headers)) == {"0x4000"}
    exported = output_of("aarch64-linux-gnu-nm", "-Dj", "--defined-only", library).split()
    assert exported and all(name.startswith("taper_") for name in exported)


def test_arm64_library_cannot_train(mobilenet):
    symbols = output_of("aarch64-linux-gnu-nm", "-C", ARM64 / "src/libtaper.so")
    assert "taper::cpu::convolve_dense" in symbols
    assert not re.findall(
        r"taper::(?:nn::|optim::|autograd::.*(?:Pass|Tracker|::derive)).*", symbols
    )


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("name", [PT2, LITE])
def test_arm64_runs_mobilenet(mobilenet, processor, name, tmp_path):
    assert_runs(["qemu-aarch64", "-cpu", processor, ARM64 / "cli/taper"], mobilenet, name, tmp_path)


@pytest.mark.parametrize("processor", PROCESSORS)
def test_arm64_kernels(mobilenet, processor):
    output_of("qemu-aarch64", "-cpu", processor, ARM64 / "tests/kernels_test")


def test_arm64_names_all_that_its_list_lacks(mobilenet, tmp_path):
    def model(x):
        return (x - 1).sin()

    def branching(x):
        return (x - 1).sin() if x.dim() > 1 else x

    torch.jit.script(branching).save(str(tmp_path / "model.pt"))
    for path in [export(model, tmp_path / "model.pt2", torch.ones(2)), tmp_path / "model.pt"]:
        command = ["qemu-aarch64", ARM64 / "cli/taper"]
        run = subprocess.run([*command, "run", path], capture_output=True, text=True, check=False)
        assert re.search("left out: .*aten::sin.*aten::sub.*SELECTED_OP_LIST", run.stderr)
        assert output_of(*command, "ops", path) == expect_success("ops", path)


@pytest.mark.parametrize("name", EIGHT)
def test_host_runs_a_model_from_its_own_list(name, tmp_path):
    model, folder = saved(name), ROOT / "build-op-list"
    formats = [PT2, TORCHSCRIPT, LITE]
    options = ["-S", ROOT, "-G", "Ninja", "-DBUILD_TESTING=OFF"]
    build(folder, [model.folder / each for each in formats], options, ["taper_cli"])
    for each in formats:
        assert_runs([folder / "cli/taper"], model, each, tmp_path)
