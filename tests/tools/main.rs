//! The diff, the race check, the profile and their kin.

mod differences;
mod dropped_checks;
mod environment;
mod lessons;
mod no_false_alarm;
mod profile;
mod races;
mod rewinding;
mod saved;

#[path = "../../offload-runtime/examples/diff.rs"]
mod diff_example;

use offload::Device;
use offload::tools::{Diff, Report};

offload_tests::on_every_device!(the_example_finds_its_fault);

fn the_example_finds_its_fault() {
    diff_example::main();
}

/// The CPU against the current device.
fn diff(work: impl FnOnce()) -> Report {
    Diff::between(Device::cpu(), Device::current()).run(work)
}

#[track_caller]
fn only<T: std::fmt::Debug>(found: &[T]) -> &T {
    let [one] = found else { panic!("expected exactly one: {found:#?}") };
    one
}
