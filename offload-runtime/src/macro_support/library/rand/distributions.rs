//! The distributions of `rand::distr`.

use rand::distr::{Bernoulli, BernoulliError, Open01, OpenClosed01, StandardUniform, Uniform};

use super::draws::Drawn;
use super::samplers::Ranged;
use super::{long_word, word};
use crate::{Offload, foreign, offload};

plain_enum!(BernoulliError: InvalidProbability);

foreign! {
    #![implement_offload]

    // SAFETY: each is its sampler's numbers, which rustc keeps in order as they have one size, and any
    // values of those are valid. `tests/crates` sends some of each type from the host.
    #[derive(Clone)] unsafe struct Uniform<T: Ranged> as Spread { state: T::State }
    #[derive(PartialEq, Clone)] unsafe struct Bernoulli as Coin { below: u64 }

    // SAFETY: these have no fields.
    #[derive(Clone)] unsafe struct StandardUniform {}
    #[derive(Clone)] unsafe struct Open01 {}
    #[derive(Clone)] unsafe struct OpenClosed01 {}
}

/// It has no type parameter, which lookup would have to infer before it found `sample`.
pub trait IsDistribution {}

impl<T: Ranged> IsDistribution for Uniform<T> {}
impl IsDistribution for Bernoulli {}
impl IsDistribution for StandardUniform {}
impl IsDistribution for Open01 {}
impl IsDistribution for OpenClosed01 {}

#[offload]
#[diagnostic::on_unimplemented(message = "offloaded code cannot draw a `{T}` from a `{Self}`")]
pub trait Sampled<T>: Offload {
    fn sampled<G>(&self, generator: &mut G) -> T;
}

#[offload]
impl<T, D: Sampled<T>> Sampled<T> for &D {
    fn sampled<G>(&self, generator: &mut G) -> T {
        D::sampled(*self, generator)
    }
}

#[offload]
impl<T: Ranged> Sampled<T> for Uniform<T> {
    fn sampled<G>(&self, generator: &mut G) -> T {
        T::drawn_by(Spread::of(self).state, generator)
    }
}

#[offload]
impl Sampled<bool> for Bernoulli {
    fn sampled<G>(&self, generator: &mut G) -> bool {
        Coin::of(self).below == u64::MAX || long_word(generator) < Coin::of(self).below
    }
}

#[offload]
impl<T: Drawn> Sampled<T> for StandardUniform {
    fn sampled<G>(&self, generator: &mut G) -> T {
        T::drawn(generator)
    }
}

/// Every sum here is exact.
macro_rules! floats {
    ($($ty:ident $draw:ident $dropped:literal;)*) => {$(
        #[offload]
        impl Sampled<$ty> for Open01 {
            fn sampled<G>(&self, generator: &mut G) -> $ty { (($draw(generator) >> $dropped) as $ty + 0.5) * $ty::EPSILON }
        }

        #[offload]
        impl Sampled<$ty> for OpenClosed01 {
            fn sampled<G>(&self, generator: &mut G) -> $ty { $ty::drawn(generator) + $ty::EPSILON / 2.0 }
        }
    )*};
}

floats!(f32 word 9; f64 long_word 12;);
