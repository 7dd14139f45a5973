//! Other crates' types and functions give on every device what those crates give natively.

#![deny(unsafe_code)]

#[macro_use(agree_with_the_crate)]
extern crate offload_tests;

mod complex;
mod examples;
mod foreign;
mod generic_numbers;
mod glam_further;
mod glam_types;
mod matrices_in_the_body;
mod rand_generators;
mod rayon_styles;
mod stands_for;

use offload_tests::crates::numbers;
