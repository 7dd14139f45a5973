//! The simulator as a workload.

use std::ops::ControlFlow;

use offload::Device;
use umcx_sim::input::Document;

use crate::{Measured, time};

/// Runs cube60, and returns the share of the light that it absorbs.
pub fn absorbed(photons: usize, device: Device) -> f64 {
    let config = Document::benchmark("cube60").and_then(|settings| settings.to_config(drop));
    let mut config = config.expect("it is built in");
    config.photons = photons as u64;
    let results = umcx_sim::simulate(&config, device, |_| ControlFlow::Continue(()));
    results.expect("the device works").absorbed
}

pub fn cube60(photons: usize) -> Measured {
    let mut check = 0.0;
    let seconds = time(|| check = absorbed(photons, Device::current()));
    Measured { seconds, check }
}
