//! Arguments, drawn from where arithmetic goes wrong.

use fastrand::Rng;

/// The bits of an argument of the named type. Tame ones get past overflow and bounds checks.
pub fn argument(ty: &str, tame: bool, rng: &mut Rng) -> u64 {
    match ty {
        "bool" => rng.bool().into(),
        "f32" if !tame && rng.u8(..4) == 0 => edge_of_format(32, 23, rng),
        "f64" if !tame && rng.u8(..4) == 0 => edge_of_format(64, 52, rng),
        "f32" => (float(tame, rng) as f32).to_bits().into(),
        "f64" => float(tame, rng).to_bits(),
        _ if tame && ty.starts_with('i') => rng.i64(-3..8) as u64,
        _ if tame => rng.u64(..8),
        _ => integer(ty[1..].parse().unwrap_or(64), rng),
    }
}

fn integer(bits: u32, rng: &mut Rng) -> u64 {
    let centre = match rng.u8(..10) {
        0..3 => 0,
        3 | 4 => 1 << (bits - 1),
        5 => 1 << rng.u32(..bits),
        6 => 8 << rng.u32(..4),
        7 => (rng.u64(..) >> (64 - bits / 2)).pow(2),
        8 => rng.u64(..) >> rng.u32(..64),
        _ => rng.u64(..),
    };
    centre.wrapping_add_signed(rng.i64(-1..=1))
}

fn float(tame: bool, rng: &mut Rng) -> f64 {
    let magnitude = match rng.u8(..if tame { 2 } else { 6 }) {
        0 => f64::from(rng.u8(..12)) / 2.0,
        1 => rng.f64() * 10.0,
        // The limits of the integer types, for casts.
        2 => {
            2f64.powi([7, 8, 15, 16, 31, 32, 63, 64][rng.usize(..8)])
                + f64::from(rng.i8(-2..2)) / 2.0
        }
        3 => [0.0, f64::INFINITY, f64::NAN, 0.5f64.next_down()][rng.usize(..4)],
        _ => (1.0 + rng.f64()) * 2f64.powi(rng.i32(-70..70)),
    };
    if rng.bool() { -magnitude } else { magnitude }
}

/// Subnormals, the greatest finite values, signalling NaNs, and their neighbours.
fn edge_of_format(bits: u32, mantissa_bits: u32, rng: &mut Rng) -> u64 {
    let top = (1 << (bits - 1 - mantissa_bits)) - 1;
    let exponent = [0, 1, top / 2, top, rng.u64(..top)][rng.usize(..5)];
    let magnitude = (exponent << mantissa_bits).saturating_add_signed(rng.i64(-2..=2));
    u64::from(rng.bool()) << (bits - 1) | magnitude
}
