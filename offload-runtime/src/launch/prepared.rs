//! All that is worked out once for a loop: its kernel, its buffers and its parameters.

use std::sync::Arc;

use parking_lot::Mutex;

use super::dispatch::HostPlace;
use super::host_values::{Observation, Reader};
use super::variants::Variants;
use super::{Captured, Request};
use crate::analysis::{self, Structure, Usage, Verdict};
use crate::data::plan::Buffer;
use crate::data::shape::{Form, PointerKind, Shape};
use crate::device::register_sites;
use crate::ir::*;
use crate::lower;

/// One capture.
pub struct Input {
    pub shape: &'static Shape,
    /// If the variable is a reference to `shape`, what kind.
    reference: Option<PointerKind>,
    /// Nothing on the way to it is shared.
    is_exclusive: bool,
    pub buffers: Vec<Buffer>,
    /// Even the CPU has to look at its buffers.
    pub is_tracked: bool,
    /// The routes to inline parts that the loop may write.
    pub written: Vec<Vec<Step>>,
}

impl Input {
    fn all(captures: &[Captured]) -> Vec<Input> {
        captures.iter().enumerate().map(|(number, captured)| Input::new(number, captured)).collect()
    }

    fn new(number: usize, captured: &Captured) -> Input {
        let shape = (captured.shape)();
        let (shape, reference) = match shape.form {
            Form::Pointer {
                target,
                kind: kind @ (PointerKind::Shared | PointerKind::Unique),
                ..
            } if !target.ty.is_slice() => (target, Some(kind)),
            _ => (shape, None),
        };
        let root = Path { capture: number, steps: Vec::new() };
        let is_exclusive = captured.is_owned && reference != Some(PointerKind::Shared);
        let buffers = Buffer::under(shape, &root, is_exclusive);
        Input { shape, reference, is_exclusive, buffers, is_tracked: false, written: Vec::new() }
    }

    #[inline]
    pub fn is_fixed_array(&self) -> bool {
        matches!(self.shape.form, Form::Array(..))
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
}

/// A verdict, and the trip counts and host values that it rests on.
pub struct Judged {
    counts: Vec<usize>,
    observations: Vec<Observation>,
    may_fetch: bool,
    pub verdict: Verdict,
}

pub struct Prepared {
    pub kernel: Kernel,
    pub usage: Usage,
    pub structure: Structure,
    pub cpu: super::cpu::Profile,
    pub inputs: Vec<Input>,
    /// The captures that are reductions.
    pub reduced: Vec<usize>,
    pub parameters: Parameters,
    pub specialized: Vec<HostPlace>,
    pub fault_id: u64,
    pub variants: Variants,
    pub derived: <crate::Watcher as super::WatchLaunches>::Derived,
    /// Most recent last.
    verdicts: Mutex<Vec<Arc<Judged>>>,
}

const REMEMBERED_VERDICTS: usize = 16;

const MAX_DIRECT_BUFFERS: usize = 64;

fn holds_unique_refs(buffers: &[Buffer]) -> bool {
    buffers.iter().any(|buffer| {
        let unique = matches!(buffer.holder.form, Form::Pointer { kind: PointerKind::Unique, .. });
        let in_element = buffer.path.steps.contains(&Step::Element);
        (unique && buffer.exclusive && in_element) || holds_unique_refs(&buffer.inner)
    })
}

impl Prepared {
    pub fn new(request: &Request) -> Result<Prepared, Refusal> {
        let inputs = Input::all(request.captures);
        let types = inputs.iter().map(|input| lower::Input {
            ty: input.shape.ty,
            by_reference: input.reference.is_some(),
            holds_unique_refs: holds_unique_refs(&input.buffers),
        });
        let (at, body, types) = (request.directive.at, request.body, types.collect());
        // Inlining recurses as deep as the calls and expressions nest.
        let lowering = std::thread::Builder::new().stack_size(1 << 28).spawn(move || {
            let kernel = lower::lower(at, (body.source)(), types, body.library)?;
            let usage = Usage::of(&kernel)?;
            Ok((Structure::of(&kernel, &usage), usage, kernel))
        });
        let lowered = lowering.expect("a thread can be started").join();
        let (structure, usage, kernel) =
            lowered.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if let Some(at) =
            kernel.unordered_team_sum.filter(|_| request.directive.options.reproducible)
        {
            let message = "under `reproducible`, a `team` loop cannot update an array of floats that \
                           the outer loop reduces. Let the team reduce into an array of the outer \
                           body, and add that to the total after the team loop";
            return Err(Refusal { at, message: message.into() });
        }
        Prepared::assemble(kernel, usage, structure, inputs)
    }

