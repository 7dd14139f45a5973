//! A report on what this machine can run, and how to get what it lacks.

use std::fmt::Display;

use crate::Device;
use crate::device::nvrtc::Nvrtc;
use crate::device::{Rank, cache, cuda};

/// Reports the NVIDIA driver, NVRTC, each device and the kernel cache, with what to do about
/// anything that is missing.
///
/// It opens every device, and does not panic if one fails. The text is for people, and may change.
///
/// ```
/// println!("{}", offload::doctor());
/// ```
pub fn doctor() -> impl Display {
    let driver = cuda::driver_version();
    let nvrtc = Nvrtc::find(driver.as_ref().map_or(i32::MAX, |version| version / 1000));
    let gpus = if driver.is_ok() { cuda::count_gpus().unwrap_or(0) } else { 0 };
    let describe = |device: Device| device.backend().describe();
    let mut rows = vec![
        format!("offload {}", env!("CARGO_PKG_VERSION")),
        row("driver", driver.map(|v| format!("CUDA {}.{}", v / 1000, v % 1000 / 10))),
        row("NVRTC", nvrtc),
    ];
    rows.extend(Rank::of_process().map(|rank| row("rank", Ok::<_, String>(rank.describe()))));
    rows.extend((0..gpus).map(|n| row(&format!("cuda:{n}"), Device::cuda(n).map(describe))));
    let current = Device::try_current().map_err(|error| format!("change OFFLOAD_DEVICE: {error}"));
    // Opening the CPU comes first, as that may size rayon's pool.
    let cpu = Device::cpu().to_string();
    rows.extend([
        row(&cpu, Ok::<_, String>(format!("{} threads", rayon::current_num_threads()))),
        row("emu", Device::emu().map(describe)),
        row("cache", kernel_cache()),
        row("default", current.map(|device| format!("loops run on {device}"))),
    ]);
    rows.join("\n")
}

fn row(name: &str, finding: Result<impl Display, impl Display>) -> String {
    match finding {
        Ok(found) => format!("{name:<8} ok       {found}"),
        Err(remedy) => format!("{name:<8} problem  {remedy}"),
    }
}

fn kernel_cache() -> Result<String, String> {
    let unusable = |why: String| {
        format!(
            "{why}, so each run compiles its kernels; set OFFLOAD_CACHE_DIR to a directory that only you can write"
        )
    };
    let directory =
        cache::location().ok_or_else(|| unusable("there is no home directory".into()))?;
    if !cache::make_private(&directory) || tempfile::tempfile_in(&directory).is_err() {
        return Err(unusable(format!("{} is not private or not writable", directory.display())));
    }
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let sizes: Vec<_> = entries.filter_map(|entry| Some(entry.metadata().ok()?.len())).collect();
    let kibibytes = sizes.iter().sum::<u64>().div_ceil(1024);
    Ok(format!("{}: {} kernels, {kibibytes} KiB, safe to delete", directory.display(), sizes.len()))
}
