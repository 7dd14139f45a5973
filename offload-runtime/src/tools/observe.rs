//! Where the tools meet a launch and a transfer.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::races;
use super::session::Session;
use super::subject::{Derived, without_present};
use crate::device::watch::{Transfer, WatchTransfers, blame};
use crate::error::Result;
use crate::launch::{Checked, Launch, Native, WatchLaunches};

thread_local! {
    /// The time that this thread has spent in transfers.
    static COPYING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub struct Tools;

impl WatchTransfers for Tools {
    fn transfer(transfer: Transfer, copy: impl FnOnce() -> Result<()>) -> Result<()> {
        let session = Session::current()?;
        let Transfer { device, variable, to_device, .. } = transfer;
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
}

impl WatchLaunches for Tools {
    type Derived = Derived;

    #[cold]
    unsafe fn launch(launch: &Launch, native: Native) -> Result<()> {
        let session = Session::current()?;
        // SAFETY: the captures are borrowed for this call. The tools' launches differ from this one
        // only in their device, or in a kernel that touches no more of the captures.
        unsafe {
            if session.is_idle() {
                return launch.perform(native);
            }
            let _blame = blame(launch.prepared.kernel.at);
            let run = |launch: &Launch| measured(&session, launch, native);
            let Session { comparison, recording, races, .. } = &session;
            let (mut launch, compares) = (*launch, comparison.is_some() || recording.is_some());
            // A tool that runs the loop again would take an earlier loop's panic for this one's.
            if (compares || races.is_some()) && launch.device.has_deferred_fault()? {
                return run(&launch);
            }
            // The tools' own copies would break `present`, so it is checked before they make any.
            if (compares || races.is_some()) && !launch.prepared.kernel.present.is_empty() {
                launch.bring_to_device(false)?;
                launch = Launch::new(Checked { prepared: without_present(&launch), ..*launch });
            }
            if let Some(findings) = races {
                races::check(launch, findings)?;
            }
            match comparison {
                Some(comparison) => comparison.run(launch, &run)?,
                None => run(&launch)?,
            }
            if compares && launch.device.has_deferred_fault()? {
                return Ok(());
            }
            if let Some(recording) = recording {
                recording.add(launch)?;
            }
            if compares {
                // A later loop may count on this one's having left its data there.
                launch.bring_to_device(true)?;
            }
            Ok(())
        }
    }
}

/// # Safety
/// As for [`Request::run`](crate::launch::Request::run).
unsafe fn measured(session: &Session, launch: &Launch, native: Native) -> Result<()> {
    let (at, device) = (launch.prepared.kernel.at, launch.device);
    let label = || format!("{}:{} on {device}", at.file, at.line);
    let _range = session.nvtx.as_ref().map(|nvtx| nvtx.range(label()));
    // SAFETY: the launch's captures are borrowed for this call, and `native` is its body.
    unsafe {
        if !session.is_timing() {
            return launch.perform(native);
        }
        // This compiles the kernel, so the launch that is timed finds it ready.
        let (before, compiled) = (Instant::now(), device.stats().compile_time);
        let dispatch = (!device.is_cpu()).then(|| launch.dispatch()).transpose()?;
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
            profile.lock().add_launch(launch, dispatch.as_ref(), time, compiling);
        }
        Ok(())
    }
}
