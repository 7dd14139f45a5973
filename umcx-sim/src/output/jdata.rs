//! Arrays in text JData.

use std::io::{Result, Write};

use base64::prelude::*;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json_lenient::{Value, json};

use super::files::write_words;

/// Which index of an array runs fastest.
pub enum Fastest {
    First,
    Last,
}

/// A compressed array of four-byte numbers. `element` is JData's name for their type.
pub fn array<T: bytemuck::Pod>(
    element: &str,
    dims: &[usize],
    fastest: Fastest,
    values: impl IntoIterator<Item = T>,
) -> Result<Value> {
    let mut zipped = ZlibEncoder::new(Vec::new(), Compression::fast());
    write_words(&mut zipped, values)?;
    let mut array = json!({"_ArrayType_": element, "_ArraySize_": dims});
    if let Fastest::First = fastest {
        array["_ArrayOrder_"] = "c".into();
    }
    array["_ArrayZipType_"] = "zlib".into();
    array["_ArrayZipSize_"] = dims.iter().product::<usize>().into();
    array["_ArrayZipData_"] = BASE64_STANDARD.encode(zipped.finish()?).into();
    Ok(array)
}

pub fn write(out: &mut dyn Write, document: &Value) -> Result<()> {
    serde_json_lenient::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}
