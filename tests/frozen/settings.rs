//! Every environment variable, each tried on this binary run again.

use offload::Device;
use offload::ranks::Rank;
use tempfile::TempDir;

use crate::run_alone;
use crate::tools::{collide, scale};

#[test]
fn program() {
    let factor = std::env::var("FACTOR").map_or(2.0, |text| text.parse().unwrap());
    let mut cells = [1.0; 100];
    scale(&mut cells, factor);
    assert_eq!(cells[99], 2.0);
    let rank = Rank::of_process().map(|rank| [rank.index, rank.count, rank.local_index, rank.local_count]);
    println!("on {} as {rank:?}", Device::current());
}

#[test]
fn racing_program() {
    collide();
}

#[test]
fn doctor() {
    let report = offload::doctor().to_string();
    assert!(report.contains("cpu"));
    println!("{report}");
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// Whether the test passes with these space-separated settings, and all that it prints.
    fn run(&self, test: &str, settings: &str) -> (bool, String) {
        let settings = Vec::from_iter(settings.split_whitespace().map(|one| one.split_once('=').unwrap()));
        let output = run_alone(&format!("settings::{test}"), self.0.path(), &settings);
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn expect(&self, test: &str, settings: &str, passes: bool, part: &str) {
        let (passed, text) = self.run(test, settings);
        assert!(passed == passes && text.contains(part), "{settings}: {text}");
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn count(&self, name: &str, ending: &str) -> usize {
        let files = self.0.path().join(name).read_dir().unwrap().map(|file| file.unwrap().file_name());
        files.filter(|file| file.to_string_lossy().ends_with(ending)).count()
    }
}

#[test]
fn of_devices() {
    let folder = Folder::new();
    folder.expect("program", "OFFLOAD_DEVICE=cpu", true, "on cpu as None");
    folder.expect("program", "OFFLOAD_DEVICE=auto CUDA_VISIBLE_DEVICES=-1", true, "on cpu");
    folder.expect("program", "OFFLOAD_DEVICE=cuda:999", false, "");
    folder.expect("program", "OFFLOAD_DEVICE=emu OFFLOAD_CACHE_DIR=cache OFFLOAD_DUMP=dump", true, "on emu");
    assert!(folder.count("cache", "") > 0 && folder.count("dump", ".cu") == 1);
    folder.expect("program", "OFFLOAD_DEVICE=emu OFFLOAD_EMU_MEMORY=799", false, "800 bytes");
    folder.expect("program", "OFFLOAD_DEVICE=emu CXX=no-such-compiler", false, "no-such-compiler");
    let absent = "OFFLOAD_DEVICE=emu OFFLOAD_EMU_NVRTC=sm_90 OFFLOAD_NVRTC=no-such-folder";
    folder.expect("program", absent, false, "no-such-folder");
    folder.expect("doctor", "RAYON_NUM_THREADS=7", true, "7 threads");
}

#[test]
fn of_tools() {
    let folder = Folder::new();
    folder.expect("program", "OFFLOAD_DIFF=cpu,emu OFFLOAD_FAIL=1 OFFLOAD_REPORT=diff.json", true, "");
    assert!(folder.read("diff.json").replace(' ', "").contains(r#""launches_compared":1"#));
    folder.expect("program", "OFFLOAD_DIFF_SAVE=saved", true, "");
    // The program goes on with the saved results, so its own assertion holds.
    let against = "FACTOR=2.0000000000000004 OFFLOAD_DIFF_AGAINST=saved";
    folder.expect("program", against, true, "cells[0]");
    for (tolerance, agrees) in [("exact", false), ("abs=1e-9", true), ("rel=1e-9", true), ("abs=0,ulps=1", true)] {
        folder.expect("program", &format!("{against} OFFLOAD_FAIL=1 OFFLOAD_TOLERANCE={tolerance}"), agrees, "");
    }
    folder.expect("racing_program", "OFFLOAD_CHECK=races OFFLOAD_FAIL=0", true, "out[1]");
    folder.expect("racing_program", "OFFLOAD_CHECK=races OFFLOAD_FAIL=1", false, "out[1]");
    folder.expect("program", "OFFLOAD_PROFILE=1 OFFLOAD_TRACE=trace.json OFFLOAD_NVTX=1", true, "tools.rs");
    assert!(folder.read("trace.json").contains("tools.rs"));
}

#[test]
fn of_launchers() {
    let launchers = [
        "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_LOCAL_SIZE=3",
        "PMI_RANK=5 PMI_SIZE=6 MPI_LOCALRANKID=2 MPI_LOCALNRANKS=3",
        "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=6 SLURM_LOCALID=2 SLURM_NODEID=1 SLURM_STEP_TASKS_PER_NODE=3(x2)",
    ];
    for launcher in launchers {
        let folder = Folder::new();
        folder.expect("program", &format!("{launcher} OFFLOAD_TRACE=trace.json"), true, "Some([5, 6, 2, 3])");
        assert!(folder.read("trace.5.json").contains("tools.rs"));
    }
}
