//! Finds NVRTC 12 or 13 at run time, and compiles CUDA C++ to a cubin with it.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;

use super::cache;
use crate::error::{Error, Result};
use crate::setting;

type Program = *mut c_void;
type Strings = *const *const c_char;

pub struct Nvrtc {
    library: Library,
    version: (i32, i32),
    /// A bare name if the system's loader found it.
    path: PathBuf,
    /// Tells builds of one version apart.
    identity: String,
}

const MAJOR_VERSIONS: [i32; 2] = [13, 12];

fn file_name(major: i32) -> String {
    if cfg!(windows) { format!("nvrtc64_{major}0_0.dll") } else { format!("libnvrtc.so.{major}") }
}

/// Toolkits, conda environments and NVIDIA's wheels, after the loader's own search path.
fn candidates(major: i32) -> Vec<PathBuf> {
    let name = file_name(major);
    let within =
        ["", "lib64", "lib", "bin", "nvidia/*/lib", "lib/python3*/*-packages/nvidia/*/lib"];
    let search = |root: PathBuf| {
        let root = glob::Pattern::escape(&root.to_string_lossy());
        let patterns = within.map(|inner| format!("{root}/{inner}/{name}"));
        patterns
            .into_iter()
            .flat_map(|pattern| glob::glob(&pattern).into_iter().flatten().flatten())
    };
    if let Some(chosen) = setting::path("OFFLOAD_NVRTC") {
        return if chosen.is_file() { vec![chosen] } else { search(chosen).collect() };
    }
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"].map(setting::path);
    let usual = ["/usr/local/cuda", "/opt/cuda", "/usr/local"].map(PathBuf::from);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let of_path = std::env::split_paths(&path).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let user = dirs::home_dir().map(|home| home.join(".local"));
    let roots = named.into_iter().flatten().chain(usual).chain(user).chain(of_path);
    let absolute = roots.filter(|root| root.is_absolute());
    [PathBuf::from(&name)].into_iter().chain(absolute.flat_map(search)).collect()
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.version;
        let on_search_path = self.path.parent() == Some(Path::new(""));
        let note = if on_search_path { " on the library search path" } else { "" };
        write!(f, "{major}.{minor}, {}{note}", self.path.display())
    }
}

impl Nvrtc {
    /// The newest NVRTC whose cubins a driver of this major version can load.
    pub fn find(newest: i32) -> Result<&'static Nvrtc> {
        static FOUND: [LazyLock<Option<Nvrtc>>; 2] = [
            LazyLock::new(|| Nvrtc::search(MAJOR_VERSIONS[0])),
            LazyLock::new(|| Nvrtc::search(MAJOR_VERSIONS[1])),
        ];
        let usable = FOUND.iter().zip(MAJOR_VERSIONS).filter(|(_, major)| *major <= newest);
        usable.into_iter().find_map(|(found, _)| found.as_ref()).ok_or_else(|| {
            let wheel = if newest == 12 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
            let versions = if newest == 12 { "12" } else { "12 or 13" };
            let place = setting::path("OFFLOAD_NVRTC")
                .map_or(String::new(), |path| format!(" at {} (OFFLOAD_NVRTC)", path.display()));
            let reason = format!(
                "NVRTC {versions}, the CUDA run-time compiler, was not found{place}. Install it \
                 with `pip install {wheel}` or with the CUDA toolkit; if it is in an unusual \
                 place, set OFFLOAD_NVRTC to its directory"
            );
            Error::Unavailable { reason }
        })
    }

    fn search(major: i32) -> Option<Nvrtc> {
        let found = candidates(major).into_iter().filter_map(|path| Nvrtc::load(&path));
        found.into_iter().find(|nvrtc| nvrtc.version.0 == major)
    }

    fn load(path: &Path) -> Option<Nvrtc> {
        // SAFETY: NVIDIA's libraries do nothing unsound when loaded, and the signature is NVRTC's.
        unsafe {
            let library = Library::new(path).ok()?;
            let mut version = (0, 0);
            let query = library
                .get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion");
            query.ok()?(&mut version.0, &mut version.1);
            // NVRTC opens this by name, which fails outside the search path unless it is loaded.
            let builtins = format!("libnvrtc-builtins.so.{}.{}", version.0, version.1);
            std::mem::forget(Library::new(path.with_file_name(builtins)));
            let size = path.metadata().map_or(0, |info| info.len());
            let identity = format!("nvrtc {version:?} {size}");
            Some(Nvrtc { library, version, path: path.into(), identity })
        }
    }

    pub fn cubin(&self, source: &str, architecture: &str, fast_math: bool) -> Result<Vec<u8>> {
        let architecture = format!("--gpu-architecture={architecture}");
        let arithmetic = if fast_math { "--use_fast_math" } else { "--fmad=false" };
        let options = [&architecture, arithmetic, "--std=c++17", "--generate-line-info", "-w"];
        let key = [&[&self.identity, source], &options[..]].concat();
        // SAFETY: the library is NVRTC, whose signatures `compile` spells out.
        let compile = || match unsafe { self.compile(source, &options) } {
            Ok(Ok(cubin)) => Ok(cubin),
            Ok(Err(log)) => Err(super::emu::compiler_failure("NVRTC", source, &log)),
            Err(error) => Err(Error::Device { message: format!("NVRTC is incomplete: {error}") }),
        };
        cache::get_or_build(&key, compile)
    }

    unsafe fn compile(
        &self,
        source: &str,
        options: &[&str],
    ) -> std::result::Result<std::result::Result<Vec<u8>, String>, libloading::Error> {
        type Create = unsafe extern "C" fn(
            *mut Program,
            *const c_char,
            *const c_char,
            c_int,
            Strings,
            Strings,
        ) -> c_int;
        type Compile = unsafe extern "C" fn(Program, c_int, Strings) -> c_int;
        type Query<T> = unsafe extern "C" fn(Program, *mut T) -> c_int;
        let text = |text: &str| CString::new(text).expect("generated text holds no NUL");
        let (source, options) = (text(source), options.iter().map(|o| text(o)).collect::<Vec<_>>());
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: each pointer outlives its call, and each buffer has the size that NVRTC gave.
        unsafe {
            let mut program = null_mut();
            let create = self.library.get::<Create>("nvrtcCreateProgram")?;
            create(&mut program, source.as_ptr(), c"offload.cu".as_ptr(), 0, null(), null());
            let compile = self.library.get::<Compile>("nvrtcCompileProgram")?;
            let failed = compile(program, options.len() as c_int, options.as_ptr()) != 0;
            let getter = if failed { "nvrtcGetProgramLog" } else { "nvrtcGetCUBIN" };
            let mut size = 0;
            self.library.get::<Query<usize>>(format!("{getter}Size").as_str())?(program, &mut size);
            let mut output = vec![0; size];
            self.library.get::<Query<u8>>(getter)?(program, output.as_mut_ptr());
            let destroy = self
                .library
                .get::<unsafe extern "C" fn(*mut Program) -> c_int>("nvrtcDestroyProgram")?;
            destroy(&mut program);
            Ok(if failed { Err(String::from_utf8_lossy(&output).into()) } else { Ok(output) })
        }
    }
}
