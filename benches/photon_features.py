#!/usr/bin/env python3
"""Calls umcx_sim and pmcx in turn with the same dictionaries, and prints their times.

Every input is cube60 with one feature more. A row is timed either by each program's own time in its
photon loop, or by the whole call to `run`. It fails if their volumes differ.
"""

import argparse
import statistics
import sys
import time
from types import ModuleType
from typing import Any

import numpy as np
import pmcx
import umcx_sim
from photons import silenced

Settings = dict[str, Any]

CUBE60: Settings = {
    "vol": np.ones((60, 60, 60), "uint8"),
    "prop": [[0, 0, 1, 1], [0.005, 1, 0.01, 1.37]],
    "srcpos": [29, 29, 0],
    "srcdir": [0, 0, 1],
    "issrcfrom0": 1,
    "isreflect": 0,
    "tstart": 0,
    "tend": 5e-9,
    "tstep": 5e-9,
    "detpos": [[29, 19, 0, 1], [29, 39, 0, 1], [19, 29, 0, 1], [39, 29, 0, 1]],
}
# Of the sums over blocks of 10³ voxels, at 1e8 photons; several times the noise of a Jacobian.
TOLERANCE = 0.02


def timed(program: ModuleType, settings: Settings) -> tuple[Settings, float]:
    with silenced():
        start = time.perf_counter()
        result = program.run(settings)
        return result, 1e3 * (time.perf_counter() - start)


def compare(name: str, settings: Settings, rounds: int, whole: bool, replays: bool = False) -> None:
    times: dict[ModuleType, list[float]] = {umcx_sim: [], pmcx: []}
    own = dict.fromkeys(times, settings)
    for program in times if replays else ():
        first, _ = timed(program, {**settings, "issaveseed": 1})
        photons = {"seed": first["seeds"], "detphotons": first["detp"]}
        own[program] = {**settings, **photons, "outputtype": "jacobian", "replaydet": -1}
    blocks = {}
    # The first round compiles, and does not count.
    for _ in range(1 + rounds):
        for program in times:
            result, milliseconds = timed(program, own[program])
            times[program].append(milliseconds if whole else result["stat"]["runtime"])
            blocks[program] = result["flux"].reshape(6, 10, 6, 10, 6, 10, -1).sum((1, 3, 5), float)
    gap = np.abs(blocks[umcx_sim] - blocks[pmcx]).sum() / blocks[pmcx].sum()
    if not gap < TOLERANCE * (1e8 / settings["nphoton"]) ** 0.5:
        sys.exit(f"{name}: the volumes differ by {gap:.2%}")
    ours, theirs = times[umcx_sim][1:], times[pmcx][1:]
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    print(
        f"| {name} | {statistics.median(ours):.1f} | {statistics.median(theirs):.1f} "
        f"| {statistics.median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} | {gap:.2%} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photons", type=float, default=1e8)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    cube, rounds = {**CUBE60, "nphoton": arguments.photons}, arguments.rounds
    spread = np.random.default_rng(1).uniform(0.5, 1.5, (2, 60, 60, 60))
    voxels = (spread * np.reshape([0.005, 1], (2, 1, 1, 1))).astype("float32")
    positions = [[29, 29, 0], [20, 20, 0], [40, 20, 0], [30, 40, 0]]
    sources = {"srcpos": positions, "srcdir": [[0, 0, 1]] * 4, "srcid": -1, "maxdetphoton": 2e6}
    recorded = {**cube, "nphoton": 3 * arguments.photons}

    print("| Input | umcx_sim, ms | pmcx, ms | Ratio | Range | Difference |\n" + "|---" * 6 + "|")
    compare("mua and mus for each voxel", {**cube, "vol": voxels}, rounds, whole=False)
    compare("four sources kept apart", {**cube, **sources}, rounds, whole=False)
    compare("saving seeds", {**cube, "issaveseed": 1}, rounds, whole=False)
    compare("replay", recorded, rounds, whole=False, replays=True)
    compare("replay, whole call", recorded, rounds, whole=True, replays=True)
    tenth = {**cube, "nphoton": arguments.photons / 10}
    compare("a tenth of the photons, whole call", tenth, rounds, whole=True)


if __name__ == "__main__":
    main()
