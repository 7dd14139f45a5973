//! Lanes: states of a reduction that consecutive iterations take in turn, so that a float sum vectorises.
//!
//! In a release build, lanes of `(sum, count)` lie as all the sums and then all the counts, so that a
//! vector loads neighbours. An iteration works on a copy of its lane, which goes back whatever it has
//! done: `if x > 0.0 { sum += x }` would otherwise store under a condition.

use std::mem::MaybeUninit;

/// Only this module reads them, as the words of a lane may lie apart.
pub type Lanes<S> = [MaybeUninit<S>];

type Room = MaybeUninit<[u128; 4]>;

const fn is_copied<S>() -> bool {
    let fits = size_of::<S>() <= size_of::<Room>() && align_of::<S>() <= align_of::<Room>();
    fits && !cfg!(debug_assertions)
}

/// Copies each word of a state. On each side, a state's first word is that of `lane`, and its next
/// lies a word for each of the `lanes` further on.
///
/// # Safety
/// Each side has that lane, and they do not overlap.
#[inline(always)]
unsafe fn copy<S>(from: (*const Lanes<S>, usize), to: (*mut Lanes<S>, usize)) {
    macro_rules! by {
        ($word:ty) => {
            for word in 0..size_of::<S>() / size_of::<$word>() {
                let source = from.0.cast::<MaybeUninit<$word>>();
                let target = to.0.cast::<MaybeUninit<$word>>();
                // SAFETY: a state is aligned for its words, and the lanes have as many of each.
                unsafe {
                    let value = source.add(word * from.0.len() + from.1).read();
                    target.add(word * to.0.len() + to.1).write(value);
                }
            }
        };
    }
    match align_of::<S>() {
        8 if const { is_copied::<S>() } => by!(u64),
        4 if const { is_copied::<S>() } => by!(u32),
        // SAFETY: each side has its lane, whose bytes lie together.
        _ => unsafe {
            to.0.cast::<S>().add(to.1).copy_from_nonoverlapping(from.0.cast::<S>().add(from.1), 1);
        },
    }
}

/// # Safety
/// The lane exists and holds a state, which is not taken again.
#[inline(always)]
unsafe fn take<S>(lanes: &Lanes<S>, lane: usize) -> S {
    let mut state = MaybeUninit::uninit();
    // SAFETY: the lane exists, and its words make up a state.
    unsafe {
        copy((lanes, lane), (std::slice::from_mut(&mut state), 0));
        state.assume_init()
    }
}

/// # Safety
/// The lane exists.
#[inline(always)]
unsafe fn put<S>(lanes: &mut Lanes<S>, lane: usize, state: S) {
    // SAFETY: the lane exists, and the state is this function's own.
    unsafe { copy((&[MaybeUninit::new(state)], 0), (lanes, lane)) }
}

#[inline(always)]
pub fn fill<S>(lanes: &mut Lanes<S>, start: impl Fn() -> S) {
    for lane in 0..lanes.len() {
        // SAFETY: it is one of the lanes.
        unsafe { put(lanes, lane, start()) }
    }
}

/// A state as the only lane, whose words lie together.
///
/// # Safety
/// The lane is only used for turns, which leave a state in it.
#[inline(always)]
pub unsafe fn only<S>(state: &mut S) -> &mut Lanes<S> {
    // SAFETY: the layouts are the same, and the state stays whole.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(state).cast(), 1) }
}

/// Merges the upper half into the lower, until one lane is left.
///
/// # Safety
/// The lanes are filled, a power of two in number, and not used again.
#[inline(always)]
pub unsafe fn merged<S>(lanes: &mut Lanes<S>, merge: impl Fn(&mut S, S)) -> S {
    let mut half = lanes.len() / 2;
    while half > 0 {
        for lane in 0..half {
            // SAFETY: both lanes hold states, and the upper half is not used again.
            unsafe {
                let (later, mut turn) = (take(lanes, half + lane), Turn::of(Some(lane)));
                merge(turn.begin(lanes), later);
                turn.end(lanes);
            }
        }
        half /= 2;
    }
    // SAFETY: the first lane is the one that no merge has consumed.
    unsafe { take(lanes, 0) }
}

/// One iteration's use of a lane.
pub struct Turn {
    room: Room,
    /// `None` for a state that all iterations use.
    lane: Option<usize>,
}

impl Turn {
    #[inline(always)]
    pub fn of(lane: Option<usize>) -> Turn {
        Turn { room: Room::uninit(), lane }
    }

    /// # Safety
    /// The lane exists and holds a state, and [`end`](Self::end) comes before its next use. A state
    /// that all iterations use needs no `end`.
    #[inline(always)]
    pub unsafe fn begin<'s, S>(&'s mut self, lanes: &'s mut Lanes<S>) -> &'s mut S {
        // SAFETY: the lane holds a state, and the room fits one that is copied.
        unsafe {
            match self.lane {
                Some(lane) if const { is_copied::<S>() } => {
                    (*self.room.as_mut_ptr().cast::<MaybeUninit<S>>()).write(take(lanes, lane))
                }
                Some(lane) => &mut *lanes.as_mut_ptr().add(lane).cast(),
                None => &mut *lanes.as_mut_ptr().cast(),
            }
        }
    }

    /// # Safety
    /// The turn was begun with these lanes.
    #[inline(always)]
    pub unsafe fn end<S>(&self, lanes: &mut Lanes<S>) {
        if const { is_copied::<S>() }
            && let Some(lane) = self.lane
        {
            // SAFETY: `begin` has moved the lane's state to the room.
            unsafe { put(lanes, lane, self.room.as_ptr().cast::<S>().read()) }
        }
    }
}
