//! How a kernel reports back: its reductions' results and its first fault.
//!
//! Kernels write both straight into host memory, so a launch needs no copy to learn them. A launch
//! that waits has a channel to itself; the `nowait` launches of one thread share one, so that a
//! panic surfaces where its data is needed and not in some unrelated thread.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Address, Device};
use crate::error::{Error, Result};
use crate::ir::{Location, Site};

/// `Fault` in the prelude.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Record {
    kernel: u64,
    site: u64,
    values: [u64; Site::MAX_VALUES],
}

/// The size of `Control` in the prelude, and of the slot before it that holds the fault's claim.
const CONTROL_BYTES: usize = 64;
/// Of `reported` and `result` in the prelude's `Mailbox`.
const REPORTED_OFFSET: usize = 48;
const RESULT_OFFSET: usize = 64;
/// After this long, the driver's later answer no longer matters.
const WATCH: Duration = Duration::from_millis(1);

static SITES: Mutex<Vec<Arc<[Site]>>> = Mutex::new(Vec::new());

/// Returns the number by which a kernel names itself in a fault. It is never 0.
pub fn register_sites(sites: &[Site]) -> u64 {
    let mut kernels = SITES.lock();
    kernels.push(sites.into());
    kernels.len() as u64
}

/// A panic of device code.
pub struct Fault {
    pub message: String,
    pub at: Location,
    device: Device,
}

impl Fault {
    #[track_caller]
    pub fn raise(self) -> ! {
        panic!("{}\n  at {}, on {}", self.message, self.at, self.device)
    }
}

pub struct Channel {
    device: Device,
    mailbox: *mut u8,
    result_bytes: usize,
    scratch: Address,
    partial_bytes: usize,
}

// SAFETY: the mailbox is plain memory that this channel alone points to on the host.
unsafe impl Send for Channel {}

#[derive(Default)]
pub struct Channels {
    idle: Mutex<Vec<Channel>>,
    deferred: Mutex<Vec<(Launcher, Channel)>>,
}

thread_local! {
    /// Whether this thread's `nowait` loops have written a collector.
    static COLLECTS: Arc<AtomicBool> = Arc::default();
}

/// A thread that starts `nowait` loops.
#[derive(Clone)]
pub struct Launcher(Weak<AtomicBool>);

impl Launcher {
    pub fn current() -> Launcher {
        Launcher(COLLECTS.try_with(Arc::downgrade).unwrap_or_default())
    }

    /// Collectors do not record their writers, so whoever reads one answers for this thread's faults.
    pub fn writes_collector() {
        Launcher::current().0.upgrade().inspect(|collects| collects.store(true, Relaxed));
    }

    pub fn is_current(&self) -> bool {
        self.0.ptr_eq(&Launcher::current().0)
    }

    fn has_ended(&self) -> bool {
        self.0.strong_count() == 0
    }
}

impl Channel {
    fn new(device: Device, result_bytes: usize, partial_bytes: usize) -> Result<Channel> {
        let result_bytes = result_bytes.next_power_of_two().max(1 << 10);
        let partial_bytes = partial_bytes.next_power_of_two().max(1 << 16);
        let (backend, bytes) = (device.backend(), 2 * CONTROL_BYTES + partial_bytes);
        let name = "the partial results of a reduction".into();
        let scratch = backend.allocate(bytes)?.ok_or(Error::OutOfMemory { name, bytes })?;
        // SAFETY: just allocated.
        unsafe { backend.zero(scratch, 2 * CONTROL_BYTES)? };
        let mailbox = backend.mailbox(RESULT_OFFSET + result_bytes)?;
        Ok(Channel { device, mailbox, result_bytes, scratch, partial_bytes })
    }

    /// `control`, `fault_claimed` and `mailbox` of `Launch` in the prelude.
    pub fn addresses(&self) -> [u64; 3] {
        [self.scratch + CONTROL_BYTES as u64, self.scratch, self.mailbox as u64]
    }

    /// Waits for the launch that uses this channel. One that `reports` a result does so last of all,
    /// which the host can see some microseconds before the driver would tell it.
    pub fn wait(&mut self, reports: bool) -> Result<()> {
        // SAFETY: the word is aligned, and within a mailbox that is never freed.
        let reported = unsafe { AtomicU64::from_ptr(self.mailbox.add(REPORTED_OFFSET).cast()) };
        let start = Instant::now();
        while reported.load(Acquire) == 0 {
            if !reports || start.elapsed() > WATCH {
                self.device.backend().wait()?;
                break;
            }
            std::hint::spin_loop();
        }
        reported.store(0, Relaxed);
        Ok(())
    }

