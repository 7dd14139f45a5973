//! Arrays of numbers: JData objects, JSON lists and raw files.

use std::io::Read;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use serde_json_lenient::Value;

use super::{Node, Reader};
use crate::config::MAX_CELLS;
use crate::{Error, Result};

/// A little-endian number type.
#[derive(Clone, Copy)]
pub struct Element {
    size: usize,
    decode: fn(&[u8]) -> f64,
}

macro_rules! element {
    ($number:ty) => {
        Element {
            size: size_of::<$number>(),
            decode: |bytes| {
                <$number>::from_le_bytes(bytes.try_into().expect("one element's bytes")) as f64
            },
        }
    };
}

impl Element {
    pub const U8: Element = element!(u8);
    pub const U16: Element = element!(u16);
    pub const U32: Element = element!(u32);
    pub const F32: Element = element!(f32);
    const F64: Element = element!(f64);
}

const JDATA_TYPES: [(&str, Element); 10] = [
    ("uint8", Element::U8),
    ("int8", element!(i8)),
    ("uint16", Element::U16),
    ("int16", element!(i16)),
    ("uint32", Element::U32),
    ("int32", element!(i32)),
    ("uint64", element!(u64)),
    ("int64", element!(i64)),
    ("single", Element::F32),
    ("double", Element::F64),
];

type Decompress = fn(&[u8]) -> Box<dyn Read + '_>;

const CODECS: [(&str, Decompress); 3] = [
    ("zlib", |bytes| Box::new(ZlibDecoder::new(bytes))),
    ("gzip", |bytes| Box::new(MultiGzDecoder::new(bytes))),
    ("base64", |bytes| Box::new(bytes)),
];

/// Numbers in the order and the type that they were stored in.
pub struct Values {
    element: Element,
    bytes: Vec<u8>,
}

impl Values {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bytes.chunks_exact(self.element.size).map(self.element.decode)
    }
}

pub fn is_jdata(node: &Node) -> bool {
    node.entries().any(|(name, _)| name.starts_with("_Array"))
}

/// The sides of a JData array of at most three dimensions.
pub fn jdata_dims(array: &Node) -> Result<[usize; 3]> {
    let size = array.get("_ArraySize_");
    let mut dims = size.padded(Node::count)?;
    dims[size.one_or_many().len()..].fill(1);
    Ok(dims)
}

pub fn jdata(array: &Node) -> Result<Values> {
    let element = array.get("_ArrayType_").choice(&JDATA_TYPES)?;
    let dims = jdata_dims(array)?;
    let count = cell_count(&array.get("_ArraySize_"), dims)?;
    let zipped = array.get("_ArrayZipData_");
    let data = if zipped.is_absent() { array.get("_ArrayData_") } else { zipped.clone() };

    let values = if !zipped.is_absent() {
        let decompress = array.get("_ArrayZipType_").choice(&CODECS)?;
        // One byte too many shows an oversized array without unpacking all of it.
        let (limit, mut bytes) = ((count * element.size) as u64 + 1, Vec::new());
        let unpacked = decompress(&base64(&data)?).take(limit).read_to_end(&mut bytes);
        unpacked.map_err(|cause| data.error(format!("cannot be unpacked: {cause}")))?;
        Values { element, bytes }
    } else if data.value.is_string() {
        Values { element, bytes: base64(&data)? }
    } else {
        list(&data)?
    };

    let problem = match values.bytes.len().cmp(&(count * values.element.size)) {
        std::cmp::Ordering::Equal => return Ok(values),
        std::cmp::Ordering::Less => format!("only {} of", values.iter().len()),
        std::cmp::Ordering::Greater => "more than".into(),
    };
    Err(data.error(format!("holds {problem} the {count} values of _ArraySize_ {dims:?}")))
}

/// The numbers of a list, which may be nested, in reading order.
pub fn list(node: &Node) -> Result<Values> {
    fn flatten<'a>(value: &'a Value, bytes: &mut Vec<u8>) -> std::result::Result<(), &'a Value> {
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| flatten(item, bytes)),
            _ => value.as_f64().map(|number| bytes.extend(number.to_le_bytes())).ok_or(value),
        }
    }
    let mut bytes = Vec::new();
    let not_a_number = |value| Node::new(value, node.key()).expected("a list of numbers");
    flatten(node.value, &mut bytes).map_err(not_a_number)?;
    Ok(Values { element: Element::F64, bytes })
}

/// The contents of the file that `name` names, which must be exactly `dims` elements.
pub fn raw_file(
    name: &Node,
    element: Element,
    dims: [usize; 3],
    reader: &Reader,
) -> Result<Values> {
    let path = reader.locate(name)?;
    let unreadable = |cause| Error::file(&path, cause);
    let found = path.metadata().map_err(unreadable)?.len();
    let needed = (cell_count(name, dims)? * element.size) as u64;
    if found != needed {
        let (path, size) = (path.display(), element.size);
        return Err(name.error(format!(
            "{path} has {found} bytes, but {dims:?} values of {size} byte(s) need {needed}"
        )));
    }
    Ok(Values { element, bytes: std::fs::read(&path).map_err(unreadable)? })
}

fn cell_count(node: &Node, dims: [usize; 3]) -> Result<usize> {
    let count = dims.iter().try_fold(1usize, |count, &side| count.checked_mul(side));
    let too_many = || node.error(format!("{dims:?} exceeds the limit of {MAX_CELLS} values"));
    count.filter(|&count| count <= MAX_CELLS).ok_or_else(too_many)
}

fn base64(node: &Node) -> Result<Vec<u8>> {
    let padding =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let unwrapped: String = node.text()?.split_whitespace().collect();
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, padding).decode(unwrapped);
    decoded.map_err(|cause| node.error(format!("is not base64: {cause}")))
}
