//! A forgotten derive is one error, however often its type is used.

#![allow(unused)]

use offload::prelude::*;

#[derive(Clone, Copy)]
struct Vector(f32, f32);

#[offload]
impl Vector {
    fn dot(self, other: Vector) -> f32 {
        self.0 * other.0 + self.1 * other.1
    }
}

#[offload]
impl std::ops::Sub for Vector {
    type Output = Vector;

    fn sub(self, other: Vector) -> Vector {
        Vector(self.0 - other.0, self.1 - other.1)
    }
}

enum Finish {
    Matte,
}

#[derive(Offload)]
struct Disc {
    centre: Vector,
    finish: Finish,
}

#[offload]
impl Disc {
    fn distance(&self) -> f32 {
        (self.centre - self.centre).dot(self.centre)
    }
}

#[offload]
fn nearer(a: Vector, b: Vector) -> Vector {
    if (a - b).dot(a) < 0.0 { a } else { b }
}

#[offload]
fn total(discs: &[Disc], eye: Vector) -> f32 {
    let mut sum = 0.0;
    #[offload(reduction(+: sum))]
    for disc in discs {
        sum += disc.distance() + nearer(eye, disc.centre).0;
    }
    sum
}

fn main() {}
