#[path = "../../offload-runtime/examples/deep_copy.rs"]
mod deep_copy_example;
#[path = "../../offload-runtime/examples/heat/main.rs"]
mod heat_example;
#[path = "../../offload-runtime/examples/lattice_boltzmann.rs"]
mod lattice_boltzmann_example;
#[path = "../../offload-runtime/examples/poiseuille.rs"]
mod poiseuille_example;
#[path = "../../offload-runtime/examples/stale_data.rs"]
mod stale_data_example;

use deep_copy_example::main as deep_copy;
use heat_example::main as heat;
use lattice_boltzmann_example::main as lattice_boltzmann;
use poiseuille_example::main as poiseuille;
use stale_data_example::main as stale_data;

offload_tests::on_every_device!(deep_copy, heat, lattice_boltzmann, poiseuille, stale_data);
