"""The package as a script for pmcx meets it. The shapes and types are those of pmcx 0.8.1."""

import multiprocessing
import re
import signal
import subprocess
import sys
import threading
import time
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import umcx_sim
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("error::umcx_sim.SimulationWarning")

LABELS = np.ones((6, 7, 5), "uint8")
LABELS[:, 4:, 2:] = 2
PROP = np.array([[0, 0, 1, 1], [0.05, 2, 0.5, 1.37], [0.3, 3, 0.8, 1.45]])
GRID = (6, 7, 5, 2)
BASE = {
    "nphoton": 3e3,
    "vol": LABELS,
    "prop": PROP,
    "srcpos": [2.5, 3.5, 0],
    "srcdir": [0, 0, 1],
    "issrcfrom0": 1,
    "unitinmm": 0.5,
    "tend": 2e-10,
    "tstep": 1e-10,
}
DETECTORS = {"detpos": [[4.5, 3.5, 0, 1], [2.5, 1, 0, 1]]}
TWO_SOURCES = {"srcpos": [[2, 3, 0], [4, 2, 0]], "srcdir": [[0, 0, 1], [0, 0, 1]]}
PATTERN = {
    "srctype": "pattern",
    "srcpos": [0, 0, 0],
    "srcparam1": [2, 0, 0, 2],
    "srcparam2": [0, 3, 0, 3],
}


def run(**keys: object) -> umcx_sim.Result:
    return umcx_sim.run(BASE, **keys)


def test_the_dictionary_has_pmcxs_keys_and_units() -> None:
    result = umcx_sim.run(**BASE, **DETECTORS)
    assert result.keys() == {"flux", "detp", "stat"}
    assert (result["flux"].shape, result["flux"].dtype) == (GRID, np.float32)
    assert (len(result["detp"]), set(result["detp"][0])) == (3, {1, 2})
    stat = result["stat"]
    assert (stat["nphoton"], stat["energytot"], stat["unitinmm"]) == (3000, 3000, 0.5)
    assert stat["normalizer"] == pytest.approx(1 / (3000 * 0.25 * 1e-10))
    fluence, energy = (run(outputtype=name)["flux"] for name in ("fluence", "energy"))
    assert_allclose(fluence, result["flux"] * 1e-10, rtol=1e-5)
    assert_allclose(energy, fluence * PROP[LABELS, :1] * 0.5**3, rtol=1e-5)
    assert energy.sum() == pytest.approx(stat["energyabs"] / 3000, rel=1e-3)


@pytest.mark.parametrize(
    "volume",
    [
        np.asfortranarray(LABELS),
        np.repeat(LABELS[::-1], 2, axis=1)[::-1, ::2],
        LABELS.tolist(),
        *(LABELS.astype(kind) for kind in ("i1", ">i2", "u8", "f2", "f4", "f8", "g", "O")),
    ],
)
def test_arrays_of_any_order_and_type(volume: object) -> None:
    found = run(vol=volume, prop=np.asfortranarray(PROP, "f4"), nphoton=np.int16(3000))
    assert_allclose(found["flux"], run()["flux"], rtol=1e-5)


def test_positions_count_from_one_and_shapes_are_drawn_over_the_volume() -> None:
    shapes = '{"Shapes": [{"Box": {"Tag": 2, "O": [1, 5, 3], "Size": [6, 3, 3]}}]}'
    keys = {"issrcfrom0": None, "srcpos": [3.5, 4.5, 1], "vol": LABELS > 0, "shapes": shapes}
    assert_array_equal(run(**keys, dumpmask=True)["vol"], LABELS)
    assert_allclose(run(**keys)["flux"], run()["flux"], rtol=1e-5)


def test_a_leading_axis_gives_each_voxel_its_medium() -> None:
    result = run(vol=np.moveaxis(PROP[LABELS], -1, 0), **DETECTORS)
    assert_allclose(result["flux"], run()["flux"], rtol=0.01, atol=1e6)
    assert len(result["detp"]) == 1


