//! Builds the grid from a raw volume, a JData array or shapes.

use super::array::{self, Element, Values};
use super::node::whole;
use super::{Node, Reader, json, keys, shapes};
use crate::config::Grid;
use crate::config::footprint;
use crate::{Error, Result};

const MEDIA_FORMATS: [(&str, Element); 3] =
    [("byte", Element::U8), ("short", Element::U16), ("integer", Element::U32)];

/// Labels, x fastest.
#[derive(Default)]
pub struct Labels {
    pub dims: [usize; 3],
    pub labels: Vec<u32>,
}

impl Labels {
    /// A volume of one label, whose sides are `dims`, as `size` states.
    pub fn filled(label: u32, dims: [usize; 3], size: &Node, reader: &Reader) -> Result<Labels> {
        let count = Grid::voxel_count(dims).map_err(|error| match error {
            Error::Invalid { problem, .. } => size.error(problem),
            other => other,
        })?;
        // Refuses a run that cannot fit before gigabytes of labels are filled in.
        footprint::cells(dims, reader.gates)?;
        Ok(Labels { dims, labels: vec![label; count] })
    }

    fn from_values(
        values: &Values,
        dims: [usize; 3],
        z_fastest: bool,
        node: &Node,
        reader: &Reader,
    ) -> Result<Self> {
        let mut volume = Labels::filled(0, dims, node, reader)?;
        let [nx, ny, nz] = dims;
        for (at, value) in values.iter().enumerate() {
            let index =
                if z_fastest { at / (ny * nz) + nx * (at / nz % ny + ny * (at % nz)) } else { at };
            let label = whole(value).and_then(|label| label.try_into().ok());
            let problem = || format!("value {at} is {value}; a label is a whole number, 0 or more");
            volume.labels[index] = label.ok_or_else(|| node.error(problem()))?;
        }
        Ok(volume)
    }
}

pub fn read(root: &Node, origin: f32, reader: &mut Reader) -> Result<Grid> {
    let domain = root.get("Domain");
    let voxel_size = voxel_size(&domain)?;
    let element = domain.get("MediaFormat").or(Element::U8, |name| name.choice(&MEDIA_FORMATS))?;
    let (dim, file) = (domain.get("Dim"), domain.get("VolumeFile"));
    let (inline, overlay) = (root.get("Shapes"), root.get("Overlay"));

    let volume = match (file.or("", Node::text)?, inline.is_blank()) {
        ("", true) if overlay.is_blank() => {
            return Err(inline.error("is missing, and so is Domain.VolumeFile; give one of them"));
        }
        ("", true) => Labels::filled(0, dim.list(Node::count)?, &dim, reader)?,
        ("", false) => from_shapes(&inline, &dim, origin, reader)?,
        (_, false) => return Err(file.error("is given, and so is Shapes; give only one of them")),
        (name, true) if name.to_ascii_lowercase().contains(".json") => {
            let contents = json::read(&reader.locate(&file)?)?;
            let shapes = Node::new(&contents["Shapes"], format!("{name}: Shapes"));
            keys::review(&shapes, "Shapes", reader)?;
            from_shapes(&shapes, &dim, origin, reader)?
        }
        (_, true) => {
            let dims = dim.list(Node::count)?;
            let values = array::raw_file(&file, element, dims, reader)?;
            let z_fastest = domain.get("RowMajor").or(false, Node::switch)?;
            Labels::from_values(&values, dims, z_fastest, &file, reader)?
        }
    };
    let Labels { dims, labels } =
        if overlay.is_blank() { volume } else { shapes::paint(volume, &overlay, origin, reader)? };
    Ok(Grid { dims, labels, voxel_size })
}

fn from_shapes(shapes: &Node, dim: &Node, origin: f32, reader: &mut Reader) -> Result<Labels> {
    if array::is_jdata(shapes) {
        let order = shapes.get("_ArrayOrder_");
        if order.or("", Node::text)?.starts_with(['c', 'C', 'f', 'F']) {
            reader.warn(&order, "ignored, as in MCX: the values are read with z fastest");
        }
        let (values, dims) = (array::jdata(shapes)?, array::jdata_dims(shapes)?);
        return Labels::from_values(&values, dims, true, shapes, reader);
    }
    if !shapes.value.is_array() && !shapes.value.is_object() {
        return Err(shapes.expected("a list of shapes or a JData array"));
    }
    let has_grid = shapes.one_or_many().iter().any(|shape| !shape.get("Grid").is_absent());
    let blank = if has_grid {
        Labels::default()
    } else {
        Labels::filled(0, dim.list(Node::count)?, dim, reader)?
    };
    shapes::paint(blank, shapes, origin, reader)
}

/// `LengthUnit`, or `Step` if that is 1.
fn voxel_size(domain: &Node) -> Result<f32> {
    let unit = domain.get("LengthUnit").or(1.0, Node::real)?;
    let step = domain.get("Step");
    let [x, y, z] = step.or([1.0; 3], |step| step.list(Node::real))?;
    if x != y || x != z || x <= 0.0 {
        return Err(step.error("must be three equal, positive numbers: voxels are cubes"));
    }
    Ok(if unit == 1.0 { x } else { unit })
}
