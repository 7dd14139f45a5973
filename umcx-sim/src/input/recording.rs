//! Reads detected photons back, for a replay, from any file that a run writes them to.

use serde_json_lenient::Value;

use super::array::{self, Element, NdArray, Values};
use super::{Node, Reader, bjdata, npy};
use crate::config::DetectedFields as Field;
use crate::output::{FIELD_NAMES, PER_MEDIUM, padded_columns};
use crate::{Columns, Detections, Result};

const MCH_HEADER_BYTES: usize = 64;

pub fn read(name: &Node, reader: &Reader) -> Result<Detections> {
    let bytes = reader.read(name)?;
    if bytes.starts_with(b"MCXH") {
        return mch(&bytes, name);
    }
    if bytes.starts_with(npy::MAGIC) {
        return from_fields(&npy::read_fields(&bytes, name)?, name);
    }
    let contents = bjdata::parse_either(&bytes, name).unwrap_or(Value::Null);
    let data = Node::new(&contents["MCXData"], format!("{}: MCXData", name.key()));
    if data.get("Info").is_absent() {
        return Err(name.expected("a number, or a whole file of detected photons, such as ID.mch"));
    }
    let fields = data.get("PhotonData");
    let fields = fields.entries().map(|(key, node)| Ok((key.into(), array::any(&node)?)));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    if data.get("PhotonRawData").is_absent() {
        from_fields(&fields, name)
    } else {
        table(&data, &fields)
    }
}

fn named<'a>(fields: &'a [(String, NdArray)], key: &str) -> Option<&'a NdArray> {
    fields.iter().find(|(name, _)| name == key).map(|(_, array)| array)
}

fn seeds(fields: &[(String, NdArray)]) -> Vec<u8> {
    named(fields, "seed").iter().flat_map(|seeds| seeds.last_fastest()).map(|it| it as u8).collect()
}

fn mch(bytes: &[u8], name: &Node) -> Result<Detections> {
    let cut_short = || name.error("is not as long as its header says");
    let (header, data) = bytes.split_at_checked(MCH_HEADER_BYTES).ok_or_else(cut_short)?;
    let word = |index: usize| u32::from_le_bytes(header.as_chunks().0[index]);
    let [media, width, saved, seed_bytes] = [2, 4, 7, 9].map(|index| word(index) as usize);
    if (4 * width + seed_bytes).checked_mul(saved) != Some(data.len()) {
        return Err(cut_short());
    }
    let (rows, seeds) = data.split_at(4 * width * saved);
    let rows =
        Values { element: Element::F32, bytes: rows.into() }.iter().map(|it| it as f32).collect();
    Detections::restore(Field::from_bits_truncate(word(13)), media, rows, seeds)
}

/// An array for each field, with a row for each photon.
fn from_fields(arrays: &[(String, NdArray)], name: &Node) -> Result<Detections> {
    let found: Vec<(Field, Vec<f64>)> = FIELD_NAMES
        .iter()
        .filter_map(|&(field, key)| Some((field, named(arrays, key)?.last_fastest().collect())))
        .collect();
    let photons = arrays.first().and_then(|(_, array)| array.shape().first().copied()).unwrap_or(0);
    let per_medium = found.iter().find(|(field, _)| PER_MEDIUM.contains(*field));
    let media = per_medium.map_or(0, |(_, values)| values.len() / photons.max(1));
    let columns = Columns { fields: found.iter().map(|&(field, _)| field).collect(), media };
    let mut rows = vec![0.0; found.iter().map(|(_, values)| values.len()).sum()];
    for (field, values) in &found {
        let range = columns.range(*field).expect("it is among the fields");
        if rows.len() != photons * columns.width() || values.len() != photons * range.len() {
            return Err(name.error("its fields are not all of the same photons"));
        }
        let slots = rows.chunks_mut(columns.width().max(1)).flat_map(|row| &mut row[range.clone()]);
        slots.zip(values).for_each(|(slot, &value)| *slot = value as f32);
    }
    Detections::restore(columns.fields, media, rows, &seeds(arrays))
}

/// uMCX's one table.
fn table(data: &Node, fields: &[(String, NdArray)]) -> Result<Detections> {
    let info = data.get("Info");
    let columns = Columns {
        fields: Field::from_bits_truncate(info.get("SaveDetFlag").count()?),
        media: info.get("MediaNum").count::<u16>()?.saturating_sub(1).into(),
    };
    let table = array::any(&data.get("PhotonRawData"))?;
    let values = table.last_fastest().zip(padded_columns(columns).into_iter().cycle());
    let rows = values.filter_map(|(value, column)| column.map(|_| value as f32)).collect();
    Detections::restore(columns.fields, columns.media, rows, &seeds(fields))
}
