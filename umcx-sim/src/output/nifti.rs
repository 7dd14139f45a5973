//! The headers of NIfTI-1 and JNIfTI.

use serde_json_lenient::{Value, json};

use crate::config::Orientation;
use crate::{Config, Error, Result};

pub const FLOAT32: i16 = 16;
pub const INT32: i16 = 8;

fn orientation(config: &Config) -> Orientation {
    config.orientation.clone().unwrap_or(Orientation::aligned(config.grid.voxel_size))
}

pub fn sides(shape: &[usize]) -> Result<Vec<i16>> {
    shape.iter().map(|&side| i16::try_from(side).ok()).collect::<Option<_>>().ok_or_else(|| {
        let problem = format!("nii holds at most {} along each axis, not {shape:?}", i16::MAX);
        Error::invalid("Session.OutputFormat", problem)
    })
}

/// What comes before the values in a `.nii`. `datatype` is one of four bytes.
pub fn header(config: &Config, shape: &[usize], datatype: i16) -> Result<[u8; 352]> {
    const MILLIMETRES_AND_MICROSECONDS: u8 = 2 | 24;
    let (place, mut dim) = (orientation(config), [0; 8]);
    dim[0] = shape.len() as i16;
    dim[1..=shape.len()].copy_from_slice(&sides(shape)?);
    let [dx, dy, dz] = spacing(config, &place);
    let handedness = if place.is_left_handed { -1.0 } else { 1.0 };
    let steps = [handedness, dx, dy, dz, (config.gates.step * 1e6) as f32, 1.0, 1.0, 1.0];
    let mut header = [0; 352];
    let mut put = |at: usize, bytes: &[u8]| header[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, &348i32.to_le_bytes());
    put(40, bytemuck::bytes_of(&dim));
    put(70, bytemuck::bytes_of(&[datatype, 32]));
    put(76, bytemuck::cast_slice(&steps[..=shape.len()]));
    put(108, &352f32.to_le_bytes());
    put(123, &[MILLIMETRES_AND_MICROSECONDS]);
    put(252, bytemuck::bytes_of(&[place.qform_code, place.sform_code]));
    put(256, bytemuck::bytes_of(&[place.quaternion, place.offset]));
    put(280, bytemuck::bytes_of(&place.affine));
    put(344, b"n+1");
    Ok(header)
}

/// The scan's own, so that the two overlay even if `LengthUnit` overrides it.
fn spacing(config: &Config, place: &Orientation) -> [f32; 3] {
    place.spacing.map(|side| if side.is_normal() { side } else { config.grid.voxel_size })
}

/// A JNIfTI header for an array whose x axis is number `x_axis`.
pub fn json_header(
    config: &Config,
    shape: &[usize],
    x_axis: usize,
    element: &str,
    name: &str,
) -> Value {
    let (place, mut steps) = (orientation(config), vec![1.0; x_axis]);
    steps.extend(spacing(config, &place).map(f64::from).into_iter().chain([config.gates.step]));
    steps.resize(shape.len(), 1.0);
    let mut header = json!({"Dim": shape, "VoxelSize": steps, "DataType": element, "BitDepth": 32, "Name": name});
    for (key, value) in orientation_keys(&place).as_object().into_iter().flatten() {
        if header[key].is_null() {
            header[key] = value.clone();
        }
    }
    header
}

/// The keys of a JNIfTI header that say where the grid is.
pub fn orientation_keys(place: &Orientation) -> Value {
    let ([b, c, d], [x, y, z]) = (place.quaternion, place.offset);
    json!({
        "VoxelSize": place.spacing,
        "Unit": {"L": "mm", "T": "s"},
        "Orientation": {"x": if place.is_left_handed { "l" } else { "r" }, "y": "a", "z": "s"},
        "QForm": place.qform_code,
        "SForm": place.sform_code,
        "Quatern": {"b": b, "c": c, "d": d},
        "QuaternOffset": {"x": x, "y": y, "z": z},
        "Affine": place.affine,
    })
}
