//! The buffers under a variable, as a tree, and the walk that finds them in a value.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::marshal::{Found, Segment, each_at};
use super::objects::{self, MAX_NESTING};
use super::residency::Tracked;
use super::shape::{Extent, Form, PointerKind, Shape};
use crate::ir::{Path, Step};

/// A list that most often has one item, and then costs a launch no allocation.
pub type Few<T> = SmallVec<[T; 1]>;

/// One position in a type that holds a pointer or a sink. In a value it may occur many times, as
/// the rows of a `Vec<Vec<_>>` do.
pub struct Buffer {
    /// The region behind it.
    pub path: Path,
    /// From an element of the enclosing buffer, or from the variable, to the pointer.
    pub route: Vec<Step>,
    /// The struct fields that the route starts with lead to the same offsets in every value.
    lead: Lead,
    pub holder: &'static Shape,
    pub inner: Vec<Buffer>,
    /// No `&` lies on the way to its cells.
    pub exclusive: bool,
    /// The rest is filled in for one loop.
    pub name: String,
    pub used: bool,
    pub written: bool,
    pub present: bool,
}

/// Where some steps into a value end.
#[derive(Clone, Copy)]
struct Lead {
    steps: usize,
    shape: &'static Shape,
    host_offset: usize,
    device_offset: usize,
}

impl Lead {
    fn along(shape: &'static Shape, route: &[Step]) -> Lead {
        let mut lead = Lead { steps: 0, shape, host_offset: 0, device_offset: 0 };
        while let (Some(&Step::Field(field)), Form::Fields(fields), Some(record)) =
            (route.get(lead.steps), &lead.shape.form, lead.shape.ty.record())
        {
            lead = Lead {
                steps: lead.steps + 1,
                shape: fields[field].1,
                host_offset: lead.host_offset + fields[field].0,
                device_offset: lead.device_offset + record.fields[field].offset,
            };
        }
        lead
    }
}

impl Buffer {
    /// The buffers directly under a value.
    pub fn under(shape: &'static Shape, path: &Path, exclusive: bool) -> Vec<Buffer> {
        let mut buffers = Vec::new();
        collect([shape; 2], path.clone(), Vec::new(), exclusive, &mut buffers);
        buffers
    }

    /// This buffer of trait objects, as one of those whose type has this number and shape. All that
    /// they lead to is used, and all that they own may be written if they are.
    pub fn of_object(&self, number: usize, shape: &'static Shape) -> Buffer {
        // No path of a kernel leads past a cell of an object, so no verdict speaks of these.
        let path = self.path.join(Step::Element).join(Step::Field(number));
        let mut inner = Buffer::under(shape, &path, self.exclusive);
        Buffer::each_mut(&mut inner, &mut |buffer| {
            (buffer.name, buffer.used) = (self.name.clone(), buffer.target().is_some());
            buffer.written = self.written && buffer.exclusive && buffer.used;
        });
        let (route, name) = (Vec::new(), self.name.clone());
        Buffer { path, route, inner, name, present: false, ..*self }
    }

    /// Sorts its runs into those that travel together.
    pub fn bundles(&self, cell: &Shape, runs: &[Run]) -> Few<Few<usize>> {
        match self.inner.is_empty() {
            true => bundle(cell, runs),
            false => smallvec![(0..runs.len()).collect()],
        }
    }

