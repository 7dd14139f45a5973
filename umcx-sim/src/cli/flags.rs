//! The command line, and how it overrides an input file.

use std::ffi::OsString;
use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser};
use offload::Device;
use serde_json_lenient::{Number, Value, json};
use umcx_sim::input::Document;
use umcx_sim::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  umcx-sim -Q cube60 -n 1e7
  umcx-sim head.json -F nii -s head --plot
  umcx-sim cube60b -j '{\"Forward\": {\"Dt\": 1e-10}}' --dumpjson > gated.json
  umcx-sim head.json -q -F nii -s scan && umcx-sim head.json -E scan.mch -O j -Y -1 -s jacobian
  umcx-sim cube60b --diff cpu,cuda";

/// Monte Carlo photon transport in a voxel volume, on a GPU or the CPU.
///
/// It reads MCX's JSON and .inp input. Flags win over the file, in any order.
#[derive(Parser)]
#[command(name = "umcx-sim", version, disable_version_flag = true, after_help = EXAMPLES)]
#[command(args_override_self = true, allow_negative_numbers = true)]
pub struct Flags {
    /// An input file if it contains ".", else a benchmark
    #[arg(value_name = "FILE|BENCHMARK", conflicts_with_all = ["input", "bench"])]
    bare: Option<String>,
    /// The input file, or JSON itself; alone or with "-", stdin
    #[arg(short = 'f', long, value_name = "FILE", overrides_with = "bench")]
    #[arg(num_args = 0..=1, default_missing_value = "-")]
    input: Option<PathBuf>,
    /// A built-in benchmark, such as cube60 or skinvessel; alone, lists them
    #[arg(short = 'Q', long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    bench: Option<String>,
    /// Settings to merge in: objects merge deeply, lists replace
    #[arg(short = 'j', long)]
    json: Vec<String>,
    /// Shapes to paint over the volume
    #[arg(short = 'P', long, value_name = "JSON")]
    shapes: Option<String>,

    /// auto, cpu, cuda, cuda:N or emu, or several with commas [default: OFFLOAD_DEVICE, else auto]
    #[arg(long)]
    device: Option<String>,
    /// The GPU, from 1, where 0 and 1 leave the choice automatic; or several, such as 1101
    #[arg(short = 'G', long, alias = "gpu", value_name = "N|MASK")]
    gpuid: Option<String>,
    /// The share of the photons for each of those, such as 50,30,20
    #[arg(short = 'W', long, value_name = "SHARES", value_delimiter = ',', action = clap::ArgAction::Set)]
    workload: Vec<f64>,
    /// List the GPUs and exit
    #[arg(short = 'L', long)]
    pub listgpu: bool,
    /// List the GPUs, then run
    #[arg(short = 'I', long)]
    pub printgpu: bool,
    /// Write the warnings and the summary to ID.log
    #[arg(short = 'l', long)]
    pub log: bool,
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
    /// Print the merged settings, with the volume and the pattern in them, or save them, and exit
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    dumpjson: Option<String>,
    /// Write the labels to ID_vol, in the format of -F, and exit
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
    #[arg(short = 'v', long, action = clap::ArgAction::Version)]
    version: (),

    #[command(flatten, next_help_heading = "Settings, with the key that each one overrides")]
    overrides: Overrides,
    #[command(flatten, next_help_heading = "Accepted for uMCX and MCX scripts, without effect")]
    tuning: Tuning,
    #[command(flatten)]
    not_built: NotBuilt,
}

