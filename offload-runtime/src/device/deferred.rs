//! The faults of `nowait` loops, which nobody is waiting to hear of.
//!
//! The `nowait` loops of one thread share a channel, where their first fault stays until it is
//! raised. What they write carries an [`Unchecked`], so the panic surfaces where the data is next
//! needed or dropped, and not in some unrelated thread. A fault that is still there at exit fails
//! the process.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Device;
use super::channel::{Channel, Fault};
use crate::error::{Result, or_panic};

/// The exit status of a Rust program that panics.
const PANIC_STATUS: c_int = 101;

/// A thread that starts `nowait` loops.
#[derive(Clone, Copy, PartialEq)]
struct Launcher(u64);

/// The launchers that have a channel, and whose threads have not ended.
static RUNNING: Mutex<Vec<Launcher>> = Mutex::new(Vec::new());

/// The devices that have run a `nowait` loop.
static DEVICES: Mutex<Vec<Device>> = Mutex::new(Vec::new());

struct Running(Launcher);

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.lock().retain(|other| *other != self.0);
    }
}

impl Launcher {
    /// The number has no destructor, so it also serves the destructors of other thread-locals.
    #[inline]
    fn current() -> Launcher {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
        if NUMBER.get() == 0 {
            NUMBER.set(NEXT.fetch_add(1, Relaxed));
        }
        Launcher(NUMBER.get())
    }

    /// Lists this thread as running, unless it is already in its destructors.
    fn enlist() {
        thread_local!(static LISTED: Running = {
            RUNNING.lock().push(Launcher::current());
            Running(Launcher::current())
        });
        let _is_ending = LISTED.try_with(|_| ());
    }

    fn has_ended(self) -> bool {
        !RUNNING.lock().contains(&self)
    }
}

/// The channels of one device's `nowait` loops.
#[derive(Default)]
pub struct Deferred(Mutex<Vec<(Launcher, Channel)>>);

/// Goes with data that a `nowait` loop may have written, until that loop is known to have ended
/// well. Dropping it waits for the loop, and panics if that did.
#[derive(Default)]
pub struct Unchecked(Option<(Device, Launcher)>);

impl Unchecked {
    /// A `nowait` loop of this thread writes the data. Call [`before_use_on`](Self::before_use_on)
    /// first, or another thread's mark is overwritten.
    #[inline]
    pub fn mark(&mut self, device: Device) {
        self.0 = Some((device, Launcher::current()));
    }

    pub fn is_marked(&self) -> bool {
        self.0.is_some()
    }

    /// Waits for the loop, and panics if it did.
    #[track_caller]
    pub fn check(&mut self) -> Result<()> {
        let Some((device, writer)) = self.0.take_if(|_| !std::thread::panicking()) else {
            return Ok(());
        };
        device.settle_with(|other| other == writer)
    }

    /// As [`check`](Self::check), and for this thread's other `nowait` loops on a device that the
    /// host is about to wait for anyway.
    #[track_caller]
    pub fn before_download_from(&mut self, device: Device) -> Result<()> {
        self.0.get_or_insert((device, Launcher::current()));
        self.check()
    }

    /// Work that goes to the same channel need not wait: its own results answer for the fault.
    #[inline]
    #[track_caller]
    pub fn before_use_on(&mut self, device: Device) -> Result<()> {
        match self.0 {
            Some(writer) if writer != (device, Launcher::current()) => self.check(),
            _ => Ok(()),
        }
    }
}

impl Drop for Unchecked {
    fn drop(&mut self) {
        or_panic(self.check());
    }
}

impl Device {
    pub(crate) fn with_deferred_channel(
        self,
        launch: impl FnOnce(&Channel) -> Result<()>,
    ) -> Result<()> {
        let (mut channels, this) = (self.0.deferred.0.lock(), Launcher::current());
        if let Some((_, own)) = channels.iter().find(|(launcher, _)| *launcher == this) {
            return launch(own);
        }
        self.backend().wait()?;
        let spare = channels.iter().position(|(old, left)| old.has_ended() && !left.has_fault());
        let is_first = channels.is_empty();
        let channel = match spare {
            Some(index) => channels.swap_remove(index).1,
            None => Channel::new(self, 0, 0)?,
        };
        if is_first {
            let mut devices = DEVICES.lock();
            if devices.is_empty() {
                crate::exit::at_exit(report_unraised);
            }
            devices.push(self);
        }
        Launcher::enlist();
        let launched = launch(&channel);
        channels.push((this, channel));
        launched
    }

    /// The fault of a finished `nowait` loop of this thread, if there is one.
    pub(crate) fn deferred_fault(self) -> Result<Option<Fault>> {
        self.take_fault_of(|launcher| launcher == Launcher::current())
    }

    /// Waits for the device, and tells whether a `nowait` loop of this thread has a panic to come.
    pub(crate) fn has_deferred_fault(self) -> Result<bool> {
        let is_own = |(launcher, _): &&(Launcher, Channel)| *launcher == Launcher::current();
        let channels = self.0.deferred.0.lock();
        let Some((_, own)) = channels.iter().find(is_own) else { return Ok(false) };
        self.backend().wait()?;
        Ok(own.has_fault())
    }

    fn take_fault_of(self, counts: impl Fn(Launcher) -> bool) -> Result<Option<Fault>> {
        let mut channels = self.0.deferred.0.lock();
        let faulted = channels.iter_mut().find(|(by, channel)| channel.has_fault() && counts(*by));
        let Some((_, channel)) = faulted else { return Ok(None) };
        // Its thread may have queued more since the caller's wait.
        self.backend().wait()?;
        channel.take_fault()
    }

    /// Waits for the device, and panics if a `nowait` loop did whose thread is this or has ended.
    #[track_caller]
    pub(crate) fn settle(self) -> Result<()> {
        self.settle_with(Launcher::has_ended)
    }

    /// Waits for the device, and panics if a `nowait` loop of this thread did.
    #[track_caller]
    pub(crate) fn settle_own(self) -> Result<()> {
        self.settle_with(|_| false)
    }

    #[track_caller]
    fn settle_with(self, also: impl Fn(Launcher) -> bool) -> Result<()> {
        if self.is_cpu() {
            return Ok(());
        }
        self.backend().wait()?;
        // A second panic would abort, so the fault stays where it is for later.
        if std::thread::panicking() {
            return Ok(());
        }
        match self.take_fault_of(|launcher| launcher == Launcher::current() || also(launcher))? {
            Some(fault) => fault.raise(),
            None => Ok(()),
        }
    }
}

fn report_unraised() -> Option<c_int> {
    let (devices, mut status) = (DEVICES.lock().clone(), None);
    for device in devices {
        let channels = device.0.deferred.0.lock();
        let failure = device.backend().wait().err().map(|error| error.to_string());
        let faults = channels.iter().filter_map(|(_, channel)| Some(channel.fault()?.to_string()));
        for message in faults.chain(failure) {
            eprintln!("offload: a `nowait` loop failed, and nothing waited for it:\n{message}");
            status = Some(PANIC_STATUS);
        }
    }
    status
}
