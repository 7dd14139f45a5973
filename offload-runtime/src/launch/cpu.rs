//! Runs a loop's native body: cuts it into tasks, shares those out, and merges what they reduce.

mod buffers;
mod crew;
mod depth;
mod lanes;
mod partials;
mod rows;
mod scan;
mod sharing;
mod tasks;
pub mod team;
mod vectors;

use std::mem::MaybeUninit;
use std::ops::Range;

pub use self::buffers::{Buffers, Input};
pub use self::depth::ActiveCall;
use self::lanes::Lanes;
pub use self::partials::Partials;
use self::partials::has_lanes;
use self::rows::{Rows, Space};
use self::scan::ScanProfile;
pub use self::scan::Scans;
use self::sharing::{Job, Sharing};
use self::tasks::Threads;
use self::vectors::{Blocks, Choice};
use super::Launch;
use crate::analysis::{Usage, has_loops_of_any_length, is_shared_write, regions_along};
use crate::data::local::Settled;
use crate::ir::{Kernel, Kind, Path, Step, Ty};

/// Sharing a loop out costs about as much as this many operations.
const SERIAL_WORK: usize = 100_000;
/// A thread's share is cut into no more tasks than their states fit in this weight.
const SHARE_WEIGHT: usize = 4096;
/// Accumulators that consecutive iterations take in turn, so that a float sum vectorises. Bounds
/// checks leave the last few before each new round to scalar code, so a long loop wants many.
const LANES: usize = 512;
const FEW_LANES: usize = 8;
const CACHE_LINE: usize = 64;
/// A loop this long streams from memory.
const STREAMED_ITERATIONS: usize = 1 << 22;
/// What a loop may take of a thread's stack, which is 2 MiB unless the program says otherwise.
const USUAL_STACK: usize = 1 << 19;

/// The first thing that `find` finds in any part of `0..len`. A long range is shared among the cores.
pub fn find_first(
    len: usize,
    find: &(dyn Fn(Range<usize>) -> Option<usize> + Sync),
) -> Option<usize> {
    if len < SERIAL_WORK {
        return find(0..len);
    }
    let count = crew::size();
    let part = |task: usize| find(len * task / count..len * (task + 1) / count);
    Threads { count, large_stack: None }.map(count, &part).flatten().next()
}

/// What the CPU needs to know of a kernel.
pub struct Profile {
    /// `None` if it has no team loops.
    team_grain: Option<u32>,
    team_counters: Option<&'static team::CounterKeys>,
    /// It has a loop that a closure has entangled; see [`team::Site`].
    teams_call_closures: bool,
    /// The bytes of the body's large variables.
    frame: usize,
    /// It may run code that the proof has not seen, on values that are not known to be `Sync`.
    keeps_to_caller: bool,
    /// It writes an array that lies inline in a part of a capture, which a task's copy could include.
    writes_inline: bool,
    /// The most that a launch may settle for its far arrays.
    most_for_far: Settled,
    recurses: bool,
    /// Inner loops can make some iterations far longer than others.
    may_be_uneven: bool,
    scans: ScanProfile,
}

impl Profile {
    pub fn of(kernel: &Kernel, usage: &Usage) -> Profile {
        let sizes = kernel.locals.iter().map(|local| local.ty.size);
        let frame = sizes.filter(|&size| size >= 1024).fold(0, usize::saturating_add);
        let is_inline = |buffer: &Path| {
            let is_in_field = buffer.steps.iter().any(|step| matches!(step, Step::Field(_)));
            let (ty, is_array) =
                (kernel.ty_at(buffer), |ty: Ty| matches!(ty.kind, Kind::Array(..)));
            (is_in_field || ty.record().is_some()) && !ty.is_slice() && ty.contains(&is_array)
        };
        let writes_inline = usage.written.iter().any(is_inline);
        Profile {
            most_for_far: most_for_far(kernel, usage),
            team_grain: team::grain(kernel),
            team_counters: team::CounterKeys::of(kernel),
            teams_call_closures: kernel.teams_call_closures && kernel.target.is_none(),
            frame,
            keeps_to_caller: kernel.formats_host_values,
            writes_inline,
            recurses: kernel.recurses,
            may_be_uneven: has_loops_of_any_length(kernel),
            scans: ScanProfile::of(kernel),
        }
    }
}