    /// For a tool's copy of a kernel that has been accepted.
    pub fn of_changed(kernel: Kernel, captures: &[Captured]) -> Prepared {
        Usage::of(&kernel)
            .and_then(|usage| {
                let structure = Structure::of(&kernel, &usage);
                Prepared::assemble(kernel, usage, structure, Input::all(captures))
            })
            .expect("a tool adds nothing that is refused")
    }

    fn assemble(
        kernel: Kernel,
        usage: Usage,
        structure: Structure,
        mut inputs: Vec<Input>,
    ) -> Result<Prepared, Refusal> {
        for (number, input) in inputs.iter_mut().enumerate() {
            mark_use(input, number, &kernel, &usage)?;
        }
        let parameters = lay_out(&kernel, &usage, &inputs);
        let (specialized, fault_id) =
            (HostPlace::specialized(&kernel, &usage), register_sites(&kernel.sites));
        let (variants, derived, verdicts) = Default::default();
        let in_state = kernel.reductions.iter().flat_map(|all| all.captures.iter().copied());
        Ok(Prepared {
            reduced: in_state
                .chain(kernel.array_reductions.iter().map(|array| array.capture))
                .collect(),
            cpu: super::cpu::Profile::of(&kernel, &usage),
            kernel,
            structure,
            usage,
            inputs,
            parameters,
            specialized,
            fault_id,
            variants,
            derived,
            verdicts,
        })
    }

    /// # Safety
    /// As for [`Request::run`].
    #[inline]
    pub unsafe fn verdict(&self, request: &Request) -> Result<Arc<Judged>, Refusal> {
        // SAFETY: as the caller promises.
        let reader = |may_fetch| unsafe { Reader::new(&self.inputs, request.captures, may_fetch) };
        let applies = |known: &&Arc<Judged>| {
            known.counts == request.counts && reader(known.may_fetch).confirms(&known.observations)
        };
        if let Some(known) = self.verdicts.lock().iter().rfind(applies) {
            return Ok(known.clone());
        }
        let judge = |may_fetch| {
            let mut reader = reader(may_fetch);
            let verdict = analysis::judge(&self.kernel, &self.usage, request.counts, &mut reader)?;
            let (counts, observations) = (request.counts.to_vec(), reader.observations);
            Ok(Arc::new(Judged { counts, observations, may_fetch, verdict }))
        };
        // A stride that a device computed is fetched only if the proof fails without it.
        let judged = judge(false).or_else(|_: Refusal| judge(true))?;
        let mut verdicts = self.verdicts.lock();
        if verdicts.len() == REMEMBERED_VERDICTS {
            verdicts.remove(0);
        }
        verdicts.push(judged.clone());
        Ok(judged)
    }
}

fn mark_use(
    input: &mut Input,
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
    Buffer::each_mut(&mut input.buffers, &mut |buffer| {
        let access = usage.regions.get(&buffer.path);
        buffer.name = kernel.name(&buffer.path);
        buffer.used = access.is_some();
        buffer.written = buffer.exclusive && access.is_some_and(|access| access.changes());
        buffer.present = kernel.present.iter().any(|path| path.contains(&buffer.path));
        is_tracked |= buffer.used && (buffer.present || buffer.may_be_resident());
        if let Some(access) =
            access.filter(|access| !buffer.exclusive && (access.write || access.shared))
        {
            refusal = Some(behind_shared(&buffer.path, access.at));
        }
    });
    input.is_tracked = is_tracked;
    let root = Path { capture: number, steps: Vec::new() };
    if let Some(access) = usage.regions.get(&root).filter(|access| access.changes()) {
        if !input.is_exclusive {
            return Err(behind_shared(&root, access.at));
        }
        let inline = kernel
            .writable
            .iter()
            .filter(|path| root.contains(path) && !path.steps.contains(&Step::Deref));
        input.written = inline.map(|path| path.steps.clone()).collect();
    }
    refusal.map_or(Ok(()), Err)
}

fn lay_out(kernel: &Kernel, usage: &Usage, inputs: &[Input]) -> Parameters {
    let mut direct = Vec::new();
    for (input, buffer) in
        inputs.iter().flat_map(|input| input.buffers.iter().map(move |b| (input, b)))
    {
        let is_plain_slice =
            buffer.target().is_some_and(|cells| cells.ty.is_slice() && !cells.ty.has_pointers);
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
