//! Which side holds the current contents of a buffer.
//!
//! The host copy goes stale only through exclusive access to the buffer, so no reference into it
//! exists when a later reader brings it up to date. The CPU has a copy "on paper", with no memory,
//! so that `present` behaves there as it would on a GPU.
//!
//! The unsafe methods need `cells` to be the host memory of the buffer that this tracks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::marshal::{Cells, Segment};
use crate::device::{Address, Allocation, Device};
use crate::error::Result;
use crate::ir::Location;

/// Contents that no side holds yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Blank {
    Zeros,
    /// `map(alloc: ..)`: zeros on a device, and on the host whatever it held.
    Unspecified,
}

struct Replica {
    device: Device,
    memory: Option<Arc<Allocation>>,
    current: bool,
}

#[derive(Default)]
struct State {
    host_current: bool,
    blank: Option<Blank>,
    replicas: Vec<Replica>,
    /// The last write: who made it, and where.
    written: Option<(Option<Device>, Location)>,
}

const STALE: u8 = 0;
const READABLE: u8 = 1;
/// Current on the host alone, so writing needs no bookkeeping.
const EXCLUSIVE: u8 = 2;

pub struct Residency {
    /// A summary of the state, for host indexing to test without the lock.
    host: AtomicU8,
    state: Mutex<State>,
}

// The state is consistent whenever a panic can leave a method.
impl std::panic::RefUnwindSafe for Residency {}

impl State {
    fn replica(&mut self, device: Device) -> &mut Replica {
        let index = self.replicas.iter().position(|replica| replica.device == device);
        let index = index.unwrap_or_else(|| {
            self.replicas.push(Replica { device, memory: None, current: false });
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
                memory.device.settle()?;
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
            state: state.into(),
        }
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

    /// Makes the buffer current on a device, and returns its address there and whether that memory
    /// is new. A loop that `overwrites` every cell needs only the memory, which becomes current when the loop has run.
    #[track_caller]
    pub unsafe fn send(
        &self,
        cells: Cells,
        device: Device,
        overwrites: bool,
        name: &str,
    ) -> Result<(Address, bool)> {
        let mut state = self.state.lock();
        let Replica { memory, current, .. } = state.replica(device);
        if *current {
            return Ok((memory.as_ref().map_or(0, |memory| memory.address), false));
        }
        let mut memory = memory.take().filter(|memory| memory.bytes == cells.device_bytes());
        let is_new = memory.is_none();
        // SAFETY: as the caller promises.
        unsafe {
            if device.is_cpu() {
                state.fetch(cells)?;
            } else {
                if memory.is_none() {
                    memory = Some(Arc::new(Allocation::new(device, cells.device_bytes(), name)?));
                }
                let memory = memory.as_ref().expect("just set");
                match state.blank {
                    _ if overwrites => {}
                    Some(_) => memory.zero()?,
                    None => state.fetch(cells).and_then(|()| cells.upload(memory, 0))?,
                }
            }
        }
        let address = memory.as_ref().map_or(0, |memory| memory.address);
        *state.replica(device) =
            Replica { device, memory, current: !overwrites || device.is_cpu() };
        self.publish(state);
        Ok((address, is_new))
    }

    /// Records that the host, or a loop on a device, has written the buffer.
    pub fn wrote(&self, writer: Option<Device>, at: Location) {
        let mut state = self.state.lock();
        state.host_current = writer.is_none_or(|device| device.is_cpu());
        state
            .replicas
            .iter_mut()
            .for_each(|replica| replica.current = Some(replica.device) == writer);
        (state.blank, state.written) = (None, Some((writer, at)));
        self.publish(state);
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
        if state.blank.is_some() || state.replica(device).current {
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
