#!/usr/bin/env python3
"""The everyday loops by cuBLAS, cuSPARSE or `everyday.cu`. Usage: everyday_cupy.py NAME:SIZE..."""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cupy as cp
import cupyx.scipy.sparse
import numpy as np
from timing import DeviceArray, sample, seconds_until

THREADS = 256
SOFTMAX_ROW = 1024

Measured = tuple[float, float]


@cache
def kernels(source: str = "everyday.cu") -> cp.RawModule:
    return cp.RawModule(code=Path(__file__).with_name(source).read_text())


def kernel(name: str, grid: tuple[int, ...], block: tuple[int, ...]) -> Callable[..., None]:
    function = kernels().get_function(name)
    return lambda *arguments: function(grid, block, arguments)


def inputs(size: int, offset: int) -> DeviceArray:
    index = cp.arange(offset, offset + size, dtype=cp.uint32)
    return (index * np.uint32(2654435761) >> 22).astype(cp.float32) / 1024


def seconds(work: Callable[[], object]) -> float:
    return seconds_until(cp.cuda.Device().synchronize, work)


def report(workloads: dict[str, Callable[[int], Measured]]) -> None:
    for workload in sys.argv[1:]:
        name, size = workload.split(":")
        print(workload, *workloads[name](int(size)), flush=True)


def of_product(left: DeviceArray, right: DeviceArray) -> Measured:
    return seconds(lambda: left @ right), sample((left @ right).ravel())


def gemv(n: int) -> Measured:
    return of_product(inputs(n * n, 0).reshape(n, n), inputs(n, 1))


def column_sums(n: int) -> Measured:
    return of_product(cp.ones(n, cp.float32), inputs(n * n, 0).reshape(n, n))


def gemm(n: int) -> Measured:
    return of_product(inputs(n * n, 0).reshape(n, n), inputs(n * n, 1).reshape(n, n))


def sparse(rows: int, is_even: bool) -> Measured:
    number = np.arange(rows)
    uneven = np.where(number % 4096 == 0, min(30_000, rows // 2), 8 + number % 97)
    lengths = np.full(rows, 64) if is_even else uneven
    starts = np.concatenate([[0], np.cumsum(lengths)])
    row = np.repeat(number, lengths)
    columns = cp.asarray((row + np.arange(starts[-1]) - starts[row]) % rows, cp.int32)
    parts = (inputs(len(columns), 0), columns, cp.asarray(starts, cp.int32))
    return of_product(cupyx.scipy.sparse.csr_matrix(parts, shape=(rows, rows)), inputs(rows, 1))


def softmax(rows: int) -> Measured:
    a, b = inputs(rows * SOFTMAX_ROW, 0), cp.zeros(rows * SOFTMAX_ROW, cp.float32)
    launch = kernel("softmax", (rows * 32 // THREADS,), (THREADS,))
    return seconds(lambda: launch(a, b, np.int32(SOFTMAX_ROW))), sample(b)


def transpose(n: int) -> Measured:
    a, b = inputs(n * n, 0), cp.zeros(n * n, cp.float32)
    launch = kernel("transpose", (n // 32, n // 32), (32, 8))
    return seconds(lambda: launch(a, b, np.int32(n))), sample(b)


def convolution(n: int) -> Measured:
    a, b = inputs(n * n, 0), cp.zeros(n * n, cp.float32)
    cp.ndarray(81, cp.float32, kernels().get_global("WEIGHTS"))[:] = inputs(81, 1)
    launch = kernel("convolution", (n // 32, n // 32), (32, 8))
    return seconds(lambda: launch(a, b, np.int32(n))), sample(b)


def push(size: int) -> Measured:
    particles = cp.tile(cp.array([0, 0, 0, 2, 1, 1, 1, 0], cp.float32), (size, 1))
    particles[:, 7] = inputs(size, 0)
    launch = kernel("push", (size // THREADS,), (THREADS,))
    launch(particles, np.float32(0.5))
    check = sample(particles[:, 2])
    return seconds(lambda: launch(particles, np.float32(1e-3))), check


def grey(size: int) -> Measured:
    rgb, out = (inputs(3 * size, 0) * 256).astype(cp.uint8), cp.zeros(size, cp.uint8)
    launch = kernel("grey", (size // 16 // THREADS,), (THREADS,))
    return seconds(lambda: launch(rgb, out)), sample(out)


WORKLOADS: dict[str, Callable[[int], Measured]] = {
    "gemv": gemv,
    "column_sums": column_sums,
    "softmax": softmax,
    "sparse_even": partial(sparse, is_even=True),
    "sparse_uneven": partial(sparse, is_even=False),
    "gemm": gemm,
    "convolution": convolution,
    "transpose": transpose,
    "push": push,
    "grey": grey,
}

if __name__ == "__main__":
    report(WORKLOADS)
