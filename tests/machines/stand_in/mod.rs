//! A made-up machine: a folder of stand-in libraries, and a process of its own that loads them.

use std::ffi::{CString, c_char, c_int, c_long, c_void};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use libloading::{Library, Symbol};
use tempfile::TempDir;

pub type Built = LazyLock<Vec<u8>>;

pub static DRIVER: Built = LazyLock::new(|| build(include_str!("driver.cpp"), ""));
pub static STUB: Built = LazyLock::new(|| build(r#"extern "C" int cuInit() { return 34; }"#, ""));
pub static NVRTC_12_0: Built = LazyLock::new(|| nvrtc("12 -DMINOR=0 -DARCHS=60,70,75,80,90"));
pub static NVRTC_12_9: Built = LazyLock::new(|| nvrtc("12 -DMINOR=9 -DARCHS=60,70,90,100,120"));
pub static NVRTC_13_0: Built = LazyLock::new(|| nvrtc("13 -DMINOR=0 -DARCHS=75,90,100,120"));

fn nvrtc(version: &str) -> Vec<u8> {
    build(include_str!("nvrtc.cpp"), &format!("-DMAJOR={version}"))
}

fn build(source: &str, options: &str) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("in.cpp"), source).unwrap();
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    compiler.args("-std=c++17 -shared -fPIC in.cpp -o out.so".split(' '));
    assert!(
        compiler.args(options.split_whitespace()).current_dir(&folder).status().unwrap().success()
    );
    std::fs::read(folder.path().join("out.so")).unwrap()
}

const INSIDE: &str = "STAND_IN";

/// Whether this process is one that [`Machine::run`] started.
pub fn is_inside() -> bool {
    std::env::var_os(INSIDE).is_some()
}

pub struct Machine(TempDir);

impl Machine {
    /// The loader looks in the folders `stubs` and `driver`, and NVRTC is looked for under `cuda`.
    pub fn with(files: &[(&str, &Built)]) -> Machine {
        let machine = Machine(TempDir::new().unwrap());
        for (name, library) in files {
            std::fs::create_dir_all(machine.path(name).parent().unwrap()).unwrap();
            std::fs::write(machine.path(name), &***library).unwrap();
        }
        machine
    }

    /// One H100, or whatever the settings of a run say.
    pub fn usual() -> Machine {
        Machine::with(&[("driver/libcuda.so.1", &DRIVER), ("cuda/libnvrtc.so.13", &NVRTC_13_0)])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a test of this binary with space-separated settings. It must pass, and print every part.
    #[track_caller]
    pub fn run(&self, test: &str, settings: &str, parts: &[&str]) -> String {
        let others = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let folders = [self.path("stubs"), self.path("driver")]
            .into_iter()
            .chain(std::env::split_paths(&others));
        let cache = TempDir::new().unwrap();
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", test, "--nocapture", "--include-ignored"])
            .env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap())
            .env("OFFLOAD_NVRTC", self.path("cuda"))
            .env("OFFLOAD_CACHE_DIR", cache.path())
            .envs([(INSIDE, "1"), ("OFFLOAD_DEVICE", "cuda")])
            .env_remove("CUDA_VISIBLE_DEVICES")
            .envs(settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()))
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{settings}: {}\n{text}", output.status);
        for part in parts.iter().chain(&["1 passed"]) {
            assert!(text.contains(part), "{settings}: `{part}` is not in:\n{text}");
        }
        text
    }
}

/// # Safety
/// `F` is the type of the stand-in driver's function.
unsafe fn function<F>(name: &str) -> Symbol<'static, F> {
    assert!(is_inside());
    // SAFETY: in this process the name leads to the stand-in, which is safe to load.
    static LIBRARY: LazyLock<Library> =
        LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());
    // SAFETY: `F` is its type.
    unsafe { LIBRARY.get(name) }.unwrap()
}

/// How often a function of the driver has been called, or with `all` any of them.
pub fn calls(name: &str) -> c_long {
    let name = CString::new(name).unwrap();
    // SAFETY: that is its type, and it only reads the name.
    unsafe {
        function::<unsafe extern "C" fn(*const c_char) -> c_long>("stand_in_calls")(name.as_ptr())
    }
}

pub fn current_context() -> *mut c_void {
    let mut context = std::ptr::null_mut();
    // SAFETY: that is its type, and it writes one pointer.
    unsafe {
        function::<unsafe extern "C" fn(*mut *mut c_void) -> c_int>("cuCtxGetCurrent")(&mut context)
    };
    context
}

/// Makes a GPU's primary context current, as other CUDA code would.
pub fn use_context_of(gpu: c_int) -> *mut c_void {
    let mut context = std::ptr::null_mut();
    // SAFETY: those are their types, and the first writes the pointer that the second takes.
    unsafe {
        function::<unsafe extern "C" fn(*mut *mut c_void, c_int) -> c_int>(
            "cuDevicePrimaryCtxRetain",
        )(&mut context, gpu);
        function::<unsafe extern "C" fn(*mut c_void) -> c_int>("cuCtxSetCurrent")(context);
    }
    context
}
