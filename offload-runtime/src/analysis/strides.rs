//! How long a launch's `team` loops are, and how far apart the cells lie that neighbouring
//! iterations use. These are estimates: only speed and the grouping of reductions depend on them.

use super::interpret::{Access, CountedLoop, HostValues, Key, Trace};
use super::linear::{Facts, Form, Var};
use crate::ir::*;

/// The passes assumed for a loop that nothing is known of.
const USUAL_TRIPS: usize = 64;
/// A coefficient this large only says that an index could wrap around.
const WRAP: u128 = 1 << 32;

#[derive(Default, PartialEq)]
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

#[derive(PartialEq)]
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

impl Strides {
    pub fn of(
        kernel: &Kernel,
        trace: &Trace,
        counts: &[usize],
        host: &mut dyn HostValues,
    ) -> Strides {
        let mut teams = Vec::new();
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Team(team) = stmt {
                teams.extend(team.loops().map(|(axes, _)| axes));
            }
        });
        let is_shared =
            |seen: &CountedLoop| teams.iter().flatten().any(|a| a.counter == seen.counter);
        let trips = trace.loops.iter().map(|seen| {
            let mut trips = Trips::of(trace, seen);
            if trips.are_ragged && is_shared(seen) {
                let cells = cells_passed(trace, seen, host);
                let each = cells.map(|cells| cells / counts.iter().product::<usize>().max(1));
                trips.usual = each.unwrap_or(trips.usual).min(trips.most).max(1);
            }
            trips
        });
        let trips = Vec::from_iter(trips);
        let of_axis = |axis: &TeamAxis| {
            let seen = trace.loops.iter().position(|seen| seen.counter == axis.counter);
            seen.map_or(Trips::UNSEEN, |seen| trips[seen])
        };
        let stride = |(number, access): (usize, &Access)| {
            let around = trace.loops.iter().zip(&trips);
            let around = Vec::from_iter(around.filter(|(seen, _)| seen.accesses.contains(&number)));
            let shared = around.iter().find(|(seen, _)| is_shared(seen));
            let inner = shared.or(around.first())?.0.position;
            let loops = Vec::from_iter(around.iter().map(|(seen, _)| *seen));
            Some(Stride {
                path: Path::of(&access.touch.place)?,
                times: around.iter().map(|(_, trips)| trips.usual).fold(1, usize::saturating_mul),
                outer: bytes_along(kernel, trace, access, &loops, trace.axes - 1),
                inner: bytes_along(kernel, trace, access, &loops, inner),
                is_in_team: shared.is_some(),
            })
        };
        Strides {
            teams: teams
                .iter()
                .filter_map(|axes| axes.iter().map(of_axis).reduce(Trips::times))
                .collect(),
            accesses: trace.accesses.iter().enumerate().filter_map(stride).collect(),
        }
    }
}

impl Trips {
    const UNSEEN: Trips = Trips { usual: 1, most: usize::MAX, are_ragged: false };

    fn of(trace: &Trace, seen: &CountedLoop) -> Trips {
        let clamp = |count: i128| count.clamp(0, usize::MAX as i128) as usize;
        let (least, most) = trace.interval(&seen.trips, &Facts::default());
        let (least, most, are_ragged) = (clamp(least), clamp(most), trace.is_opaque(&seen.trips));
        let usual = if are_ragged { USUAL_TRIPS.min(most) } else { least.midpoint(most) };
        Trips { usual, most, are_ragged }
    }

    fn times(self, other: Trips) -> Trips {
        Trips {
            usual: self.usual.saturating_mul(other.usual),
            most: self.most.saturating_mul(other.most),
            are_ragged: self.are_ragged || other.are_ragged,
        }
    }
}

/// The length of the longest buffer that the loop goes through, which all its runs together are
/// taken to go through once.
fn cells_passed(trace: &Trace, seen: &CountedLoop, host: &mut dyn HostValues) -> Option<usize> {
    let len = |access: &Access| {
        let (place, index) = (&access.touch.place, trace.expanded(&access.indices[0].start)?);
        let Root::Capture(capture) = place.root else { return None };
        let step = coefficient(&index, seen.position).unsigned_abs();
        let keys = place.path.iter().take_while(|proj| proj.step() != Step::Element);
        let keys = keys.map(Key::fixed).collect::<Option<Vec<_>>>()?;
        let is_passed = step > 0 && keys.last() == Some(&Key::Deref);
        let len = is_passed.then(|| host.read(capture, &keys))??;
        Some((len as u128 / step) as usize)
    };
    trace.accesses[seen.accesses.clone()].iter().filter_map(len).max()
}

fn coefficient(form: &Form, var: Var) -> i128 {
    form.terms.iter().find(|term| term.0 == var).map_or(0, |term| term.1)
}

/// How far an access moves when one counter goes up, with the loops around it equally far on.
fn bytes_along(
    kernel: &Kernel,
    trace: &Trace,
    access: &Access,
    innermost_first: &[&CountedLoop],
    counter: Var,
) -> Option<usize> {
    let (place, mut bytes) = (&access.touch.place, 0u128);
    let levels = (0..place.path.len()).filter(|&depth| place.path[depth].step() == Step::Element);
    for (depth, index) in levels.zip(&access.indices) {
        let mut form = trace.expanded(&index.start)?;
        for seen in innermost_first {
            form =
                form.add_scaled(coefficient(&form, seen.position), &trace.expanded(&seen.start)?)?;
        }
        let is_data = |&(var, scale): &(Var, i128)| {
            var > counter && trace.opaque[var] && scale.unsigned_abs() < WRAP
        };
        let step = coefficient(&form, counter).unsigned_abs();
        let leads_elsewhere = step > 0 && place.path[depth..].contains(&Proj::Deref);
        if leads_elsewhere || form.terms.iter().any(is_data) {
            return None;
        }
        let cell = kernel.ty_along(place.root, &place.path[..depth]).element()?;
        bytes = bytes.saturating_add(step.saturating_mul(cell.size as u128));
    }
    bytes.try_into().ok()
}
