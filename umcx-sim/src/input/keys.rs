//! The keys of an input file: their spelling, near misses, and those of physics that is not built.

use serde_json_lenient::Value;

use super::{Node, Reader};
use crate::Result;

const JDATA: &str = "_ArrayType_ _ArraySize_ _ArrayData_ _ArrayOrder_ \
                     _ArrayZipType_ _ArrayZipSize_ _ArrayZipData_ \
                     _ArrayIsComplex_ _ArrayIsSparse_";

pub const SHAPES: &str = "Name Origin Grid Sphere Box Subgrid Cylinder UpperSpace \
                          XLayers YLayers ZLayers XSlabs YSlabs ZSlabs";

/// The objects that a misplaced key may belong in.
const SECTIONS: [&str; 5] = ["Session", "Forward", "Domain", "Optode", "Source"];

/// Keys that are refused wherever they stand, and what they ask for.
const NOT_BUILT: [(&str, &str); 4] = [
    ("MieScatter", "polarised light"),
    ("IQUV", "polarised light"),
    ("WaveLength", "polarised light"),
    ("VoxelSize", "a voxel size other than LengthUnit"),
];

/// What uMCX and `mcx2json` call two of MCX's keys.
const ALIASES: [(&str, &str); 2] = [("SaveDetFlag", "SaveDataMask"), ("Debug", "DebugFlag")];

/// The keys of an object that stands, alone or in a list, under `parent`.
fn keys_under(parent: &str) -> impl Iterator<Item = &'static str> + Clone + use<> {
    let groups: &[&str] = match parent {
        "" => &["Session Forward Domain Optode Shapes Overlay"],
        "Session" => &["ID Photons RNGSeed DoMismatch DoSaveVolume DoNormalize DoPartialPath \
                        DoSpecular DoSaveExit DoDCS DoSaveRef DoSaveSeed MaxDetPhoton MinEnergy \
                        OutputType OutputFormat RootPath SaveDataMask BCFlags ReplayDet Repeat \
                        VoidTime Zip DebugFlag MaxJumpDebug DoAutoThread ThreadNum BlockSize DeviceID"],
        "Forward" => &["T0 T1 Dt"],
        "Domain" => &["Dim LengthUnit Step Media OriginType VolumeFile MediaFormat RowMajor \
                       InverseCDF NIFTIHeader CacheBoxP0 CacheBoxP1"],
        "Media" => &["mua mus g n"],
        "Optode" => &["Source Detector"],
        "Source" => &["Type Pos Dir Weight Param1 Param2 Pattern SrcNum ID Frequency \
                       AngleInverseCDF"],
        "Pattern" => &["Nx Ny Nz Data", JDATA],
        "Detector" => &["Pos R"],
        "Shapes" | "Overlay" => &[SHAPES, JDATA],
        "Grid" => &["Tag Size"],
        "Sphere" => &["Tag O R"],
        "Box" | "Subgrid" => &["Tag O Size"],
        "Cylinder" => &["Tag C0 C1 R"],
        "UpperSpace" => &["Tag Coef"],
        "XSlabs" | "YSlabs" | "ZSlabs" => &["Tag Bound"],
        _ => &[],
    };
    groups.iter().flat_map(|group| group.split_whitespace())
}

fn spelling(key: &str, parent: &str) -> Option<&'static str> {
    let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(key));
    let key = alias.map_or(key, |(_, usual)| usual);
    keys_under(parent).find(|known| known.eq_ignore_ascii_case(key))
}

/// Gives every known key in `value`, which stands under `parent`, its usual spelling.
pub fn respell(value: &mut Value, parent: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, parent)),
        Value::Object(entries) => {
            for (mut key, mut value) in std::mem::take(entries) {
                if let Some(known) = spelling(&key, parent) {
                    respell(&mut value, known);
                    key = known.into();
                }
                entries.insert(key, value);
            }
        }
        _ => {}
    }
}

/// Refuses physics that is not built, and warns of every other key that has no effect.
pub fn review(node: &Node, parent: &str, reader: &mut Reader) -> Result<()> {
    if keys_under(parent).next().is_none() {
        return Ok(());
    }
    for object in node.one_or_many() {
        // A shape of an unknown kind is refused when it is painted.
        let is_alone = object.entries().count() == 1;
        for (key, child) in object.entries() {
            let not_built = NOT_BUILT.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
            if let Some(known) = spelling(key, parent) {
                // MATLAB and JavaScript write NaN as null.
                if child.is_absent() {
                    reader.warn(&child, "is null, so it counts as not given");
                }
                review(&child, known, reader)?;
            } else if let Some((_, physics)) = not_built {
                child.refuse_unless_blank(physics)?;
            } else if parent == "Detector" && key.eq_ignore_ascii_case("Dir") {
                reader.warn(&child, "is unused: a detector takes light from every direction");
            } else if is_remark(key) || (parent == "Shapes" || parent == "Overlay") && is_alone {
            } else if let Some(home) = SECTIONS.iter().find(|home| spelling(key, home).is_some()) {
                reader.warn(&child, format!("ignored here; it belongs in {home}"));
            } else if let Some(meant) = closest(key, keys_under(parent)) {
                reader.warn(&child, format!("unknown key, ignored; did you mean {meant}?"));
            } else if let Some(nearest) = nearest(key, keys_under(parent)) {
                reader
                    .warn(&child, format!("unknown key, ignored; the nearest known is {nearest}"));
            }
        }
    }
    Ok(())
}

/// Whether a key says by its name that it is meant for people.
fn is_remark(key: &str) -> bool {
    let names = ["Help", "Comment", "_Comment", "_Comment_", "_DataInfo_"];
    key.starts_with(['#', '/']) || names.iter().any(|name| name.eq_ignore_ascii_case(key))
}

fn nearest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&word.to_lowercase(), &name.to_lowercase());
    names.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The name that `word` is probably a slip for.
pub fn closest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.trim().to_lowercase();
    let scored = names.filter_map(|name| {
        let lower = name.to_lowercase();
        let edits = strsim::osa_distance(&word, &lower);
        let overlaps = |part: &str, whole: &str| part.len() > 3 && whole.contains(part);
        let near = edits <= 1 + name.len() / 6;
        (near || overlaps(&word, &lower) || overlaps(&lower, &word)).then_some((edits, name))
    });
    scored.min_by_key(|&(edits, _)| edits).map(|(_, name)| name)
}

/// Says that `word` is none of `names`, and what was probably meant.
pub fn none_of<'a>(word: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    let hint = closest(word, names.clone()).map(|meant| format!("; did you mean {meant}?"));
    let all = names.collect::<Vec<_>>().join(", ");
    format!("{word:?} is not supported: the choices are {all}{}", hint.unwrap_or_default())
}
