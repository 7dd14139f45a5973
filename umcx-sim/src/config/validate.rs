//! Refuses settings that cannot be simulated, by the key that an input file has for them.

use super::{Choice, Config, Emitter, Focus, Gates, Grid, LaunchAngles, Medium, Mixture, Source};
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
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::invalid(key, format!("{value} is not between {least:e} and {most:e}")))
}

fn finite(key: &str, values: &[f32]) -> Result<()> {
    values.iter().try_for_each(|&value| within(key, value, -MAX_MAGNITUDE, MAX_MAGNITUDE))
}

/// A table of quantiles from `least` to 1.
fn rising(key: &str, values: &[f32], least: f32) -> Result<()> {
    require(!values.is_empty(), key, "is empty")?;
    values.iter().try_for_each(|&value| within(key, value, least, 1.0))?;
    require(values.is_sorted(), key, "its values must rise")
}

impl Config {
    /// Checks every setting. [`simulate`](crate::simulate) does so first.
    pub fn validate(&self) -> Result<()> {
        require(
            self.photons > 0 || self.replay.is_some(),
            "Session.Photons",
            "must be at least 1",
        )?;
        within("Session.MinEnergy", self.min_energy, 0.0, MAX_MAGNITUDE)?;
        for (label, medium) in self.media.iter().enumerate() {
            medium.validate(|name| format!("Domain.Media[{label}].{name}"))?;
        }
        self.grid.validate(self.media.len())?;
        self.voxel_media.iter().try_for_each(|media| self.grid.validate_media(media))?;
        self.mixtures.iter().try_for_each(|mixtures| self.validate_mixtures(mixtures))?;
        self.phase_function
            .iter()
            .try_for_each(|table| rising("Domain.InverseCDF", table, -1.0))?;
        self.gates.validate(self.grid.labels.len())?;
        self.validate_sources()?;
        for (index, detector) in self.detectors.iter().enumerate() {
            finite(&format!("Optode.Detector[{index}].Pos"), &detector.position)?;
            finite(&format!("Optode.Detector[{index}].R"), &[detector.radius])?;
        }
        let Some(replay) = &self.replay else {
            let problem = "this type needs a replay: record the photons with DoSaveSeed (-q), then \
                           give their file as the seed (-E)";
            return require(!self.output.quantity.needs_replay(), "Session.OutputType", problem);
        };
        replay.validate(self)
    }

    fn validate_sources(&self) -> Result<()> {
        let count = self.sources.len();
        require(count > 0, "Optode.Source", "there is no source")?;
        self.sources.iter().try_for_each(Source::validate)?;
        within("Optode.Source.Frequency", self.frequency as f32, 0.0, 1e15)?;
        if let Choice::Only(index) = self.source_choice {
            let problem = format!("there is no source {}; the input has {count}", index + 1);
            require(index < count, "Optode.Source.ID", problem)?;
        }
        let shares = self.sources.iter().any(|source| source.shared_images().is_some());
        let problem =
            "several patterns, or negative values, cannot be combined with several sources";
        require(count == 1 || !shares, "Optode.Source.SrcNum", problem)
    }
}

impl Medium {
    /// `key` names one of its properties.
    fn validate(&self, key: impl Fn(&str) -> String) -> Result<()> {
        let check = |name, value: f32, least, most| match (least..=most).contains(&value) {
            true => Ok(()),
            false => within(&key(name), value, least, most),
        };
        check("mua", self.mua, 0.0, MAX_MAGNITUDE)?;
        check("mus", self.mus, 0.0, MAX_MAGNITUDE)?;
        check("g", self.g, -1.0, 1.0)?;
        check("n", self.n, 0.01, 100.0)
    }
}

impl Config {
    fn validate_mixtures(&self, mixtures: &[Mixture]) -> Result<()> {
        const KEY: &str = "Domain.MediaFormat";
        let (labels, count) = (&self.grid.labels, mixtures.len());
        require(
            self.voxel_media.is_none(),
            KEY,
            "a voxel has two labels or its own medium, not both",
        )?;
        require(
            count == labels.len(),
            KEY,
            format!("{} voxels, but {count} mixtures", labels.len()),
        )?;
        for (at, (&first, &Mixture { label, share })) in labels.iter().zip(mixtures).enumerate() {
            let problem = match share {
                0.0 => continue,
                _ if !(0.0..=1.0).contains(&share) => "has a share that is not between 0 and 1",
                _ if label as usize >= self.media.len() => "has a label that Domain.Media lacks",
                _ if first == 0 || label == 0 => {
                    "mixes tissue with label 0: add a medium with the background's properties, and \
                     mix with that"
                }
                _ => continue,
            };
            let voxel = self.grid.voxel(at);
            return Err(Error::invalid("Shapes", format!("voxel {voxel:?} {problem}")));
        }
        Ok(())
    }
}

impl Grid {
    fn voxel(&self, at: usize) -> [usize; 3] {
        let [nx, ny, _] = self.dims;
        [at % nx, at / nx % ny, at / (nx * ny)]
    }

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

    fn validate_media(&self, media: &[Medium]) -> Result<()> {
        const KEY: &str = "Domain.MediaFormat";
        let voxels = self.labels.len();
        require(media.len() == voxels, KEY, format!("{voxels} voxels, but {} media", media.len()))?;
        for at in (0..voxels).filter(|&at| self.labels[at] != 0) {
            media[at].validate(|name| format!("Shapes, {name} of voxel {:?}", self.voxel(at)))?;
        }
        Ok(())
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
        if let Some(LaunchAngles::Quantiles(table) | LaunchAngles::Discrete(table)) = &self.angles {
            const KEY: &str = "Optode.Source.AngleInverseCDF";
            rising(KEY, table, 0.0)?;
            let is_unaimed = self.focus == Focus::Collimated && !self.emitter.has_angles();
            require(
                is_unaimed,
                KEY,
                "this source has angles of its own, by its Type or its focus",
            )?;
        }
        let takes_images = matches!(self.emitter, Emitter::Pattern { .. });
        let problem = "must be 1, or more for the types pattern and pattern3d";
        let fits = self.patterns == 1 || (takes_images && self.patterns > 1);
        require(fits, "Optode.Source.SrcNum", problem)?;
        self.emitter.validate(self.patterns)
    }
}

impl Emitter {
    fn has_angles(&self) -> bool {
        use Emitter::*;
        match self {
            Slit { spread, .. } => *spread != [0.0; 2],
            Isotropic | Cone { .. } | Arcsine | AngularGaussian { .. } => true,
            Hyperboloid { .. } | Line { .. } => true,
            _ => false,
        }
    }

    fn validate(&self, patterns: usize) -> Result<()> {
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
                let cells = pattern.dims.iter().fold(patterns, |all, &n| all.saturating_mul(n));
                let (dims, weights) = (pattern.dims, &pattern.weights);
                let problem =
                    format!("{} values do not fill {patterns} of {dims:?}", weights.len());
                require(cells == weights.len() && cells <= MAX_CELLS, KEY, problem)?;
                finite(KEY, weights)?;
                require(weights.iter().any(|&weight| weight != 0.0), KEY, "is all dark")?;
                patch(edges).and(finite(P, &edges[2]))
            }
        }
    }
}
