//! The `monte_carlo` example gives the same bits wherever it runs.

#[path = "../../offload-runtime/examples/monte_carlo.rs"]
mod monte_carlo;

use offload::Device;
use offload_tests::on_every_device;

on_every_device!(the_example_runs, bits_are_those_of_1_and_of_16_threads);

/// More than there are chunks, and no multiple of anything.
const PARTICLES: u64 = 150_001;

fn the_example_runs() {
    monte_carlo::main();
}

fn bits_on_threads(threads: usize) -> Vec<u64> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| Device::cpu().scope(|| monte_carlo::simulate(PARTICLES).bits()))
}

fn bits_are_those_of_1_and_of_16_threads() {
    let bits = monte_carlo::simulate(PARTICLES).bits();
    assert_eq!(bits, bits_on_threads(1));
    assert_eq!(bits, bits_on_threads(16));
}
