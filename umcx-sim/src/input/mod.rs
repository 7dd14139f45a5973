//! Reads MCX input files into a [`Config`].
//!
//! ```
//! use umcx_sim::input::Document;
//!
//! let mut document = Document::benchmark("cube60")?;
//! document.merge(r#"{"Session": {"Photons": 1e4}}"#)?;
//! let config = document.to_config(|warning| eprintln!("{warning}"))?;
//! assert_eq!((config.photons, config.grid.dims), (10_000, [60; 3]));
//! # Ok::<(), umcx_sim::Error>(())
//! ```

mod array;
mod benchmarks;
mod bjdata;
mod embed;
mod grid;
mod inp;
mod json;
mod keys;
mod media_format;
mod node;
mod npy;
mod pattern;
mod recording;
mod scan;
mod session;
mod settings;
mod shapes;
mod source;

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json_lenient::{Value, json};

use crate::{Config, Detections, Error, Result};
pub use benchmarks::BENCHMARKS;
use node::Node;

/// Settings as an input file states them, which can be overridden before they are checked.
///
/// It displays as JSON.
#[derive(Clone, Debug)]
pub struct Document {
    /// An object whose known keys are in their usual letter case.
    root: Value,
    /// The file that it was read from. The files that it names are looked for beside that first.
    path: Option<PathBuf>,
    /// Contents that stand in for files, by name.
    supplied: Vec<(String, Vec<u8>)>,
    recording: Option<Arc<Detections>>,
}

impl Default for Document {
    fn default() -> Self {
        Document { root: json!({}), path: None, supplied: Vec::new(), recording: None }
    }
}

impl Document {
    /// Reads an input file: JSON, or MCX's older text format, `.inp`.
    pub fn open(path: impl AsRef<Path>) -> Result<Document> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
        let document = Document::parse(&bytes, &path.display().to_string())?;
        Ok(Document { path: Some(path.into()), ..document })
    }

    /// Reads what an input file would hold. Errors call it `name`.
    pub fn parse(contents: &[u8], name: &str) -> Result<Document> {
        let text = json::decode(contents);
        let root =
            if inp::is_inp(&text) { inp::parse(&text, name) } else { json::parse(&text, name) };
        Ok(Document { root: root?, ..Document::default() })
    }

    /// One of the [`BENCHMARKS`].
    pub fn benchmark(name: &str) -> Result<Document> {
        Ok(Document { root: benchmarks::by_name(name)?, ..Document::default() })
    }

    /// Overrides settings with those of a JSON object. Objects merge deeply, lists replace, and
    /// `null` unsets a key.
    pub fn merge(&mut self, settings: &str) -> Result<()> {
        json::merge(&mut self.root, json::parse(settings, "the JSON text")?);
        Ok(())
    }

    /// Paints shapes over the volume: a JSON list of them, or an object with one as `Shapes`.
    pub fn paint(&mut self, shapes: &str) -> Result<()> {
        let mut shapes = json::parse_value(shapes, "the shapes")?;
        keys::respell(&mut shapes, "");
        let shapes = shapes.get_mut("Shapes").map(Value::take).unwrap_or(shapes);
        self.root["Overlay"] = shapes;
        keys::respell(&mut self.root["Overlay"], "Shapes");
        Ok(())
    }

    /// Has a file that the settings name be read from memory.
    pub fn supply(&mut self, name: &str, contents: Vec<u8>) {
        self.supplied.push((name.into(), contents));
    }

    /// Replays these photons, as if `Session.RNGSeed` named a file of them.
    pub fn replay(&mut self, photons: Detections) {
        self.recording = Some(photons.into());
    }

    /// Checks every setting and builds the volume. Whatever is allowed but probably not meant is
    /// passed to `warn`, also when the result is an error, which it may explain.
    pub fn to_config(&self, mut warn: impl FnMut(String)) -> Result<Config> {
        let expanded = array::with_lists(&Node::new(&self.root, ""))?;
        let (root, mut reader) = (Node::new(&expanded, ""), Reader::new(self, &mut warn));
        keys::review(&root, "", &mut reader)?;
        let config = settings::read(&root, &mut reader)?;
        config.validate()?;
        config.doubts().into_iter().for_each(warn);
        Ok(config)
    }

    /// Fails if one of `outputs` is the input file, or a file that it names.
    pub fn protect(&self, outputs: &[PathBuf]) -> Result<()> {
        let (root, warn) = (Node::new(&self.root, ""), &mut drop);
        let (pattern, reader) =
            (root.get("Optode").get("Source").get("Pattern"), Reader::new(self, warn));
        let (volume, seed) =
            (root.get("Domain").get("VolumeFile"), root.get("Session").get("RNGSeed"));
        let named =
            [volume, seed, pattern.get("Data"), pattern].map(|name| reader.locate(&name).ok());
        let inputs = named.iter().chain([&self.path]).flatten();
        let inputs: Vec<_> = inputs.filter_map(|input| input.canonicalize().ok()).collect();
        let is_input =
            |output: &&PathBuf| output.canonicalize().is_ok_and(|it| inputs.contains(&it));
        outputs.iter().find(is_input).map_or(Ok(()), |output| {
            let problem = "is an input, which this output would replace; choose another name";
            Err(Error::invalid(output.display().to_string(), problem))
        })
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.root)
    }
}

/// What reading a document needs besides its JSON.
struct Reader<'a> {
    document: &'a Document,
    /// The gates to be tallied, which decide how large a grid fits in memory.
    gates: usize,
    warn: &'a mut dyn FnMut(String),
}

impl<'a> Reader<'a> {
    fn new(document: &'a Document, warn: &'a mut dyn FnMut(String)) -> Self {
        Reader { document, gates: 0, warn }
    }

    fn warn(&mut self, node: &Node, doubt: impl fmt::Display) {
        (self.warn)(format!("{}: {doubt}", node.key()));
    }

    /// The file that `name` names.
    fn locate(&self, name: &Node) -> Result<PathBuf> {
        let file = name.text()?;
        let beside = self.document.path.as_deref().and_then(Path::parent);
        let root_path = self.document.root["Session"]["RootPath"].as_str().map(Path::new);
        let folders = [beside, Some(Path::new("")), root_path].into_iter().flatten();
        let mut paths = folders.map(|folder| folder.join(file));
        paths.find(|path| path.is_file()).ok_or_else(|| {
            name.error(format!("no file {file:?} beside the input or in the working directory"))
        })
    }

    /// The contents of the file that `name` names.
    fn read(&self, name: &Node) -> Result<Cow<'a, [u8]>> {
        let file = name.text()?;
        if let Some((_, contents)) = self.document.supplied.iter().rfind(|(it, _)| it == file) {
            return Ok(contents.into());
        }
        let path = self.locate(name)?;
        std::fs::read(&path).map(Cow::from).map_err(|cause| Error::file(path, cause))
    }
}
