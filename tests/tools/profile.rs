use offload::prelude::*;
use offload::tools::{dump, profile, trace};
use offload_tests::{on_copying_devices, on_every_device};

use crate::only;
use crate::races::scatter;

on_every_device!(loops_are_counted_and_explained, other_threads_are_left_alone);
on_copying_devices!(
    repeated_copies_get_a_hint,
    host_accesses_and_regions_are_blamed,
    a_trace_has_loops_and_transfers,
    dumped_source_leads_to_the_rust_line,
);

const DOUBLE_LINE: u32 = line!() + 3;
#[offload]
fn double(mut cells: ViewMut<f64>) {
    #[offload(map(tofrom: cells))]
    for i in 0..cells.len() {
        cells[i] *= 2.0;
    }
}

fn loops_are_counted_and_explained() {
    let profile = profile(|| {
        (0..3).for_each(|_| double([1.0].view_mut()));
        scatter(&[1, 0], &mut [0; 2]);
    });
    let [doubled, scattered] = &profile.loops[..] else { panic!("{profile}") };
    assert_eq!((doubled.file, doubled.line, doubled.launches), (file!(), DOUBLE_LINE, 3));
    assert_eq!((doubled.device, scattered.launches), (Device::current(), 1));
    assert_eq!(doubled.registers.is_some(), doubled.device.to_string().starts_with("cuda"));
    assert!(profile.to_string().contains("`out` are atomic because of `independent`"), "{profile}");
}

fn other_threads_are_left_alone() {
    let device = Device::current();
    let elsewhere = move || device.scope(|| double([1.0].view_mut()));
    assert!(profile(|| std::thread::spawn(elsewhere).join().unwrap()).loops.is_empty());
    assert_eq!(device.stats().launches, 1);
}

fn repeated_copies_get_a_hint() {
    let mut plain = vec![1.0; 1000];
    let copied = profile(|| (0..5).for_each(|_| double(plain.view_mut())));
    let row = only(&copied.transfers);
    assert_eq!((&*row.variable, row.cause), ("cells", Some((file!(), DOUBLE_LINE))));
    assert_eq!((row.copies_to_device, row.bytes_to_device, row.bytes_to_host), (5, 40_000, 40_000));
    assert!(only(&copied.hints()).contains("`Array`"));

    let mut resident = Array::from(plain);
    let kept = profile(|| (0..5).for_each(|_| double(resident.view_mut())));
    assert_eq!((only(&kept.transfers).bytes_to_device, kept.hints().len()), (8000, 0));
}

#[offload]
fn host_accesses_and_regions_are_blamed() {
    let (mut array, mut plain) = (Array::<f64>::zeros(10), vec![1.0; 3]);
    let line = line!();
    let profile = profile(|| {
        double(array.view_mut());
        assert_eq!(array[0], 0.0);
        #[offload(data, map(tofrom: plain))]
        {
            double(plain.view_mut());
        }
    });
    let fetches = profile.transfers.iter().filter(|row| row.copies_to_host > 0);
    let fetches = Vec::from_iter(fetches.map(|row| (row.cause, row.bytes_to_host)));
    assert_eq!(fetches, [(Some((file!(), line + 3)), 80), (Some((file!(), line + 4)), 24)]);
}

fn a_trace_has_loops_and_transfers() {
    let file = tempfile::NamedTempFile::new().unwrap();
    trace(&file, || double([1.0; 4].view_mut())).unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    assert!(text.starts_with("{\"traceEvents\":[\n{") && text.ends_with("}\n]}\n"), "{text}");
    for part in ["cells to ", "cells from ", "\"bytes\":32", &format!(":{DOUBLE_LINE} on ")] {
        assert!(text.contains(part), "{text}");
    }
    assert!(trace(file.path().join("below a file"), || unreachable!()).is_err());
}

fn dumped_source_leads_to_the_rust_line() {
    double([1.0].view_mut());
    let sources = dump(|| (0..2).for_each(|_| double([1.0].view_mut())));
    let directive = format!("#line {} \"{}\"", DOUBLE_LINE + 2, file!());
    assert!(only(&sources).contains(&directive), "{}", sources[0]);
}
