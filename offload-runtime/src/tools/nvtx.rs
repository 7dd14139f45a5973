//! Named ranges on Nsight's timeline.

use std::ffi::{CString, c_char, c_int};

use libloading::Library;

/// CUDA 12.9 replaced the second of these with the first.
const LIBRARIES: [&str; 2] = if cfg!(windows) {
    ["nvtx3interop.dll", "nvToolsExt64_1.dll"]
} else {
    ["libnvtx3interop.so.1", "libnvToolsExt.so.1"]
};

pub struct Nvtx {
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
    _library: Library,
}

pub struct Range<'a>(&'a Nvtx);

impl Nvtx {
    pub fn load() -> Option<Nvtx> {
        // SAFETY: these are NVIDIA's libraries, and the two signatures are those of nvToolsExt.h.
        let nvtx = LIBRARIES.into_iter().find_map(|name| unsafe {
            let library = Library::new(name).ok()?;
            let (push, pop) = (library.get("nvtxRangePushA"), library.get("nvtxRangePop"));
            Some(Nvtx { push: *push.ok()?, pop: *pop.ok()?, _library: library })
        });
        if nvtx.is_none() {
            let [new, old] = LIBRARIES;
            eprintln!("offload: no NVTX ranges, as the loader finds neither {new} nor {old}");
        }
        nvtx
    }

    pub fn range(&self, label: String) -> Range<'_> {
        let label = CString::new(label).unwrap_or_default();
        // SAFETY: the label is a C string, which NVTX copies.
        unsafe { (self.push)(label.as_ptr()) };
        Range(self)
    }
}

impl Drop for Range<'_> {
    fn drop(&mut self) {
        // SAFETY: this thread pushed the range.
        unsafe { (self.0.pop)() };
    }
}
