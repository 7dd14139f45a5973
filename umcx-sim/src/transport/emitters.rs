//! Builds the [`Lamp`] for each kind of source.

use std::f32::consts::{PI, TAU};

use offload::math::cos;

use super::lamp::{Aim, Lamp, Shading, Spot};
use super::table::Table;
use super::vector::{Vec3, ZERO};
use crate::config::{Emitter, Focus, LaunchAngles, Source};

const ISOTROPIC: Aim = Aim::Cone { least_cos: -1.0 };

impl Lamp {
    /// Its images and tables are added to `numbers`.
    pub fn new(source: &Source, numbers: &mut Vec<f32>) -> Lamp {
        let axis = unit(source.direction);
        let mut lamp = Lamp {
            position: source.position.into(),
            axis,
            edges: normal_plane(axis),
            weight: source.weight,
            spot: Spot::Point,
            shading: Shading::Flat,
            aim: Aim::Axis,
            first_share: 0,
        };
        lamp.shape(source, numbers);
        if let Some(angles) = &source.angles {
            let (LaunchAngles::Quantiles(values) | LaunchAngles::Discrete(values)) = angles;
            let is_discrete = matches!(angles, LaunchAngles::Discrete(_));
            lamp.aim = Aim::Tabulated { table: Table::new(values, numbers), is_discrete };
        } else if matches!(lamp.aim, Aim::Axis) {
            lamp.aim = lamp.focused(source.focus);
        }
        lamp
    }

    /// Roughly, the area that its rays start from.
    pub fn area(&self) -> f32 {
        let normal = self.edges.x.cross(self.edges.y);
        match self.spot {
            Spot::Point => 0.0,
            Spot::Patch => normal.dot(normal).sqrt(),
            Spot::Lattice { columns, rows } => normal.dot(normal).sqrt().min(columns * rows),
            Spot::Annulus { inner_square, outer_square, from, to } => {
                0.5 * (to - from).abs() * (outer_square - inner_square)
            }
            Spot::Gaussian { deviation } => TAU * deviation * deviation,
        }
    }

    fn shape(&mut self, source: &Source, numbers: &mut Vec<f32>) {
        let flat = |[x, y]: [f32; 2]| Vec3::new(x, y, 0.0);
        match source.emitter {
            Emitter::Pencil => {}
            Emitter::Isotropic => self.aim = ISOTROPIC,
            Emitter::Cone { half_angle, uniform_angle: false } => {
                self.aim = Aim::Cone { least_cos: cos(half_angle) };
            }
            Emitter::Cone { half_angle, uniform_angle: true } => {
                self.aim = Aim::UniformAngle { greatest: half_angle };
            }
            Emitter::Arcsine => self.aim = Aim::UniformAngle { greatest: PI },
            Emitter::AngularGaussian { spread } => self.aim = Aim::GaussianAngle { spread },
            Emitter::Disk { radius, inner_radius, sector } => {
                let ([from, to], inner_square) =
                    (sector.unwrap_or([0.0, TAU]), inner_radius * inner_radius);
                let outer_square = inner_square + (radius * radius - inner_square).abs();
                self.spot = Spot::Annulus { inner_square, outer_square, from, to };
            }
            Emitter::Gaussian { waist, wavelength } => {
                let diffraction = match source.focus {
                    Focus::At(distance) if wavelength != 0.0 => {
                        distance * wavelength / (PI * waist)
                    }
                    _ => 0.0,
                };
                let radius = (waist * waist + diffraction * diffraction).sqrt();
                self.spot = Spot::Gaussian { deviation: radius.min(1e9) / 2.0 };
            }
            Emitter::Hyperboloid { waist, focus_distance, rayleigh_range } => {
                self.spot = Spot::Gaussian { deviation: waist / 2.0 };
                self.aim = Aim::Skew { waist_distance: focus_distance, rayleigh_range };
            }
            Emitter::Line { edge, half_angle } => {
                self.span(&[edge]);
                let along = unit(edge);
                let aside = along.cross(self.axis).unit_or(normal_plane(along).x);
                self.axis = aside.cross(along);
                self.aim =
                    Aim::Fan { aside, half_angle: if half_angle > 0.0 { half_angle } else { PI } };
            }
            Emitter::Slit { edge, spread } => {
                self.span(&[edge]);
                if spread != [0.0; 2] {
                    let along = unit(edge);
                    let across = along.cross(self.axis).unit_or(normal_plane(along).x);
                    self.aim =
                        Aim::Blurred { across: across * spread[0], along: along * spread[1] };
                }
            }
            Emitter::Planar { edges } => self.span(&edges),
            Emitter::PencilArray { edges, counts: [columns, rows] } => {
                self.span(&edges);
                self.spot = Spot::Lattice { columns: columns as f32, rows: rows as f32 };
            }
            Emitter::Fourier { edges, periods, phase, depth } => {
                self.span(&edges);
                self.shading = Shading::Fringes { periods: flat(periods), phase, depth };
            }
            Emitter::Fourier2d { edges, periods, phases } => {
                self.span(&edges);
                self.shading = Shading::Checks { periods: flat(periods), phases: flat(phases) };
            }
            Emitter::Pattern { edges, ref pattern } => {
                self.span(&edges);
                let dims = pattern.dims.map(|side| side as u32).into();
                self.shading = Shading::Image { first_pixel: numbers.len(), dims };
                match source.shared_images() {
                    Some(images) => self.share(images, source.patterns, numbers),
                    None => numbers.extend(&pattern.weights),
                }
            }
        }
    }

