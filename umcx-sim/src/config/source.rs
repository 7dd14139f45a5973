//! Light sources. Lengths are in voxels and angles in radians.

/// A light source.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// Its shape.
    pub emitter: Emitter,
    /// Its centre, or its corner if it has edges.
    pub position: [f32; 3],
    /// Its axis, of any length but 0.
    pub direction: [f32; 3],
    /// The weight of each photon at launch.
    pub weight: f32,
    /// How a source with an area aims its photons.
    pub focus: Focus,
    /// The angles from the axis at which photons leave, in place of `focus` (`AngleInverseCDF`).
    pub angles: Option<LaunchAngles>,
    /// The images in its [`Pattern`], which share the photons and each get a map (`SrcNum`).
    pub patterns: usize,
}

/// A table of the angle between a photon and its source's axis, divided by π.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LaunchAngles {
    /// Evenly spaced quantiles, from the least angle to the greatest, to interpolate between.
    Quantiles(Vec<f32>),
    /// Angles that are equally likely.
    Discrete(Vec<f32>),
}

impl Source {
    /// An unfocused source of unit weight.
    pub fn new(emitter: Emitter, position: [f32; 3], direction: [f32; 3]) -> Self {
        let focus = Focus::Collimated;
        Source { emitter, position, direction, weight: 1.0, focus, angles: None, patterns: 1 }
    }

    /// The same source, aimed in another way.
    pub fn with_focus(self, focus: Focus) -> Self {
        Source { focus, ..self }
    }

    /// The images, if one weight cannot stand for them: there are several, or values below 0.
    pub(crate) fn shared_images(&self) -> Option<&[f32]> {
        let Emitter::Pattern { pattern: Pattern { weights, .. }, .. } = &self.emitter else {
            return None;
        };
        (self.patterns > 1 || weights.iter().any(|&weight| weight < 0.0)).then_some(weights)
    }

    /// Of each of those images, the mean and the mean magnitude.
    pub(crate) fn image_means(&self) -> Vec<(f64, f64)> {
        let Some(weights) = self.shared_images() else { return Vec::new() };
        let pixels = (weights.len() / self.patterns) as f64;
        let means = |image: usize| {
            let values = weights[image..].iter().step_by(self.patterns).map(|&w| f64::from(w));
            (values.clone().sum::<f64>() / pixels, values.map(f64::abs).sum::<f64>() / pixels)
        };
        (0..self.patterns).map(means).collect()
    }
}

/// How a source with an area aims its photons: the fourth value of `Dir`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Focus {
    /// Along the axis.
    Collimated,
    /// At the point this far along the axis from the centre; away from it, if that is behind.
    At(f32),
    /// Uniformly over the sphere.
    Isotropic,
    /// By the cosine law about the axis.
    Lambertian,
}

/// The shape of a source. `P` and `Q` are an input file's `Param1` and `Param2`; α and β are
/// uniform on [0, 1).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Emitter {
    /// One ray.
    Pencil,
    /// Uniform over the sphere.
    Isotropic,
    /// Directions within an angle of the axis.
    Cone {
        /// `P0`.
        half_angle: f32,
        /// `P1 > 0`: uniform in the angle, not in solid angle.
        uniform_angle: bool,
    },
    /// The angle from the axis is uniform on [0, π].
    Arcsine,
    /// `zgaussian`: the angle from the axis is spread like a Gaussian.
    AngularGaussian {
        /// `P0`.
        spread: f32,
    },
    /// `disk` and `ring`: uniform between two radii, normal to the axis.
    Disk {
        /// `P0`.
        radius: f32,
        /// `P1`.
        inner_radius: f32,
        /// A ring's `P2` and `P3`, if either is positive: the azimuths that bound a sector.
        sector: Option<[f32; 2]>,
    },
    /// A Gaussian spot normal to the axis.
    Gaussian {
        /// `P0`: the 1/e² radius.
        waist: f32,
        /// `P1`: if not 0, a focused beam has its waist at the focus and widens by diffraction.
        wavelength: f32,
    },
    /// A Gaussian beam made of straight skew rays.
    Hyperboloid {
        /// `P0`: the 1/e² radius at the focus.
        waist: f32,
        /// `P1`.
        focus_distance: f32,
        /// `P2`.
        rayleigh_range: f32,
    },
    /// A segment that shines normal to itself.
    Line {
        /// `P.xyz`.
        edge: [f32; 3],
        /// `Q0`: the greatest angle from the axis, or 0 for all round.
        half_angle: f32,
    },
    /// A segment that shines along the axis.
    Slit {
        /// `P.xyz`.
        edge: [f32; 3],
        /// `Q0` and `Q1`: Gaussian spread of the direction across the slit and along it.
        spread: [f32; 2],
    },
    /// A uniform parallelogram.
    Planar {
        /// `P.xyz` and `Q.xyz`.
        edges: [[f32; 3]; 2],
    },
    /// A lattice of rays that spans a parallelogram, edges included.
    PencilArray {
        /// `P.xyz` and `Q.xyz`.
        edges: [[f32; 3]; 2],
        /// `P3` and `Q3`.
        counts: [u32; 2],
    },
    /// `fourier` and `fourierx`: weight (1 + depth·cos 2π(k₀α + k₁β + phase)) / 2.
    Fourier {
        /// The parallelogram.
        edges: [[f32; 3]; 2],
        /// k: periods along each edge.
        periods: [f32; 2],
        /// In periods.
        phase: f32,
        /// From 0 to 1.
        depth: f32,
    },
    /// `fourierx2d`: weight (1 + sin 2π(k₀α + phase₀)·sin 2π(k₁β + phase₁)) / 2.
    Fourier2d {
        /// The parallelogram.
        edges: [[f32; 3]; 2],
        /// k: periods along each edge.
        periods: [f32; 2],
        /// In periods.
        phases: [f32; 2],
    },
    /// `pattern` and `pattern3d`: an image of weights stretched over a parallelepiped.
    Pattern {
        /// The third is zero for a flat image.
        edges: [[f32; 3]; 3],
        /// The image.
        pattern: Pattern,
    },
}

/// An image of launch weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// Cells along each edge; the third is 1 for a flat image.
    pub dims: [usize; 3],
    /// The weights, first edge fastest. With several [images](Source::patterns), the values of
    /// one cell are adjacent.
    pub weights: Vec<f32>,
}

/// Whether an image's values cancel, so that it cannot be normalised by their mean.
pub(crate) fn cancels((mean, magnitude): (f64, f64)) -> bool {
    mean.abs() < 1e-5 * magnitude
}
