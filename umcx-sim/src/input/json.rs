//! Parses and merges JSON as MCX's users write it.

use std::borrow::Cow;

use serde_json_lenient::{Deserializer, Map, Value, json};

use super::keys;
use crate::{Error, Result};

/// The text of a file, in UTF-8 or the encoding that its byte-order mark names.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The settings in `text`, with keys in their usual case and `"Session.Photons"` nested.
pub fn parse(text: &str, origin: &str) -> Result<Value> {
    let Value::Object(entries) = parse_value(text, origin)? else {
        return Err(Error::invalid(origin, "must be a JSON object, {...}"));
    };
    let (dotted, plain): (Map<_, _>, _) =
        entries.into_iter().partition(|(key, _)| key.contains('.'));
    let nested = dotted
        .into_iter()
        .map(|(path, value)| path.rsplitn(4, '.').fold(value, |inner, key| json!({ key: inner })));
    let mut root = json!({});
    for mut part in nested.chain([Value::Object(plain)]) {
        keys::respell(&mut part, "");
        merge(&mut root, part);
    }
    Ok(root)
}

/// The first value in `text`, whose strings may hold raw newlines and tabs.
pub fn parse_value(text: &str, origin: &str) -> Result<Value> {
    let mut parser =
        Deserializer::from_slice_with_options(text.as_bytes(), true, true, true, false, false);
    serde_path_to_error::deserialize(&mut parser)
        .map_err(|error| Error::invalid(origin, format!("not valid JSON: {error}")))
}

/// Objects merge deeply and all else replaces. A JData object is an array, so it replaces too.
pub fn merge(base: &mut Value, patch: Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) if !patch.contains_key("_ArraySize_") => {
            for (key, value) in patch {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, patch) => *base = patch,
    }
}
