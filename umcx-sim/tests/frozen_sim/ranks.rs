//! The feature `mpi` of both crates, on two ranks on loopback.

use std::ops::ControlFlow;
use std::process::{Command, Stdio};

use offload::prelude::*;
use offload::ranks::{self, Rank, mpi::traits::*};

use crate::{Folder, simulator};

fn mpirun(folder: &Folder, program: std::path::PathBuf, arguments: &str) {
    let mut mpirun = Command::new("mpirun");
    mpirun.args("--allow-run-as-root --oversubscribe --bind-to none --timeout 200 -n 2".split(' '));
    mpirun.envs([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,tcp"), ("OFFLOAD_DEVICE", "cpu")]);
    mpirun.envs([("OMPI_MCA_btl_tcp_if_include", "lo"), ("OMPI_MCA_oob_tcp_if_include", "lo")]);
    mpirun.arg(program).args(arguments.split(' ')).current_dir(&folder.0).stdin(Stdio::null());
    let output = mpirun.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[offload]
fn program() {
    ranks::run(|world| {
        let mut sums = Tally::<f64>::zeros(10);
        let samples = ranks::share(1000, world);
        #[offload(map(tofrom: sums), reproducible, fallible)]
        for i in samples {
            sums.add(i as usize % 10, 0.1);
        }
        sums.reduce_over(world);
        let config = Folder::new().config("scene.json");
        let results = umcx_sim::simulate_over(world, &config, Device::cpu(), |_| ControlFlow::Continue(()))?;
        if world.rank() == 0 {
            let line = format!("{} {:?} {}", world.size(), sums.to_vec()[9], results.unwrap().photons);
            std::fs::write("result", line).unwrap();
        }
        Ok::<_, umcx_sim::Error>(())
    });
}

#[test]
fn a_program() {
    if Rank::of_process().is_some() {
        return program();
    }
    let folder = Folder::new();
    mpirun(&folder, std::env::current_exe().unwrap(), "--exact ranks::a_program");
    assert_eq!(folder.read("result"), b"2 10.0 2000");
}

#[test]
fn the_command() {
    let folder = Folder::new();
    mpirun(&folder, simulator(), "scene.json -F mc2 --reproducible -s shared");
    mpirun(&folder, simulator(), "scene.json -F mc2 --reproducible -s alone --alone");
    assert_eq!(folder.read("shared.mc2"), folder.read("alone.mc2"));
}