    /// A photon carries its pixel's mean magnitude, of which each pattern has a share.
    fn share(&mut self, images: &[f32], patterns: usize, numbers: &mut Vec<f32>) {
        let mean = |pixel: &[f32]| pixel.iter().map(|w| w.abs()).sum::<f32>() / patterns as f32;
        numbers.extend(images.chunks(patterns).map(mean));
        self.first_share = numbers.len() as u32;
        for pixel in images.chunks(patterns) {
            let carried = mean(pixel).max(f32::MIN_POSITIVE);
            numbers.extend(pixel.iter().map(|weight| weight / carried));
        }
    }

    /// Makes the spot a patch of one to three edges.
    fn span(&mut self, edges: &[[f32; 3]]) {
        self.spot = Spot::Patch;
        self.edges = std::array::from_fn(|i| edges.get(i).map_or(ZERO, |&edge| edge.into())).into();
    }

    fn focused(&self, focus: Focus) -> Aim {
        match focus {
            Focus::Collimated | Focus::At(0.0) => Aim::Axis,
            Focus::Isotropic => ISOTROPIC,
            Focus::Lambertian => Aim::Lambertian,
            Focus::At(distance) => {
                let centre = match self.spot {
                    Spot::Patch | Spot::Lattice { .. } => {
                        (self.edges.x + self.edges.y + self.edges.z) * 0.5
                    }
                    _ => ZERO,
                };
                Aim::Focused { focus: centre + self.axis * distance, sign: distance.signum() }
            }
        }
    }
}

/// In `f64`, where no `f32`'s square underflows.
fn unit(vector: [f32; 3]) -> Vec3 {
    let length = vector.iter().map(|&part| f64::from(part) * f64::from(part)).sum::<f64>().sqrt();
    vector.map(|part| (f64::from(part) / length) as f32).into()
}

/// The unit vectors at azimuths 0 and π/2 about an axis: x and y, for an axis along z.
fn normal_plane(axis: Vec3) -> Vec3<Vec3> {
    let (x, y) = (Vec3::new(1.0, 0.0, 0.0), Vec3::new(0.0, 1.0, 0.0));
    if axis.x.abs().max(axis.y.abs()) < 1e-6 {
        return Vec3::new(x, y, ZERO);
    }
    let level = unit([-axis.y, axis.x, 0.0]);
    Vec3::new(level.cross(axis), level, ZERO)
}
