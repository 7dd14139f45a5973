//! How long a launch's `team` loops are, and how far apart the cells lie that neighbouring
//! iterations use. These are estimates: only speed and the grouping of reductions depend on them.

use super::interpret::{Access, CountedLoop, Key, Trace};
use super::linear::{Facts, Form, Var};
use super::solver::Sample;
use crate::ir::*;

/// The passes assumed for a loop that nothing is known of.
const USUAL_TRIPS: usize = 64;
/// A coefficient this large only says that an index could wrap around.
const WRAP: u128 = 1 << 32;

#[derive(Clone, Default, PartialEq)]
pub struct Strides {
    /// In the order in which they are written.
    pub teams: Vec<Trips>,
    /// The accesses within inner loops.
    pub accesses: Vec<Stride>,
}

/// The iterations of one `team` loop.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Trips {
    pub usual: usize,
    pub most: usize,
    /// They are read from data, as the lengths of a sparse matrix's rows are.
    pub are_ragged: bool,
}

#[derive(Clone, PartialEq)]
pub struct Stride {
    pub path: Path,
    /// How often one outer iteration makes the access.
    pub times: usize,
    /// The bytes from one outer iteration's cell to the next one's, unless data decides.
    pub outer: Option<usize>,
    /// The same along the `team` loop around it, or else along the innermost loop.
    pub inner: Option<usize>,
    pub is_in_team: bool,
}

/// [`Strides`], with each number as a form over the symbols.
#[derive(Default)]
pub struct StrideFormulas {
    /// One for each of the trace's loops.
    loops: Vec<Passes>,
    /// For each axis of each `team` loop, the loops that are its runs.
    teams: Vec<Vec<Vec<usize>>>,
    accesses: Vec<StrideFormula>,
}

struct Passes {
    extremes: [Form; 2],
    are_ragged: bool,
    /// The length of each buffer that a ragged `team` loop goes through, and its step there. All its
    /// runs together are taken to go through the longest once.
    buffers: Vec<(Form, usize)>,
}

/// Steps, each with the size of its cells.
type Bytes = Vec<(Form, usize)>;

struct StrideFormula {
    path: Path,
    around: Vec<usize>,
    outer: Option<Bytes>,
    inner: Option<Bytes>,
    is_in_team: bool,
}

impl StrideFormulas {
    /// `len` gives the length of a slice in a capture.
    pub fn of(
        kernel: &Kernel,
        trace: &Trace,
        mut len: impl FnMut(usize, &[Key]) -> Option<Form>,
    ) -> StrideFormulas {
        let mut teams = Vec::new();
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Team(team) = stmt {
                teams.extend(team.loops().map(|(axes, _)| axes));
            }
        });
        let is_shared =
            |seen: &CountedLoop| teams.iter().flatten().any(|a| a.counter == seen.counter);
        let passes = |seen: &CountedLoop| {
            let (least, most) = trace.interval(&seen.trips, &Facts::default());
            let extremes = trace.extremes(&seen.trips).filter(|_| !trace.symbols.are_none());
            let limit = |count: i128| Form::from(clamp(count) as i128);
            let are_ragged = trace.is_opaque(&seen.trips);
            let used = trace.accesses[seen.accesses.clone()].iter();
            let used = used.filter(|_| are_ragged && is_shared(seen));
            Passes {
                extremes: extremes.unwrap_or([least, most].map(limit)),
                are_ragged,
                buffers: used.filter_map(|access| passed(trace, seen, access, &mut len)).collect(),
            }
        };
        let loops = Vec::from_iter(trace.loops.iter().map(passes));
        let runs = |axis: &TeamAxis| {
            let runs = (0..loops.len()).filter(|&run| trace.loops[run].counter == axis.counter);
            Vec::from_iter(runs)
        };
        let stride = |(number, access): (usize, &Access)| {
            let around =
                (0..loops.len()).filter(|&run| trace.loops[run].accesses.contains(&number));
            let around = Vec::from_iter(around);
            let seen = Vec::from_iter(around.iter().map(|&run| &trace.loops[run]));
            let shared = seen.iter().find(|seen| is_shared(seen));
            let inner = shared.or(seen.first())?.position;
            Some(StrideFormula {
                path: Path::of(&access.touch.place)?,
                around,
                outer: bytes_along(kernel, trace, access, &seen, trace.axes - 1),
                inner: bytes_along(kernel, trace, access, &seen, inner),
                is_in_team: shared.is_some(),
            })
        };
        let accesses = trace.accesses.iter().enumerate().filter(|_| kernel.target.is_none());
        StrideFormulas {
            teams: teams.iter().map(|axes| axes.iter().map(runs).collect()).collect(),
            accesses: accesses.filter_map(stride).collect(),
            loops,
        }
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form> {
        let steps = self.accesses.iter().flat_map(|own| own.outer.iter().chain(&own.inner));
        let sized = steps.chain(self.loops.iter().map(|passes| &passes.buffers)).flatten();
        self.loops.iter().flat_map(|passes| &passes.extremes).chain(sized.map(|sized| &sized.0))
    }

    pub fn at(&self, sample: Sample, iterations: usize) -> Option<Strides> {
        let trips = self.loops.iter().map(|passes| passes.at(sample, iterations));
        let trips = trips.collect::<Option<Vec<_>>>()?;
        let of_axis = |runs: &Vec<usize>| {
            runs.iter().map(|&run| trips[run]).reduce(Trips::longer).unwrap_or(Trips::UNSEEN)
        };
        let bytes = |steps: &Bytes| {
            steps.iter().try_fold(0usize, |all, (step, size)| {
                let step = usize::try_from(sample.value(step)?.unsigned_abs()).ok()?;
                all.checked_add(step.checked_mul(*size)?)
            })
        };
        let stride = |own: &StrideFormula| Stride {
            path: own.path.clone(),
            times: own.around.iter().map(|&run| trips[run].usual).fold(1, usize::saturating_mul),
            outer: own.outer.as_ref().and_then(bytes),
            inner: own.inner.as_ref().and_then(bytes),
            is_in_team: own.is_in_team,
        };
        let of_team = |axes: &Vec<Vec<usize>>| axes.iter().map(of_axis).reduce(Trips::times);
        Some(Strides {
            teams: self.teams.iter().filter_map(of_team).collect(),
            accesses: self.accesses.iter().map(stride).collect(),
        })
    }
}

