//! A volume in each format.

use std::io::{self, Write};

use serde_json_lenient::{Value, json};

use super::files::{Files, write_words};
use super::jdata::Fastest;
use super::{bjdata, jdata, npy};
use crate::config::{Format, Quantity};
use crate::transport::voxels_near;
use crate::{Config, Error, Result, Volume};

pub fn suffix(format: Format) -> &'static str {
    match format {
        Format::Bnii => ".bnii",
        Format::Jnii => ".jnii",
        Format::Nii => ".nii",
        Format::Mc2 => ".mc2",
        Format::Npy => ".npy",
    }
}

/// Adds the file named by the ID, `tag` and the format's suffix.
pub fn add(files: &mut Files, tag: &str, config: &Config, volume: &Volume) -> Result<()> {
    let (format, values) = (config.output.format, volume.values.iter().copied());
    let name = format!("{tag}{}", suffix(format));
    match format {
        Format::Bnii => files.add(&name, |out| {
            let header = header(config, &volume.dims, "single");
            write_bnii(out, &header, bjdata::FLOAT32, &volume.dims, &volume.values)
        }),
        Format::Jnii => files.add(&name, |out| {
            // MCX's fifth dimension counts sources that are tallied apart.
            let dims = [&volume.dims[..], &[1]].concat();
            let data = jdata::array("single", &dims, Fastest::First, values)?;
            let header = header(config, &dims, "single");
            jdata::write(out, &json!({"NIFTIHeader": header, "NIFTIData": data}))
        }),
        Format::Nii => {
            let header = nifti_header(config, nifti_dims(volume.dims)?);
            files.add(&name, |out| out.write_all(&header).and_then(|()| write_words(out, values)))
        }
        Format::Mc2 => files.add(&name, |out| write_words(out, values)),
        Format::Npy => {
            files.add(&name, |out| npy::write(out, "'<f4'", &volume.dims, &volume.values))
        }
    }
}

pub fn write_mask(out: &mut dyn Write, config: &Config) -> io::Result<()> {
    const DETECTOR_BIT: u32 = 1 << 31;
    let (grid, dims) = (&config.grid, config.grid.dims);
    let tissue_at = |voxel: [isize; 3]| {
        let inside = (0..3).all(|axis| (0..dims[axis] as isize).contains(&voxel[axis]));
        let index = inside.then(|| grid.index(voxel.map(|at| at as usize)));
        index.filter(|&index| grid.labels[index] != 0)
    };
    let is_exposed = |&[x, y, z]: &[isize; 3]| {
        let beside = |step| [[x + step, y, z], [x, y + step, z], [x, y, z + step]];
        [-1, 1].into_iter().flat_map(beside).any(|voxel| tissue_at(voxel).is_none())
    };
    let mut mask = grid.labels.clone();
    let near = config.detectors.iter().flat_map(|detector| voxels_near(detector, dims));
    near.filter(is_exposed).filter_map(tissue_at).for_each(|index| mask[index] |= DETECTOR_BIT);
    let mut header = header(config, &dims, "int32");
    header["Name"] = "labels".into();
    write_bnii(out, &header, bjdata::INT32, &dims, &mask)
}

fn header(config: &Config, dims: &[usize], element: &str) -> Value {
    let side = f64::from(config.grid.voxel_size);
    let steps = [side, side, side, config.gates.step, 1.0];
    let name = match config.output.quantity {
        Quantity::FluenceRate => "fluence rate",
        Quantity::Fluence => "fluence",
        Quantity::Energy => "absorbed energy",
    };
    json!({"Dim": dims, "VoxelSize": steps[..dims.len()], "DataType": element, "BitDepth": 32, "Name": name})
}

/// `values` come first index fastest, and BJData wants the last.
fn write_bnii<T: bytemuck::Pod>(
    out: &mut dyn Write,
    header: &Value,
    marker: u8,
    dims: &[usize],
    values: &[T],
) -> io::Result<()> {
    let (nx, row) = (dims[0], dims[0] * dims[1]);
    let voxels = row * dims[2];
    let transposed = (0..nx)
        .flat_map(|x| (x..row).step_by(nx))
        .flat_map(|column| (column..voxels).step_by(row))
        .flat_map(|voxel| values[voxel..].iter().step_by(voxels).copied());
    bjdata::object(out, |out| {
        bjdata::member(out, "NIFTIHeader", header)?;
        bjdata::key(out, "NIFTIData")?;
        bjdata::array(out, marker, dims, transposed)
    })
}

pub fn nifti_dims(dims: [usize; 4]) -> Result<[i16; 4]> {
    if dims.iter().any(|&side| i16::try_from(side).is_err()) {
        let problem = format!("nii holds at most {} along each axis, not {dims:?}", i16::MAX);
        return Err(Error::invalid("Session.OutputFormat", problem));
    }
    Ok(dims.map(|side| side as i16))
}

fn nifti_header(config: &Config, [nx, ny, nz, gates]: [i16; 4]) -> [u8; 352] {
    const FLOAT32: i16 = 16;
    const MILLIMETRES_AND_MICROSECONDS: u8 = 2 | 24;
    let (side, microseconds) = (config.grid.voxel_size, (config.gates.step * 1e6) as f32);
    let mut header = [0; 352];
    let mut put = |at: usize, bytes: &[u8]| header[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, &348i32.to_le_bytes());
    put(40, [4, nx, ny, nz, gates].map(i16::to_le_bytes).as_flattened());
    put(70, [FLOAT32, 32].map(i16::to_le_bytes).as_flattened());
    put(80, [side, side, side, microseconds].map(f32::to_le_bytes).as_flattened());
    put(108, &352f32.to_le_bytes());
    put(123, &[MILLIMETRES_AND_MICROSECONDS]);
    put(344, b"n+1");
    header
}
