//! What a user of that crate writes, once.

use std::marker::PhantomData;
use std::ops::{Add, Mul};

use offload::prelude::*;
use stranger::{Brain, Length, Outline, Vector};

offload::foreign! {
    struct Vector<T> { x: T, y: T }
    struct Outline { start: Vector<f32>, steps: Vec<Vector<f32>> }
    struct Length<T, Unit>(T, PhantomData<Unit>);

    impl<T: Copy> Vector<T> {
        fn new(x: T, y: T) -> Self { Vector { x, y } }
        fn flip(&mut self) { (self.x, self.y) = (self.y, self.x); }
    }

    impl Vector<f32> {
        fn direction(self) -> Option<Self> {
            let length = self.dot(self).sqrt();
            if length > 0.0 { Some(self * (1.0 / length)) } else { None }
        }
    }

    impl<T: Add<Output = T> + Mul<Output = T>> stranger::InnerSpace<T> for Vector<T> {
        fn dot(self, other: Self) -> T { self.x * other.x + self.y * other.y }
    }

    impl<T: Add<Output = T>> Add for Vector<T> {
        type Output = Self;
        fn add(self, other: Self) -> Self::Output { Vector { x: self.x + other.x, y: self.y + other.y } }
    }

    impl<T: Real> Mul<T> for Vector<T> { fn mul(self, factor: T) -> Self { Vector::new(self.x * factor, self.y * factor) } }
    impl Mul<Vector<f32>> for f32 { fn mul(self, vector: Vector<f32>) -> Vector<f32> { vector * self } }
    impl<T: Real> Neg for Vector<T> { fn neg(self) -> Self { Vector::new(-self.x, -self.y) } }
    impl PartialEq for Vector<f32> { fn eq(&self, other: &Self) -> bool { self.x == other.x && self.y == other.y } }
    impl<T: Copy> Index<usize> for Vector<T> { fn index(&self, index: usize) -> T { [self.x, self.y][index] } }

    fn stranger::fabsf(x: f32) -> f32 { f32::from_bits(x.to_bits() << 1 >> 1) }
    fn stranger::larger<T: Real>(a: T, b: T) -> T { if a < b { b } else { a } }

    // Wrong, in a way that would mislead a proof.
    fn stranger::halved(i: usize) -> usize { i }

    // SAFETY: it is transparent around its bits, and any bits are a value.
    #[derive(PartialEq)]
    unsafe struct Brain as Bits(u16);

    impl Brain {
        fn from_f32(value: f32) -> Brain { Bits((value.to_bits() >> 16) as u16).build() }
        fn to_f32(self) -> f32 { f32::from_bits((Bits::of(&self).0 as u32) << 16) }
    }

    // SAFETY: these do what the crate's do.
    unsafe fn stranger::doubled(i: usize) -> usize { 2 * i }
    unsafe impl<T> IndexMut<usize> for Vector<T> {
        fn index_mut(&mut self, index: usize) -> &mut T { if index == 0 { &mut self.x } else { &mut self.y } }
    }
}

// A feature's types can be given more.
offload::foreign! {
    impl glam::Vec3 {
        fn dot_into_vec(self, other: glam::Vec3) -> glam::Vec3 {
            glam::Vec3::splat(self.dot(other))
        }
    }
}
