//! Lists the settings that the program reads, so that a launch passes just those.

use std::collections::BTreeSet;

use super::Context;
use crate::ir::*;

pub fn run(program: &mut Program, _: Context) {
    let mut settings = BTreeSet::new();
    for kernel in &program.kernels {
        kernel.walk(|stmt| {
            let Stmt::Assign(to, rvalue) = stmt else { return };
            for place in [to].into_iter().chain(rvalue.place()) {
                if let Root::Setting(setting) = place.root {
                    settings.insert(setting);
                }
            }
        });
    }
    assert!(settings.len() <= Setting::MOST, "internal error: the settings have no room");
    program.parameters.settings = settings.into_iter().collect();
}
