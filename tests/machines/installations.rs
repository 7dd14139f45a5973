//! Which driver, NVRTC and GPU are chosen, and what is said when they fail.

use offload::Device;

use crate::raise;
use crate::stand_in::{self, DRIVER, Machine, NVRTC_12_0, NVRTC_12_9, NVRTC_13_0, STUB};

const PROGRAM: &str = "installations::a_loop_runs_on_the_usual_machine";

#[test]
fn a_loop_runs_on_the_usual_machine() {
    if stand_in::is_inside() {
        match Device::try_current()
            .and_then(|device| raise([0; 4][..].as_mut().into()).map(|()| device))
        {
            Ok(device) => println!("ran on {device}"),
            Err(error) => println!("failed: {error}"),
        }
        return println!("{}", offload::doctor());
    }
    let text =
        Machine::usual().run(PROGRAM, "", &["ran on cuda:0", "sm_90", "compiled by NVRTC 13.0"]);
    assert!(!text.contains("watchdog"), "{text}");
}

#[test]
fn a_gpu_that_is_newer_than_nvrtc_gets_ptx() {
    let machine =
        Machine::with(&[("driver/libcuda.so.1", &DRIVER), ("cuda/libnvrtc.so.12", &NVRTC_12_0)]);
    machine.run(PROGRAM, "STAND_IN_ARCH=120", &["ran on cuda:0", "PTX for compute_90"]);
    machine.run(PROGRAM, "STAND_IN_ARCH=89", &["ran on cuda:0", "PTX for compute_80"]);
    let no_jit = "STAND_IN_ARCH=120 STAND_IN_cuModuleLoadData=221 OFFLOAD_DEVICE=auto";
    machine.run(
        PROGRAM,
        no_jit,
        &["ran on cpu", "on the CPU, because", "cuda:0   problem", "newer NVRTC"],
    );
}

#[test]
fn the_nvrtc_that_knows_the_gpu_is_chosen() {
    let machine = Machine::with(&[
        ("driver/libcuda.so.1", &DRIVER),
        ("cuda/libnvrtc.so.12", &NVRTC_12_0),
        ("cuda/lib64/libnvrtc.so.12", &NVRTC_12_9),
        ("cuda/lib/libnvrtc.so.13", &NVRTC_13_0),
    ]);
    for (settings, chosen) in [
        ("STAND_IN_ARCH=120", "compiled by NVRTC 13.0"),
        ("STAND_IN_ARCH=120 STAND_IN_VERSION=12080", "compiled by NVRTC 12.9"),
        ("STAND_IN_ARCH=130 STAND_IN_VERSION=12080", "PTX for compute_120"),
        ("STAND_IN_ARCH=70", "compiled by NVRTC 12.0"),
    ] {
        machine.run(PROGRAM, settings, &["ran on cuda:0", chosen]);
    }
    Machine::usual().run(
        PROGRAM,
        "STAND_IN_ARCH=70",
        &["failed: NVRTC 12", "nvidia-cuda-nvrtc-cu12"],
    );
    Machine::usual().run(
        PROGRAM,
        "STAND_IN_ARCH=52",
        &["failed: cuda:0 has compute capability 5.2"],
    );
    Machine::usual().run(
        PROGRAM,
        "STAND_IN_VERSION=11080",
        &["failed: the NVIDIA driver is older"],
    );
}

#[test]
#[ignore = "needs NVRTC"]
fn a_real_nvrtc_gives_ptx_for_a_gpu_of_the_future() {
    let chosen = std::env::var("OFFLOAD_NVRTC").unwrap_or_default();
    let settings = format!("STAND_IN_ARCH=990 OFFLOAD_NVRTC={chosen}");
    Machine::usual().run(PROGRAM, &settings, &["ran on cuda:0", "PTX for compute_"]);
}

#[test]
fn a_broken_nvrtc_is_not_called_a_bug() {
    let machine = Machine::usual();
    let text = machine.run(
        PROGRAM,
        "STAND_IN_NVRTC_STATUS=7",
        &["failed: NVRTC 13.0", "the stand-in's log"],
    );
    assert!(!text.contains("bug"), "{text}");
    machine.run(
        PROGRAM,
        "OFFLOAD_DEVICE=emu OFFLOAD_EMU_NVRTC=sm_60",
        &["cannot compile for `sm_60`"],
    );
}

#[test]
fn any_error_code_gives_a_message() {
    let machine = Machine::usual();
    machine.run(
        PROGRAM,
        "STAND_IN_cuStreamSynchronize=226",
        &["failed: the CUDA", "CUDA_ERROR_CONTAINED"],
    );
    for (function, code) in
        [("cuInit", 36), ("cuLaunchKernel", 721), ("cuStreamCreate", 913), ("cuCtxGetCurrent", -7)]
    {
        machine.run(
            PROGRAM,
            &format!("STAND_IN_{function}={code}"),
            &["failed: ", &format!("error {code}")],
        );
    }
}

#[test]
fn a_watchdog_is_named() {
    let settings = "STAND_IN_WATCHDOG=1 STAND_IN_cuStreamSynchronize=702";
    Machine::usual().run(PROGRAM, settings, &["watchdog ends any loop", "watchdog ended a loop"]);
}

#[test]
fn a_stub_is_passed_over_or_named() {
    let (driver, nvrtc) = (("driver/libcuda.so.1", &DRIVER), ("cuda/libnvrtc.so.13", &NVRTC_13_0));
    Machine::with(&[("stubs/libcuda.so", &STUB), driver, nvrtc]).run(
        PROGRAM,
        "",
        &["ran on cuda:0"],
    );
    let machine = Machine::with(&[("stubs/libcuda.so.1", &STUB), driver, nvrtc]);
    machine.run(PROGRAM, "", &["stubs/libcuda.so.1 is the CUDA toolkit's stub", "LD_LIBRARY_PATH"]);
}

#[test]
fn each_launcher_gives_a_rank_its_own_gpu() {
    for launcher in [
        "PMI_RANK=9 PMI_SIZE=12 PMI_LOCAL_RANK=2 PMI_LOCAL_SIZE=3",
        "MV2_COMM_WORLD_RANK=9 MV2_COMM_WORLD_SIZE=12 MV2_COMM_WORLD_LOCAL_RANK=2 MV2_COMM_WORLD_LOCAL_SIZE=3",
        "PMI_RANK=6 PMI_SIZE=12",
    ] {
        Machine::usual().run(
            PROGRAM,
            &format!("STAND_IN_GPUS=4 {launcher}"),
            &["ran on cuda:2", " of 12"],
        );
    }
}
