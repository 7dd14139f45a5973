//! An unmarked inherent method or function hides that of a trait.

#![allow(unused)]

use offload::prelude::*;

#[offload]
trait Weighted {
    fn weight(&self) -> u32 {
        1
    }

    fn scaled<T: Real>(&self, by: T) -> T {
        by
    }

    fn unit() -> u32 {
        1
    }
}

#[offload]
trait Sampled {
    fn sample(&self) -> u32;
}

#[offload]
impl<T: Weighted> Sampled for T {
    fn sample(&self) -> u32 {
        1
    }
}

#[derive(Clone, Offload)]
struct Mesh<T>(T);

#[offload]
impl<T> Weighted for Mesh<T> {}

impl Mesh<u32> {
    fn weight(&self) -> u32 {
        2
    }

    fn scaled<T: Real>(&self, by: T) -> T {
        by + by
    }

    fn unit() -> u32 {
        2
    }

    fn sample(&self) -> u32 {
        2
    }
}

#[offload]
fn default_method(mesh: &Mesh<u32>) -> u32 {
    mesh.weight()
}

#[offload]
fn generic_method(mesh: &Mesh<u32>) -> f32 {
    mesh.scaled(1.0)
}

#[offload]
fn associated_function() -> u32 {
    Mesh::<u32>::unit()
}

#[offload]
fn function_as_a_value(mesh: &Mesh<u32>) -> u32 {
    let weight = Mesh::<u32>::weight;
    weight(mesh)
}

#[offload]
fn blanket_impl(mesh: &Mesh<u32>, out: &mut [u32]) {
    #[offload(map(from: out))]
    for i in 0..out.len() {
        out[i] = mesh.sample();
    }
}

#[offload]
trait Letter: Sized {
    fn is_alphabetic(self) -> bool {
        false
    }
}

#[offload]
impl Letter for char {}

#[offload]
fn inherent_method_of_std(letter: char) -> bool {
    letter.is_alphabetic()
}

#[offload]
trait Aged {
    #[deprecated]
    fn years(&self) -> u32;
}

#[offload]
impl Aged for private::Relic {
    fn years(&self) -> u32 {
        1
    }
}

/// The impl of the trait cannot see the method that hides its own.
mod private {
    use super::*;

    #[derive(Offload)]
    pub struct Relic;

    impl Relic {
        fn years(&self) -> u32 {
            2
        }
    }

    #[offload]
    fn private_method_over_a_deprecated_one(relic: &Relic) -> u32 {
        relic.years()
    }
}

impl Mesh<u32> {
    fn clone(&self) -> Mesh<u32> {
        Mesh(0)
    }
}

#[offload]
fn over_a_trait_of_std(mesh: &Mesh<u32>) -> Mesh<u32> {
    mesh.clone()
}

fn main() {}