    /// What its pointer points to; a sink has nothing.
    pub fn target(&self) -> Option<&'static Shape> {
        if let Form::Pointer { target, .. } = self.holder.form { Some(target) } else { None }
    }

    pub fn may_be_resident(&self) -> bool {
        let kind = |kind| matches!(kind, PointerKind::Resident | PointerKind::Viewed(_));
        matches!(self.holder.form, Form::Pointer { kind: k, .. } if kind(k))
    }

    /// Whether indexing the variable reaches these cells, so that its section is theirs.
    fn is_the_variable(&self) -> bool {
        let steps = self.path.steps.iter().filter(|step| **step != Step::Deref);
        steps.count() == usize::from(self.may_be_resident())
            && !self.path.steps.contains(&Step::Element)
    }

    /// Whether a loop reads it through an image: it is a boxed value, or its elements hold pointers.
    pub fn is_spine(&self) -> bool {
        let is_single = self.target().is_some_and(|target| !target.ty.is_slice());
        self.used && (is_single || !self.inner.is_empty())
    }

    /// Whether a loop uses a collector in or under one of them.
    pub fn any_sink(buffers: &[Buffer]) -> bool {
        let is_sink = |one: &Buffer| one.target().is_none() || Buffer::any_sink(&one.inner);
        buffers.iter().filter(|buffer| buffer.used).any(is_sink)
    }

    pub fn each_mut(buffers: &mut [Buffer], visit: &mut impl FnMut(&mut Buffer)) {
        for buffer in buffers {
            visit(buffer);
            Buffer::each_mut(&mut buffer.inner, visit);
        }
    }

    /// Adds every occurrence within the given runs of elements to `found`.
    ///
    /// # Safety
    /// The runs are values of the shape that this buffer is under.
    #[inline(always)]
    pub unsafe fn find(&self, shape: &Shape, runs: &[Run], in_slice: bool, found: &mut Few<Found>) {
        let (lead, rest) = (self.lead, &self.route[self.lead.steps..]);
        let mut device_offset = lead.device_offset;
        for run in runs {
            for index in run.window.clone() {
                let host = run.extent.data.wrapping_add(index * shape.host_size + lead.host_offset);
                let row = run.row.or(in_slice.then_some(index));
                let start = Found { shape: lead.shape, host, device_offset, row };
                match rest {
                    [] => found.push(start),
                    // SAFETY: the window lies within the run, and the lead within an element.
                    _ => unsafe { each_at(start, rest, &mut |one| found.push(one)) },
                }
                device_offset += shape.ty.size;
            }
        }
    }

    /// What one occurrence of its pointer points to.
    ///
    /// # Safety
    /// `found.host` is a value of the holder's shape, as what [`find`](Self::find) returns is.
    #[inline(always)]
    pub unsafe fn open(&self, found: &Found, section: Option<&Range<usize>>) -> Run {
        let Form::Pointer { open, target, .. } = self.holder.form else {
            unreachable!("a sink has no cells on the host")
        };
        // SAFETY: `open` is the holder's own function, and `found.host` a holder.
        let extent = unsafe { open(found.host) };
        let applies = |range: &&Range<usize>| {
            extent.resident.is_none()
                && range.end <= extent.len
                && target.ty.is_slice()
                && self.is_the_variable()
        };
        Run {
            extent,
            window: section.filter(applies).cloned().unwrap_or(0..extent.len),
            row: found.row,
        }
    }
}

/// `route` leads from a value of the `outer` shape to one of `shape`.
fn collect(
    [outer, shape]: [&'static Shape; 2],
    path: Path,
    route: Vec<Step>,
    exclusive: bool,
    out: &mut Vec<Buffer>,
) {
    let mut descend = |step, inner| {
        collect([outer, inner], path.join(step), [&route[..], &[step]].concat(), exclusive, out);
    };
    let (path, inner, exclusive) = match &shape.form {
        _ if !shape.ty.has_pointers => return,
        Form::Fields(fields) => {
            return fields
                .iter()
                .enumerate()
                .for_each(|(i, field)| descend(Step::Field(i), field.1));
        }
        Form::Enum { fields, .. } => {
            return fields
                .iter()
                .enumerate()
                .for_each(|(i, field)| descend(Step::Field(i + 1), field));
        }
        Form::Array(element, _) => return descend(Step::Element, element),
        Form::Pointer { target, kind, .. } => {
            let (path, exclusive) = (path.join(Step::Deref), exclusive && !kind.is_read_only());
            let cell = if target.ty.is_slice() { path.join(Step::Element) } else { path.clone() };
            (path, Buffer::under(target.cell(), &cell, exclusive), exclusive)
        }
        // A sink's first field points to its device part.
        Form::Sink(_) => (path.join(Step::Field(0)).join(Step::Deref), Vec::new(), exclusive),
        Form::Scalar | Form::Slice(_) => unreachable!("neither holds a pointer inline"),
    };
    let (name, used, written, present) = (String::new(), true, false, false);
    let lead = Lead::along(outer, &route);
    out.push(Buffer {
        path,
        route,
        lead,
        holder: shape,
        inner,
        exclusive,
        name,
        used,
        written,
        present,
    });
}

/// The elements behind one pointer.
#[derive(Clone)]
pub struct Run {
    pub extent: Extent,
    /// The part that is mapped.
    pub window: Range<usize>,
    pub row: Option<usize>,
}

impl Run {
    /// A variable, as a run of one.
    pub fn single(host: *const u8) -> Run {
        Run { extent: Extent::on_host(host.cast_mut(), 1), window: 0..1, row: None }
    }

    /// The shape and the run of the elements, if the value is a fixed-size array of plain data.
    pub fn of_fixed_array(shape: &'static Shape, host: *const u8) -> Option<(&'static Shape, Run)> {
        let (cell, len) = shape.fixed_cells()?;
        let run = Run { extent: Extent::on_host(host.cast_mut(), len), window: 0..len, row: None };
        Some((cell, run))
    }

    /// The whole of the array that these cells are of, if it tracks where it is current.
    ///
    /// # Safety
    /// `cell` is the shape of the elements, and what the run was opened from is borrowed for `'a`.
    #[inline]
    pub unsafe fn tracked<'a>(&self, cell: &'static Shape) -> Option<Tracked<'a>> {
        let (residency, whole) = self.extent.resident?;
        // SAFETY: only a view makes such an extent, from a residency that it borrows and its cells.
        Some(unsafe { Tracked::new(residency.as_ref(), cell, whole) })
    }

    pub fn segment(&self, cell: &Shape) -> Segment {
        Segment { data: self.extent.data, len: self.extent.len }.part(cell, self.window.clone())
    }
}