fn most_for_far(kernel: &Kernel, usage: &Usage) -> Settled {
    // Threads share the atomics in a buffer, so none can claim it.
    let has_atomics = |buffer| kernel.ty_at(buffer).contains(&is_shared_write);
    let owns_buffers =
        |buffer: &&Path| kernel.ty_at(buffer).element().is_some_and(|cell| cell.has_pointers);
    let owners = kernel.indexed.iter().filter(owns_buffers);
    // A buffer whose cell is only borrowed is not fetched.
    let is_fetched = |buffer| regions_along(buffer).all(|part| usage.regions.contains_key(&part));
    if kernel.calls_unseen_code
        || usage.written.iter().chain(owners).any(has_atomics)
        || !kernel.indexed.iter().all(is_fetched)
    {
        return Settled::Nothing;
    }
    // Too deep a call panics, and so runs a hook.
    if kernel.recurses { Settled::Residency } else { Settled::Bounds }
}

#[doc(hidden)]
pub struct Cpu<'a> {
    counts: &'a [usize],
    transposed: Option<usize>,
    iterations: usize,
    /// A rough count of all the loop's operations.
    work: usize,
    profile: &'a Profile,
    options: super::Options,
    /// The length of the chunks that `reproducible` asks for.
    chunk: Option<usize>,
    choice: Choice,
    /// `None` if the loop has no team loops.
    teams: Option<team::Mode>,
}

impl Launch<'_> {
    #[inline]
    pub(super) fn cpu(&self) -> Cpu<'_> {
        let (structure, profile, proven) =
            (&self.prepared.structure, &self.prepared.cpu, &self.verdict.proof.proven);
        // One check may rest on another that came before it, so it is all or none.
        let is_proved =
            proven.len() == self.prepared.kernel.sites.len() && !proven.contains(&false);
        let settled = match is_proved {
            _ if profile.keeps_to_caller || profile.writes_inline => Settled::Nothing,
            true => Settled::Bounds,
            false => Settled::Residency,
        };
        Cpu {
            counts: self.request.counts,
            transposed: self.verdict.transposed,
            iterations: self.iterations,
            work: self.iterations.saturating_mul(structure.cost),
            profile,
            options: self.request.directive.options,
            teams: self.team_mode(settled),
            chunk: self.chunks().map(|chunks| chunks.len),
            choice: Choice {
                settled,
                most_for_far: profile.most_for_far,
                may_be_cached: self.iterations < STREAMED_ITERATIONS,
                recurses: profile.recurses,
            },
        }
    }
}

impl Cpu<'_> {
    /// `body` is spelled out as a closure, for the inference of its parameters.
    pub fn run<P: Partials>(
        &self,
        partials: P,
        buffers: Buffers,
        body: impl Fn(Settled, Rows, &mut Lanes<P::State>) + Sync,
    ) {
        let plan = self.plan(size_of::<P::State>(), P::IS_ORDERED);
        let mut choice = self.choice;
        let is_entangled = self.profile.teams_call_closures || buffers.has_far;
        if is_entangled && plan.teams.is_some_and(team::Mode::may_spread) {
            choice.settled = Settled::Nothing;
        }
        let body = |blocks: Blocks, states: &mut Lanes<P::State>| {
            choice.run::<P>(&body, buffers, blocks, states)
        };
        let run = Run { cpu: self, plan: &plan, partials, body: &body };
        match plan.threads.large_stack.filter(|_| !self.profile.keeps_to_caller) {
            Some(bytes) => crew::run_on_large_stacks(bytes, 1, &|_| run.all()),
            None => run.all(),
        }
    }

    #[inline]
    fn plan(&self, state_bytes: usize, is_ordered: bool) -> Plan<'_> {
        let threads = self.threads(state_bytes);
        // Other cores' stacks may be too small for a loop that needs a large one.
        let busy = threads.large_stack.map_or(threads.count.min(self.iterations), |_| usize::MAX);
        let transposed = self.transposed.filter(|_| !is_ordered && self.chunk.is_none());
        Plan {
            space: Space::new(self.counts, self.iterations, transposed),
            teams: self.teams.map(|mode| mode.among(busy)),
            threads,
        }
    }

    #[inline]
    fn threads(&self, state_bytes: usize) -> Threads {
        let is_shared = self.work >= SERIAL_WORK && self.iterations > 1;
        let count = if is_shared && !self.profile.keeps_to_caller { crew::size() } else { 1 };
        Threads { count, large_stack: self.large_stack(state_bytes) }
    }

    /// The stack for a loop that could overflow the usual one. Values are copied from frame to frame
    /// as they are passed on, above all in a debug build.
    #[inline]
    fn large_stack(&self, state: usize) -> Option<usize> {
        let copies = if cfg!(debug_assertions) { 8 } else { 2 };
        let bytes =
            state.saturating_mul(6).saturating_add(self.profile.frame).saturating_mul(copies);
        (bytes > USUAL_STACK).then(|| bytes.saturating_mul(4).saturating_add(4 * USUAL_STACK))
    }

    /// How many tasks each thread's share is cut into, so that one that is early can help another.
    fn tasks_per_thread(&self, threads: usize, weight: usize) -> usize {
        let (grain, most) =
            if self.profile.may_be_uneven { (SERIAL_WORK, 32) } else { (16 * SERIAL_WORK, 8) };
        (self.work / threads / grain).min(SHARE_WEIGHT / weight.max(1)).clamp(1, most)
    }
}

