//! How the iterations of a nest could share their loads, whatever the launch.

use super::Usage;
use super::cost::cost;
use super::front::{Front, Overflows, SharedLoop, Touched};
use super::interior::Interior;
use super::symbolic::{Inputs, Symbolic};
use crate::ir::*;

#[derive(Clone, Debug)]
pub struct Reuse {
    /// The two collapsed loops that a tile's rows and columns would go along. Stores to neighbouring
    /// columns are neighbours.
    pub axes: [usize; 2],
    pub pattern: Pattern,
    /// The checks that have to be proved first.
    pub sites: Vec<usize>,
    /// The pattern is that of the body's [`Interior`].
    pub has_edges: bool,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    /// In an inner loop, some loads are the same along a row and others along a column.
    Product {
        counter: LocalId,
        /// What one pass loads for each row, and for each column.
        bytes: [usize; 2],
        /// What an iteration keeps from pass to pass.
        carried_bytes: usize,
        pass_cost: usize,
    },
    /// Through these inner loops, a row loads much of what the next one does.
    Window { loops: Vec<Vec<LocalId>>, cost: usize },
    /// Some loads, of this many bytes together, are neighbours down a column and not along a row.
    Turned { bytes: usize },
}

/// Through the inner loops of a flat loop, an iteration loads much of what the next one does.
#[derive(Clone, Debug)]
pub struct Filter {
    /// For each block of the inner loops, the counters of those around it.
    pub loops: Vec<Vec<LocalId>>,
    pub pass_cost: usize,
    /// What one pass loads from memory that does not change.
    pub pass_bytes: usize,
    /// The checks that have to be proved first.
    pub sites: Vec<usize>,
}

impl Filter {
    /// `body` is flattened.
    pub fn of(kernel: &Kernel, usage: &Usage, body: &[Stmt]) -> Option<Filter> {
        let found = (kernel.counters.len() == 1).then(|| Found::of(kernel, usage, body))??;
        let Found { loops, pass_cost, pass_bytes, sites, .. } = found;
        (found.stores & found.slides_by_cells != 0).then_some(Filter {
            loops,
            pass_cost,
            pass_bytes,
            sites,
        })
    }
}

/// A body in which each loop and each store is under nothing but `For`s. Once those are unrolled,
/// every iteration makes the same stores.
#[derive(Clone, Default, Debug)]
pub struct Counted {
    /// For each block of the inner loops, the counters of those around it.
    pub loops: Vec<Vec<LocalId>>,
    /// That of all statements, each counted once.
    pub pass_cost: usize,
}

impl Counted {
    /// `body` is flattened.
    pub fn of(body: &[Stmt]) -> Option<Counted> {
        let mut counted = Counted::default();
        counted.add(body, &[]).map(|()| counted)
    }

    fn add(&mut self, block: &[Stmt], open: &[LocalId]) -> Option<()> {
        let is_irregular = |stmt: &Stmt| match stmt {
            Stmt::Assign(to, _) => Path::of(to).is_some(),
            _ => matches!(stmt, Stmt::For { .. } | Stmt::Loop { .. } | Stmt::Team(_)),
        };
        for stmt in block {
            if let Stmt::For { counter, body, .. } = stmt {
                let open = [open, &[*counter]].concat();
                self.loops.push(open.clone());
                self.add(body, &open)?;
            } else if !matches!(stmt, Stmt::Assign(..)) && stmt.contains(&is_irregular) {
                return None;
            } else {
                self.pass_cost =
                    self.pass_cost.saturating_add(data_cost(std::slice::from_ref(stmt)));
            }
        }
        Some(())
    }
}

/// Whether a load is the same for all columns of a row, or for all rows of a column.
pub fn line_of(load: &Touched, shared: &SharedLoop, axes: [usize; 2]) -> Option<usize> {
    let [rows, columns] = axes.map(|axis| load.inputs & 1 << axis != 0);
    (load.inputs & shared.bit != 0 && rows != columns).then_some(columns.into())
}

pub fn is_turned(load: &Touched, [rows, columns]: [usize; 2]) -> bool {
    let is_across = load.inputs & 1 << columns != 0 && load.contiguous & 1 << columns == 0;
    is_across && load.contiguous & 1 << rows != 0
}

