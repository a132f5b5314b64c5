"""speed_benchmark_torch takes the flags of PyTorch's tool, and prints its lines."""

import re
import subprocess

import pytest
import torch
from harness import TAPER, export


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    inputs = torch.ones(1, 2, 1, 2), torch.ones(1, dtype=torch.int64)
    path = export(lambda x, y: x.sum() + y, tmp_path_factory.mktemp("model") / "sum.pt2", *inputs)
    command = [TAPER.with_name("speed_benchmark_torch"), "--model", path, "--input_dims=1,2,1,2;1"]
    return lambda *flags: subprocess.run(
        [*command, *flags], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("pep", [["--report_pep"], ["--report_pep=true"], ["--report_pep", "1"]])
def test_lines(benchmark, pep):
    formats = "--input_memory_format=channels_last;contiguous_format"
    flags = ["--input_type=float;int64", formats, "--warmup=1", "--iter", "2", "--vulkan=false"]
    lines = benchmark(*flags, "--print_output", *pep).stdout.splitlines()
    assert lines[0].strip() == "5"
    observed = r'PyTorchObserver {"type": "NET", "unit": "us", "metric": "latency", "value": "\d+"}'
    assert [bool(re.fullmatch(observed, line)) for line in lines[-4:-1]] == [False, True, True]
    result = r"Main run finished\. Microseconds per iter: (\S+)\. Iters per second: (\S+)"
    microseconds, rate = map(float, re.fullmatch(result, lines[-1]).groups())
    assert microseconds * rate == pytest.approx(1e6, rel=1e-4)


@pytest.mark.parametrize(
    ("flag", "status", "words"),
    [
        ("--input_type=double", 2, "uint8_t"),
        ("--iter=0", 2, "--iter"),
        ("--input_type=float;float;float", 1, "each of 2 inputs"),
        ("--input_dims=1,x", 1, '"1,x"'),
        ("--input_type=float", 1, "int64"),
    ],
)
def test_refusals(benchmark, flag, status, words):
    process = benchmark(flag)
    assert process.returncode == status and words in process.stderr, process.stderr
