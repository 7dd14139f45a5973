#!/usr/bin/env python3
"""The solvers as CUDA graphs of `solvers.cu`. Usage: solvers_cupy.py NAME:SIZE..."""

from collections.abc import Callable
from functools import cache

import cupy as cp
import numpy as np
from everyday_cupy import THREADS, Measured, inputs, kernels, report, seconds
from timing import sample

CG_STEPS = 200
ROWS_A_BLOCK = 4


def launch(name: str, grid: tuple[int, ...], *arguments: object) -> None:
    typed = (np.int32(a) if isinstance(a, int) else a for a in arguments)
    kernels("solvers.cu").get_function(name)(grid, (THREADS,), tuple(typed))


def graph(work: Callable[[], None]) -> Callable[[], None]:
    """Captures the launches that `work` makes, and returns a function that runs them."""
    kernels("solvers.cu").compile()
    with cp.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        work()
        captured = stream.end_capture()
    return lambda: captured.launch(cp.cuda.Stream.null)


def filling(cells: int) -> tuple[int]:
    """Enough blocks to fill the device, which then stride through the cells."""
    return (min(-(-cells // THREADS), 8 * cp.cuda.Device().attributes["MultiProcessorCount"]),)


def square(side: int) -> tuple[int, int]:
    return -(-side // THREADS), -(-side // ROWS_A_BLOCK)


@cache
def cg(n: int) -> Measured:
    x, r, p, q = (cp.zeros(n * n) for _ in range(4))
    sums, grid = cp.zeros(2 * CG_STEPS + 1), filling(n * n)

    def solve() -> None:
        launch("cg_start", grid, x, r, p, sums, sums.size, n)
        for step in range(CG_STEPS):
            launch("cg_apply", grid, p, q, sums[2 * step :], n)
            launch("cg_advance", grid, x, r, p, q, sums[2 * step :], n)
            launch("cg_turn", grid, p, r, sums[2 * step :], n)

    return seconds(graph(solve)), sample(x)


@cache
def elimination(n: int) -> Measured:
    a = inputs(n * n, 0).astype(cp.float64)

    def eliminate(scale: float) -> None:
        for k in range(n - 1):
            launch("eliminate", square(n - 1 - k), a, n, k, np.float64(scale))

    eliminate(1 / n)
    check = sample(a)
    return seconds(graph(lambda: eliminate(1e-9))), check


def jacobi(n: int) -> Measured:
    """The graph knows the number of sweeps in advance, so it never waits for the host."""
    start = inputs(n * n, 0).astype(cp.float64)
    fields, changes = [start.copy(), start.copy()], cp.zeros(100_000)

    def sweep(number: int) -> None:
        old, new = fields[number % 2], fields[1 - number % 2]
        launch("sweep", filling(n * n), old, new, changes[number:], n)

    sweeps = 0
    while sweeps == 0 or float(changes[sweeps - 1]) > 1e-3:
        sweep(sweeps)
        sweeps += 1

    def all_sweeps() -> None:
        for number in range(sweeps):
            sweep(number)

    run = graph(all_sweeps)

    def solve() -> None:
        for field in fields:
            cp.copyto(field, start)
        run()

    return seconds(solve), sweeps


def shortest_paths(n: int) -> Measured:
    edges = inputs(n * n, 0) + np.float32(0.01)
    d = edges.copy()

    def all_steps() -> None:
        for k in range(n):
            launch("shorten", square(n), d, n, k)

    run = graph(all_steps)

    def solve() -> None:
        cp.copyto(d, edges)
        run()

    return seconds(solve), sample(d)


WORKLOADS: dict[str, Callable[[int], Measured]] = {
    "cg_target": cg,
    "cg_nowait": cg,
    "cg_waiting": cg,
    "elimination": elimination,
    "elimination_target": elimination,
    "jacobi_target": jacobi,
    "shortest_paths_target": shortest_paths,
}

if __name__ == "__main__":
    report(WORKLOADS)
