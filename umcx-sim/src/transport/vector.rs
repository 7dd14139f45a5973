//! Three-vectors.

use std::ops::{Add, AddAssign, Mul, Sub};

use offload::prelude::*;

/// An axis, as flags of which one is set. A GPU selects by a flag at no cost.
#[derive(Clone, Copy, Offload)]
pub struct Axis {
    pub x: bool,
    pub y: bool,
    pub z: bool,
}

impl Axis {
    pub const X: Axis = Axis { x: true, y: false, z: false };
    pub const Y: Axis = Axis { x: false, y: true, z: false };
    pub const Z: Axis = Axis { x: false, y: false, z: true };
}

#[offload]
impl Axis {
    /// A vector along it. Integers spare a CPU both branches and multiplications.
    #[inline]
    pub fn times(self, length: i32) -> Vec3 {
        let part = |flag: bool| (i32::from(flag) * length) as f32;
        Vec3::new(part(self.x), part(self.y), part(self.z))
    }
}

/// One value for each axis.
#[derive(Clone, Copy, Offload)]
pub struct Vec3<T = f32> {
    pub x: T,
    pub y: T,
    pub z: T,
}

impl<T> From<[T; 3]> for Vec3<T> {
    fn from([x, y, z]: [T; 3]) -> Self {
        Vec3 { x, y, z }
    }
}

// These select, where an array would be indexed: a GPU cannot index its registers.
#[offload]
impl<T: Copy> Vec3<T> {
    #[inline]
    pub fn new(x: T, y: T, z: T) -> Self {
        Vec3 { x, y, z }
    }

    #[inline]
    pub fn along(self, axis: Axis) -> T {
        let level = if axis.x { self.x } else { self.y };
        if axis.z { self.z } else { level }
    }

    #[inline]
    pub fn with(self, axis: Axis, value: T) -> Self {
        Vec3 {
            x: if axis.x { value } else { self.x },
            y: if axis.y { value } else { self.y },
            z: if axis.z { value } else { self.z },
        }
    }
}

pub const ZERO: Vec3 = Vec3 { x: 0.0, y: 0.0, z: 0.0 };

#[offload]
impl Vec3<f32> {
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Vec3 {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The unit vector along this one, or `fallback` if it is too short to have a direction.
    #[inline]
    pub fn unit_or(self, fallback: Self) -> Self {
        let square = self.dot(self);
        if square > 1e-30 { self * (1.0 / square.sqrt()) } else { fallback }
    }

    /// Whether it moves toward the upper face on this axis.
    #[inline]
    pub fn ascends(self, axis: Axis) -> bool {
        self.along(axis) >= 0.0
    }

    /// This unit vector, turned through a polar angle and an azimuth, each given as (sin, cos).
    #[inline]
    pub fn turned(self, (sin, cos): (f32, f32), azimuth: (f32, f32)) -> Self {
        // Turn the nearer pole instead, then mirror that pole onto `self`: there is no special case.
        let pole = 1.0f32.copysign(self.z);
        let about_pole = Vec3::new(sin * azimuth.1, sin * azimuth.0, cos * pole);
        let halfway = Vec3::new(self.x, self.y, self.z + pole);
        // A true reflection whatever the length of `self`, so rounding does not build up.
        let overlap = halfway.dot(about_pole);
        halfway * ((overlap + overlap) / halfway.dot(halfway)) - about_pole
    }
}

#[offload]
impl Add for Vec3<f32> {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Vec3::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[offload]
impl AddAssign for Vec3<f32> {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[offload]
impl Sub for Vec3<f32> {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Vec3::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[offload]
impl Mul<f32> for Vec3<f32> {
    type Output = Self;
    #[inline]
    fn mul(self, scale: f32) -> Self {
        Vec3::new(self.x * scale, self.y * scale, self.z * scale)
    }
}
