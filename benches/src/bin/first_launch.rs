//! Usage: `first_launch loop|simulator`. Prints the milliseconds from having a CUDA context to the
//! end of a first loop. They include finding NVRTC, and compiling unless the disk cache is warm.

use std::time::Instant;

use offload::prelude::*;

#[offload]
fn sum_of_squares(values: &[u64], device: Device) -> u64 {
    let mut sum = 0;
    #[offload(reduction(+: sum), device(device))]
    for &value in values {
        sum += value * value;
    }
    sum
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The library takes up the same primary context.
    let _context = cudarc::driver::CudaContext::new(0)?;
    let start = Instant::now();
    let device = Device::cuda(0)?;
    match std::env::args().nth(1).as_deref() {
        Some("loop") => assert_eq!(sum_of_squares(&[1, 2, 3], device), 14),
        Some("simulator") => assert!(offload_benches::photons::absorbed(100, device) > 0.0),
        _ => return Err("usage: first_launch loop|simulator".into()),
    }
    println!("{:.1}", 1e3 * start.elapsed().as_secs_f64());
    Ok(())
}
