//! Puts the files that a document names inside it.

use serde_json_lenient::Value;

use super::media_format::{Meaning, MediaFormat};
use super::scan::Scan;
use super::{Document, Node, Reader, array, grid, pattern, source};
use crate::config::{Emitter, Medium, Packing};
use crate::output::{JdataWriter, orientation_keys};
use crate::{Error, Result, layout, packing};

impl Document {
    /// The same settings with the volume and the pattern embedded, so that they stand alone.
    pub fn embedded(&self) -> Result<Document> {
        let (expanded, warn) = (array::with_lists(&Node::new(&self.root, ""))?, &mut drop);
        let (root, mut reader) = (Node::new(&expanded, ""), Reader::new(self, warn));
        let packing =
            root.get("Session").get("Zip").or(Packing::Zlib, |it| it.choice(&packing::NAMES))?;
        let (mut whole, writer) = (self.clone(), JdataWriter(packing));
        if !root.get("Domain").get("VolumeFile").is_blank() && root.get("Shapes").is_blank() {
            embed_volume(&root, &mut whole.root, writer, &mut reader)?;
        }
        let given = root.get("Optode").get("Source");
        if pattern::file(&given.get("Pattern")).is_some()
            && let source = source::read(&given, 0.0, &mut reader)?.remove(0)
            && let Emitter::Pattern { pattern, .. } = source.emitter
        {
            let sides = [source.patterns].into_iter().chain(pattern.dims);
            let mut shape: Vec<_> = sides.filter(|&side| side > 1).collect();
            shape.resize(shape.len().max(1), 1);
            let array = writer.first_fastest("single", &shape, pattern.weights);
            whole.root["Optode"]["Source"]["Pattern"] = array.map_err(unpackable)?;
        }
        Ok(whole)
    }
}

fn unpackable(cause: std::io::Error) -> Error {
    Error::invalid("Session.Zip", cause.to_string())
}

fn embed_volume(
    root: &Node,
    whole: &mut Value,
    writer: JdataWriter,
    reader: &mut Reader,
) -> Result<()> {
    let (domain, file) = (root.get("Domain"), root.get("Domain").get("VolumeFile"));
    whole["Domain"].as_object_mut().map(|domain| domain.shift_remove("VolumeFile"));
    if grid::names_shapes(file.text()?) {
        whole["Shapes"] = grid::shape_file(&file, reader)?["Shapes"].take();
        return Ok(());
    }
    // The overlay stays a list of shapes.
    let bare = serde_json_lenient::json!({"Domain": domain.value});
    let mut media = super::settings::media(&domain.get("Media"))?;
    let tissue = grid::read(&Node::new(&bare, ""), 0.0, &mut media, reader)?;
    let (dims, labels) = (tissue.volume.dims, &tissue.volume.labels);
    let voxels = layout::transposed(&dims);
    let format = MediaFormat::read(&domain.get("MediaFormat"))?;
    let array = match &tissue.voxel_media {
        // No other format keeps their labels, so they stay as they are.
        _ if matches!(format.meaning, Meaning::LabelPlus | Meaning::MixLabel) => {
            let Scan { mut array, scaling, .. } = grid::volume_file(&domain, format, reader)?;
            grid::as_voxels(&mut array, 3, &file)?;
            let numbers = array.last_fastest().map(|it| (it * scaling.0 + scaling.1) as f32);
            writer.last_fastest("single", &array.shape(), numbers)
        }
        Some(media) => {
            let (name, count) = match format.meaning {
                Meaning::Properties(1) => ("mua_float", 1),
                Meaning::Properties(2) | Meaning::Levels([_, _]) => ("muamus_float", 2),
                _ => ("asgn_float", 4),
            };
            whole["Domain"]["MediaFormat"] = name.into();
            let numbers = voxels.flat_map(|voxel| {
                let Medium { mua, mus, g, n } = media[voxel];
                [if labels[voxel] == 0 { f32::NAN } else { mua }, mus, g, n].into_iter().take(count)
            });
            writer.last_fastest("single", &[&dims[..], &[count]].concat(), numbers)
        }
        None if labels.iter().all(|&label| label <= u8::MAX.into()) => {
            writer.last_fastest("uint8", &dims, voxels.map(|voxel| labels[voxel] as u8))
        }
        None => {
            whole["Domain"]["MediaFormat"] = "integer".into();
            writer.last_fastest("uint32", &dims, voxels.map(|voxel| labels[voxel]))
        }
    };
    whole["Shapes"] = array.map_err(unpackable)?;
    whole["Domain"]["Dim"] = dims.as_slice().into();
    if let Some(orientation) = &tissue.orientation {
        whole["Domain"]["LengthUnit"] =
            grid::voxel_size(&domain, Some(orientation), reader)?.into();
        whole["Domain"]["NIFTIHeader"] = orientation_keys(orientation);
    }
    Ok(())
}
