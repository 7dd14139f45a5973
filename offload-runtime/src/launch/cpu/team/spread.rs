//! Shares a team loop out among the cores that the outer loop leaves idle.

use std::mem::{ManuallyDrop, MaybeUninit};

use super::iterations::{FIXED_LANES, Grouping, Iterations};
use super::{Loans, Mode, Reduction, Values, applied};
use crate::data::far;
use crate::data::local::Settled;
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

    /// All of a loop as one task, on this core.
    #[inline(always)]
    pub fn alone(grouping: Grouping) -> Spread {
        Spread { seats: 1, tasks: 1, grouping, chunk: None }
    }

    /// Each task has its own copy of `body` and of `lent`, made without touching the references in them.
    ///
    /// # Safety
    /// `settled` holds for the launch, and if the values are far for all code that it runs. Unless there is one seat, the proof has shown that no iteration
    /// uses, or makes a reference to, what another writes.
    #[inline(always)]
    pub unsafe fn run<R, V, L, B, const AXES: usize>(
        self,
        start: R::State,
        counts: [usize; AXES],
        settled: Settled,
        (values, lent, body): (V, L, B),
    ) -> R::State
    where
        R: Reduction,
        V: Values,
        L: Loans,
        B: FnMut([usize; AXES], usize, &mut R::State, V, &mut L),
    {
        let copied = (MaybeUninit::new(lent), MaybeUninit::new(body));
        let shared = Proved((ManuallyDrop::new(start), values, copied));
        let total = Iterations::all(counts).range.len();
        let first = move |task: usize| match self.chunk {
            Some(len) => total.min(task * len),
            None => (total as u128 * task as u128 / self.tasks as u128) as usize,
        };
        let shared = &shared;
        // SAFETY: a state is plain data, so its bytes are a copy of it.
        let start = move || unsafe { std::ptr::read(&*shared.get().0) };
        let task = move |task: usize| {
            let own = Iterations { counts, range: first(task)..first(task + 1) };
            let (_, values, (lent, body)) = shared.get();
            Proved(in_best_copy(
                settled,
                #[inline(always)]
                // SAFETY: the bytes are borrows, and a closure that only borrows, whose copies never
                // meet. They are used only here, within the launch.
                |settled| unsafe {
                    let (mut lent, mut body) = (std::ptr::read(lent), std::ptr::read(body));
                    let (lent, body) = (lent.assume_init_mut(), body.assume_init_mut());
                    let _told = V::IS_FAR.then(|| far::tell_thread(settled));
                    lent.settle(settled);
                    values.copied(
                        settled,
                        #[inline(always)]
                        |values| self.part::<R, AXES>(&own, start, applied(body, values, lent)),
                    )
                },
            ))
        };
        self.merged::<R>(&task, &start)
    }

    #[inline(always)]
    fn part<R: Reduction, const AXES: usize>(
        self,
        own: &Iterations<AXES>,
        start: impl Fn() -> R::State,
        body: impl FnMut([usize; AXES], usize, &mut R::State),
    ) -> R::State {
        match self.grouping.lanes::<R>(own.range.len()) {
            1 => {
                let mut state = start();
                own.in_order(&mut state, body);
                state
            }
            lanes => own.in_lanes::<R>(start, lanes, body),
        }
    }

    #[inline(never)]
    fn merged<R: Reduction>(
        self,
        task: &(dyn Fn(usize) -> Proved<R::State> + Sync),
        start: &dyn Fn() -> R::State,
    ) -> R::State {
        if self.tasks == 1 && self.chunk.is_none() {
            return task(0).0;
        }
        // SAFETY: it claims nothing, for whatever other work rayon gives this thread meanwhile.
        let _told = unsafe { far::tell_thread(Settled::Nothing) };
        let threads = Threads { count: self.seats, large_stack: None };
        let mut states = threads.map(self.tasks, task).map(|state| state.0);
        if self.chunk.is_some() {
            let merge =
                |_, _, lane: &mut _| R::merge(lane, states.next().expect("one for each chunk"));
            return Iterations::all([self.tasks]).in_lanes::<R>(start, FIXED_LANES, merge);
        }
        let mut total = states.next().expect("at least one task");
        states.for_each(|later| R::merge(&mut total, later));
        total
    }
}

/// A task starts outside the outer loop's copies for wide vectors and for what is settled, so it needs
/// its own. A loop this long streams from memory, where 256 bits are enough.
#[inline(always)]
fn in_best_copy<T>(settled: Settled, work: impl FnOnce(Settled) -> T) -> T {
    #[cfg(not(debug_assertions))]
    {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
        #[inline(never)]
        unsafe fn special<T, const PROVED: bool>(work: impl FnOnce(Settled) -> T) -> T {
            work(if PROVED { Settled::Bounds } else { Settled::Residency })
        }
        #[cfg(target_arch = "x86_64")]
        let can_run = std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma");
        #[cfg(not(target_arch = "x86_64"))]
        let can_run = true;
        match settled {
            // SAFETY: the CPU has the features that this copy was compiled for.
            Settled::Bounds if can_run => return unsafe { special::<T, true>(work) },
            // SAFETY: as above.
            Settled::Residency if can_run => return unsafe { special::<T, false>(work) },
            _ => {}
        }
    }
    work(settled)
}
