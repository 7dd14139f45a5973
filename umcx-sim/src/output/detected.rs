//! Detected photons in each format.

use std::io::{self, Write};

use serde_json_lenient::{Map, Value, json};

use super::files::{Files, write_words};
use super::jdata::Fastest;
use super::{bjdata, jdata, npy};
use crate::config::{DetectedFields as Field, Format};
use crate::{Config, Detections, Result, Results};

const PER_MEDIUM: Field = Field::SCATTERINGS.union(Field::PATHS).union(Field::MOMENTUM);

/// MCX's names for the fields.
const NAMES: [(Field, &str); 7] = [
    (Field::DETECTOR, "detid"),
    (Field::SCATTERINGS, "nscat"),
    (Field::PATHS, "ppath"),
    (Field::MOMENTUM, "mom"),
    (Field::POSITION, "p"),
    (Field::DIRECTION, "v"),
    (Field::WEIGHT, "w0"),
];

struct Report<'a> {
    config: &'a Config,
    results: &'a Results,
    detections: &'a Detections,
}

pub fn add(
    files: &mut Files,
    config: &Config,
    results: &Results,
    detections: &Detections,
) -> Result<()> {
    let report = Report { config, results, detections };
    match config.output.format {
        Format::Bnii => files.add("_detp.jdb", |out| report.write_jdb(out)),
        // Only uMCX writes the file when there is no detector.
        _ if !config.detects() => Ok(()),
        Format::Jnii => files.add("_detp.jdt", |out| report.write_jdt(out)),
        Format::Nii | Format::Mc2 => files.add(".mch", |out| report.write_mch(out)),
        Format::Npy => files.add("_detp.npy", |out| report.write_npy(out)),
    }
}

impl Report<'_> {
    /// Each recorded field, with its name and its number of columns.
    fn fields(&self) -> impl Iterator<Item = (Field, &str, usize)> {
        let columns = self.detections.columns;
        NAMES
            .into_iter()
            .filter_map(move |(field, name)| Some((field, name, columns.range(field)?.len())))
    }

    fn info(&self, media: usize, columns: usize) -> Value {
        let Report { config, results, detections } = self;
        let media_list: Vec<_> = config
            .media
            .iter()
            .map(|m| json!({"mua": m.mua, "mus": m.mus, "g": m.g, "n": m.n}))
            .collect();
        json!({
            "Version": 1,
            "MediaNum": media,
            "DetNum": config.detectors.len(),
            "ColumnNum": columns,
            "TotalPhoton": results.photons,
            "DetectedPhoton": detections.total,
            "SavedPhoton": detections.saved(),
            "LengthUnit": config.grid.voxel_size,
            "SeedByte": 0,
            "Normalizer": results.normalizer,
            "Repeat": 1,
            "SrcNum": 1,
            "SaveDetFlag": detections.columns.fields.bits(),
            "TotalSource": config.sources.len(),
            "Media": media_list,
        })
    }

    /// uMCX counts the background among the media, and ends each per-medium field with a 0 for it.
    fn write_jdb(&self, out: &mut dyn Write) -> io::Result<()> {
        let Detections { columns, rows, .. } = self.detections;
        let mut sources = Vec::new();
        for field in columns.fields {
            sources.extend(columns.range(field).into_iter().flatten().map(Some));
            sources.extend(PER_MEDIUM.contains(field).then_some(None));
        }
        let values = rows
            .chunks(columns.width().max(1))
            .flat_map(|row| sources.iter().map(|source| source.map_or(0.0, |column| row[column])));
        bjdata::object(out, |out| {
            bjdata::key(out, "MCXData")?;
            bjdata::object(out, |out| {
                bjdata::member(out, "Info", &self.info(columns.media + 1, sources.len()))?;
                bjdata::key(out, "PhotonRawData")?;
                bjdata::array(
                    out,
                    bjdata::FLOAT32,
                    &[self.detections.saved(), sources.len()],
                    values,
                )
            })
        })
    }

    fn write_jdt(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut data = Map::new();
        for (field, name, width) in self.fields() {
            let (dims, values) =
                ([self.detections.saved(), width], self.detections.field(field).flatten());
            let array = if matches!(field, Field::DETECTOR | Field::SCATTERINGS) {
                jdata::array("uint32", &dims, Fastest::Last, values.map(|&count| count as u32))
            } else {
                jdata::array("single", &dims, Fastest::Last, values.copied())
            };
            data.insert(name.into(), array?);
        }
        let columns = self.detections.columns;
        let info = self.info(columns.media, columns.width());
        jdata::write(out, &json!({"MCXData": {"Info": info, "PhotonData": data}}))
    }

    fn write_mch(&self, out: &mut dyn Write) -> io::Result<()> {
        let Report { config, results, detections } = self;
        let count = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        let (version, seed_bytes, repeats, patterns, reserved) = (1, 0, 1, 1, 0);
        let header = [
            version,
            detections.columns.media as u32,
            config.detectors.len() as u32,
            detections.columns.width() as u32,
            count(results.photons),
            count(detections.total),
            count(detections.saved() as u64),
            config.grid.voxel_size.to_bits(),
            seed_bytes,
            (results.normalizer as f32).to_bits(),
            repeats,
            patterns,
            detections.columns.fields.bits(),
            config.sources.len() as u32,
            reserved,
        ];
        out.write_all(b"MCXH")?;
        write_words(out, header)?;
        write_words(out, detections.rows.iter().copied())
    }

    /// A structured array, so that the file names its own columns.
    fn write_npy(&self, out: &mut dyn Write) -> io::Result<()> {
        let member = |(field, name, width)| match field {
            Field::DETECTOR | Field::WEIGHT => format!("('{name}', '<f4'),"),
            _ => format!("('{name}', '<f4', ({width},)),"),
        };
        let dtype = format!("[{}]", self.fields().map(member).collect::<String>());
        npy::write(out, &dtype, &[self.detections.saved()], &self.detections.rows)
    }
}
