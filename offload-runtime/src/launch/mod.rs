//! The one path from a directive to the CPU or a device.

pub mod cpu;
mod dispatch;
mod dump;
mod host_values;
mod inline;
mod input;
mod offsets;
mod on_device;
mod prepared;
mod staying;
mod target;
mod variants;
mod verdicts;
mod watch;

use std::any::TypeId;
use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

pub(crate) use dispatch::Dispatch;
use dispatch::FirstDispatch;
use host_values::Reader;
pub(crate) use offsets::CheckOnDevice;
pub(crate) use prepared::Prepared;
pub use staying::BufferOfCell;
pub(crate) use target::Arrangement;
pub(crate) use watch::WatchLaunches;

use crate::analysis::{Key, Verdict};
use crate::data::mapper::{Mapper, Scope};
use crate::data::marshal::blank_image;
use crate::data::objects::Survey;
use crate::data::plan::{Buffer, Run};
use crate::data::region::Table;
use crate::data::shape::Shape;
use crate::device::watch::may_be_watched;
use crate::device::{Address, Device};
use crate::error::{Result, panic_text};
use crate::ir::{Location, Path, Refusal};
use crate::lower::tree::{Library, Source};

/// What one directive keeps between launches. In generic code it serves every instantiation.
#[doc(hidden)]
pub struct Directive {
    at: Location,
    options: Options,
    instances: OnceLock<Box<Instance>>,
}

struct Instance {
    body: TypeId,
    /// If the captures can hold trait objects, the numbers of the types that it was prepared for.
    objects: Option<BTreeSet<usize>>,
    prepared: std::result::Result<Prepared, Refusal>,
    next: OnceLock<Box<Instance>>,
}

/// The clauses that have no run-time part.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Options {
    pub dynamic: bool,
    pub fast_math: bool,
    pub nowait: bool,
    pub reproducible: bool,
}

impl Directive {
    pub const fn new(file: &'static str, line: u32, column: u32, options: Options) -> Directive {
        Directive { at: Location { file, line, column }, options, instances: OnceLock::new() }
    }
}

/// One variable, or field of one, that a loop uses.
#[derive(Clone)]
#[doc(hidden)]
pub struct Captured<'a> {
    pub value: *const u8,
    pub shape: fn() -> &'static Shape,
    /// False if a `&` or a `Deref` lies between it and the place that a clause has borrowed.
    pub is_owned: bool,
    /// A target may assign or swap the variable itself, even if that is a reference.
    pub is_assigned: bool,
    /// If it is a reduced cell, which the host may have only a stale copy of.
    pub buffer: Option<BufferOfCell>,
    pub section: Option<Range<usize>>,
    /// The data regions that hold some part of it.
    pub regions: &'a [&'a Table],
}

impl Captured<'_> {
    #[inline]
    fn scope(&self) -> Scope<'_> {
        Scope { regions: self.regions, section: self.section.as_ref() }
    }
}

/// A loop's body, for one instantiation of the function around it.
#[derive(Clone, Copy)]
pub struct Body {
    pub id: TypeId,
    pub source: fn() -> Source,
    pub library: Library,
}

#[doc(hidden)]
pub struct Request<'a> {
    pub directive: &'static Directive,
    pub body: Body,
    pub captures: &'a [Captured<'a>],
    /// The trip count of each collapsed loop, outermost first.
    pub counts: &'a [usize],
    /// What the `device` and `if` clauses chose.
    pub device: Option<Device>,
    pub threads: Option<usize>,
    pub team_size: Option<usize>,
}

/// A loop's Rust body, for the CPU.
pub type Native<'a> = &'a dyn Fn(&cpu::Cpu);

/// A request that has passed every check. Its captures are borrowed for as long as it exists.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a>(Checked<'a>);

impl<'a> std::ops::Deref for Launch<'a> {
    type Target = Checked<'a>;

