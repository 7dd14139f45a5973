//! NumPy's array files.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::Node;
use super::array::{self, Element, Fastest, NdArray, Values};
use crate::Result;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// An array of numbers. `name` is what errors blame.
pub fn read(bytes: &[u8], name: &Node) -> Result<NdArray> {
    let (header, shape, data) = split(bytes, name)?;
    let DType::Plain(number) = header.dtype() else {
        return Err(name.error("holds records, not plain numbers"));
    };
    let fastest = if header.order() == Order::Fortran { Fastest::First } else { Fastest::Last };
    Ok(NdArray::new(values(&number, data.into(), name)?, &shape, fastest))
}

/// Each field of a list of records, as an array with a row for each.
pub fn read_fields(bytes: &[u8], name: &Node) -> Result<Vec<(String, NdArray)>> {
    let (header, shape, data) = split(bytes, name)?;
    let unfit = || name.error("is not a list of records, as detected photons are");
    let (DType::Record(fields), &[rows], Some(width @ 1..)) =
        (header.dtype(), &shape[..], header.dtype().num_bytes())
    else {
        return Err(unfit());
    };
    let mut end = 0;
    let column = |field: npyz::Field| {
        let start = end;
        end += field.dtype.num_bytes().ok_or_else(unfit)?;
        let (count, item) = match field.dtype {
            DType::Array(count, item) => (count as usize, *item),
            plain => (1, plain),
        };
        let DType::Plain(number) = item else { return Err(unfit()) };
        let bytes = data.chunks(width).flat_map(|row| &row[start..end]).copied().collect();
        Ok((field.name, NdArray::new(values(&number, bytes, name)?, &[rows, count], Fastest::Last)))
    };
    fields.into_iter().map(column).collect()
}

/// The header, the shape, and the bytes of the values.
fn split<'a>(mut bytes: &'a [u8], name: &Node) -> Result<(NpyHeader, Vec<usize>, &'a [u8])> {
    let header = NpyHeader::from_reader(&mut bytes);
    let header = header.map_err(|cause| name.error(format!("is not a NumPy file: {cause}")))?;
    let shape: Vec<_> = header.shape().iter().map(|&side| side as usize).collect();
    let size =
        header.dtype().num_bytes().ok_or_else(|| name.error("holds objects, not numbers"))?;
    let data = bytes.get(..array::cell_count(name, &shape)?.saturating_mul(size));
    let data = data.ok_or_else(|| name.error(format!("is cut short of its shape, {shape:?}")))?;
    Ok((header, shape, data))
}

fn values(number: &TypeStr, bytes: Vec<u8>, name: &Node) -> Result<Values> {
    let bits = number.size_field().saturating_mul(8);
    let element = match number.type_char() {
        TypeChar::Bool => Some(Element::U8),
        TypeChar::Float if bits == 16 => Some(Element::F16),
        TypeChar::Float => Element::named(&format!("float{bits}")),
        TypeChar::Int => Element::named(&format!("int{bits}")),
        TypeChar::Uint => Element::named(&format!("uint{bits}")),
        _ => None,
    };
    let element = element.ok_or_else(|| name.error(format!("holds {number}, not real numbers")))?;
    Ok(match number.endianness() {
        Endianness::Big => Values::from_big_endian(element, bytes),
        _ => Values { element, bytes },
    })
}
