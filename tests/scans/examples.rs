//! The examples assert their own results.

#[path = "../../offload-runtime/examples/molecular_dynamics.rs"]
mod molecular_dynamics_example;
#[path = "../../offload-runtime/examples/sparse_solver.rs"]
mod sparse_solver_example;

use molecular_dynamics_example::main as molecular_dynamics;
use sparse_solver_example::main as sparse_solver;

offload_tests::on_every_device!(molecular_dynamics, sparse_solver);
