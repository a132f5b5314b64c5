"""The taper command: usage, `run`, `inspect` and `bench`. Pictures are in test_cli_image.py."""

import json
import os
import re
import resource
import subprocess
import zipfile

import numpy as np
import pytest
import torch
from harness import ROOT, TAPER, backends, expect_error, expect_success, export, input_flags, taper

DEMO = ROOT / "examples/demo/fashion.pt2"
HOSTILE = 'a"\\\x1b[2J\n\u009b\u202eé'


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Exports a function to a folder of its own."""
    return lambda *arguments: export(
        arguments[0], tmp_path_factory.mktemp("model") / "model.pt2", *arguments[1:]
    )


@pytest.fixture(scope="module")
def scores(saved):
    return saved(lambda x: x + 0, torch.zeros(1, 4))


@pytest.fixture(scope="module")
def with_constants(saved):
    def function(x, factor, nothing, y):
        return x * factor, None, 7, (y + 1).bfloat16()

    return saved(function, torch.zeros(2), 3, None, torch.zeros(8, dtype=torch.bfloat16))


def renamed(source, target, old, new):
    """Copies a model, with some text in its graph replaced."""
    with zipfile.ZipFile(source) as reader, zipfile.ZipFile(target, "w") as writer:
        for name in reader.namelist():
            data = reader.read(name)
            if name.endswith("models/model.json"):
                assert old.encode() in data
                data = data.replace(old.encode(), json.dumps(new)[1:-1].encode())
            writer.writestr(name, data)
    return target


def test_version_and_help():
    assert re.fullmatch(r"taper \d+\.\d+\.\d+\n", expect_success("--version"))
    assert "inspect" in expect_success("--help")
    assert "--labels" in expect_success("run", "--help")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "command"),
        (["rnu"], "rnu"),
        (["run"], "MODEL"),
        (["run", DEMO, "extra"], "extra"),
        (["run", DEMO, "--input"], "--input"),
        (["run", DEMO, "--output", ""], "--output"),
        (["run", DEMO, "--top", "0"], "--top"),
        (["run", DEMO, "--threads", "-1"], "--threads"),
        (["run", DEMO, "--threads", "1.5"], "--threads"),
        (["run", DEMO, "--threads", "99999999999"], "--threads"),
        (["run", DEMO, "--device", "tpu"], "tpu"),
        (["run", DEMO, "--device", "cuda:-1"], "cuda:-1"),
        (["run", DEMO, "--device", "cuda:"], "cuda:"),
        (["doctor", DEMO], "fashion.pt2"),
        (["bench", DEMO, "--seconds", "nan"], "--seconds"),
        (["inspect", DEMO, "--top", "1"], "--top"),
    ],
)
def test_bad_usage(arguments, named):
    process = taper(*arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert named in process.stderr


@pytest.mark.parametrize("command", ["run", "bench", "inspect"])
def test_missing_model_or_back_end(command, tmp_path):
    assert "absent.pt2" in expect_error(command, tmp_path / "absent.pt2")
    for name, backend in backends().items():
        # In a build with HIP and without CUDA, the name cuda leads to HIP.
        if name == "cuda" and not backend["built"] and backends()["hip"]["built"]:
            continue
        message = expect_error(command, DEMO, "--device", f"{name}:99")
        assert f"cannot use {name}:99: {backend['reason'] or 'there '}" in message
        assert (f"-DTAPER_{name.upper()}=ON" in message) != backend["built"]


def test_method_and_device(scores, tmp_path):
    flags = input_flags(tmp_path, torch.zeros(1, 4))
    assert expect_success("run", *flags, scores, "--method", "forward", "--device", "cpu")
    assert '"encode"' in expect_error("run", scores, *flags, "--method", "encode")


def test_inputs_fixed_at_export_are_optional(with_constants, tmp_path):
    x, y = torch.tensor([1.0, 2.5]), torch.arange(8.0)
    summary = (
        "out0: float32 [2] = 3, 7.5\n"
        "out1: None\n"
        "out2: 7\n"
        "out3: bfloat16 [8] = 1, 2, 3, 4, 5, 6, ...\n"
    )
    for inputs in ([x, y], [x, torch.tensor(3), y]):
        assert expect_success("run", with_constants, *input_flags(tmp_path, *inputs)) == summary
    for wrong in (torch.tensor(4), torch.zeros(2)):
        assert "3" in expect_error("run", with_constants, *input_flags(tmp_path, x, wrong, y))
    message = expect_error("run", with_constants, *input_flags(tmp_path, x))
    assert re.search(r"expected 2 inputs.*float32 \[2\].*bfloat16 \[8\].*got 1", message)


def test_output_folder(with_constants, tmp_path):
    folder = tmp_path / "new/folder"
    flags = input_flags(tmp_path, torch.ones(2), torch.ones(8))
    assert expect_success("run", with_constants, *flags, "--output", folder) == ""
    arrays = {path.name: np.load(path) for path in folder.iterdir()}
    assert {name: (a.dtype.name, a.tolist()) for name, a in arrays.items()} == {
        "out0.npy": ("float32", [3, 3]),
        "out2.npy": ("int64", 7),
        "out3.npy": ("float32", [2] * 8),
    }
    assert "out0.npy" in expect_error(
        "run", with_constants, *flags, "--output", folder / "out0.npy"
    )


def top(model, folder, values, *flags):
    output = expect_success("run", model, *input_flags(folder, torch.tensor(values)), *flags)
    return [line.split(maxsplit=2) for line in output.splitlines()]


def test_top_ranks_logits_and_probabilities(scores, tmp_path):
    chances = [0.1, 0.6, 0.3, 0.0]
    logits = (torch.tensor([chances]).log() + 1000).tolist()
    for values in ([chances], logits):
        assert top(scores, tmp_path, values, "--top", 2) == [["1", "60.00%"], ["2", "30.00%"]]
    assert [row[0] for row in top(scores, tmp_path, [[0.0] * 4], "--top", 9)] == list("0123")


def test_top_ranks_each_row(saved, tmp_path):
    model = saved(lambda x: x + 0, torch.zeros(2, 2))
    assert top(model, tmp_path, [[0.25, 0.75], [1.0, 0.0]], "--top", 1) == [
        ["row", "0:"],
        ["1", "75.00%"],
        ["row", "1:"],
        ["0", "100.00%"],
    ]


def test_top_gives_a_single_logit_a_sigmoid(saved, tmp_path):
    model = saved(lambda x: x + 0, torch.zeros(1, 1))
    for logit, chance in [(0.0, "50.00%"), (1.0, "73.11%"), (-1000.0, "0.00%")]:
        assert top(model, tmp_path, [[logit]], "--top", 1) == [["0", chance]]


def test_top_refuses_what_is_no_scores(saved, scores, tmp_path):
    for bad in (np.nan, np.inf):
        flags = input_flags(tmp_path, torch.tensor([[0, bad, 1, 0]]))
        assert "NaN or infinity" in expect_error("run", scores, *flags, "--top", 1)
    flags = input_flags(tmp_path, torch.zeros(3))
    model = saved(lambda x: x.long(), torch.zeros(3))
    assert "got int64 [3]" in expect_error("run", model, *flags, "--top", 1)


@pytest.mark.parametrize(
    "text",
    [
        "é\rb b\r\rd\x1b\r",
        "é\nb b\n\nd\x1b\n  \n\t ",
        "\ufeffé\r\nb b\r\n\r\nd\x1b",
        "é\nb b\n\nd\x1b\n\n",
    ],
)
def test_labels(scores, tmp_path, text):
    labels = tmp_path / "labels.txt"
    labels.write_bytes(text.encode())
    rows = top(scores, tmp_path, [[4.0, 3, 2, 1]], "--labels", labels)
    assert [row[2:] for row in rows] == [["é"], ["b b"], [], ["d\\x1b"]]


def test_wrong_labels(scores, tmp_path):
    command = ["run", scores, *input_flags(tmp_path, torch.zeros(1, 4)), "--labels"]
    labels = tmp_path / "labels.txt"
    assert "No such file" in expect_error(*command, labels)
    assert "directory" in expect_error(*command, tmp_path)
    for count in (0, 3, 5):
        labels.write_text("label\n" * count)
        assert f"expected 4 labels, one for each class, got {count}" in expect_error(
            *command, labels
        )


def test_inspect():
    program = torch.export.load(DEMO)
    weights = sum(tensor.nbytes for tensor in program.state_dict.values())
    info = json.loads(expect_success("inspect", DEMO, "--json"))
    assert info["inputs"] == [
        {"name": "input", "type": "Tensor", "dtype": "float32", "shape": [1, 1, 28, 28]}
    ]
    assert [result["shape"] for result in info["results"]] == [[1, 10]]
    assert (info["ops"]["aten::conv2d"], info["unsupported_ops"]) == (4, [])
    assert info["weight_bytes"] == weights
    text = expect_success("inspect", DEMO)
    for part in ("float32 [1, 1, 28, 28]", "float32 [1, 10]", "4  aten::conv2d\n", str(weights)):
        assert part in text


def test_inspect_shows_constants(with_constants):
    inputs = json.loads(expect_success("inspect", with_constants, "--json"))["inputs"]
    assert [entry.get("constant") for entry in inputs] == [None, "3", "None", None]
    assert "3 (fixed at export)" in expect_success("inspect", with_constants)


def test_text_from_a_model_stays_text(scores, tmp_path):
    model = renamed(scores, tmp_path / "model.pt2", "aten.add.", f"aten.{HOSTILE}.")
    line = expect_success("inspect", model, "--json")
    assert line.isascii() and line[:-1].isprintable()
    assert json.loads(line)["unsupported_ops"] == [
        r'aten::a"\\x1b[2J\x0a\xc2\x9b\xe2\x80\xaeé.Tensor'
    ]
    text = expect_success("inspect", model)
    assert text.replace("\n", "").isprintable()
    assert re.search(r"\\x1b\[2J\\x0a.*é.Tensor  \(unsupported\)\n", text)
    assert "[2J" in expect_error("run", model)
    assert "\\xff" in expect_error("run", os.fsdecode(b"\xff.pt2"))


def bench(model, *flags):
    output = expect_success("bench", model, "--seconds", 0.05, "--json", *flags)
    assert output.count("\n") == 1
    return json.loads(output)


def test_bench_figures(tmp_path):
    figures = bench(DEMO, "--threads", 1, *input_flags(tmp_path, torch.zeros(1, 1, 28, 28)))
    assert 0 < figures["min_ms"] <= figures["median_ms"] <= figures["p95_ms"]
    assert figures["load_ms"] > 0 and figures["first_run_ms"] > 0
    assert figures["threads"] == 1 and figures["iterations"] >= 3
    assert "[1, 1, 28, 28]" in expect_error("bench", DEMO, *input_flags(tmp_path, torch.zeros(1)))


def test_bench_memory_is_not_its_parents():
    ballast = torch.ones(2**30, dtype=torch.uint8)
    assert 1 < bench(DEMO)["peak_rss_mb"] < ballast.nbytes / 2**20 / 2


def test_bench_makes_valid_inputs(with_constants, saved):
    class Embeddings(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.words, self.types = torch.nn.Embedding(3, 4), torch.nn.Embedding(1, 4)

        def forward(self, input_ids, token_type_ids, mask):
            return (self.words(input_ids) + self.types(token_type_ids)) * mask[:, None]

    ids = torch.zeros(50, dtype=torch.long)
    assert bench(saved(Embeddings(), ids, ids.int(), ids.bool()))["median_ms"] > 0
    assert bench(with_constants)["median_ms"] > 0


def test_profile_and_trace(tmp_path):
    trace = tmp_path / "trace.json"
    steps = bench(DEMO, "--profile", "--trace", trace)["steps"]
    assert sum(step["share"] for step in steps) == pytest.approx(1, abs=1e-3)
    assert any("conv" in step["name"] and step["gflops"] > 0 for step in steps)

    events = json.loads(trace.read_text())["traceEvents"]
    assert [event["name"] for event in events] == [step["name"] for step in steps]
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)

    lines = expect_success("bench", DEMO, "--seconds", 0.05, "--profile").splitlines()
    assert lines[0].split() == ["ms", "share", "GFLOP/s", "step", "shapes"]
    assert all(step["name"] in line for step, line in zip(steps, lines[1:], strict=False))
    assert "100.0%" in lines[len(steps) + 1] and lines[len(steps) + 2].startswith("median")


def fails_to_write(*arguments, **how):
    command = [TAPER, *arguments]
    process = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **how)
    return process.returncode == 1 and "write" in process.stderr


@pytest.mark.parametrize("arguments", [["inspect", DEMO], ["--help"]])
def test_closed_pipe_is_an_error(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert fails_to_write(*arguments, stdout=pipe)


def test_failed_file_write_is_an_error(scores, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    flags = input_flags(tmp_path, torch.zeros(1, 4))
    assert fails_to_write("run", scores, *flags, "--output", tmp_path, preexec_fn=limit_file_size)
    command = ["bench", scores, "--seconds", "0.01", "--trace"]
    assert fails_to_write(*command, tmp_path / "trace.json", preexec_fn=limit_file_size)
    assert fails_to_write(*command, tmp_path / "absent/trace.json")
