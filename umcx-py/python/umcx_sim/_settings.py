"""Turns pmcx's keys into the settings of the native half, which checks their values."""

import io
import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _keys, _native

Array = NDArray[Any]

FIELDS = "dspmxvw"
SEED_BYTES = 16
DEVICE = re.compile(r"auto|cpu|cuda(:\d+)?|emu")
# By the values in a voxel, and for integers by the bytes of their type too.
FORMATS = {1: "mua_float", 2: "muamus_float", 3: "labelplus", 4: "asgn_float"}
INTEGER_FORMATS = {(4, 1): "asgn_byte", (2, 2): "muamus_short", (3, 2): "mixlabel"}


def columns(fields: int, media: int) -> dict[str, slice]:
    """The rows of `detp` that each field has."""
    found, start = {}, 0
    for bit, width in enumerate([1, media, media, media, 3, 3, 1]):
        if fields >> bit & 1:
            found[FIELDS[bit]] = slice(start, start + width)
            start += width
    return found


def _array(key: str, value: object) -> Array:
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" or array.dtype == np.longdouble:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{key}: expected numbers, in rows of one length: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{key}: expected real numbers, found {value!r:.60}")
    return array


def _number(key: str, value: object) -> int | float:
    array = _array(key, value)
    if array.size != 1 or not np.isfinite(array).all():
        raise ValueError(f"{key}: expected one finite number, found {value!r:.60}")
    return int(array.item()) if array.dtype.kind in "biu" else float(array.item())


def _word(key: str, value: object) -> str | int | float:
    """Letters, or the number that stands for them."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str) else _number(key, value)


def _lists(array: Array) -> object:
    """Nested lists, with JData's words for the numbers that JSON lacks."""
    cells = array.astype(np.float64).astype(object)
    cells[np.isnan(array)] = "_NaN_"
    cells[np.isposinf(array)] = "_Inf_"
    cells[np.isneginf(array)] = "-_Inf_"
    return cells.tolist()


