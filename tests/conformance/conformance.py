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
from multiprocessing.process import BaseProcess
from pathlib import Path

import torch
from judge import Verdict
from samples import OP_INFOS
from table import REQUIRED_DTYPES, page
from watcher import Failure, Tally, run_op_info

LEAST_PASS_RATE = 0.99
MOST_SECONDS_FOR_AN_OP_INFO = 600


def work(name: str, share: float, seed: int, pipe: Connection) -> None:
    faulthandler.enable(sys.__stderr__ or sys.stderr)
    signal.alarm(MOST_SECONDS_FOR_AN_OP_INFO)
    torch.set_num_threads(1)
    pipe.send(run_op_info(name, share, seed))


def run(names: Sequence[str], share: float, seed: int, jobs: int) -> Tally:
    """Each OpInfo gets a process of its own, so that a crash names it and hides no other result."""
    context = multiprocessing.get_context("fork")
    total = Tally()
    waiting = collections.deque(names)
    running: dict[Connection, tuple[str, BaseProcess]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            reader, writer = context.Pipe(duplex=False)
            name = waiting.popleft()
            child = context.Process(target=work, args=(name, share, seed, writer))
            child.start()
            writer.close()
            running[reader] = name, child
        ready = multiprocessing.connection.wait(running)
        for reader in [reader for reader in running if reader in ready]:
            collect(reader, *running.pop(reader), total)
    return total


def collect(reader: Connection, name: str, process: BaseProcess, total: Tally) -> None:
    with reader:
        try:
            tally = reader.recv()
            total.calls += tally.calls
            total.failures += tally.failures
        except EOFError:
            process.join()
            text = f"the samples of {name} ended with the status {process.exitcode}"
            total.failures.append(Failure(name, "", Verdict.WRONG, None, text))
    process.join()


def unexplained(tally: Tally, most_share: float) -> list[Failure]:
    """Wrong values, and the other failures of a row that has more than `most_share` of them."""
    unknown = [failure for failure in tally.failures if failure.reason is None]
    counts = collections.Counter((failure.row, failure.dtype) for failure in unknown)

    def is_too_common(failure: Failure) -> bool:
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
    parser.add_argument("names", nargs="*", help="OpInfos, such as nn.functional.gelu; default: all")
    parser.add_argument("--share", type=float, default=1, help="the share of the samples to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--examples", type=int, default=2, help="failures to show for each row")
    parser.add_argument("--table", type=Path, help="the page to write, such as docs/ops.md")
    options = parser.parse_args()
    if unknown := set(options.names) - set(OP_INFOS):
        parser.error(f"PyTorch has no OpInfo named {', '.join(sorted(unknown))}")

    tally = run(options.names or list(OP_INFOS), options.share, options.seed, options.jobs)
    if options.table:
        options.table.write_text(page(tally))
    failures = unexplained(tally, 1 - LEAST_PASS_RATE)
    print(summary(failures, options.examples))
    print(f"{tally.calls.total() - len(tally.failures)} of {tally.calls.total()} calls passed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
