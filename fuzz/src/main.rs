//! Runs the batch that was built in, or measures maths functions, on `OFFLOAD_DEVICE`.

use std::process::ExitCode;

use offload::Device;

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        None => {
            let device = Device::current();
            let report = offload_fuzz::compare(device);
            println!("{report} on {device}");
            ExitCode::from(u8::from(!report.mismatches.is_empty()))
        }
        Some("ulp") => {
            print!("{}", offload_fuzz::ulp_table());
            ExitCode::SUCCESS
        }
        Some(_) => {
            eprintln!("usage: OFFLOAD_DEVICE=emu|cuda offload-fuzz [ulp]");
            ExitCode::from(2)
        }
    }
}
