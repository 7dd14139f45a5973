#!/usr/bin/env python3
"""Measures the CPU time that `#[offload]` adds to `cargo check`.

Each subject is checked from scratch, with its dependencies already built, as it is and with the
attributes deleted. The derives stay in both, since bounds need them. The exit status is 1 if a
target is missed.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ATTRIBUTE = re.compile(
    r"^\s*#\[offload(?!\((?:skip|map\(to\))\)\]).*?\]$", re.MULTILINE | re.DOTALL
)

# Ten lines, which the dense function repeats ten times.
STANZA = """
    let d = [p[0] - grid[k].sqrt(), p[1] * 0.5 + s, p[2].mul_add(s, 1.0)];
    let r = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).sqrt().max(1e-6);
    let (sin, cos) = (r * 0.25 + grid[(k + 1) % grid.len()]).sin_cos();
    v = v * cos + Pair(d[0] / r, d[1] / r) * sin;
    if v.0 > v.1 && k + 2 < grid.len() { k += 1 } else { k = (k * 3 + 1) % grid.len() }
    s += grid.iter().skip(k).take(4).map(|g| (g - r).abs()).sum::<f32>();
    p = [p[1] + v.0 * s, p[2] - v.1 / (1.0 + s * s), blend(p[0], r, cos)];
    s = match k % 3 { 0 => s.exp().min(8.0), 1 => -s * 0.5, _ => s.abs().ln_1p() };
    for j in 0..3 { p[j] = (p[j] + d[j] * (j as f32 + 0.5)).clamp(-1e3, 1e3) }
    v = Pair(v.1 - (k as f32) * 1e-3, blend(v.0, s, 0.125)) + v * 0.5;"""

DENSE = f"""
use offload::prelude::*;

#[derive(Clone, Copy, Offload)]
pub struct Pair(f32, f32);

#[offload]
impl std::ops::Add for Pair {{
    type Output = Pair;
    fn add(self, other: Pair) -> Pair {{ Pair(self.0 + other.0, self.1 + other.1) }}
}}

#[offload]
impl std::ops::Mul<f32> for Pair {{
    type Output = Pair;
    fn mul(self, scale: f32) -> Pair {{ Pair(self.0 * scale, self.1 * scale) }}
}}

#[offload]
fn blend(a: f32, b: f32, t: f32) -> f32 {{ a + (b - a) * t }}

#[offload]
pub fn dense(grid: &[f32], mut p: [f32; 3], mut v: Pair, mut s: f32, mut k: usize) -> f32 {{
    {STANZA * 10}
    s + p[0] + v.0
}}
"""

DENSE_MANIFEST = """
[package]
name = "dense"
edition.workspace = true

[dependencies]
offload-runtime.workspace = true
"""


@dataclass
class Subject:
    package: str
    target_seconds: float


SUBJECTS = [Subject("dense", 1.0), Subject("umcx-sim", 3.0)]


def make_workspace(workspace: Path) -> None:
    """A copy of the simulator and the dense function, beside the library where it lies."""
    manifest = (ROOT / "Cargo.toml").read_text()
    members = [subject.package for subject in SUBJECTS]
    manifest = re.sub(r"(?m)^default-members = \[[^\]]*\]", "", manifest)
    manifest = re.sub(r"(?m)^members = \[[^\]]*\]", f"members = {members}", manifest)
    (workspace / "Cargo.toml").write_text(manifest.replace('path = "', f'path = "{ROOT}/'))
    shutil.copy(ROOT / "Cargo.lock", workspace)
    shutil.copytree(ROOT / "umcx-sim", workspace / "umcx-sim")
    (workspace / "dense/src").mkdir(parents=True)
    (workspace / "dense/Cargo.toml").write_text(DENSE_MANIFEST)
    (workspace / "dense/src/lib.rs").write_text(DENSE)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check_seconds(package: Path, runs: int) -> float:
    """The least of `runs` checks, after one that builds the dependencies."""
    settings = {"CARGO_INCREMENTAL": "0", "CARGO_TARGET_DIR": str(ROOT / "target/macro-cost")}
    times = []
    for _ in range(runs + 1):
        (package / "src/lib.rs").touch()
        before = cpu_seconds()
        result = subprocess.run(
            ["cargo", "check", "--quiet", "--lib"],
            cwd=package,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            sys.exit(result.stderr)
        times.append(cpu_seconds() - before)
    return min(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    missed = False
    print("| CPU seconds | With the attributes | Without | Added | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        make_workspace(Path(directory))
        for subject in SUBJECTS:
            package = Path(directory, subject.package)
            marked = check_seconds(package, runs)
            for source in package.glob("src/**/*.rs"):
                source.write_text(ATTRIBUTE.sub("", source.read_text()))
            plain = check_seconds(package, runs)
            figures = (marked, plain, marked - plain, subject.target_seconds)
            print(f"| {subject.package} | " + " | ".join(f"{x:.2f}" for x in figures) + " |")
            missed |= marked - plain > subject.target_seconds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
