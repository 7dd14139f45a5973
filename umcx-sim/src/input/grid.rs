//! Builds the grid from a volume file, a JData array or shapes.

use super::array::{self, Fastest, NdArray};
use super::media_format::{self, Meaning, MediaFormat};
use super::node::whole;
use super::scan::{self, Scan};
use super::{Node, Reader, json, keys, shapes};
use crate::config::{Grid, Medium, Mixture, Orientation, footprint};
use crate::{Error, Result};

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
        footprint::cells(dims, reader.gates, 1)?;
        Ok(Labels { dims, labels: vec![label; count] })
    }
}

/// All that the volume gives to a run.
#[derive(Default)]
pub struct Tissue {
    pub volume: Labels,
    pub voxel_media: Option<Vec<Medium>>,
    pub mixtures: Option<Vec<Mixture>>,
    pub orientation: Option<Orientation>,
}

/// The tissue, with its overlay. A format that needs no `Media[1]` gets one added to `media`.
pub fn read(
    root: &Node,
    origin: f32,
    media: &mut Vec<Medium>,
    reader: &mut Reader,
) -> Result<Tissue> {
    let domain = root.get("Domain");
    let format = MediaFormat::read(&domain.get("MediaFormat"))?;
    if format.meaning != Meaning::Label {
        if media.len() < format.media_needed() {
            let needed = format.media_needed();
            return Err(domain
                .get("Media")
                .error(format!("this MediaFormat needs {needed} entries")));
        }
        media.resize(media.len().max(2), media[0]);
    }
    let (dim, file) = (domain.get("Dim"), domain.get("VolumeFile"));
    let (inline, overlay) = (root.get("Shapes"), root.get("Overlay"));
    let painter = Painter { dim: &dim, origin, format, media };

    let mut tissue = match (file.or("", Node::text)?, inline.is_blank()) {
        ("", true) if overlay.is_blank() => {
            return Err(inline.error("is missing, and so is Domain.VolumeFile; give one of them"));
        }
        ("", true) => Labels::filled(0, dim.list(Node::count)?, &dim, reader)?.into(),
        ("", false) => painter.shapes(&inline, reader)?,
        (_, false) => return Err(file.error("is given, and so is Shapes; give only one of them")),
        (name, true) if names_shapes(name) => {
            let contents = shape_file(&file, reader)?;
            let shapes = Node::new(&contents["Shapes"], format!("{name}: Shapes"));
            keys::review(&shapes, "Shapes", reader)?;
            painter.shapes(&shapes, reader)?
        }
        (_, true) => {
            let tissue = painter.fill(volume_file(&domain, format, reader)?, &file, reader)?;
            let dims = tissue.volume.dims;
            if dim.list(Node::count).is_ok_and(|given: [usize; 3]| given != dims) {
                reader.warn(&dim, format!("ignored; the volume file has {dims:?}"));
            }
            tissue
        }
    };
    let has_labels = tissue.voxel_media.is_none() && tissue.mixtures.is_none();
    if has_labels != (format.meaning == Meaning::Label) || !(has_labels || overlay.is_blank()) {
        let problem = "shapes paint one label in a voxel, so they cannot be used with this format";
        return Err(domain.get("MediaFormat").error(problem));
    }
    if !overlay.is_blank() {
        let dims = tissue.volume.dims;
        tissue.volume = shapes::paint(tissue.volume, &overlay, origin, reader)?;
        tissue.orientation.take_if(|_| tissue.volume.dims != dims);
    }
    tissue.orientation = scan::orientation(&domain.get("NIFTIHeader"))?.or(tissue.orientation);
    Ok(tissue)
}

impl From<Labels> for Tissue {
    fn from(volume: Labels) -> Tissue {
        Tissue { volume, ..Tissue::default() }
    }
}

pub fn names_shapes(file: &str) -> bool {
    file.to_ascii_lowercase().rsplit(['/', '\\']).next().is_some_and(|name| name.contains(".json"))
}

pub fn shape_file(name: &Node, reader: &Reader) -> Result<serde_json_lenient::Value> {
    let contents = json::parse(&json::decode(&reader.read(name)?), name.text()?)?;
    array::with_lists(&Node::new(&contents, ""))
}

