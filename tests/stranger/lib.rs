//! Types and functions in the styles of `cgmath`, `euclid`, `half` and `libm`.

use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector<T> {
    pub x: T,
    pub y: T,
}

impl<T> Vector<T> {
    pub const fn new(x: T, y: T) -> Self {
        Vector { x, y }
    }

    pub fn flip(&mut self) {
        std::mem::swap(&mut self.x, &mut self.y);
    }
}

impl Vector<f32> {
    pub const UP: Self = Vector::new(0.0, 1.0);

    pub fn direction(self) -> Option<Self> {
        let length = self.dot(self).sqrt();
        (length > 0.0).then(|| self * (1.0 / length))
    }
}

pub trait InnerSpace<T> {
    fn dot(self, other: Self) -> T;
}

impl<T: Add<Output = T> + Mul<Output = T>> InnerSpace<T> for Vector<T> {
    fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }
}

impl<T: Add<Output = T>> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Vector::new(self.x + other.x, self.y + other.y)
    }
}

impl<T: Add<Output = T> + Copy> Add<&Vector<T>> for &Vector<T> {
    type Output = Vector<T>;

    fn add(self, other: &Vector<T>) -> Vector<T> {
        *self + *other
    }
}

impl<T: Add<Output = T> + Copy> AddAssign for Vector<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Mul<Output = T> + Copy> Mul<T> for Vector<T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Vector::new(self.x * factor, self.y * factor)
    }
}

impl Mul<Vector<f32>> for f32 {
    type Output = Vector<f32>;

    fn mul(self, vector: Vector<f32>) -> Vector<f32> {
        vector * self
    }
}

impl<T: Neg<Output = T>> Neg for Vector<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Vector::new(-self.x, -self.y)
    }
}

impl<T> Index<usize> for Vector<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        [&self.x, &self.y][index]
    }
}

impl<T> IndexMut<usize> for Vector<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        match index {
            0 => &mut self.x,
            _ => &mut self.y,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Outline {
    pub start: Vector<f32>,
    pub steps: Vec<Vector<f32>>,
}

pub enum Metres {}

pub struct Length<T, Unit>(pub T, pub PhantomData<Unit>);

/// The high half of an `f32`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Brain(u16);

impl Brain {
    pub fn from_f32(value: f32) -> Brain {
        Brain((value.to_bits() >> 16) as u16)
    }

    pub fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

pub fn fabsf(x: f32) -> f32 {
    x.abs()
}

pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { b } else { a }
}

pub fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| u32::from(byte)).sum()
}

pub fn halved(i: usize) -> usize {
    i / 2
}

pub fn doubled(i: usize) -> usize {
    2 * i
}
