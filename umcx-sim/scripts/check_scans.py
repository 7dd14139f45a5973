"""Gives umcx-sim volumes that nibabel, NumPy and jdata saved, and reads its answers with them.

Usage: python check_scans.py PATH/TO/umcx-sim   (needs numpy, jdata, bjdata, lz4 and nibabel)
"""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jdata
import nibabel
import numpy as np
from nibabel.eulerangles import euler2mat
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

BINARY = Path(sys.argv[-1]).resolve()
LABELS = np.random.default_rng(1).integers(1, 4, (4, 5, 6)).astype("uint8")
MEDIA = np.array([[0, 0, 1, 1], [0.1, 1, 0, 1.3], [0.2, 2, 0.5, 1.4], [0.4, 3, 0.9, 1.2]])
# Oblique and left-handed, with voxels of 0.5 mm.
AFFINE = nibabel.affines.from_matvec(euler2mat(0.3, 0.2, 1) * [0.5, -0.5, 0.5], [7, -8, 9])
SCENE = {
    "Session": {"ID": "out", "Photons": 500},
    "Forward": {"T1": 1e-10, "Dt": 5e-11},
    "Domain": {"OriginType": 1, "Media": MEDIA.tolist()},
    "Optode": {"Source": {"Pos": [[2, 2, 0], [1, 3, 0]], "Dir": [0, 0, 1]}},
}


def run(volume: str, *flags: str) -> subprocess.CompletedProcess[str]:
    choice = json.dumps({"Domain.VolumeFile": volume})
    command = [str(BINARY), "-f", json.dumps(SCENE), "-j", choice, "--device", "cpu", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def result(volume: str, *flags: str, file: str = "out.nii") -> Any:  # noqa: ANN401
    done = run(volume, "-F", file.split(".")[1], *flags)
    assert_equal((done.returncode, done.stderr), (0, ""), err_msg=volume)
    return nibabel.load(file, mmap=False) if file.endswith(".nii") else jdata.load(file)


def check_labels(volume: str) -> None:
    mask = result(volume, "-M", file="out_vol.nii")
    assert_array_equal(mask.dataobj, LABELS, err_msg=volume)


def check_nifti() -> None:
    for name, kind, order in [("a.nii", "u1", "<"), ("b.nii.gz", "i2", ">"), ("C.NII", "f8", "<")]:
        header = nibabel.Nifti1Header(endianness=order)
        image = nibabel.Nifti1Image(LABELS[..., None], AFFINE, header, dtype=kind)
        image.set_qform(AFFINE, "scanner")
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"labels"))
        nibabel.save(image, name)
        check_labels(name)
        found = result(name, "--srcid", "-1")
        assert_equal(found.shape, (*LABELS.shape, 2, 1, 2))
        assert_allclose(found.get_sform(), AFFINE, atol=1e-6)
        assert_allclose(found.get_qform(), AFFINE, atol=1e-6)
    assert_allclose(
        result("a.nii", file="out.jnii")["NIFTIHeader"]["Affine"], AFFINE[:3], atol=1e-6
    )

    # nibabel scales floats to fit the integers that it is asked to store.
    nibabel.save(nibabel.Nifti1Image(LABELS.astype(float), AFFINE, dtype="i2"), "scaled.nii")
    check_labels("scaled.nii")
    microns = nibabel.Nifti1Image(LABELS, np.diag([500.0, 500, 500, 1]))
    microns.header.set_xyzt_units("micron")
    nibabel.save(microns, "microns.nii")
    assert_allclose(result("microns.nii").get_fdata(), result("a.nii").get_fdata(), rtol=1e-5)

    nibabel.save(nibabel.Nifti1Image(LABELS, np.diag([1, 1, 2.5, 1])), "thick.nii")
    nibabel.save(nibabel.Nifti2Image(LABELS, AFFINE), "second.nii")
    for name, words in [("thick.nii", "resample"), ("second.nii", "NIfTI-2")]:
        assert words in run(name).stderr, name
    assert "0.5 mm" in run("a.nii", "-u", "1").stderr


def check_numpy() -> None:
    for array in (LABELS, np.asfortranarray(LABELS, ">i4"), LABELS.astype("f2")):
        np.save("labels.npy", array)
        check_labels("labels.npy")
    expected = result("labels.npy")
    assert_array_equal(expected.affine, np.eye(4))
    np.save("media.npy", MEDIA[LABELS])
    nibabel.save(nibabel.Nifti1Image(MEDIA[LABELS][..., None, :], np.eye(4)), "media.nii")
    for name in ("media.npy", "media.nii"):
        found = result(name, "-K", "asgn_float").get_fdata()
        assert_allclose(found, expected.get_fdata(), rtol=0.01, atol=1e6)
        assert "MediaFormat" in run(name).stderr


def check_jnifti() -> None:
    header = {"VoxelSize": np.full(3, 0.5), "Unit": {"L": "mm"}, "Affine": AFFINE[:3]}
    for name in ("labels.jnii", "labels.bnii"):
        for packing in ("zlib", "gzip", "lzma", "lz4"):
            options = {"compression": packing, "compressarraysize": 0}
            jdata.save({"NIFTIHeader": header, "NIFTIData": LABELS}, name, **options)
            check_labels(name)
        assert_allclose(result(name).affine, AFFINE, atol=1e-6)
    for packing in ("zlib", "gzip", "lzma", "lz4"):
        for name in ("out_vol.jnii", "out_vol.bnii"):
            assert_array_equal(result("a.nii", "-M", "-Z", packing, file=name)["NIFTIData"], LABELS)


def check_trajectories() -> None:
    result("a.nii", "-D", "M", "--reproducible", file="out.jnii")
    assert_equal(run("a.nii", "-D", "M", "--reproducible", "-F", "npy").returncode, 0)
    expected = np.load("out_traj.npy")
    assert_equal(run("a.nii", "-D", "M", "--reproducible").returncode, 0)
    for name in ("out_traj.jdat", "out_traj.jdb"):
        found = jdata.load(name)["MCXData"]["Trajectory"]
        for key in ("photonid", "p", "w0", "srcid"):
            assert_array_equal(found[key].squeeze(), expected[key], err_msg=name)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for check in (check_nifti, check_numpy, check_jnifti, check_trajectories):
            check()
    print("NIfTI, NumPy and JNIfTI volumes read alike, and their orientation carries over")
