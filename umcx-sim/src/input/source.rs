//! `Optode.Source`: gives `Param1` and `Param2` the meaning that they have for each type.

use super::array;
use super::node::whole;
use super::{Node, Reader, pattern};
use crate::Result;
use crate::config::{Emitter, Focus, LaunchAngles, Pattern, Source};

/// Makes an emitter of one type.
type Build = fn(&Row) -> Result<Emitter>;

const TYPES: [(&str, Build); 18] = [
    ("pencil", |_| Ok(Emitter::Pencil)),
    ("isotropic", |_| Ok(Emitter::Isotropic)),
    ("arcsine", |_| Ok(Emitter::Arcsine)),
    ("cone", |Row { p, .. }| Ok(Emitter::Cone { half_angle: p[0], uniform_angle: p[1] > 0.0 })),
    ("zgaussian", |Row { p, .. }| Ok(Emitter::AngularGaussian { spread: p[0] })),
    ("disk", |Row { p, .. }| Ok(Emitter::Disk { radius: p[0], inner_radius: p[1], sector: None })),
    ("ring", |Row { p, .. }| {
        let sector = (p[2] > 0.0 || p[3] > 0.0).then_some([p[2], p[3]]);
        Ok(Emitter::Disk { radius: p[0], inner_radius: p[1], sector })
    }),
    ("gaussian", |Row { p, .. }| Ok(Emitter::Gaussian { waist: p[0], wavelength: p[1] })),
    ("hyperboloid", |Row { p, .. }| {
        Ok(Emitter::Hyperboloid { waist: p[0], focus_distance: p[1], rayleigh_range: p[2] })
    }),
    ("line", |Row { p, q, .. }| Ok(Emitter::Line { edge: xyz(*p), half_angle: q[0] })),
    ("slit", |Row { p, q, .. }| Ok(Emitter::Slit { edge: xyz(*p), spread: [q[0], q[1]] })),
    ("planar", |row| Ok(Emitter::Planar { edges: row.edges() })),
    ("pencilarray", |row @ Row { p, q, .. }| {
        // As in MCX, a count of 0 is one ray: SIMPA's pencil beam is written so.
        let count = |name, value: f32| if value == 0.0 { Ok(1) } else { row.count(name, value) };
        let counts = [count("Param1", p[3])?, count("Param2", q[3])?];
        Ok(Emitter::PencilArray { edges: row.edges(), counts })
    }),
    ("fourier", |row @ Row { p, q, .. }| {
        let periods = [p[3].floor(), q[3].floor()];
        let (phase, depth) = (p[3] - periods[0], 1.0 - (q[3] - periods[1]));
        Ok(Emitter::Fourier { edges: row.edges(), periods, phase, depth })
    }),
    ("fourierx", |row @ Row { q, .. }| {
        let edges = row.crossed_edges()?;
        Ok(Emitter::Fourier { edges, periods: [q[0], q[1]], phase: q[2], depth: 1.0 - q[3] })
    }),
    ("fourierx2d", |row @ Row { q, .. }| {
        let edges = row.crossed_edges()?;
        Ok(Emitter::Fourier2d { edges, periods: [q[0], q[1]], phases: [q[2], q[3]] })
    }),
    ("pattern", |row @ Row { p, q, .. }| {
        let [across, down] = row.counts()?;
        Ok(blank_pattern([xyz(*p), xyz(*q), [0.0; 3]], [across, down, 1]))
    }),
    ("pattern3d", |row @ &Row { p: [x, y, z, _], .. }| {
        let dims = [row.count("Param1", x)?, row.count("Param1", y)?, row.count("Param1", z)?];
        Ok(blank_pattern([[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]], dims))
    }),
];

