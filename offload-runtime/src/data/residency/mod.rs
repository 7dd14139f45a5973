//! Which side holds the current contents of a buffer.
//!
//! The host copy goes stale only through exclusive access to the buffer, so no reference into it
//! exists when a later reader brings it up to date. `README.md` beside this file has the design.

mod rises;
mod tracked;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use parking_lot::{Mutex, MutexGuard};
pub use rises::Rise;
pub use tracked::{Sent, Tracked};

use super::images::SentImages;
use crate::device::{Allocation, Device, Unchecked};
use crate::error::Result;
use crate::ir::Location;

/// Contents that no side holds yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Blank {
    Zeros,
    /// `map(alloc: ..)`: zeros on a device, and on the host whatever it held.
    Unspecified,
}

/// What a device is about to do with a buffer. All but `Read` need it borrowed exclusively.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Read,
    Change,
    /// It needs only the memory, which becomes current when every cell has been written.
    Overwrite,
}

struct Replica {
    device: Device,
    memory: Option<Arc<Allocation>>,
    current: bool,
    /// It was sent while the host could still reach its `Atomic`s, so it may be current or not.
    doubtful: bool,
}

#[derive(Default)]
struct State {
    host_current: bool,
    blank: Option<Blank>,
    replicas: Vec<Replica>,
    /// The last write: who made it, and where.
    written: Option<(Option<Device>, Location)>,
    unchecked: Unchecked,
    /// What launches have checked of the present contents.
    rises: Vec<Rise>,
}

const STALE: u8 = 0;
const READABLE: u8 = 1;
/// Current on the host alone, so writing needs no bookkeeping.
const EXCLUSIVE: u8 = 2;

pub struct Residency {
    /// A summary of the state, for host indexing to test without the lock.
    host: AtomicU8,
    /// Whether that is `STALE`. It is stored only when it changes, so a launch can read it plainly.
    is_stale: AtomicBool,
    /// Host code may hold a `&Atomic` into the buffer, and so write it at any time.
    exposed: AtomicBool,
    state: Mutex<State>,
    /// What loops on this buffer have sent beside it.
    pub images: SentImages,
}

// The state is consistent whenever a panic can leave a method.
impl std::panic::RefUnwindSafe for Residency {}

#[cold]
#[track_caller]
fn refuse_in_hook() -> ! {
    panic!(
        "a panic's hook cannot fetch an `Array` within a loop; catch the panic, and read it then"
    )
}

impl State {
    fn replica(&mut self, device: Device) -> &mut Replica {
        let index = self.replicas.iter().position(|replica| replica.device == device);
        let index = index.unwrap_or_else(|| {
            self.replicas.push(Replica { device, memory: None, current: false, doubtful: false });
            self.replicas.len() - 1
        });
        &mut self.replicas[index]
    }

    fn current_memory(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        self.replicas.iter().filter(|replica| replica.current).filter_map(|r| r.memory.as_ref())
    }

    fn away(&self) -> Option<&Arc<Allocation>> {
        self.current_memory().next().filter(|_| !self.host_current && self.blank.is_none())
    }
}

impl Residency {
    /// On the host, unless it is blank.
    pub fn new(blank: Option<Blank>) -> Residency {
        let state = State { host_current: blank.is_none(), blank, ..State::default() };
        Residency {
            host: AtomicU8::new(if blank.is_none() { EXCLUSIVE } else { STALE }),
            is_stale: AtomicBool::new(blank.is_some()),
            exposed: AtomicBool::new(false),
            state: state.into(),
            images: SentImages::default(),
        }
    }

    /// In this memory alone.
    pub fn held_by(memory: Allocation) -> Residency {
        let (device, memory) = (memory.device, Some(Arc::new(memory)));
        let replicas = vec![Replica { device, memory, current: true, doubtful: false }];
        let state = State { replicas, ..State::default() }.into();
        Residency {
            host: AtomicU8::new(STALE),
            is_stale: true.into(),
            state,
            ..Residency::new(None)
        }
    }

    /// No copy that is sent from now on is trusted, until a device has the buffer exclusively.
    #[inline]
    pub fn expose(&self) {
        if !self.exposed.load(Ordering::Acquire) {
            let _no_send_is_under_way = self.state.lock();
            self.exposed.store(true, Ordering::Release);
        }
    }

    /// `map(alloc: ..)`: contents that are on the host need not go to a device.
    pub fn discard(&self) {
        let mut state = self.state.lock();
        if state.host_current && state.blank.is_none() && state.current_memory().next().is_none() {
            (state.host_current, state.blank) = (false, Some(Blank::Unspecified));
        }
        self.publish(state);
    }

