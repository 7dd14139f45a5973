//! Another crate's marked trait has an `any` that lookup finds before that of `Iterator`.

#![allow(unused)]

use offload::prelude::*;
use offload_tests::callbacks::Unanimous;

#[offload]
pub fn has_zero(keys: &[u32]) -> bool {
    (0..keys.len()).any(|k| keys[k] == 0) // error
}

fn main() {}
