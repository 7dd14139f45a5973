//! The shape of the tiles in which a nest runs, if its iterations can share loads.

use super::*;
use crate::analysis::reuse::{Pattern, Reuse};
use crate::analysis::{CALL_COST, Runs};

/// What a block may take of shared memory and still leave room for others.
const SHARED_BYTES: usize = 36 << 10;
/// What the indices of one pass count for, in code that is unrolled.
const INDEX_COST: usize = 8;
/// With fewer iterations along an axis, most of a tile would lie beyond the edge.
const LEAST_SIDE: usize = 12;

/// A block runs a rectangle of two collapsed loops. Each pair is for the rows and for the columns.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Tile {
    pub axes: [usize; 2],
    pub threads: [usize; 2],
    /// The iterations of one thread,
    pub parts: [usize; 2],
    /// which come in runs of so many neighbours.
    pub runs: [usize; 2],
    pub sharing: Sharing,
    /// The body tests where it is, and loads are shared only in the interior of the nest.
    pub has_edges: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Sharing {
    /// The block loads what so many passes of the shared loop need into shared memory, and each thread
    /// keeps its iterations' sums in registers.
    Passes(usize),
    /// The inner loops are unrolled, and a thread's iterations share equal loads.
    Window,
    /// The block loads down columns into shared memory, and computes along rows.
    Turned,
}

impl Tile {
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|side| self.threads[side] * self.parts[side])
    }

    pub fn block(&self) -> usize {
        self.threads[0] * self.threads[1]
    }

    /// How many tiles cover the nest.
    pub fn count(&self, counts: &[usize]) -> usize {
        let along =
            |(axis, &count): (usize, &usize)| match self.axes.iter().position(|own| *own == axis) {
                Some(side) => count.div_ceil(self.size()[side]),
                None => count,
            };
        counts.iter().enumerate().map(along).product()
    }

    /// The tile, and the trip count of each loop to unroll.
    #[inline]
    pub(super) fn choose(facts: &Facts, limits: &Limits) -> Option<(Tile, Unrolled)> {
        let reuse = facts.structure.reuse.as_ref()?;
        let is_wide = reuse.axes.iter().all(|&axis| facts.counts[axis] >= LEAST_SIDE);
        if !(is_wide && facts.may_share_loads(&reuse.sites)) {
            return None;
        }
        let chooser = Chooser { reuse, counts: facts.counts, limits };
        match reuse.pattern {
            Pattern::Product { counter, bytes, carried_bytes, pass_cost } => {
                let trips = facts.trips(counter).filter(|trips| (4..1 << 30).contains(trips))?;
                (!reuse.has_edges || facts.verdict.holds_untested).then_some(())?;
                Some((chooser.product(bytes, carried_bytes, pass_cost, trips)?, Vec::new()))
            }
            Pattern::Window { ref loops, cost } => {
                let (passes, unrolled) = facts.unrolled(loops)?;
                Some((chooser.window(passes, cost)?, unrolled))
            }
            Pattern::Turned { bytes } => Some((chooser.turned(bytes)?, Vec::new())),
        }
    }
}

impl Jam {
    /// For a loop through bytes or the like: a run of neighbouring iterations, which load and store
    /// whole words once any inner loops are unrolled.
    #[inline]
    pub(super) fn of_small_cells(facts: &Facts, limits: &Limits) -> Option<(Jam, Unrolled)> {
        /// With more to compute than this, narrow accesses cost little.
        const PASS_COST: usize = 150;
        let (runs, counted) = (facts.verdict.runs?, facts.structure.counted.as_ref()?);
        let (passes, unrolled) = facts.unrolled(&counted.loops)?;
        let Facts { kernel, structure, counts, .. } = facts;
        let atomics = kernel.array_reductions.len() + structure.appends.len();
        let cost = passes.max(1).saturating_mul(counted.pass_cost.min(PASS_COST) + INDEX_COST);
        let fits = |&parts: &usize| {
            let has_room = counts.len() == 1 || counts[counts.len() - 1] >= 4 * parts;
            parts >= Runs::SHORTEST && has_room && cost <= limits.unrolled_cost / parts
        };
        let parts = [runs.len, runs.len / 2, runs.len / 4].into_iter().find(fits)?;
        let keeps_order = counts.len() == 1 || !kernel.reduces_to_location();
        let jam = Jam { parts, spacing: Spacing::Consecutive, shares_loop: false, is_wide: true };
        (keeps_order && counted.pass_cost <= PASS_COST + CALL_COST * atomics)
            .then_some((jam, unrolled))
    }

