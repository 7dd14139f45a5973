//! The examples assert their own results.

#[path = "../../offload-runtime/examples/minloc.rs"]
#[allow(dead_code, reason = "its `main` would read the test runner's arguments")]
mod minloc_example;
#[path = "../../offload-runtime/examples/pod_struct.rs"]
mod pod_struct_example;

use pod_struct_example::main as pod_struct;

offload_tests::on_every_device!(minloc, pod_struct);

fn minloc() {
    minloc_example::run(minloc_example::PARTICLES);
}
