//! What a target's assignments and swaps add to its usage.

use super::{Usage, check_writable, each_under, is_shared_write, regions_along};
use crate::ir::*;

impl Usage {
    pub(super) fn of_target(mut self, kernel: &Kernel, target: &Target) -> Result<Usage, Refusal> {
        let of_all = |message| Refusal { at: kernel.at, message };
        for path in target.assigned.iter().chain(target.all_swapped()) {
            check_writable(kernel, path).map_err(of_all)?;
        }
        for variable in target.all_swapped() {
            self.add_swapped(kernel, variable).map_err(of_all)?;
        }
        for touch in kernel.touches() {
            let path = Path::of(&touch.place).expect("only captures are touched");
            self.check_by_value(kernel, touch, &path)
                .map_err(|message| Refusal { at: touch.at, message })?;
        }
        Ok(self)
    }

    /// What is done by one name may reach the cells of any variable that it is swapped with.
    fn add_swapped(&mut self, kernel: &Kernel, variable: &Path) -> Result<(), String> {
        let (name, mut buffers, mut collects) = (kernel.name(variable), Vec::new(), false);
        regions_along(variable).for_each(|region| self.region(&region, kernel.at).read = true);
        each_under(variable.clone(), kernel.ty_at(variable), &mut |under, ty| {
            let is_buffer = under.steps.last() == Some(&Step::Deref)
                && under != variable
                && (ty.is_slice() || !ty.has_pointers);
            let region = self.region(under, kernel.at);
            (region.read, region.write) = (true, region.write || is_buffer);
            buffers.extend(is_buffer.then(|| under.clone()));
            collects |= is_shared_write(ty);
        });
        if collects {
            return Err(format!(
                "a `target` cannot swap `{name}`, which holds an `Atomic`, a `Tally` or an `Append`; \
                 swap the buffers beside those"
            ));
        }
        let is_stray = |path: &&Path| {
            path.overlaps(variable) && !buffers.iter().any(|buffer| buffer.contains(path))
        };
        if let Some(part) = self.written.iter().find(is_stray) {
            return Err(format!(
                "the `target` swaps `{name}`, and may also change `{}` itself. Swap just the fields \
                 that hold buffers, and pass references to them as arguments, not in variables",
                kernel.name(part)
            ));
        }
        buffers.retain(|buffer| !self.written.contains(buffer));
        self.written.extend(buffers);
        self.handed_out.push(variable.clone());
        Ok(())
    }
}
