//! Detected photons in each format.

use std::io::{self, Write};

use serde_json_lenient::{Map, Value, json};

use super::files::{Files, write_words};
use super::{JdataWriter, bjdata, jdata, npy};
use crate::config::{DetectedFields as Field, Format};
use crate::seed::SEED_BYTES;
use crate::{Columns, Config, Detections, Result, Results};

pub const PER_MEDIUM: Field = Field::SCATTERINGS.union(Field::PATHS).union(Field::MOMENTUM);

/// MCX's names for the fields.
pub const FIELD_NAMES: [(Field, &str); 7] = [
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
    files.add_each(&suffixes(config), |out| match config.output.format {
        Format::Bnii => report.write_jdb(out),
        Format::Jnii => report.write_jdt(out),
        Format::Nii | Format::Mc2 => report.write_mch(out),
        Format::Npy => report.write_npy(out),
    })
}

pub fn suffixes(config: &Config) -> Vec<&'static str> {
    match config.output.format {
        Format::Bnii if config.output.detections => vec!["_detp.jdb"],
        // Only uMCX writes the file when there is no detector.
        _ if !config.detects() => vec![],
        // MCX renamed it after v2025.10, and scripts open either name.
        Format::Jnii => vec!["_detp.jdt", "_detp.jdat"],
        Format::Npy => vec!["_detp.npy"],
        _ => vec![".mch"],
    }
}

impl Report<'_> {
    /// Each recorded field, with its name and its number of columns.
    fn fields(&self) -> impl Iterator<Item = (Field, &str, usize)> {
        let columns = self.detections.columns;
        FIELD_NAMES
            .into_iter()
            .filter_map(move |(field, name)| Some((field, name, columns.range(field)?.len())))
    }

    fn seed_bytes(&self) -> usize {
        if self.config.output.seeds { SEED_BYTES } else { 0 }
    }

    fn seeds(&self) -> impl Iterator<Item = u8> {
        self.detections.seeds.as_flattened().iter().copied()
    }

    /// The column `srcid`, which only runs with very many sources have.
    fn sources(&self) -> Option<impl Iterator<Item = u32>> {
        let is_listed = self.config.lists_sources_apart()
            && self.detections.columns.fields.contains(Field::DETECTOR);
        is_listed.then(|| self.detections.sources.iter().copied())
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
            "SeedByte": self.seed_bytes(),
            "Normalizer": results.normalizer,
            "Repeat": 1,
            "SrcNum": config.sources[0].patterns,
            "SaveDetFlag": detections.columns.fields.bits(),
            "TotalSource": config.sources.len(),
            "Media": media_list,
        })
    }

    fn write_jdb(&self, out: &mut dyn Write) -> io::Result<()> {
        let Detections { columns, rows, .. } = self.detections;
        let sources = padded_columns(*columns);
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
                )?;
                if !self.config.output.seeds && self.sources().is_none() {
                    return Ok(());
                }
                bjdata::key(out, "PhotonData")?;
                bjdata::object(out, |out| self.write_jdb_extras(out))
            })
        })
    }

    /// What uMCX's table has no column for.
    fn write_jdb_extras(&self, out: &mut dyn Write) -> io::Result<()> {
        let saved = self.detections.saved();
        if let Some(sources) = self.sources() {
            bjdata::key(out, "srcid")?;
            bjdata::array(out, bjdata::FLOAT32, &[saved, 1], sources.map(|it| it as f32))?;
        }
        if self.config.output.seeds {
            bjdata::key(out, "seed")?;
            bjdata::array(out, bjdata::UINT8, &[saved, SEED_BYTES], self.seeds())?;
        }
        Ok(())
    }

    fn write_jdt(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mut data, writer) = (Map::new(), JdataWriter::of(self.config));
        for (field, name, width) in self.fields() {
            let (dims, values) =
                ([self.detections.saved(), width], self.detections.field(field).flatten());
            let array = if matches!(field, Field::DETECTOR | Field::SCATTERINGS) {
                writer.last_fastest("uint32", &dims, values.map(|&count| count as u32))
            } else {
                writer.last_fastest("single", &dims, values.copied())
            };
            data.insert(name.into(), array?);
        }
        if let Some(sources) = self.sources() {
            let dims = [self.detections.saved(), 1];
            data.insert("srcid".into(), writer.last_fastest("uint32", &dims, sources)?);
        }
        if self.config.output.seeds {
            let dims = [self.detections.saved(), SEED_BYTES];
            data.insert("seed".into(), writer.last_fastest("uint8", &dims, self.seeds())?);
        }
        let columns = self.detections.columns;
        let info = self.info(columns.media, columns.width());
        jdata::write(out, &json!({"MCXData": {"Info": info, "PhotonData": data}}))
    }

    fn write_mch(&self, out: &mut dyn Write) -> io::Result<()> {
        let Report { config, results, detections } = self;
        let count = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        let (version, reserved, (photons, repeats)) = (1, 0, in_repeats(results.photons));
        let header = [
            version,
            detections.columns.media as u32,
            config.detectors.len() as u32,
            detections.columns.width() as u32,
            photons,
            count(detections.total),
            count(detections.saved() as u64),
            config.grid.voxel_size.to_bits(),
            self.seed_bytes() as u32,
            (results.normalizer as f32).to_bits(),
            repeats,
            config.sources[0].patterns as u32,
            detections.columns.fields.bits(),
            config.sources.len() as u32,
            reserved,
        ];
        out.write_all(b"MCXH")?;
        write_words(out, header)?;
        write_words(out, detections.rows.iter().copied())?;
        write_words(out, self.seeds())
    }

    /// A structured array, so that the file names its own columns.
    fn write_npy(&self, out: &mut dyn Write) -> io::Result<()> {
        let member = |(field, name, width)| match field {
            Field::DETECTOR | Field::WEIGHT => format!("('{name}', '<f4'),"),
            _ => format!("('{name}', '<f4', ({width},)),"),
        };
        let mut members: String = self.fields().map(member).collect();
        if self.sources().is_some() {
            members += "('srcid', '<u4'),";
        }
        if self.config.output.seeds {
            members += &format!("('seed', '|u1', ({SEED_BYTES},)),");
        }
        let Detections { columns, rows, seeds, sources, .. } = self.detections;
        let records = rows.chunks(columns.width().max(1)).enumerate().flat_map(|(photon, row)| {
            let source = sources.get(photon).into_iter().flat_map(bytemuck::bytes_of);
            bytemuck::cast_slice(row)
                .iter()
                .chain(source)
                .chain(seeds.get(photon).into_iter().flatten())
        });
        npy::write::<u8>(out, &format!("[{members}]"), &[self.detections.saved()], records.copied())
    }
}

