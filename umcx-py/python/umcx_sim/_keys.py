"""pmcx's keys, and the keys of MCX's JSON input that they stand for."""

import difflib
import re

NUMBERS = {
    "nphoton": "Session.Photons",
    "seed": "Session.RNGSeed",
    "respin": "Session.Repeat",
    "minenergy": "Session.MinEnergy",
    "isreflect": "Session.DoMismatch",
    "isspecular": "Session.DoSpecular",
    "isnormalized": "Session.DoNormalize",
    "issave2pt": "Session.DoSaveVolume",
    "issavedet": "Session.DoPartialPath",
    "issaveref": "Session.DoSaveRef",
    "issaveexit": "Session.DoSaveExit",
    "ismomentum": "Session.DoDCS",
    "issaveseed": "Session.DoSaveSeed",
    "voidtime": "Session.VoidTime",
    "maxdetphoton": "Session.MaxDetPhoton",
    "maxjumpdebug": "Session.MaxJumpDebug",
    "replaydet": "Session.ReplayDet",
    "tstart": "Forward.T0",
    "tend": "Forward.T1",
    "tstep": "Forward.Dt",
    "unitinmm": "Domain.LengthUnit",
    "issrcfrom0": "Domain.OriginType",
    "srcnum": "Optode.Source.SrcNum",
    "srcid": "Optode.Source.ID",
}
WORDS = {
    "session": "Session.ID",
    "bc": "Session.BCFlags",
    "savedetflag": "Session.SaveDataMask",
    "debuglevel": "Session.DebugFlag",
    "srctype": "Optode.Source.Type",
}
LISTS = {
    "prop": "Domain.Media",
    "invcdf": "Domain.InverseCDF",
    "srcpos": "Optode.Source.Pos",
    "srcdir": "Optode.Source.Dir",
    "srcparam1": "Optode.Source.Param1",
    "srcparam2": "Optode.Source.Param2",
    "angleinvcdf": "Optode.Source.AngleInverseCDF",
}
# Those whose values change their form, with every JSON key that an error may name for them.
CONVERTED = {
    "vol": ["Domain.VolumeFile", "Domain.MediaFormat", "Domain.Dim", "Shapes"],
    "shapes": ["Overlay", "the shapes"],
    "detpos": ["Optode.Detector"],
    "srcpattern": ["Optode.Source.Pattern"],
    "outputtype": ["Session.OutputType"],
    "omega": ["Optode.Source.Frequency"],
}
OF_THE_CALL = "detphotons gpuid workload dumpmask device reproducible progress".split()
# Tuning, and the log that this package does not print.
HARMLESS = (
    "autopilot nthread nblocksize maxgate sradius maxvoidstep isatomic internalsrc printnum "
    "isgpuinfo flog lang"
).split()
NOT_BUILT = {
    "polprop": "polarised light",
    "srciquv": "polarised light",
    "lambda": "polarised light",
    "istrajstokes": "polarised light",
    "sdmap": "an adjoint Jacobian",
    "faststep": "a step that passes over voxel faces",
    "gscatter": "turning isotropic after so many scatterings",
    "mediabyte": "a format other than the shape of vol implies",
}
OUTPUT_TYPES = {
    "flux": "x",
    "fluence": "f",
    "energy": "e",
    "length": "l",
    "jacobian": "j",
    "wl": "j",
    "nscat": "p",
    "wp": "p",
    "wm": "m",
    "wltof": "b",
    "wptof": "t",
    "rf": "r",
    "rfmus": "s",
}
KNOWN = [*NUMBERS, *WORDS, *LISTS, *CONVERTED, *OF_THE_CALL, *HARMLESS]

_TERMS = {
    **{path: key for key, path in {**NUMBERS, **WORDS, **LISTS}.items()},
    **{path: key for key, paths in CONVERTED.items() for path in paths},
    "Optode.Source.Weight": "srcpos",
    "Optode.Source": "srcpos",
    "Pos and Dir": "srcpos and srcdir",
    "DoSaveSeed (-q), then give their file as the seed (-E)": (
        "issaveseed, then give their seeds as seed and their detp as detphotons"
    ),
    "DoSaveSeed (-q)": "issaveseed",
    "raise -H": "raise it",
    "--reproducible": "reproducible=True",
    "LengthUnit": "unitinmm",
    "MediaFormat": "form of vol",
    "T0": "tstart",
    "T1": "tend",
    "use r": "use rf",
}
_ANY_TERM = re.compile("|".join(map(re.escape, sorted(_TERMS, key=len, reverse=True))))


def in_python_terms(message: str) -> str:
    return _ANY_TERM.sub(lambda found: _TERMS[found.group()], message)


def nearest(word: str, names: list[str]) -> str:
    return difflib.get_close_matches(word.lower(), names, n=1, cutoff=0)[0]
