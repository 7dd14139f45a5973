//! Which side holds the current contents of a buffer.
//!
//! The host copy goes stale only through exclusive access to the buffer, so no reference into it
//! exists when a later reader brings it up to date. The CPU has a copy "on paper", with no memory,
//! so that `present` behaves there as it would on a GPU.
//!
//! The unsafe methods need `cells` to be the host memory of the buffer that this tracks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::marshal::{Cells, Segment};
use crate::device::{Allocation, Device, Launcher};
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
    /// The thread whose `nowait` loop made it, and may have panicked.
    pending: Option<Launcher>,
}

const STALE: u8 = 0;
const READABLE: u8 = 1;
/// Current on the host alone, so writing needs no bookkeeping.
const EXCLUSIVE: u8 = 2;

pub struct Residency {
    /// A summary of the state, for host indexing to test without the lock.
    host: AtomicU8,
    /// Host code may hold a `&Atomic` into the buffer, and so write it at any time.
    exposed: AtomicBool,
    state: Mutex<State>,
}

// The state is consistent whenever a panic can leave a method.
impl std::panic::RefUnwindSafe for Residency {}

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

    #[track_caller]
    unsafe fn fetch(&mut self, cells: Cells) -> Result<()> {
        if self.host_current {
            return Ok(());
        }
        match self.blank {
            // SAFETY: nothing refers to stale host memory.
            Some(Blank::Zeros) => unsafe { cells.zero() },
            Some(Blank::Unspecified) => {
                self.blank = None;
                self.replicas
                    .iter_mut()
                    .for_each(|replica| replica.current &= replica.memory.is_none());
            }
            None => {
                let memory = self.current_memory().next().expect("some side is current");
                memory.device.settle_after(self.pending.as_ref())?;
                // SAFETY: as above.
                unsafe { cells.download(memory, 0)? };
            }
        }
        self.host_current = true;
        Ok(())
    }
}

impl Residency {
    /// On the host, unless it is blank.
    pub fn new(blank: Option<Blank>) -> Residency {
        let state = State { host_current: blank.is_none(), blank, ..State::default() };
        Residency {
            host: AtomicU8::new(if blank.is_none() { EXCLUSIVE } else { STALE }),
            exposed: AtomicBool::new(false),
            state: state.into(),
        }
    }

