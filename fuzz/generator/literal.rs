//! Literals and named constants.

use fastrand::Rng;

use crate::ty::Ty;

/// A number with no suffix, in brackets if it is negative.
pub fn open_number(ty: &Ty, rng: &mut Rng) -> String {
    number(ty, "", rng)
}

pub fn literal(ty: &Ty, rng: &mut Rng) -> String {
    let constants: &[&str] = match ty.head {
        "bool" => return rng.bool().to_string(),
        _ if ty.is_float() => &["MAX", "MIN_POSITIVE", "EPSILON", "NAN", "NEG_INFINITY"],
        _ => &["MIN", "MAX"],
    };
    match rng.u8(..5) {
        0 => format!("{ty}::{}", constants[rng.usize(..constants.len())]),
        _ => number(ty, ty.head, rng),
    }
}

fn number(ty: &Ty, suffix: &str, rng: &mut Rng) -> String {
    let digits = if ty.is_float() {
        let floats = ["0.0", "1.0", "0.5", "2.0", "0.1", "3.0", "1e-40", "16777217.0", "1e30"];
        floats[rng.usize(..floats.len())].to_string()
    } else {
        let greatest = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
        match rng.u8(..8) {
            0 => format!("{greatest:#x}"),
            1 => (greatest >> rng.u32(..ty.bits())).to_string(),
            2 => (greatest / 2 + 1).to_string(),
            _ => rng.u8(..9).to_string(),
        }
    };
    if (ty.is_signed() || ty.is_float()) && rng.u8(..3) == 0 {
        format!("(-{digits}{suffix})")
    } else {
        format!("{digits}{suffix}")
    }
}
