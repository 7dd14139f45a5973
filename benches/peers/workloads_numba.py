#!/usr/bin/env python3
"""Triad, dot product and stencil in Numba-CUDA. Usage: workloads_numba.py NAME:SIZE..."""

import sys
import warnings
from collections.abc import Callable

import numpy as np
from numba import cuda, from_dtype
from timing import DeviceArray, sample, seconds_until

THREADS = 256
PARTS = 4
DOT_BLOCKS = 1056


def fill(cells: DeviceArray, offset: int) -> None:
    i = cuda.grid(1)
    if i < cells.size:
        cells[i] = (((i + offset) * 2654435761 & 0xFFFFFFFF) >> 22) / 1024


def inputs(size: int, offset: int, dtype: type) -> DeviceArray:
    cells = cuda.device_array(size, dtype)
    cuda.jit(fill)[-(-size // THREADS), THREADS](cells, offset)
    return cells


def seconds(work: Callable[[], object]) -> float:
    return seconds_until(cuda.synchronize, work)


def triad(size: int, dtype: type) -> tuple[float, float]:
    half = dtype(0.5)

    def kernel(a: DeviceArray, b: DeviceArray, c: DeviceArray) -> None:
        i = cuda.blockIdx.x * THREADS * PARTS + cuda.threadIdx.x
        j, k, m = i + THREADS, i + 2 * THREADS, i + 3 * THREADS
        sums = (a[i] + half * b[i], a[j] + half * b[j], a[k] + half * b[k], a[m] + half * b[m])
        c[i], c[j], c[k], c[m] = sums

    a, b, c = inputs(size, 0, dtype), inputs(size, 1, dtype), cuda.device_array(size, dtype)
    launch = cuda.jit(kernel)[size // (THREADS * PARTS), THREADS]
    return seconds(lambda: launch(a, b, c)), sample(c)


def dot(size: int, dtype: type) -> tuple[float, float]:
    number = from_dtype(np.dtype(dtype))

    def kernel(a: DeviceArray, b: DeviceArray, partials: DeviceArray) -> None:
        total = number(0)
        for i in range(cuda.grid(1) * 2, a.size, cuda.gridsize(1) * 2):
            total += a[i] * b[i] + a[i + 1] * b[i + 1]
        for distance in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(0xFFFFFFFF, total, distance)
        if cuda.laneid == 0:
            partials[cuda.grid(1) // 32] = total

    a, b = inputs(size, 0, dtype), inputs(size, 1, dtype)
    partials = cuda.device_array(DOT_BLOCKS * THREADS // 32, dtype)
    launch = cuda.jit(kernel)[DOT_BLOCKS, THREADS]

    def work() -> float:
        launch(a, b, partials)
        return float(partials.copy_to_host().sum(dtype=np.float64))

    return seconds(work), work()


def stencil7(side: int) -> tuple[float, float]:
    plane, centre, neighbour = side * side, np.float32(0.4), np.float32(0.1)

    def kernel(a: DeviceArray, b: DeviceArray) -> None:
        x, y, z = cuda.grid(3)
        if 0 < x < side - 1 and 0 < y < side - 1 and 0 < z < side - 1:
            i = z * plane + y * side + x
            around = a[i - 1] + a[i + 1] + a[i - side] + a[i + side] + a[i - plane] + a[i + plane]
            b[i] = centre * a[i] + neighbour * around

    a, b = inputs(side**3, 0, np.float32), cuda.to_device(np.zeros(side**3, np.float32))
    launch = cuda.jit(kernel)[(side // 128, side // 2, side), (128, 2, 1)]
    return seconds(lambda: launch(a, b)), sample(b)


def main() -> None:
    warnings.simplefilter("ignore")
    for workload in sys.argv[1:]:
        name, size = workload.split(":")
        kernel, _, width = name.partition("_")
        dtype = np.float32 if width == "f32" else np.float64
        if kernel == "stencil7":
            print(workload, *stencil7(int(size)))
        elif kernel in ("triad", "dot") and int(size) >= 2**20:
            print(workload, *(triad if kernel == "triad" else dot)(int(size), dtype))


if __name__ == "__main__":
    main()
