//! The `Session` object: switches of the physics, and what to save.

use std::time::{SystemTime, UNIX_EPOCH};

use super::{Node, Reader};
use crate::config::{Boundary, Choice, DetectedFields, Format, Output, Quantity};
use crate::{Result, packing};

const FORMATS: [(&str, Format); 5] = [
    ("bnii", Format::Bnii),
    ("jnii", Format::Jnii),
    ("nii", Format::Nii),
    ("mc2", Format::Mc2),
    ("npy", Format::Npy),
];

/// Each letter of `OutputType`, and the names that pmcx has for it and that start with another.
const QUANTITIES: [(char, &str, Quantity); 11] = [
    ('x', "", Quantity::FluenceRate),
    ('f', "", Quantity::Fluence),
    ('e', "", Quantity::Energy),
    ('l', "", Quantity::Length),
    ('j', "wl", Quantity::Jacobian),
    ('p', "wp nscat", Quantity::Scatterings),
    ('m', "wm", Quantity::Momentum),
    ('b', "wltof", Quantity::TimedJacobian),
    ('t', "wptof", Quantity::TimedScatterings),
    ('r', "", Quantity::Modulated),
    ('s', "rfmus", Quantity::ModulatedScatterings),
];

/// The letter of each bit of `DebugFlag`, from the lowest. `P` asks for the progress bar.
const DEBUG_LETTERS: &str = "RMPT";
const RANDOM_NUMBERS: u32 = 1;
const TRAJECTORIES: u32 = 2;
const ONLY_TRAJECTORIES: u32 = 8;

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
    let debug = session.get("DebugFlag").or(0, debug_flags)?;
    let tallies = debug & ONLY_TRAJECTORIES == 0;

    let id = session.get("ID").or("", Node::text)?;
    Ok(Output {
        id: if id.is_empty() { default.id } else { id.into() },
        folder: session.get("RootPath").or("", Node::text)?.into(),
        format: session.get("OutputFormat").or(default.format, |node| node.choice(&FORMATS))?,
        quantity: session.get("OutputType").or(default.quantity, |it| quantity(it, reader))?,
        volume: switch("DoSaveVolume", default.volume)? && tallies,
        normalize: switch("DoNormalize", default.normalize)?,
        reflectance: switch("DoSaveRef", default.reflectance)?,
        detections: switch("DoPartialPath", default.detections)? && tallies,
        fields,
        max_detections: session.get("MaxDetPhoton").or(default.max_detections, Node::count)?,
        seeds: switch("DoSaveSeed", default.seeds)?,
        trajectories: debug & (TRAJECTORIES | ONLY_TRAJECTORIES) != 0,
        max_waypoints: session.get("MaxJumpDebug").or(default.max_waypoints, Node::count)?,
        packing: session.get("Zip").or(None, |name| name.choice(&packing::NAMES).map(Some))?,
    })
}

/// As in MCX, only the first letter counts, unless the word is one of pmcx's.
fn quantity(node: &Node, reader: &mut Reader) -> Result<Quantity> {
    let word = node.text()?.trim().to_ascii_lowercase();
    if word == "flux" {
        reader.warn(
            node,
            "\"flux\" means f, the fluence, as in MCX's binary; pmcx's \"flux\" is x, the rate",
        );
    }
    let by_name =
        QUANTITIES.iter().find(|(_, names, _)| names.split_whitespace().any(|it| it == word));
    let by_letter = || QUANTITIES.iter().find(|(letter, ..)| word.starts_with(*letter));
    by_name.or_else(by_letter).map(|&(.., quantity)| quantity).ok_or_else(|| {
        node.error(format!(
            "{} is not supported: the choices are x (fluence rate), f (fluence), e (energy), \
             l (length), r (modulated), and for a replay j, p, m, b, t and s",
            node.value
        ))
    })
}

/// A number, or letters that each stand for a bit.
fn bits(node: &Node, letters: &str) -> Option<u32> {
    let Some(text) = node.value.as_str().map(str::trim) else { return node.count().ok() };
    let bit = |letter: char| letters.find(letter.to_ascii_uppercase());
    text.parse().ok().or_else(|| text.chars().try_fold(0, |bits, it| Some(bits | 1 << bit(it)?)))
}

fn debug_flags(node: &Node) -> Result<u32> {
    match if node.is_blank() { Some(0) } else { bits(node, DEBUG_LETTERS) } {
        Some(bits @ ..16) if bits & RANDOM_NUMBERS == 0 => Ok(bits),
        Some(..16) => Err(node.unsupported("saving random numbers in place of a run (R, 1)")),
        _ => Err(node.expected("a number below 16, or letters of MPT")),
    }
}

/// 0 for all together, −1 for all apart, or the number of one.
pub fn choice(node: &Node) -> Result<Choice> {
    match node.or(0.0, Node::number)? {
        0.0 => Ok(Choice::Together),
        -1.0 => Ok(Choice::Apart),
        _ => match node.count::<usize>() {
            Ok(number) => Ok(Choice::Only(number - 1)),
            Err(_) => Err(node.expected("-1, 0, or a number from 1")),
        },
    }
}

/// `Photons`, times a positive `Repeat`. A negative one cuts them into batches, as is done anyway.
pub fn photons(session: &Node) -> Result<u64> {
    let (photons, repeat) = (session.get("Photons").count::<u64>()?, session.get("Repeat"));
    let times = repeat.or(1.0, Node::number)?;
    if times == 0.0 || times.fract() != 0.0 {
        return Err(repeat.expected("a whole number other than 0"));
    }
    photons.checked_mul((times as u64).max(1)).ok_or_else(|| repeat.error("makes too many photons"))
}

fn detected_fields(node: &Node) -> Result<DetectedFields> {
    let expected = || node.expected("a number below 128, or letters of DSPMXVW");
    let bits = bits(node, FIELD_LETTERS).ok_or_else(expected)?;
    match bits {
        128..256 => Err(node.unsupported("the Stokes vector (I, 128) of polarised light")),
        _ => DetectedFields::from_bits(bits).ok_or_else(expected),
    }
}

pub fn seed(node: &Node, reader: &mut Reader) -> Result<u64> {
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
