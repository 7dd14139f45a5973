//! Where the tools meet a launch and a transfer.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::races;
use super::session::{Session, may_be_on};
use super::subject::without_present;
use crate::analysis::Verdict;
use crate::device::Device;
use crate::error::Result;
use crate::ir::Location;
use crate::launch::{Launch, Native};

thread_local! {
    /// The user's line that transfers are put down to.
    static CAUSE: Cell<Option<Location>> = const { Cell::new(None) };
    /// The time that this thread has spent in transfers.
    static COPYING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// While it lives, and no outer one does, this thread's transfers are put down to one line.
pub struct Blame {
    is_outermost: bool,
}

#[inline]
pub fn blame(at: Location) -> Blame {
    let is_outermost = may_be_on() && CAUSE.get().is_none();
    if is_outermost {
        CAUSE.set(Some(at));
    }
    Blame { is_outermost }
}

impl Drop for Blame {
    #[inline]
    fn drop(&mut self) {
        if self.is_outermost {
            CAUSE.set(None);
        }
    }
}

/// One copy between the host and a device.
pub struct Transfer<'a> {
    pub device: Device,
    pub variable: &'a str,
    pub to_device: bool,
    pub bytes: usize,
    pub cause: Option<Location>,
}

/// Makes a transfer, by calling `copy`.
#[inline]
pub fn transfer(
    device: Device,
    variable: &str,
    to_device: bool,
    bytes: usize,
    copy: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if !may_be_on() {
        return copy();
    }
    let session = Session::current()?;
    let transfer = Transfer { device, variable, to_device, bytes, cause: CAUSE.get() };
    let label = || format!("{variable} {} {device}", if to_device { "to" } else { "from" });
    let _range = session.nvtx.as_ref().map(|nvtx| nvtx.range(label()));
    let start = Instant::now();
    copy()?;
    let time = start.elapsed();
    COPYING.set(COPYING.get() + time);
    if let Some(profile) = &session.profile {
        profile.lock().add_transfer(&transfer, time);
    }
    if let Some(timeline) = &session.timeline {
        timeline.add("transfer", label(), start, Some(&transfer));
    }
    Ok(())
}

/// Runs a loop under whichever tools are on.
///
/// # Safety
/// As for [`Request::run`](crate::launch::Request::run).
#[cold]
#[track_caller]
pub unsafe fn launch(launch: &Launch, native: Native) -> Result<()> {
    let session = Session::current()?;
    // SAFETY: as the caller promises. The tools derive their launches from this one.
    unsafe {
        if session.is_idle() {
            return launch.perform(native);
        }
        let _blame = blame(launch.prepared.kernel.at);
        let run = |launch: &Launch| measured(&session, launch, native);
        let Session { comparison, recording, races, .. } = &session;
        let (mut launch, compares) = (*launch, comparison.is_some() || recording.is_some());
        // The tools' own copies would break `present`, so it is checked before they make any.
        if (compares || races.is_some()) && !launch.prepared.kernel.present.is_empty() {
            launch.bring_to_device()?;
            launch.prepared = without_present(&launch);
        }
        if let Some(findings) = races {
            races::check(launch, findings)?;
        }
        match comparison {
            Some(comparison) => comparison.run(launch, &run)?,
            None => run(&launch)?,
        }
        if let Some(recording) = recording {
            recording.add(launch)?;
        }
        if compares {
            // A later loop may count on this one's having left its data there.
            Launch { verdict: &Verdict::default(), ..launch }.bring_to_device()?;
        }
        Ok(())
    }
}

unsafe fn measured(session: &Session, launch: &Launch, native: Native) -> Result<()> {
    let (at, device) = (launch.prepared.kernel.at, launch.device);
    let label = || format!("{}:{} on {device}", at.file, at.line);
    let _range = session.nvtx.as_ref().map(|nvtx| nvtx.range(label()));
    // SAFETY: as the caller of `launch` promises.
    unsafe {
        if !session.is_timing() {
            return launch.perform(native);
        }
        // This compiles the kernel, so the launch that is timed finds it ready.
        let (before, compiled) = (Instant::now(), device.stats().compile_time);
        let grid = launch.device_grid()?;
        let compiling = device.stats().compile_time - compiled;
        if let Some(timeline) = session.timeline.as_ref().filter(|_| !compiling.is_zero()) {
            timeline.add("compile", format!("compile {}", label()), before, None);
        }
        let (start, copied) = (Instant::now(), COPYING.get());
        launch.perform(native)?;
        if !device.is_cpu() {
            device.backend().wait()?;
        }
        let time = start.elapsed().saturating_sub(COPYING.get() - copied);
        if let Some(timeline) = &session.timeline {
            timeline.add("loop", label(), start, None);
        }
        if let Some(profile) = &session.profile {
            profile.lock().add_launch(launch, grid.as_ref(), time, compiling);
        }
        Ok(())
    }
}
