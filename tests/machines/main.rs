//! Machines that differ from the one at hand, played by stand-ins for the driver and NVRTC.
//!
//! A test has two halves. It starts itself again on a [`stand_in::Machine`], and there it is a
//! program that uses the GPU.

#![cfg(target_os = "linux")]

mod contexts;
mod installations;
mod memory;
mod stand_in;

use offload::prelude::*;

#[offload]
fn raise(mut cells: ViewMut<u32>) -> Result<(), offload::Error> {
    #[offload(map(tofrom: cells), nowait, fallible)]
    for i in 0..cells.len() {
        cells[i] += 1;
    }
    Ok(())
}

/// What the device holds. The host's copy is declared stale, so it is fetched.
fn on_device(cells: &mut Array<u32>) -> Vec<u32> {
    // SAFETY: the address is not used.
    unsafe { cells.view_mut().device_ptr_mut(Device::current()) }.unwrap();
    cells.to_vec()
}
