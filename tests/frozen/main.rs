//! Programs that were written against version 0.1.0 (commit f05cefd), and files that it wrote.
//!
//! They must pass unchanged, and `scripts/check-frozen` fails if one is edited. So they share no
//! code with the other tests, and later versions of rustfmt and the lints leave them alone.

#![allow(warnings, clippy::all)]

/// One test for each device. Those of `cuda` are ignored unless asked for.
macro_rules! on_every_device {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn cpu() {
                crate::run_on("cpu", super::$test);
            }

            #[test]
            fn emu() {
                crate::run_on("emu", super::$test);
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                crate::run_on("cuda", super::$test);
            }
        }
    )*};
}

#[rustfmt::skip]
mod arrays;
#[rustfmt::skip]
mod clauses;
#[rustfmt::skip]
mod devices;
#[rustfmt::skip]
mod numbers;
#[rustfmt::skip]
mod regions;
#[rustfmt::skip]
mod settings;
#[rustfmt::skip]
mod stored;
#[rustfmt::skip]
mod tools;

use std::process::{Command, Output};

fn run_on(name: &str, test: fn()) {
    name.parse::<offload::Device>().unwrap().with_memory_limit(usize::MAX).scope(test);
}

fn panics(work: impl FnOnce()) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err()
}

/// Runs one test of this binary in a process of its own, with no setting but these.
fn run_alone(test: &str, folder: &std::path::Path, settings: &[(&str, &str)]) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]).current_dir(folder);
    command.env_remove("OFFLOAD_EMU_NVRTC").env("OFFLOAD_DEVICE", "cpu");
    command.envs(settings.iter().copied()).output().unwrap()
}
