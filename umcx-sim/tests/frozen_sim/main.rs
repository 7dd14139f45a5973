//! Programs and commands that were written against version 0.1.0 (commit f05cefd), with inputs that
//! it read and outputs that it wrote.
//!
//! They must pass unchanged, and `scripts/check-frozen` fails if one is edited. So they share no
//! code with the other tests, and later versions of rustfmt and the lints leave them alone.

#![allow(warnings, clippy::all)]

#[rustfmt::skip]
mod commands;
#[rustfmt::skip]
mod library;
#[cfg(all(feature = "mpi", target_os = "linux"))]
#[rustfmt::skip]
mod ranks;
#[rustfmt::skip]
mod stored;

use std::path::PathBuf;

/// A scratch folder with the stored inputs, which the binary holds so that it runs anywhere.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, contents) in stored::INPUTS {
            std::fs::write(folder.path(name), contents).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn config(&self, name: &str) -> umcx_sim::Config {
        umcx_sim::input::Document::open(self.path(name)).unwrap().to_config(drop).unwrap()
    }
}

/// `UMCX_SIM_BIN` names it where the tests were copied to another machine.
fn simulator() -> PathBuf {
    let binary = std::env::var_os("UMCX_SIM_BIN");
    std::path::absolute(binary.unwrap_or(env!("CARGO_BIN_EXE_umcx-sim").into())).unwrap()
}
