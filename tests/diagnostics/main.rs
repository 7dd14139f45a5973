//! What users are told when something is wrong, and results that are the same everywhere.

mod accuracy;
mod doctor;
mod editions;
mod math;
mod reproducible;
mod unusual;

/// Needs cargo and the checkout. `TRYBUILD=overwrite` refreshes the snapshots.
#[test]
fn compile_fail() {
    trybuild::TestCases::new().compile_fail("diagnostics/refused/*.rs");
}
