//! An ordinary mistake elsewhere leaves an impl of another crate's marked trait without an error.

use offload::prelude::*;

#[derive(Offload)]
struct Timer(u32);

#[offload]
impl offload_tests::callbacks::Countdown for Timer {
    fn rest(&self) -> u32 {
        self.0
    }
}

#[offload]
fn seconds(timer: &Timer) -> f32 {
    timer.0 // error
}

fn main() {}
