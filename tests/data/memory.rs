//! Running out of device memory, and choosing devices.

use offload::Error;
use offload::prelude::*;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

use crate::{add, sum};

on_copying_devices!(
    the_third_buffer_does_not_fit,
    a_fallible_region_reports_at_its_start,
    a_failure_keeps_data_that_is_only_on_the_device,
);
on_every_device!(statistics_count_launches);

#[derive(Offload)]
struct Three {
    plain: Vec<u32>,
    resident: Array<u32>,
    sums: Tally<u32>,
    found: Append<u32>,
    large: Vec<u32>,
}

#[offload]
fn touch_all(three: &mut Three) -> Result<(), Error> {
    #[offload(map(tofrom: three), fallible)]
    for i in 0..10 {
        three.plain[i] += 1;
        three.resident[i] += 1;
        three.sums.add(i, 1);
        three.found.push(1);
        three.large[i] += 1;
    }
    Ok(())
}

fn the_third_buffer_does_not_fit() {
    let small = Device::current().with_memory_limit(100_000);
    let mut three = Three {
        plain: vec![1; 10],
        resident: vec![2; 10].into(),
        sums: Tally::zeros(10),
        found: Append::with_capacity(10),
        large: vec![3; 100_000],
    };
    let error = small.scope(|| touch_all(&mut three)).unwrap_err();
    assert!(
        matches!(&error, Error::OutOfMemory { name, bytes: 400_000, .. } if name == "three.large"),
        "{error}"
    );
    assert_eq!(small.stats().bytes_in_use, 0);
    assert_eq!((three.plain[0], three.resident[0], three.large[0]), (1, 2, 3));
    assert_panics(&["`cells` needs 400000 bytes"], || small.scope(|| sum(vec![0; 100_000].view())));
    three.large.truncate(10);
    small.scope(|| touch_all(&mut three)).unwrap();
    assert_eq!((three.resident[0], three.sums.to_vec()[0], three.found.len()), (3, 1, 10));
}

#[offload]
fn in_a_region(device: Device, small: &mut [i32], large: &mut [i32]) -> Result<(), Error> {
    #[offload(data, map(tofrom: small, large), device(device), fallible)]
    {
        #[offload(map(tofrom: small, large))]
        for i in 0..small.len() {
            (small[i], large[i]) = (1, 2);
        }
    }
    Ok(())
}

fn a_fallible_region_reports_at_its_start() {
    let (device, mut small, mut large) =
        (Device::current().with_memory_limit(100), [0; 5], [0; 50]);
    let error = in_a_region(device, &mut small, &mut large).unwrap_err();
    assert!(error.to_string().contains("`large` needs 200 bytes"), "{error}");
    assert_eq!(device.stats().bytes_in_use, 0);
    in_a_region(device, &mut small, &mut large[..5]).unwrap();
    assert_eq!((small[4], large[4], device.stats().launches), (1, 2, 1));
}

fn a_failure_keeps_data_that_is_only_on_the_device() {
    let small = Device::current().with_memory_limit(60);
    small.scope(|| {
        let mut cells = Array::zeros(10);
        add(cells.view_mut(), 1);
        assert_panics(&["out of device memory"], || cells.clone());
        cells.release_device(small);
        assert_eq!((small.stats().bytes_in_use, sum(cells.view())), (0, 10));
    });
}

fn statistics_count_launches() {
    (0..3).for_each(|_| add([0; 2].view_mut(), 1));
    let stats = Device::current().stats();
    let bytes = if Device::current().is_cpu() { 0 } else { 24 };
    assert_eq!((stats.launches, stats.bytes_to_device, stats.bytes_to_host), (3, bytes, bytes));
}

#[test]
fn the_environment_limits_emu() {
    if std::env::var_os("OFFLOAD_EMU_MEMORY").is_some() {
        let emu = Device::emu().unwrap();
        assert_eq!(emu.scope(|| sum([1; 25].view())), 25);
        return assert_panics(&["needs 104 bytes"], || emu.scope(|| sum([1; 26].view())));
    }
    let with_limit = |limit| {
        let mut this_test = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            this_test.arg("the_environment_limits_emu").env("OFFLOAD_EMU_MEMORY", limit).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(with_limit("100").contains("1 passed"));
    assert!(with_limit("lots").contains("OFFLOAD_EMU_MEMORY is `lots`"));
}
