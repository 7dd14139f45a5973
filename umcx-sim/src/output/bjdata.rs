//! Binary JData.

use std::io::{Result, Write};

use base64::prelude::*;
use serde_json_lenient::Value;

use super::files::write_words;

pub const FLOAT32: u8 = b'd';
pub const INT32: u8 = b'l';
pub const UINT8: u8 = b'U';

/// Writes an object, whose keys and values come from `members`.
pub fn object(
    out: &mut dyn Write,
    members: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    out.write_all(b"{")?;
    members(out)?;
    out.write_all(b"}")
}

/// Writes a key, or the body of a string.
pub fn key(out: &mut dyn Write, text: &str) -> Result<()> {
    integer(out, text.len() as i64)?;
    out.write_all(text.as_bytes())
}

pub fn member(out: &mut dyn Write, name: &str, content: &Value) -> Result<()> {
    key(out, name)?;
    match content.as_str().filter(|_| name == "_ArrayZipData_") {
        // Packed bytes are base64 only in text.
        Some(text) => {
            let bytes = BASE64_STANDARD.decode(text).map_err(std::io::Error::other)?;
            out.write_all(&[b'[', b'$', UINT8, b'#'])?;
            integer(out, bytes.len() as i64)?;
            out.write_all(&bytes)
        }
        None => value(out, content),
    }
}

/// Writes an N-dimensional array of numbers, which come last index fastest.
pub fn array<T: bytemuck::Pod>(
    out: &mut dyn Write,
    marker: u8,
    dims: &[usize],
    values: impl IntoIterator<Item = T>,
) -> Result<()> {
    out.write_all(&[b'[', b'$', marker, b'#', b'[', b'$', INT32, b'#', b'U', dims.len() as u8])?;
    write_words(out, dims.iter().map(|&side| side as i32))?;
    write_words(out, values)
}

fn integer(out: &mut dyn Write, number: i64) -> Result<()> {
    match u8::try_from(number) {
        Ok(byte) => out.write_all(&[b'U', byte]),
        Err(_) => out.write_all(&[&b"L"[..], &number.to_le_bytes()].concat()),
    }
}

pub fn value(out: &mut dyn Write, content: &Value) -> Result<()> {
    match content {
        Value::Null => out.write_all(b"Z"),
        Value::Bool(truth) => out.write_all(if *truth { b"T" } else { b"F" }),
        Value::Number(number) => match (number.as_i64(), number.as_f64().unwrap_or(f64::NAN)) {
            (Some(whole), _) => integer(out, whole),
            (None, real) => out.write_all(&[&b"D"[..], &real.to_le_bytes()].concat()),
        },
        Value::String(text) => {
            out.write_all(b"S")?;
            key(out, text)
        }
        Value::Array(items) => {
            out.write_all(b"[")?;
            items.iter().try_for_each(|item| value(out, item))?;
            out.write_all(b"]")
        }
        Value::Object(members) => {
            object(out, |out| members.iter().try_for_each(|(name, item)| member(out, name, item)))
        }
    }
}
