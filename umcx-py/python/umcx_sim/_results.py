"""Gives results the keys, shapes and types that pmcx gives them."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._settings import SEED_BYTES, Array, Request, columns

SOURCE_FACTOR = 65536


class Stat(TypedDict):
    runtime: float
    """The time in the photon loop, in ms."""
    nphoton: int
    energytot: float
    """The weight that entered the tissue."""
    energyabs: float
    normalizer: float
    unitinmm: float
    workload: list[float]
    compiletime: float
    """All the time that this process has spent compiling for the device, in ms."""


class Result(TypedDict, total=False):
    """A key is there only if the run made it."""

    flux: NDArray[Any]
    """[x, y, z, gate], whatever the output type; complex64 for modulated light."""
    dref: NDArray[Any]
    detp: NDArray[np.float32]
    """[column, photon]"""
    seeds: NDArray[np.uint8]
    """[byte, photon]"""
    srcid: NDArray[np.uint32]
    """[photon], if `detp` has no room for so many sources."""
    traj: NDArray[np.float32]
    """[6, point]"""
    vol: NDArray[np.uint32]
    stat: Stat


class Gpu(TypedDict):
    name: str
    id: int
    devcount: int
    major: int
    minor: int
    globalmem: int
    sm: int


def labels(simulation: _native.Simulation) -> NDArray[np.uint32]:
    sides, cells = simulation.labels()
    return cells.reshape(sides, order="F")


def dictionary(outcome: dict[str, Any], simulation: _native.Simulation, request: Request) -> Result:
    result = Result()
    if "detections" in outcome:
        fields, media, detectors, rows = outcome["detections"]
        detp = _detected(fields, media, detectors, rows, request)
        if detp.size:
            result["detp"] = detp
    if "seeds" in outcome:
        result["seeds"] = outcome["seeds"].reshape(-1, SEED_BYTES).T
    if "srcid" in outcome:
        result["srcid"] = outcome["srcid"]
    if "waypoints" in outcome:
        result["traj"] = outcome["waypoints"].view(np.float32).reshape(-1, 6).T
    if "volume" in outcome:
        shape, cells = outcome["volume"]
        volume = cells.reshape(shape, order="F")
        if request.wants_reflectance:
            background = labels(simulation) == 0
            reflectance = np.zeros_like(volume)
            reflectance[:, background] -= volume[:, background]
            volume[:, background] = 0
            result["dref"] = _reshaped(reflectance, request.is_replay)
        result["flux"] = _reshaped(volume, request.is_replay)
    result["stat"] = Stat(
        runtime=outcome["runtime"],
        nphoton=outcome["nphoton"],
        energytot=outcome["energytot"],
        energyabs=outcome["energyabs"],
        normalizer=outcome["normalizer"],
        unitinmm=outcome["unitinmm"],
        workload=outcome["workload"],
        compiletime=outcome["compile_ms"],
    )
    return result


def _reshaped(volume: Array, is_replay: bool) -> Array:
    """From [pattern, x, y, z, gate, detector, source, real or imaginary]."""
    if volume.shape[-1] == 2 and not is_replay:
        volume = volume[..., :1] + np.complex64(1j) * volume[..., 1:]
    patterns, nx, ny, nz, gates, detectors, *slowest = volume.shape
    further = [side for side in slowest if side > 1]
    if further or detectors > 1:
        further.insert(0, detectors)
    return volume.reshape([patterns * nx, ny, nz, gates, *further], order="F")


def _detected(fields: int, media: int, detectors: int, cells: Array, request: Request) -> Array:
    found = columns(fields, media)
    detp = cells.reshape(-1, max(it.stop for it in found.values())).T
    if "d" in found and "bc" in request.given:
        detp[0, detp[0] % SOURCE_FACTOR > detectors] = -1
    if "s" in found:
        # pmcx keeps the bits of whole counts, and its helpers read them so.
        detp[found["s"]] = detp[found["s"]].astype(np.uint32).view(np.float32)
    if request.has_labels:
        return detp
    kept = [detp[rows] for letter, rows in found.items() if letter not in "spm"]
    return np.vstack([detp[:0], *kept])
