//! Lists the pages, so that a new one is tested without being named here.

use std::path::Path;
use std::{env, fs, io};

/// Its examples need MPI. That feature tests this page alone, so that no page is compiled twice.
const MPI_PAGE: &str = "mpi";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../docs");
    let root = Path::new("../..").canonicalize()?;
    let mut pages = vec![root.join("README.md")];
    for entry in root.join("docs").read_dir()? {
        pages.push(entry?.path());
    }
    let modules = pages.iter().filter_map(|page| {
        let name = page.file_name()?.to_str()?.strip_suffix(".md")?.replace('-', "_");
        ((name == MPI_PAGE) == cfg!(feature = "mpi"))
            .then(|| format!("#[doc = include_str!({page:?})] mod {name} {{}}\n"))
    });
    let generated = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("pages.rs");
    fs::write(generated, String::from_iter(modules))
}
