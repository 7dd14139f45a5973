"""How the Python peers time and check a workload. `src/timing.rs` does the same."""

import statistics
import time
from collections.abc import Callable
from typing import Any

# The libraries' device arrays have no static types.
DeviceArray = Any


def sample(cells: DeviceArray) -> float:
    """The mean of a thousand cells spread over an output."""
    return statistics.fmean(float(cells[(k * 1000003 + 1) % cells.size]) for k in range(1000))


def seconds_until(wait: Callable[[], object], work: Callable[[], object]) -> float:
    """For one call: the median of five batches of at least 20 ms, each ended by a wait."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        return time.perf_counter() - start

    batch(1)
    calls = 1
    while batch(calls) < 0.02:
        calls *= 2
    return statistics.median(batch(calls) for _ in range(5)) / calls
