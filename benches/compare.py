#!/usr/bin/env python3
"""Runs the library and its peers in turn, checks their results, and prints speed ratios.

A ratio above 1 means that the library is faster. The range is over the rounds.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers"
CORES = len(os.sched_getaffinity(0))
STREAM = ["copy", "mul", "add", "triad", "dot"]
WORKLOADS = {
    "gpu": [
        *(f"{kernel}_f32:{2**28}" for kernel in STREAM),
        *(f"{kernel}_f64:{2**27}" for kernel in STREAM),
        *(f"{name}:{2**28}" for name in ["sum", "minloc", "histogram", "round_trip"]),
        *["stencil7:512", "d3q19:256", f"nbody:{2**18}", f"escape:{2**24}"],
        *["triad_f64:256", "dot_f64:256", "changing_trips:4096"],
    ],
    "gpu-everyday": [
        *["gemv:8192", "column_sums:8192", f"softmax:{2**16}"],
        *[f"sparse_even:{2**20}", f"sparse_uneven:{2**20}", "gemm:4096"],
        *["convolution:8192", "transpose:8192", f"push:{2**24}", f"grey:{2**26}"],
    ],
    "gpu-further": [
        *[f"layer_norm:{2**15}", f"batched_product:{2**16}", "gram:1501", "channels_last:64"],
        *[f"argmax:{2**16}", f"nearest_centre:{2**20}", f"fir:{2**26}", "min_plus:2048"],
        *["pooling:8192", "sobel:8192"],
    ],
    "gpu-solvers": [
        *(f"cg_{form}:{n}" for n in [512, 4096] for form in ["target", "nowait", "waiting"]),
        *["elimination_target:1024", "elimination:1024"],
        *["jacobi_target:512", "shortest_paths_target:1024"],
    ],
    "gpu-sparse": [
        f"{name}:{2**26}"
        for name in ["scan", "compaction", "append", "sort", "sort_pairs", "row_scan"]
    ],
    "cpu": [
        *(f"{name}:{size}" for name in ["triad_f64", "dot_f64"] for size in [2**18, 2**26]),
        *["stencil5:1024", "stencil5:8192", f"components:{2**17 + 80}", f"components:{2**24 + 80}"],
        *["d3q19:24", "d3q19:120", "short_loop:1000", f"cube60:{25_000 * CORES}"],
        f"scan:{2**26}",
    ],
    "everyday": [
        *(f"{name}:8192" for name in ["gemv", "transpose", "convolution"]),
        *[f"push:{2**24}", f"grey:{2**26}", "elimination:1024", "triangle:8192"],
    ],
    "methods": ["method_stencil:258", "cg:258", "cg:2050", f"lookup:{2**20}"],
}
CUPY_PEERS = {f"gpu-{name}": f"{name}_cupy.py" for name in ["everyday", "further", "solvers"]}

# Escape times are chaotic near the set's edge, so they feel how each compiler contracts.
# The two photon codes draw different random numbers.
TOLERANCE = {"escape": 0.05, "cube60": 0.03}

Command = list[str | Path]


def programs(suite: str, built: Path, build: Path) -> dict[str, Command]:
    """Builds the peers, and returns each program's command."""
    peer, binary = build / "peer", built / "workloads"
    if suite == "gpu":
        flags = ["-O3", "-arch=native", "--use_fast_math", "--extended-lambda", "-w"]
        subprocess.run(["nvcc", *flags, PEERS / "workloads.cu", "-o", peer], check=True)
        numba: Command = [sys.executable, PEERS / "workloads_numba.py"]
        cubecl: Command = [built / "cubecl-peer"]
        return {"offload": [binary, "offload"], "CUDA": [peer], "CubeCL": cubecl, "Numba": numba}
    if suite == "gpu-sparse":
        subprocess.run(["nvcc", "-O3", "-arch=native", PEERS / "cub.cu", "-o", peer], check=True)
        return {"offload": [binary, "offload"], "CUB": [peer]}
    if suite in CUPY_PEERS:
        cupy: Command = [sys.executable, PEERS / CUPY_PEERS[suite]]
        return {"offload": [binary, "offload"], "CuPy": cupy}
    source = PEERS / ("workloads.c" if suite == "cpu" else f"{suite}.c")
    commands: dict[str, Command] = {
        name: [binary, name] for name in ["offload", "rayon", "serial", "pasted"]
    }
    # gcc fuses multiplications and additions unless it is told not to, and Rust never does.
    for name, contraction in [("OpenMP", "fast"), ("OpenMP, unfused", "off")]:
        flags = ["-O3", "-march=native", "-fopenmp", f"-ffp-contract={contraction}"]
        subprocess.run(["gcc", *flags, source, "-lm", "-o", build / contraction], check=True)
        commands[name] = [build / contraction]
    return commands


def measure(command: Command, suite: str, workloads: list[str]) -> dict[str, tuple[float, float]]:
    """The seconds and the check value of each workload that the program has."""
    environment = {**os.environ, "OFFLOAD_DEVICE": "cuda" if "gpu" in suite else "cpu"}
    output = subprocess.check_output([*command, *workloads], env=environment, text=True)
    rows = (line.split() for line in output.splitlines())
    return {name: (float(seconds), float(check)) for name, seconds, check in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=list(WORKLOADS))
    parser.add_argument("only", nargs="*", help="prefixes of the workloads to run")
    parser.add_argument("--programs", type=Path, default=Path("target/release"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    workloads = [
        w for w in WORKLOADS[arguments.suite] if w.startswith(tuple(arguments.only or [""]))
    ]
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    checks: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as build:
        commands = programs(arguments.suite, arguments.programs.resolve(), Path(build))
        for _ in range(arguments.rounds):
            for program, command in commands.items():
                for workload, (seconds, check) in measure(
                    command, arguments.suite, workloads
                ).items():
                    expected = checks.setdefault(workload, check)
                    tolerance = TOLERANCE.get(workload.split(":")[0], 1e-4)
                    if not math.isclose(check, expected, rel_tol=tolerance):
                        sys.exit(
                            f"{workload}: {program} gives {check}, but offload gives {expected}"
                        )
                    times[workload][program].append(seconds)
    print("| Workload | offload, µs | Peer | Peer, µs | Ratio | Range |\n|---|---|---|---|---|---|")
    medians = []
    for workload, by_program in times.items():
        ours = by_program.pop("offload")
        for peer, theirs in by_program.items():
            ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
            medians.append(statistics.median(ratios))
            print(
                f"| {workload} | {1e6 * statistics.median(ours):.2f} | {peer} "
                f"| {1e6 * statistics.median(theirs):.2f} | {medians[-1]:.3f} "
                f"| {min(ratios):.3f} to {max(ratios):.3f} |"
            )
    if arguments.suite in CUPY_PEERS:
        print(f"| Geometric mean | | | | {statistics.geometric_mean(medians):.3f} | |")


if __name__ == "__main__":
    main()