def test_levels_give_the_result_of_their_labels_with_reflection() -> None:
    first = np.array([51, 51, 51, 100])
    levels = np.moveaxis(np.where(LABELS[..., None] == 1, first, 255), -1, 0).astype("uint8")
    prop = [PROP[0], PROP[1] + (PROP[2] - PROP[1]) * first / [255, 255, 255, 127], PROP[2]]
    assert_allclose(run(vol=levels)["flux"], run(prop=prop)["flux"], rtol=0.01, atol=1e6)
    assert run(vol=levels, isreflect=0)["flux"].sum() < 0.9 * run(vol=levels)["flux"].sum()


@pytest.mark.parametrize(("count", "kind"), [(4, "i1"), (4, "u1"), (2, "i2"), (2, ">u2")])
def test_small_integers_are_levels_with_a_sign_or_without(count: int, kind: str) -> None:
    white = np.full((count, *LABELS.shape), -1).astype(kind)
    medium = [*PROP[2, :count], *PROP[1, count:]]
    expected = run(vol=LABELS > 0, prop=[PROP[0], medium])["flux"]
    assert_allclose(run(vol=white)["flux"], expected, rtol=0.01, atol=1e6)


def test_three_short_integers_are_two_labels_and_the_share_of_the_second() -> None:
    def mixed(share: int) -> float:
        volume = np.stack([LABELS, 2 * (LABELS > 0), np.full_like(LABELS, share, "int16")])
        return float(run(vol=volume.astype("int16"))["stat"]["energyabs"])

    first, second = run()["stat"]["energyabs"], run(vol=2 * (LABELS > 0))["stat"]["energyabs"]
    assert_allclose([mixed(0), mixed(32767)], [first, second], rtol=1e-3)
    assert min(first, second) < mixed(16384) < max(first, second)


def test_reflectance_is_apart_from_the_flux() -> None:
    volume = np.full((1, 6, 7, 5), 0.05)
    volume[..., 0] = np.nan
    result = run(vol=volume, issaveref=True)
    assert result["dref"][:, :, 0].sum() > 0 and result["flux"].min() == 0
    assert not result["dref"][:, :, 1:].any() and not result["flux"][:, :, 0].any()


def test_separate_sources_have_the_sixth_axis() -> None:
    result = run(**TWO_SOURCES, **DETECTORS, srcid=-1)
    assert result["flux"].shape == (*GRID, 1, 2)
    assert np.unravel_index(result["flux"][..., 1].argmax(), GRID) == (4, 2, 0, 0)
    assert set(result["detp"][0]) == {65537, 65538, 131073, 131074}


def test_more_than_255_sources_are_listed_beside_detp() -> None:
    sources = [[2.5, 3.5, 0, number] for number in range(1, 301)]
    result = run(srcpos=sources, **DETECTORS, savedetflag="dw")
    assert set(result["detp"][0]) == {1, 2} and result["srcid"].max() > 255
    assert_array_equal(result["srcid"], result["detp"][1])


def test_a_replay_takes_arrays_of_any_order_and_type() -> None:
    keys = {**TWO_SOURCES, **DETECTORS, "bc": "______000001"}
    first = run(**keys, issaveseed=1)
    detp, seeds = first["detp"], first["seeds"]
    assert -1 in detp[0]
    for copy in (np.asfortranarray, np.ascontiguousarray, lambda array: array.astype(">f8")):
        photons = {"seed": copy(seeds), "detphotons": copy(detp)}
        assert_array_equal(run(**keys, **photons, outputtype="jacobian")["detp"], detp)
    last = run(**keys, seed=seeds[:, ::2], detphotons=detp[:, ::2], srcid=2)["detp"]
    assert set(last[0]) == {-1, 131073, 131074}


