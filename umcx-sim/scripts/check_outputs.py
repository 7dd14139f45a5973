"""Reads every output format of umcx-sim back with the libraries that its users have.

Usage: python check_outputs.py PATH/TO/umcx-sim   (needs numpy, jdata, bjdata and nibabel)
"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bjdata
import jdata
import nibabel
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from numpy.typing import NDArray

SHAPE = (5, 7, 130, 3)
PHOTONS = 3000
VOXEL_MM = 0.5
GATE_S = 2e-11
MUA = [0.05, 0.2]
WIDTHS = {"detid": 1, "nscat": 2, "ppath": 2, "mom": 2, "p": 3, "v": 3, "w0": 1}
COLUMNS = sum(WIDTHS.values())
SCENE = {
    "Session": {"Photons": PHOTONS, "OutputType": "e", "SaveDataMask": "DSPMXVW"},
    "Forward": {"T0": 0, "T1": SHAPE[3] * GATE_S, "Dt": GATE_S},
    "Domain": {
        "Dim": SHAPE[:3],
        "OriginType": 1,
        "LengthUnit": VOXEL_MM,
        "Media": [[0, 0, 1, 1], [MUA[0], 1, 0.8, 1.3], [MUA[1], 2, 0.8, 1.4]],
    },
    "Optode": {
        "Source": {"Pos": [1.5, 4.5, 0], "Dir": [0, 0, 1]},
        "Detector": [{"Pos": [2, 4, 0], "R": 2}, {"Pos": [0, 4, 4], "R": 2}],
    },
    "Shapes": [{"Grid": {"Tag": 1, "Size": SHAPE[:3]}}, {"ZLayers": [4, 130, 2]}],
}

Array = NDArray[Any]


def load_bjdata(path: Path) -> dict[str, Any]:
    return bjdata.loadb(path.read_bytes())


def check_info(info: dict[str, Any], media: int, rows: Array) -> None:
    keys = ["MediaNum", "DetNum", "TotalPhoton", "SavedPhoton", "ColumnNum"]
    assert_equal([info[key] for key in keys], [media, 2, PHOTONS, *rows.shape])
    assert_equal([info["SaveDetFlag"], info["LengthUnit"]], [127, VOXEL_MM])


def read_npy(stem: Path) -> tuple[Array, Array]:
    photons = np.load(f"{stem}_detp.npy")
    rows = np.column_stack([photons[name] for name in WIDTHS])
    return np.load(f"{stem}.npy"), rows


def read_bnii(stem: Path) -> tuple[Array, Array]:
    image = load_bjdata(stem.with_suffix(".bnii"))
    assert_equal(tuple(image["NIFTIHeader"]["Dim"]), SHAPE)
    assert_array_equal(jdata.load(f"{stem}.bnii")["NIFTIData"], image["NIFTIData"])
    photons = load_bjdata(Path(f"{stem}_detp.jdb"))["MCXData"]
    rows = photons["PhotonRawData"]
    check_info(photons["Info"], 3, rows)
    padding = [3, 6, 9]
    assert_array_equal(rows[:, padding], 0)
    return image["NIFTIData"], np.delete(rows, padding, axis=1)


def read_jnii(stem: Path) -> tuple[Array, Array]:
    image = jdata.load(f"{stem}.jnii")
    assert_allclose(image["NIFTIHeader"]["VoxelSize"], [VOXEL_MM] * 3 + [GATE_S, 1])
    photons = jdata.loadt(f"{stem}_detp.jdt")["MCXData"]
    rows = np.column_stack([photons["PhotonData"][name] for name in WIDTHS])
    check_info(photons["Info"], 2, rows)
    return image["NIFTIData"][..., 0], rows


def read_mch(stem: Path) -> Array:
    data = stem.with_suffix(".mch").read_bytes()
    rows = np.frombuffer(data, "<f4", offset=64).reshape(-1, COLUMNS)
    header = (b"MCXH", 1, 2, 2, COLUMNS, PHOTONS, len(rows), len(rows), VOXEL_MM)
    assert_equal(struct.unpack_from("<4s7If", data), header)
    return rows


def read_nii(stem: Path) -> tuple[Array, Array]:
    image = nibabel.Nifti1Image.from_filename(stem.with_suffix(".nii"))
    header: Any = image.header
    assert_allclose(header.get_zooms(), [VOXEL_MM] * 3 + [GATE_S * 1e6], rtol=1e-6)
    assert_equal(header.get_xyzt_units(), ("mm", "usec"))
    return image.get_fdata(), read_mch(stem)


def read_mc2(stem: Path) -> tuple[Array, Array]:
    values = np.fromfile(stem.with_suffix(".mc2"), "<f4")
    return values.reshape(SHAPE, order="F"), read_mch(stem)


def check_physics(volume: Array, rows: Array, absorbed: float) -> None:
    """Scrambled axes or columns would fail these."""
    assert_equal(volume.shape, SHAPE)
    assert_allclose(volume.sum(dtype=np.float64), absorbed, rtol=1e-5)
    assert_equal(np.unravel_index(volume[:, :, 0].argmax(), (5, 7, 3)), (1, 4, 0))
    depths = np.einsum("xyzt,z->t", volume, np.arange(SHAPE[2])) / volume.sum((0, 1, 2))
    assert_array_equal(np.diff(depths) > 0, True)
    assert_array_equal(np.unique(rows[:, 0]), [1, 2])
    assert_allclose(rows[rows[:, 0] == 1, 7:10].min(axis=1), 0, atol=1e-5)
    assert_allclose(np.linalg.norm(rows[:, 10:13], axis=1), 1, rtol=1e-4)


def main(binary: Path, folder: Path) -> None:
    def run(name: str, *flags: str) -> str:
        command = [str(binary), "-f", "scene.json", "-s", name, *flags]
        return subprocess.check_output(command, cwd=folder, text=True)

    (folder / "scene.json").write_text(json.dumps(SCENE))
    summary = run("reference", "--reproducible", "-F", "npy")
    volume, rows = read_npy(folder / "reference")
    check_physics(volume, rows, float(summary.split()[-1].rstrip("%")) / 100)

    readers = {"bnii": read_bnii, "jnii": read_jnii, "nii": read_nii, "mc2": read_mc2}
    for name, read in readers.items():
        run(name, "--reproducible", "-F", name)
        for found, expected in zip(read(folder / name), (volume, rows), strict=True):
            assert_array_equal(found, expected, err_msg=name)

    run("none", "-j", '{"Optode": {"Detector": []}}')
    photons = load_bjdata(folder / "none_detp.jdb")["MCXData"]
    assert_equal(np.size(photons["PhotonRawData"]), 0)

    run("mask", "--dumpmask")
    mask = load_bjdata(folder / "mask_vol.bnii")["NIFTIData"]
    assert_array_equal(mask[2, 0, :5], [1, 1, 1, 2, 2])
    assert_equal([mask[2, 4, 0] < 0, mask[2, 4, 1] < 0], [True, False])
    print(f"npy, {', '.join(readers)} and the mask read back; {len(rows)} detections")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
