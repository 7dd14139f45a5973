//! The examples raise no false alarm, and still get their own results.

use offload_tests::on_copying_devices;

use crate::no_false_alarm::assert_clean;

#[path = "../../offload-runtime/examples/deep_copy.rs"]
mod deep_copy;
#[path = "../../offload-runtime/examples/lattice_boltzmann.rs"]
mod lattice_boltzmann;
#[path = "../../offload-runtime/examples/minloc.rs"]
#[allow(dead_code, reason = "its `main` would read the test runner's arguments")]
mod minloc;
#[path = "../../offload-runtime/examples/pod_struct.rs"]
mod pod_struct;
#[path = "../../offload-runtime/examples/stale_data.rs"]
mod stale_data;

on_copying_devices!(the_five_lessons);

fn the_five_lessons() {
    assert_clean(deep_copy::main);
    assert_clean(lattice_boltzmann::main);
    assert_clean(|| minloc::run(minloc::PARTICLES));
    assert_clean(pod_struct::main);
    assert_clean(stale_data::main);
}
