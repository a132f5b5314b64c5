"""Builds from op lists, and runs the models that they came from. scripts/check-mobile runs this."""

import os
import re
import subprocess
from pathlib import Path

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
HOST = ROOT / "build-op-list"
HOST_OPTIONS = [
    "-S",
    ROOT,
    "-G",
    "Ninja",
    "-DTAPER_JAVA=ON",
    "-DBUILD_TESTING=ON",
    "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
]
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
    build_list(folder, expect_success("ops", *models), options, targets)


def build_list(folder, text, options, targets):
    folder.mkdir(exist_ok=True)
    (folder / "ops.yaml").write_text(text)
    output_of("cmake", *options, "-B", folder, f"-DSELECTED_OP_LIST={folder}/ops.yaml")
    output_of("cmake", "--build", folder, "--target", *targets)


def assert_runs(command, model, name, folder):
    output_of(*command, "run", model.folder / name, *model.input_flags, "--output", folder)
    assert model.error_of(np.load(folder / "out0.npy")) <= TOLERANCE


def library_runner(library, folder):
    """Gives a function that runs a file on a model's input, through the arm64 library's C API."""
    program = folder / "run_floats"
    source = ROOT / "tests/tools/run_floats.c"
    link = [library, f"-Wl,-rpath,{library.parent}", "-o", program]
    output_of("aarch64-linux-gnu-gcc", "-I", ROOT / "include", source, *link)

    def run(model, path, processor="max"):
        command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", processor, program, path]
        pixels = np.load(model.input_files[0]).tobytes()
        return subprocess.run(command, input=pixels, capture_output=True, check=False)

    return run


def assert_matches(model, process):
    assert process.returncode == 0, process.stderr
    assert model.error_of(np.frombuffer(process.stdout, np.float32)[None]) <= TOLERANCE


def exported_names(library):
    return output_of("aarch64-linux-gnu-nm", "-Dj", "--defined-only", library).split()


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
    exported = exported_names(library)
    assert exported and all(name.startswith("taper_") for name in exported)


def test_arm64_library_cannot_train(mobilenet):
    symbols = output_of("aarch64-linux-gnu-nm", "-C", ARM64 / "src/libtaper.so")
    assert "multiply_tiles" in symbols
    assert not re.findall(
        r"taper::(?:nn::|optim::|autograd::.*(?:Pass|Tracker|::derive)).*", symbols
    )


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("name", [PT2, TORCHSCRIPT, LITE])
def test_arm64_library_runs_mobilenet(mobilenet, processor, name, tmp_path):
    run = library_runner(ARM64 / "src/libtaper.so", tmp_path)
    assert_matches(mobilenet, run(mobilenet, mobilenet.folder / name, processor))


def test_arm64_library_reports_errors(mobilenet, tmp_path):
    run = library_runner(ARM64 / "src/libtaper.so", tmp_path)
    small = export(torch.nn.ReLU(), tmp_path / "small.pt2", torch.ones(2))
    for path, text in [(ROOT / "README.md", b"README.md"), (small, b"expected float32 [2]")]:
        process = run(mobilenet, path)
        assert process.returncode == 1 and text in process.stderr


def test_arm64_command_runs_mobilenet(mobilenet, tmp_path):
    assert_runs(["qemu-aarch64", ARM64 / "cli/taper"], mobilenet, LITE, tmp_path)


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


def test_fetched_dependencies_give_the_library_of_an_app(tmp_path):
    """With the options of the preset android, and Debian's sources in place of the downloads."""
    model, folder = saved("mobilenet_v3_small"), ROOT / "build-fetched"
    options = [
        "--preset",
        "arm64",
        "-DTAPER_FETCH_DEPS=ON",
        "-DTAPER_JAVA=ON",
        "-DTAPER_LAPACK=none",
    ]
    for source in Path(os.environ["TAPER_DEPENDENCY_SOURCES"]).glob("*/"):
        options.append(f"-DFETCHCONTENT_SOURCE_DIR_{source.name.upper()}={source}")
    build(folder, [model.folder / LITE], options, ["taper"])
    run = library_runner(folder / "src/libtaper.so", tmp_path)
    assert_matches(model, run(model, model.folder / LITE))
    kinds = {name.split("_")[0] for name in exported_names(folder / "src/libtaper.so")}
    assert kinds - {"JNI"} == {"taper", "Java"}


