//! Copies, pools and scratch.

use offload::prelude::*;

use crate::stand_in::{Machine, calls, is_inside};
use crate::{on_device, raise};

#[test]
fn the_source_of_an_upload_may_change_at_once() {
    if !is_inside() {
        for settings in ["", "STAND_IN_POOLS=0", "STAND_IN_cuMemHostAlloc=2"] {
            Machine::usual().run(
                "memory::the_source_of_an_upload_may_change_at_once",
                settings,
                &[],
            );
        }
        return;
    }
    let device = Device::current();
    // Many small ones, enough to refill their buffers several times, and each larger kind.
    let writes = |(len, count): (usize, usize)| {
        let (mut cells, mut source) = (Array::from(vec![0; len * count]), vec![0; len]);
        cells.update_device();
        for round in 0..count {
            source.fill(round as u32 + 1);
            cells.write(round * len, &source);
        }
        source.fill(0);
        let expected = Vec::from_iter((1..=count as u32).map(|value| vec![value; len])).concat();
        assert!(on_device(&mut cells) == expected, "{count} of {len}");
    };
    std::thread::scope(|scope| {
        for sizes in [(1, 100), (1001, 2000), (1 << 16, 20), ((1 << 16) + 1, 2), ((4 << 20) + 5, 2)]
        {
            scope.spawn(move || device.scope(|| writes(sizes)));
        }
    });
}

#[test]
fn memory_comes_from_a_pool_if_there_can_be_one() {
    if !is_inside() {
        for (settings, source) in [
            ("", "the pool"),
            ("STAND_IN_POOLS=0", "the driver"),
            ("STAND_IN_cuMemPoolCreate=2", "the driver"),
            ("STAND_IN_cuMemAllocFromPoolAsync=2", "the driver"),
        ] {
            let settings = format!("STAND_IN_MEMORY=1000000 {settings}");
            Machine::usual().run(
                "memory::memory_comes_from_a_pool_if_there_can_be_one",
                &settings,
                &[source],
            );
        }
        return;
    }
    // Each fits only once the memory of the one before has been given back.
    for len in [150_000, 160_000, 170_000] {
        let mut cells = Array::from(vec![3; len]);
        raise(cells.view_mut()).unwrap();
    }
    let too_large = raise(vec![0; 300_000].view_mut());
    assert!(matches!(too_large, Err(offload::Error::OutOfMemory { .. })), "{too_large:?}");
    assert_eq!(on_device(&mut Array::from(vec![1, 2])), [1, 2]);
    println!("from {}", if calls("cuMemAlloc_v2") == 0 { "the pool" } else { "the driver" });
}

#[offload]
#[test]
fn scratch_fits_a_small_gpu() {
    if !is_inside() {
        Machine::usual().run("memory::scratch_fits_a_small_gpu", "STAND_IN_MEMORY=100000000", &[]);
        return;
    }
    // The data takes two thirds of the memory.
    let (mut scratch, mut out) = (vec![0u32; 10_000], vec![0; 1 << 24]);
    #[offload(private(scratch), map(tofrom: out))]
    for i in 0..out.len() {
        scratch[i % 10_000] = 1;
        out[i] = scratch[i % 10_000];
    }
    assert_eq!(calls("cuLaunchKernel"), 1);
}
