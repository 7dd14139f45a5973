//! The command under `mpirun`, on loopback.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use offload::Tally;
use offload::ranks::{self, Rank, mpi::traits::*};

use crate::{Folder, Run, send_signal};

/// No test waits for this many, so a job that has them ends only if something ends it.
const ENDLESS: &str = "in.json -n 1e14";

fn mpirun() -> Command {
    let mut mpirun = Command::new("mpirun");
    mpirun.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    mpirun.args(["--timeout", "200"]).env_remove("RAYON_NUM_THREADS");
    let loopback = [
        ("pml", "ob1"),
        ("btl", "self,tcp"),
        ("btl_tcp_if_include", "lo"),
        ("oob_tcp_if_include", "lo"),
    ];
    mpirun.envs(loopback.map(|(name, value)| (format!("OMPI_MCA_{name}"), value)));
    mpirun.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    mpirun
}

/// Starts one rank for each command line, which may begin with `NAME=value` settings.
fn start(folder: &Folder, ranks: &[&str]) -> Child {
    let mut mpirun = mpirun();
    for (rank, line) in ranks.iter().enumerate() {
        let (settings, arguments): (Vec<_>, Vec<_>) =
            line.split_whitespace().partition(|word| word.contains('='));
        let command = folder.command(&arguments.join(" "));
        mpirun.args((rank > 0).then_some(":")).args(["-n", "1", "env"]).args(settings);
        mpirun.arg(command.get_program()).args(command.get_args());
    }
    mpirun.current_dir(&folder.0).spawn().expect("Open MPI is installed")
}

fn finish(job: Child) -> Run {
    let run = Run::from(job.wait_with_output().unwrap());
    assert!(!run.stderr.contains("time limit"), "the job hung: {run:?}");
    run
}

#[track_caller]
fn run(folder: &Folder, ranks: &[&str]) -> Run {
    let run = finish(start(folder, ranks));
    assert_eq!(run.status, Some(0), "{run:?}");
    run
}

/// Asserts that the job fails, says `message` once, and leaves the folder as it was.
#[track_caller]
fn assert_fails(folder: &Folder, status: i32, message: &str, job: impl FnOnce() -> Child) {
    folder.write("slab.bnii", "earlier");
    let (before, run) = (folder.files(), finish(job()));
    assert_eq!((run.status, &*run.stdout), (Some(status), ""), "{run:?}");
    assert_eq!(run.stderr.matches(message).count(), 1, "{run:?}");
    assert_eq!((folder.files(), folder.read("slab.bnii")), (before, b"earlier".into()));
}

/// Compares a run without `mpirun` with jobs whose ranks run on the devices that each lists.
fn assert_reproducible(arguments: &str, jobs: &[&[&str]]) {
    let arguments = format!("{arguments} --reproducible -s out --device");
    let outcome = |folder: &Folder, run: Run| {
        let files = Vec::from_iter(folder.files().iter().map(|name| folder.read(name)));
        let figures = ["energy", "detected", "absorbed"].map(|label| run.reported(label));
        (run.stdout.lines().count(), run.stderr, figures, files)
    };
    let folder = Folder::new();
    let expected = outcome(&folder, folder.run(&format!("{arguments} cpu")));
    for devices in jobs {
        let folder = Folder::new();
        let lines = Vec::from_iter(devices.iter().map(|device| format!("{arguments} {device}")));
        let run = run(&folder, &Vec::from_iter(lines.iter().map(String::as_str)));
        assert!(outcome(&folder, run) == expected, "{devices:?} differ on {arguments}");
    }
}

#[test]
fn reproducible_files_are_the_same_on_any_number_of_ranks() {
    let jobs = [&["cpu"][..], &["cpu"; 2], &["cpu"; 3], &["cpu", "emu", "cpu", "emu", "cpu"]];
    assert_reproducible("in.json -n 5003 -w DSPMXVW", &jobs);
}

#[test]
fn tallies_and_detections_may_take_many_messages() {
    assert_reproducible("cube60b -n 30000 -B ______111111 -w DPXV -F mc2", &[&["cpu"; 3]]);
}

#[test]
fn the_first_detections_are_kept_whichever_rank_has_them() {
    let detected = Folder::new().run("in.json -n 3000").reported("detected") as usize;
    for most in [1, detected / 2] {
        assert_reproducible(&format!("in.json -n 3000 -H {most}"), &[&["cpu"; 3]]);
    }
}

#[test]
fn seeds_trajectories_and_separate_maps_are_joined() {
    let sources = r#"{"Optode.Source.Pos":[[2,2,0],[1,3,0]]}"#;
    assert_reproducible(
        &format!("in.json -n 3000 -q -D M --srcid -1 -j {sources}"),
        &[&["cpu"; 3]],
    );
}

#[test]
fn there_may_be_more_ranks_than_photons() {
    assert_reproducible("in.json -n 2", &[&["cpu"; 3]]);
}

#[test]
#[ignore = "needs a GPU"]
fn reproducible_files_are_the_same_on_ranks_that_share_cuda() {
    assert_reproducible("cube60b", &[&["cuda"; 2], &["cuda"; 3], &["cpu", "cuda"]]);
}

