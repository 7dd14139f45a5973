//! Arrays of numbers: JData objects, JSON lists and raw files.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json_lenient::Value;

use super::{Node, Reader};
use crate::config::MAX_CELLS;
use crate::{Error, Result, layout, packing};

/// A little-endian number type.
#[derive(Clone, Copy)]
pub struct Element {
    pub size: usize,
    pub decode: fn(&[u8]) -> f64,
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
    pub const F16: Element = Element { size: 2, decode: half };
    pub const F32: Element = element!(f32);
    const F64: Element = element!(f64);

    /// The type that JData has this name for.
    pub fn named(name: &str) -> Option<Element> {
        JDATA_TYPES.iter().find(|(known, _)| *known == name).map(|&(_, element)| element)
    }
}

fn half(bytes: &[u8]) -> f64 {
    let bits = u16::from_le_bytes([bytes[0], bytes[1]]);
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023) / 1024.0);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

const JDATA_TYPES: [(&str, Element); 14] = [
    ("uint8", Element::U8),
    ("int8", element!(i8)),
    ("uint16", Element::U16),
    ("int16", element!(i16)),
    ("uint32", Element::U32),
    ("int32", element!(i32)),
    ("uint64", element!(u64)),
    ("int64", element!(i64)),
    ("half", Element::F16),
    ("single", Element::F32),
    ("double", Element::F64),
    ("float32", Element::F32),
    ("float64", Element::F64),
    ("logical", Element::U8),
];

/// How JData spells the numbers that JSON lacks.
const NOT_FINITE: [(&str, f64); 4] = [
    ("_NaN_", f64::NAN),
    ("_Inf_", f64::INFINITY),
    ("+_Inf_", f64::INFINITY),
    ("-_Inf_", f64::NEG_INFINITY),
];

/// Numbers in the order and the type that they were stored in.
pub struct Values {
    pub element: Element,
    pub bytes: Vec<u8>,
}

impl Values {
    pub fn from_big_endian(element: Element, mut bytes: Vec<u8>) -> Values {
        bytes.chunks_exact_mut(element.size).for_each(<[u8]>::reverse);
        Values { element, bytes }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bytes.chunks_exact(self.element.size).map(self.element.decode)
    }

    pub fn at(&self, index: usize) -> f64 {
        (self.element.decode)(&self.bytes[index * self.element.size..][..self.element.size])
    }
}

/// Which index of an array runs fastest where it is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Fastest {
    First,
    Last,
}

/// Values with a shape.
pub struct NdArray {
    pub values: Values,
    /// The length and the stride of each axis.
    pub axes: Vec<(usize, usize)>,
}

impl NdArray {
    /// `values` must fill `shape`.
    pub fn new(values: Values, shape: &[usize], fastest: Fastest) -> NdArray {
        let mut shape = shape.to_vec();
        if fastest == Fastest::Last {
            shape.reverse();
        }
        let mut axes: Vec<_> = shape.iter().copied().zip(layout::strides(&shape)).collect();
        if fastest == Fastest::Last {
            axes.reverse();
        }
        NdArray { values, axes }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(len, _)| len).collect()
    }

    pub fn first_fastest(&self) -> impl Iterator<Item = f64> {
        layout::offsets(self.axes.clone()).map(|offset| self.values.at(offset))
    }

    pub fn last_fastest(&self) -> impl Iterator<Item = f64> {
        layout::offsets(self.axes.iter().rev().copied()).map(|offset| self.values.at(offset))
    }
}

pub fn is_jdata(node: &Node) -> bool {
    node.entries().any(|(name, _)| name.starts_with("_Array"))
}

/// The order that a JData array says it has, if it says.
pub fn stated_order(array: &Node) -> Result<Option<Fastest>> {
    let order = array.get("_ArrayOrder_");
    let is_by_column = |word: &str| word.starts_with(['c', 'C', 'f', 'F']);
    order.or(None, |order| {
        Ok(Some(if is_by_column(order.text()?) { Fastest::First } else { Fastest::Last }))
    })
}

/// A JData array or nested lists, in the order that it says it has.
pub fn any(node: &Node) -> Result<NdArray> {
    if is_jdata(node) {
        return jdata(node, stated_order(node)?.unwrap_or(Fastest::Last));
    }
    let levels = std::iter::successors(node.value.as_array(), |items| items.first()?.as_array());
    let (shape, values) = (levels.map(Vec::len).collect::<Vec<_>>(), list(node)?);
    if values.iter().len() != cell_count(node, &shape)? {
        return Err(node.error("its rows differ in length"));
    }
    Ok(NdArray::new(values, &shape, Fastest::Last))
}

