//! Assembles a [`Config`] from the sections of a document.

use super::{Node, Reader, grid, recording, session, source};
use crate::config::{Choice, DEFAULT_SEED, Detector, Gates, Grid, MAX_CELLS, Medium, Replay};
use crate::{Config, Result};

pub fn read(root: &Node, reader: &mut Reader) -> Result<Config> {
    let session = root.get("Session").object()?;
    let domain = root.get("Domain").object()?;
    let optode = root.get("Optode").object()?;

    let output = session::output(&session, reader)?;
    let origin = origin(&domain.get("OriginType"), reader)?;
    let (boundaries, detecting_faces) = session::boundaries(&session.get("BCFlags"))?;
    let gates = gates(&root.get("Forward").object()?, reader)?;
    // `Config::validate` explains a count that is beyond all reason.
    if output.volume && gates.count() <= MAX_CELLS {
        reader.gates = gates.count();
    }
    let replay = replay(&session, reader)?;
    let (photons, seed) = match &replay {
        Some(replay) => (replay.photons.saved() as u64, DEFAULT_SEED),
        None => (
            session::photons(&session)?,
            session.get("RNGSeed").or(DEFAULT_SEED, |seed| session::seed(seed, reader))?,
        ),
    };
    let mut media = media(&domain.get("Media"))?;
    let source = optode.get("Source");
    let sources = source::read(&source, origin, reader)?;
    let detectors = detectors(&optode.get("Detector"), origin)?;
    // Last, so that a slip elsewhere is reported before a large volume is built.
    let grid::Tissue { volume, voxel_media, mixtures, orientation } =
        grid::read(root, origin, &mut media, reader)?;
    let voxel_size = grid::voxel_size(&domain, orientation.as_ref(), reader)?;
    Ok(Config {
        grid: Grid { dims: volume.dims, labels: volume.labels, voxel_size },
        media,
        voxel_media,
        mixtures,
        phase_function: source::quantiles(&domain.get("InverseCDF"))?,
        orientation,
        gates,
        sources,
        source_choice: session::choice(&source.get("ID"))?,
        frequency: source.get("Frequency").or(0.0, Node::number)?,
        void_time: session.get("VoidTime").or(true, Node::switch)?,
        replay,
        detectors,
        photons,
        seed,
        reflect: session.get("DoMismatch").or(true, Node::switch)?,
        specular: session.get("DoSpecular").or(false, Node::switch)?,
        min_energy: session.get("MinEnergy").or(0.0, Node::real)?,
        boundaries,
        detecting_faces,
        reproducible: false,
        output,
    })
}

fn replay(session: &Node, reader: &mut Reader) -> Result<Option<Replay>> {
    let (seed, repeat) = (session.get("RNGSeed"), session.get("Repeat"));
    let detector = session::choice(&session.get("ReplayDet"))?;
    let photons = match &reader.document.recording {
        Some(photons) => photons.clone(),
        None if seed.value.is_string() => recording::read(&seed, reader)?.into(),
        None => {
            if detector != Choice::Together {
                reader.warn(&session.get("ReplayDet"), "ignored, as this is no replay");
            }
            return Ok(None);
        }
    };
    if repeat.or(1.0, Node::number)? > 1.0 {
        reader.warn(&repeat, "ignored: a replay launches each recorded photon once");
    }
    Ok(Some(Replay { photons, detector }))
}

/// The coordinate that the document gives to the grid's lowest corner.
fn origin(origin_type: &Node, reader: &mut Reader) -> Result<f32> {
    if origin_type.is_absent() {
        let doubt = "not given, so positions are used as they are; MCX would subtract 1 from them";
        reader.warn(origin_type, doubt);
    }
    Ok(if origin_type.or(true, Node::switch)? { 0.0 } else { 1.0 })
}

fn gates(forward: &Node, reader: &mut Reader) -> Result<Gates> {
    let start = forward.get("T0").or(0.0, Node::number)?;
    let (end, step) = (forward.get("T1").number()?, forward.get("Dt").number()?);
    if end > start && step > 2.0 * (end - start) {
        reader.warn(&forward.get("Dt"), "longer than T1 - T0; a fluence rate is divided by it");
    }
    Ok(Gates { start, end, step })
}

pub fn media(list: &Node) -> Result<Vec<Medium>> {
    if !list.value.is_array() {
        return Err(list.expected("a list of media, the background first"));
    }
    let medium = |item: &Node| {
        let [mua, mus, g, n] = if item.value.is_object() {
            let property = |name| item.get(name).real();
            [property("mua")?, property("mus")?, property("g")?, property("n")?]
        } else {
            item.list(Node::real)?
        };
        Ok(Medium { mua, mus, g, n })
    };
    list.one_or_many().iter().map(medium).collect()
}

fn detectors(list: &Node, origin: f32) -> Result<Vec<Detector>> {
    if list.is_blank() {
        return Ok(Vec::new());
    }
    let detector = |item: Node| {
        let item = item.object()?;
        let position = item.get("Pos").list(Node::real)?.map(|x: f32| x - origin);
        Ok(Detector { position, radius: item.get("R").real()? })
    };
    list.one_or_many().into_iter().map(detector).collect()
}
