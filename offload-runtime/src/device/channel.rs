//! How a kernel reports back: its reductions' results and its first fault.
//!
//! Kernels write both straight into host memory, so a launch needs no copy to learn them. A launch
//! that waits has a channel to itself; for `nowait` launches, see [`deferred`](super::deferred).

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Address, Device};
use crate::error::{Error, Result};
use crate::ir::{FaultRecord, Location, Mailbox, Site};

/// Device memory starts with the fault's claim, and then the counters, each on a line of its own.
const LINE_BYTES: usize = 64;
/// Host memory starts with the fault's record.
const REPORTED_OFFSET: usize = size_of::<FaultRecord>();
const RESULT_OFFSET: usize = (REPORTED_OFFSET + size_of::<u64>()).next_multiple_of(LINE_BYTES);
/// After this long, the driver's later answer no longer matters.
const WATCH: Duration = Duration::from_millis(1);
/// A launch that has not reported by now may still be in the driver's hands.
const FLUSH_AFTER: Duration = Duration::from_micros(20);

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
        panic!("{self}")
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\n  at {}, on {}", self.message, self.at, self.device)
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

/// The channels of one device that no launch is using.
#[derive(Default)]
pub struct Channels(Mutex<Vec<Channel>>);

impl Channel {
    /// The room that every channel has for partial results.
    pub const LEAST_PARTIAL_BYTES: usize = 1 << 16;

    pub(super) fn new(
        device: Device,
        result_bytes: usize,
        partial_bytes: usize,
    ) -> Result<Channel> {
        let result_bytes = result_bytes.next_power_of_two().max(1 << 10);
        let partial_bytes = partial_bytes.next_power_of_two().max(Channel::LEAST_PARTIAL_BYTES);
        let (backend, bytes) = (device.backend(), 2 * LINE_BYTES + partial_bytes);
        let name = "the partial results of a reduction".into();
        let scratch = backend.allocate(bytes)?.ok_or(Error::OutOfMemory { name, bytes })?;
        // SAFETY: the allocation above is at least this long.
        unsafe { backend.zero(scratch, 2 * LINE_BYTES)? };
        let mailbox = backend.mailbox(RESULT_OFFSET + result_bytes)?;
        Ok(Channel { device, mailbox, result_bytes, scratch, partial_bytes })
    }

    #[inline]
    pub fn address(&self, of: Mailbox) -> Address {
        let (memory, offset) = match of {
            Mailbox::FaultClaimed => (self.scratch, 0),
            Mailbox::NextIteration => (self.scratch, LINE_BYTES),
            Mailbox::FinishedBlocks => (self.scratch, LINE_BYTES + size_of::<u64>()),
            Mailbox::Partials => (self.scratch, 2 * LINE_BYTES),
            Mailbox::Fault => (self.mailbox as Address, 0),
            Mailbox::Reported => (self.mailbox as Address, REPORTED_OFFSET),
            Mailbox::Results => (self.mailbox as Address, RESULT_OFFSET),
        };
        memory + offset as Address
    }

    /// Waits for the launch that uses this channel. One that `reports` a result does so last of all,
    /// which the host can see some microseconds before the driver would tell it.
    pub fn wait(&mut self, reports: bool) -> Result<()> {
        // SAFETY: the word is aligned, and within a mailbox that is never freed.
        let reported = unsafe { AtomicU64::from_ptr(self.mailbox.add(REPORTED_OFFSET).cast()) };
        let (start, mut is_flushed) = (Instant::now(), false);
        while reported.load(Acquire) == 0 {
            match reports.then(|| start.elapsed()).filter(|waited| *waited <= WATCH) {
                Some(waited) if waited > FLUSH_AFTER && !is_flushed => {
                    self.device.backend().flush();
                    is_flushed = true;
                }
                Some(_) => std::hint::spin_loop(),
                None => {
                    self.device.backend().wait()?;
                    break;
                }
            }
        }
        reported.store(0, Relaxed);
        Ok(())
    }

    pub fn result(&self) -> *const u8 {
        self.mailbox.wrapping_add(RESULT_OFFSET)
    }

    fn record(&self) -> FaultRecord {
        // SAFETY: the mailbox starts with a record, and any bits are a valid one.
        unsafe { self.mailbox.cast::<FaultRecord>().read_volatile() }
    }

    pub(super) fn has_fault(&self) -> bool {
        self.record().kernel != 0
    }

    /// The device must have finished the launches that use this channel.
    pub(super) fn fault(&self) -> Option<Fault> {
        let record = self.record();
        let kernel = record.kernel.checked_sub(1)?;
        let site = SITES.lock()[kernel as usize][record.site as usize].clone();
        Some(Fault { message: site.message(&record.values), at: site.at, device: self.device })
    }

    /// As [`fault`](Self::fault), and makes room for the next.
    pub fn take_fault(&mut self) -> Result<Option<Fault>> {
        let Some(fault) = self.fault() else { return Ok(None) };
        // SAFETY: the record and the claim belong to this channel, and no kernel is using it.
        unsafe {
            self.device.backend().zero(self.scratch, LINE_BYTES)?;
            self.mailbox.cast::<FaultRecord>().write_volatile(FaultRecord::default());
        }
        Ok(Some(fault))
    }
}

impl Device {
    pub(crate) fn with_channel<R>(
        self,
        result_bytes: usize,
        partial_bytes: usize,
        launch: impl FnOnce(&mut Channel) -> Result<R>,
    ) -> Result<R> {
        let idle = &self.0.channels.0;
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
}
