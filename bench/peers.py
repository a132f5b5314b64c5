"""Times one peer on one exported model, and prints a line of JSON. compare.py starts this."""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from exported import ONNX, TORCHSCRIPT, Exported

Call = Callable[[], Any]
# TorchScript profiles its first calls, and optimizes after them.
FEWEST_CALLS = 3


def pytorch_call(module: Any, inputs: list[Any], threads: int) -> Call:
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    tensors = [torch.from_numpy(array) for array in inputs]
    return lambda: module(*tensors)


def start_eager(model: Exported, inputs: list[Any], threads: int) -> Call:
    import models

    return pytorch_call(models.build(model.name).module, inputs, threads)


def start_torchscript(model: Exported, inputs: list[Any], threads: int) -> Call:
    import torch

    frozen = torch.jit.freeze(torch.jit.load(model.folder / TORCHSCRIPT).eval())
    return pytorch_call(torch.jit.optimize_for_inference(frozen), inputs, threads)


def start_onnxruntime(model: Exported, inputs: list[Any], threads: int) -> Call:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        model.folder / ONNX, options, providers=["CPUExecutionProvider"]
    )
    feed = {entry.name: array for entry, array in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feed)[0]


def start_openvino(model: Exported, inputs: list[Any], threads: int) -> Call:
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",  # it may drop to bfloat16 otherwise
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,  # else two threads on one physical core become one
    }
    compiled = openvino.Core().compile_model(model.folder / ONNX, "CPU", settings)
    request = compiled.create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


PEERS = {
    "eager": start_eager,
    "torchscript": start_torchscript,
    "onnxruntime": start_onnxruntime,
    "openvino": start_openvino,
}


def median_ms(call: Call, seconds: float) -> float:
    durations: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(durations) < FEWEST_CALLS or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    options = parser.parse_args()

    model = Exported(options.folder)
    inputs = [np.load(path) for path in model.input_files]
    call = PEERS[options.peer](model, inputs, options.threads)
    median_ms(call, options.seconds / 10)  # warms up, as `taper bench` does
    median = median_ms(call, options.seconds)
    print(json.dumps({"median_ms": median, "error": model.error_of(np.asarray(call()))}))


if __name__ == "__main__":
    main()
