//! Deep copies, data regions, `Array` and its views, and running out of memory.

mod arrays;
mod by_value;
mod destructors;
mod examples;
mod foreign;
mod inline;
mod lookups;
mod lost_faults;
mod memory;
mod model;
mod ndarrays;
mod nowait;
mod present;
mod reduced_cells;
mod region_hosts;
mod regions;
mod slices;
mod staying;
mod structs;
mod threads;

use offload::prelude::*;

/// Asserts what `work` sends to and fetches from the current device. The CPU moves nothing.
#[track_caller]
fn assert_moves(sent: usize, fetched: usize, work: impl FnOnce()) {
    let expected = if Device::current().is_cpu() { (0, 0) } else { (sent as u64, fetched as u64) };
    assert_eq!(offload_tests::bytes_moved(work), expected, "bytes sent and fetched");
}

/// Runs `work` on a thread of its own, with this one's device, and passes its panic on.
fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let device = Device::current();
    let joined = std::thread::scope(|threads| threads.spawn(|| device.scope(work)).join());
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[offload]
fn add(mut cells: ViewMut<i32>, amount: i32) {
    #[offload(map(tofrom: cells))]
    for i in 0..cells.len() {
        cells[i] += amount;
    }
}

#[offload]
fn sum(cells: View<i32>) -> i32 {
    let mut sum = 0;
    #[offload(reduction(+: sum))]
    for i in 0..cells.len() {
        sum += cells[i];
    }
    sum
}
