//! Paints shapes on a volume, by MCX's rules for which voxels each one covers.

use std::array::from_fn;

use super::grid::Labels;
use super::{Node, Reader, keys};
use crate::Result;

type Point = [f64; 3];

/// The lowest and the highest corner of a box, both inside it.
type Bounds = [Point; 2];

const EVERYWHERE: Bounds = [[f64::NEG_INFINITY; 3], [f64::INFINITY; 3]];

/// Paints a list of shapes in order.
pub fn paint(volume: Labels, shapes: &Node, origin: f32, reader: &mut Reader) -> Result<Labels> {
    let mut canvas = Canvas { volume, origin: [origin.into(); 3], covered: false };
    for item in shapes.one_or_many() {
        if !item.value.is_object() {
            return Err(item.expected("a shape, such as {\"Sphere\": {...}}"));
        }
        // Beside a shape, an unknown key is a remark. Alone, it is an unknown shape.
        let is_shape = |name: &str| keys::SHAPES.split_whitespace().any(|known| known == name);
        let has_shape = item.entries().any(|(name, _)| name != "Name" && is_shape(name));
        for (name, shape) in item.entries().filter(|(name, _)| is_shape(name) || !has_shape) {
            canvas.covered = false;
            canvas.draw(name, &shape, reader)?;
            if !canvas.covered && !matches!(name, "Name" | "Origin" | "Grid") {
                reader.warn(&shape, "covers no voxel, or comes before the Grid");
            }
        }
    }
    Ok(canvas.volume)
}

struct Canvas {
    volume: Labels,
    /// Subtracted from the positions of boxes, subgrids and cylinders only.
    origin: Point,
    /// Whether the present shape has covered a voxel.
    covered: bool,
}

impl Canvas {
    fn draw(&mut self, name: &str, shape: &Node, reader: &Reader) -> Result<()> {
        let tag = || shape.get("Tag").or(0, Node::count);
        let point = |name| shape.get(name).list::<f64, 3>(Node::number);
        let axis = "XYZ".find(name.get(..1).unwrap_or("")).unwrap_or(0);
        match name {
            "Name" => {}
            "Origin" => self.origin = shape.list(Node::number)?,
            "Grid" => {
                let size = shape.get("Size");
                self.volume = Labels::filled(tag()?, size.list(Node::count)?, &size, reader)?;
            }
            "Sphere" => {
                let (centre, radius) = (point("O")?, radius(shape)?);
                self.fill(around(centre, centre, radius), tag()?, |p| {
                    let offset = minus(p, centre);
                    dot(offset, offset) <= radius * radius
                });
            }
            "Box" => {
                let (low, size) = (minus(point("O")?, self.origin), point("Size")?);
                self.fill([low, from_fn(|i| low[i] + size[i])], tag()?, |_| true);
            }
            "Subgrid" => {
                let (first, size) = (minus(point("O")?, self.origin), point("Size")?);
                let low = first.map(centre_of_nth);
                self.fill([low, from_fn(|i| low[i] + size[i])], tag()?, |_| true);
            }
            "Cylinder" => {
                let (start, end) =
                    (minus(point("C0")?, self.origin), minus(point("C1")?, self.origin));
                if start == end {
                    return Err(shape.error("C0 and C1 are the same point"));
                }
                self.cylinder(start, end, radius(shape)?, tag()?);
            }
            "UpperSpace" => {
                let [a, b, c, d] = shape.get("Coef").list(Node::number)?;
                self.fill(EVERYWHERE, tag()?, |p| dot([a, b, c], p) > d);
            }
            "XLayers" | "YLayers" | "ZLayers" => {
                for layer in shape.rows() {
                    let [first, last, _] = layer.list(Node::number)?;
                    let tag = layer.one_or_many()[2].count()?;
                    self.slab(axis, centre_of_nth(first), centre_of_nth(last), tag);
                }
            }
            "XSlabs" | "YSlabs" | "ZSlabs" => {
                for bound in shape.get("Bound").rows() {
                    let [from, to] = bound.list(Node::number)?;
                    self.slab(axis, (from - 0.5).floor(), to.floor(), tag()?);
                }
            }
            _ => return Err(shape.error(keys::none_of(name, keys::SHAPES.split_whitespace()))),
        }
        Ok(())
    }

    fn cylinder(&mut self, start: Point, end: Point, radius: f64, tag: u32) {
        let axis = minus(end, start);
        let length2 = dot(axis, axis);
        // Scaled by the length, not divided by it, so that a voxel on the surface is found exactly.
        self.fill(around(start, end, radius), tag, |p| {
            let offset = minus(p, start);
            let along = dot(offset, axis);
            let across2 = dot(offset, offset) * length2 - along * along;
            (0.0..=length2).contains(&along) && across2 <= radius * radius * length2
        });
    }

    fn slab(&mut self, axis: usize, from: f64, to: f64, tag: u32) {
        let [mut low, mut high] = EVERYWHERE;
        (low[axis], high[axis]) = (from, to);
        self.fill([low, high], tag, |_| true);
    }

    /// Labels the voxels whose centres are within `bounds` and `inside`.
    fn fill(&mut self, [low, high]: Bounds, tag: u32, inside: impl Fn(Point) -> bool) {
        let dims = self.volume.dims;
        let [xs, ys, zs] = from_fn(|i| {
            (low[i] - 0.5).ceil() as usize..dims[i].min((high[i] + 0.5).floor() as usize)
        });
        for z in zs {
            for y in ys.clone() {
                for x in xs.clone() {
                    if inside([x as f64 + 0.5, y as f64 + 0.5, z as f64 + 0.5]) {
                        self.volume.labels[x + dims[0] * (y + dims[1] * z)] = tag;
                        self.covered = true;
                    }
                }
            }
        }
    }
}

fn radius(shape: &Node) -> Result<f64> {
    let radius = shape.get("R");
    if radius.number()? < 0.0 {
        Err(radius.expected("a radius, 0 or more"))
    } else {
        radius.number()
    }
}

/// The centre of the nth voxel of a row, counting from 1.
fn centre_of_nth(n: f64) -> f64 {
    n.floor() - 0.5
}

/// The box that holds all within `margin` of a segment.
fn around(a: Point, b: Point, margin: f64) -> Bounds {
    [from_fn(|i| a[i].min(b[i]) - margin), from_fn(|i| a[i].max(b[i]) + margin)]
}

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