/// The same photons are followed, so only the order of the sums differs.
fn assert_ordinary_runs_agree(input: &str, device: &str) {
    let (folder, arguments) = (Folder::new(), format!("{input} -F mc2 --device {device} -s"));
    let alone = folder.run(&format!("{arguments} alone"));
    let shared = run(&folder, &[&*format!("{arguments} shared"); 2]);
    println!("{device}, 1 rank:  {}{device}, 2 ranks: {}", alone.stdout, shared.stdout);
    assert!(alone.reported("detected") > 0.0);
    assert!(folder.read("alone.mch") == folder.read("shared.mch"), "the detections differ");
    let [alone, shared] = ["alone.mc2", "shared.mc2"].map(|name| folder.floats(name));
    assert_eq!(alone.len(), shared.len());
    assert!(alone.iter().zip(shared).all(|(a, b)| (a - b).abs() <= 1e-5 * a));
}

#[test]
fn an_ordinary_run_differs_only_by_rounding() {
    assert_ordinary_runs_agree("in.json -n 5000", "cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn an_ordinary_run_differs_only_by_rounding_on_cuda() {
    assert_ordinary_runs_agree("cube60b -n 1e7", "cuda");
}

#[test]
fn a_seed_from_the_clock_is_shared() {
    let folder = Folder::new();
    let run = run(&folder, &["in.json --reproducible -E -1"; 2]);
    assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
    let seed = run.stderr.split_whitespace().find(|word| word.parse::<u64>().is_ok()).unwrap();
    folder.run(&format!("in.json --reproducible -E {seed} -s again"));
    assert!(folder.read("slab.bnii") == folder.read("again.bnii"));
}

#[test]
fn a_rank_that_cannot_start_ends_the_job() {
    let folder = Folder::new();
    let check =
        |message, ranks: &[&str]| assert_fails(&folder, 1, message, || start(&folder, ranks));
    check("error: rank 2: absent.json", &[ENDLESS, ENDLESS, "absent.json"]);
    check("Session.Photons", &["in.json -n 0"; 3]);
    check("error: rank 1: ", &[ENDLESS, &format!("{ENDLESS} --device cuda:99")]);
    check("error: rank 1: input: it differs", &[ENDLESS, &format!("{ENDLESS} -b 0")]);
    check("--unknown: unknown flag", &[ENDLESS, &format!("{ENDLESS} --unknown")]);
    check("takes one process", &["in.json --diff cpu,emu"; 2]);
}

#[test]
fn a_rank_that_fails_among_the_photons_ends_the_job() {
    let folder = Folder::new();
    let starved = format!("OFFLOAD_EMU_MEMORY=1 {ENDLESS} --device emu");
    let message = "error: rank 1: out of device memory";
    assert_fails(&folder, 1, message, || start(&folder, &[ENDLESS, &starved]));
    let dark = r#"in.json -j {"Optode":{"Source":{"Pos":[2,2,9]}}}"#;
    assert_fails(&folder, 1, "misses the tissue", || start(&folder, &[dark; 2]));
}

/// No input makes the command panic, so the ranks are this test, run again.
#[test]
fn a_panic_ends_the_job() {
    if let Some(rank) = Rank::of_process() {
        return ranks::run(|world| {
            Tally::<f32>::zeros(1 + rank.index).reduce_over(world);
            world.barrier();
            Ok::<_, String>(())
        });
    }
    let mut job = mpirun();
    job.args(["-n", "2"]).arg(std::env::current_exe().unwrap());
    job.args(["--exact", "ranks::a_panic_ends_the_job", "--nocapture"]);
    let run = finish(job.spawn().unwrap());
    let told = ["1 sums, but that of rank 1 has 2", "error: rank 0: it panicked"];
    assert!(
        run.status == Some(101) && told.iter().all(|part| run.stderr.contains(part)),
        "{run:?}"
    );
}

#[test]
fn a_failed_write_ends_the_job() {
    let folder = Folder::new();
    folder.write("slab_detp.jdb/occupied", "");
    assert_fails(&folder, 1, "error: rank 0: slab_detp.jdb", || start(&folder, &["in.json"; 2]));
}

#[test]
fn ctrl_c_ends_the_job() {
    let folder = Folder::new();
    // The folder appears once every rank has joined the job.
    let line = format!("{ENDLESS} --root begun");
    let mut job = start(&folder, &[&*line; 2]);
    while !folder.0.path().join("begun").exists() && job.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    send_signal("INT", &job);
    assert_ne!(finish(job).status, Some(0));
    assert_eq!(std::fs::read_dir(folder.0.path().join("begun")).unwrap().count(), 0);
}

#[test]
fn a_launcher_that_mpi_does_not_know_is_refused() {
    let folder = Folder::new();
    let output = folder.command("in.json").envs(crate::SECOND_OF_TWO).output().unwrap();
    let run = Run::from(output);
    assert!(run.status == Some(1) && run.stderr.contains("but MPI sees 1"), "{run:?}");
    assert_eq!(folder.files(), ["in.json"]);
}

#[test]
fn ranks_divide_the_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let report = run(&Folder::new(), &["--doctor", "RAYON_NUM_THREADS=777 --doctor"]).stdout;
    for part in ["1 of 2 on this node", &format!(" {} threads", (cores / 2).max(1)), "777 threads"]
    {
        assert!(report.contains(part), "`{part}` is not in {report}");
    }
}
