"""Opens the outputs that version 0.1.0 of umcx-sim wrote, with the libraries that users have, and
checks that a script written for them finds all the same entries in today's.

Usage: python check_stored_outputs.py PATH/TO/umcx-sim   (needs numpy, jdata, bjdata and nibabel)
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bjdata
import jdata
import nibabel
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from numpy.typing import NDArray

FROZEN = Path(__file__).resolve().parent.parent / "umcx-sim/tests/frozen_sim"
# These come from the photons, so they would change with the random numbers.
RANDOM = {"NIFTIData", "PhotonRawData", "PhotonData", "DetectedPhoton"}
# Version 0.1.0 left a .nii without an orientation, so that viewers flipped it.
CORRECTED = {"sform_code", "srow_x", "srow_y", "srow_z"}
MCH_HEADER = np.dtype(
    [("magic", "S4"), ("sizes", "<u4", 5), ("DetectedPhoton", "<u4"), ("saved", "<u4")]
    + [("unit", "<f4"), ("seed_bytes", "<u4"), ("normalizer", "<f4"), ("rest", "<u4", 5)]
)


def fields(record: NDArray[Any]) -> dict[str, Any]:
    return {name: record[name] for name in record.dtype.names or ()}


def read_bjdata(path: Path) -> object:
    return bjdata.loadb(path.read_bytes())


def read_nii(path: Path) -> object:
    image: Any = nibabel.load(path)
    return {"header": fields(image.header.structarr), "NIFTIData": np.asarray(image.dataobj)}


def read_mch(path: Path) -> object:
    rows = np.fromfile(path, "<f4", offset=MCH_HEADER.itemsize)
    return {**fields(np.fromfile(path, MCH_HEADER, 1)[0]), "PhotonRawData": rows}


READERS: dict[str, Callable[[Path], object]] = {
    "scene.bnii": read_bjdata,
    "scene.jnii": lambda path: jdata.load(str(path)),
    "scene.nii": read_nii,
    "scene.mc2": lambda path: {"NIFTIData": np.fromfile(path, "<f4")},
    "scene.npy": lambda path: {"NIFTIData": np.load(path)},
    "scene_detp.jdb": read_bjdata,
    "scene_detp.jdt": lambda path: jdata.loadt(str(path)),
    "scene.mch": read_mch,
    "scene_detp.npy": lambda path: {"PhotonData": fields(np.load(path))},
    "scene_vol.bnii": read_bjdata,
}


def entries(tree: object, route: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(tree, dict | list):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from entries(child, (*route, str(key)))
    else:
        yield route, np.asarray(tree)


def compare(name: str, stored: object, fresh: object) -> None:
    found = dict(entries(fresh))
    for route, old in entries(stored):
        new, where = found[route], f"{name}: {'.'.join(route)}"
        is_fixed = RANDOM.isdisjoint(route) and CORRECTED.isdisjoint(route)
        if is_fixed or name == "scene_vol.bnii":
            assert_array_equal(new, old, err_msg=where)
            continue
        assert_equal((new.shape, new.dtype), (old.shape, old.dtype), err_msg=where)
        if route == ("NIFTIData",):
            assert_allclose(new, old, atol=0.1 * old.max(), err_msg=where)


def main(binary: Path, folder: Path) -> None:
    command = [str(binary), str(FROZEN / "inputs/scene.json"), "--reproducible"]
    for flags in ["-F bnii", "-F jnii", "-F nii", "-F mc2", "-F npy", "--dumpmask"]:
        subprocess.run(command + flags.split(), cwd=folder, check=True, capture_output=True)
    for stored in sorted((FROZEN / "outputs").iterdir()):
        read = READERS[stored.name]
        compare(stored.name, read(stored), read(folder / stored.name))
    print(f"{len(READERS)} stored outputs open, and today's have all their entries")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
