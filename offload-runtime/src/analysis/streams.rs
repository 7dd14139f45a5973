//! Whether the innermost loop goes through small cells in order, so that one wide access can serve
//! several iterations.

use super::interpret::{Access, Trace};
use super::usage::writes;
use crate::ir::*;

/// The bytes of the widest access.
pub const WIDE_BYTES: usize = 16;

/// How a row of iterations can be cut into runs whose stores are aligned.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Runs {
    /// The most iterations of a run. Half or a quarter of that is aligned too.
    pub len: usize,
    /// How many come before the first run.
    pub head: usize,
}

/// An access that moves along with the innermost loop. The numbers are in bytes.
struct Stream {
    first: i128,
    step: usize,
    /// The greatest power of two by which the starts of any two rows differ.
    row_alignment: usize,
    smallest_cell: usize,
    is_store: bool,
}

impl Runs {
    pub const SHORTEST: usize = 4;

    /// The largest cell that is worth joining with its neighbours.
    const SMALL_CELL: usize = 2;

    /// Whether any launch of a loop could have them.
    pub fn are_possible(kernel: &Kernel) -> bool {
        let is_small = |element: Ty| element.align <= Runs::SMALL_CELL;
        kernel
            .touches()
            .iter()
            .any(|touch| first_element(kernel, &touch.place).is_some_and(is_small))
    }

    /// If wide accesses would be worthwhile.
    pub fn of(kernel: &Kernel, trace: &Trace) -> Option<Runs> {
        let is_of_cells =
            |access: &&Access| !matches!(access.touch.usage, Use::Length | Use::Borrow { .. });
        // A table that data indexes, or a cell that a whole row reads, is no stream.
        let moves = |access: &&Access| {
            let mut forms = access.indices.iter().map(|index| &index.start);
            forms.any(|form| form.vars().any(|var| !trace.opaque[var] && trace.varies_in_row(var)))
        };
        let accesses = trace.accesses.iter().filter(is_of_cells).filter(moves);
        let streams: Vec<_> =
            accesses.map(|access| Stream::of(kernel, trace, access)).collect::<Option<_>>()?;
        let smallest = streams.iter().map(|stream| stream.smallest_cell).min()?;
        let stores = || streams.iter().filter(|stream| stream.is_store);
        let stored = stores().map(|stream| 1 << stream.step.trailing_zeros()).max().unwrap_or(1);
        let longest = (WIDE_BYTES / stored.max(smallest)).max(Runs::SHORTEST);
        let keeps_rows_aligned = |&len: &usize| {
            streams.iter().all(|stream| stream.row_alignment >= stream.alignment(len))
        };
        let mut lens = [longest, longest / 2, longest / 4].into_iter();
        let len = lens.find(keeps_rows_aligned).filter(|&len| len >= Runs::SHORTEST)?;
        // The fields of a struct, or interleaved channels, follow the first.
        let is_aligned = |stream: &Stream, head: usize| {
            let first = stream.first + (head * stream.step) as i128;
            first.rem_euclid(stream.alignment(len) as i128) < stream.step as i128
        };
        let head = (0..len).find(|&head| stores().all(|stream| is_aligned(stream, head)))?;
        (smallest <= Runs::SMALL_CELL).then_some(Runs { len, head })
    }
}

/// The type of the outermost element that a place is in.
fn first_element(kernel: &Kernel, place: &Place) -> Option<Ty> {
    let position = place.path.iter().position(|proj| proj.step() == Step::Element)?;
    kernel.ty_along(place.root, &place.path[..position]).element()
}

impl Stream {
    fn of(kernel: &Kernel, trace: &Trace, access: &Access) -> Option<Stream> {
        let (place, innermost) = (&access.touch.place, trace.axes - 1);
        let (index, within) = access.indices.split_first()?;
        let element = first_element(kernel, place)?;
        let is_fixed_within =
            within.iter().all(|index| !index.start.vars().any(|var| var < trace.axes));
        let is_plain =
            matches!(access.touch.usage, Use::Read | Use::Write) && !element.has_pointers;
        let terms = &index.start.terms;
        let &(_, stride @ 1..=4) = terms.iter().find(|term| term.0 == innermost)? else {
            return None;
        };
        let (step, size) = (stride as usize * element.size, element.size as i128);
        let mut products = index.start.vars().filter_map(|var| trace.products.get(&var));
        products.all(|factors| !factors.contains(&innermost)).then_some(())?;
        let is_of_rows = |var| {
            var < innermost
                || trace.symbols.vars().contains(&var)
                || trace.products.contains_key(&var)
        };
        let rows = terms.iter().filter(|term| is_of_rows(term.0)).map(|term| term.1 * size);
        let row_alignment =
            1 << rows.fold(WIDE_BYTES as i128, |all, row| all | row).trailing_zeros();
        let is_narrow = element.align <= 2 || element.scalar().is_some();
        (is_plain && is_fixed_within && is_narrow && (1..=2 * WIDE_BYTES).contains(&step)).then(
            || Stream {
                first: index.start.constant * size,
                step,
                row_alignment,
                smallest_cell: element.align,
                is_store: writes(access.touch.usage),
            },
        )
    }

    /// What runs of this length keep of the first one's alignment.
    fn alignment(&self, len: usize) -> usize {
        1 << ((len * self.step) | WIDE_BYTES).trailing_zeros()
    }
}

impl Trace {
    /// Whether a variable may differ between neighbouring iterations of the innermost loop.
    fn varies_in_row(&self, var: usize) -> bool {
        let is_counter = self.loops.iter().any(|counted| counted.position == var);
        var == self.axes - 1 || var >= self.symbols.vars().end.max(self.axes) && !is_counter
    }
}