    /// For a filter along a flat loop: neighbouring iterations, which load their common window in wide
    /// pieces once the inner loops are unrolled.
    #[inline]
    pub(super) fn of_filter(facts: &Facts, limits: &Limits) -> Option<(Jam, Unrolled)> {
        /// A shorter filter is bound by memory anyway, and a longer window would not fit in registers.
        const LEAST_PASSES: usize = 8;
        const WINDOW_BYTES: usize = 640;
        let filter = facts.structure.filter.as_ref()?;
        let (passes, unrolled) = facts.unrolled(&filter.loops)?;
        let jam =
            Jam { parts: 4, spacing: Spacing::Consecutive, shares_loop: false, is_wide: true };
        let cost = passes.saturating_mul(filter.pass_cost.saturating_add(INDEX_COST));
        let fits = passes.saturating_mul(filter.pass_bytes) <= WINDOW_BYTES
            && cost <= limits.unrolled_cost / jam.parts;
        (passes >= LEAST_PASSES && fits && facts.may_share_loads(&filter.sites))
            .then_some((jam, unrolled))
    }
}

impl Facts<'_> {
    /// `sites` are the checks that would stand between the loads.
    fn may_share_loads(&self, sites: &[usize]) -> bool {
        let Facts { kernel, clauses, .. } = self;
        let may_regroup = !clauses.reproducible && !kernel.reduces_to_location();
        let is_plain = (kernel.reductions.is_none() || may_regroup)
            && kernel.array_reductions.is_empty()
            && kernel.privates.is_empty();
        let is_free = !clauses.dynamic
            && clauses.threads.is_none()
            && super::choose::is_narrow(self.iterations);
        is_plain && is_free && sites.iter().all(|&site| self.verdict.proof.proven[site])
    }

    fn trips(&self, counter: LocalId) -> Option<usize> {
        Some(self.sizes.trips.iter().find(|known| known.0 == counter)?.1)
    }

    /// The most passes that any of these nests makes, and the trip count of each of their loops.
    fn unrolled(&self, nests: &[Vec<LocalId>]) -> Option<(usize, Unrolled)> {
        let passes = |nest: &Vec<LocalId>| {
            nest.iter().try_fold(1usize, |all, &one| all.checked_mul(self.trips(one)?))
        };
        let most = nests.iter().try_fold(0, |most, nest| Some(passes(nest)?.max(most)))?;
        let own = nests.iter().filter_map(|nest| nest.last());
        Some((most, own.filter_map(|&own| Some((own, self.trips(own)?))).collect()))
    }
}

struct Chooser<'a> {
    reuse: &'a Reuse,
    counts: &'a [usize],
    limits: &'a Limits,
}

