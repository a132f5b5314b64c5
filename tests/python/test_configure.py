"""A back end that cannot be built stops CMake with one error, which has the cause and the fix."""

import os
import shutil
import subprocess

import pytest
from harness import ROOT

ALL_ON = ["-DTAPER_VULKAN=ON", "-DTAPER_CUDA=ON", "-DTAPER_HIP=ON"]


@pytest.fixture
def configure(tmp_path):
    """Configures with no GPU compiler to be found, whatever this machine has."""
    nothing = tmp_path / "nothing"
    nothing.mkdir()
    command = [
        *("cmake", "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", "-DBUILD_TESTING=OFF"),
        f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}",
        f"-DCMAKE_CXX_COMPILER={shutil.which('c++')}",
        f"-DCMAKE_AR={shutil.which('ar')}",
        f"-DCMAKE_FIND_ROOT_PATH={nothing}",
        "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY",
    ]
    environment = {name: value for name, value in os.environ.items() if name != "CUDACXX"}
    return lambda *options: subprocess.run(
        [*command, *options], capture_output=True, text=True, env=environment, check=False
    )


def assert_problems(process, *problems):
    """Each is the start of a cause, and words from the rest of it and from its fix."""
    assert process.returncode == 1 and process.stderr.count("CMake Error") == 1, process.stderr
    paragraphs = process.stderr.split("\n   TAPER_")[1:]
    for start, *parts in problems:
        (found,) = [each for each in paragraphs if f"TAPER_{each}".startswith(start)]
        assert "Fix: " in found and all(part in found for part in parts), found


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_missing_compilers_come_in_one_error(configure):
    assert_problems(
        configure(*ALL_ON),
        ("TAPER_VULKAN: glslc is neither on PATH nor under VULKAN_SDK", "apt install glslc"),
        ("TAPER_CUDA: nvcc is not on PATH", "/usr/local/cuda", "set CUDA_HOME"),
        ("TAPER_HIP: hipcc is not on PATH", "/opt/rocm", "apt install hipcc"),
    )


def test_missing_headers(configure, tmp_path):
    folders = [f"-DVOLK_INCLUDE_DIR={tmp_path}", f"-DVULKAN_INCLUDE_DIR={tmp_path}"]
    assert_problems(
        configure("-DTAPER_VULKAN=ON", *folders),
        (f"TAPER_VULKAN: volk.h is not in {tmp_path}", "libvulkan-volk-dev", "VOLK_INCLUDE_DIR"),
        (f"TAPER_VULKAN: vulkan/vulkan.h is not in {tmp_path}", "apt install libvulkan-dev"),
    )


def test_compilers_that_cannot_build_a_kernel(configure, tmp_path):
    complaint = r"nvcc fatal : no 'compute_12'; see C:\q ${docs"
    (tmp_path / "said").write_text(f"a banner\n{complaint}\nmore\n")
    glslc = tmp_path / "absent"
    nvcc = program(tmp_path / "nvcc", f"cat {tmp_path}/said >&2; exit 1")
    hipcc = program(tmp_path / "hipcc", "exit 3")
    compilers = [
        f"-DTAPER_GLSLC={glslc}",
        f"-DCMAKE_CUDA_COMPILER={nvcc}",
        f"-DTAPER_HIPCC={hipcc}",
    ]
    assert_problems(
        configure(*ALL_ON, *compilers),
        (f"TAPER_VULKAN: {glslc} cannot compile", "No such file", "set TAPER_GLSLC"),
        (f"TAPER_CUDA: {nvcc} cannot compile", complaint, "CMAKE_CUDA_ARCHITECTURES"),
        (f"TAPER_HIP: {hipcc} cannot compile", "status 3", "TAPER_HIP_ARCHITECTURES"),
    )


def test_no_architecture(configure):
    assert_problems(
        configure("-DTAPER_HIP=ON", "-DTAPER_HIP_ARCHITECTURES="),
        ("TAPER_HIP: TAPER_HIP_ARCHITECTURES is empty", "gfx1030"),
    )


def test_pytorch_spellings_are_refused_and_then_forgotten(configure):
    assert_problems(
        configure("-DUSE_CUDA=ON", "-DUSE_ROCM=1", "-DUSE_VULKAN=OFF"),
        ("TAPER_CUDA: USE_CUDA is PyTorch's", "-DTAPER_CUDA=ON"),
        ("TAPER_HIP: USE_ROCM is PyTorch's", "-DTAPER_HIP=1"),
        ("TAPER_VULKAN: USE_VULKAN is PyTorch's", "-DTAPER_VULKAN=OFF"),
    )
    again = configure()
    assert again.returncode == 0, again.stderr
