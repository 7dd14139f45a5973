//! The `Session` object: switches of the physics, and what to save.

use std::time::{SystemTime, UNIX_EPOCH};

use super::{Node, Reader};
use crate::Result;
use crate::config::{Boundary, DetectedFields, Format, Output, Quantity};

const FORMATS: [(&str, Format); 5] = [
    ("bnii", Format::Bnii),
    ("jnii", Format::Jnii),
    ("nii", Format::Nii),
    ("mc2", Format::Mc2),
    ("npy", Format::Npy),
];

/// The letter of each bit of `SaveDataMask`, from the lowest.
const FIELD_LETTERS: &str = "DSPMXVWI";

pub fn output(session: &Node, reader: &mut Reader) -> Result<Output> {
    let default = Output::default();
    let switch = |name, default| session.get(name).or(default, Node::switch);

    let asked = session.get("SaveDataMask").or(default.fields, detected_fields)?;
    let mut fields = if asked.is_empty() { default.fields } else { asked };
    if switch("DoSaveExit", false)? {
        fields |= DetectedFields::POSITION | DetectedFields::DIRECTION;
    }
    if switch("DoDCS", false)? {
        fields |= DetectedFields::MOMENTUM;
    }
    if switch("DoSaveSeed", false)? {
        reader.warn(&session.get("DoSaveSeed"), "no seeds are saved: replay is not supported");
    }

    let id = session.get("ID").or("", Node::text)?;
    Ok(Output {
        id: if id.is_empty() { default.id } else { id.into() },
        folder: session.get("RootPath").or("", Node::text)?.into(),
        format: session.get("OutputFormat").or(default.format, |node| node.choice(&FORMATS))?,
        quantity: session.get("OutputType").or(default.quantity, quantity)?,
        volume: switch("DoSaveVolume", default.volume)?,
        normalize: switch("DoNormalize", default.normalize)?,
        reflectance: switch("DoSaveRef", default.reflectance)?,
        detections: switch("DoPartialPath", default.detections)?,
        fields,
        max_detections: session.get("MaxDetPhoton").or(default.max_detections, Node::count)?,
    })
}

/// Only the first letter counts, as in MCX.
fn quantity(node: &Node) -> Result<Quantity> {
    match node.text()?.trim().to_ascii_lowercase().chars().next() {
        Some('x') => Ok(Quantity::FluenceRate),
        Some('f') => Ok(Quantity::Fluence),
        Some('e') => Ok(Quantity::Energy),
        _ => Err(node.error(format!(
            "{} is not supported: the choices are x (fluence rate), f (fluence), e (energy)",
            node.value
        ))),
    }
}

fn detected_fields(node: &Node) -> Result<DetectedFields> {
    let expected = || node.expected("a number below 128, or letters of DSPMXVW");
    let bits = match node.value.as_str().map(str::trim) {
        None => node.count()?,
        Some(text) => text.parse().or_else(|_| {
            let bit = |letter: char| FIELD_LETTERS.find(letter.to_ascii_uppercase());
            let bits = text.chars().try_fold(0, |bits, letter| Some(bits | 1 << bit(letter)?));
            bits.ok_or_else(expected)
        })?,
    };
    match bits {
        128..256 => Err(node.unsupported("the Stokes vector (I, 128) of polarised light")),
        _ => DetectedFields::from_bits(bits).ok_or_else(expected),
    }
}

pub fn seed(node: &Node, reader: &mut Reader) -> Result<u64> {
    if node.value.is_string() {
        return Err(node.expected("a number (replay from a file is not supported)"));
    }
    if node.number()? > 0.0 {
        return node.count();
    }
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let seed = now.as_micros() as u64;
    reader.warn(node, format!("taken from the clock; the seed {seed} repeats this run"));
    Ok(seed)
}

/// What each face does, and whether it detects.
pub fn boundaries(flags: &Node) -> Result<([Boundary; 6], [bool; 6])> {
    let (mut boundaries, mut detecting) = ([Boundary::Default; 6], [false; 6]);
    for (index, flag) in flags.or("", Node::text)?.trim().chars().enumerate() {
        match (index, flag.to_ascii_lowercase()) {
            (..12, '_') | (6..12, '0') => {}
            (..6, 'r') => boundaries[index] = Boundary::Fresnel,
            (..6, 'a') => boundaries[index] = Boundary::Absorb,
            (..6, 'm') => boundaries[index] = Boundary::Mirror,
            (..6, 'c') => boundaries[index] = Boundary::Cyclic,
            (6..12, '1') => detecting[index - 6] = true,
            _ => return Err(flags.expected("six of _ r a m c, then at most six of 0 1")),
        }
    }
    Ok((boundaries, detecting))
}
