//! How a launch is shown to whoever watches.

use super::{Launch, Native};
use crate::error::Result;

pub(crate) trait WatchLaunches {
    /// What the watcher keeps with each loop.
    type Derived: Default;

    /// Performs the launch, and whatever else it needs to.
    ///
    /// # Safety
    /// As for [`Request::run`](super::Request::run).
    #[track_caller]
    unsafe fn launch(launch: &Launch, native: Native) -> Result<()>;
}
