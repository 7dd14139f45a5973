//! Volume files that state their own shape: NIfTI, JNIfTI and NumPy.

use std::borrow::Cow;

use nifti::{Endianness, NiftiHeader, NiftiType};

use super::array::{self, Element, Fastest, NdArray, Values};
use super::{Node, Reader, bjdata, npy};
use crate::Result;
use crate::config::{Orientation, Packing};

pub struct Scan {
    pub array: NdArray,
    /// A value is a stored one times the first, plus the second.
    pub scaling: (f64, f64),
    pub orientation: Option<Orientation>,
}

impl From<NdArray> for Scan {
    fn from(array: NdArray) -> Scan {
        Scan { array, scaling: (1.0, 0.0), orientation: None }
    }
}

/// NIfTI's codes for units of length, JNIfTI's names for them, and their length in mm.
const UNITS: [(u8, &str, f32); 3] = [(1, "m", 1e3), (2, "mm", 1.0), (3, "um", 1e-3)];
/// JNIfTI's names for the codes of spaces, from 1.
const SPACES: [&str; 5] =
    ["scanner_anat", "aligned_anat", "talairach", "mni_152", "template_other"];
const NIFTI_HEADER_BYTES: usize = 348;

/// The file that `name` names, if its suffix is one of these formats'.
pub fn read(name: &Node, reader: &Reader) -> Result<Option<Scan>> {
    let file = name.text()?.to_ascii_lowercase();
    let parse = match file.trim_end_matches(".gz").rsplit_once('.') {
        Some((_, "nii")) => nifti,
        Some((_, "jnii" | "bnii")) => jnifti,
        Some((_, "npy")) => |bytes: &[u8], name: &Node| npy::read(bytes, name).map(Scan::from),
        _ => return Ok(None),
    };
    let mut bytes = reader.read(name)?;
    if bytes.starts_with(b"\x1f\x8b") {
        let unpacked = Packing::Gzip.unpack(&bytes, usize::MAX);
        bytes = Cow::from(
            unpacked.map_err(|cause| name.error(format!("cannot be unpacked: {cause}")))?,
        );
    }
    parse(&bytes, name).map(Some)
}

fn scaling(slope: f64, intercept: f64) -> (f64, f64) {
    // Writers mark a file that is not scaled by 0 or by NaN.
    if slope.is_normal() {
        (slope, if intercept.is_finite() { intercept } else { 0.0 })
    } else {
        (1.0, 0.0)
    }
}

fn nifti(bytes: &[u8], name: &Node) -> Result<Scan> {
    if bytes.get(4..7) == Some(b"n+2") {
        return Err(name.error("is NIfTI-2, which is not supported; save it as NIfTI-1"));
    }
    let broken = |cause: nifti::NiftiError| name.error(format!("is not a NIfTI-1 file: {cause}"));
    let header = NiftiHeader::from_reader(bytes).map_err(broken)?;
    let shape: Vec<usize> = header.dim().map_err(broken)?.iter().map(|&side| side.into()).collect();
    let kind: NiftiType = header.data_type().map_err(broken)?;
    let element = Element::named(&format!("{kind:?}").to_lowercase());
    let element = element.ok_or_else(|| name.error(format!("holds {kind:?}, not real numbers")))?;
    let start = (header.vox_offset as usize).max(NIFTI_HEADER_BYTES + 4);
    let len = array::cell_count(name, &shape)? * element.size;
    let bytes = bytes.get(start..).and_then(|data| data.get(..len)).map(Vec::from);
    let bytes = bytes.ok_or_else(|| name.error(format!("is cut short of its shape, {shape:?}")))?;
    let values = match header.endianness {
        Endianness::Big => Values::from_big_endian(element, bytes),
        Endianness::Little => Values { element, bytes },
    };
    let unit = UNITS.iter().find(|(code, ..)| *code == header.xyzt_units & 7);
    let orientation = Orientation {
        spacing: [1, 2, 3].map(|axis| header.pixdim[axis].abs()),
        sform_code: header.sform_code,
        affine: [header.srow_x, header.srow_y, header.srow_z],
        qform_code: header.qform_code,
        quaternion: [header.quatern_b, header.quatern_c, header.quatern_d],
        offset: [header.quatern_x, header.quatern_y, header.quatern_z],
        is_left_handed: header.pixdim[0] < 0.0,
    };
    Ok(Scan {
        array: NdArray::new(values, &shape, Fastest::First),
        scaling: scaling(header.scl_slope.into(), header.scl_inter.into()),
        orientation: Some(orientation.scaled(unit.map_or(1.0, |&(.., mm)| mm))),
    })
}

fn jnifti(bytes: &[u8], name: &Node) -> Result<Scan> {
    let contents = bjdata::parse_either(bytes, name)?;
    let part = |key: &str| Node::new(&contents[key], format!("{}: {key}", name.key()));
    let header = array::with_lists(&part("NIFTIHeader"))?;
    let header = Node::new(&header, part("NIFTIHeader").key());
    let number =
        |key| header.get(key).one_or_many().first().and_then(|it| it.value.as_f64()).unwrap_or(0.0);
    Ok(Scan {
        array: array::any(&part("NIFTIData"))?,
        scaling: scaling(number("ScaleSlope"), number("ScaleOffset")),
        orientation: orientation(&header)?,
    })
}

/// What a JNIfTI header says of where the grid is, if it has a voxel size.
pub fn orientation(header: &Node) -> Result<Option<Orientation>> {
    if header.get("VoxelSize").is_absent() {
        return Ok(None);
    }
    let reals = |node: Node| -> Result<Vec<f32>> {
        node.or(Vec::new(), |node| Ok(array::list(node)?.iter().map(|it| it as f32).collect()))
    };
    let at = |values: &[f32], index: usize| values.get(index).copied().unwrap_or(0.0);
    let members = |key: &str, names: [&str; 3]| -> Result<[f32; 3]> {
        let [a, b, c] = names.map(|name| reals(header.get(key).get(name)).map(|it| at(&it, 0)));
        Ok([a?, b?, c?])
    };
    let code = |key: &str| match header.get(key) {
        space if space.value.is_string() => {
            Ok(SPACES.iter().position(|name| space.value == name).map_or(0, |at| at as i16 + 1))
        }
        code => reals(code).map(|it| at(&it, 0) as i16),
    };
    let (spacing, affine) = (reals(header.get("VoxelSize"))?, reals(header.get("Affine"))?);
    let has_affine = affine.iter().any(|&entry| entry != 0.0);
    let unit = header.get("Unit").get("L").value;
    let unit =
        UNITS.iter().find(|(code, name, _)| unit == name || unit.as_f64() == Some((*code).into()));
    let orientation = Orientation {
        spacing: [0, 1, 2].map(|axis| at(&spacing, axis).abs()),
        sform_code: if header.get("SForm").is_absent() && has_affine { 2 } else { code("SForm")? },
        affine: [0, 4, 8].map(|row| [0, 1, 2, 3].map(|column| at(&affine, row + column))),
        qform_code: code("QForm")?,
        quaternion: members("Quatern", ["b", "c", "d"])?,
        offset: members("QuaternOffset", ["x", "y", "z"])?,
        is_left_handed: header.get("Orientation").get("x").value == "l",
    };
    Ok(Some(orientation.scaled(unit.map_or(1.0, |&(.., mm)| mm))))
}