/// The column that each of a `.jdb`'s holds. uMCX counts the background among the media, and ends
/// each per-medium field with a 0 for it.
pub fn padded_columns(columns: Columns) -> Vec<Option<usize>> {
    let of_field = |field| {
        let own = columns.range(field).into_iter().flatten().map(Some);
        own.chain(PER_MEDIUM.contains(field).then_some(None))
    };
    columns.fields.iter().flat_map(of_field).collect()
}

/// A photon count as the two 32-bit factors that the readers of a `.mch` multiply. Without a small
/// exact factor, their product is off by less than one part in 2³¹.
fn in_repeats(photons: u64) -> (u32, u32) {
    let least = photons.div_ceil(u32::MAX.into()).clamp(1, u32::MAX.into());
    let exact = (least..least + 1000).find(|&repeats| photons.is_multiple_of(repeats));
    let repeats = exact.and_then(|repeats| repeats.try_into().ok()).unwrap_or(least as u32);
    ((photons / u64::from(repeats)).min(u32::MAX.into()) as u32, repeats)
}

#[cfg(test)]
mod tests {
    use super::in_repeats;

    #[test]
    fn a_count_past_32_bits_is_split_into_repeats() {
        assert_eq!(in_repeats(u32::MAX.into()), (u32::MAX, 1));
        assert_eq!(in_repeats(10_000_000_000), (2_500_000_000, 4));
        assert_eq!(in_repeats(4_294_967_311), (2_147_483_655, 2), "a prime");
    }
}