    #[inline]
    fn deref(&self) -> &Checked<'a> {
        &self.0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Checked<'a> {
    pub request: &'a Request<'a>,
    pub prepared: &'a Prepared,
    pub verdict: &'a Verdict,
    pub device: Device,
    pub iterations: usize,
    /// `None` under a tool, which may launch another kernel with the same verdict.
    pub first_dispatch: Option<&'a FirstDispatch>,
}

#[track_caller]
fn refuse(directive: &Directive, refusal: &Refusal) -> ! {
    panic!("cannot offload the loop at {}: {}\n  at {}", directive.at, refusal.message, refusal.at)
}

impl Request<'_> {
    /// # Safety
    /// The captures are borrowed for the call.
    #[inline]
    #[track_caller]
    unsafe fn prepared(&self, device: Device) -> &'static std::result::Result<Prepared, Refusal> {
        let (mut slot, mut found) = (&self.directive.instances, None);
        loop {
            let instance = match slot.get() {
                Some(instance) => instance,
                // SAFETY: the caller has borrowed the captures.
                None => self.first_instance(slot, unsafe { self.objects() }, device),
            };
            if instance.body == self.body.id {
                let Some(known) = &instance.objects else { return &instance.prepared };
                // SAFETY: the caller has borrowed the captures.
                let objects =
                    found.unwrap_or_else(|| unsafe { self.objects() }.unwrap_or_default());
                if objects == *known || instance.prepared.is_ok() && objects.is_subset(known) {
                    return &instance.prepared;
                }
                found = Some(objects);
            }
            slot = &instance.next;
        }
    }

    #[cold]
    fn first_instance(
        &self,
        slot: &'static OnceLock<Box<Instance>>,
        objects: Option<BTreeSet<usize>>,
        device: Device,
    ) -> &'static Instance {
        slot.get_or_init(|| {
            let numbers = objects.iter().flatten().copied();
            let prepared = device.compiling(|| Prepared::new(self, numbers));
            Box::new(Instance { body: self.body.id, objects, prepared, next: OnceLock::new() })
        })
    }

    /// The numbers of the types behind the captures' trait objects, if they can hold any.
    ///
    /// # Safety
    /// The captures are borrowed for the call.
    #[cold]
    #[track_caller]
    unsafe fn objects(&self) -> Option<BTreeSet<usize>> {
        let mut survey = None::<Survey>;
        for captured in self.captures.iter().filter(|captured| (captured.shape)().has_objects) {
            // SAFETY: a capture is a live value of its shape.
            let added =
                unsafe { survey.get_or_insert_default().add((captured.shape)(), captured.value) };
            if let Err(message) = added {
                refuse(self.directive, &Refusal { at: self.directive.at, message });
            }
        }
        survey.map(|survey| survey.numbers)
    }

    /// Runs the loop.
    ///
    /// # Safety
    /// The body, the captures and `native` come from one expansion of the macro. The captures are
    /// borrowed for the call, exclusively where a clause lets the loop write them.
    #[track_caller]
    pub unsafe fn run(&self, native: Native) -> Result<()> {
        let device = self.device.map_or_else(Device::try_current, Ok)?;
        // SAFETY: the captures are borrowed for this call.
        let mut prepared = match unsafe { self.prepared(device) } {
            Ok(prepared) => prepared,
            Err(refusal) => refuse(self.directive, refusal),
        };
        if self.counts.contains(&0) {
            return Ok(());
        }
        if let Err(refusal) = prepared.kernel.sampled.iter().try_for_each(|value| value.check()) {
            refuse(self.directive, &refusal);
        }
        let iterations =
            self.counts.iter().try_fold(1usize, |total, &count| total.checked_mul(count));
        let Some(iterations) = iterations.filter(|&total| total <= isize::MAX as usize) else {
            let message = format!("{:?} is too many iterations to count", self.counts);
            refuse(self.directive, &Refusal { at: self.directive.at, message });
        };
        if !prepared.arrays_in_place.is_empty() {
            // SAFETY: the captures are borrowed for this call, and `prepared` was made for this body's.
            prepared = unsafe { self.with_current_arrays(prepared, device)? };
        }
        // SAFETY: the captures are borrowed for this call, and `prepared` was made for this body's.
        let reader = |may_fetch| unsafe { Reader::new(&prepared.inputs, self.captures, may_fetch) };
        let is_watched = may_be_watched();
        let mut verdict = match prepared.verdict(self.counts, is_watched, reader) {
            Ok(verdict) => verdict,
            Err(refusal) => refuse(self.directive, &refusal),
        };
        if !verdict.verdict.offsets.is_empty() {
            verdict = self.with_checked_offsets(prepared, verdict, &reader, device)?;
        }
        let (first_dispatch, verdict) =
            (Some(&verdict.first_dispatch).filter(|_| !is_watched), &verdict.verdict);
        let checked =
            Checked { request: self, prepared, verdict, device, iterations, first_dispatch };
        // SAFETY: `Prepared` has refused any write that the borrows do not allow, the verdict has just
        // been confirmed on these captures, and `native` is the body that it is about.
        unsafe {
            let launch = Launch::new(checked);
            if is_watched {
                crate::Watcher::launch(&launch, native)
            } else {
                launch.perform(native)
            }
        }
    }
}

