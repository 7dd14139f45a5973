//! Runs the batch that was built in on `OFFLOAD_DEVICE`.

use std::process::ExitCode;

use offload::Device;

fn main() -> ExitCode {
    let Ok(trials) = std::env::args().nth(1).map_or(Ok(20), |trials| trials.parse()) else {
        eprintln!("usage: OFFLOAD_DEVICE=cpu|emu|cuda offload-nests [runs of each nest]");
        return ExitCode::from(2);
    };
    let device = Device::current();
    // Many runs panic on purpose, and the report shows those that should not.
    std::panic::set_hook(Box::new(|_| {}));
    let report = offload_nests::compare(device, trials);
    println!("{report} on {device}");
    ExitCode::from(u8::from(!report.mismatches.is_empty()))
}
