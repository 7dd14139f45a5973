//! `Domain.MediaFormat`: what the numbers of a voxel mean.

use super::Node;
use super::array::{Element, Values};
use super::node::whole;
use crate::Result;
use crate::config::{Medium, Mixture};

#[derive(Clone, Copy)]
pub struct MediaFormat {
    /// Of a raw file.
    pub element: Element,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Label,
    /// The first so many of mua, mus, g and n.
    Properties(usize),
    /// A value, which of mua, mus, g and n it is, and the label that gives the other three.
    LabelPlus,
    /// Two labels, and the share of the second, up to [`WHOLE_SHARE`].
    MixLabel,
    /// Grey levels of the first few of mua, mus, g and n. Level 0 is `Media[1]`'s property, and each
    /// of these levels is `Media[2]`'s.
    Levels(&'static [f32]),
}

/// Where the four levels of `asgn_byte` reach `Media[2]`, as measured in pmcx: n's has seven bits.
const BYTE_LEVELS: [f32; 4] = [255.0, 255.0, 255.0, 127.0];

const WHOLE_SHARE: f32 = 32767.0;

const fn format(element: Element, meaning: Meaning) -> Option<MediaFormat> {
    Some(MediaFormat { element, meaning })
}

/// Each name and number. The one without a format splits a voxel by a plane.
const FORMATS: [(&str, u8, Option<MediaFormat>); 12] = [
    ("byte", 1, Some(MediaFormat::BYTE)),
    ("short", 2, format(Element::U16, Meaning::Label)),
    ("integer", 4, format(Element::U32, Meaning::Label)),
    ("asgn_float", 96, format(Element::F32, Meaning::Properties(4))),
    ("svmc", 97, None),
    ("mixlabel", 98, format(Element::U32, Meaning::MixLabel)),
    ("labelplus", 99, format(Element::U32, Meaning::LabelPlus)),
    ("muamus_float", 100, format(Element::F32, Meaning::Properties(2))),
    ("mua_float", 101, format(Element::F32, Meaning::Properties(1))),
    ("muamus_half", 102, format(Element::F16, Meaning::Properties(2))),
    ("asgn_byte", 103, format(Element::U8, Meaning::Levels(&BYTE_LEVELS))),
    ("muamus_short", 104, format(Element::U16, Meaning::Levels(&[65535.0; 2]))),
];

impl MediaFormat {
    const BYTE: MediaFormat = MediaFormat { element: Element::U8, meaning: Meaning::Label };

    pub fn read(node: &Node) -> Result<MediaFormat> {
        let options = FORMATS.map(|entry| (entry.0, entry));
        let (name, _, format) = match node.value.as_f64() {
            _ if node.is_absent() => FORMATS[0],
            None => node.choice(&options)?,
            Some(number) => {
                let known = FORMATS.into_iter().find(|entry| f64::from(entry.1) == number);
                known.ok_or_else(|| node.expected("a name, 1, 2, 4, or 96 to 104"))?
            }
        };
        let problem =
            format!("{name} is not supported; asgn_float gives each voxel its own medium");
        format.ok_or_else(|| node.error(problem))
    }

    /// The numbers in a voxel.
    pub fn count(&self) -> usize {
        match self.meaning {
            Meaning::Label => 1,
            Meaning::LabelPlus | Meaning::MixLabel => 3,
            Meaning::Properties(count) => count,
            Meaning::Levels(whites) => whites.len(),
        }
    }

    /// The entries of `Domain.Media` that it reads, with the background.
    pub fn media_needed(&self) -> usize {
        match self.meaning {
            Meaning::Label | Meaning::Properties(4) => 1,
            Meaning::Properties(_) | Meaning::LabelPlus | Meaning::MixLabel => 2,
            Meaning::Levels(_) => 3,
        }
    }

    /// The elements that a voxel has in a raw file.
    pub fn raw_count(&self) -> usize {
        if self.meaning == Meaning::LabelPlus { 1 } else { self.count() }
    }

    /// The numbers in those elements. `labelplus` packs a float16 and a uint16, whose top two bits
    /// are the property and whose others are the label.
    pub fn unpack(&self, raw: Values) -> Values {
        if self.meaning != Meaning::LabelPlus {
            return raw;
        }
        let numbers = raw.bytes.as_chunks().0.iter().flat_map(|&[a, b, c, d]| {
            let (value, word) = ((Element::F16.decode)(&[a, b]), u16::from_le_bytes([c, d]));
            [value as f32, (word >> 14).into(), (word & 0x3fff).into()]
        });
        Values { element: Element::F32, bytes: numbers.flat_map(f32::to_le_bytes).collect() }
    }

    /// What the numbers of a voxel must be, for one that [`voxel`](Self::voxel) cannot read.
    pub fn requirement(&self) -> String {
        match self.meaning {
            Meaning::Levels(whites) => format!(
                "but as in MCX its levels go from 0 for Domain.Media[1] to {whites:?} for Media[2]"
            ),
            Meaning::MixLabel => format!("not two labels and a share from 0 to {WHOLE_SHARE}"),
            _ => "not a value, a property from 0 to 3 and a label of Domain.Media".into(),
        }
    }

    /// The label and the medium of a voxel with these numbers, if they name what exists.
    pub fn voxel(&self, numbers: &[f32], media: &[Medium]) -> Option<(u32, Medium)> {
        let properties = |label: usize| media.get(label).map(|it| [it.mua, it.mus, it.g, it.n]);
        let (mut label, mut all) = (1, properties(1)?);
        match (self.meaning, numbers) {
            (Meaning::LabelPlus, &[value, property, own]) => {
                label = whole(own.into())? as usize;
                all = properties(label)?;
                *all.get_mut(whole(property.into())? as usize)? = value;
            }
            (Meaning::Levels(whites), levels) => {
                let others = properties(2)?;
                for (at, (&level, &white)) in levels.iter().zip(whites).enumerate() {
                    // 255 is white in seven bits and in eight, but a level in between has two readings.
                    let level = if level == 255.0 { level.min(white) } else { level };
                    if !(0.0..=white).contains(&level) && all[at] != others[at] {
                        return None;
                    }
                    all[at] += (others[at] - all[at]) * level / white;
                }
                label = levels.iter().any(|&level| level != 0.0).into();
            }
            _ => all[..numbers.len()].copy_from_slice(numbers),
        }
        let [mua, mus, g, n] = all;
        let is_tissue = label != 0 && !mua.is_nan() && !mus.is_nan();
        Some(if is_tissue { (label as u32, Medium { mua, mus, g, n }) } else { (0, media[0]) })
    }
}

/// The labels of a `mixlabel` voxel. If it holds only one, that is the first.
pub fn mixture(numbers: &[f32]) -> Option<(u32, Mixture)> {
    let label = |at: usize| u32::try_from(whole(numbers[at].into())?).ok();
    let (first, second, share) = (label(0)?, label(1)?, whole(numbers[2].into())? as f32);
    match share / WHOLE_SHARE {
        1.0 => Some((second, Mixture::default())),
        share if share > 1.0 => None,
        share if share == 0.0 || first == second => Some((first, Mixture::default())),
        share => Some((first, Mixture { label: second, share })),
    }
}