    pub fn result(&self) -> *const u8 {
        self.mailbox.wrapping_add(RESULT_OFFSET)
    }

    fn record(&self) -> Record {
        // SAFETY: the mailbox starts with a record, and any bits are a valid one.
        unsafe { self.mailbox.cast::<Record>().read_volatile() }
    }

    /// The device must have finished the launches that use this channel.
    pub fn take_fault(&mut self) -> Result<Option<Fault>> {
        let record = self.record();
        if record.kernel == 0 {
            return Ok(None);
        }
        // SAFETY: both belong to this channel, and no kernel is using it.
        unsafe {
            self.mailbox.cast::<Record>().write_volatile(Record::default());
            self.device.backend().zero(self.scratch, CONTROL_BYTES)?;
        }
        let site = SITES.lock()[record.kernel as usize - 1][record.site as usize].clone();
        Ok(Some(Fault { message: site.message(&record.values), at: site.at, device: self.device }))
    }
}

impl Device {
    pub(crate) fn with_channel<R>(
        self,
        result_bytes: usize,
        partial_bytes: usize,
        launch: impl FnOnce(&mut Channel) -> Result<R>,
    ) -> Result<R> {
        let idle = &self.0.channels.idle;
        let fits = |c: &Channel| c.result_bytes >= result_bytes && c.partial_bytes >= partial_bytes;
        let reused = {
            let mut idle = idle.lock();
            idle.iter().rposition(fits).map(|index| idle.swap_remove(index))
        };
        let mut channel =
            reused.map_or_else(|| Channel::new(self, result_bytes, partial_bytes), Ok)?;
        let result = launch(&mut channel)?;
        idle.lock().push(channel);
        Ok(result)
    }

    pub(crate) fn with_deferred_channel(
        self,
        launch: impl FnOnce(&Channel) -> Result<()>,
    ) -> Result<()> {
        let mut deferred = self.0.channels.deferred.lock();
        if let Some((_, own)) = deferred.iter().find(|(launcher, _)| launcher.is_current()) {
            return launch(own);
        }
        self.backend().wait()?;
        let spare = deferred.iter().position(|(old, c)| old.has_ended() && c.record().kernel == 0);
        let channel = match spare {
            Some(index) => deferred.swap_remove(index).1,
            None => Channel::new(self, 0, 0)?,
        };
        let launched = launch(&channel);
        deferred.push((Launcher::current(), channel));
        launched
    }

    /// The fault of a finished `nowait` loop of this thread, if there is one.
    pub(crate) fn deferred_fault(self) -> Result<Option<Fault>> {
        self.fault_of(Launcher::is_current)
    }

    fn fault_of(self, counts: impl Fn(&Launcher) -> bool) -> Result<Option<Fault>> {
        let mut deferred = self.0.channels.deferred.lock();
        let faulted = deferred.iter_mut().find(|(by, c)| c.record().kernel != 0 && counts(by));
        let Some((_, channel)) = faulted else { return Ok(None) };
        // Its thread may have queued more since the caller's wait.
        self.backend().wait()?;
        channel.take_fault()
    }

    /// Waits for the device, and panics if a `nowait` loop did that no other thread will answer for.
    #[track_caller]
    pub(crate) fn settle(self) -> Result<()> {
        self.settle_with(|other| other.0.upgrade().is_none_or(|collects| collects.load(Relaxed)))
    }

    /// Waits for the device, and panics if a `nowait` loop of this thread or of `writer` did.
    #[track_caller]
    pub(crate) fn settle_after(self, writer: Option<&Launcher>) -> Result<()> {
        self.settle_with(|other| writer.is_some_and(|writer| writer.0.ptr_eq(&other.0)))
    }

    #[track_caller]
    fn settle_with(self, also: impl Fn(&Launcher) -> bool) -> Result<()> {
        if self.is_cpu() {
            return Ok(());
        }
        self.backend().wait()?;
        match self.fault_of(|launcher| launcher.is_current() || also(launcher))? {
            Some(fault) if !std::thread::panicking() => fault.raise(),
            _ => Ok(()),
        }
    }
}