/// Sorts runs with no pointers and no residency into those that travel together: a large one or one of a few goes
/// alone, straight from its host memory, and the rest are packed into one copy.
fn bundle(cell: &Shape, runs: &[Run]) -> Few<Few<usize>> {
    const FEW: usize = 4;
    const LARGE_BYTES: usize = 64 << 10;
    let (mut bundles, mut packed) = (Few::new(), Few::new());
    for (index, run) in runs.iter().enumerate().filter(|(_, run)| !run.window.is_empty()) {
        let large = run.window.len() * cell.ty.size >= LARGE_BYTES;
        if runs.len() <= FEW || large {
            bundles.push(smallvec![index]);
        } else {
            packed.push(index);
        }
    }
    bundles.extend((!packed.is_empty()).then_some(packed));
    bundles
}

/// Visits each bundle of slices under a value, and each fixed-size array that a pointer leads
/// straight to: its buffer, its element's shape and its runs.
///
/// # Safety
/// `value` is a value of this shape.
pub unsafe fn each_bundle(
    shape: &'static Shape,
    value: *const u8,
    section: Option<&Range<usize>>,
    mut visit: impl FnMut(&Buffer, &'static Shape, &[&Run]),
) {
    let buffers = Buffer::under(shape, &Path { capture: 0, steps: Vec::new() }, true);
    // SAFETY: the one run is `value`, and the buffers are those under its shape.
    unsafe {
        each_bundle_in(&buffers, (shape, &[Run::single(value)], false), section, 0, &mut visit)
    }
}

/// `nesting` counts the trait objects that these values lie in.
unsafe fn each_bundle_in(
    buffers: &[Buffer],
    (shape, runs, in_slice): (&'static Shape, &[Run], bool),
    section: Option<&Range<usize>>,
    nesting: usize,
    visit: &mut impl FnMut(&Buffer, &'static Shape, &[&Run]),
) {
    for buffer in buffers {
        let Some(target) = buffer.target() else { continue };
        let mut found = Few::new();
        // SAFETY: the caller passes values of the shape that the buffers are under.
        unsafe { buffer.find(shape, runs, in_slice, &mut found) };
        // SAFETY: `find` has just returned these.
        let runs = found.iter().map(|one| unsafe { buffer.open(one, section) });
        let (resident, runs): (Vec<_>, Vec<_>) =
            runs.partition(|run| run.extent.resident.is_some());
        if target.ty.is_object() {
            // A launch refuses objects that lie deeper.
            for (number, shape, runs) in objects::by_type(&runs).filter(|_| nesting < MAX_NESTING) {
                let buffer = buffer.of_object(number, shape);
                for members in
                    buffer.bundles(shape, &runs).into_iter().filter(|_| shape.ty.size > 0)
                {
                    visit(&buffer, shape, &Vec::from_iter(members.iter().map(|&at| &runs[at])));
                }
                // SAFETY: an object's number is that of its type, so the runs are values of this shape.
                unsafe {
                    each_bundle_in(&buffer.inner, (shape, &runs, false), None, nesting + 1, visit)
                };
            }
            continue;
        }
        let (cell, is_slice) = (target.cell(), target.ty.is_slice());
        for run in resident.iter().filter(|run| !run.window.is_empty()) {
            visit(buffer, cell, &[run]);
        }
        if buffer.inner.is_empty() && is_slice {
            for members in bundle(cell, &runs) {
                visit(buffer, cell, &members.iter().map(|&index| &runs[index]).collect::<Vec<_>>());
            }
        } else if let [only] = &runs[..]
            && !buffer.path.steps.contains(&Step::Element)
            && let Some((cell, run)) = Run::of_fixed_array(target, only.extent.data)
        {
            visit(buffer, cell, &[&run]);
        } else if !runs.is_empty() {
            if is_slice {
                visit(buffer, cell, &runs.iter().collect::<Vec<_>>());
            }
            // SAFETY: the runs are what the pointers point to.
            unsafe {
                each_bundle_in(&buffer.inner, (cell, &runs, is_slice), section, nesting, visit)
            };
        }
    }
}
