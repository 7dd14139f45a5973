//! A volume in each format.

use std::borrow::Cow;

use serde_json_lenient::json;

use super::files::{Files, write_words};
use super::{JdataWriter, bjdata, jdata, nifti, npy};
use crate::config::{Format, Packing, Quantity};
use crate::transport::voxels_near;
use crate::{Config, Maps, Result, Volume, layout};

pub fn suffix(format: Format) -> &'static str {
    match format {
        Format::Bnii => ".bnii",
        Format::Jnii => ".jnii",
        Format::Nii => ".nii",
        Format::Mc2 => ".mc2",
        Format::Npy => ".npy",
    }
}

pub fn mask_suffix(format: Format) -> String {
    format!("_vol{}", suffix(mask_format(format)))
}

fn mask_format(format: Format) -> Format {
    if matches!(format, Format::Bnii | Format::Jnii) { format } else { Format::Nii }
}

/// The shape of a volume in a file. As in MCX, patterns come before x, except in a `.nii`, where
/// viewers need x first and they take the fifth axis.
pub fn shape(dims: [usize; 4], maps: Maps, is_nii: bool) -> Vec<usize> {
    let (mut shape, mut fifth) = (Vec::from(dims), maps.patterns);
    if maps.patterns > 1 && !is_nii {
        shape.insert(0, std::mem::replace(&mut fifth, 1));
    }
    let further: Vec<_> =
        [maps.optodes(), maps.parts()].into_iter().filter(|&side| side > 1).collect();
    if fifth > 1 || !further.is_empty() {
        shape.extend([fifth].into_iter().chain(further));
    }
    shape
}

/// What a quantity is called.
pub fn name(config: &Config) -> &'static str {
    match config.output.quantity {
        Quantity::FluenceRate => "fluence rate",
        Quantity::Fluence => "fluence",
        Quantity::Energy => "absorbed energy",
        Quantity::Length => "weighted path",
        Quantity::Jacobian => "Jacobian of absorption",
        Quantity::Scatterings => "scatterings",
        Quantity::Momentum => "momentum transfer",
        Quantity::TimedJacobian => "path times time of flight",
        Quantity::TimedScatterings => "scatterings times time of flight",
        Quantity::Modulated if config.is_jacobian() => "modulated Jacobian of absorption",
        Quantity::Modulated => "modulated fluence rate",
        Quantity::ModulatedScatterings => "modulated scatterings",
    }
}

/// Four-byte numbers, first index fastest, and what each format calls their type.
struct Image<'a, T: Clone> {
    values: Cow<'a, [T]>,
    shape: Vec<usize>,
    x_axis: usize,
    name: &'a str,
    types: (&'a str, u8, i16, &'a str),
}

/// Adds the file named by the ID, `tag` and the format's suffix.
pub fn add(files: &mut Files, tag: &str, config: &Config, volume: &Volume) -> Result<()> {
    let (format, Maps { patterns, .. }) = (config.output.format, volume.maps);
    let mut image = Image {
        values: Cow::from(&volume.values),
        shape: shape(volume.dims, volume.maps, format == Format::Nii),
        x_axis: 0,
        name: name(config),
        types: ("single", bjdata::FLOAT32, nifti::FLOAT32, "'<f4'"),
    };
    if patterns > 1 && format != Format::Nii {
        (image.values, image.x_axis) = (volume.patterns_first().collect(), 1);
    } else if format == Format::Jnii && image.shape.len() == 4 {
        // MCX always writes its axis of patterns.
        image.shape.push(1);
    }
    image.add(files, &format!("{tag}{}", suffix(format)), format, config)
}

pub fn add_mask(files: &mut Files, config: &Config, format: Format) -> Result<()> {
    const DETECTOR_BIT: u32 = 1 << 31;
    let grid = &config.grid;
    let is_tissue = |voxel| grid.label_at(voxel).is_some_and(|label| label != 0);
    let is_surface = |&[x, y, z]: &[isize; 3]| {
        let beside = |step| [[x + step, y, z], [x, y + step, z], [x, y, z + step]];
        is_tissue([x, y, z]) && ![-1, 1].into_iter().flat_map(beside).all(is_tissue)
    };
    let mut mask = grid.labels.clone();
    let near = config.detectors.iter().flat_map(|detector| voxels_near(detector, grid.dims));
    for voxel in near.filter(is_surface) {
        mask[grid.index(voxel.map(|at| at as usize))] |= DETECTOR_BIT;
    }
    let types = ("int32", bjdata::INT32, nifti::INT32, "'<i4'");
    let image =
        Image { values: mask.into(), shape: grid.dims.into(), x_axis: 0, name: "labels", types };
    image.add(files, &mask_suffix(format), mask_format(format), config)
}

impl<T: bytemuck::Pod> Image<'_, T> {
    fn add(&self, files: &mut Files, suffix: &str, format: Format, config: &Config) -> Result<()> {
        let (shape, values) = (&self.shape, self.values.iter().copied());
        let (element, marker, datatype, dtype) = self.types;
        let header = nifti::json_header(config, shape, self.x_axis, element, self.name);
        match format {
            Format::Jnii => files.add(suffix, |out| {
                let data = JdataWriter::of(config).first_fastest(element, shape, values)?;
                jdata::write(out, &json!({"NIFTIHeader": header, "NIFTIData": data}))
            }),
            Format::Bnii => files.add(suffix, |out| {
                let values = layout::transposed(shape).map(|offset| self.values[offset]);
                bjdata::object(out, |out| {
                    bjdata::member(out, "NIFTIHeader", &header)?;
                    bjdata::key(out, "NIFTIData")?;
                    match config.output.packing.filter(|&it| it != Packing::Plain).map(JdataWriter)
                    {
                        Some(writer) => {
                            bjdata::value(out, &writer.last_fastest(element, shape, values)?)
                        }
                        None => bjdata::array(out, marker, shape, values),
                    }
                })
            }),
            Format::Nii => {
                let header = nifti::header(config, shape, datatype)?;
                files.add(suffix, |out| {
                    out.write_all(&header).and_then(|()| write_words(out, values))
                })
            }
            Format::Mc2 => files.add(suffix, |out| write_words(out, values)),
            Format::Npy => files.add(suffix, |out| npy::write(out, dtype, shape, values)),
        }
    }
}
