//! Files that appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::config::Output;
use crate::{Error, Result};

/// The temporary names in use. Files are made and renamed only under this lock.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.retain(|name| name.exists());
    names
}

/// Removes the files that other threads are still writing, and lets none be made or named until
/// `then` returns. A thread that ends the process on a signal does so inside `then`.
pub fn discard_unfinished<R>(then: impl FnOnce() -> R) -> R {
    let mut names = unfinished();
    for name in names.drain(..) {
        let _ = std::fs::remove_file(name);
    }
    then()
}

/// Files written under temporary names. Dropping it removes them.
pub struct Files<'a> {
    output: &'a Output,
    staged: Vec<(NamedTempFile, PathBuf)>,
}

impl<'a> Files<'a> {
    pub fn new(output: &'a Output) -> Self {
        Files { output, staged: Vec::new() }
    }

    /// Writes what will be the file named by the ID and `suffix`.
    pub fn add(
        &mut self,
        suffix: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let path = path(self.output, suffix);
        let file = stage(&path, write).map_err(|cause| Error::file(&path, cause))?;
        self.staged.push((file, path));
        Ok(())
    }

    /// Writes the same contents under each of these suffixes.
    pub fn add_each(
        &mut self,
        suffixes: &[&str],
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let Some((first, others)) = suffixes.split_first() else { return Ok(()) };
        self.add(first, write)?;
        let written = self.staged.last().expect("it was just added").0.path().to_owned();
        let copy =
            |out: &mut dyn Write| io::copy(&mut std::fs::File::open(&written)?, out).map(drop);
        others.iter().try_for_each(|suffix| self.add(suffix, copy))
    }

    /// Gives each file its name.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        let _all_or_none = unfinished();
        let rename = |(file, path): (NamedTempFile, PathBuf)| match file.persist(&path) {
            Ok(_) => Ok(path),
            Err(failure) => Err(Error::file(path, failure.error)),
        };
        self.staged.into_iter().map(rename).collect()
    }
}

pub fn path(output: &Output, suffix: &str) -> PathBuf {
    output.folder.join(format!("{}{suffix}", output.id))
}

/// Found only at the rename, a folder of this name, or a name that is too long, would come after
/// other files were replaced.
pub fn check_name(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        _ => Ok(()),
    }
}

fn stage(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    check_name(path)?;
    let mut names = unfinished();
    // Unlike a temporary file's, these permissions follow the user's umask.
    let file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    names.push(file.path().into());
    drop(names);
    let mut out = BufWriter::new(file.as_file());
    write(&mut out)?;
    out.into_inner()?.sync_all()?;
    Ok(file)
}

/// Writes numbers, little-endian as every host of `offload` is.
pub fn write_words<T: bytemuck::Pod>(
    out: &mut dyn Write,
    values: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for value in values {
        out.write_all(bytemuck::bytes_of(&value))?;
    }
    out.flush()
}