fn clamp(count: i128) -> usize {
    count.clamp(0, usize::MAX as i128) as usize
}

impl Passes {
    fn at(&self, sample: Sample, iterations: usize) -> Option<Trips> {
        let (count, are_ragged) = (|form| sample.value(form).map(clamp), self.are_ragged);
        let (least, most) = (count(&self.extremes[0])?, count(&self.extremes[1])?);
        let cells = self.buffers.iter().filter_map(|(len, step)| Some(count(len)? / step)).max();
        let usual = match cells {
            Some(cells) => (cells / iterations.max(1)).min(most).max(1),
            None if are_ragged => USUAL_TRIPS.min(most),
            None => least.midpoint(most),
        };
        Some(Trips { usual, most, are_ragged })
    }
}

impl Trips {
    pub const UNSEEN: Trips = Trips { usual: 1, most: usize::MAX, are_ragged: false };

    fn combined(self, other: Trips, by: fn(usize, usize) -> usize) -> Trips {
        Trips {
            usual: by(self.usual, other.usual),
            most: by(self.most, other.most),
            are_ragged: self.are_ragged || other.are_ragged,
        }
    }

    fn longer(self, other: Trips) -> Trips {
        self.combined(other, usize::max)
    }

    fn times(self, other: Trips) -> Trips {
        self.combined(other, usize::saturating_mul)
    }
}

/// The length of the buffer that an access goes through in a loop, and its step.
fn passed(
    trace: &Trace,
    seen: &CountedLoop,
    access: &Access,
    len: &mut impl FnMut(usize, &[Key]) -> Option<Form>,
) -> Option<(Form, usize)> {
    let (place, index) = (&access.touch.place, trace.expanded(&access.indices[0].start)?);
    let Root::Capture(capture) = place.root else { return None };
    let step = index.terms.iter().find(|term| term.0 == seen.position)?.1.unsigned_abs();
    let keys = place.path.iter().take_while(|proj| proj.step() != Step::Element);
    let keys = keys.map(Key::fixed).collect::<Option<Vec<_>>>()?;
    (keys.last() == Some(&Key::Deref)).then(|| len(capture, &keys))?.zip(step.try_into().ok())
}

/// How far an access moves when one counter goes up, with the loops around it equally far on.
fn bytes_along(
    kernel: &Kernel,
    trace: &Trace,
    access: &Access,
    innermost_first: &[&CountedLoop],
    counter: Var,
) -> Option<Bytes> {
    let (place, mut bytes) = (&access.touch.place, Bytes::new());
    let steps_of = |form| Some(trace.affine(&trace.expanded(form)?)?.steps);
    let now = |step: &Form| trace.symbols.value(step).map_or(WRAP, i128::unsigned_abs);
    let levels = (0..place.path.len()).filter(|&depth| place.path[depth].step() == Step::Element);
    for (depth, index) in levels.zip(&access.indices) {
        let mut steps = steps_of(&index.start)?;
        for seen in innermost_first {
            let Some(scale) = steps.get(&seen.position).cloned() else { continue };
            for (var, step) in steps_of(&seen.start)? {
                let sum = steps.entry(var).or_default();
                *sum = sum.add_scaled(1, &trace.times(&scale, &step)?)?;
            }
        }
        let is_data = |(&var, step): (&Var, &Form)| {
            var > counter && trace.opaque[var] && (1..WRAP).contains(&now(step))
        };
        let step = steps.get(&counter).cloned().unwrap_or_default();
        let leads_elsewhere = now(&step) > 0 && place.path[depth..].contains(&Proj::Deref);
        if leads_elsewhere || steps.iter().any(is_data) {
            return None;
        }
        bytes.push((step, kernel.ty_along(place.root, &place.path[..depth]).element()?.size));
    }
    Some(bytes)
}
