//! What a loop does with each of its captures, and how they reach a device as parameters.

use super::Captured;
use crate::analysis::Usage;
use crate::data::plan::Buffer;
use crate::data::shape::{Form, PointerKind, Shape};
use crate::ir::*;
use crate::lower;

const MAX_DIRECT_BUFFERS: usize = 64;

/// One capture.
pub struct Input {
    pub shape: &'static Shape,
    /// If the variable is a reference to `shape`, what kind.
    reference: Option<PointerKind>,
    /// Nothing on the way to it is shared.
    is_exclusive: bool,
    /// If it is a reduced cell that may stay on a device, the shape of its buffer's variable.
    pub holder: Option<&'static Shape>,
    pub buffers: Vec<Buffer>,
    /// Even the CPU has to look at its buffers.
    pub is_tracked: bool,
    /// The routes to inline parts that the loop may write.
    pub written: Vec<Vec<Step>>,
}

impl Input {
    /// With their own types, or with those that a kernel has for them.
    pub fn all(captures: &[Captured], kernel: Option<&Kernel>) -> Vec<Input> {
        (0..).zip(captures).map(|(number, captured)| Input::new(number, captured, kernel)).collect()
    }

    fn new(number: usize, captured: &Captured, kernel: Option<&Kernel>) -> Input {
        let shape = (captured.shape)();
        let (shape, reference) = match shape.form {
            Form::Pointer {
                target,
                kind: kind @ (PointerKind::Shared | PointerKind::Unique),
                ..
            } if !target.ty.is_slice() && !captured.is_assigned => (target, Some(kind)),
            _ => (shape, None),
        };
        let shape = kernel.map_or(shape, |kernel| shape.seen_as(kernel.captures[number].ty));
        let root = Path { capture: number, steps: Vec::new() };
        let is_exclusive = captured.is_owned && reference != Some(PointerKind::Shared);
        let buffers = Buffer::under(shape, &root, is_exclusive);
        let holder = captured.buffer.map(|buffer| (buffer.shape)());
        Input {
            shape,
            reference,
            is_exclusive,
            holder,
            buffers,
            is_tracked: false,
            written: Vec::new(),
        }
    }

    #[inline]
    pub fn is_fixed_array(&self) -> bool {
        self.shape.fixed_cells().is_some()
    }

    /// The address of the value.
    ///
    /// # Safety
    /// `captured` is this capture.
    #[inline]
    pub unsafe fn locate(&self, captured: &Captured) -> *mut u8 {
        match self.reference {
            // SAFETY: the variable is a thin reference.
            Some(_) => unsafe { captured.value.cast::<*mut u8>().read() },
            None => captured.value.cast_mut(),
        }
    }

    pub fn for_lowering(&self) -> lower::Input {
        lower::Input {
            ty: self.shape.ty,
            by_reference: self.reference.is_some(),
            contains_unique_refs: contain_unique_refs(&self.buffers),
        }
    }

    /// Notes what the loop does with this capture, and refuses a write that Rust's borrows do not allow.
    pub fn mark_use(
        &mut self,
        number: usize,
        kernel: &Kernel,
        usage: &Usage,
    ) -> Result<(), Refusal> {
        let behind_shared = |path: &Path, at| {
            let name = kernel.name(path);
            let message = format!(
                "the loop writes `{name}`, but reaches it through a `&` or a `Deref`, so other code could \
             be using it. Own it or borrow it with `&mut` (take `&mut self`), and name it in `map(tofrom: ..)`"
            );
            Refusal { at, message }
        };
        let (mut is_tracked, mut refusal) = (false, None);
        Buffer::each_mut(&mut self.buffers, &mut |buffer| {
            let access = usage.regions.get(&buffer.path);
            buffer.name = kernel.name(&buffer.path);
            buffer.used = access.is_some();
            buffer.written = buffer.exclusive && access.is_some_and(|access| access.changes());
            buffer.present = kernel.present.iter().any(|path| path.contains(&buffer.path));
            let is_object = buffer.target().is_some_and(|target| target.ty.is_object());
            is_tracked |= buffer.used && (buffer.present || buffer.may_be_resident() || is_object);
            if let Some(access) =
                access.filter(|access| !buffer.exclusive && (access.write || access.shared))
            {
                refusal = Some(behind_shared(&buffer.path, access.at));
            }
        });
        self.is_tracked = is_tracked;
        let root = Path { capture: number, steps: Vec::new() };
        let target = kernel.target.iter();
        let mut changed =
            target.flat_map(|target| target.assigned.iter().chain(target.all_swapped()));
        if let Some(path) = changed.find(|path| path.capture == number && !self.is_exclusive) {
            return Err(behind_shared(path, kernel.at));
        }
        if let Some(access) = usage.regions.get(&root).filter(|access| access.changes()) {
            if !self.is_exclusive {
                return Err(behind_shared(&root, access.at));
            }
            let inline = kernel
                .writable
                .iter()
                .filter(|path| root.contains(path) && !path.steps.contains(&Step::Deref));
            self.written = inline.map(|path| path.steps.clone()).collect();
        }
        refusal.map_or(Ok(()), Err)
    }
}

fn contain_unique_refs(buffers: &[Buffer]) -> bool {
    buffers.iter().any(|buffer| {
        let unique = matches!(buffer.holder.form, Form::Pointer { kind: PointerKind::Unique, .. });
        let in_element = buffer.path.steps.contains(&Step::Element);
        (unique && buffer.exclusive && in_element) || contain_unique_refs(&buffer.inner)
    })
}

pub fn parameters(kernel: &Kernel, usage: &Usage, inputs: &[Input]) -> Parameters {
    let mut direct = Vec::new();
    for (input, buffer) in
        inputs.iter().flat_map(|input| input.buffers.iter().map(move |b| (input, b)))
    {
        let is_plain_slice = buffer.target().is_some_and(|cells| {
            cells.ty.is_slice() && !cells.ty.has_pointers && !cells.has_objects
        });
        let is_direct =
            usage.regions.get(&buffer.path).is_some_and(|access| !access.shared && !access.loaded)
                && !kernel.independent.iter().any(|path| path.overlaps(&buffer.path))
                && !buffer.route.contains(&Step::Element);
        if is_plain_slice && is_direct && direct.len() < MAX_DIRECT_BUFFERS {
            let (_, offset) =
                buffer.route.iter().fold((input.shape.ty, 0), |(ty, offset), step| {
                    let (Step::Field(field), Some(record)) = (step, ty.record()) else {
                        unreachable!("only fields")
                    };
                    (record.fields[*field].ty, offset + record.fields[*field].offset)
                });
            direct.push(DirectBuffer {
                path: buffer.path.clone(),
                written: buffer.written,
                offset,
            });
        }
    }
    let captures = inputs.iter().enumerate().map(|(capture, input)| {
        let own = usage.regions.get(&Path { capture, steps: Vec::new() });
        (input.shape.ty, !input.written.is_empty() || own.is_some_and(|access| access.loaded))
    });
    Parameters::new(direct, &Vec::from_iter(captures))
}
