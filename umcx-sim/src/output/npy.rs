//! NumPy's array files, version 1.

use std::io::{Result, Write};

use super::files::write_words;

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
const ALIGNMENT: usize = 64;

/// Writes an array whose first index runs fastest. `dtype` is in Python's syntax.
pub fn write<T: bytemuck::Pod>(
    out: &mut dyn Write,
    dtype: &str,
    shape: &[usize],
    values: impl IntoIterator<Item = T>,
) -> Result<()> {
    let shape: String = shape.iter().map(|side| format!("{side},")).collect();
    let header = format!("{{'descr': {dtype}, 'fortran_order': True, 'shape': ({shape})}}");
    let before = MAGIC.len() + size_of::<u16>();
    let width = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
    out.write_all(MAGIC)?;
    out.write_all(&(width as u16 + 1).to_le_bytes())?;
    writeln!(out, "{header:width$}")?;
    write_words(out, values)
}
