//! Compiled kernels on disk.
//!
//! An entry is the SHA-256 of its key and contents, then the contents. It is renamed into place
//! when whole, so two writers cannot mix, and a damaged one fails its checksum and is rebuilt. The
//! cache is only ever a shortcut: where it cannot be read or written, kernels are compiled.

use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::Result;

pub fn location() -> Option<PathBuf> {
    crate::setting::path("OFFLOAD_CACHE_DIR").or(dirs::cache_dir().map(|dir| dir.join("offload")))
}

/// Entries are machine code, so a directory that someone else can write is not used.
#[cfg(unix)]
pub fn make_private(directory: &Path) -> bool {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    let created = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(directory);
    let owner = rustix::process::geteuid().as_raw();
    let is_private = |info: std::fs::Metadata| info.uid() == owner && info.mode() & 0o022 == 0;
    created.and_then(|()| directory.metadata()).is_ok_and(is_private)
}

#[cfg(not(unix))]
pub fn make_private(directory: &Path) -> bool {
    std::fs::create_dir_all(directory).is_ok()
}

/// `key` holds all that decides the result: compiler, architecture, options and source.
pub fn get_or_build(key: &[&str], build: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    get_or_build_in(location().filter(|path| make_private(path)).as_deref(), key, build)
}

fn get_or_build_in(
    directory: Option<&Path>,
    key: &[&str],
    build: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let Some(directory) = directory else { return build() };
    let add =
        |hash: Sha256, part: &&str| hash.chain_update(part.len().to_le_bytes()).chain_update(part);
    let key = key.iter().fold(Sha256::new(), add).finalize();
    let checksum =
        |contents: &[u8]| Sha256::new().chain_update(key).chain_update(contents).finalize();
    let path = directory.join(key.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    if let Ok(entry) = std::fs::read(&path)
        && let Some((stored, contents)) = entry.split_at_checked(Sha256::output_size())
        && *stored == *checksum(contents)
    {
        return Ok(contents.to_vec());
    }
    let contents = build()?;
    let _unsaved = tempfile::NamedTempFile::new_in(directory).and_then(|mut file| {
        file.write_all(&[&checksum(&contents)[..], &contents].concat())?;
        Ok(file.persist(&path)?)
    });
    Ok(contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fetch(directory: &Path, key: &[&str], built: &str) -> String {
        let contents = get_or_build_in(Some(directory), key, || Ok(built.into())).unwrap();
        String::from_utf8(contents).unwrap()
    }

    #[test]
    fn every_part_of_the_key_counts() {
        let dir = tempfile::tempdir().unwrap();
        assert_eq!(fetch(dir.path(), &["sm_90", "ab"], "first"), "first");
        assert_eq!(fetch(dir.path(), &["sm_90", "ab"], "second"), "first");
        assert_eq!(fetch(dir.path(), &["sm_80", "ab"], "third"), "third");
        assert_eq!(fetch(dir.path(), &["sm_90a", "b"], "fourth"), "fourth");
    }

    #[test]
    fn a_damaged_entry_is_rebuilt() {
        let dir = tempfile::tempdir().unwrap();
        fetch(dir.path(), &["key"], "original");
        let entry = dir.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let whole = std::fs::read(&entry).unwrap();
        for damaged in [&whole[..whole.len() - 1], &whole[..5], &[whole.as_slice(), b"x"].concat()]
        {
            std::fs::write(&entry, damaged).unwrap();
            assert_eq!(fetch(dir.path(), &["key"], "rebuilt"), "rebuilt");
            assert_eq!(fetch(dir.path(), &["key"], "unused"), "rebuilt");
        }
    }

    #[test]
    fn writers_at_once_never_mix() {
        let dir = tempfile::tempdir().unwrap();
        let versions = ["a".repeat(1 << 16), "b".repeat(1 << 17)];
        std::thread::scope(|scope| {
            for version in &versions {
                scope.spawn(|| {
                    for key in 0..20 {
                        assert!(versions.contains(&fetch(
                            dir.path(),
                            &[&key.to_string()],
                            version
                        )));
                    }
                });
            }
        });
        assert_eq!(dir.path().read_dir().unwrap().count(), 20);
    }

    #[test]
    fn a_directory_that_cannot_be_written_only_costs_time() {
        let not_a_directory = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(fetch(not_a_directory.path(), &["key"], "first"), "first");
        assert_eq!(fetch(not_a_directory.path(), &["key"], "second"), "second");
    }

    #[cfg(unix)]
    #[test]
    fn a_directory_that_others_can_write_is_not_used() {
        use std::os::unix::fs::PermissionsExt;
        let dir = tempfile::tempdir().unwrap();
        assert!(make_private(&dir.path().join("new")));
        std::fs::set_permissions(dir.path(), std::fs::Permissions::from_mode(0o777)).unwrap();
        assert!(!make_private(dir.path()));
    }
}
