"""A request that cannot be honoured stops CMake with one error, which has each cause and its fix.

The tests share one build folder, since a first configure takes seconds. Each starts from the cache
of a plain configure.
"""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

ALL_GPUS = ["-DTAPER_VULKAN=ON", "-DTAPER_CUDA=ON", "-DTAPER_HIP=ON"]
SETTINGS = re.compile(r"TAPER_|CMAKE_|CUDA|CONDA_|MKL|AOCL|BLIS|OpenBLAS|VULKAN_|ROCM_|LD_LIBRARY")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not SETTINGS.match(name)}


class Folder:
    """A build folder, which a call configures."""

    def __init__(self, path, source=ROOT):
        self.path = path
        self.source = source
        self.cache = path / "CMakeCache.txt"

    def __call__(self, *options, cwd=None, **environment):
        command = ["cmake", "-S", self.source, "-B", self.path, "-G", "Ninja", *options]
        environment = ENVIRONMENT | {name: str(value) for name, value in environment.items()}
        return subprocess.run(
            command, capture_output=True, text=True, env=environment, cwd=cwd, check=False
        )

    def summary(self, *options, **settings):
        """Gives the lines of a successful run's summary, by their labels."""
        process = self(*options, **settings)
        assert process.returncode == 0, process.stderr
        return dict(re.findall(r"^--   (\S+(?: \S+)?)  +(.*)$", process.stdout, re.MULTILINE))

    def definitions(self):
        """Gives the strings that the compiler gets for the choice of BLAS and LAPACK."""
        commands = json.loads((self.path / "compile_commands.json").read_text())
        (command,) = [each["command"] for each in commands if "configured.cpp" in each["file"]]
        found = (re.match(r"-DTAPER_CONFIGURED_(\w+)=(.*)", word) for word in shlex.split(command))
        return {match[1]: ast.literal_eval(match[2]) for match in found if match}

    def link_command(self, target):
        ninja = ["ninja", "-C", self.path, "-t", "commands", "-s", target]
        return subprocess.run(ninja, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def plain_folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("build"))
    folder.summary("-DBUILD_TESTING=OFF")
    return folder, folder.cache.read_text()


@pytest.fixture
def configure(plain_folder):
    folder, cache = plain_folder
    folder.cache.write_text(cache)
    return folder


