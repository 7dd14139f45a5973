//! What a `target` changes on the host: the variables that it assigns, and those that it swaps.

use std::mem::MaybeUninit;

use super::{Launch, Options};
use crate::analysis::Structure;
use crate::data::inline::part_of;
use crate::data::marshal;
use crate::data::shape::Shape;
use crate::ir::*;

/// Refuses a target that cannot run as its clauses say.
pub fn check(kernel: &Kernel, structure: &Structure, options: Options) -> Result<(), Refusal> {
    let Some(target) = &kernel.target else { return Ok(()) };
    let refuse = |message| Err(Refusal { at: kernel.at, message });
    if let Some(path) =
        target.assigned.iter().chain(target.all_swapped()).next().filter(|_| options.nowait)
    {
        return refuse(format!(
            "the `target` changes the variable `{}`, so the host has to wait for it. Remove `nowait`, \
             or keep the value in a cell of an `Array`",
            kernel.name(path)
        ));
    }
    if structure.teamwork.as_ref().is_some_and(|work| work.needs_one_thread) {
        return refuse(
            "a variable of the `target` is an `Atomic`, or holds references beside cells that a `team` \
             loop writes; declare it outside, and map it"
                .into(),
        );
    }
    Ok(())
}

/// The bytes of the variables that a target swaps, as they once were. They own what they point to,
/// so this is no more than a way to put them in another order.
pub struct Arrangement(Vec<Vec<MaybeUninit<u8>>>);

impl Launch<'_> {
    /// Where a part of a capture is on the host. The path leads through no element and no enum.
    fn host_place(&self, path: &Path) -> (&'static Shape, *mut u8) {
        let shape = self.prepared.inputs[path.capture].shape;
        // SAFETY: the capture is a borrowed value of this shape.
        unsafe { part_of(shape, self.locate(path.capture), &path.steps) }
            .expect("a struct has all its fields")
    }

    fn swapped_bytes(&self) -> impl Iterator<Item = *mut [MaybeUninit<u8>]> {
        let paths = self.prepared.kernel.target.iter().flat_map(Target::all_swapped);
        let places = paths.map(|path| self.host_place(path));
        places.map(|(shape, host)| std::ptr::slice_from_raw_parts_mut(host.cast(), shape.host_size))
    }

    pub fn arrangement(&self) -> Arrangement {
        // SAFETY: each variable is borrowed exclusively, and any bytes may be seen as `MaybeUninit`.
        Arrangement(self.swapped_bytes().map(|bytes| unsafe { &*bytes }.to_vec()).collect())
    }

    /// # Safety
    /// The arrangement is one of this launch's variables, or a permutation of one within its groups.
    pub unsafe fn rearrange(&self, arrangement: &Arrangement) {
        for (bytes, value) in self.swapped_bytes().zip(&arrangement.0) {
            // SAFETY: the variable is borrowed exclusively, and in the end each value has one owner.
            unsafe { (*bytes).copy_from_slice(value) };
        }
    }

    /// # Safety
    /// If this is a target, `report` is what it has told the host, in device layout.
    #[inline]
    pub(super) unsafe fn store_target_report(&self, report: *const u8) {
        let kernel = &self.prepared.kernel;
        let Some(target) = kernel.target.as_ref().filter(|target| target.changes_variables())
        else {
            return;
        };
        let fields = |ty: Ty| &ty.record().expect("a tuple").fields[..];
        let [values, origins] = fields(kernel.target_report().expect("it is a target")) else {
            unreachable!("it has two parts")
        };
        for (path, value) in target.assigned.iter().zip(fields(values.ty)) {
            let (shape, host) = self.host_place(path);
            // SAFETY: that part of the report is a value of the variable's type, which is borrowed.
            unsafe { marshal::decode(shape, report.add(values.offset + value.offset), host) };
        }
        let Arrangement(before) = self.arrangement();
        // SAFETY: the report has an origin for each variable, which only swaps have changed.
        unsafe {
            let origins = report.add(origins.offset).cast::<u32>();
            let after =
                (0..before.len()).map(|number| before[origins.add(number).read() as usize].clone());
            self.rearrange(&Arrangement(after.collect()));
        }
    }
}