def test_patterns_are_indexed_as_written_and_interleaved_along_x() -> None:
    image = np.array([[1, 0.5, 0.25], [0, 0, 0.1]])
    keys = {**PATTERN, "prop": [[0, 0, 1, 1]] * 3, "nphoton": 60_000, "isnormalized": 0}
    assert_allclose(run(**keys, srcpattern=image)["flux"][:2, :3, 0, 0], 1e4 * image, rtol=0.05)
    flux = run(**keys, srcpattern=[image, 1 - image], srcnum=2)["flux"]
    assert flux.shape == (12, 7, 5, 2)
    assert_allclose(flux[1:4:2, :3, 0, 0], 1e4 * (1 - image), rtol=0.05)


def test_modulated_light_is_complex_and_lags() -> None:
    flux = run(omega=6e9)["flux"]
    assert (flux.shape, flux.dtype) == (GRID, np.complex64)
    assert -0.3 < np.angle(flux.sum()) < -0.01


def test_counts_and_photon_numbers_are_stored_as_bits() -> None:
    result = run(nphoton=20, bc="______111111", savedetflag="dsx", debuglevel="M")
    detp, traj = result["detp"], result["traj"]
    assert detp.shape == (6, 20) and set(detp[0]) == {-1}
    points = np.bincount(traj[0].view("uint32"))
    assert_array_equal(points, detp[1:3].view("uint32").sum(0) + 2)
    assert_array_equal(traj[1:4, points.cumsum() - 1], detp[3:])


@pytest.mark.parametrize("flags", ["dp", "dspx"])
def test_a_replay_gives_the_weighted_mean_paths(flags: str) -> None:
    first = run(**DETECTORS, issaveseed=1, savedetflag=flags)
    detp, seeds = first["detp"], first["seeds"]
    assert (seeds.shape, seeds.dtype) == ((16, detp.shape[1]), np.uint8)
    again = {**DETECTORS, "savedetflag": flags, "seed": seeds, "detphotons": detp}
    jacobian = run(**again, outputtype="jacobian", replaydet=-1)["flux"]
    assert jacobian.shape == (*GRID, 2)
    for detector in (0, 1):
        paths = 0.5 * detp[1 + 2 * ("s" in flags) :][:2, detp[0] == detector + 1]
        means = np.average(paths, axis=1, weights=np.exp(-PROP[1:, 0] @ paths))
        sums = [jacobian[LABELS == label][..., detector].sum() for label in (1, 2)]
        assert_allclose(sums, means, rtol=1e-4)
    assert run(**again, outputtype="rf", omega=6e9)["flux"].shape == (*GRID, 1, 2)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, None) for key in ("nphoton", "vol", "prop", "tend", "srcpos", "srcdir")),
        ("nphoton", "many"),
        ("nphoton", -1),
        ("vol", np.ones((4, 4))),
        ("vol", np.full((3, 4, 4, 4), 40000, "uint16")),
        ("vol", np.full((3, 4, 4, 4), 9.0)),
        ("vol", np.ones((8, 4, 4, 4), "uint8")),
        ("vol", np.ones((4, 0, 4))),
        ("vol", LABELS / 2),
        ("vol", LABELS * 1j),
        ("vol", LABELS * 0),
        ("vol", -np.ones((2, 4, 4, 4))),
        ("prop", PROP[:2]),
        ("prop", PROP[:, :3]),
        ("prop", [[0, 0, 1, 1], [1, 2]]),
        ("prop", PROP * np.nan),
        ("srcpos", [1, 2]),
        ("srcpos", [90, 90, -1]),
        ("srcdir", [0, 0, 0]),
        ("srctype", "laser"),
        ("srcid", 2),
        ("tstep", 0),
        ("detpos", [1, 2, 3]),
        ("shapes", "{"),
        ("shapes", '{"Shapes": [{"Ball": {}}]}'),
        ("outputtype", "jacobian"),
        ("outputtype", "adjoint"),
        ("seed", np.zeros((3, 3))),
        ("bc", "xyz"),
        ("issavedet", 3),
        ("polprop", [[1, 1, 1, 1, 1]]),
        ("gpuid", "no such card"),
        ("device", "abacus"),
    ],
)
def test_bad_input_names_its_key(key: str, value: object) -> None:
    with pytest.raises(ValueError, match=rf"^{key}\b"):
        run(**{key: value})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"isreflct": 0}, "isreflct: unknown key, ignored; the nearest known is isreflect"),
        ({"detpos": [3, 3, 2.5, 1]}, "detpos[0]: detector 1 touches no surface"),
        ({**DETECTORS, "maxdetphoton": 2}, "maxdetphoton: saved 2 of"),
    ],
)
def test_doubts_are_warnings(keys: dict[str, Any], words: str) -> None:
    with pytest.warns(umcx_sim.SimulationWarning, match=re.escape(words)):
        run(**keys)


