//! Refuses settings that cannot be simulated, by the key that an input file has for them.

use super::{Config, Emitter, Focus, Gates, Grid, Medium, Source};
use crate::{Error, Result};

/// The most voxels along one side: beyond it, `f32` positions are too coarse.
const MAX_SIDE: usize = 1 << 16;
/// The most voxels in a grid, and the most voxels times gates in a volume.
pub const MAX_CELLS: usize = i32::MAX as usize;
/// Larger lengths, weights and coefficients would overflow `f32` when multiplied.
const MAX_MAGNITUDE: f32 = 1e9;

fn require(holds: bool, key: &str, problem: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(key, problem)) }
}

fn within(key: &str, value: f32, least: f32, most: f32) -> Result<()> {
    let problem = format!("{value} is not between {least:e} and {most:e}");
    require((least..=most).contains(&value), key, problem)
}

fn finite(key: &str, values: &[f32]) -> Result<()> {
    values.iter().try_for_each(|&value| within(key, value, -MAX_MAGNITUDE, MAX_MAGNITUDE))
}

impl Config {
    /// Checks every setting. [`simulate`](crate::simulate) does so first.
    pub fn validate(&self) -> Result<()> {
        require(self.photons > 0, "Session.Photons", "must be at least 1")?;
        within("Session.MinEnergy", self.min_energy, 0.0, MAX_MAGNITUDE)?;
        self.media.iter().enumerate().try_for_each(|(label, medium)| medium.validate(label))?;
        self.grid.validate(self.media.len())?;
        self.gates.validate(self.grid.labels.len())?;
        require(!self.sources.is_empty(), "Optode.Source", "there is no source")?;
        self.sources.iter().try_for_each(Source::validate)?;
        for (index, detector) in self.detectors.iter().enumerate() {
            finite(&format!("Optode.Detector[{index}].Pos"), &detector.position)?;
            finite(&format!("Optode.Detector[{index}].R"), &[detector.radius])?;
        }
        Ok(())
    }
}

impl Medium {
    fn validate(&self, label: usize) -> Result<()> {
        let key = |name| format!("Domain.Media[{label}].{name}");
        within(&key("mua"), self.mua, 0.0, MAX_MAGNITUDE)?;
        within(&key("mus"), self.mus, 0.0, MAX_MAGNITUDE)?;
        within(&key("g"), self.g, -1.0, 1.0)?;
        within(&key("n"), self.n, 0.01, 100.0)
    }
}

impl Grid {
    /// The number of voxels in a grid of these sides, if it is within the size limits.
    pub(crate) fn voxel_count(dims: [usize; 3]) -> Result<usize> {
        let sides_fit = dims.iter().all(|side| (1..=MAX_SIDE).contains(side));
        require(sides_fit, "Domain.Dim", format!("{dims:?}: a side has 1 to {MAX_SIDE} voxels"))?;
        let count = dims.iter().product();
        let problem = format!("{dims:?} is {count} voxels, and the limit is {MAX_CELLS}");
        require(count <= MAX_CELLS, "Domain.Dim", problem)?;
        Ok(count)
    }

    fn validate(&self, media: usize) -> Result<()> {
        let (voxels, labels) = (Grid::voxel_count(self.dims)?, self.labels.len());
        require(voxels == labels, "Domain.Dim", format!("{voxels} voxels, but {labels} labels"))?;
        within("Domain.LengthUnit", self.voxel_size, 1e-9, 1e6)?;
        let top = self.labels.iter().copied().max().unwrap_or(0) as usize;
        let problem = format!("the grid has label {top}, but only {media} media, counting from 0");
        require(top < media, "Domain.Media", problem)?;
        require(top > 0, "Shapes", "every voxel has label 0, so there is no tissue")
    }
}