impl<'a> Launch<'a> {
    /// # Safety
    /// The captures are borrowed for `'a`, exclusively where the kernel writes them, and are those
    /// that `prepared` was made for. The verdict is true of the kernel on them.
    #[inline]
    pub unsafe fn new(checked: Checked<'a>) -> Launch<'a> {
        Launch(checked)
    }

    pub fn on(self, device: Device) -> Launch<'a> {
        Launch(Checked { device, ..self.0 })
    }

    /// Where a capture's value is on the host.
    #[inline]
    fn locate(&self, capture: usize) -> *mut u8 {
        // SAFETY: `new` asks that the input describe this capture, which is still borrowed.
        unsafe { self.prepared.inputs[capture].locate(&self.request.captures[capture]) }
    }

    fn scope(&self, capture: usize) -> Scope<'_> {
        self.request.captures[capture].scope()
    }

    /// Maps a capture that is a fixed-size array in a region, and returns its address if the loop is
    /// to use it on the device. Otherwise the capture is current on the host. `is_parameter` says
    /// that its value goes among the kernel's parameters.
    #[inline(never)]
    #[track_caller]
    fn map_fixed_array<'m>(
        &'m self,
        capture: usize,
        is_parameter: bool,
        mapper: &mut Mapper<'m>,
    ) -> Result<Option<Address>> {
        let (input, captured) = (&self.prepared.inputs[capture], &self.request.captures[capture]);
        let host = self.locate(capture);
        let Some(array) = captured.scope().fixed_array(input.shape, host) else { return Ok(None) };
        let kernel = &self.prepared.kernel;
        if kernel.reductions.as_ref().is_some_and(|all| all.captures.contains(&capture)) {
            return array.give_to_host(kernel.at).map(|()| None);
        }
        if is_parameter {
            return array.fetch().map(|()| None);
        }
        let (path, name) = (Path { capture, steps: Vec::new() }, &kernel.captures[capture].name);
        mapper.fixed_array(array, &path, name, !input.written.is_empty()).map(Some)
    }

    #[inline]
    fn mapper(&self, waits: bool) -> Mapper<'_> {
        let Directive { at, options, .. } = self.request.directive;
        Mapper::new(self.device, self.verdict, *at, waits, options.reproducible)
    }

    /// The capture of each reduction whose result goes to the host alone, and where.
    #[inline]
    fn reduced_addresses(&self) -> impl Iterator<Item = (usize, *const u8)> {
        let on_host =
            self.prepared.reduced.iter().filter(|&&capture| self.staying_cell(capture).is_none());
        on_host.map(|&capture| {
            let input = &self.prepared.inputs[capture];
            // SAFETY: the capture is a borrowed value of its input's shape.
            (capture, unsafe { input.shape.first_cell(self.locate(capture)) })
        })
    }

    pub fn options(&self) -> Options {
        self.request.directive.options
    }

    #[inline]
    fn reader(&self) -> Reader<'_> {
        // SAFETY: a launch exists only while its captures are borrowed, and these are their inputs.
        unsafe { Reader::new(&self.prepared.inputs, self.request.captures, false) }
    }

    /// The length of a capture that points to a slice.
    pub fn slice_len(&self, capture: usize) -> usize {
        self.reader().value(capture, &[Key::Deref]).unwrap_or(0) as usize
    }

    /// # Safety
    /// On the CPU, `native` is the body that the kernel was lowered from.
    #[inline]
    #[track_caller]
    pub unsafe fn perform(&self, native: Native) -> Result<()> {
        if self.device.is_cpu() { self.on_cpu(native) } else { self.on_device() }
    }

    /// Brings all that the loop can touch up to date on the host. With `to_write`, what it can write
    /// becomes stale everywhere else.
    pub fn bring_to_host(&self, to_write: bool) -> Result<()> {
        // An empty verdict says that nothing can be left behind.
        let whole =
            Launch(Checked { device: Device::cpu(), verdict: &Verdict::default(), ..self.0 });
        let mut mapper = whole.mapper(true);
        whole.map_tracked(&mut mapper)?;
        if to_write { mapper.finish(false, self.reduced_addresses()) } else { Ok(()) }
    }

    /// Brings the resident buffers to the device, and checks `present`, without running the loop.
    /// With `whole`, that includes those that the loop would overwrite.
    #[track_caller]
    pub fn bring_to_device(&self, whole: bool) -> Result<()> {
        let nothing_known = Verdict::default();
        let launch = Launch(Checked {
            verdict: if whole { &nothing_known } else { self.verdict },
            ..self.0
        });
        launch.map_tracked(&mut launch.mapper(true))
    }

    /// Whether even the CPU has to look at a capture's buffers.
    #[inline]
    fn is_tracked(&self, capture: usize) -> bool {
        let input = &self.prepared.inputs[capture];
        let sums_exactly = self.options().reproducible && Buffer::any_sink(&input.buffers);
        input.is_tracked
            || input.holder.is_some()
            || !self.request.captures[capture].regions.is_empty()
            || sums_exactly
    }

    #[inline]
    #[track_caller]
    fn map_tracked<'m>(&'m self, mapper: &mut Mapper<'m>) -> Result<()> {
        for (number, input) in self.prepared.inputs.iter().enumerate() {
            if self.is_tracked(number) {
                if self.map_staying_cell(number, mapper)?.is_some() {
                    continue;
                }
                if self.device.is_cpu() && input.is_fixed_array() {
                    self.map_fixed_array(number, false, mapper)?;
                }
                let size = if self.device.is_cpu() { 0 } else { input.shape.ty.size };
                let value = [Run::single(self.locate(number))];
                // SAFETY: the value has the input's shape, and is borrowed for longer than the mapper.
                unsafe {
                    mapper.map(
                        &input.buffers,
                        (input.shape, &value, false),
                        self.scope(number),
                        &mut blank_image(size),
                    )?;
                }
            }
        }
        Ok(())
    }

    #[track_caller]
    fn on_cpu(&self, native: Native) -> Result<()> {
        let directive = self.request.directive;
        let mut mapper = None;
        if (0..self.request.captures.len()).any(|capture| self.is_tracked(capture)) {
            self.map_tracked(mapper.insert(self.mapper(true)))?;
        }
        self.device.count_launch();
        let cpu = self.cpu();
        let outcome = catch_unwind(AssertUnwindSafe(|| native(&cpu)));
        if let Some(mapper) = &mapper {
            mapper.finish(outcome.is_err(), self.reduced_addresses())?;
        }
        outcome.map_err(|payload| {
            match panic_text(&*payload) {
                // The hook has printed the exact line; a caller that catches this learns the loop's.
                Some(text) => resume_unwind(Box::new(format!(
                    "{text}\n  in the loop at {}, on cpu",
                    directive.at
                ))),
                None => resume_unwind(payload),
            }
        })
    }
}
