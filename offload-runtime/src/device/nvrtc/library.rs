//! One loaded copy of NVRTC.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::Target;
use super::search::HOST;
use crate::device::emu::compiler_failure;
use crate::error::{Error, Result};

type Program = *mut c_void;
type Strings = *const *const c_char;

/// `NVRTC_ERROR_COMPILATION`: the source is at fault, and not the installation.
const BAD_SOURCE: c_int = 6;

/// Two functions: one gives the size of some output, and the other writes it.
struct Getter {
    size: unsafe extern "C" fn(Program, *mut usize) -> c_int,
    bytes: unsafe extern "C" fn(Program, *mut u8) -> c_int,
}

pub struct Nvrtc {
    pub(super) version: (i32, i32),
    /// The compute capabilities that it compiles for, as 10 * major + minor.
    pub(super) architectures: Vec<u32>,
    /// Tells builds of one version apart.
    pub(super) identity: String,
    /// A bare name if the system's loader found it.
    path: PathBuf,
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: Getter,
    cubin: Getter,
    ptx: Getter,
    /// Keeps the functions loaded.
    _library: Library,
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
    pub(super) fn load(path: &Path) -> Option<Nvrtc> {
        type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
        type Ints = unsafe extern "C" fn(*mut u32) -> c_int;
        // SAFETY: the file is trusted to be NVRTC, which asks nothing of the program that loads it.
        // The types are those of nvrtc.h, and the list has the length that NVRTC gave.
        unsafe {
            let library = Library::new(path).ok()?;
            let (mut version, mut count) = ((0, 0), 0);
            library.get::<Version>("nvrtcVersion").ok()?(&mut version.0, &mut version.1);
            library.get::<Ints>("nvrtcGetNumSupportedArchs").ok()?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<Ints>("nvrtcGetSupportedArchs").ok()?(architectures.as_mut_ptr());
            // NVRTC opens this by name, which fails outside the search path unless it is loaded.
            let builtins = (HOST.builtins)(version.0, version.1);
            std::mem::forget(Library::new(path.with_file_name(builtins)));
            let getter = |name: &str| {
                let size = *library.get(format!("{name}Size").as_str()).ok()?;
                Some(Getter { size, bytes: *library.get(name).ok()? })
            };
            Some(Nvrtc {
                version,
                architectures,
                identity: format!(
                    "nvrtc {version:?} {}",
                    path.metadata().map_or(0, |info| info.len())
                ),
                path: path.into(),
                create: *library.get("nvrtcCreateProgram").ok()?,
                compile: *library.get("nvrtcCompileProgram").ok()?,
                destroy: *library.get("nvrtcDestroyProgram").ok()?,
                log: getter("nvrtcGetProgramLog")?,
                cubin: getter("nvrtcGetCUBIN")?,
                ptx: getter("nvrtcGetPTX")?,
                _library: library,
            })
        }
    }

    /// The options name the target's architecture. PTX ends in a NUL.
    pub(super) fn build(&self, source: &str, options: &[&str], target: Target) -> Result<Vec<u8>> {
        let text = |text: &str| CString::new(text).expect("generated text holds no NUL");
        let (code, options) = (text(source), Vec::from_iter(options.iter().map(|o| text(o))));
        let options = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        let failure = |status, log: &str| Error::Device {
            message: format!(
                "NVRTC {self} failed with error {status}; reinstall it if this lasts. {log}"
            ),
        };
        let mut program = null_mut();
        // SAFETY: the strings end in NULs and outlive the call, and there are no headers.
        let status = unsafe {
            (self.create)(&mut program, code.as_ptr(), c"offload.cu".as_ptr(), 0, null(), null())
        };
        if status != 0 {
            return Err(failure(status, ""));
        }
        let fetch = |getter: &Getter| {
            let mut size = 0;
            // SAFETY: the program is not yet destroyed, and the buffer has the size that NVRTC gave.
            unsafe {
                (getter.size)(program, &mut size);
                let mut bytes = vec![0; size];
                match (getter.bytes)(program, bytes.as_mut_ptr()) {
                    0 => Ok(bytes),
                    status => Err(failure(status, "")),
                }
            }
        };
        // SAFETY: the program was made above, and the list holds that many live strings.
        let status = unsafe { (self.compile)(program, options.len() as c_int, options.as_ptr()) };
        let output = match (status, target) {
            (0, Target::Cubin(_)) => fetch(&self.cubin),
            (0, Target::Ptx(_)) => fetch(&self.ptx),
            _ => fetch(&self.log).and_then(|log| {
                let log = String::from_utf8_lossy(&log);
                let log = log.trim_end_matches('\0');
                Err(if status == BAD_SOURCE {
                    compiler_failure("NVRTC", source, log)
                } else {
                    failure(status, log)
                })
            }),
        };
        // SAFETY: this is the program's last use.
        unsafe { (self.destroy)(&mut program) };
        output
    }
}
