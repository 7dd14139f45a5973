//! The functions of numbers that a device computes itself.

use super::Scalar;

macro_rules! functions {
    ($($arity:literal: $($variant:ident $name:ident)*;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Math { $($($variant,)*)* }

        impl Math {
            /// The function that Rust's method of this name is.
            pub fn named(name: &str) -> Option<Math> {
                match name {
                    $($(stringify!($name) => Some(Math::$variant),)*)*
                    _ => None,
                }
            }

            pub fn arity(self) -> usize {
                match self { $($(Math::$variant)|* => $arity,)* }
            }

            pub fn name(self) -> &'static str {
                match self { $($(Math::$variant => stringify!($name),)*)* }
            }
        }
    };
}

functions! {
    1: Abs abs Sqrt sqrt Cbrt cbrt Floor floor Ceil ceil Trunc trunc Round round
       RoundTiesEven round_ties_even Exp exp Exp2 exp2 ExpM1 exp_m1 Ln ln Log2 log2 Log10 log10
       Ln1p ln_1p Sin sin Cos cos Tan tan Asin asin Acos acos Atan atan Sinh sinh Cosh cosh
       Tanh tanh Asinh asinh Acosh acosh Atanh atanh
       CountOnes count_ones LeadingZeros leading_zeros TrailingZeros trailing_zeros
       ReverseBits reverse_bits SwapBytes swap_bytes ReciprocalRoot reciprocal_root;
    2: Powf powf Atan2 atan2 Hypot hypot Copysign copysign HighProduct high_product;
    3: MulAdd mul_add;
}

impl Math {
    pub fn counts_bits(self) -> bool {
        matches!(self, Math::CountOnes | Math::LeadingZeros | Math::TrailingZeros)
    }

    pub fn result(self, argument: Scalar) -> Scalar {
        if self.counts_bits() { Scalar::U32 } else { argument }
    }

    /// Whether every device gives the same bits.
    pub fn is_exact(self) -> bool {
        use Math::*;
        let rounds = matches!(self, Floor | Ceil | Trunc | Round | RoundTiesEven);
        let is_of_bits =
            matches!(self, CountOnes | LeadingZeros | TrailingZeros | ReverseBits | SwapBytes);
        rounds || is_of_bits || matches!(self, Abs | Sqrt | Copysign | MulAdd | HighProduct)
    }
}
