//! How a transfer is shown to whoever watches, with the user's line that caused it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Device;
use crate::error::Result;
use crate::ir::Location;

/// The watchers that may be on. It starts at one, until the settings are known to ask for none.
pub static WATCHERS: AtomicUsize = AtomicUsize::new(1);

/// All that a launch or a transfer pays while nothing watches.
#[inline(always)]
pub fn may_be_watched() -> bool {
    WATCHERS.load(Relaxed) != 0
}

thread_local! {
    static CAUSE: Cell<Option<Location>> = const { Cell::new(None) };
}

/// While it lives, and no outer one does, this thread's transfers are put down to one line.
pub struct Blame {
    is_outermost: bool,
}

#[inline]
pub fn blame(at: Location) -> Blame {
    let is_outermost = may_be_watched() && CAUSE.get().is_none();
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

pub trait WatchTransfers {
    /// Makes the transfer, by calling `copy`.
    fn transfer(transfer: Transfer, copy: impl FnOnce() -> Result<()>) -> Result<()>;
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
    if !may_be_watched() {
        return copy();
    }
    let transfer = Transfer { device, variable, to_device, bytes, cause: CAUSE.get() };
    <crate::Watcher as WatchTransfers>::transfer(transfer, copy)
}
