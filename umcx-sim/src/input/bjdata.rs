//! Reads binary JData into the JSON that text JData would hold.

use base64::prelude::*;
use serde_json_lenient::{Map, Value, json};

use super::Node;
use super::array::{self, Element};
use super::json::{decode, parse_value};
use super::node::whole;
use crate::Result;

/// Each marker of a number, with JData's name for its type.
const NUMBERS: [(u8, &str); 13] = [
    (b'U', "uint8"),
    (b'B', "uint8"),
    (b'C', "uint8"),
    (b'i', "int8"),
    (b'u', "uint16"),
    (b'I', "int16"),
    (b'm', "uint32"),
    (b'l', "int32"),
    (b'M', "uint64"),
    (b'L', "int64"),
    (b'h', "half"),
    (b'd', "single"),
    (b'D', "double"),
];
const MAX_DEPTH: usize = 64;

/// A JData file, text or binary, that `name` names.
pub fn parse_either(bytes: &[u8], name: &Node) -> Result<Value> {
    // In text, a quote or a space follows the brace. In binary, the type of a length does.
    if !matches!(bytes, [b'{', marker, ..] if marker.is_ascii_alphabetic() || *marker == b'#') {
        return parse_value(&decode(bytes), name.key());
    }
    let mut parser = Parser { rest: bytes };
    parser.value(0).ok_or_else(|| {
        let at = bytes.len() - parser.rest.len();
        name.error(format!("is not valid binary JData, or is cut short, at byte {at}"))
    })
}

struct Parser<'a> {
    rest: &'a [u8],
}

fn number_type(marker: u8) -> Option<(&'static str, Element)> {
    let &(_, name) = NUMBERS.iter().find(|&&(known, _)| known == marker)?;
    Some((name, Element::named(name)?))
}

impl<'a> Parser<'a> {
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..len)
    }

    fn marker(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Takes the next marker, if it is this one.
    fn takes(&mut self, marker: u8) -> bool {
        self.rest.first() == Some(&marker) && self.marker().is_some()
    }

    fn number(&mut self, marker: u8) -> Option<f64> {
        let (_, element) = number_type(marker)?;
        self.take(element.size).map(element.decode)
    }

    fn length(&mut self) -> Option<usize> {
        let marker = self.marker()?;
        whole(self.number(marker)?).map(|length| length as usize)
    }

    fn text(&mut self) -> Option<String> {
        let length = self.length()?;
        Some(String::from_utf8_lossy(self.take(length)?).into())
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        while self.takes(b'N') {}
        match self.marker().filter(|_| depth < MAX_DEPTH)? {
            b'Z' => Some(Value::Null),
            marker @ (b'T' | b'F') => Some((marker == b'T').into()),
            b'S' | b'H' => self.text().map(Value::from),
            b'C' => Some(char::from(self.marker()?).to_string().into()),
            b'[' if self.takes(b'$') => self.typed_array(depth),
            b'[' => self.items(b']', |parser| parser.value(depth + 1)).map(Value::Array),
            b'{' => {
                let entries = self.items(b'}', |parser| parser.entry(depth + 1))?;
                Some(Map::from_iter(entries).into())
            }
            marker => self.number(marker).map(array::to_json),
        }
    }

    /// As many items as a count says, or else those up to `end`.
    fn items<T>(&mut self, end: u8, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let (count, mut items) =
            (if self.takes(b'#') { Some(self.length()?) } else { None }, Vec::new());
        while count.map_or_else(|| !self.takes(end), |count| items.len() < count) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn entry(&mut self, depth: usize) -> Option<(String, Value)> {
        let (key, mut value) = (self.text()?, self.value(depth)?);
        if value["_ArrayData_"].is_string() && key == "_ArrayZipData_" {
            value = value["_ArrayData_"].take();
        } else if key.starts_with("_Array") && value.is_object() {
            value = array::with_lists(&Node::new(&value, "")).ok()?;
        }
        Some((key, value))
    }

    fn typed_array(&mut self, depth: usize) -> Option<Value> {
        let (name, element) = number_type(self.marker()?)?;
        let (shape, order) = match (self.takes(b'#'), self.rest) {
            (false, _) => return None,
            // A shape within a further list marks an array whose first index is fastest.
            (_, [b'[', b'[', ..]) => (self.value(depth + 1)?.get(0)?.clone(), "c"),
            (_, [b'[', ..]) => (self.value(depth + 1)?, "r"),
            _ => (json!([self.length()?]), "r"),
        };
        let sides = array::any(&Node::new(&shape, "")).ok()?;
        let shape: Vec<_> = sides.values.iter().map(whole).collect::<Option<_>>()?;
        let len =
            shape.iter().try_fold(element.size, |len, &side| len.checked_mul(side as usize))?;
        let data = BASE64_STANDARD.encode(self.take(len)?);
        Some(
            json!({"_ArrayType_": name, "_ArraySize_": shape, "_ArrayOrder_": order, "_ArrayData_": data}),
        )
    }
}
