"""The known differences from PyTorch. A call that shows one still counts as a failure."""

from collections.abc import Callable
from dataclasses import dataclass

from judge import Call, Verdict


@dataclass(frozen=True)
class Difference:
    reason: str
    verdict: Verdict
    applies: Callable[[Call, str], bool]


DIFFERENCES: list[Difference] = []


def reason_for(call: Call, verdict: Verdict, detail: str) -> str | None:
    for difference in DIFFERENCES:
        if difference.verdict == verdict and difference.applies(call, detail):
            return difference.reason
    return None
