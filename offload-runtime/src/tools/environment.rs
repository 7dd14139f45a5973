//! The tools that `OFFLOAD_*` variables turn on, and what they print when the process ends.

use std::ffi::{OsString, c_int};
use std::path::PathBuf;
use std::sync::Arc;

use super::diff::{Comparison, Reference};
use super::nvtx::Nvtx;
use super::report::Findings;
use super::saved::{Playback, Recording};
use super::session::{CONFIGURED, Session};
use super::tolerance::Tolerance;
use super::trace::Timeline;
use crate::device::Rank;
use crate::error::{Error, Result};
use crate::setting::{path, text};

fn invalid(name: &str, problem: impl std::fmt::Display) -> Error {
    let value = text(name).unwrap_or_default();
    Error::Unavailable { reason: format!("cannot use {name}={value}: {problem}") }
}

fn switch(name: &str) -> Result<bool> {
    match text(name).as_deref() {
        None | Some("0") => Ok(false),
        Some("1") => Ok(true),
        Some(_) => Err(invalid(name, "it is 1 or 0")),
    }
}

/// Each rank of a job has a file of its own, with its number before the extension.
fn own_path(name: &str) -> Option<PathBuf> {
    let path = path(name)?;
    let Some(rank) = Rank::of_process().filter(|rank| rank.count > 1) else { return Some(path) };
    let mut extension = OsString::from(rank.index.to_string());
    if let Some(last) = path.extension() {
        extension.extend([".".as_ref(), last]);
    }
    Some(path.with_extension(extension))
}

fn file<T>(name: &str, open: impl FnOnce(PathBuf) -> std::io::Result<T>) -> Result<Option<T>> {
    own_path(name).map(open).transpose().map_err(|error| invalid(name, error))
}

fn reference() -> Result<Option<Reference>> {
    const NAME: &str = "OFFLOAD_DIFF";
    let saved = file("OFFLOAD_DIFF_AGAINST", |path| Playback::open(&path))?;
    let Some(pair) = text(NAME) else { return Ok(saved.map(Reference::Saved)) };
    if saved.is_some() {
        return Err(invalid(NAME, "OFFLOAD_DIFF_AGAINST is set too; choose one"));
    }
    let Some((a, b)) = pair.split_once(',') else {
        return Err(invalid(NAME, "it takes two devices, as in cpu,cuda"));
    };
    let device = |name: &str| name.parse().map_err(|error| invalid(NAME, error));
    Ok(Some(Reference::Devices(device(a)?, device(b)?)))
}

fn tolerance() -> Result<Option<Tolerance>> {
    const NAME: &str = "OFFLOAD_TOLERANCE";
    let add = |tolerance: Tolerance, part: &str| {
        let (key, value) = part.split_once('=')?;
        let bound = || value.trim().parse().ok().filter(|bound: &f64| *bound >= 0.0);
        match key.trim() {
            "abs" => Some(tolerance.absolute(bound()?)),
            "rel" => Some(tolerance.relative(bound()?)),
            "ulps" => Some(tolerance.ulps(value.trim().parse().ok()?)),
            _ => None,
        }
    };
    let parse = |text: String| match text.as_str() {
        "exact" => Some(Tolerance::exact()),
        parts => parts.split(',').try_fold(Tolerance::exact(), add),
    };
    let expected = || invalid(NAME, "it is `exact`, or any of abs=1e-9,rel=1e-6,ulps=4");
    text(NAME).map(|text| parse(text).ok_or_else(expected)).transpose()
}

pub fn session() -> Result<Session> {
    let findings = Arc::new(Findings::announced(switch("OFFLOAD_FAIL")?));
    let tolerance = tolerance()?;
    let compare = |reference| Comparison {
        reference,
        tolerance,
        findings: findings.clone(),
        defers_panics: true,
    };
    let session = Session {
        comparison: reference()?.map(compare).map(Arc::new),
        recording: file("OFFLOAD_DIFF_SAVE", |path| Recording::create(&path))?.map(Arc::new),
        races: match text("OFFLOAD_CHECK").as_deref() {
            None => None,
            Some("races") => Some(findings),
            Some(_) => return Err(invalid("OFFLOAD_CHECK", "the only check is `races`")),
        },
        profile: switch("OFFLOAD_PROFILE")?.then(Arc::default),
        timeline: file("OFFLOAD_TRACE", |path| Timeline::create(&path))?.map(Arc::new),
        // Nsight sets the second variable in the programs that it starts.
        nvtx: (switch("OFFLOAD_NVTX")? || path("NVTX_INJECTION64_PATH").is_some())
            .then(Nvtx::load)
            .flatten()
            .map(Arc::new),
    };
    if !session.is_idle() {
        crate::exit::at_exit(finish);
    }
    Ok(session)
}

fn finish() -> Option<c_int> {
    let session = CONFIGURED.as_ref().ok()?;
    let check = |name: &str, written: std::io::Result<()>| {
        if let Err(error) = written {
            eprintln!("offload: {}", invalid(name, error));
        }
    };
    if let Some(profile) = &session.profile {
        eprint!("{}", profile.lock());
    }
    if let Some(timeline) = &session.timeline {
        check("OFFLOAD_TRACE", timeline.finish());
    }
    let compared = session.comparison.as_ref().map(|comparison| &comparison.findings);
    let findings = compared.or(session.races.as_ref())?;
    let must_fail = session.comparison.as_ref().is_some_and(|comparison| comparison.finish());
    let report = findings.report();
    eprintln!("offload: {}", report.summary());
    if let Some(path) = own_path("OFFLOAD_REPORT") {
        check("OFFLOAD_REPORT", std::fs::write(path, report.to_json()));
    }
    must_fail.then_some(1)
}
