#!/usr/bin/env python3
"""Runs umcx-sim and MCX (the `pmcx` wheel) in turn on the same inputs, and prints their speeds.

Each input is a built-in benchmark or a JSON file. MCX gets the settings and the voxel labels that
umcx-sim dumps, and its speed is over its own kernel time.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bjdata
import numpy as np
import pmcx

BENCHMARKS = [
    "cube60",
    "cube60b",
    "cube60planar",
    "cubesph60b",
    "skinvessel",
    "spherebox",
    "sphshells",
]
# In points, at 1e8 photons; several standard deviations.
ABSORBED_TOLERANCE = 0.05


def umcx_sim(binary: Path, source: str, *flags: str) -> str:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        return subprocess.check_output([binary, source, "--device", "cuda", *flags], text=True)


def labels(binary: Path, source: str) -> np.ndarray[Any, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [binary, source, "-s", "mask", "-F", "bnii", "--dumpmask"],
            cwd=scratch,
            check=True,
            capture_output=True,
        )
        with open(Path(scratch) / "mask_vol.bnii", "rb") as file:
            return (np.squeeze(bjdata.load(file)["NIFTIData"]) & 0xFF).astype("uint8")


def mcx_settings(binary: Path, source: str, photons: int) -> dict[str, Any]:
    given = json.loads(umcx_sim(binary, source, "--dumpjson"))
    session, times, domain = given["Session"], given["Forward"], given["Domain"]
    light, detectors = given["Optode"]["Source"], given["Optode"].get("Detector", [])
    detects = bool(session.get("DoPartialPath", True) and detectors)
    outputs = {"x": "flux", "f": "fluence", "e": "energy"}
    settings = {
        "nphoton": photons,
        "vol": labels(binary, source),
        "unitinmm": domain.get("LengthUnit", 1),
        "prop": [[m[key] for key in ("mua", "mus", "g", "n")] for m in domain["Media"]],
        "tstart": times["T0"],
        "tend": times["T1"],
        "tstep": times["Dt"],
        "srctype": light.get("Type", "pencil"),
        "srcpos": light["Pos"],
        "srcdir": light["Dir"],
        "issrcfrom0": int(domain.get("OriginType", 1)),
        "isspecular": int(session.get("DoSpecular", False)),
        "isreflect": int(session.get("DoMismatch", True)),
        "issavedet": int(detects),
        "outputtype": outputs[session.get("OutputType", "x")[0].lower()],
    }
    settings.update({f"srcparam{n}": light[f"Param{n}"] for n in "12" if f"Param{n}" in light})
    if detects:
        settings["detpos"] = [[*detector["Pos"], detector["R"]] for detector in detectors]
    return settings


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """MCX prints its log from C."""
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(saved, 1)


def compare(binary: Path, source: str, photons: int, rounds: int) -> float:
    settings = mcx_settings(binary, source, photons)
    ours, theirs = [], []
    for seed in range(11, 11 + rounds):
        summary = umcx_sim(binary, source, "-n", str(photons), "-E", str(seed))
        figures = dict(re.findall(r"(speed|absorbed) ([\d.]+)", summary))
        with silenced():
            stats = pmcx.run({**settings, "seed": seed})["stat"]
        absorbed = 100 * stats["energyabs"] / stats["energytot"]
        if abs(float(figures["absorbed"]) - absorbed) > ABSORBED_TOLERANCE * (1e8 / photons) ** 0.5:
            sys.exit(f"{source}: umcx-sim absorbs {figures['absorbed']}%, but MCX {absorbed}%")
        ours.append(float(figures["speed"]))
        theirs.append(photons / stats["runtime"])
    ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    print(
        f"| {Path(source).name} | {statistics.median(ours):,.0f} "
        f"| {statistics.median(theirs):,.0f} "
        f"| {ratio:.2f} | {min(ratios):.2f} to {max(ratios):.2f} |",
        flush=True,
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="inputs besides the seven benchmarks")
    parser.add_argument("--binary", type=Path, default=Path("target/release/umcx-sim"))
    parser.add_argument("--photons", type=float, default=1e8)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    binary, photons = arguments.binary.resolve(), int(arguments.photons)
    print("| Input | umcx-sim, photons/ms | MCX | Ratio | Range |\n|---|---|---|---|---|")
    ratios = [compare(binary, name, photons, arguments.rounds) for name in BENCHMARKS]
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} | |")
    for file in arguments.files:
        compare(binary, str(file.resolve()), photons, arguments.rounds)


if __name__ == "__main__":
    main()
