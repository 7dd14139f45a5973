//! The simulator against MCX, published values and closed forms.

/// One test on the CPU and one on a GPU for each function. Each set of switches is a kernel of its
/// own, which is too slow to emulate; [`devices`] does that for a few.
macro_rules! on_cpu_and_gpu {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn cpu() {
                offload::Device::cpu().scope(super::$test);
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                offload::Device::cuda(0).unwrap().scope(super::$test);
            }
        }
    )*};
}

mod closed_forms;
mod detectors;
mod devices;
mod failures;
mod light;
mod maps;
mod references;
mod replay;
mod sources;
mod support;