def test_other_threads_go_on_and_progress_can_stop_the_run() -> None:
    ticks: list[float] = []
    reports: list[float] = []

    def tick() -> None:
        while len(reports) < 3:
            ticks.append(time.monotonic())
            time.sleep(0.001)

    def report(done: int, photons: int) -> None:
        reports.append(time.monotonic())
        if len(reports) == 3:
            raise InterruptedError(photons)

    threading.Thread(target=tick, daemon=True).start()
    with pytest.raises(InterruptedError, match=str(10**15)):
        run(nphoton=1e15, progress=report)
    # A run that held the GIL would let in one tick at each report.
    assert sum(reports[0] < moment < reports[2] for moment in ticks) > 10


def test_progress_is_shown_and_ctrl_c_stops_it() -> None:
    keys = {**BASE, "vol": LABELS.tolist(), "prop": PROP.tolist(), "nphoton": 1e15}
    # A shell starts its background jobs with SIGINT ignored.
    script = "import signal, umcx_sim; signal.signal(signal.SIGINT, signal.default_int_handler); "
    command = [sys.executable, "-c", f"{script}umcx_sim.run({keys})"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert child.stderr and "% of 1,000,000" in child.stderr.read(30)
            child.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_replays_after_its_parent_has() -> None:
    keys = {"nphoton": 2e4, "bc": "aaaaaa111111", "device": "cpu"}

    def record_and_replay() -> None:
        first = run(**keys, issaveseed=1)
        again = run(**keys, seed=first["seeds"], detphotons=first["detp"], outputtype="jacobian")
        assert_array_equal(again["detp"], first["detp"])

    record_and_replay()
    worker = multiprocessing.get_context("fork").Process(target=record_and_replay, daemon=True)
    worker.start()
    worker.join(60)
    assert worker.exitcode == 0


def test_a_second_call_compiles_nothing() -> None:
    first = run(device="emu")["stat"]["compiletime"]
    again = run(device="emu", seed=5, prop=PROP * [2, 2, 1, 1], vol=LABELS[1:], nphoton=500)
    assert 0 < first == again["stat"]["compiletime"]


def test_gpuinfo_agrees_with_the_doctor() -> None:
    listed = re.findall(r"^cuda:(\d+)", umcx_sim.doctor(), re.MULTILINE)
    assert [gpu["id"] - 1 for gpu in umcx_sim.gpuinfo()] == list(map(int, listed))


def test_the_package_carries_its_types() -> None:
    assert all((files("umcx_sim") / name).is_file() for name in ("py.typed", "_native.pyi"))


def test_the_manuals_script(tmp_path: Path) -> None:
    import nibabel

    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    script = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0].replace("1e7", "2e4")
    head = np.ones((60, 60, 30), "uint8")
    head[:, :, 6:] = 2
    nibabel.save(nibabel.Nifti1Image(head, np.eye(4)), tmp_path / "head.nii.gz")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "jacobian.png").read_bytes().startswith(b"\x89PNG")
    saved: Any = nibabel.load(tmp_path / "jacobian.nii.gz")
    assert saved.shape == head.shape and saved.get_fdata().sum() > 10
