//! The `umcx-sim` command and its input files, as a user meets them.

mod flags;
mod json;
#[cfg(all(feature = "mpi", target_os = "linux"))]
mod ranks;
mod refusals;
mod scans;
mod scripts;
#[cfg(target_os = "linux")]
mod signals;
mod sources;
mod volumes;

use std::process::{Command, Output};

use serde_json_lenient::{Value, json};
use tempfile::TempDir;
use umcx_sim::Config;
use umcx_sim::input::Document;

/// What `srun -n 2` tells its second task.
const SECOND_OF_TWO: [(&str, &str); 5] = [
    ("SLURM_PROCID", "1"),
    ("SLURM_STEP_NUM_TASKS", "2"),
    ("SLURM_LOCALID", "1"),
    ("SLURM_NODEID", "0"),
    ("SLURM_STEP_TASKS_PER_NODE", "2"),
];

#[cfg(target_os = "linux")]
fn send_signal(name: &str, child: &std::process::Child) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// A small, valid input whose three sides differ.
fn slab() -> Value {
    json!({
        "Session": {"ID": "slab", "Photons": 200},
        "Forward": {"T0": 0, "T1": 1e-9, "Dt": 1e-9},
        "Domain": {"Dim": [4, 5, 6], "OriginType": 1, "Media": [
            [0, 0, 1, 1], [0.05, 1, 0.5, 1.4], [0.1, 2, 0.9, 1.4],
        ]},
        "Optode": {
            "Source": {"Pos": [2, 2, 0], "Dir": [0, 0, 1]},
            "Detector": [{"Pos": [2, 3, 0], "R": 2}],
        },
        "Shapes": [{"Grid": {"Tag": 1, "Size": [4, 5, 6]}}],
    })
}

/// What the library makes of [`slab`] with `changes`, and its warnings.
fn load(changes: Value) -> (Config, Vec<String>) {
    let (mut document, mut warnings) = (Document::default(), Vec::new());
    document.merge(&slab().to_string()).unwrap();
    document.merge(&changes.to_string()).unwrap();
    (document.to_config(|warning| warnings.push(warning)).unwrap(), warnings)
}

/// A scratch working directory that holds [`slab`] as `in.json`.
struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("in.json", slab().to_string());
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        self.read(name).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }

    fn config(&self, name: &str) -> Config {
        Document::open(self.0.path().join(name)).unwrap().to_config(drop).unwrap()
    }

    /// The names of the files in it, sorted.
    fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The binary with these space-separated arguments. `UMCX_SIM_BIN` names it where the tests
    /// were copied to another machine.
    fn command(&self, arguments: &str) -> Command {
        let binary = std::env::var_os("UMCX_SIM_BIN");
        let binary = binary.unwrap_or(env!("CARGO_BIN_EXE_umcx-sim").into());
        let mut command = Command::new(std::path::absolute(binary).unwrap());
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    fn try_run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> Run {
        let run = self.try_run(arguments);
        assert_eq!(run.status, Some(0), "{arguments}: {run:?}");
        run
    }

    /// Asserts exit status 1, an error that has all of `words`, and no new file.
    #[track_caller]
    fn refuses(&self, arguments: &str, words: &[&str]) {
        let (before, run) = (self.files(), self.try_run(arguments));
        assert_eq!((run.status, &*run.stdout), (Some(1), ""), "{arguments}: {run:?}");
        assert!(words.iter().all(|word| run.stderr.contains(word)), "{words:?} not in {run:?}");
        assert_eq!(self.files(), before, "{arguments}");
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    /// The number after `label` in the summary line.
    fn reported(&self, label: &str) -> f64 {
        let mut words = self.stdout.split_whitespace().skip_while(|word| *word != label);
        words.nth(1).unwrap().trim_end_matches([',', '%']).parse().unwrap()
    }
}