    fn publish(&self, mut state: MutexGuard<State>) {
        let alone = state.blank.is_none() && state.replicas.iter().all(|replica| !replica.current);
        let summary = match state.host_current {
            true if alone => EXCLUSIVE,
            true => READABLE,
            false => STALE,
        };
        if summary == EXCLUSIVE || state.blank.is_some() {
            state.rises.clear();
        }
        if self.is_stale.load(Ordering::Relaxed) != (summary == STALE) {
            self.is_stale.store(summary == STALE, Ordering::Relaxed);
        }
        self.host.store(summary, Ordering::Release);
    }

    /// For a loop whose launch has made the buffer current. An atomic load would keep the optimiser
    /// from moving any other load across it.
    ///
    /// # Safety
    /// No other thread is fetching the buffer.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn assert_current(&self) {
        // SAFETY: only a fetch stores it while the buffer is borrowed shared.
        if unsafe { self.is_stale.as_ptr().read() } {
            refuse_in_hook();
        }
    }

    /// An acquiring load. LLVM takes an atomic one to change all memory, even a task's own copy of a
    /// header, whose mark could then never rule this load out. It knows that assembly cannot reach that copy.
    #[inline(always)]
    fn summary(&self) -> u8 {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        {
            let summary: u32;
            // SAFETY: on x86-64 this is what an acquiring load compiles to, and it too orders other accesses.
            unsafe {
                std::arch::asm!(
                    "movzx {:e}, byte ptr [{}]",
                    lateout(reg) summary,
                    in(reg) self.host.as_ptr(),
                    options(nostack, preserves_flags),
                )
            };
            summary as u8
        }
        #[cfg(not(all(target_arch = "x86_64", not(miri))))]
        self.host.load(Ordering::Acquire)
    }

    #[inline]
    pub fn host_is_current(&self) -> bool {
        self.summary() != STALE
    }

    #[inline]
    pub fn host_is_exclusive(&self) -> bool {
        self.summary() == EXCLUSIVE
    }

    /// Records that the host, or a loop on a device, has written the buffer.
    pub fn wrote(&self, writer: Option<Device>, at: Location) {
        self.record_write(self.state.lock(), writer, at);
    }

    /// As [`wrote`](Self::wrote), by work of this thread that a `nowait` loop's fault may spoil.
    pub fn wrote_unchecked(&self, device: Device, at: Location) {
        let mut state = self.state.lock();
        state.unchecked.mark(device);
        self.record_write(state, Some(device), at);
    }

    fn record_write(&self, mut state: MutexGuard<State>, writer: Option<Device>, at: Location) {
        state.host_current = writer.is_none_or(|device| device.is_cpu());
        for replica in &mut state.replicas {
            (replica.current, replica.doubtful) = (Some(replica.device) == writer, false);
        }
        if writer.is_some() {
            self.exposed.store(false, Ordering::Release);
        }
        (state.blank, state.written) = (None, Some((writer, at)));
        state.rises.clear();
        self.publish(state);
    }

    /// Waits for a device, and panics if the `nowait` loop that wrote the buffer did.
    #[track_caller]
    pub fn check_before_download_from(&self, device: Device) -> Result<()> {
        self.state.lock().unchecked.before_download_from(device)
    }

    /// Whether a `nowait` loop's fault may have spoilt the contents.
    pub fn is_unchecked(&self) -> bool {
        self.state.lock().unchecked.is_marked()
    }

    /// Takes over the duty to raise a `nowait` loop's panic.
    pub fn take_unchecked(&self) -> Unchecked {
        std::mem::take(&mut self.state.lock().unchecked)
    }

    /// Gives back a device's memory, if the contents do not depend on it.
    pub fn release(&self, device: Device) {
        self.images.release(device);
        let mut state = self.state.lock();
        if state.host_current || state.blank.is_some() || !state.replica(device).current {
            state.replicas.retain(|replica| replica.device != device);
        }
        self.publish(state);
    }

    pub fn is_current_on(&self, device: Device) -> bool {
        self.state.lock().replica(device).current
    }

    /// Why a loop on this device would have to move the buffer, if it would.
    pub fn why_stale(&self, device: Device) -> Option<String> {
        let mut state = self.state.lock();
        let &mut Replica { current, doubtful, .. } = state.replica(device);
        if state.blank.is_some() || current || doubtful {
            return None;
        }
        Some(match state.written {
            Some((None, at)) => format!("the host wrote it at {at}"),
            Some((Some(other), at)) => format!("the loop at {at} wrote it on {other}"),
            None => "it has not been sent there yet".into(),
        })
    }

    /// The device that alone holds the contents, and its memory there.
    pub fn away(&self) -> Option<Arc<Allocation>> {
        self.state.lock().away().cloned()
    }

    /// A device where the buffer is current, the host perhaps as well.
    pub fn on_device(&self) -> Option<Device> {
        let state = self.state.lock();
        state.replicas.iter().find(|replica| replica.current).map(|replica| replica.device)
    }

    pub fn is_zeros(&self) -> bool {
        self.state.lock().blank == Some(Blank::Zeros)
    }
}
