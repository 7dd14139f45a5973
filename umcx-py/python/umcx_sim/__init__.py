"""Monte Carlo photon transport on a GPU or the CPU, called as pmcx is.

>>> import numpy as np, umcx_sim as pmcx
>>> result = pmcx.run(
...     nphoton=1e5, vol=np.ones((60, 60, 60), "uint8"), tend=5e-9,
...     prop=[[0, 0, 1, 1], [0.005, 1, 0.01, 1.37]], srcpos=[30, 30, 1], srcdir=[0, 0, 1],
... )
>>> result["flux"].shape
(60, 60, 60, 1)
"""

import sys
import time
import warnings
from collections.abc import Mapping
from typing import Any

from . import _keys, _native, _results, _settings
from ._results import Gpu, Result, Stat

__all__ = ["Gpu", "Result", "SimulationWarning", "Stat", "doctor", "gpuinfo", "run", "version"]
__version__: str = _native.VERSION


class SimulationWarning(UserWarning):
    """A setting has no effect or can only give zeros, or a result is incomplete."""


def run(cfg: Mapping[str, Any] | None = None, /, **keys: object) -> Result:
    """Runs a simulation with pmcx's keys, given as a dictionary, as keywords or both.

    `nphoton`, `vol`, `prop`, `tend`, `srcpos` and `srcdir` are required. Beside pmcx's keys:

    - `device`: "auto", "cpu", "cuda", "cuda:N" or "emu".
    - `reproducible`: True gives the same bits on every device, and replays across devices.
    - `progress`: False for silence, or a function of the photons that are done and of all.

    Bad input raises a ValueError that names the key, and a device's failure a RuntimeError.
    Other threads go on meanwhile, and Ctrl-C stops the run.
    """
    if not isinstance(cfg, Mapping | None):
        raise TypeError(f"cfg: expected a dictionary, found {type(cfg).__name__}")
    given = {key: value for key, value in {**(cfg or {}), **keys}.items() if value is not None}
    doubts: list[str] = []
    line = _ProgressLine()
    try:
        request = _settings.Request(given, doubts.append)
        simulation = request.settings.check(
            lambda message: doubts.append(_keys.in_python_terms(message)), request.reproducible
        )
        _warn(doubts)
        if request.wants_mask:
            return {"vol": _results.labels(simulation)}
        progress = request.progress or line.show
        outcome = simulation.run(request.device, request.gpus, request.workload, progress)
        doubts.extend(map(_keys.in_python_terms, outcome["warnings"]))
        return _results.dictionary(outcome, simulation, request)
    except _native.SettingError as error:
        raise ValueError(_keys.in_python_terms(": ".join(error.args))) from None
    finally:
        line.end()
        _warn(doubts)


def gpuinfo() -> list[Gpu]:
    """The NVIDIA GPUs of this machine. With none, `run` uses the CPU."""
    return _native.gpus()


def doctor() -> str:
    """What this machine can run, and how to get what it lacks."""
    return _native.doctor()


def version() -> str:
    """The version of this package."""
    return __version__


def _warn(doubts: list[str]) -> None:
    while doubts:
        warnings.warn(doubts.pop(0), SimulationWarning, stacklevel=3)


class _ProgressLine:
    """A line on `sys.stderr`, which a notebook shows too. A run of under a second has none."""

    def __init__(self) -> None:
        # Timed from the first report, which comes after the kernel is compiled.
        self.start: float | None = None
        self.is_drawn = False

    def show(self, done: int, photons: int) -> None:
        self.start = self.start or time.monotonic()
        elapsed = time.monotonic() - self.start
        if elapsed > 1 and (self.is_drawn or done < photons):
            left = elapsed * (photons - done) / done
            text = f"{done / photons:4.0%} of {photons:,} photons, {left:.0f} s left"
            print(f"\r{text:<60}", end="", file=sys.stderr, flush=True)
            self.is_drawn = True

    def end(self) -> None:
        if self.is_drawn:
            print(file=sys.stderr, flush=True)
