//! The command line, and how it overrides an input file.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Args, Parser};
use offload::Device;
use serde_json_lenient::{Number, Value, json};
use umcx_sim::input::{BENCHMARKS, Document};
use umcx_sim::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  umcx-sim -Q cube60 -n 1e7
  umcx-sim head.json -F nii -s head --plot
  umcx-sim cube60b -j '{\"Forward\": {\"Dt\": 1e-10}}' --dumpjson > gated.json
  umcx-sim cube60b --diff cpu,cuda";

/// Monte Carlo photon transport in a voxel volume, on a GPU or the CPU.
///
/// It reads MCX's JSON input. Flags win over the file, in any order.
#[derive(Parser)]
#[command(name = "umcx-sim", version, disable_version_flag = true, after_help = EXAMPLES)]
#[command(args_override_self = true, allow_negative_numbers = true)]
pub struct Flags {
    /// An input file if it contains ".", else a benchmark
    #[arg(value_name = "FILE|BENCHMARK", conflicts_with_all = ["input", "bench"])]
    bare: Option<String>,
    /// The input file
    #[arg(short = 'f', long, value_name = "FILE", overrides_with = "bench")]
    input: Option<PathBuf>,
    /// A built-in benchmark
    #[arg(short = 'Q', long, value_name = "NAME", value_parser = PossibleValuesParser::new(BENCHMARKS))]
    bench: Option<String>,
    /// Settings to merge in: objects merge deeply, lists replace
    #[arg(short = 'j', long)]
    json: Vec<String>,
    /// Shapes to paint over the volume
    #[arg(short = 'P', long, value_name = "JSON")]
    shapes: Option<String>,

    /// auto, cpu, cuda, cuda:N or emu [default: OFFLOAD_DEVICE, else auto]
    #[arg(long)]
    device: Option<String>,
    /// The GPU to use, counting from 1; 0 and 1 leave the choice automatic
    #[arg(short = 'G', long, alias = "gpu", value_name = "N")]
    gpuid: Option<usize>,
    /// Run on two devices and say whether they agree within Monte Carlo noise
    #[arg(long, value_name = "A,B", conflicts_with_all = ["device", "plot"])]
    pub diff: Option<String>,
    /// Write the same bytes on every device and thread count
    #[arg(long)]
    pub reproducible: bool,
    /// Under mpirun or srun, do the whole run in this process, as one of a farm of separate runs
    #[arg(long)]
    pub alone: bool,
    /// Also draw slices of the volume in ID.png
    #[arg(long)]
    pub plot: bool,
    /// Print the merged settings and exit
    #[arg(long)]
    pub dumpjson: bool,
    /// Write the labels to ID_vol.bnii and exit
    #[arg(long)]
    dumpmask: bool,
    /// MCX's spelling of --dumpmask
    #[arg(short = 'M', value_name = "0|1", num_args = 0..=1, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    mask: Option<bool>,
    /// Report what this machine can run and exit
    #[arg(long)]
    pub doctor: bool,
    /// Print the version
    #[arg(long, action = clap::ArgAction::Version)]
    version: (),
    #[arg(short = 'N', long, num_args = 0..=1, default_missing_value = "", hide = true)]
    net: Option<String>,

    #[command(flatten, next_help_heading = "Settings, with the key that each one overrides")]
    overrides: Overrides,
    #[command(flatten, next_help_heading = "Accepted for uMCX and MCX scripts, without effect")]
    tuning: Tuning,
}

/// Declares flags that each override one key, with the text of their value checked as the file's is.
macro_rules! overrides {
    ($($kind:ident $short:literal $long:ident $value:literal $key:literal $help:literal,)*) => {
        #[derive(Args)]
        struct Overrides {
            $(
                #[arg(short = $short, long, value_name = $value, help = concat!($help, " (", $key, ")"))]
                #[arg(num_args = ($value != "0|1") as usize..=1, default_missing_value = "1")]
                $long: Option<String>,
            )*
            /// The folder for the output files (Session.RootPath)
            #[arg(long, value_name = "FOLDER")]
            root: Option<String>,
        }

        impl Overrides {
            fn values(&self) -> impl Iterator<Item = (&'static str, Value)> {
                let root = ("Session.RootPath", self.root.as_deref().map(text));
                let all = [$(($key, self.$long.as_deref().map($kind)),)* root];
                all.into_iter().filter_map(|(key, value)| Some((key, value?)))
            }
        }
    };
}

