//! A file of results, to compare against on another machine.
//!
//! It is a line of JSON, the [`Header`], and then for each launch a line of JSON, the [`Entry`],
//! followed by the bytes of its pieces.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use nanoserde::{DeJson, SerJson};
use parking_lot::Mutex;

use super::leaves::{Leaf, leaves, route_name};
use super::session::Session;
use super::snapshot::Piece;
use super::subject::Subject;
use crate::data::shape::Contents;
use crate::error::{Error, Result};
use crate::launch::Launch;

/// Runs `work`, and writes the results of its loops to a file for
/// [`Diff::against`](super::Diff::against). `OFFLOAD_DIFF_SAVE` does so for a whole program.
///
/// # Errors
/// If the file cannot be created. A later failure to write is an error of the loop that meets it.
#[track_caller]
pub fn save(path: impl AsRef<Path>, work: impl FnOnce()) -> io::Result<()> {
    let recording = Arc::new(Recording::create(path.as_ref())?);
    Session::scope(|session| session.recording = Some(recording), work);
    Ok(())
}

const FORMAT: &str = "offload results";
const VERSION: u32 = 1;

#[derive(SerJson, DeJson)]
struct Header {
    format: String,
    version: u32,
}

#[derive(SerJson, DeJson)]
struct Entry {
    file: String,
    line: u32,
    pieces: Vec<Stored>,
}

#[derive(SerJson, DeJson)]
struct Stored {
    name: String,
    /// The offset and type of each number in a cell.
    layout: String,
    bytes: usize,
    dropped: usize,
}

impl Stored {
    fn of((piece, contents): (&Piece, &Contents)) -> Stored {
        let describe = |leaf: &Leaf| {
            let name = route_name(piece.cell, &leaf.steps, &leaf.indices);
            format!("{name}@{}:{} ", leaf.offset, leaf.scalar.name())
        };
        let layout = leaves(piece.cell).iter().map(describe).collect();
        Stored {
            name: piece.at.name.clone(),
            layout,
            bytes: contents.bytes.len(),
            dropped: contents.dropped,
        }
    }

    fn describe(&self) -> String {
        format!("`{}` has {} bytes, in cells of {}", self.name, self.bytes, self.layout.trim_end())
    }
}

pub struct Recording(Mutex<File>);

impl Recording {
    pub fn create(path: &Path) -> io::Result<Recording> {
        let mut file = File::create(path)?;
        writeln!(file, "{}", Header { format: FORMAT.into(), version: VERSION }.serialize_json())?;
        Ok(Recording(file.into()))
    }

    /// # Safety
    /// As for [`Request::run`](crate::launch::Request::run). The launch has run.
    pub unsafe fn add(&self, launch: Launch) -> Result<()> {
        // SAFETY: the captures are borrowed for this call, and nothing of the subject outlives it.
        let Subject { pieces, inputs: results, .. } = unsafe { Subject::new(launch)? };
        let at = launch.prepared.kernel.at;
        let saved = pieces.all.iter().zip(&results).filter(|(piece, _)| piece.is_saved());
        let pieces = saved.map(Stored::of).collect();
        let line = Entry { file: at.file.into(), line: at.line, pieces }.serialize_json() + "\n";
        let mut parts =
            [line.as_bytes()].into_iter().chain(results.iter().map(|one| &one.bytes[..]));
        let mut file = self.0.lock();
        parts.try_for_each(|part| file.write_all(part)).map_err(|error| Error::Unavailable {
            reason: format!("cannot save the results of the loop at {at}: {error}"),
        })
    }
}

pub struct Playback {
    name: String,
    /// `None` once the program has left the saved one's track.
    file: Mutex<Option<BufReader<File>>>,
}

fn read_line<T: DeJson>(file: &mut impl BufRead) -> io::Result<Option<T>> {
    let parse = |line: String| T::deserialize_json(&line).map_err(|_| damaged());
    file.lines().next().map(|line| parse(line?)).transpose()
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the file is damaged")
}

impl Playback {
    pub fn open(path: &Path) -> io::Result<Playback> {
        let mut file = BufReader::new(File::open(path)?);
        let header = read_line::<Header>(&mut file).ok().flatten();
        let problem = match header.filter(|header| header.format == FORMAT) {
            Some(Header { version: VERSION, .. }) => {
                return Ok(Playback { name: path.display().to_string(), file: Some(file).into() });
            }
            Some(Header { version, .. }) => {
                format!(
                    "its format is version {version}, and this program reads {VERSION}; save it again"
                )
            }
            None => "it is not a file of saved results".into(),
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, problem))
    }

    pub fn name(&self) -> String {
        self.name.clone()
    }

    /// The file and line of the next saved loop.
    pub fn unplayed(&self) -> Option<(String, u32)> {
        let entry: Entry = read_line(&mut self.file.lock().take()?).ok()??;
        Some((entry.file, entry.line))
    }

    /// The saved counterpart of `results`, valid for the subject's pieces. If the file has none, it
    /// says once what each side has, and after that returns `None`.
    pub fn next(
        &self,
        subject: &Subject,
        results: &[Contents],
    ) -> std::result::Result<Option<Vec<Contents>>, [String; 2]> {
        let mut slot = self.file.lock();
        let Some(mut file) = slot.take() else { return Ok(None) };
        let at = subject.launch.prepared.kernel.at;
        let parted = |saved: String| [saved, "this loop is next".into()];
        let unreadable = |error: io::Error| parted(error.to_string());
        let entry: Option<Entry> = read_line(&mut file).map_err(unreadable)?;
        let entry = entry.ok_or_else(|| parted("the program has ended".into()))?;
        // Another machine may have built the program in another directory.
        let is_same_file = Path::new(&entry.file).file_name() == Path::new(at.file).file_name();
        if !is_same_file || entry.line != at.line {
            return Err(parted(format!("the loop at {}:{} is next", entry.file, entry.line)));
        }
        let count = subject.pieces.all.iter().filter(|piece| piece.is_saved()).count();
        if entry.pieces.len() != count {
            return Err(
                [entry.pieces.len(), count].map(|count| format!("it writes {count} buffers"))
            );
        }
        let (mut saved, mut stored) = (Vec::new(), entry.pieces.iter());
        for (piece, result) in subject.pieces.all.iter().zip(results) {
            let Some(theirs) = piece.is_saved().then(|| stored.next()).flatten() else {
                saved.push(Contents { dropped: result.dropped, ..Contents::default() });
                continue;
            };
            let ours = Stored::of((piece, result));
            let fits = theirs.bytes == ours.bytes
                || (piece.is_list && theirs.bytes % piece.cell.size == 0);
            if !fits || theirs.name != ours.name || theirs.layout != ours.layout {
                return Err([theirs.describe(), ours.describe()]);
            }
            saved.push(read_cells(&mut file, theirs, piece).map_err(unreadable)?);
        }
        *slot = Some(file);
        Ok(Some(saved))
    }
}

fn read_cells(file: &mut impl Read, stored: &Stored, piece: &Piece) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    file.take(stored.bytes as u64).read_to_end(&mut bytes)?;
    let is_valid = |leaf: &Leaf| {
        !leaf.is_restricted() || bytes.chunks(piece.cell.size).all(|cell| leaf.is_valid(cell))
    };
    let is_countable = stored.dropped <= isize::MAX as usize;
    match bytes.len() == stored.bytes && is_countable && leaves(piece.cell).iter().all(is_valid) {
        true => Ok(Contents { dropped: stored.dropped, ..bytes.into() }),
        false => Err(damaged()),
    }
}