pub fn jdata(array: &Node, fastest: Fastest) -> Result<NdArray> {
    let element = array.get("_ArrayType_").choice(&JDATA_TYPES)?;
    array.get("_ArrayIsComplex_").refuse_unless_blank("a complex array")?;
    array.get("_ArrayIsSparse_").refuse_unless_blank("a sparse array")?;
    let size = array.get("_ArraySize_");
    let shape = size.one_or_many().iter().map(Node::count).collect::<Result<Vec<usize>>>()?;
    let count = cell_count(&size, &shape)?;
    let zipped = array.get("_ArrayZipData_");
    let data = if zipped.is_absent() { array.get("_ArrayData_") } else { zipped.clone() };

    let values = if !zipped.is_absent() {
        let packing = array.get("_ArrayZipType_").choice(&packing::NAMES)?;
        // One byte too many shows an oversized array without unpacking all of it.
        let unpacked = packing.unpack(&base64(&data)?, count * element.size + 1);
        let bytes = unpacked.map_err(|cause| data.error(format!("cannot be unpacked: {cause}")))?;
        Values { element, bytes }
    } else if data.value.is_string() {
        Values { element, bytes: base64(&data)? }
    } else {
        list(&data)?
    };

    let problem = match values.bytes.len().cmp(&(count * values.element.size)) {
        std::cmp::Ordering::Equal => return Ok(NdArray::new(values, &shape, fastest)),
        std::cmp::Ordering::Less => format!("only {} of", values.iter().len()),
        std::cmp::Ordering::Greater => "more than".into(),
    };
    Err(data.error(format!("holds {problem} the {count} values of _ArraySize_ {shape:?}")))
}

/// The numbers of a list, which may be nested, in reading order.
pub fn list(node: &Node) -> Result<Values> {
    fn flatten<'a>(value: &'a Value, bytes: &mut Vec<u8>) -> std::result::Result<(), &'a Value> {
        if let Value::Array(items) = value {
            return items.iter().try_for_each(|item| flatten(item, bytes));
        }
        let spelt = || NOT_FINITE.iter().find(|(name, _)| value == name).map(|&(_, number)| number);
        value.as_f64().or_else(spelt).map(|number| bytes.extend(number.to_le_bytes())).ok_or(value)
    }
    let mut bytes = Vec::new();
    let not_a_number = |value| Node::new(value, node.key()).expected("a list of numbers");
    flatten(node.value, &mut bytes).map_err(not_a_number)?;
    Ok(Values { element: Element::F64, bytes })
}

/// A number as JData writes it.
pub fn to_json(number: f64) -> Value {
    let spelt = NOT_FINITE.iter().find(|(_, it)| *it == number || (it.is_nan() && number.is_nan()));
    spelt.map_or(number.into(), |&(name, _)| name.into())
}

/// The settings with a list, or a list of rows, in place of each JData array but the volume and
/// the pattern. Python's tools write any NumPy vector as such an array.
pub fn with_lists(node: &Node) -> Result<Value> {
    if is_jdata(node) {
        let array = any(node)?;
        let items: Vec<_> = array.last_fastest().map(to_json).collect();
        return match array.shape().into_iter().filter(|&side| side != 1).collect::<Vec<_>>()[..] {
            [] => Ok(items[0].clone()),
            [_, row] if row > 0 => Ok(items.chunks(row).collect()),
            _ => Ok(items.into()),
        };
    }
    let entry = |(name, child): (&str, Node)| {
        let is_large = matches!(name, "Shapes" | "Pattern") && !child.value[0].is_object();
        Ok((name.to_owned(), if is_large { child.value.clone() } else { with_lists(&child)? }))
    };
    match node.value {
        Value::Object(_) => node.entries().map(entry).collect::<Result<_>>().map(Value::Object),
        Value::Array(_) => node.one_or_many().iter().map(with_lists).collect(),
        scalar => Ok(scalar.clone()),
    }
}

/// The contents of the file that `name` names, which must be exactly `shape` elements.
pub fn raw_file(name: &Node, element: Element, shape: &[usize], reader: &Reader) -> Result<Values> {
    let path = reader.locate(name)?;
    let unreadable = |cause| Error::file(&path, cause);
    let found = path.metadata().map_err(unreadable)?.len();
    let needed = (cell_count(name, shape)? * element.size) as u64;
    if found != needed {
        let (path, size) = (path.display(), element.size);
        return Err(name.error(format!(
            "{path} has {found} bytes, but {shape:?} values of {size} byte(s) need {needed}"
        )));
    }
    Ok(Values { element, bytes: std::fs::read(&path).map_err(unreadable)? })
}

pub fn cell_count(node: &Node, shape: &[usize]) -> Result<usize> {
    let room = shape.iter().try_fold(1usize, |count, &side| count.checked_mul(side.max(1)));
    let too_many = || node.error(format!("{shape:?} exceeds the limit of {MAX_CELLS} values"));
    room.filter(|&room| room <= MAX_CELLS).map(|_| shape.iter().product()).ok_or_else(too_many)
}

fn base64(node: &Node) -> Result<Vec<u8>> {
    let padding =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let unwrapped: String = node.text()?.split_whitespace().collect();
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, padding).decode(unwrapped);
    decoded.map_err(|cause| node.error(format!("is not base64: {cause}")))
}
