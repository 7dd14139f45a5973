//! A residency together with its cells, which is what it takes to move them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::MutexGuard;

use super::{Blank, Need, Replica, Residency, State};
use crate::data::marshal::{Cells, Segment};
use crate::data::shape::Shape;
use crate::device::{Allocation, Device};
use crate::error::Result;
use crate::ir::Location;

/// A buffer that knows where it is current. Making one is `unsafe`, so that using one is not.
#[derive(Clone, Copy)]
pub struct Tracked<'a> {
    residency: &'a Residency,
    cell: &'static Shape,
    host: Host<'a>,
}

#[derive(Clone, Copy)]
enum Host<'a> {
    Whole(Segment),
    /// Small rows that travel as one.
    Packed(&'a [Segment]),
}

impl std::ops::Deref for Tracked<'_> {
    type Target = Residency;

    #[inline]
    fn deref(&self) -> &Residency {
        self.residency
    }
}

/// What [`Tracked::send`] leaves on a device.
pub struct Sent {
    /// The CPU has none.
    pub memory: Option<Arc<Allocation>>,
    /// It has just been allocated.
    pub is_new: bool,
}

impl<'a> Tracked<'a> {
    /// # Safety
    /// `whole` is all the host memory that the residency tracks, is made of `cell`s, and lasts for
    /// `'a`. Nothing refers into it while the residency has the host stale.
    #[inline]
    pub unsafe fn new(residency: &'a Residency, cell: &'static Shape, whole: Segment) -> Self {
        Tracked { residency, cell, host: Host::Whole(whole) }
    }

    /// # Safety
    /// As for [`new`](Self::new), of all the segments together.
    pub unsafe fn packed(residency: &'a Residency, cells: Cells<'a>) -> Self {
        Tracked { residency, cell: cells.shape, host: Host::Packed(cells.segments) }
    }

    #[inline]
    pub fn residency(&self) -> &'a Residency {
        self.residency
    }

    #[inline]
    pub fn cells(&self) -> Cells<'_> {
        let segments = match &self.host {
            Host::Whole(whole) => std::slice::from_ref(whole),
            Host::Packed(rows) => rows,
        };
        Cells { shape: self.cell, segments }
    }

    /// Makes the buffer current on the host.
    #[track_caller]
    pub fn fetch(&self) -> Result<()> {
        if !self.host_is_current() {
            let mut state = self.state.lock();
            self.fetch_locked(&mut state)?;
            self.publish(state);
        }
        Ok(())
    }

    /// As [`fetch`](Self::fetch), but leaves a `nowait` loop's panic for later.
    pub fn fetch_unchecked(&self) -> Result<()> {
        let mut state = self.state.lock();
        self.download(&mut state)?;
        self.publish(state);
        Ok(())
    }

    /// Makes the host's copy the only current one, as it must be before the host writes it.
    #[track_caller]
    pub fn give_to_host(&self, at: Location) -> Result<()> {
        self.fetch()?;
        self.wrote(None, at);
        Ok(())
    }

    #[track_caller]
    fn fetch_locked(&self, state: &mut State) -> Result<()> {
        if let Some(device) = state.away().map(|memory| memory.device) {
            state.unchecked.before_download_from(device)?;
        }
        self.download(state)
    }

    fn download(&self, state: &mut State) -> Result<()> {
        if state.host_current {
            return Ok(());
        }
        match state.blank {
            // SAFETY: the cells are valid memory, and nothing refers to them while they are stale.
            Some(Blank::Zeros) => unsafe { self.cells().zero() },
            Some(Blank::Unspecified) => {
                state.blank = None;
                for replica in &mut state.replicas {
                    replica.current &= replica.memory.is_none();
                }
            }
            None => {
                let memory = state.current_memory().next().expect("some side is current");
                // SAFETY: nothing refers to the stale cells, and a current replica holds valid ones.
                unsafe { self.cells().download(memory, 0)? };
            }
        }
        state.host_current = true;
        Ok(())
    }

    /// Makes the buffer current on a device. `name` is the user's, for errors and the profile.
    #[inline]
    #[track_caller]
    pub fn send(&self, device: Device, need: Need, name: &str) -> Result<Sent> {
        let mut state = self.state.lock();
        state.unchecked.before_use_on(device)?;
        if need != Need::Read {
            self.exposed.store(false, Ordering::Release);
        }
        match state.replicas.iter().find(|replica| replica.device == device && replica.current) {
            Some(replica) => Ok(Sent { memory: replica.memory.clone(), is_new: false }),
            None => self.send_stale(state, device, need, name),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn send_stale(
        &self,
        mut state: MutexGuard<State>,
        device: Device,
        need: Need,
        name: &str,
    ) -> Result<Sent> {
        let bytes = self.cells().device_bytes();
        let mut memory = state.replica(device).memory.take().filter(|memory| memory.bytes == bytes);
        let is_new = memory.is_none();
        if device.is_cpu() {
            self.fetch_locked(&mut state)?;
        } else {
            let target =
                memory.map_or_else(|| Allocation::new(device, bytes, name).map(Arc::new), Ok)?;
            // It stays if the copy fails, as foreign memory cannot be replaced.
            state.replica(device).memory = Some(target.clone());
            match state.blank {
                _ if need == Need::Overwrite => {}
                Some(_) => target.zero()?,
                None => {
                    self.fetch_locked(&mut state)?;
                    // SAFETY: the cells have just been made current on the host. Unless they are
                    // exposed, which takes the lock that is held here, no thread can write them.
                    unsafe {
                        match self.exposed.load(Ordering::Acquire) {
                            true => self.cells().upload_shared(&target)?,
                            false => self.cells().upload(&target, 0)?,
                        }
                    }
                }
            }
            memory = Some(target);
        }
        let doubtful = state.host_current && self.exposed.load(Ordering::Acquire);
        let current = !doubtful && (need != Need::Overwrite || device.is_cpu());
        *state.replica(device) = Replica { device, memory: memory.clone(), current, doubtful };
        self.publish(state);
        Ok(Sent { memory, is_new })
    }

    /// Writes `values` from element `start` on, to every side that is current.
    ///
    /// # Safety
    /// The buffer is one segment, in which the values fit, and that part is borrowed exclusively.
    /// The values are valid cells.
    #[track_caller]
    pub unsafe fn patch(&self, start: usize, values: Segment) -> Result<()> {
        let (mut state, cell) = (self.state.lock(), self.cell);
        if state.blank.is_some() && state.current_memory().next().is_none() {
            self.fetch_locked(&mut state)?;
        }
        state.blank = None;
        state.rises.clear();
        let new = Cells { shape: cell, segments: &[values] };
        for memory in state.current_memory() {
            // SAFETY: the values are valid cells, and `upload` checks the device's range.
            unsafe { new.upload(memory, start * cell.ty.size)? };
        }
        if state.host_current {
            let target = self.cells().segments[0].part(cell, start..start + values.len).data;
            // SAFETY: the target lies in the buffer and is borrowed exclusively, so the two are apart.
            unsafe { target.copy_from_nonoverlapping(values.data, values.len * cell.host_size) };
        }
        self.publish(state);
        Ok(())
    }
}