impl Reuse {
    /// Of a nest. `body` is flattened, and `interior` is made from it.
    pub fn of(kernel: &Kernel, usage: &Usage, body: &[Stmt], interior: &Interior) -> Option<Reuse> {
        let (axes, has_edges, interior) =
            (kernel.counters.len(), interior.has_tests, &interior.body);
        let found = Found::of(kernel, usage, interior)?;
        let columns =
            (0..axes).rev().find(|axis| found.stores & 1 << axis != 0).unwrap_or(axes - 1);
        let (front, pairs) =
            (Front::of(kernel, usage, body), (0..axes).rev().filter(|&rows| rows != columns));
        let pairs = Vec::from_iter(pairs.map(|rows| [rows, columns]));
        let inner_front = has_edges.then(|| Front::of(kernel, usage, interior));
        let product_of =
            |body, front| pairs.iter().find_map(|&axes| product(kernel, body, front, axes));
        let tested_product =
            || Some(Reuse { has_edges, ..product_of(interior, inner_front.as_ref()?)? });
        let window = || {
            let axes = *pairs.iter().find(|[rows, _]| found.slides & 1 << rows != 0)?;
            // A loop around the window, such as one over channels, has nothing to gain by unrolling.
            let rolled = inner_front.as_ref().unwrap_or(&front).shared.as_ref().filter(|outer| {
                found.slides & outer.bit == 0 && is_same_in_tile(outer.bounds, axes)
            });
            let mut loops = found.loops.clone();
            let is_rolled =
                |counter: &LocalId| rolled.as_ref().is_some_and(|outer| outer.counter == *counter);
            loops.iter_mut().for_each(|nest| nest.retain(|counter| !is_rolled(counter)));
            let pattern = Pattern::Window { loops, cost: found.pass_cost };
            Some(Reuse {
                axes,
                pattern,
                sites: found.sites[..found.needed_sites].into(),
                has_edges,
            })
        };
        let misordered = (columns != axes - 1).then(|| Reuse {
            axes: pairs[0],
            pattern: Pattern::Turned { bytes: 0 },
            sites: Vec::new(),
            has_edges: false,
        });
        product_of(body, &front)
            .or_else(window)
            .or_else(tested_product)
            .or_else(|| pairs.iter().find_map(|&axes| turned(&front, axes)))
            .or(misordered)
    }
}

fn product(kernel: &Kernel, body: &[Stmt], front: &Front, axes: [usize; 2]) -> Option<Reuse> {
    let shared = front.shared.as_ref()?;
    let of_line = |line| {
        shared.pass.loads.iter().filter(move |load| line_of(load, shared, axes) == Some(line))
    };
    let bytes = [0, 1].map(|line| of_line(line).map(|load| load.ty.size).sum());
    let (before, pass) = (&body[..front.before.len], body[front.before.len].blocks().next()?);
    let mut carried = Vec::new();
    walk(before, &mut |stmt| carried.extend(stmt.local_set()));
    carried.sort_unstable();
    carried.dedup();
    carried.retain(|&local| {
        pass.iter().any(|stmt| stmt.contains(&|stmt| stmt.local_set() == Some(local)))
    });
    let kept = shared.pass.changing.iter().map(|cell| cell.ty.size).max().unwrap_or(0);
    let carried_bytes =
        kept + carried.iter().map(|local| kernel.locals[local.0].ty.size).sum::<usize>();
    let pattern = Pattern::Product {
        counter: shared.counter,
        bytes,
        carried_bytes,
        pass_cost: data_cost(pass),
    };
    let sites =
        front.before.checks.iter().chain(&shared.pass.checks).map(|check| check.1).collect();
    (!bytes.contains(&0) && is_same_in_tile(shared.bounds, axes)).then_some(Reuse {
        axes,
        pattern,
        sites,
        has_edges: false,
    })
}

/// Whether a value with these inputs is the same for all iterations of a tile.
pub fn is_same_in_tile(inputs: Inputs, [rows, columns]: [usize; 2]) -> bool {
    inputs & (1 << rows | 1 << columns | super::symbolic::UNKNOWN) == 0
}

