//! The host memory that a loop may write, as runs of plain cells that can be saved and put back.

use std::collections::HashMap;
use std::ops::Range;

use super::leaves::{field_name, leaves};
use super::report::Iteration;
use crate::data::marshal::{self, Found, each_field};
use crate::data::objects::shape_by_number;
use crate::data::plan::Buffer;
use crate::data::shape::{Contents, Form, Shape, Sink};
use crate::error::Result;
use crate::ir::{Kind, LangItem, Path, Step, Ty};
use crate::launch::Launch;

/// A position within a variable.
#[derive(Clone)]
pub struct Position {
    pub path: Path,
    /// One for each `Step::Element`.
    pub indices: Vec<usize>,
    pub name: String,
}

enum Storage {
    Host(&'static Shape, *mut u8),
    Sink(*const dyn Sink),
}

/// Consecutive cells without pointers, or a single such value.
pub struct Piece {
    /// Of the array, or of the single value.
    pub at: Position,
    /// Of one cell.
    pub path: Path,
    pub cell: Ty,
    /// The cells that are mapped; `None` for a single value.
    pub window: Option<Range<usize>>,
    /// The shape of an `Array` with several axes.
    axes: Vec<usize>,
    /// Iterations combine their values in it.
    pub is_combined: bool,
    /// An `Append`.
    pub is_list: bool,
    storage: Storage,
}

#[derive(Default)]
pub struct Pieces {
    pub all: Vec<Piece>,
    /// The greatest length of each slice that the loop uses.
    pub longest: HashMap<Path, usize>,
}

impl Position {
    fn step(&self, step: Step, name: &str) -> Position {
        let name = format!("{}{name}", self.name);
        Position { path: self.path.join(step), indices: self.indices.clone(), name }
    }

    fn element(&self, index: usize) -> Position {
        let mut element = self.step(Step::Element, &format!("[{index}]"));
        element.indices.push(index);
        element
    }
}

impl Piece {
    /// The indices that lead to a cell, which counts from the start of the window.
    pub fn indices(&self, cell: usize) -> Vec<usize> {
        let own = self.window.as_ref().map(|window| window.start + cell);
        [&self.at.indices[..], own.as_slice()].concat()
    }

    pub fn cell_name(&self, cell: usize) -> String {
        let name = &self.at.name;
        match &self.window {
            None => name.clone(),
            Some(_) if self.is_list => format!("{name}[_]"),
            Some(window) if self.axes.len() < 2 => format!("{name}[{}]", window.start + cell),
            Some(_) => format!("{name}[{:?}]", Iteration::at(cell, &self.axes).counters),
        }
    }

    /// Whether it has a place in a file of results. A list of items with no bytes has none.
    pub fn is_saved(&self) -> bool {
        self.cell.size > 0
    }

    /// Whether the host's bytes are the cells' contents, with no padding.
    fn is_dense(&self, shape: &Shape) -> bool {
        let numbers = || leaves(self.cell).iter().map(|leaf| leaf.scalar.size()).sum::<usize>();
        shape.mirrored && numbers() == self.cell.size
    }

    /// # Safety
    /// The variable is still borrowed, and current on the host.
    pub unsafe fn read(&self) -> Result<Contents> {
        let (len, size) = (self.window.as_ref().map_or(1, Range::len), self.cell.size);
        // SAFETY: the storage holds `len` values of its shape, and the bytes have room for them.
        Ok(unsafe {
            match self.storage {
                Storage::Sink(sink) => (*sink).contents()?,
                Storage::Host(shape, host) if self.is_dense(shape) => {
                    std::slice::from_raw_parts(host, len * size).to_vec().into()
                }
                Storage::Host(shape, host) => {
                    let mut bytes = vec![0; len * size];
                    for (index, cell) in bytes.chunks_mut(size).enumerate() {
                        marshal::encode_numbers(
                            shape,
                            host.add(index * shape.host_size),
                            cell.as_mut_ptr(),
                        );
                    }
                    bytes.into()
                }
            }
        })
    }

