//! Passes over millions of detected photons, which the host's cores share in groups.
//!
//! The groups do not depend on the cores, and their results come in order. A single group starts no
//! thread.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const GROUP: usize = 1 << 14;

/// Threads for a pass over `count` items, if it needs them and they can be started.
///
/// They are not rayon's global pool, which another simulation may keep busy, and whose threads a
/// forked process, such as a worker of Python's `multiprocessing`, would wait for in vain.
fn pool(count: usize) -> Option<Arc<ThreadPool>> {
    static OF_PROCESS: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    if count <= GROUP {
        return None;
    }
    let process = std::process::id();
    let mut known = OF_PROCESS.lock().unwrap_or_else(PoisonError::into_inner);
    if known.as_ref().is_none_or(|(owner, _)| *owner != process) {
        let pool = Arc::new(ThreadPoolBuilder::new().build().ok()?);
        // Dropping the parent's pool would take locks that its threads may have held.
        std::mem::forget(known.replace((process, pool)));
    }
    known.as_ref().map(|(_, pool)| pool.clone())
}

/// What `pass` makes of each group of the indices below `count`.
pub fn groups<R: Send>(count: usize, pass: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
    groups_mut(&mut vec![(); count], |first, group| pass(first..first + group.len()))
}

/// What `pass` makes of each group of the `items`, and of the index of its first.
pub fn groups_mut<T: Send, R: Send>(
    items: &mut [T],
    pass: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let pass = |(index, group)| pass(index * GROUP, group);
    match pool(items.len()) {
        Some(pool) => pool.install(|| items.par_chunks_mut(GROUP).enumerate().map(pass).collect()),
        None => items.chunks_mut(GROUP).enumerate().map(pass).collect(),
    }
}

/// How many of the indices below `count` meet a `condition`.
pub fn count(count: usize, condition: impl Fn(usize) -> bool + Sync) -> usize {
    groups(count, |group| group.filter(|&index| condition(index)).count()).into_iter().sum()
}

/// Appends an `item` for each index below `count`.
pub fn extend<T: Send>(items: &mut Vec<T>, count: usize, item: impl Fn(usize) -> T + Sync) {
    match pool(count) {
        Some(pool) => pool.install(|| items.par_extend((0..count).into_par_iter().map(&item))),
        None => items.extend((0..count).map(item)),
    }
}

/// An `item` for each index below `count`.
pub fn collect<T: Send>(count: usize, item: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut items = Vec::new();
    extend(&mut items, count, item);
    items
}