class Scripted(torch.nn.Module):
    """Its builtins are optional ones, and some of them call ops by name."""

    def __init__(self):
        super().__init__()
        layer = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.encoder = torch.nn.TransformerEncoder(layer, 1)

    def forward(self, x):
        lengths = sorted([len(word) for word in "a few".upper().split(" ")])
        padding = torch.tensor([[False] * n + [True] * (3 - n) for n in lengths])
        return self.encoder(x, src_key_padding_mask=padding)


def test_host_list_serves_builtins_and_bindings(tmp_path):
    x, model = torch.randn(2, 3, 8), torch.jit.script(Scripted().eval())
    model.save(tmp_path / "model.pt")
    np.save(tmp_path / "x.npy", x.numpy())
    models = [tmp_path / "model.pt", ROOT / "tests/bindings/values.ptl"]
    others = ["formats/counter.pt2", "formats/tally.pt", "python/fixtures/pytorch-1.13.ptl"]
    models += [ROOT / "tests" / name for name in others]
    build(HOST, models, HOST_OPTIONS, ["taper_cli", "c_api_test", "java_test"])
    output_of("ctest", "--test-dir", HOST, "-R", "^(c_api|java)$", "--no-tests=error", "-V")
    flags = ["--input", tmp_path / "x.npy", "--output", tmp_path]
    output_of(HOST / "cli/taper", "run", tmp_path / "model.pt", *flags)
    with torch.no_grad():
        torch.testing.assert_close(torch.from_numpy(np.load(tmp_path / "out0.npy")), model(x))


APP = """#include <torch/script.h>
#include <cstdio>
#include <typeinfo>
int main(int, char** arguments) try {
  const auto ids = torch::arange(6).view({1, 2, 3});
  std::printf("%f", torch::jit::load(arguments[1]).forward({ids}).toTensor().sum().item<float>());
} catch (const std::exception& error) {
  std::printf("%s: %s", typeid(error).name(), error.what());
}
"""


def test_host_app_with_a_list_from_pytorch(tmp_path):
    """Its list lacks the branches of `embedding` and `interpolate` that these layers never take."""
    layers = [torch.nn.Embedding(6, 4), torch.nn.Upsample(scale_factor=2.0)]
    model = torch.jit.script(torch.nn.Sequential(*layers).eval())
    model._save_for_lite_interpreter(str(tmp_path / "listed.ptl"))
    torch.jit.script(torch.nn.Sequential(*layers, torch.nn.ReLU())).save(tmp_path / "longer.pt")
    build_list(HOST, repr(torch.jit.export_opnames(model)), HOST_OPTIONS, ["taper_static"])
    (tmp_path / "app.cpp").write_text(APP)
    folders = ["-I", ROOT / "include", "-L", HOST / "torch/lib", "-L", HOST / "src"]
    output_of(
        "c++", tmp_path / "app.cpp", *folders, "-ltorch", "-flto=auto", "-o", tmp_path / "app"
    )

    expected = model(torch.arange(6).view(1, 2, 3)).sum().item()
    printed = output_of(tmp_path / "app", tmp_path / "listed.ptl")
    assert float(printed) == pytest.approx(expected, abs=1e-4)
    refusal = output_of(tmp_path / "app", tmp_path / "longer.pt")
    assert re.match("N5taper5ErrorE: .*left out: .*aten::relu.*SELECTED_OP_LIST", refusal)


@pytest.mark.parametrize("name", EIGHT)
def test_host_runs_a_model_from_its_own_list(name, tmp_path):
    model, formats = saved(name), [PT2, TORCHSCRIPT, LITE]
    build(HOST, [model.folder / each for each in formats], HOST_OPTIONS, ["taper_cli"])
    for each in formats:
        assert_runs([HOST / "cli/taper"], model, each, tmp_path)
