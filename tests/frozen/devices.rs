//! `Device`, `Stats` and `Error`.

use std::collections::HashSet;
use std::time::Duration;

use offload::{Device, Error, Stats, offload};

use crate::panics;

on_every_device!(statistics_and_faults);

#[offload]
pub fn gather(to: &mut [f32], from: &[f32], index: usize) -> Result<(), Error> {
    #[offload(fallible)]
    for cell in to.iter_mut() {
        *cell += from[index];
    }
    Ok(())
}

fn statistics_and_faults() {
    let (device, mut cells) = (Device::try_current().unwrap(), [1.0; 100]);
    assert_eq!(device.stats(), Stats::default());
    gather(&mut cells, &[2.0], 0).unwrap();
    let Stats { launches, copies, bytes_to_device, bytes_to_host, bytes_in_use, compile_time, .. } =
        device.stats();
    let moved = if device.is_cpu() { [1, 0, 0, 0, 0] } else { [1, 3, 404, 400, 0] };
    assert_eq!([launches, copies, bytes_to_device, bytes_to_host, bytes_in_use], moved);
    let _: Duration = compile_time;
    assert_eq!(cells, [3.0; 100]);
    assert!(panics(|| gather(&mut cells, &[2.0], 1).unwrap()));
}

#[test]
fn devices_have_names() {
    let devices = [Device::cpu(), Device::emu().unwrap(), "cpu".parse().unwrap(), "emu".parse().unwrap()];
    assert_eq!(HashSet::from(devices).len(), 2);
    assert_eq!(format!("{} {:?}", devices[0], devices[1]), "cpu emu");
    assert_eq!(devices[1].scope(Device::current), devices[1]);
    let automatic: Device = "auto".parse().unwrap();
    for gpu in [Device::cuda(0), "cuda".parse(), "cuda:0".parse()] {
        assert_eq!(gpu.ok(), Some(automatic).filter(|device| !device.is_cpu()));
    }
}

#[test]
fn errors_can_be_taken_apart() {
    let text = |error: Error| match error.clone() {
        Error::UnknownDevice { name, .. } => format!("unknown {name}"),
        Error::Unavailable { reason, .. } => format!("unavailable {}", reason == error.to_string()),
        Error::OutOfMemory { name, bytes, .. } => format!("full {name} {bytes}"),
        Error::Device { message, .. } => message,
        _ => format!("{:?}", Box::<dyn std::error::Error + Send + Sync>::from(error)),
    };
    assert_eq!(text("gpu".parse::<Device>().unwrap_err()), "unknown gpu");
    assert_eq!(text(Device::cuda(999).unwrap_err()), "unavailable true");
    let small = Device::emu().unwrap().with_memory_limit(100);
    assert_eq!(text(small.scope(|| gather(&mut [0.0; 100], &[1.0], 0)).unwrap_err()), "full to 400");
}
