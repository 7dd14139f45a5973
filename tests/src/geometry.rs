//! Device code that tests call across a crate boundary.

use std::ops::{Add, AddAssign, Index, Mul};

use offload::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
pub struct Vec3<T> {
    pub x: T,
    pub y: T,
    pub z: T,
}

#[offload]
impl<T: Real> Vec3<T> {
    pub fn new(x: T, y: T, z: T) -> Self {
        Vec3 { x, y, z }
    }

    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    pub fn norm(&self) -> T {
        self.dot(*self).sqrt()
    }
}

#[offload]
impl<T: Real> Add for Vec3<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self::Output {
        Vec3::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[offload]
impl<T: Real> AddAssign for Vec3<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[offload]
impl<T: Real> Mul<T> for Vec3<T> {
    type Output = Self;
    fn mul(self, scale: T) -> Self {
        Vec3::new(self.x * scale, self.y * scale, self.z * scale)
    }
}

#[derive(Offload)]
pub struct Volume<T> {
    dims: [usize; 3],
    pub cells: Vec<T>,
}

#[offload]
impl<T: Copy> Volume<T> {
    #[offload(host)]
    pub fn new(dims: [usize; 3], cell: impl Fn(usize) -> T) -> Self {
        Volume { dims, cells: (0..dims.iter().product()).map(cell).collect() }
    }

    pub fn offset(&self, [x, y, z]: [usize; 3]) -> usize {
        row_major(row_major(x, self.dims[1], y), self.dims[2], z)
    }
}

#[offload]
impl<T: Copy> Index<[usize; 3]> for Volume<T> {
    type Output = T;
    fn index(&self, position: [usize; 3]) -> &T {
        &self.cells[self.offset(position)]
    }
}

#[offload]
fn row_major(row: usize, width: usize, column: usize) -> usize {
    row * width + column
}

#[offload]
pub trait Aged {
    #[deprecated = "count days"]
    fn years(&self) -> u32;

    #[cfg_attr(all(), deprecated(since = "0.1.0"))]
    fn oldest() -> u32 {
        100
    }

    #[cfg_attr(any(), deprecated)]
    #[allow(deprecated)]
    fn days(&self) -> u32 {
        365 * self.years()
    }

    fn hours(&self) -> u32 {
        24 * self.days()
    }
}
