//! A timeline in the Trace Event format, which Perfetto reads.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use nanoserde::SerJson;
use parking_lot::Mutex;

use super::session::Session;
use crate::device::watch::Transfer;

/// Runs `work`, and writes its loops, compilations and transfers as a timeline for
/// [Perfetto](https://ui.perfetto.dev). `OFFLOAD_TRACE` does so for a whole program.
///
/// # Errors
/// If the file cannot be written.
#[track_caller]
pub fn trace(path: impl AsRef<Path>, work: impl FnOnce()) -> io::Result<()> {
    let timeline = Arc::new(Timeline::create(path.as_ref())?);
    Session::scope(|session| session.timeline = Some(timeline.clone()), work);
    timeline.finish()
}

#[derive(SerJson)]
struct Event {
    name: String,
    cat: String,
    ph: String,
    ts: f64,
    dur: f64,
    pid: u32,
    tid: u32,
    args: Option<Details>,
}

#[derive(SerJson)]
struct Details {
    bytes: usize,
    cause: Option<String>,
}

/// Events go to the file as they happen, so a long run does not fill the memory.
pub struct Timeline {
    start: Instant,
    /// The file and what goes before its next event, or the first error.
    output: Mutex<io::Result<(BufWriter<File>, &'static str)>>,
}

impl Timeline {
    pub fn create(path: &Path) -> io::Result<Timeline> {
        let mut file = BufWriter::new(File::create(path)?);
        write!(file, "{{\"traceEvents\":[")?;
        Ok(Timeline { start: Instant::now(), output: Mutex::new(Ok((file, ""))) })
    }

    /// Adds a span that ends now.
    pub fn add(&self, category: &str, name: String, start: Instant, transfer: Option<&Transfer>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Relaxed));
        let event = Event {
            name,
            cat: category.into(),
            ph: "X".into(),
            ts: (start - self.start).as_nanos() as f64 / 1e3,
            dur: start.elapsed().as_nanos() as f64 / 1e3,
            pid: std::process::id(),
            tid: THREAD.with(|number| *number),
            args: transfer.map(|transfer| Details {
                bytes: transfer.bytes,
                cause: transfer.cause.map(|at| format!("{}:{}", at.file, at.line)),
            }),
        };
        let mut output = self.output.lock();
        if let Ok((file, separator)) = &mut *output
            && let separator = std::mem::replace(separator, ",")
            && let Err(error) = write!(file, "{separator}\n{}", event.serialize_json())
        {
            *output = Err(error);
        }
    }

    pub fn finish(&self) -> io::Result<()> {
        let closed = Err(io::ErrorKind::BrokenPipe.into());
        let (mut file, _) = std::mem::replace(&mut *self.output.lock(), closed)?;
        writeln!(file, "\n]}}")?;
        file.flush()
    }
}
