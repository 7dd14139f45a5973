//! Draws rays from a source. Every kind of source is a spot, a shading of it, and an aim.

use std::f32::consts::{PI, TAU};

use offload::prelude::*;

use super::maths::Maths;
use super::optics::polar;
use super::random::Random;
use super::switches::Physics;
use super::table::Table;
use super::vector::Vec3;

#[derive(Clone, Copy, Offload)]
pub struct Lamp {
    pub position: Vec3,
    /// A unit vector.
    pub axis: Vec3,
    /// What the spot spans: the sides of a patch, or unit vectors normal to the axis.
    pub edges: Vec3<Vec3>,
    pub weight: f32,
    pub spot: Spot,
    pub shading: Shading,
    pub aim: Aim,
    /// Where in the scene's numbers the patterns' shares of each pixel's weight start.
    pub first_share: u32,
}

/// Where rays start, in units of the edges.
#[derive(Clone, Copy, Offload)]
pub enum Spot {
    Point,
    Patch,
    Lattice { columns: f32, rows: f32 },
    Annulus { inner_square: f32, outer_square: f32, from: f32, to: f32 },
    Gaussian { deviation: f32 },
}

/// How weight varies over a patch.
#[derive(Clone, Copy, Offload)]
pub enum Shading {
    Flat,
    Fringes { periods: Vec3, phase: f32, depth: f32 },
    Checks { periods: Vec3, phases: Vec3 },
    Image { first_pixel: usize, dims: Vec3<u32> },
}

/// Which way rays go.
#[derive(Clone, Copy, Offload)]
pub enum Aim {
    Axis,
    /// Uniform in solid angle.
    Cone {
        least_cos: f32,
    },
    UniformAngle {
        greatest: f32,
    },
    GaussianAngle {
        spread: f32,
    },
    Lambertian,
    /// `focus` is relative to the lamp, and `sign` is −1 to diverge from it.
    Focused {
        focus: Vec3,
        sign: f32,
    },
    /// The rulings of a hyperboloid whose waist is the spot.
    Skew {
        waist_distance: f32,
        rayleigh_range: f32,
    },
    /// Within the plane of the axis and `aside`.
    Fan {
        aside: Vec3,
        half_angle: f32,
    },
    /// The axis plus a normal multiple of each.
    Blurred {
        across: Vec3,
        along: Vec3,
    },
    /// The angle from the axis, divided by π.
    Tabulated {
        table: Table,
        is_discrete: bool,
    },
}

#[derive(Offload)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
    pub weight: f32,
    /// The cell of a pattern that it starts in.
    pub pixel: u32,
}

#[offload]
impl Lamp {
    #[inline]
    pub fn emit<M: Maths>(&self, has: &Physics, numbers: &Array<f32>, random: &mut Random) -> Ray {
        let mut ray =
            Ray { origin: self.position, direction: self.axis, weight: self.weight, pixel: 0 };
        let mut offset = Vec3::new(0.0, 0.0, 0.0);
        if has.wide_sources {
            let at = self.spot.draw::<M>(random);
            offset = self.edges.x * at.x + self.edges.y * at.y + self.edges.z * at.z;
            if has.shaded_sources {
                ray.weight *= self.shading.at::<M>(at, numbers, &mut ray.pixel);
            }
        }
        if M::EXTRAS
            && has.angle_table
            && let Aim::Tabulated { table, is_discrete } = self.aim
        {
            let angle = match is_discrete {
                true => table.pick(numbers, random),
                false => table.interpolate(numbers, random),
            };
            ray.direction = self.axis.turned(M::sin_cos(PI * angle), random.azimuth::<M>());
        } else if has.aimed_sources {
            ray.direction = self.aim.draw::<M>(self.axis, &mut offset, random);
        }
        ray.origin += offset;
        ray
    }
}

#[offload]
impl Spot {
    #[inline]
    fn draw<M: Maths>(&self, random: &mut Random) -> Vec3 {
        let (a, b) = (random.uniform(), random.uniform());
        let (radius, angle) = match *self {
            Spot::Point => return Vec3::new(0.0, 0.0, 0.0),
            Spot::Patch => return Vec3::new(a, b, random.uniform()),
            Spot::Lattice { columns, rows } => {
                let snap = |at: f32, count: f32| (at * count).floor() / (count - 1.0).max(1.0);
                return Vec3::new(snap(a, columns), snap(b, rows), 0.0);
            }
            Spot::Annulus { inner_square, outer_square, from, to } => {
                ((inner_square + a * (outer_square - inner_square)).sqrt(), from + b * (to - from))
            }
            Spot::Gaussian { deviation } => (deviation * random.rayleigh::<M>(), TAU * b),
        };
        let (sin, cos) = M::sin_cos(angle);
        Vec3::new(radius * cos, radius * sin, 0.0)
    }
}

#[offload]
impl Shading {
    #[inline]
    fn at<M: Maths>(&self, at: Vec3, numbers: &Array<f32>, pixel: &mut u32) -> f32 {
        let wave = |periods: f32| M::sin_cos(TAU * periods.fract());
        match *self {
            Shading::Flat => 1.0,
            Shading::Fringes { periods, phase, depth } => {
                0.5 + 0.5 * depth * wave(periods.dot(at) + phase).1
            }
            Shading::Checks { periods, phases } => {
                0.5 + 0.5
                    * wave(periods.x * at.x + phases.x).0
                    * wave(periods.y * at.y + phases.y).0
            }
            Shading::Image { first_pixel, dims } => {
                let cell = |at: f32, side: u32| ((at * side as f32) as u32).min(side - 1);
                let row = cell(at.y, dims.y) + dims.y * cell(at.z, dims.z);
                *pixel = cell(at.x, dims.x) + dims.x * row;
                numbers[first_pixel + *pixel as usize]
            }
        }
    }
}

#[offload]
impl Aim {
    /// The direction of a ray that starts `offset` from the lamp.
    #[inline]
    fn draw<M: Maths>(&self, axis: Vec3, offset: &mut Vec3, random: &mut Random) -> Vec3 {
        let from_axis = match *self {
            Aim::Axis | Aim::Tabulated { .. } => return axis,
            Aim::Cone { least_cos } => polar(1.0 - random.uniform() * (1.0 - least_cos)),
            Aim::UniformAngle { greatest } => M::sin_cos(greatest * random.uniform()),
            Aim::GaussianAngle { spread } => {
                M::sin_cos(spread * random.rayleigh::<M>() * random.signed())
            }
            Aim::Lambertian => polar(random.uniform().sqrt()),
            Aim::Focused { focus, sign } => return ((focus - *offset) * sign).unit_or(axis),
            Aim::Skew { waist_distance, rayleigh_range } => {
                let swirl = axis.cross(*offset);
                *offset += swirl * (-waist_distance / rayleigh_range);
                return (axis * rayleigh_range + swirl).unit_or(axis);
            }
            Aim::Fan { aside, half_angle } => {
                let (sin, cos) = M::sin_cos(half_angle.min(PI) * random.signed());
                return axis * cos + aside * sin;
            }
            Aim::Blurred { across, along } => {
                let (radius, (sin, cos)) = (random.rayleigh::<M>(), random.azimuth::<M>());
                return (axis + (across * cos + along * sin) * radius).unit_or(axis);
            }
        };
        axis.turned(from_axis, random.azimuth::<M>())
    }
}
