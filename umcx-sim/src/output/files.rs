//! Files that appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::config::Output;
use crate::{Error, Result};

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
        let path = self.output.folder.join(format!("{}{suffix}", self.output.id));
        let file = stage(&path, write).map_err(|cause| Error::file(&path, cause))?;
        self.staged.push((file, path));
        Ok(())
    }

    /// Gives each file its name.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        let rename = |(file, path): (NamedTempFile, PathBuf)| match file.persist(&path) {
            Ok(_) => Ok(path),
            Err(failure) => Err(Error::file(path, failure.error)),
        };
        self.staged.into_iter().map(rename).collect()
    }
}

fn stage(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    // Found only at the rename, this would come after other files were replaced.
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    // Unlike a temporary file's, these permissions follow the user's umask.
    let file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    let mut out = BufWriter::new(file.as_file());
    write(&mut out)?;
    out.into_inner()?.sync_all()?;
    Ok(file)
}

/// Writes four-byte numbers, little-endian.
pub fn write_words<T: bytemuck::Pod>(
    out: &mut dyn Write,
    values: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for value in values {
        out.write_all(&bytemuck::cast::<T, u32>(value).to_le_bytes())?;
    }
    out.flush()
}
