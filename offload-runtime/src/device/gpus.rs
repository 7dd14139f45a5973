//! The GPUs of this machine, as their driver describes them.

/// An NVIDIA GPU, as its driver describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gpu {
    /// Its number for [`Device::cuda`](crate::Device::cuda).
    pub ordinal: usize,
    /// Its model.
    pub name: String,
    /// Its compute capability: (9, 0) for an H100.
    pub capability: (u32, u32),
    /// Its memory.
    pub memory_bytes: u64,
    /// Its streaming multiprocessors.
    pub multiprocessors: u32,
}

/// The GPUs that the driver sees, without opening any. Without a driver there are none, and
/// [`doctor`](crate::doctor) says why.
///
/// ```
/// for gpu in offload::gpus() {
///     println!("cuda:{} is {}", gpu.ordinal, gpu.name);
/// }
/// ```
pub fn gpus() -> Vec<Gpu> {
    let count = super::cuda::count_gpus().unwrap_or(0);
    (0..count).filter_map(|ordinal| super::cuda::describe_gpu(ordinal).ok()).collect()
}
