//! What the test binaries share. It is also the "other crate" that device code is called in.

#![forbid(unsafe_code)]

pub mod callbacks;
pub mod crates;
pub mod geometry;

use std::panic::{AssertUnwindSafe, catch_unwind};

use offload::Device;

/// Turns functions into one test for each device. The `cuda` ones are ignored, so they show as
/// skipped unless a GPU host runs them with `--include-ignored`.
#[macro_export]
macro_rules! on_every_device {
    ($($test:ident),* $(,)?) => { $($crate::on_devices!($test: cpu emu);)* };
}

/// As [`on_every_device`], for the devices that have memory of their own.
#[macro_export]
macro_rules! on_copying_devices {
    ($($test:ident),* $(,)?) => { $($crate::on_devices!($test: emu);)* };
}

/// One test on the GPU, and one on each of the named devices.
#[macro_export]
macro_rules! on_devices {
    ($test:ident: $($device:ident)*) => {
        mod $test {
            $(#[test]
            fn $device() {
                $crate::run_on(stringify!($device), super::$test);
            })*

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                $crate::run_on("cuda", super::$test);
            }
        }
    };
}

/// Runs a test on a handle of its own, so that other tests do not show in its statistics.
pub fn run_on(name: &str, test: fn()) {
    let device: Device = name.parse().unwrap_or_else(|error| panic!("{error}"));
    let device = device.with_memory_limit(usize::MAX);
    device.scope(test);
    assert_eq!(device.stats().bytes_in_use, 0, "the test leaked device memory");
}

/// The message of the panic that `work` must end in.
#[track_caller]
pub fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else { panic!("expected a panic") };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().expect("a message").to_string(),
    }
}

/// Asserts that `work` panics with a message that holds every part.
#[track_caller]
pub fn assert_panics<R>(parts: &[&str], work: impl FnOnce() -> R) {
    let message = panic_message(work);
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in the message: {message}");
    }
}

/// The bytes that `work` moves to and from the current device.
pub fn bytes_moved(work: impl FnOnce()) -> (u64, u64) {
    let before = Device::current().stats();
    work();
    let after = Device::current().stats();
    (after.bytes_to_device - before.bytes_to_device, after.bytes_to_host - before.bytes_to_host)
}