/// `Domain.VolumeFile`, if it holds numbers.
pub fn volume_file(domain: &Node, format: MediaFormat, reader: &Reader) -> Result<Scan> {
    let file = domain.get("VolumeFile");
    if let Some(scan) = scan::read(&file, reader)? {
        return Ok(scan);
    }
    if format.meaning == Meaning::MixLabel {
        return Err(file.error(
            "a raw file does not say which of mixlabel's two labels has the share: give a .npy, \
             NIfTI or JData array of the first label, the second, and the second's share",
        ));
    }
    let dim = domain.get("Dim");
    if dim.is_absent() {
        return Err(dim.error(format!(
            "is missing. {} is read as raw values, as it is no .nii, .nii.gz, .jnii, .bnii or .npy",
            file.value
        )));
    }
    let dims: [usize; 3] = dim.list(Node::count)?;
    let mut shape = Vec::from(dims);
    shape.extend((format.raw_count() > 1).then_some(format.raw_count()));
    let values = format.unpack(array::raw_file(&file, format.element, &shape, reader)?);
    if domain.get("RowMajor").or(false, Node::switch)? {
        let shape = [dims[0], dims[1], dims[2], format.count()];
        return Ok(NdArray::new(values, &shape, Fastest::Last).into());
    }
    // A voxel's values are adjacent in either order.
    let mut array =
        NdArray::new(values, &[format.count(), dims[0], dims[1], dims[2]], Fastest::First);
    array.axes.rotate_left(1);
    Ok(array.into())
}

/// Gives an array exactly the axes x, y, z and one for a voxel's `count` values.
pub fn as_voxels(array: &mut NdArray, count: usize, node: &Node) -> Result<[usize; 3]> {
    let (shape, axes) = (array.shape(), &mut array.axes);
    // As pmcx has it, a voxel's values may come first.
    if shape.len() == 4 && shape[0] == count && shape[3] != count {
        axes.rotate_left(1);
    }
    axes.resize(axes.len().max(3), (1, 0));
    let further: Vec<_> = axes.drain(3..).filter(|&(len, _)| len != 1).collect();
    match further[..] {
        [] if count == 1 => axes.push((1, 0)),
        [axis] if axis.0 == count => axes.push(axis),
        _ => {
            return Err(node.error(format!(
                "has the shape {shape:?}, but this Domain.MediaFormat needs x, y, z and {count} \
                 value(s) for each voxel"
            )));
        }
    }
    Ok([axes[0].0, axes[1].0, axes[2].0])
}

struct Painter<'a> {
    dim: &'a Node<'a>,
    origin: f32,
    format: MediaFormat,
    media: &'a [Medium],
}

