#!/usr/bin/env python3
"""The loops of `src/further.rs` by cuBLAS or `further.cu`. Usage: further_cupy.py NAME:SIZE..."""

from collections.abc import Callable

import cupy as cp
import numpy as np
from everyday_cupy import Measured, inputs, kernels, of_product, report, seconds
from timing import DeviceArray, sample

SOURCE = "further.cu"


def of_kernel(
    name: str, grid: tuple[int, ...], block: tuple[int, ...], *arguments: DeviceArray | int
) -> Measured:
    """The last array among the arguments is the output."""
    function = kernels(SOURCE).get_function(name)
    passed = tuple(np.int32(one) if isinstance(one, int) else one for one in arguments)
    output = [one for one in arguments if not isinstance(one, int)][-1]
    return seconds(lambda: function(grid, block, passed)), sample(output)


def zeros(size: int) -> DeviceArray:
    return cp.zeros(size, cp.float32)


def layer_norm(rows: int) -> Measured:
    a, gain = inputs(rows * 2048, 0), inputs(2048, 1)
    return of_kernel("layer_norm", (rows,), (256,), a, gain, zeros(a.size))


def batched_product(batches: int) -> Measured:
    a, b = (inputs(batches * 32 * 32, offset).reshape(-1, 32, 32) for offset in (0, 1))
    return of_product(a, b)


def gram(n: int) -> Measured:
    a = inputs(3001 * n, 0).reshape(3001, n)
    return of_product(a.T, a)


def channels_last(images: int) -> Measured:
    channels, pixels = 64, 128 * 128
    a, grid = inputs(images * channels * pixels, 0), (channels // 32, pixels // 32, images)
    return of_kernel("channels_last", grid, (32, 8), a, zeros(a.size), channels, pixels)


def argmax(rows: int) -> Measured:
    return of_kernel("argmax", (rows // 8,), (256,), inputs(rows * 1000, 0), zeros(rows))


def nearest_centre(size: int) -> Measured:
    points = inputs(16 * size, 0).reshape(size, 16)
    centres = points[3::7][:64].copy()
    return of_kernel("nearest_centre", (size // 512,), (256,), points, centres, zeros(size))


def fir(size: int) -> Measured:
    cp.ndarray(33, cp.float32, kernels(SOURCE).get_global("TAPS"))[:] = inputs(33, 1)
    return of_kernel("fir", (size // 1024,), (256,), inputs(size + 33, 0), zeros(size))


def min_plus(n: int) -> Measured:
    return of_kernel("min_plus", (n // 128, n // 128), (256,), inputs(n * n, 0), zeros(n * n), n)


def pooling(n: int) -> Measured:
    return of_kernel("pooling", (n // 1024, n // 2), (256,), inputs(n * n, 0), zeros(n * n // 4), n)


def sobel(n: int) -> Measured:
    image = (inputs(n * n, 0) * 32).astype(cp.uint8)
    return of_kernel("sobel", (n // 512, n // 8), (128,), image, cp.zeros_like(image), n)


WORKLOADS: list[Callable[[int], Measured]] = [
    *[layer_norm, batched_product, gram, channels_last, argmax],
    *[nearest_centre, fir, min_plus, pooling, sobel],
]

if __name__ == "__main__":
    report({function.__name__: function for function in WORKLOADS})
