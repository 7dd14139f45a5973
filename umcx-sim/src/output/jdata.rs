//! Arrays in text JData.

use std::io::{Result, Write};

use base64::prelude::*;
use bytemuck::Pod;
use serde_json_lenient::{Value, json};

use super::files::write_words;
use crate::Config;
use crate::config::{Format, Packing};

/// Makes arrays that are packed in this way. `element` is JData's name for their numbers' type.
#[derive(Clone, Copy)]
pub struct JdataWriter(pub Packing);

impl JdataWriter {
    pub fn of(config: &Config) -> JdataWriter {
        // A binary file has no base64.
        let fits = |&it: &Packing| it != Packing::Plain || config.output.format != Format::Bnii;
        JdataWriter(config.output.packing.filter(fits).unwrap_or(Packing::Zlib))
    }

    pub fn last_fastest<T: Pod>(
        self,
        element: &str,
        dims: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> Result<Value> {
        self.with_values(json!({"_ArrayType_": element, "_ArraySize_": dims}), values)
    }

    pub fn first_fastest<T: Pod>(
        self,
        element: &str,
        dims: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> Result<Value> {
        self.with_values(
            json!({"_ArrayType_": element, "_ArraySize_": dims, "_ArrayOrder_": "c"}),
            values,
        )
    }

    fn with_values<T: Pod>(
        self,
        mut array: Value,
        values: impl IntoIterator<Item = T>,
    ) -> Result<Value> {
        let mut bytes = Vec::new();
        write_words(&mut bytes, values)?;
        array["_ArrayZipType_"] = self.0.name().into();
        array["_ArrayZipSize_"] = (bytes.len() / size_of::<T>()).into();
        array["_ArrayZipData_"] = BASE64_STANDARD.encode(self.0.pack(bytes)?).into();
        Ok(array)
    }
}

pub fn write(out: &mut dyn Write, document: &Value) -> Result<()> {
    serde_json_lenient::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}