/// The cost of what is left when the indices are shared.
fn data_cost(pass: &[Stmt]) -> usize {
    let weigh = |stmt: &Stmt| match stmt {
        Stmt::Assign(to, _)
            if matches!(to.ty.scalar(), Some(Scalar::U64 | Scalar::I64 | Scalar::Bool)) =>
        {
            0
        }
        Stmt::Assign(_, Rvalue::Load(_) | Rvalue::Use(_) | Rvalue::Address(_)) => 0,
        _ => cost(std::slice::from_ref(stmt)),
    };
    pass.iter().map(weigh).fold(0, usize::saturating_add)
}

fn turned(front: &Front, axes: [usize; 2]) -> Option<Reuse> {
    let loads = Vec::from_iter(front.before.loads.iter().filter(|load| is_turned(load, axes)));
    let last = loads.last()?.position;
    let sites =
        front.before.checks.iter().filter(|check| check.0 < last).map(|check| check.1).collect();
    Some(Reuse {
        axes,
        pattern: Pattern::Turned { bytes: loads.iter().map(|load| load.ty.size).sum() },
        sites,
        has_edges: false,
    })
}

#[derive(Default)]
struct Found {
    /// The collapsed loops along which the first store's cells are neighbours.
    stores: Inputs,
    /// Those along which a load in the inner loops slides.
    slides: Inputs,
    /// Those along which it slides from one scalar to its neighbour.
    slides_by_cells: Inputs,
    /// For each block of the inner loops, the counters of those around it.
    loops: Vec<Vec<LocalId>>,
    pass_cost: usize,
    pass_bytes: usize,
    sites: Vec<usize>,
    /// How many of them come before the last load that slides.
    needed_sites: usize,
}

impl Found {
    /// A body with `team` loops shares nothing among its iterations.
    fn of(kernel: &Kernel, usage: &Usage, body: &[Stmt]) -> Option<Found> {
        if body.iter().any(|stmt| stmt.contains(&|stmt| matches!(stmt, Stmt::Team(_)))) {
            return None;
        }
        let (values, axes) = (Symbolic::new(kernel, usage), kernel.counters.len());
        let mut survey = Survey {
            values,
            overflows: Overflows::of(body),
            axes,
            open: Vec::new(),
            found: Found::default(),
        };
        survey.block(body);
        Some(survey.found)
    }
}

/// Goes through the statements that are under nothing but `For`s.
struct Survey<'a> {
    values: Symbolic<'a>,
    overflows: Overflows,
    axes: usize,
    open: Vec<LocalId>,
    found: Found,
}

impl Survey<'_> {
    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::For { counter, body, .. } => {
                    self.values.enter(*counter, body);
                    self.open.push(*counter);
                    self.found.loops.push(self.open.clone());
                    self.block(body);
                    self.open.pop();
                    self.values.leave(*counter, body);
                    continue;
                }
                Stmt::Assign(to, _) if to.local().is_none() && self.found.stores == 0 => {
                    let contiguous = self
                        .values
                        .address(to)
                        .map(|address| self.values.contiguous_along(&address));
                    self.found.stores = contiguous.unwrap_or(0) & ((1 << self.axes) - 1);
                }
                Stmt::Assign(_, Rvalue::Load(from)) if !self.open.is_empty() => self.load(from),
                _ => {}
            }
            walk(std::slice::from_ref(stmt), &mut |stmt| {
                if let Stmt::Check { site, .. } = stmt
                    && !self.overflows.has(stmt)
                {
                    self.found.sites.push(*site);
                }
            });
            if !self.open.is_empty() {
                self.found.pass_cost =
                    self.found.pass_cost.saturating_add(data_cost(std::slice::from_ref(stmt)));
            }
            self.values.step(stmt);
        }
    }

    fn load(&mut self, from: &Place) {
        let address = self.values.address(from).filter(|address| self.values.is_constant(address));
        let Some(address) = address else { return };
        let slides = address.indices().fold(0, |all, index| all | self.values.slides_along(index));
        if slides != 0 {
            self.found.slides |= slides;
            self.found.needed_sites = self.found.sites.len();
        }
        if from.ty.scalar().is_some() {
            self.found.slides_by_cells |= slides & self.values.contiguous_along(&address);
        }
        if address.indices().next().is_some() {
            self.found.pass_bytes += from.ty.size;
        }
    }
}