overrides! {
    scalar 'n' photon "COUNT" "Session.Photons" "Photons to launch, such as 1e7",
    text 's' session "ID" "Session.ID" "The stem of the output files",
    scalar 'E' seed "N" "Session.RNGSeed" "The random seed; 0 or less takes the clock",
    scalar 'u' unitinmm "MM" "Domain.LengthUnit" "The edge of a voxel",
    text 'O' outputtype "x|f|e" "Session.OutputType" "Fluence rate, fluence or energy",
    text 'F' outputformat "FORMAT" "Session.OutputFormat" "bnii, jnii, nii, mc2 or npy",
    scalar 'b' reflect "0|1" "Session.DoMismatch" "Reflect and refract",
    scalar 'V' specular "0|1" "Session.DoSpecular" "Reflect and refract on entry",
    text 'B' bc "FLAGS" "Session.BCFlags" "One of _ r a m c for each face",
    scalar 'e' minenergy "WEIGHT" "Session.MinEnergy" "Play roulette below this weight",
    scalar 'd' savedet "0|1" "Session.DoPartialPath" "Save detected photons",
    scalar 'w' savedetflag "FIELDS" "Session.SaveDataMask" "Their fields: of DSPMXVW, or a number",
    scalar 'H' maxdetphoton "COUNT" "Session.MaxDetPhoton" "The most to save",
    scalar 'S' save2pt "0|1" "Session.DoSaveVolume" "Save the volume",
    scalar 'U' normalize "0|1" "Session.DoNormalize" "Scale it to a source of unit energy",
    scalar 'z' srcfrom0 "0|1" "Domain.OriginType" "Positions count from 0, not from 1",
    scalar 'a' array "0|1" "Domain.RowMajor" "A raw volume has z fastest",
}

/// The library tunes each launch by itself.
#[derive(Args)]
struct Tuning {
    /// GPU threads
    #[arg(short = 't', long, value_name = "N")]
    thread: Option<f64>,
    /// The size of a block of them
    #[arg(short = 'T', long, value_name = "N")]
    blocksize: Option<f64>,
    /// Choose both automatically
    #[arg(short = 'A', long, value_name = "0|1", num_args = 0..=1)]
    autopilot: Option<u8>,
    /// Debugging output
    #[arg(short = 'D', long, value_name = "FLAGS")]
    debug: Option<String>,
}

fn text(word: &str) -> Value {
    word.into()
}

/// A number or a switch if it is spelt like one, else text.
fn scalar(word: &str) -> Value {
    let float = || word.parse().ok().and_then(Number::from_f64).map(Value::from);
    let exact = word.parse::<u64>().map(Value::from).or(word.parse::<bool>().map(Value::from));
    exact.ok().or_else(float).unwrap_or_else(|| text(word))
}

impl Flags {
    /// The file or benchmark, then each `--json`, then the other flags.
    pub fn document(&self) -> Result<Document> {
        if self.net.is_some() {
            let problem = "online examples are not supported; download the file and pass it to -f";
            return Err(Error::invalid("-N/--net", problem));
        }
        let mut document = match (&self.bare, &self.input, &self.bench) {
            (Some(file), ..) if file.contains('.') => Document::open(file)?,
            (Some(name), ..) | (.., Some(name)) => Document::benchmark(name)?,
            (_, Some(file), _) => Document::open(file)?,
            _ if !self.json.is_empty() => Document::default(),
            _ => return Err(Error::invalid("input", "give a file (-f) or a benchmark (-Q)")),
        };
        self.json.iter().try_for_each(|settings| document.merge(settings))?;
        for (key, value) in self.overrides.values() {
            document.merge(&json!({ key: value }).to_string())?;
        }
        if self.overrides.unitinmm.is_some() {
            // The file's Step would otherwise win over `-u 1`.
            document.merge(r#"{"Domain.Step": [1, 1, 1]}"#)?;
        }
        if let Some(shapes) = &self.shapes {
            document.paint(shapes)?;
        }
        Ok(document)
    }

    pub fn dump_mask(&self) -> bool {
        self.dumpmask || self.mask == Some(true)
    }

    pub fn device(&self) -> Result<Device> {
        Ok(match (self.device.as_deref(), self.gpuid) {
            (None | Some("auto" | "cuda"), Some(number @ 2..)) => Device::cuda(number - 1)?,
            (Some(name), _) => name.parse()?,
            _ => Device::try_current()?,
        })
    }

    /// The devices of `--diff`, if it is given.
    pub fn devices_to_compare(&self) -> Result<Option<[Device; 2]>> {
        let Some(names) = &self.diff else { return Ok(None) };
        match names.split(',').collect::<Vec<_>>()[..] {
            [first, second] => Ok(Some([first.parse()?, second.parse()?])),
            _ => Err(Error::invalid("--diff", "expected two devices, such as cpu,cuda")),
        }
    }
}
