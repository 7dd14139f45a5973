//! A variable that a target swaps may hold the first value of any in its group. So a length or a
//! shape in it is known only if all of them agree.

use super::Key;
use crate::analysis::Route;
use crate::ir::*;

fn keys_of(path: &Path) -> Vec<Key> {
    let key =
        |step: &Step| if let Step::Field(field) = *step { Key::Field(field) } else { Key::Deref };
    path.steps.iter().map(key).collect()
}

/// The places whose values a swap may bring to this one.
pub fn aliases(kernel: &Kernel, capture: usize, keys: &[Key]) -> Vec<Route> {
    for group in kernel.target.iter().flat_map(|target| &target.swapped) {
        let holds = |path: &&Path| path.capture == capture && keys.starts_with(&keys_of(path));
        if let Some(own) = group.iter().find(holds) {
            let within = |other: &Path| {
                (other.capture, [&keys_of(other), &keys[own.steps.len()..]].concat())
            };
            return group.iter().filter(|other| *other != own).map(within).collect();
        }
    }
    Vec::new()
}
