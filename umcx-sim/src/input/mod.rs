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
mod grid;
mod json;
mod keys;
mod node;
mod session;
mod settings;
mod shapes;
mod source;

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json_lenient::{Value, json};

use crate::{Config, Result};
pub use benchmarks::BENCHMARKS;
use node::Node;

/// Settings as an input file states them, which can be overridden before they are checked.
///
/// It displays as JSON.
#[derive(Clone, Debug)]
pub struct Document {
    /// An object whose known keys are in their usual letter case.
    root: Value,
    /// Where the files that it names are looked for first.
    folder: PathBuf,
}

impl Default for Document {
    fn default() -> Self {
        Document { root: json!({}), folder: PathBuf::new() }
    }
}

impl Document {
    /// Reads an input file.
    pub fn open(path: impl AsRef<Path>) -> Result<Document> {
        let path = path.as_ref();
        let folder = path.parent().unwrap_or(path).to_owned();
        Ok(Document { root: json::read(path)?, folder })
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

    /// Checks every setting and builds the volume. Whatever is allowed but probably not meant is
    /// passed to `warn`, also when the result is an error, which it may explain.
    pub fn to_config(&self, mut warn: impl FnMut(String)) -> Result<Config> {
        let root = Node::new(&self.root, "");
        let mut reader = Reader { folders: vec![self.folder.clone()], gates: 0, warn: &mut warn };
        keys::review(&root, "", &mut reader)?;
        let config = settings::read(&root, &mut reader)?;
        config.validate()?;
        Ok(config)
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.root)
    }
}

/// What reading a document needs besides its JSON.
struct Reader<'a> {
    /// Where the files that the document names may be, in order.
    folders: Vec<PathBuf>,
    /// The gates to be tallied, which decide how large a grid fits in memory.
    gates: usize,
    warn: &'a mut dyn FnMut(String),
}

impl Reader<'_> {
    fn warn(&mut self, node: &Node, doubt: impl fmt::Display) {
        (self.warn)(format!("{}: {doubt}", node.key()));
    }

    /// The file that `name` names.
    fn locate(&self, name: &Node) -> Result<PathBuf> {
        let file = name.text()?;
        let mut paths = self.folders.iter().map(|folder| folder.join(file));
        paths.find(|path| path.is_file()).ok_or_else(|| {
            name.error(format!("no file {file:?} beside the input or in the working directory"))
        })
    }
}
