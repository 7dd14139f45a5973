//! Where NVRTC may be installed.

use std::path::{Path, PathBuf};

use crate::setting;

/// How one operating system names NVRTC's files, and where its packages put them.
pub struct System {
    library: fn(i32) -> String,
    /// A second library, which NVRTC opens by name.
    pub builtins: fn(i32, i32) -> String,
    /// Patterns under a toolkit, a conda or Python environment, or a folder of wheels.
    folders: &'static [&'static str],
}

const UNIX: System = System {
    library: |major| format!("libnvrtc.so.{major}"),
    builtins: |major, minor| format!("libnvrtc-builtins.so.{major}.{minor}"),
    folders: &["", "lib64", "lib", "bin", "nvidia/*/lib", "lib/python3*/*-packages/nvidia/*/lib"],
};

const WINDOWS: System = System {
    library: |major| format!("nvrtc64_{major}0_0.dll"),
    builtins: |major, minor| format!("nvrtc-builtins64_{major}{minor}.dll"),
    folders: &[
        "",
        "bin",
        "bin/x64",
        "Library/bin",
        "Library/bin/x64",
        "nvidia/*/bin",
        "nvidia/*/bin/x86_64",
        "Lib/site-packages/nvidia/*/bin",
        "Lib/site-packages/nvidia/*/bin/x86_64",
        "site-packages/nvidia/*/bin",
        "site-packages/nvidia/*/bin/x86_64",
    ],
};

pub const HOST: &System = if cfg!(windows) { &WINDOWS } else { &UNIX };

impl System {
    fn under(&'static self, root: &Path, major: i32) -> impl Iterator<Item = PathBuf> + use<> {
        let (root, name) = (glob::Pattern::escape(&root.to_string_lossy()), (self.library)(major));
        let patterns = self.folders.iter().map(move |folder| format!("{root}/{folder}/{name}"));
        patterns.flat_map(|pattern| glob::glob(&pattern).into_iter().flatten().flatten())
    }
}

/// The files to try for one major version, best first. A bare name is for the system's loader.
pub fn candidates(major: i32) -> Box<dyn Iterator<Item = PathBuf>> {
    match setting::path("OFFLOAD_NVRTC") {
        Some(chosen) if chosen.is_file() => return Box::new([chosen].into_iter()),
        Some(chosen) => return Box::new(HOST.under(&chosen, major)),
        None => {}
    }
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"].map(setting::path);
    let usual = ["/usr/local/cuda", "/opt/cuda", "/usr/local"].map(PathBuf::from);
    let path = std::env::var_os("PATH").unwrap_or_default();
    // A notebook runs the Python of an environment that nothing has activated.
    let program = std::env::args_os().next().map(PathBuf::from);
    let bins = std::env::split_paths(&path).chain(program.and_then(|it| Some(it.parent()?.into())));
    let of_path = Vec::from_iter(bins.filter_map(|bin| Some(bin.parent()?.to_owned())));
    let user = dirs::home_dir().map(|home| home.join(".local"));
    let roots = named.into_iter().flatten().chain(usual).chain(user).chain(of_path);
    let found =
        roots.filter(|root| root.is_absolute()).flat_map(move |root| HOST.under(&root, major));
    Box::new([PathBuf::from((HOST.library)(major))].into_iter().chain(found))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layouts_of_windows_are_searched() {
        for (major, file) in [
            (13, "Lib/site-packages/nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll"),
            (12, "Lib/site-packages/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll"),
            (13, "bin/x64/nvrtc64_130_0.dll"),
            (12, "bin/nvrtc64_120_0.dll"),
            (13, "Library/bin/x64/nvrtc64_130_0.dll"),
            (12, "Library/bin/nvrtc64_120_0.dll"),
        ] {
            let root = tempfile::Builder::new().prefix("CUDA [v13] ").tempdir().unwrap();
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(&file, "").unwrap();
            assert_eq!(Vec::from_iter(WINDOWS.under(root.path(), major)), [file]);
        }
        assert_eq!((WINDOWS.builtins)(13, 0), "nvrtc-builtins64_130.dll");
    }
}
