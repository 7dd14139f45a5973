//! Chooses among the machine's copies of NVRTC 12 and 13, and compiles CUDA C++ with one.

mod library;
mod search;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use parking_lot::Mutex;

pub use self::library::Nvrtc;
use super::cache;
use crate::error::{Error, Result};
use crate::setting;

const MAJOR_VERSIONS: [i32; 2] = [13, 12];
/// NVRTC 13 compiles for nothing older.
const OLDEST_OF_13: u32 = 75;

/// What to compile to. Each holds a compute capability, as 10 * major + minor.
#[derive(Clone, Copy)]
pub enum Target {
    /// Machine code for that GPU.
    Cubin(u32),
    /// Portable code, which the driver compiles for that GPU or any later one.
    Ptx(u32),
}

/// An NVRTC, and the best that it can make for one GPU.
#[derive(Clone, Copy)]
pub struct Compiler {
    pub nvrtc: &'static Nvrtc,
    pub target: Target,
}

/// The copies of no later major version than `newest`, best first. Each is loaded when it is reached.
fn installed(newest: i32) -> impl Iterator<Item = &'static Nvrtc> {
    static TRIED: Mutex<BTreeMap<PathBuf, Option<&'static Nvrtc>>> = Mutex::new(BTreeMap::new());
    let load = |path: PathBuf| {
        let leak = |nvrtc| &*Box::leak(Box::new(nvrtc));
        *TRIED.lock().entry(path).or_insert_with_key(|path| Nvrtc::load(path).map(leak))
    };
    MAJOR_VERSIONS.into_iter().filter(move |major| *major <= newest).flat_map(move |major| {
        search::candidates(major).filter_map(load).filter(move |nvrtc| nvrtc.version.0 == major)
    })
}

fn not_found(newest: i32) -> Error {
    let wheel = if newest == 12 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
    let versions = if newest == 12 { "12" } else { "12 or 13" };
    let place = setting::path("OFFLOAD_NVRTC")
        .map_or(String::new(), |path| format!(" at {} (OFFLOAD_NVRTC)", path.display()));
    let reason = format!(
        "NVRTC {versions}, the CUDA run-time compiler, was not found{place}. Install it with \
         `pip install {wheel}` or with the CUDA toolkit; if it is in an unusual place, set \
         OFFLOAD_NVRTC to its directory"
    );
    Error::Unavailable { reason }
}

impl Nvrtc {
    /// The first NVRTC whose cubins a driver of this major version can load.
    pub fn find(newest: i32) -> Result<&'static Nvrtc> {
        installed(newest).next().ok_or_else(|| not_found(newest))
    }

    /// Machine code for an architecture that is named as in `sm_90`, whatever GPU there is.
    pub fn cubin(
        &'static self,
        source: &str,
        architecture: &str,
        fast_math: bool,
    ) -> Result<Vec<u8>> {
        let digits = architecture.strip_prefix("sm_").map(|rest| rest.trim_end_matches(['a', 'f']));
        let number = digits.and_then(|digits| digits.parse().ok());
        let Some(number) = number.filter(|number| self.architectures.contains(number)) else {
            let known = Vec::from_iter(self.architectures.iter().map(|one| format!("sm_{one}")));
            let reason = format!(
                "NVRTC {self} cannot compile for `{architecture}`; it has {}",
                known.join(", ")
            );
            return Err(Error::Unavailable { reason });
        };
        Compiler { nvrtc: self, target: Target::Cubin(number) }.image(source, fast_math)
    }
}

impl Compiler {
    /// For a driver of this major version and a GPU of this compute capability: the first NVRTC
    /// that knows the GPU, or else the one that comes nearest below it.
    pub fn find(driver: i32, gpu: u32) -> Result<Compiler> {
        let newest = if gpu < OLDEST_OF_13 { 12 } else { driver };
        let mut nearest: Option<(u32, &Nvrtc)> = None;
        for nvrtc in installed(newest) {
            match nvrtc.architectures.iter().copied().filter(|&known| known <= gpu).max() {
                Some(best) if best == gpu => {
                    return Ok(Compiler { nvrtc, target: Target::Cubin(gpu) });
                }
                Some(best) if nearest.is_none_or(|(so_far, _)| best > so_far) => {
                    nearest = Some((best, nvrtc))
                }
                _ => {}
            }
        }
        let (best, nvrtc) = nearest.ok_or_else(|| not_found(newest))?;
        Ok(Compiler { nvrtc, target: Target::Ptx(best) })
    }

    /// What the driver loads as a module.
    pub fn image(self, source: &str, fast_math: bool) -> Result<Vec<u8>> {
        let architecture = match self.target {
            Target::Cubin(number) => format!("--gpu-architecture=sm_{number}"),
            Target::Ptx(number) => format!("--gpu-architecture=compute_{number}"),
        };
        let arithmetic = if fast_math { "--use_fast_math" } else { "--fmad=false" };
        let options = [&architecture, arithmetic, "--std=c++17", "--generate-line-info", "-w"];
        let key = [&[&self.nvrtc.identity, source], &options[..]].concat();
        cache::get_or_build(&key, || self.nvrtc.build(source, &options, self.target))
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.nvrtc.version;
        match self.target {
            Target::Cubin(_) => write!(f, "compiled by NVRTC {major}.{minor}"),
            Target::Ptx(number) => write!(
                f,
                "NVRTC {major}.{minor} does not know this GPU, so the driver compiles its PTX for \
                 compute_{number}, which is slower to start"
            ),
        }
    }
}