/// One source for each row of `Pos`, `Dir`, `Param1` and `Param2`. A single row serves them all.
pub fn read(source: &Node, origin: f32, reader: &mut Reader) -> Result<Vec<Source>> {
    if !source.value.is_object() {
        return Err(source.expected("an object"));
    }
    let patterns = source.get("SrcNum").or(1, Node::count::<usize>)?.max(1);
    let (image, table) = (source.get("Pattern"), source.get("AngleInverseCDF"));
    let table = quantiles(&table)?;
    let build = source.get("Type").or(TYPES[0].1, |name| name.choice(&TYPES))?;

    let names = ["Pos", "Dir", "Param1", "Param2"];
    let columns = names.map(|name| source.get(name).rows());
    let count = columns.iter().map(Vec::len).max().unwrap_or(1);
    for (name, rows) in names.iter().zip(&columns) {
        if rows.len() != 1 && rows.len() != count {
            return Err(source.get(name).expected(&format!("one row, or {count}, one a source")));
        }
    }
    let one_source = |index: usize| {
        let [pos, dir, p, q] = columns.each_ref().map(|rows| &rows[index % rows.len()]);
        let (position, weight) = vector_and_extra(pos)?;
        let weight = weight.map_or(Ok(1.0), |weight| weight.real())?;
        let (direction, focal_length) = vector_and_extra(dir)?;
        let [p, q] = [p, q].map(|row| row.or([0.0; 4], |row| row.padded(Node::real)));
        let mut emitter = build(&Row { source, direction, p: p?, q: q? })?;
        if let Emitter::Pattern { pattern: Pattern { dims: [x, y, z], weights }, .. } = &mut emitter
        {
            *weights = pattern::weights(&image, [patterns, *x, *y, *z], reader)?;
        } else if index == 0 && !image.is_blank() {
            reader.warn(&image, "ignored, as the Type is neither pattern nor pattern3d");
        }
        let focus = focal_length.map_or(Ok(Focus::Collimated), |length| focus(&length))?;
        let (focus, angles) = match (focus, table.clone()) {
            (Focus::At(0.0..), Some(table)) => {
                (Focus::Collimated, Some(LaunchAngles::Discrete(table)))
            }
            (_, table) => (focus, table.map(LaunchAngles::Quantiles)),
        };
        Ok(Source {
            emitter,
            position: position.map(|x| x - origin),
            direction,
            weight: source.get("Weight").or(weight, Node::real)?,
            focus,
            angles,
            patterns,
        })
    };
    (0..count).map(one_source).collect()
}

/// A table of quantiles, unless it is absent or empty.
pub fn quantiles(table: &Node) -> Result<Option<Vec<f32>>> {
    if table.is_blank() {
        return Ok(None);
    }
    Ok(Some(array::list(table)?.iter().map(|value| value as f32).collect()))
}

/// A pattern source whose weights are yet to be read.
fn blank_pattern(edges: [[f32; 3]; 3], dims: [u32; 3]) -> Emitter {
    let dims = dims.map(|side| side as usize);
    Emitter::Pattern { edges, pattern: Pattern { dims, weights: Vec::new() } }
}

/// Three numbers, and the fourth value unless it is absent or 0.
fn vector_and_extra<'a>(row: &Node<'a>) -> Result<([f32; 3], Option<Node<'a>>)> {
    match &row.one_or_many()[..] {
        [x, y, z, extra @ ..] if extra.len() <= 1 => {
            let extra = extra.iter().find(|extra| extra.value.as_f64() != Some(0.0));
            Ok(([x.real()?, y.real()?, z.real()?], extra.cloned()))
        }
        _ => Err(row.expected("a list of 3 or 4 numbers")),
    }
}

fn focus(length: &Node) -> Result<Focus> {
    if !length.value.is_string() {
        return length.real().map(Focus::At);
    }
    length.choice(&[
        ("_NaN_", Focus::Isotropic),
        ("-_Inf_", Focus::Lambertian),
        ("_Inf_", Focus::Collimated),
    ])
}

fn xyz([x, y, z, _]: [f32; 4]) -> [f32; 3] {
    [x, y, z]
}

/// The parameters of one source.
struct Row<'a> {
    source: &'a Node<'a>,
    direction: [f32; 3],
    /// `Param1`.
    p: [f32; 4],
    /// `Param2`.
    q: [f32; 4],
}

impl Row<'_> {
    fn edges(&self) -> [[f32; 3]; 2] {
        [xyz(self.p), xyz(self.q)]
    }

    /// `P.xyz`, and an edge of length `P3` that is normal to it and to the axis.
    fn crossed_edges(&self) -> Result<[[f32; 3]; 2]> {
        let (axis, edge) = (self.direction, xyz(self.p));
        if edge == [0.0; 3] {
            return Err(self.source.get("Param1").error("the first edge has no length"));
        }
        let length = |[x, y, z]: [f32; 3]| x.hypot(y).hypot(z);
        let scale = self.p[3] / (length(axis) * length(edge));
        let cross = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| axis[a] * edge[b] - axis[b] * edge[a]);
        Ok([edge, cross.map(|x| x * scale)])
    }

    fn count(&self, name: &str, value: f32) -> Result<u32> {
        let count = whole(value.into()).and_then(|count| count.try_into().ok());
        let problem = || format!("has {value} where this type of source needs a count, 1 or more");
        count.filter(|&count| count > 0).ok_or_else(|| self.source.get(name).error(problem()))
    }

    fn counts(&self) -> Result<[u32; 2]> {
        Ok([self.count("Param1", self.p[3])?, self.count("Param2", self.q[3])?])
    }
}
