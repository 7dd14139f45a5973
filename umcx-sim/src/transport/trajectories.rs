//! The paths of the first photons.
//!
//! They are followed once more after the run, in batches that are sure to fit. So the paths are
//! whole and in order, whichever threads, devices or ranks the run had.

use std::ops::{ControlFlow, Range};

use offload::prelude::*;

use super::ledger::Ledger;
use crate::{Error, Result, Waypoint};

/// The waypoints that a batch has room for, unless it is of one photon.
const ROOM: usize = 1 << 20;

/// At most `most` waypoints of the first of `photons`, and whether they are all that there are.
/// `follow` runs the photon loop.
pub fn trace(
    photons: u64,
    most: usize,
    mut follow: impl FnMut(Range<u64>, &mut Ledger) -> Result<()>,
    mut may_go_on: impl FnMut() -> ControlFlow<()>,
) -> Result<(Vec<Waypoint>, bool)> {
    let (mut all, mut ledger) = (Vec::new(), Ledger::new(0, 1));
    let (mut next, mut size, mut room) = (0, 64, ROOM);
    while next < photons && all.len() <= most {
        let end = photons.min(next + size);
        ledger.waypoints = Append::with_capacity(room);
        follow(next..end, &mut ledger)?;
        let made = ledger.waypoints.len() + ledger.waypoints.dropped();
        size = ((end - next) * (ROOM / 2) as u64 / made.max(1) as u64).clamp(1, ROOM as u64);
        if made <= room {
            let mut waypoints = ledger.waypoints.to_vec();
            waypoints.sort_unstable_by_key(|waypoint| (waypoint.photon, waypoint.hops));
            all.extend(waypoints);
            (next, room) = (end, ROOM);
        } else if end - next == 1 {
            room = made;
        }
        if may_go_on().is_break() {
            return Err(Error::Interrupted);
        }
    }
    let is_whole = all.len() <= most;
    all.truncate(most);
    Ok((all, is_whole))
}
