#!/usr/bin/env python3
"""Measures how the cost of a loop grows with its text, in a debug build.

Each program is generated at a full size and at a tenth of it. The table has the CPU time and the
peak memory of rustc, of the first launch, and of a launch with another length, which is the proof
alone. The exit status is 1 if ten times the text costs more than 15 times as much.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_GROWTH = 15
SPECIES = 30

# It launches once for each of its arguments, with another length each time.
MAIN = f"""
fn main() {{
    let (x, mut y) = (vec![1.0; 4 * {SPECIES}], vec![0.0; 4 * {SPECIES}]);
    for launch in 0..std::env::args().count() - 1 {{
        run(&x, &mut y[..(4 - launch) * {SPECIES}]);
    }}
}}
"""


def loop(body: str, name: str = "run", cells: int = 1) -> str:
    return f"""
#[offload]
fn {name}(x: &[f64], y: &mut [f64]) {{
    #[offload(map(tofrom: y))]
    for i in 0..y.len() / {cells} {{ {body} }}
}}"""


def long_sum(size: int) -> str:
    return loop("let v = x[i]; y[i] = " + " + ".join(f"{k}.25 * v" for k in range(size)) + ";")


def else_if(size: int) -> str:
    chain = "".join(f"if key == {k} {{ {k}.25 }} else " for k in range(size))
    return loop(f"let key = x[i] as usize + i; y[i] = {chain} {{ 0.0 }};")


def match_values(size: int) -> str:
    arms = "".join(f"{k} => x[i] * {k}.25,\n" for k in range(size))
    return loop(f"y[i] = match x[i] as usize + i {{ {arms} _ => 0.0 }};")


def match_writes(size: int) -> str:
    arms = "".join(f"{k} => y[i] = x[i] * {k}.25,\n" for k in range(size))
    return loop(f"match x[i] as usize + i {{ {arms} _ => {{}} }}")


def chemistry(lines: int) -> str:
    """Reactions of three lines, each of which moves mass from one species of a cell to another."""
    choose = random.Random(0)
    body = "let heat = x[i] + 300.0;\n"
    for k in range(lines // 3):
        a, b, source, sink = (f"i * {SPECIES} + {choose.randrange(SPECIES)}" for _ in range(4))
        body += f"let rate{k} = (-{k}.5 / heat).exp() * x[{a}] * x[{b}];\n"
        body += f"y[{source}] -= rate{k};\ny[{sink}] += rate{k};\n"
    return loop(body, cells=SPECIES)


def many_loops(count: int) -> str:
    loops = "".join(loop(f"y[i] += x[i] * {k}.25;", f"run{k}") for k in range(count))
    calls = "".join(f"run{k}(x, y);" for k in range(count))
    return f"{loops}\nfn run(x: &[f64], y: &mut [f64]) {{ {calls} }}"


def call_tree(depth: int) -> str:
    """Each function calls the one below it in three branches."""
    text = "#[offload] fn f0(v: f64) -> f64 { 0.5 * v }\n"
    for level in range(1, depth + 1):
        call = f"f{level - 1}"
        branches = f"if v < 0.0 {{ {call}(-v) }} else if v < 1.0 {{ {call}(v + 0.5) }}"
        text += f"#[offload] fn f{level}(v: f64) -> f64 {{ {branches} else {{ {call}(v - 1.0) }} }}"
    return text + loop(f"y[i] = f{depth}(x[i]);")


PROGRAMS: dict[str, tuple[Callable[[int], str], int]] = {
    "sum": (long_sum, 1500),
    "else-if": (else_if, 1000),
    "match": (match_values, 5000),
    "match-writes": (match_writes, 500),
    "chemistry": (chemistry, 1000),
    "loops": (many_loops, 200),
    "call-tree": (call_tree, 13),
}


def measure(command: list[str], **environment: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    process = subprocess.Popen(command, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def built_library() -> Path:
    command = ["cargo", "build", "-p", "offload-runtime", "--message-format=json"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    files = (name for line in output.splitlines() for name in json.loads(line).get("filenames", []))
    return next(Path(name) for name in files if name.endswith("liboffload.rlib"))


def costs(text: str, library: Path, device: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "large.rs"), str(Path(folder, "large"))
        source.write_text(f"use offload::prelude::*;\n{text}{MAIN}")
        libraries = [library.parent, library.parent / "deps"]
        rustc = ["rustc", "--edition=2024", f"--extern=offload={library}", "-o", program]
        build = measure([*rustc, *(f"-Ldependency={path}" for path in libraries), str(source)])
        first, both = (
            measure([program, *each], OFFLOAD_DEVICE=device, OFFLOAD_CACHE_DIR=f"{folder}/{each}")
            for each in ("1", "12")
        )
        return [*build, *first, max(both[0] - first[0], 0.0)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=list(PROGRAMS), help=", ".join(PROGRAMS))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--library", type=Path, help="an rlib to use in place of building one")
    arguments = parser.parse_args()
    library = arguments.library or built_library()
    print("| Program | Build, s | MB | First launch, s | MB | New length, s | Growth |")
    print("|---|---|---|---|---|---|---|")
    worst = 0.0
    for name in arguments.programs:
        generate, size = PROGRAMS[name]
        full, tenth = (costs(generate(n), library, arguments.device) for n in (size, size // 10))
        time = (full[0] + full[2]) / (tenth[0] + tenth[2])
        growth = max(time, full[1] / tenth[1], full[3] / tenth[3])
        worst = max(worst, growth)
        cells = " | ".join(
            f"{cost:.{digits}f}" for cost, digits in zip(full, (1, 0, 2, 0, 2), strict=True)
        )
        print(f"| {name} {size} | {cells} | {growth:.1f} |", flush=True)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
