"""Drives taper's ops with PyTorch's OpInfo samples, and writes the table in docs/ops.md."""

import argparse
import collections
import faulthandler
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import torch
from gradient_judge import Check
from judge import Verdict
from samples import SOURCES
from table import REQUIRED_DTYPES, page
from watcher import GRADIENTS, Failure, Settings, Tally, run_source

LEAST_PASS_RATE = 0.99
MOST_SECONDS_FOR_A_SOURCE = 600


def serve(pipe: Connection, settings: Settings) -> None:
    faulthandler.enable(sys.__stderr__ or sys.stderr)
    torch.set_num_threads(1)
    # Some samples would otherwise put their tensors on a GPU.
    torch.cuda.is_available = lambda: False
    while True:
        name = pipe.recv()
        signal.alarm(MOST_SECONDS_FOR_A_SOURCE)
        pipe.send(run_source(name, settings))


class Worker:
    """A process of its own, so that a crash names its OpInfo and hides no other result."""

    def __init__(self, settings: Settings) -> None:
        # Importing the samples starts CUDA, where there is any, and a fork could then not use it.
        context = multiprocessing.get_context("spawn" if torch.cuda.is_available() else "fork")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(far_end, settings), daemon=True)
        self.process.start()
        far_end.close()

    def begin(self, name: str) -> None:
        self.name = name
        self.pipe.send(name)

    def finish(self) -> Tally:
        try:
            return self.pipe.recv()
        except EOFError:
            self.process.join()
            text = f"the samples of {self.name} ended with the status {self.process.exitcode}"
            return Tally(failures=[Failure(self.name, "", Verdict.WRONG, None, text)])


def run(names: Sequence[str], settings: Settings, jobs: int) -> Tally:
    total = Tally()
    waiting = collections.deque(names)
    idle: list[Worker] = []
    busy: list[Worker] = []
    while waiting or busy:
        while waiting and len(busy) < jobs:
            busy.append(idle.pop() if idle else Worker(settings))
            busy[-1].begin(waiting.popleft())
        ready = multiprocessing.connection.wait([worker.pipe for worker in busy])
        for worker in [worker for worker in busy if worker.pipe in ready]:
            tally = worker.finish()
            total.calls += tally.calls
            total.failures += tally.failures
            total.allowed += tally.allowed
            total.checks += tally.checks
            busy.remove(worker)
            idle += [worker] if worker.process.is_alive() else []
    for worker in idle:
        worker.process.terminate()
    return total


def unexplained(tally: Tally, most_share: float) -> list[Failure]:
    """Wrong values, all of gradients, and the others of a row that has over `most_share`."""
    unknown = [failure for failure in tally.failures if failure.reason is None]
    counts = collections.Counter((failure.row, failure.dtype) for failure in unknown)

    def is_too_common(failure: Failure) -> bool:
        if failure.dtype == GRADIENTS:
            return True
        key = failure.row, failure.dtype
        return failure.dtype in REQUIRED_DTYPES and counts[key] > most_share * tally.calls[key]

    return [each for each in unknown if each.verdict == Verdict.WRONG or is_too_common(each)]


def summary(failures: list[Failure], examples: int = 2) -> str:
    groups = collections.defaultdict(list)
    for failure in failures:
        groups[failure.verdict.value, failure.row].append(failure.text)
    lines = []
    for (verdict, row), texts in sorted(groups.items(), reverse=True):
        lines.append(f"{verdict}: {row}, {len(texts)} calls")
        lines += [f"    {text}" for text in texts[:: -(-len(texts) // examples)]]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="OpInfos, such as nn.functional.gelu; default: all"
    )
    parser.add_argument("--share", type=float, default=1, help="the share of the samples to run")
    parser.add_argument(
        "--gradients", type=float, default=1, help="the share of the calls to differentiate"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu", help="where taper runs, such as vulkan")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--examples", type=int, default=2, help="failures to show for each row")
    parser.add_argument("--table", type=Path, help="the page to write, such as docs/ops.md")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SOURCES):
        parser.error(f"PyTorch has no OpInfo named {', '.join(sorted(unknown))}")
    if options.table and options.device != "cpu":
        parser.error("the table is the CPU's, so --table does not go with --device")

    settings = Settings(options.share, options.seed, options.device, options.gradients)
    tally = run(options.names or list(SOURCES), settings, options.jobs)
    if options.table:
        options.table.write_text(page(tally))
    failures = unexplained(tally, 1 - LEAST_PASS_RATE)
    print(summary(failures, options.examples))
    print(", ".join(f"{check.name.lower()}: {tally.checks[check]}" for check in Check))
    print(f"{tally.calls.total() - len(tally.failures)} of {tally.calls.total()} calls passed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