    /// # Safety
    /// The variable is still borrowed exclusively, and the contents are valid cells that fit.
    pub unsafe fn write(&self, contents @ Contents { bytes, .. }: &Contents) {
        // SAFETY: nothing else can reach the storage, and it has room for as many cells as the bytes hold.
        unsafe {
            match self.storage {
                Storage::Sink(sink) => (*sink).restore(contents),
                Storage::Host(shape, host) if shape.mirrored => {
                    host.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                }
                Storage::Host(shape, host) => {
                    for (index, cell) in bytes.chunks(self.cell.size).enumerate() {
                        marshal::decode(shape, cell.as_ptr(), host.add(index * shape.host_size));
                    }
                }
            }
        }
    }
}

/// The walk over one capture.
struct Walk<'a> {
    pieces: &'a mut Pieces,
    is_reduced: bool,
}

/// One region of a capture: its inline part, or what a pointer points to.
#[derive(Clone, Copy)]
struct Region<'a> {
    buffers: &'a [Buffer],
    /// What may be written in it.
    written: &'a [Path],
    section: Option<&'a Range<usize>>,
}

impl Pieces {
    /// # Safety
    /// The launch's captures are valid. No cell is read, so they need not be current.
    pub unsafe fn of(launch: &Launch) -> Pieces {
        let (kernel, mut pieces) = (&launch.prepared.kernel, Pieces::default());
        let inputs = launch.prepared.inputs.iter().zip(launch.request.captures);
        for (capture, (input, captured)) in inputs.enumerate() {
            let in_state = kernel.reductions.iter().any(|all| all.captures.contains(&capture));
            let assigned = kernel.target.iter().flat_map(|target| &target.assigned);
            let assigned = assigned.filter(|path| path.capture == capture).map(|path| &path.steps);
            let routes =
                input.written.iter().chain(assigned).cloned().chain(in_state.then(Vec::new));
            let written = Vec::from_iter(routes.map(|steps| Path { capture, steps }));
            let is_reduced =
                in_state || kernel.array_reductions.iter().any(|a| a.capture == capture);
            let name = kernel.captures[capture].name.clone();
            let at =
                Position { path: Path { capture, steps: Vec::new() }, indices: Vec::new(), name };
            let region = Region {
                buffers: &input.buffers,
                written: &written,
                section: captured.section.as_ref(),
            };
            // SAFETY: the capture is a value of this shape.
            unsafe {
                Walk { pieces: &mut pieces, is_reduced }.value(
                    input.shape,
                    input.locate(captured),
                    at,
                    region,
                    &[],
                );
            }
        }
        pieces
    }
}