impl Chooser<'_> {
    /// The tile that does most useful work in a given time. Each comes with its speed when all its
    /// iterations are real and the device is full.
    fn best(&self, tiles: impl Iterator<Item = (Tile, f64)>) -> Option<Tile> {
        let iterations = self.counts.iter().product::<usize>() as f64;
        let score = |(tile, speed): &(Tile, f64)| {
            let (count, [rows, columns]) = (tile.count(self.counts) as f64, tile.size());
            let threads = count * tile.block() as f64;
            let full = f64::from(self.limits.multiprocessors * self.limits.usual_block);
            speed * iterations / (count * (rows * columns) as f64) * (threads / full).min(1.0)
        };
        let fitting =
            tiles.filter(|(tile, _)| tile.block().is_multiple_of(self.limits.lanes as usize));
        fitting.max_by(|a, b| score(a).total_cmp(&score(b))).map(|(tile, _)| tile)
    }

    fn product(
        &self,
        bytes: [usize; 2],
        carried_bytes: usize,
        pass_cost: usize,
        trips: usize,
    ) -> Option<Tile> {
        /// What a thread can keep in registers, and the code that it can run without missing its cache.
        const CARRIED_BYTES: usize = 256;
        const PASS_COST: usize = 1000;
        let shapes = [[8, 8], [8, 4], [4, 8], [4, 4], [2, 4], [4, 2], [2, 2], [1, 1]];
        let tile = |(side, parts): (usize, [usize; 2])| {
            let (count, pass_bytes) =
                (parts[0] * parts[1], side * (parts[0] * bytes[0] + parts[1] * bytes[1]));
            let passes = [16, 8, 4]
                .into_iter()
                .find(|&passes| passes * pass_bytes <= SHARED_BYTES && passes < 2 * trips)?;
            let fits = count * carried_bytes <= CARRIED_BYTES
                && count.saturating_mul(pass_cost) <= PASS_COST;
            let runs = [0, 1].map(|n| parts[n].min((16 / bytes[n].next_power_of_two()).max(1)));
            // In operations for each pass: a load from shared memory counts 1, and its way there 20.
            let loads = (parts[0] + parts[1]) as f64 * (1.0 + 20.0 / side as f64);
            let work = (count * pass_cost.max(1)) as f64;
            let tile = Tile {
                axes: self.reuse.axes,
                threads: [side; 2],
                parts,
                runs,
                sharing: Sharing::Passes(passes),
                has_edges: self.reuse.has_edges,
            };
            fits.then_some((tile, work / (work + loads)))
        };
        self.best(
            [16, 8].into_iter().flat_map(|side| shapes.map(|parts| (side, parts))).filter_map(tile),
        )
    }

    fn window(&self, passes: usize, pass_cost: usize) -> Option<Tile> {
        /// The loads of a larger window take seconds to compile, however few rows share them.
        const MOST_PASSES: usize = 300;
        let (lanes, reach) = (self.limits.lanes as usize, (passes as f64).sqrt());
        let tile = |rows: usize, (columns, speed): (usize, f64)| {
            let (threads, parts) = ([(4 * lanes / columns).max(2), columns], [rows, 1]);
            let tile = Tile {
                axes: self.reuse.axes,
                threads,
                parts,
                runs: parts,
                sharing: Sharing::Window,
                has_edges: self.reuse.has_edges,
            };
            (tile, speed * rows as f64 / (rows as f64 + reach))
        };
        // A wide tile shares more cache lines with its neighbours.
        let widths = [(lanes / 2, 0.7), (lanes, 0.9), (2 * lanes, 0.96), (4 * lanes, 1.0)];
        let cost = passes.saturating_mul(pass_cost.saturating_add(INDEX_COST));
        let heights = [8, 4, 2].into_iter().filter(|rows| {
            (2..=MOST_PASSES).contains(&passes) && cost <= self.limits.unrolled_cost / rows
        });
        self.best(heights.flat_map(|rows| widths.map(|width| tile(rows, width))))
    }

    fn turned(&self, bytes: usize) -> Option<Tile> {
        let lanes = self.limits.lanes as usize;
        let tile = |(threads, parts, speed): ([usize; 2], [usize; 2], f64)| {
            let tile = Tile {
                axes: self.reuse.axes,
                threads,
                parts,
                runs: [1, 1],
                sharing: Sharing::Turned,
                has_edges: self.reuse.has_edges,
            };
            let [rows, columns] = tile.size();
            (rows * (columns + 1) * bytes <= SHARED_BYTES).then_some((tile, speed))
        };
        let shapes =
            [([8, lanes], [8, 2], 1.0), ([8, lanes], [4, 1], 0.9), ([4, lanes / 2], [4, 1], 0.7)];
        self.best(shapes.into_iter().filter_map(tile))
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], [own_rows, own_columns]) = (self.size(), self.parts);
        write!(f, "tiles of {rows} x {columns} iterations, {own_rows} x {own_columns} a thread, ")?;
        match self.sharing {
            Sharing::Passes(passes) => {
                write!(f, "with the loads of {passes} passes in shared memory")
            }
            Sharing::Window => write!(f, "which share the loads of their unrolled inner loops"),
            Sharing::Turned => write!(f, "turned so that loads and stores coalesce"),
        }?;
        write!(f, "{}", if self.has_edges { " away from the edges" } else { "" })
    }
}
