#[path = "../../offload-runtime/examples/deep_copy.rs"]
mod deep_copy_example;
#[path = "../../offload-runtime/examples/lattice_boltzmann.rs"]
mod lattice_boltzmann_example;
#[path = "../../offload-runtime/examples/stale_data.rs"]
mod stale_data_example;

use deep_copy_example::main as deep_copy;
use lattice_boltzmann_example::main as lattice_boltzmann;
use stale_data_example::main as stale_data;

offload_tests::on_every_device!(deep_copy, lattice_boltzmann, stale_data);