def _npy(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


class Request:
    """All that a call asks for."""

    def __init__(self, given: Mapping[str, Any], warn: Callable[[str], object]) -> None:
        self.given = given
        self.json: dict[str, object] = {"Domain.OriginType": 0, "Optode.Source.Type": "pencil"}
        self.files: dict[str, bytes] = {}
        self.is_replay = np.size(_array("seed", given.get("seed", 0))) != 1
        self.has_labels = True
        self._review(warn)
        self._copy_values()
        self._convert_values()
        self._add_volume()

        self.settings = _native.Settings(json.dumps(self.json))
        while self.files:
            self.settings.supply(*self.files.popitem())
        if shapes := given.get("shapes"):
            self._paint(shapes)
        if self.is_replay:
            self._add_photons()

        self.wants_mask = bool(self._optional("dumpmask"))
        self.wants_reflectance = bool(self._optional("issaveref"))
        self.reproducible = bool(self._optional("reproducible"))
        self.device = str(given["device"]) if "device" in given else None
        if not all(DEVICE.fullmatch(name) for name in (self.device or "auto").split(",")):
            raise ValueError(f"device: {self.device!r} is not auto, cpu, cuda, cuda:N or emu")
        self.gpus = self._gpus()
        self.workload = _array("workload", given.get("workload", [])).astype(float).ravel().tolist()
        self.progress = self._progress()

    def _optional(self, key: str) -> int | float:
        return _number(key, self.given.get(key, 0))

    def _review(self, warn: Callable[[str], object]) -> None:
        for key, value in self.given.items():
            if key in _keys.NOT_BUILT:
                # MCX's default for gscatter is so many that it never happens.
                is_off = _number(key, value) >= 1e9 if key == "gscatter" else not np.any(value)
                if not is_off:
                    raise ValueError(f"{key}: {_keys.NOT_BUILT[key]} is not supported")
            elif key == "detdir":
                warn("detdir: is unused: a detector takes light from every direction")
            elif key == "detphotons" and not self.is_replay:
                warn("detphotons: ignored, as seed is not the seeds of an earlier run")
            elif key not in _keys.KNOWN:
                nearest = _keys.nearest(str(key), _keys.KNOWN)
                warn(f"{key}: unknown key, ignored; the nearest known is {nearest}")

    def _copy_values(self) -> None:
        for key, value in self.given.items():
            if key in _keys.NUMBERS and not (key == "seed" and self.is_replay):
                self.json[_keys.NUMBERS[key]] = _number(key, value)
            elif key in _keys.WORDS:
                self.json[_keys.WORDS[key]] = _word(key, value)
            elif key in _keys.LISTS:
                array = _array(key, value)
                rows = np.atleast_2d(array) if key == "prop" else np.atleast_1d(array.squeeze())
                self.json[_keys.LISTS[key]] = _lists(rows)

    def _convert_values(self) -> None:
        given = self.given
        if "tend" in given:
            self.json.setdefault("Forward.Dt", self._optional("tend") - self._optional("tstart"))
        self.json["Optode.Source.Frequency"] = self._optional("omega") / math.tau
        name = str(_word("outputtype", given.get("outputtype", "flux"))).lower()
        if name not in _keys.OUTPUT_TYPES:
            choices = ", ".join(_keys.OUTPUT_TYPES)
            raise ValueError(f"outputtype: {name!r} is not supported: the choices are {choices}")
        self.json["Session.OutputType"] = _keys.OUTPUT_TYPES[name]
        detectors = np.atleast_2d(_array("detpos", given.get("detpos", [])))
        if detectors.size:
            if detectors.shape[1:] != (4,) or not np.isfinite(detectors).all():
                raise ValueError("detpos: expected a row of x, y, z and radius for each detector")
            rows = detectors.astype(float).tolist()
            self.json["Optode.Detector"] = [{"Pos": row[:3], "R": row[3]} for row in rows]
        pattern = _array("srcpattern", given.get("srcpattern", []))
        if pattern.size:
            self.json["Optode.Source.Pattern"] = "srcpattern.npy"
            self.files["srcpattern.npy"] = _npy(pattern)

    def _add_volume(self) -> None:
        if "vol" not in self.given:
            raise ValueError("vol: is missing; expected an array of labels, indexed [x, y, z]")
        volume = _array("vol", self.given["vol"])
        if volume.ndim == 4 and len(volume) in FORMATS:
            is_whole = volume.dtype.kind in "iu"
            packed = INTEGER_FORMATS.get((len(volume), volume.itemsize)) if is_whole else None
            if packed:
                # pmcx takes 16-bit levels only as int16, though they go up to 65535.
                volume = volume.astype(f"u{volume.itemsize}", copy=False)
            self.json["Domain.MediaFormat"] = packed or FORMATS[len(volume)]
            self.has_labels = len(volume) == 3
            volume = np.moveaxis(volume, 0, -1)
        elif volume.ndim != 3:
            raise ValueError(
                f"vol: the shape {volume.shape} is not supported: give labels as [x, y, z], or "
                "1, 2 or 4 of mua, mus, g and n for each voxel as [property, x, y, z]"
            )
        self.json["Domain.VolumeFile"] = "vol.npy"
        self.files["vol.npy"] = _npy(volume)

    def _paint(self, shapes: object) -> None:
        try:
            text = shapes if isinstance(shapes, str) else json.dumps(shapes)
        except TypeError as error:
            raise ValueError(f"shapes: expected JSON text: {error}") from None
        self.settings.paint(text)

    def _add_photons(self) -> None:
        seeds = _array("seed", self.given["seed"])
        are_bytes = seeds.dtype == np.uint8 or np.all(np.isin(seeds, range(256)))
        if seeds.ndim != 2 or len(seeds) != SEED_BYTES or not are_bytes:
            raise ValueError("seed: expected one number, or the seeds of an earlier result")
        if "detphotons" not in self.given:
            raise ValueError("detphotons: is missing; a replay needs the earlier result's detp")
        recorded = np.require(_array("detphotons", self.given["detphotons"]), np.float32, "A")
        if recorded.ndim != 2 or recorded.shape[1] != seeds.shape[1] or not len(recorded):
            raise ValueError(
                f"detphotons: has the shape {recorded.shape}, but there are "
                f"{seeds.shape[1]} seeds, which each need a column"
            )
        # A face of the grid comes after the last detector.
        face = np.size(self.given.get("detpos", [])) // 4 + 1
        seeds = seeds.astype(np.uint8, copy=False).ravel("F")
        self.settings.replay(recorded, self._paths(recorded), face, seeds)

    def _paths(self, recorded: Array) -> tuple[int, int]:
        """The first row of the paths and their number, by savedetflag or else by its default."""
        if not self.has_labels or "prop" not in self.given:
            return 0, 0
        media = len(np.atleast_2d(self.given["prop"])) - 1
        flags = _word("savedetflag", self.given.get("savedetflag", "dp"))
        if isinstance(flags, str):
            flags = sum(1 << bit for bit, letter in enumerate(FIELDS) if letter in flags.lower())
        added = 0b110000 * bool(self._optional("issaveexit")) | 8 * bool(
            self._optional("ismomentum")
        )
        for fields in (int(flags) | added, 0b101):
            found = columns(fields, media)
            if {"d", "p"} <= found.keys() and max(it.stop for it in found.values()) == len(
                recorded
            ):
                return found["p"].start, media
        raise ValueError(
            f"detphotons: its {len(recorded)} rows do not fit savedetflag and {media} media. "
            "Both runs need the same savedetflag, with d and p in it"
        )

    def _gpus(self) -> str:
        """A number or a mask. As in pmcx, other text is part of a GPU's name, then maybe `:N`."""
        choice = _word("gpuid", self.given.get("gpuid", 0))
        if not isinstance(choice, str):
            return f"{choice:g}"
        if choice.strip("01") == "" or (choice.isdigit() and len(choice) < 3):
            return choice
        name, _, nth = choice.lower().partition(":")
        named = [gpu["id"] - 1 for gpu in _native.gpus() if name in gpu["name"].lower()]
        if not (nth or "1").isdigit() or not 1 <= int(nth or "1") <= len(named):
            raise ValueError(f"gpuid: no GPU is named {choice!r}; gpuinfo() lists them")
        return "0" * named[int(nth or "1") - 1] + "1"

    def _progress(self) -> Callable[[int, int], object] | None:
        """None stands for the usual line."""
        progress = self.given.get("progress", str(self.given.get("flog")) != "none")
        if callable(progress):
            return progress
        return None if _number("progress", progress) else lambda done, photons: None