def assert_problems(process, *problems):
    """These are all the problems. Each is the start of one, and words from its cause and fix."""
    assert process.returncode == 1 and process.stderr.count("CMake Error") == 1, process.stderr
    paragraphs = re.findall(r"^   \S.*(?:\n     .*)+", process.stderr, re.MULTILINE)
    assert len(paragraphs) == len(problems), process.stderr
    for start, *parts in problems:
        found = [each for each in paragraphs if each.lstrip().startswith(start)]
        assert len(found) == 1, f"{start}\n{process.stderr}"
        assert "Fix: " in found[0] and found[0].count("\n") < 5, found[0]
        assert all(str(part) in found[0] for part in parts), found[0]


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def library(path, *symbols, needs=None):
    """Makes a shared library or an archive that defines `symbols`, and may call `needs`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    call = f"void {needs}(void); {needs}();" if needs else ""
    source = "".join(f"void {symbol}(void) {{ {call} }}\n" for symbol in symbols)
    is_archive = path.suffix == ".a"
    output = path.with_suffix(".o") if is_archive else path
    command = ["cc", "-xc", "-", "-fPIC", "-c" if is_archive else "-shared", "-o", output]
    subprocess.run(command, input=source, text=True, check=True)
    if is_archive:
        subprocess.run(["ar", "rcs", path, output], check=True)
    return path


def linked_symbols(kind):
    """Gives what a static program needs of a BLAS, or of a LAPACK."""
    routines = (ROOT / "src/backends/blas/routines.inc").read_text()
    names = re.findall(rf"^TAPER_{kind}_ROUTINE\((\w+)\)", routines, re.MULTILINE)
    table = (ROOT / f"src/backends/blas/static/{kind.lower()}.cpp").read_text()
    others = re.findall(r"TAPER_LINKED\((\w+_)\)", table)
    return {*others, *(f"{precision}{name}_" for precision in "sd" for name in names)}


def hiding(kind, folder):
    """Gives the options with which CMake finds no PROGRAM, LIBRARY or PACKAGE outside `folder`."""
    return [f"-DCMAKE_FIND_ROOT_PATH={folder}", f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY"]


def only_libraries_of(root):
    """Gives the options with which all libraries but zlib must come from `root`/usr/lib."""
    zlib = subprocess.check_output(["cc", "-print-file-name=libz.so"], text=True).strip()
    return [*hiding("LIBRARY", root), f"-DZLIB_LIBRARY={os.path.normpath(zlib)}"]


def test_summary_and_defaults(configure):
    summary = configure.summary(TAPER_BLAS="MKL")
    assert 8 <= len(summary) <= 12
    assert summary["BLAS"].startswith("builtin") and "TAPER_BLAS=MKL overrides" in summary["BLAS"]
    assert summary["LAPACK"].startswith("auto") and summary["CUDA"] == "off"
    assert re.match(r"Highway 1\.\d+\.\d+, zlib 1\.", summary["Libraries"])
    expected = {"BLAS": "builtin", "BLAS_FILE": "", "LAPACK": "auto", "LAPACK_FILE": ""}
    assert configure.definitions() == expected


def test_a_dependency_that_is_missing_then_old_then_installed(configure, tmp_path):
    def install(name):
        (tmp_path / "include" / name).symlink_to(f"/usr/include/{name}")

    (tmp_path / "include").mkdir()
    for name in ("rapidjson", "kissfft", "stb", "zlib.h", "zconf.h"):
        install(name)
    options = [f"-DCMAKE_PREFIX_PATH={tmp_path}", "-DCMAKE_IGNORE_PATH=/usr/include;/include"]
    assert_problems(
        configure(*options),
        ("Highway: hwy/highway.h was not found", f"Looked in: {tmp_path}", "install libhwy-dev"),
    )

    header = tmp_path / "include/hwy/highway.h"
    header.parent.mkdir()
    header.write_text("#define HWY_MAJOR 0\n#define HWY_MINOR 17\n#define HWY_PATCH 0\n")
    assert_problems(configure(), ("Highway: ", header, "needs Highway 1.0.3 or newer"))

    shutil.rmtree(header.parent)
    install("hwy")
    assert "Highway 1." in configure.summary()["Libraries"]


def test_all_problems_come_in_one_error(configure, tmp_path):
    hidden = [option for kind in ("INCLUDE", "PACKAGE") for option in hiding(kind, tmp_path)]
    requests = ["-DBUILD_TESTING=ON", "-DTAPER_PYTHON=ON", f"-DPython_EXECUTABLE={tmp_path}/python"]
    assert_problems(
        configure(*hidden, *hiding("PROGRAM", tmp_path), *requests, *ALL_GPUS),
        ("Highway: ", tmp_path, "libhwy-dev", "HWY_INCLUDE_DIR"),
        ("RapidJSON: rapidjson/reader.h", "rapidjson-dev"),
        ("kissfft: kissfft/kissfft.hh", "libkissfft-dev"),
        ("zlib: zlib.h", "Looked in", "zlib1g-dev"),
        ("CLI11: ", "Looked in", "libcli11-dev"),
        ("fmt: ", "libfmt-dev"),
        ("stb_image: stb_image.h", "libstb-dev"),
        (f"Python: {tmp_path}/python", "3.11", "Python_EXECUTABLE"),
        ("GoogleTest: ", "libgmock-dev", "-DBUILD_TESTING=OFF"),
        ("Boost.Context: ", "libboost-context-dev", "-DBUILD_TESTING=OFF"),
        ("lavapipe: ", "mesa-vulkan-drivers"),
        ("Vulkan's validation layer: ", "vulkan-validationlayers"),
        ("Vulkan: vulkan/vulkan.h", "VULKAN_SDK", "libvulkan-dev"),
        ("volk: volk.h", "libvulkan-volk-dev", "VOLK_INCLUDE_DIR"),
        ("TAPER_VULKAN: glslc is neither on PATH nor under VULKAN_SDK", "apt install glslc"),
        ("TAPER_CUDA: nvcc is not on PATH", "/usr/local/cuda", "set CUDA_HOME"),
        ("TAPER_HIP: hipcc is not on PATH", "/opt/rocm", "apt install hipcc"),
    )


def test_java_without_a_jdk(configure, tmp_path):
    assert_problems(
        configure("-DTAPER_JAVA=ON", *hiding("PROGRAM", tmp_path), JAVA_HOME=""),
        ("TAPER_JAVA: javac is not on PATH", "default-jdk-headless", "JAVA_HOME"),
    )
    assert_problems(
        configure(JAVA_HOME=tmp_path), (f"TAPER_JAVA: expected a JDK in {tmp_path}", "jni.h")
    )


def test_locations_that_are_wrong(configure, tmp_path):
    zlib = library(tmp_path / "libz.so", "no_inflate")
    assert_problems(
        configure(
            f"-DSTB_INCLUDE_DIR={tmp_path}", f"-Dfmt_DIR={tmp_path}", f"-DZLIB_LIBRARY={zlib}"
        ),
        (f"stb_image: stb_image.h is not in {tmp_path}", "-USTB_INCLUDE_DIR"),
        ("fmt: no usable CMake package", tmp_path, "-Ufmt_DIR"),
        ("zlib: ", zlib, "does not build", "inflateInit2_", "zlib1g-dev"),
    )


def test_python_without_nanobind(configure, tmp_path):
    python = program(tmp_path / "python", f'[ "$1" = -m ] || exec {sys.executable} "$@"')
    assert_problems(
        configure("-DTAPER_PYTHON=ON", f"-DPython_EXECUTABLE={python}"),
        ("nanobind: it was not found", f"{python} -m pip install"),
    )


def test_no_library_is_blamed_for_the_flags(configure):
    assert_problems(
        configure("-DCMAKE_CXX_FLAGS=-fno-exceptions"),
        ("Compiler: ", "exception", "correct CMAKE_CXX_FLAGS"),
    )
    assert_problems(
        configure("-DCMAKE_CXX_FLAGS=", "-DTAPER_SANITIZE=adress", "-DCMAKE_BUILD_TYPE=Relase"),
        ("TAPER_SANITIZE: ", "adress", "address,undefined"),
        ("CMAKE_BUILD_TYPE: Relase is no build type", "-DCMAKE_BUILD_TYPE=Release"),
    )


def test_compilers_that_cannot_build_a_kernel(configure, tmp_path):
    complaint = r"nvcc fatal : no 'compute_12'; see C:\q ${docs"
    (tmp_path / "said").write_text(f"a banner\n{complaint}\nmore\n")
    nvcc = program(tmp_path / "nvcc", f"cat {tmp_path}/said >&2; exit 1")
    hipcc = program(tmp_path / "hipcc", "exit 3")
    assert_problems(
        configure(*ALL_GPUS[1:], f"-DCMAKE_CUDA_COMPILER={nvcc}", f"-DTAPER_HIPCC={hipcc}"),
        (f"TAPER_CUDA: {nvcc} cannot compile", complaint, "CMAKE_CUDA_ARCHITECTURES"),
        (f"TAPER_HIP: {hipcc} cannot compile", "status 3", "TAPER_HIP_ARCHITECTURES"),
    )
    absent = tmp_path / "absent"
    assert_problems(
        configure(f"-DCMAKE_CUDA_COMPILER={absent}", "-DTAPER_HIP_ARCHITECTURES="),
        (f"TAPER_CUDA: {absent} cannot compile", "No such file", "set CMAKE_CUDA_COMPILER"),
        ("TAPER_HIP: TAPER_HIP_ARCHITECTURES is empty", "gfx1030"),
    )


def test_architectures_wait_for_their_back_end(configure, tmp_path):
    refusal = ("CMAKE_CUDA_ARCHITECTURES: it names 86, but TAPER_CUDA is OFF", "-DTAPER_CUDA=ON")
    assert_problems(
        configure("-DCMAKE_CUDA_ARCHITECTURES=86", "-DTAPER_HIP_ARCHITECTURES=gfx908"),
        refusal,
        ("TAPER_HIP_ARCHITECTURES: it names gfx908", "-DTAPER_HIP=ON"),
    )
    assert_problems(configure("-UTAPER_HIP_ARCHITECTURES"), refusal)

    nvcc = program(tmp_path / "nvcc", 'for output; do :; done; echo kernel > "$output"')
    summary = configure.summary("-DTAPER_CUDA=ON", f"-DCMAKE_CUDA_COMPILER={nvcc}")
    assert summary["CUDA"] == f"for 86, with {nvcc}"
    configure.summary("-DTAPER_CUDA=OFF")
    assert configure.summary()["CUDA"] == "off"


def test_unknown_options_are_refused_and_then_forgotten(configure):
    options = "TAPER_BLASS=BLIS TAPER_VULCAN=ON TAPR_CUDA=ON taper_python=1 TAPER_LAPACK_LIBRARY=x"
    options += " TAPER_ROCM=ON TAPER_CUDA_ARCH=90 TAPER_NUM_THREADS=2"
    assert_problems(
        configure(*(f"-D{option}" for option in options.split())),
        ("TAPER_BLASS: taper has no such option", "-DTAPER_BLAS=BLIS?"),
        ("TAPER_VULCAN: ", "-DTAPER_VULKAN=ON?"),
        ("TAPR_CUDA: ", "-DTAPER_CUDA=ON?"),
        ("taper_python: ", "-DTAPER_PYTHON=1?"),
        ("TAPER_LAPACK_LIBRARY: ", "nearest name is TAPER_LAPACK;"),
        ("TAPER_ROCM: ", "-DTAPER_HIP=ON"),
        ("TAPER_CUDA_ARCH: ", "-DCMAKE_CUDA_ARCHITECTURES=90"),
        ("TAPER_NUM_THREADS: ", "in the environment"),
    )
    assert configure.summary()["BLAS"].startswith("builtin")


def test_pytorch_spellings_are_refused_and_then_forgotten(configure):
    options = "USE_CUDA=ON USE_ROCM=1 USE_VULKAN=OFF BLAS=BLIS BUILD_CAFFE2=0 USE_MKL=ON"
    options += " USE_MKLDNN=0 BUILD_TEST=0 TORCH_CUDA_ARCH_LIST=8.0;9.0+PTX"
    assert_problems(
        configure(*(f"-D{option}" for option in options.split())),
        ("USE_CUDA: ", "PyTorch's", "-DTAPER_CUDA=ON"),
        ("USE_ROCM: ", "-DTAPER_HIP=1"),
        ("USE_VULKAN: ", "-DTAPER_VULKAN=OFF"),
        ("BLAS: ", "-DTAPER_BLAS=BLIS"),
        ("BUILD_CAFFE2: ", "leave it out", "TAPER_PYTHON"),
        ("USE_MKL: ", "-DTAPER_BLAS=MKL"),
        ("USE_MKLDNN: ", "TAPER_BLAS"),
        ("BUILD_TEST: ", "-DBUILD_TESTING=0"),
        ("TORCH_CUDA_ARCH_LIST: ", '-DCMAKE_CUDA_ARCHITECTURES="80;90"'),
    )
    assert configure.summary()["CUDA"] == "off"


def test_values_that_cannot_be_honoured(configure, tmp_path):
    options = "TAPER_BLAS=OpenBLS TAPER_LAPACK=flam TAPER_CUDA=OF"
    assert_problems(
        configure(
            *(f"-D{option}" for option in options.split()),
            f"-DSELECTED_OP_LIST={tmp_path}/ops.yaml",
        ),
        ("TAPER_BLAS: expected builtin, auto, OpenBLAS", '"OpenBLS"', "-DTAPER_BLAS=OpenBLAS?"),
        ("TAPER_LAPACK: expected auto, none", "-DTAPER_LAPACK=FLAME?"),
        ('TAPER_CUDA: expected ON or OFF, got "OF"', "-DTAPER_CUDA=OFF"),
        (f"SELECTED_OP_LIST: {tmp_path}/ops.yaml does not exist", "-DSELECTED_OP_LIST="),
    )


@pytest.mark.parametrize(
    ("value", "cause", "fix"),
    [("blis", "BLIS is a BLAS", "=FLAME"), ("builtin", "taper has no builtin LAPACK", "=auto")],
)
def test_what_has_no_lapack(configure, value, cause, fix):
    assert_problems(configure(f"-DTAPER_LAPACK={value}"), (f"TAPER_LAPACK: {cause}", fix))


def test_a_blas_that_is_missing_and_then_installed(configure, tmp_path):
    flame = library(tmp_path / "usr/lib/libflame.so.1", "sgetrf_", needs="sgemm_")
    assert_problems(
        configure(*only_libraries_of(tmp_path), "-DTAPER_BLAS=flame", "-DTAPER_LAPACK=Flame"),
        (
            "TAPER_BLAS: BLIS was not found",
            "libblis.so.4",
            tmp_path,
            "install libblis4",
            "AOCL_ROOT",
        ),
        (f"TAPER_LAPACK: {flame} needs BLIS", "install libblis4"),
    )
    blis = library(tmp_path / "usr/lib/libblis.so.4", "sgemm_")
    assert configure.summary()["BLAS"] == f"BLIS, {blis}"
    assert configure.definitions() == {
        "BLAS": "BLIS",
        "BLAS_FILE": str(blis),
        "LAPACK": "FLAME",
        "LAPACK_FILE": str(flame),
    }


def test_auto_never_fails(configure, tmp_path):
    summary = configure.summary(*only_libraries_of(tmp_path), "-DTAPER_BLAS=AUTO")
    assert "finds none (taper's own kernels" in summary["BLAS"]
    assert "finds none" in summary["LAPACK"] and "install libopenblas0" in summary["LAPACK"]


def test_files_that_are_no_blas(configure, tmp_path):
    other = library(tmp_path / "libother.so", "something")
    text = tmp_path / "liblapack.so"
    text.write_text("INPUT(-lm)\n")
    assert_problems(
        configure(f"-DTAPER_BLAS={other}", f"-DTAPER_LAPACK={text}"),
        (f"TAPER_BLAS: {other} is no BLAS: it does not define sgemm_", "OpenBLAS"),
        (f"TAPER_LAPACK: {text} is no library", "give the path"),
    )
    broken = library(tmp_path / "libbroken.so", "sgemm_", needs="absent_function")
    assert_problems(
        configure(f"-DTAPER_BLAS={broken}", f"-DTAPER_LAPACK={tmp_path}/absent.so"),
        (f"TAPER_BLAS: a program cannot be linked with {broken}", "absent_function"),
        (f"TAPER_LAPACK: {tmp_path}/absent.so does not exist", "give the path"),
    )


def test_changed_options_take_effect(configure, tmp_path):
    odd = library(tmp_path / "a b;'c\"$d#[e" / "libodd.so", "scipy_sgemm_64_", "sgetrf_64_")
    relative = library(tmp_path / "liblocal.so", "sgetrf_")
    configure.summary(f"-DTAPER_BLAS={odd}", "-DTAPER_LAPACK=./liblocal.so", cwd=tmp_path)
    assert configure.definitions()["BLAS"] == str(odd)

    mkl = library(tmp_path / "mkl/lib/intel64/libmkl_rt.so.3", "sgemm_")
    configure.summary("-DTAPER_BLAS=mkl", MKLROOT=tmp_path / "mkl")
    expected = {"BLAS": "MKL", "BLAS_FILE": str(mkl), "LAPACK": str(relative)}
    assert configure.definitions().items() >= expected.items()

    # As when a build configures again, from a shell without MKLROOT.
    configure.summary("-DTAPER_LAPACK=none")
    expected |= {"LAPACK": "none", "LAPACK_FILE": ""}
    assert configure.definitions() == expected


def test_static_programs_link_their_libraries(configure, tmp_path):
    blas, lapack = linked_symbols("BLAS"), linked_symbols("LAPACK")
    shared = library(tmp_path / "libshared.so", "sgetrf_")
    options = [*only_libraries_of(tmp_path), "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    assert_problems(
        configure(*options, "-DTAPER_BLAS=OpenBLAS", f"-DTAPER_LAPACK={shared}"),
        ("TAPER_BLAS: a program linked with -static needs an archive", "libopenblas.a"),
        (f"TAPER_LAPACK: {shared} is a shared library", "ends in .a"),
    )

    archive = library(tmp_path / "usr/lib/libopenblas.a", *blas)
    assert_problems(
        configure("-DTAPER_LAPACK=OpenBLAS"),
        (f"TAPER_LAPACK: {archive} is no LAPACK", "does not define s"),
    )

    library(archive, *(blas | lapack), "openblas_get_config")
    assert str(archive) in configure.summary("-DTAPER_LAPACK=auto")["LAPACK"]
    command = configure.link_command("cli/taper")
    assert "-u,taper_linked_blas,-u,taper_linked_lapack,-u,openblas_get_config " in command
    assert command.index("libtaper.a") < command.index(str(archive))

    # Each has both, so whichever comes first would serve for both.
    other = library(tmp_path / "libother.a", *(blas | lapack))
    assert_problems(
        configure(f"-DTAPER_LAPACK={other}"),
        ("TAPER_BLAS: a program would take sgemm_", f"from {other}, not from {archive}."),
    )


def test_a_change_of_compiler_keeps_the_options(configure, tmp_path):
    folder = Folder(tmp_path / "build")
    shutil.copytree(configure.path / "CMakeFiles", folder.path / "CMakeFiles")
    folder.cache.write_text(
        configure.cache.read_text().replace(str(configure.path), str(folder.path))
    )
    old = program(tmp_path / "old++", 'exec g++ -w -U__GNUC__ -D__GNUC__=9 "$@"')
    assert_problems(
        folder(f"-DCMAKE_CXX_COMPILER={old}", "-DTAPER_LAPACK=none"),
        (f"Compiler: {old} cannot build taper", "It is GNU 9.", "needs 12", "CMAKE_CXX_COMPILER"),
    )
    cache = folder.cache.read_text()
    assert "TAPER_LAPACK:STRING=none" in cache and "BUILD_TESTING:BOOL=OFF" in cache


def test_a_parent_project_keeps_its_own_options(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.25)
        project(parent CXX)
        set(TAPER_LAPACK none)
        add_subdirectory({ROOT} taper)
        add_subdirectory({ROOT}/examples/cpp example)
        """
    )
    folder = Folder(tmp_path / "build", source=tmp_path)
    options = ["USE_CUDA=ON", "BLAS=Eigen", "CMAKE_CUDA_ARCHITECTURES=90", "TAPER_CHECKOUT=here"]
    summary = folder.summary(*(f"-D{option}" for option in options))
    assert summary["LAPACK"].startswith("none") and "tests" not in summary["Builds"]
    assert "USE_CUDA:UNINITIALIZED=ON" in folder.cache.read_text()
    assert_problems(folder("-DTAPER_BLASS=BLIS"), ("TAPER_BLASS: ", "-DTAPER_BLAS=BLIS?"))