impl Painter<'_> {
    fn shapes(&self, shapes: &Node, reader: &mut Reader) -> Result<Tissue> {
        if array::is_jdata(shapes) {
            if array::stated_order(shapes)? == Some(Fastest::First) {
                let doubt = "ignored, as in MCX: the values are read with z fastest";
                reader.warn(&shapes.get("_ArrayOrder_"), doubt);
            }
            return self.fill(array::jdata(shapes, Fastest::Last)?.into(), shapes, reader);
        }
        if !shapes.value.is_array() && !shapes.value.is_object() {
            return Err(shapes.expected("a list of shapes or a JData array"));
        }
        let has_grid = shapes.one_or_many().iter().any(|shape| !shape.get("Grid").is_absent());
        let blank = if has_grid {
            Labels::default()
        } else {
            Labels::filled(0, self.dim.list(Node::count)?, self.dim, reader)?
        };
        shapes::paint(blank, shapes, self.origin, reader).map(Tissue::from)
    }

    /// The tissue that an array describes. Errors blame `node`.
    fn fill(&self, scan: Scan, node: &Node, reader: &Reader) -> Result<Tissue> {
        let (Scan { mut array, scaling: (slope, intercept), orientation }, count) =
            (scan, self.format.count());
        let dims = as_voxels(&mut array, count, node)?;
        let mut volume = Labels::filled(0, dims, node, reader)?;
        array.axes.rotate_right(1);
        let values = array.first_fastest().map(|value| value * slope + intercept);
        if self.format.meaning == Meaning::Label {
            // A scaled file holds a label to within one of its steps.
            let rounding = if slope.abs() < 0.1 { slope.abs() } else { 0.0 };
            for (at, (label, value)) in volume.labels.iter_mut().zip(values).enumerate() {
                let is_near = rounding > 0.0 && (value - value.round()).abs() <= rounding;
                let found = whole(if is_near { value.round() } else { value });
                *label = found.and_then(|label| label.try_into().ok()).ok_or_else(|| {
                    let voxel = voxel_at(at, dims);
                    node.error(format!(
                        "voxel {voxel:?} is {value}; a label is a whole number, 0 or more"
                    ))
                })?;
            }
            return Ok(Tissue { volume, orientation, ..Tissue::default() });
        }
        // The media, and the scene's copy of them.
        footprint::require_memory(node.key(), volume.labels.len() * 2 * size_of::<Medium>())?;
        let (voxel_media, mixtures) = if self.format.meaning == Meaning::MixLabel {
            (None, Some(self.decode(&mut volume, values, node, media_format::mixture)?))
        } else {
            let medium = |numbers: &[f32]| self.format.voxel(numbers, self.media);
            (Some(self.decode(&mut volume, values, node, medium)?), None)
        };
        Ok(Tissue { volume, voxel_media, mixtures, orientation })
    }

    /// Labels each voxel, and returns what else `read` makes of its numbers.
    fn decode<T>(
        &self,
        volume: &mut Labels,
        mut values: impl Iterator<Item = f64>,
        node: &Node,
        read: impl Fn(&[f32]) -> Option<(u32, T)>,
    ) -> Result<Vec<T>> {
        let mut numbers = vec![0.0; self.format.count()];
        let mut details = Vec::with_capacity(volume.labels.len());
        for (at, label) in volume.labels.iter_mut().enumerate() {
            numbers.iter_mut().zip(&mut values).for_each(|(slot, value)| *slot = value as f32);
            let (own, detail) = read(&numbers).ok_or_else(|| {
                let (voxel, problem) = (voxel_at(at, volume.dims), self.format.requirement());
                node.error(format!("voxel {voxel:?} is {numbers:?}, {problem}"))
            })?;
            *label = own;
            details.push(detail);
        }
        Ok(details)
    }
}

fn voxel_at(position: usize, [nx, ny, _]: [usize; 3]) -> [usize; 3] {
    [position % nx, position / nx % ny, position / (nx * ny)]
}

/// `LengthUnit`, or `Step` if that is 1, or the volume file's own if neither is given.
pub fn voxel_size(
    domain: &Node,
    orientation: Option<&Orientation>,
    reader: &mut Reader,
) -> Result<f32> {
    let (unit, step) = (domain.get("LengthUnit"), domain.get("Step"));
    let [x, y, z] = step.or([1.0; 3], |step| step.list(Node::real))?;
    if x != y || x != z || x <= 0.0 {
        return Err(step.error("must be three equal, positive numbers: voxels are cubes"));
    }
    let given = Some(unit.or(1.0, Node::real)?).filter(|&unit| unit != 1.0).unwrap_or(x);
    // An axis that a file does not have, has no spacing.
    let spacing = orientation.iter().flat_map(|it| it.spacing).filter(|side| side.is_normal());
    let spacing: Vec<_> = spacing.collect();
    let Some(&own) = spacing.first() else { return Ok(given) };
    let differs = |side: f32| (side / own - 1.0).abs() > 1e-3;
    if spacing.iter().any(|&side| differs(side)) {
        let problem = format!("its voxels measure {spacing:?} mm; resample it to cubes");
        return Err(domain.get("VolumeFile").error(problem));
    }
    if unit.is_absent() && given == 1.0 {
        return Ok(own);
    }
    if differs(given) {
        reader
            .warn(&unit, format!("{given} mm is used, but the volume file's voxels are {own} mm"));
    }
    Ok(given)
}