/// Declares flags that each override one key, with the text of their value checked as the file's is.
macro_rules! overrides {
    ($($kind:ident $($short:literal)? $long:ident $value:literal $key:literal $help:literal,)*) => {
        #[derive(Args)]
        struct Overrides {
            $(
                #[arg($(short = $short,)? long, value_name = $value, help = concat!($help, " (", $key, ")"))]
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
    scalar 'r' repeat "N" "Session.Repeat" "Launch N times as many",
    scalar 'E' seed "N|FILE" "Session.RNGSeed" "The seed, 0 for the clock; or detected photons to replay",
    scalar 'Y' replaydet "N" "Session.ReplayDet" "The detector to replay; 0 for all, -1 for a map each",
    scalar srcid "N" "Optode.Source.ID" "The source that shines; 0 for all, -1 for a map each",
    scalar 'u' unitinmm "MM" "Domain.LengthUnit" "The edge of a voxel",
    text 'O' outputtype "LETTER" "Session.OutputType" "x fluence rate, f fluence, e energy, l, r; j p m b t s of a replay",
    text 'F' outputformat "FORMAT" "Session.OutputFormat" "bnii, jnii, nii, mc2 or npy",
    text 'Z' zip "NAME" "Session.Zip" "zlib, gzip, base64, lzma, lzip, lz4 or lz4hc",
    scalar 'b' reflect "0|1" "Session.DoMismatch" "Reflect and refract",
    scalar 'V' specular "0|1" "Session.DoSpecular" "Reflect and refract on entry",
    text 'B' bc "FLAGS" "Session.BCFlags" "One of _ r a m c for each face",
    scalar 'e' minenergy "WEIGHT" "Session.MinEnergy" "Play roulette below this weight",
    scalar 'd' savedet "0|1" "Session.DoPartialPath" "Save detected photons",
    scalar 'w' savedetflag "FIELDS" "Session.SaveDataMask" "Their fields: of DSPMXVW, or a number",
    scalar 'x' saveexit "0|1" "Session.DoSaveExit" "Add the fields X and V",
    scalar 'm' momentum "0|1" "Session.DoDCS" "Add the field M",
    scalar 'q' saveseed "0|1" "Session.DoSaveSeed" "Save their seeds, for a replay",
    scalar 'H' maxdetphoton "COUNT" "Session.MaxDetPhoton" "The most to save",
    scalar 'S' save2pt "0|1" "Session.DoSaveVolume" "Save the volume",
    scalar 'U' normalize "0|1" "Session.DoNormalize" "Scale it to a source of unit energy",
    scalar 'X' saveref "0|1" "Session.DoSaveRef" "Store escaping light in voxels of label 0",
    scalar 'D' debug "LETTERS" "Session.DebugFlag" "M saves trajectories, and T only those",
    scalar maxjumpdebug "COUNT" "Session.MaxJumpDebug" "The most points of them to save",
    scalar 'k' voidtime "0|1" "Session.VoidTime" "The flight to the tissue takes time",
    scalar 'K' mediabyte "FORMAT" "Domain.MediaFormat" "What a voxel holds, such as muamus_float",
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
    /// Gates to hold in memory at once
    #[arg(short = 'g', long, value_name = "N")]
    gategroup: Option<f64>,
    #[arg(short = 'p', long, hide = true)]
    printlen: Option<f64>,
    #[arg(short = 'R', long, hide = true)]
    skipradius: Option<f64>,
    #[arg(short = 'o', long, hide = true)]
    optlevel: Option<f64>,
    #[arg(short = 'y', long, hide = true)]
    lang: Option<String>,
    #[arg(long, hide = true)]
    maxvoidstep: Option<f64>,
    #[arg(long, num_args = 0..=1, hide = true)]
    atomic: Option<u8>,
    #[arg(long, num_args = 0..=1, hide = true)]
    internalsrc: Option<u8>,
}

/// MCX's flags that are refused by name, unless their value is 0.
#[derive(Args)]
struct NotBuilt {
    #[arg(short = 'N', long, num_args = 0..=1, default_missing_value = "", hide = true)]
    net: Option<String>,
    #[arg(short = 'i', long, num_args = 0, default_missing_value = "", hide = true)]
    interactive: Option<String>,
    #[arg(long, hide = true)]
    gscatter: Option<f64>,
    #[arg(long, num_args = 0..=1, default_missing_value = "", hide = true)]
    faststep: Option<String>,
    #[arg(long, num_args = 0..=1, default_missing_value = "", hide = true)]
    trajstokes: Option<String>,
}

impl NotBuilt {
    fn refuse(&self) -> Result<()> {
        let is_on = |value: &Option<String>| value.as_deref().is_some_and(|value| value != "0");
        let flags = [
            (
                self.net.is_some(),
                "-N/--net",
                "online examples are not supported; download the file and pass it to -f",
            ),
            (
                is_on(&self.interactive),
                "-i/--interactive",
                "questions are not supported; pipe an .inp file to -f",
            ),
            // MCX's default is so many that it never happens.
            (
                self.gscatter.is_some_and(|count| count < 1e9),
                "--gscatter",
                "turning isotropic after so many scatterings is not supported",
            ),
            (
                is_on(&self.faststep),
                "--faststep",
                "steps that pass over voxel faces are not supported",
            ),
            (is_on(&self.trajstokes), "--trajstokes", "polarised light is not supported"),
        ];
        let given = flags.into_iter().find(|&(is_given, ..)| is_given);
        given.map_or(Ok(()), |(_, flag, problem)| Err(Error::invalid(flag, problem)))
    }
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

/// Says which flag an unknown one is nearest to, where clap would suggest passing it as a value.
pub fn explain(error: &clap::Error) -> Option<Error> {
    let given = error.get(ContextKind::InvalidArg)?.to_string();
    let name = given.strip_prefix('-').filter(|_| error.kind() == ErrorKind::UnknownArgument)?;
    let (name, command) = (name.trim_start_matches('-').to_lowercase(), Flags::command());
    let shown = command.get_arguments().filter(|it| !it.is_hide_set());
    let spellings = shown.flat_map(|flag| {
        let long = flag.get_long().map(|long| format!("--{long}"));
        long.into_iter().chain(flag.get_short().map(|short| format!("-{short}")))
    });
    let likeness =
        |flag: &str| strsim::jaro_winkler(&name, &flag.trim_start_matches('-').to_lowercase());
    let nearest = spellings.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    let problem = format!("unknown flag; the nearest is {nearest}, and --help lists all");
    Some(Error::invalid(&given, problem))
}

fn stdin() -> Result<Document> {
    let (mut stdin, mut contents) = (std::io::stdin(), Vec::new());
    if stdin.is_terminal() {
        return Err(Error::invalid("-f/--input", "give a file, or pipe one to stdin"));
    }
    stdin.read_to_end(&mut contents).map_err(|cause| Error::file("stdin", cause))?;
    Document::parse(&contents, "stdin")
}

impl Flags {
    pub fn of_process() -> std::result::Result<Flags, clap::Error> {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        // MCX's takes a switch, and uMCX's may be followed by the input.
        for at in 1..words.len() {
            if words[at - 1] == "--dumpmask" && (words[at] == "0" || words[at] == "1") {
                words[at - 1] = "-M".into();
            }
        }
        let mut flags = Flags::try_parse_from(words)?;
        // So may this be, and then it must not be taken for the file to write.
        let has_input = flags.bare.is_some() || flags.input.is_some() || flags.bench.is_some();
        let is_new_file = |file: &PathBuf| file.extension().is_some() && !file.exists();
        if !has_input && flags.dump_json().flatten().is_some_and(|file| !is_new_file(&file)) {
            flags.bare = flags.dumpjson.replace("-".into());
        }
        Ok(flags)
    }

    /// Whether to dump the settings, and if so the file, unless it is to stdout.
    pub fn dump_json(&self) -> Option<Option<PathBuf>> {
        match self.dumpjson.as_deref()? {
            "0" => None,
            "-" | "1" | "2" | "3" => Some(None),
            file => Some(Some(file.into())),
        }
    }

    pub fn lists_benchmarks(&self) -> bool {
        self.bench.as_deref() == Some("")
    }

    /// The file or benchmark, then each `--json`, then the other flags.
    pub fn document(&self) -> Result<Document> {
        self.not_built.refuse()?;
        let mut document = match (&self.bare, &self.input, &self.bench) {
            (Some(file), ..) if file.contains('.') => Document::open(file)?,
            (Some(name), ..) | (.., Some(name)) => Document::benchmark(name)?,
            (_, Some(file), _) => match file.to_str().map(str::trim_start) {
                Some("-") => stdin()?,
                Some(text) if text.starts_with('{') && !file.is_file() => {
                    Document::parse(text.as_bytes(), "-f")?
                }
                _ => Document::open(file)?,
            },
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

    /// Each device to run on, with its share of the photons.
    pub fn devices(&self) -> Result<Vec<(Device, f64)>> {
        let name = self.device.as_deref();
        umcx_sim::choose_devices(name, self.gpuid.as_deref().unwrap_or("0"), &self.workload)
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
