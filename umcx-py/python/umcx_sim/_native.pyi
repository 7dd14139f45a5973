from collections.abc import Callable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from ._results import Gpu

VERSION: str

class SettingError(ValueError): ...

@final
class Settings:
    def __new__(cls, json: str) -> Settings: ...
    def supply(self, name: str, contents: bytes) -> None: ...
    def paint(self, shapes: str) -> None: ...
    def replay(
        self,
        detp: NDArray[np.float32],
        paths: tuple[int, int],
        face: float,
        seeds: NDArray[np.uint8],
    ) -> None: ...
    def check(self, warn: Callable[[str], object], reproducible: bool) -> Simulation: ...

@final
class Simulation:
    def labels(self) -> tuple[list[int], NDArray[np.uint32]]: ...
    def run(
        self,
        device: str | None,
        gpus: str,
        workload: list[float],
        progress: Callable[[int, int], object],
    ) -> dict[str, Any]: ...

def gpus() -> list[Gpu]: ...
def doctor() -> str: ...