impl Walk<'_> {
    fn add(
        &mut self,
        at: Position,
        cell: Ty,
        window: Option<Range<usize>>,
        storage: Storage,
    ) -> Option<&mut Piece> {
        let path = if window.is_some() { at.path.join(Step::Element) } else { at.path.clone() };
        let is_combined = self.is_reduced || cell.contains(&|ty| ty.is(LangItem::Atomic));
        let piece = Piece {
            at,
            path,
            cell,
            window,
            axes: Vec::new(),
            is_combined,
            is_list: false,
            storage,
        };
        // A list still counts items that have no bytes.
        if cell.size == 0 && matches!(piece.storage, Storage::Host(..)) {
            return None;
        }
        self.pieces.all.push(piece);
        self.pieces.all.last_mut()
    }

    /// `axes` is the shape of the `Array` that this is a field of.
    unsafe fn value(
        &mut self,
        shape: &'static Shape,
        host: *mut u8,
        at: Position,
        region: Region,
        axes: &[usize],
    ) {
        let is_written = region.written.iter().any(|path| path.contains(&at.path));
        if !shape.ty.has_pointers && !region.written.iter().any(|path| path.overlaps(&at.path)) {
            return;
        }
        // SAFETY: each part lies where its shape says.
        unsafe {
            match shape.form {
                Form::Array(cell, len) if is_written && !shape.ty.has_pointers => {
                    self.add(at, cell.ty, Some(0..len), Storage::Host(cell, host));
                }
                _ if is_written && !shape.ty.has_pointers => {
                    self.add(at, shape.ty, None, Storage::Host(shape, host));
                }
                Form::Array(cell, len) => self.elements(cell, host, 0..len, &at, region),
                Form::Pointer { .. } | Form::Sink(_) => self.buffer(shape, host, at, region, axes),
                _ => {
                    let mut fields = Vec::new();
                    each_field(shape, host, |number, field, host| {
                        fields.push((number, field, host))
                    });
                    let mut axes: &[usize] = &[];
                    if shape.ty.is(LangItem::Array)
                        && let Some((_, lengths, host)) = fields.pop()
                        && let Kind::Array(_, count) = lengths.ty.kind
                    {
                        axes = std::slice::from_raw_parts(host.cast(), count);
                    }
                    for (number, field, host) in fields {
                        let at = at.step(Step::Field(number), &field_name(shape.ty, number));
                        self.value(field, host, at, region, axes);
                    }
                }
            }
        }
    }

    unsafe fn elements(
        &mut self,
        cell: &'static Shape,
        first: *mut u8,
        indices: Range<usize>,
        at: &Position,
        region: Region,
    ) {
        for index in indices {
            // SAFETY: the caller passes indices within the array.
            unsafe {
                self.value(cell, first.add(index * cell.host_size), at.element(index), region, &[])
            };
        }
    }

    unsafe fn buffer(
        &mut self,
        shape: &'static Shape,
        host: *mut u8,
        at: Position,
        region: Region,
        axes: &[usize],
    ) {
        let buffer = region.buffers.iter().find(|buffer| at.path.contains(&buffer.path));
        let Some(buffer) = buffer.filter(|buffer| buffer.used) else { return };
        let at = Position { path: buffer.path.clone(), ..at };
        // SAFETY: `host` is a value of the buffer's holder, and its run holds values of its target.
        unsafe {
            let Some(target) = buffer.target() else {
                let (Form::Sink(open), true) = (&shape.form, buffer.written) else { return };
                let cell = [Step::Field(0), Step::Deref, Step::Element]
                    .iter()
                    .fold(shape.ty, |ty, step| step.apply(ty));
                if let Some(piece) = self.add(at, cell, Some(0..0), Storage::Sink(open(host))) {
                    piece.is_list = shape.ty.is(LangItem::Append);
                    piece.is_combined = !piece.is_list;
                }
                return;
            };
            let found = Found { shape, host, device_offset: 0, row: None };
            let run = buffer.open(&found, region.section);
            if target.ty.is_object() {
                let number = run.extent.len;
                let Some(shape) = shape_by_number(number).filter(|_| buffer.written) else {
                    return;
                };
                let Buffer { path, inner, .. } = &buffer.of_object(number, shape);
                let written = std::slice::from_ref(path);
                let inner = Region { buffers: inner, written, section: None };
                let at = Position { path: path.clone(), ..at };
                return self.value(shape, run.extent.data, at, inner, &[]);
            }
            let inner = Region {
                buffers: &buffer.inner,
                written: if buffer.written { std::slice::from_ref(&buffer.path) } else { &[] },
                section: region.section.filter(|_| !target.ty.is_slice()),
            };
            let Form::Slice(cell) = target.form else {
                return self.value(target, run.extent.data, at, inner, &[]);
            };
            let longest = self.pieces.longest.entry(at.path.clone()).or_default();
            *longest = run.extent.len.max(*longest);
            if cell.ty.has_pointers {
                self.elements(cell, run.extent.data, run.window, &at, inner);
            } else if buffer.written {
                let storage = Storage::Host(cell, run.segment(cell).data);
                if let Some(piece) = self.add(at, cell.ty, Some(run.window), storage) {
                    piece.axes = axes.to_vec();
                }
            }
        }
    }
}