impl Gates {
    fn validate(&self, voxels: usize) -> Result<()> {
        let Gates { start, end, step } = *self;
        require(start.is_finite() && start >= 0.0, "Forward.T0", "must be 0 or more")?;
        require(end.is_finite() && end > start, "Forward.T1", "must be later than T0")?;
        require(step.is_finite() && step >= 1e-20, "Forward.Dt", "must be positive")?;
        let gates = self.count();
        let problem = format!("{gates} gates of {voxels} voxels exceed the limit of {MAX_CELLS}");
        require(gates.saturating_mul(voxels) <= MAX_CELLS, "Forward.Dt", problem)
    }
}

impl Source {
    fn validate(&self) -> Result<()> {
        finite("Optode.Source.Pos", &self.position)?;
        finite("Optode.Source.Dir", &self.direction)?;
        require(self.direction != [0.0; 3], "Optode.Source.Dir", "is zero, so it points nowhere")?;
        within("Optode.Source.Weight", self.weight, 1.0 / MAX_MAGNITUDE, MAX_MAGNITUDE)?;
        if let Focus::At(distance) = self.focus {
            finite("Optode.Source.Dir", &[distance])?;
        }
        self.emitter.validate()
    }
}

impl Emitter {
    fn validate(&self) -> Result<()> {
        const P: &str = "Optode.Source.Param1";
        const Q: &str = "Optode.Source.Param2";
        let patch = |edges: &[[f32; 3]]| finite(P, &edges[0]).and(finite(Q, &edges[1]));
        let segment = |edge: &[f32; 3]| {
            finite(P, edge).and(require(*edge != [0.0; 3], P, "the line has no length"))
        };
        match self {
            Emitter::Pencil | Emitter::Isotropic | Emitter::Arcsine => Ok(()),
            Emitter::Cone { half_angle: angle, .. }
            | Emitter::AngularGaussian { spread: angle } => within(P, *angle, -1e3, 1e3),
            Emitter::Disk { radius, inner_radius, sector } => {
                finite(P, &[*radius, *inner_radius]).and(finite(P, &sector.unwrap_or_default()))
            }
            Emitter::Gaussian { waist, wavelength } => {
                let has_waist = *waist > 0.0 || *wavelength == 0.0;
                finite(P, &[*waist, *wavelength]).and(require(has_waist, P, "the waist is zero"))
            }
            Emitter::Hyperboloid { waist, focus_distance, rayleigh_range } => {
                finite(P, &[*waist, *focus_distance])?;
                within(P, *rayleigh_range, 1.0 / MAX_MAGNITUDE, MAX_MAGNITUDE)
            }
            Emitter::Line { edge, half_angle } => segment(edge).and(finite(Q, &[*half_angle])),
            Emitter::Slit { edge, spread } => segment(edge).and(finite(Q, spread)),
            Emitter::Planar { edges } => patch(edges),
            Emitter::PencilArray { edges, counts } => {
                require(counts[0] > 0, P, "the fourth value, a count, must be at least 1")?;
                require(counts[1] > 0, Q, "the fourth value, a count, must be at least 1")?;
                patch(edges)
            }
            Emitter::Fourier { edges, periods, phase, depth } => {
                finite(Q, &[periods[0], periods[1], *phase])?;
                within(Q, *depth, -1.0, 1.0).and(patch(edges))
            }
            Emitter::Fourier2d { edges, periods, phases } => {
                finite(Q, periods).and(finite(Q, phases)).and(patch(edges))
            }
            Emitter::Pattern { edges, pattern } => {
                const KEY: &str = "Optode.Source.Pattern";
                let cells = pattern.dims.iter().fold(1usize, |all, &n| all.saturating_mul(n));
                let (dims, weights) = (pattern.dims, &pattern.weights);
                let problem = format!("{} values do not fill {dims:?}", weights.len());
                require(cells == weights.len() && cells <= MAX_CELLS, KEY, problem)?;
                if let Some(&bad) = weights.iter().find(|w| !(0.0..=MAX_MAGNITUDE).contains(*w)) {
                    within(KEY, bad, 0.0, MAX_MAGNITUDE)?;
                }
                require(weights.iter().any(|&weight| weight > 0.0), KEY, "is all dark")?;
                patch(edges).and(finite(P, &edges[2]))
            }
        }
    }
}