/// How one launch is cut up, and who runs it.
struct Plan<'a> {
    space: Space<'a>,
    teams: Option<team::Mode>,
    threads: Threads,
}

/// Only the body itself is compiled for each loop. The rest is reached through `dyn`, once a task.
struct Run<'a, P: Partials> {
    cpu: &'a Cpu<'a>,
    plan: &'a Plan<'a>,
    partials: P,
    body: &'a (dyn Fn(Blocks, &mut Lanes<P::State>) + Sync),
}

// SAFETY: `Partials` promises that its states may change threads.
unsafe impl<P: Partials> Job for Run<'_, P> {
    type State = P::State;

    fn merge(&self, state: &mut P::State, later: P::State) {
        self.partials.merge(state, later);
    }

    fn task(&self, tasks: usize, ranges: &mut dyn Iterator<Item = Range<usize>>) -> P::State {
        let (cpu, mut range) = (self.cpu, 0..0);
        let mut blocks = std::iter::from_fn(|| {
            if range.is_empty() {
                range = ranges.next()?;
            }
            self.plan.space.cut(&mut range)
        });
        let mut run = |states: &mut Lanes<P::State>| {
            let _mode = self.plan.teams.map(team::Mode::enter);
            (self.body)(&mut blocks, states);
        };
        if const { has_lanes::<P>() } && cpu.chunk.is_none() {
            return self.in_lanes(cpu.iterations / tasks, &mut run);
        }
        let mut state = self.partials.start();
        // SAFETY: a body only takes turns.
        run(unsafe { lanes::only(&mut state) });
        state
    }
}

impl<P: Partials> Run<'_, P> {
    /// Its frame holds states, so it must not become a part of one on a smaller stack.
    #[inline(never)]
    fn all(&self) {
        let (cpu, &Plan { ref space, threads, .. }) = (self.cpu, self.plan);
        let sharing = Sharing { job: self, units: space.units, threads };
        let total = match cpu.chunk {
            Some(len) => sharing.in_chunks(len),
            None if threads.count == 1 => self.task(1, &mut std::iter::once(0..space.units)),
            None => {
                let each = cpu.tasks_per_thread(threads.count, self.partials.weight());
                let is_stateless = size_of::<P::State>() == 0 && P::IS_SMALL;
                let total = sharing.in_tasks(each, cpu.options.dynamic, is_stateless);
                total.unwrap_or_else(|| self.partials.start())
            }
        };
        // SAFETY: every task has ended, and `self` was made for this one call.
        unsafe { self.partials.finish(total) }
    }

    fn in_lanes(&self, iterations: usize, run: &mut impl FnMut(&mut Lanes<P::State>)) -> P::State {
        let (partials, width) = (&self.partials, self.plan.space.longest_row());
        let count = (iterations / 32).min(width).clamp(FEW_LANES, LANES).next_power_of_two();
        // Some to spare, so that those in use can start on a cache line.
        let spare = if count > FEW_LANES { CACHE_LINE / size_of::<f32>() } else { 0 };
        let mut all = Vec::from_iter((0..count + spare).map(|_| MaybeUninit::uninit()));
        let first = Some(all.as_ptr().align_offset(CACHE_LINE)).filter(|&first| first <= spare);
        let used = &mut all[first.unwrap_or(0)..][..count];
        lanes::fill(used, || partials.start());
        run(used);
        // SAFETY: they were filled, and a body only takes turns.
        unsafe { lanes::merged(used, |state, later| partials.merge(state, later)) }
    }
}
