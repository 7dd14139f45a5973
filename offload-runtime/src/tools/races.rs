//! Tests the promises `independent` and `private`.

use std::sync::Arc;

use super::probe;
use super::report::{Findings, Report};
use super::session::Session;
use super::subject::Subject;
use crate::error::Result;
use crate::launch::Launch;

/// Runs `work`, and tests each `independent` and `private` clause of the loops that it runs on this
/// thread, as `OFFLOAD_CHECK=races` does. The answer does not depend on the schedule.
///
/// Such a loop first runs in a form that logs its accesses, which for the CPU needs the emulator or
/// a GPU.
#[track_caller]
pub fn check_races(work: impl FnOnce()) -> Report {
    let findings = Arc::new(Findings::default());
    Session::scope(|session| session.races = Some(findings.clone()), work);
    findings.report()
}

/// Leaves the variables as they were.
///
/// # Safety
/// As for [`Request::run`](crate::launch::Request::run).
pub unsafe fn check(launch: Launch, findings: &Findings) -> Result<()> {
    let kernel = &launch.prepared.kernel;
    if kernel.independent.is_empty()
        && kernel.privates.is_empty()
        && !probe::has_team_promises(kernel)
    {
        return Ok(());
    }
    // SAFETY: the captures are borrowed for this call, and the subject does not outlive it.
    let subject = unsafe { Subject::new(launch)? };
    findings.count_checked();
    let conflicts = probe::conflicts(&subject, launch.device)?;
    let early_reads = probe::early_reads(&subject, launch.device)?;
    let in_teams = probe::team_conflicts(&subject, launch.device)?;
    conflicts
        .into_iter()
        .chain(in_teams)
        .chain(early_reads)
        .for_each(|race| findings.add_race(race));
    findings.fail_if_asked();
    subject.rewind()
}
