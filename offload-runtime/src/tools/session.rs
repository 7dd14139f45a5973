//! Which tools are on, for the process and for each thread.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::diff::Comparison;
use super::environment;
use super::nvtx::Nvtx;
use super::profile::Profile;
use super::report::Findings;
use super::saved::Recording;
use super::trace::Timeline;
use crate::device::watch::{WATCHERS, may_be_watched};
use crate::error::Result;

#[derive(Clone, Default)]
pub struct Session {
    pub comparison: Option<Arc<Comparison>>,
    pub recording: Option<Arc<Recording>>,
    pub races: Option<Arc<Findings>>,
    pub profile: Option<Arc<Mutex<Profile>>>,
    pub timeline: Option<Arc<Timeline>>,
    pub nvtx: Option<Arc<Nvtx>>,
}

pub static CONFIGURED: LazyLock<Result<Session>> = LazyLock::new(|| {
    let session = environment::session()?;
    if session.is_idle() {
        WATCHERS.fetch_sub(1, Relaxed);
    }
    Ok(session)
});

thread_local! {
    /// It is empty whenever no `scope` is running, so it needs no destructor, and therefore also
    /// serves the destructors of other thread-locals.
    static SCOPED: ManuallyDrop<RefCell<Option<Session>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

impl Session {
    pub fn current() -> Result<Session> {
        let scoped = SCOPED.with(|scoped| scoped.borrow().clone());
        scoped.map_or_else(|| CONFIGURED.clone(), Ok)
    }

    pub fn is_idle(&self) -> bool {
        self.comparison.is_none()
            && self.recording.is_none()
            && self.races.is_none()
            && !self.is_timing()
            && self.nvtx.is_none()
    }

    pub fn is_timing(&self) -> bool {
        self.profile.is_some() || self.timeline.is_some()
    }

    /// Runs `work` with one more tool on this thread.
    #[track_caller]
    pub fn scope(add: impl FnOnce(&mut Session), work: impl FnOnce()) {
        struct Restore(Option<Session>);
        impl Drop for Restore {
            fn drop(&mut self) {
                SCOPED.with(|scoped| scoped.replace(self.0.take()));
                WATCHERS.fetch_sub(1, Relaxed);
            }
        }
        let mut session = crate::error::or_panic(Session::current());
        add(&mut session);
        WATCHERS.fetch_add(1, Relaxed);
        let _restore = Restore(SCOPED.with(|scoped| scoped.replace(Some(session))));
        work();
    }
}

/// Runs loops that are not the program's own, so that no tool compares or records them.
pub fn only_timed(work: impl FnOnce()) {
    if !may_be_watched() {
        return work();
    }
    let hide = |all: &mut Session| (all.comparison, all.recording, all.races) = (None, None, None);
    Session::scope(hide, work);
}
