//! `OFFLOAD_DUMP`: keeps the generated source, and the IR after each pass.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use crate::ir::{Location, Program};

pub struct Dump {
    directory: PathBuf,
    at: Location,
    stages: Vec<(&'static str, String)>,
}

impl Dump {
    pub fn of(at: Location) -> Option<Dump> {
        Some(Dump { directory: crate::setting::path("OFFLOAD_DUMP")?, at, stages: Vec::new() })
    }

    pub fn add(&mut self, pass: &'static str, program: &Program) {
        self.stages.push((pass, program.to_string()));
    }

    pub fn write(&self, source: &str) {
        let file = Path::new(self.at.file).file_stem().unwrap_or_default().display();
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(source) as u32;
        let stages = self.stages.iter().enumerate();
        let stages =
            stages.map(|(number, (pass, text))| (format!("{number:02}-{pass}.ir"), &**text));
        for (ending, text) in [("cu".into(), source)].into_iter().chain(stages) {
            let path = self.directory.join(format!("{file}-{}-{hash:08x}.{ending}", self.at.line));
            if let Err(error) =
                std::fs::create_dir_all(&self.directory).and_then(|()| std::fs::write(&path, text))
            {
                return eprintln!("offload: cannot write {}: {error}", path.display());
            }
        }
    }
}