    /// In this memory alone.
    pub fn held_by(memory: Allocation) -> Residency {
        let (device, memory) = (memory.device, Some(Arc::new(memory)));
        let replicas = vec![Replica { device, memory, current: true, doubtful: false }];
        let state = State { replicas, ..State::default() }.into();
        Residency { host: AtomicU8::new(STALE), exposed: AtomicBool::new(false), state }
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

    fn publish(&self, state: MutexGuard<State>) {
        let alone = state.blank.is_none() && state.replicas.iter().all(|replica| !replica.current);
        let summary = match state.host_current {
            true if alone => EXCLUSIVE,
            true => READABLE,
            false => STALE,
        };
        self.host.store(summary, Ordering::Release);
    }

    #[inline]
    pub fn host_is_current(&self) -> bool {
        self.host.load(Ordering::Acquire) != STALE
    }

    #[inline]
    pub fn host_is_exclusive(&self) -> bool {
        self.host.load(Ordering::Acquire) == EXCLUSIVE
    }

    #[track_caller]
    pub unsafe fn fetch(&self, cells: Cells) -> Result<()> {
        if !self.host_is_current() {
            let mut state = self.state.lock();
            // SAFETY: as the caller promises.
            unsafe { state.fetch(cells)? };
            self.publish(state);
        }
        Ok(())
    }

    /// Makes the buffer current on a device, and returns its memory there, which the CPU lacks, and
    /// whether that is new.
    #[track_caller]
    pub unsafe fn send(
        &self,
        cells: Cells,
        device: Device,
        need: Need,
        name: &str,
    ) -> Result<(Option<Arc<Allocation>>, bool)> {
        let mut state = self.state.lock();
        if need != Need::Read {
            self.exposed.store(false, Ordering::Release);
        }
        if state.replica(device).current {
            if state.pending.as_ref().is_some_and(|writer| !writer.is_current()) {
                device.settle_after(state.pending.take().as_ref())?;
            }
            return Ok((state.replica(device).memory.clone(), false));
        }
        let old = state.replica(device).memory.take();
        let mut memory = old.filter(|memory| memory.bytes == cells.device_bytes());
        let is_new = memory.is_none();
        // SAFETY: as the caller promises.
        unsafe {
            if device.is_cpu() {
                state.fetch(cells)?;
            } else {
                if is_new {
                    memory = Some(Arc::new(Allocation::new(device, cells.device_bytes(), name)?));
                }
                // It stays if the copy fails, as foreign memory cannot be replaced.
                state.replica(device).memory = memory.clone();
                let memory = memory.as_ref().expect("just set");
                match state.blank {
                    _ if need == Need::Overwrite => {}
                    Some(_) => memory.zero()?,
                    None => state.fetch(cells).and_then(|()| cells.upload(memory, 0))?,
                }
            }
        }
        let doubtful = state.host_current && self.exposed.load(Ordering::Acquire);
        let current = !doubtful && (need != Need::Overwrite || device.is_cpu());
        *state.replica(device) = Replica { device, memory: memory.clone(), current, doubtful };
        self.publish(state);
        Ok((memory, is_new))
    }

    /// Records that the host, or a loop on a device, has written the buffer.
    pub fn wrote(&self, writer: Option<Device>, at: Location) {
        let mut state = self.state.lock();
        state.host_current = writer.is_none_or(|device| device.is_cpu());
        for replica in &mut state.replicas {
            (replica.current, replica.doubtful) = (Some(replica.device) == writer, false);
        }
        if writer.is_some() {
            self.exposed.store(false, Ordering::Release);
        }
        (state.blank, state.written, state.pending) = (None, Some((writer, at)), None);
        self.publish(state);
    }

    /// The last write was by a `nowait` loop of this thread.
    pub fn wrote_without_waiting(&self) {
        self.state.lock().pending = Some(Launcher::current());
    }

    /// Waits for the last write, and panics if that did.
    #[track_caller]
    pub fn settle(&self, device: Device) -> Result<()> {
        device.settle_after(self.state.lock().pending.as_ref())
    }

    /// Gives back a device's memory, if the contents do not depend on it.
    pub fn release(&self, device: Device) {
        let mut state = self.state.lock();
        if state.host_current || state.blank.is_some() || !state.replica(device).current {
            state.replicas.retain(|replica| replica.device != device);
        }
        self.publish(state);
    }

    pub fn memory_on(&self, device: Device) -> Option<Arc<Allocation>> {
        self.state.lock().replica(device).memory.clone()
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
        let state = self.state.lock();
        state
            .current_memory()
            .next()
            .filter(|_| !state.host_current && state.blank.is_none())
            .cloned()
    }

    /// A device where the buffer is current, the host perhaps as well.
    pub fn on_device(&self) -> Option<Device> {
        let state = self.state.lock();
        state.replicas.iter().find(|replica| replica.current).map(|replica| replica.device)
    }

    pub fn is_zeros(&self) -> bool {
        self.state.lock().blank == Some(Blank::Zeros)
    }

    /// Writes `values` from element `start` on, to every side that is current.
    #[track_caller]
    pub unsafe fn patch(&self, cells: Cells, start: usize, values: Segment) -> Result<()> {
        let mut state = self.state.lock();
        let (shape, new) = (cells.shape, Cells { segments: &[values], ..cells });
        // SAFETY: the caller has exclusive access, and has checked the range.
        unsafe {
            if state.blank.is_some() && state.current_memory().next().is_none() {
                state.fetch(cells)?;
            }
            state.blank = None;
            state
                .current_memory()
                .try_for_each(|memory| new.upload(memory, start * shape.ty.size))?;
            if state.host_current {
                let target = cells.segments[0].part(shape, start..start + values.len);
                target.data.copy_from_nonoverlapping(values.data, values.len * shape.host_size);
            }
        }
        self.publish(state);
        Ok(())
    }
}
