//! One simulation, shared by several devices of this process.

use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;

use offload::Device;

use crate::transport::{Run, is_reproducible};
use crate::{Config, Error, Result, Results, simulate};

/// The devices and shares that MCX's `-G` and `-W` ask for.
///
/// `gpus` is a GPU's number from 1, or a mask such as `1101`. Asking for no more than the first
/// leaves the choice to `name`, or else to `OFFLOAD_DEVICE`; so does a `name` that is no GPU's.
/// Without a `workload` the shares are equal.
pub fn choose_devices(
    name: Option<&str>,
    gpus: &str,
    workload: &[f64],
) -> Result<Vec<(Device, f64)>> {
    let ordinals: Vec<usize> = if gpus.chars().all(|digit| matches!(digit, '0' | '1')) {
        gpus.match_indices('1').map(|(ordinal, _)| ordinal).collect()
    } else {
        let problem = format!("expected a number from 1, or a mask such as 1101, found {gpus:?}");
        let number = gpus.parse::<usize>().map_err(|_| Error::invalid("gpuid", problem))?;
        number.checked_sub(1).into_iter().collect()
    };
    let devices = match (name, &ordinals[..]) {
        (None | Some("auto" | "cuda"), [(1..), ..] | [_, _, ..]) => {
            ordinals.into_iter().map(Device::cuda).collect::<std::result::Result<_, _>>()?
        }
        (Some(names), _) => {
            names.split(',').map(str::parse).collect::<std::result::Result<_, _>>()?
        }
        (None, _) => vec![Device::try_current()?],
    };
    let used = workload.iter().rposition(|&share| share != 0.0).map_or(0, |last| last + 1);
    if !workload.is_empty() && (workload.len() < devices.len() || used > devices.len()) {
        let problem = format!("has {} shares, for {} device(s)", workload.len(), devices.len());
        return Err(Error::invalid("workload", problem));
    }
    Ok(devices.into_iter().zip(workload.iter().copied().chain(std::iter::repeat(1.0))).collect())
}

/// As [`simulate`], with the photons divided among devices in proportion to their shares.
///
/// A [reproducible](Config::reproducible) run uses only the first, as its bits must not depend on
/// how the sums were divided.
pub fn simulate_on(
    config: &Config,
    devices: &[(Device, f64)],
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Results> {
    let total: f64 = devices.iter().map(|&(_, share)| share).sum();
    if !(total > 0.0 && total.is_finite()) || devices.iter().any(|&(_, share)| share < 0.0) {
        return Err(Error::invalid("workload", "shares must be 0 or more, and not all 0"));
    }
    if devices.len() == 1 || is_reproducible(config) {
        return simulate(config, devices[0].0, progress);
    }
    let photons = config.photon_count();
    let boundary = |device: usize| {
        let before: f64 = devices[..device].iter().map(|&(_, share)| share).sum();
        if before == total { photons } else { (photons as f64 * before / total) as u64 }
    };
    let (stop, (reports, heard)) = (&AtomicBool::new(false), mpsc::channel());
    let outcomes: Vec<Result<Run>> = std::thread::scope(|scope| {
        let start = |index: usize| {
            let (share, reports) = (boundary(index)..boundary(index + 1), reports.clone());
            let work = move || {
                let mut run = Run::new(config, devices[index].0, share.clone())?;
                run.advance_to(share.end, &mut |end| {
                    let _ = reports.send((index, end - share.start));
                    if stop.load(Relaxed) {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                })?;
                Ok(run)
            };
            scope.spawn(move || work().inspect_err(|_| stop.store(true, Relaxed)))
        };
        let workers: Vec<_> = (0..devices.len()).map(start).collect();
        drop(reports);
        let mut done = vec![0; devices.len()];
        for (index, count) in heard {
            done[index] = count;
            if !stop.load(Relaxed) && progress(done.iter().sum()).is_break() {
                stop.store(true, Relaxed);
            }
        }
        workers
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    let mut runs = Vec::new();
    // One device's failure interrupts the others, and is the error to report.
    for outcome in outcomes.into_iter().filter(|it| !matches!(it, Err(Error::Interrupted))) {
        runs.push(outcome?);
    }
    let whole = runs.into_iter().reduce(Run::joined).filter(|_| !stop.load(Relaxed));
    whole.ok_or(Error::Interrupted)?.finish()
}
