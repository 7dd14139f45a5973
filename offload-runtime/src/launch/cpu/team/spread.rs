//! Shares a team loop out among the cores that the outer loop leaves idle.

use std::mem::{ManuallyDrop, MaybeUninit};

use super::Values;
use super::iterations::{FIXED_LANES, Grouping, Iterations};
use super::{Mode, Reduction};
use crate::ir::TeamChunks;
use crate::launch::cpu::tasks::Threads;

/// A state of this size fits any worker's stack.
const MAX_STATE_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub struct Spread {
    seats: usize,
    /// They depend only on the loop and the number of cores, and so do the bits of a float sum.
    tasks: usize,
    grouping: Grouping,
    /// The length of a task, if `reproducible` fixes it.
    chunk: Option<usize>,
}

/// What the launch has proved that threads can share.
struct Proved<T>(T);

// SAFETY: lowering has seen that the loop reaches only numbers, atomics and pointers to those, and
// the proof that no two of its iterations meet in any of them.
unsafe impl<T> Sync for Proved<T> {}
// SAFETY: a state is plain data, which belongs to no thread.
unsafe impl<T> Send for Proved<T> {}

impl<T> Proved<T> {
    fn get(&self) -> &T {
        &self.0
    }
}

impl Spread {
    #[inline(always)]
    pub fn of<R: Reduction>(
        Mode { grouping, seats, grain, .. }: Mode,
        iterations: usize,
    ) -> Option<Spread> {
        if seats == 1 && grouping != Grouping::Chunked {
            return None;
        }
        let (seats, worthy) = (usize::from(seats), iterations / grain as usize);
        // A panic's hook is not a part of the launch.
        let may_spread = seats > 1
            && worthy > 1
            && size_of::<R::State>() <= MAX_STATE_BYTES
            && !std::thread::panicking();
        if grouping == Grouping::Chunked && R::HAS_GROUPING {
            let (chunk, seats) = (TeamChunks::len(iterations), if may_spread { seats } else { 1 });
            let tasks = iterations.div_ceil(chunk).max(1);
            return Some(Spread { seats, tasks, grouping, chunk: Some(chunk) });
        }
        let has_fixed_lanes = grouping == Grouping::Fixed && R::HAS_GROUPING;
        (may_spread && !has_fixed_lanes).then(|| Spread {
            seats,
            tasks: worthy.min(4 * seats),
            grouping,
            chunk: None,
        })
    }

    /// Each task calls a copy of `body` of its own, made without touching the references in it.
    ///
    /// # Safety
    /// Unless there is one seat, the proof has shown that no iteration uses, or makes a reference to,
    /// what another writes.
    #[inline(always)]
    pub unsafe fn run<R, V, B, const AXES: usize>(
        self,
        start: R::State,
        counts: [usize; AXES],
        values: V,
        body: B,
    ) -> R::State
    where
        R: Reduction,
        V: Values,
        B: FnMut([usize; AXES], usize, &mut R::State, V),
    {
        let shared = Proved((ManuallyDrop::new(start), values, MaybeUninit::new(body)));
        let total = Iterations::all(counts).range.len();
        let first = move |task: usize| match self.chunk {
            Some(len) => total.min(task * len),
            None => (total as u128 * task as u128 / self.tasks as u128) as usize,
        };
        let shared = &shared;
        let task = move |task: usize| {
            let own = Iterations { counts, range: first(task)..first(task + 1) };
            Proved(widest(
                #[inline(always)]
                || {
                    let (start, values, body) = shared.get();
                    // SAFETY: a state is plain data, so its bytes are a copy of it.
                    let start = || unsafe { std::ptr::read(&**start) };
                    // SAFETY: the bytes are a closure that only borrows, and whose copies never meet.
                    let mut copy = unsafe { std::ptr::read(body) };
                    // SAFETY: it was made from `body`.
                    let body = unsafe { copy.assume_init_mut() };
                    match self.grouping.lanes::<R>(own.range.len()) {
                        1 => {
                            let mut state = start();
                            own.in_order(&mut state, *values, body);
                            state
                        }
                        lanes => own.in_lanes::<R, V>(start, lanes, *values, body),
                    }
                },
            ))
        };
        // SAFETY: a state is plain data, so its bytes are a copy of it.
        self.merged::<R>(&task, &|| unsafe { std::ptr::read(&*shared.get().0) })
    }

    #[inline(never)]
    fn merged<R: Reduction>(
        self,
        task: &(dyn Fn(usize) -> Proved<R::State> + Sync),
        start: &dyn Fn() -> R::State,
    ) -> R::State {
        let threads = Threads { count: self.seats, large_stack: None };
        let mut states = threads.map(self.tasks, task).map(|state| state.0);
        if self.chunk.is_some() {
            let mut merge =
                |_, _, lane: &mut _, ()| R::merge(lane, states.next().expect("one for each chunk"));
            return Iterations::all([self.tasks]).in_lanes::<R, ()>(
                start,
                FIXED_LANES,
                (),
                &mut merge,
            );
        }
        let mut total = states.next().expect("at least one task");
        states.for_each(|later| R::merge(&mut total, later));
        total
    }
}

/// A task starts outside the outer loop's copy for wide vectors, so it needs one of its own. A loop
/// this long streams from memory, where 256 bits are enough.
#[inline(always)]
fn widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the CPU has these features.
        return unsafe { wide(work) };
    }
    work()
}
