//! A JSON value that knows its key, so that every error can name it.

use serde_json_lenient::Value;

use super::keys;
use crate::{Error, Result};

/// A value and its key. One that is absent holds `null`, and reading it is an error.
#[derive(Clone)]
pub struct Node<'a> {
    pub value: &'a Value,
    key: String,
}

impl<'a> Node<'a> {
    pub fn new(value: &'a Value, key: impl Into<String>) -> Self {
        Node { value, key: key.into() }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::invalid(&self.key, problem)
    }

    /// The error for a value that is not `what` it should be.
    pub fn expected(&self, what: &str) -> Error {
        let found = match self.value {
            Value::Null => return self.error(format!("is missing; expected {what}")),
            Value::Array(items) => format!("a list of {}", items.len()),
            Value::Object(_) => "an object".into(),
            scalar => format!("{:.40}", scalar.to_string()),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub fn get(&self, name: &str) -> Node<'a> {
        let dot = if self.key.is_empty() { "" } else { "." };
        Node::new(&self.value[name], format!("{}{dot}{name}", self.key))
    }

    pub fn is_absent(&self) -> bool {
        self.value.is_null()
    }

    /// Whether the value asks for nothing: absent, off, zero or empty.
    pub fn is_blank(&self) -> bool {
        match self.value {
            Value::Null => true,
            Value::Bool(on) => !on,
            Value::Number(number) => number.as_f64() == Some(0.0),
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
        }
    }

    pub fn refuse_unless_blank(&self, physics: &str) -> Result<()> {
        if self.is_blank() { Ok(()) } else { Err(self.unsupported(physics)) }
    }

    pub fn unsupported(&self, physics: &str) -> Error {
        self.error(format!("{physics} is not supported"))
    }

    /// What `read` makes of the value, or `default` if it is absent.
    pub fn or<T>(&self, default: T, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if self.is_absent() { Ok(default) } else { read(self) }
    }

    /// This, if it is an object or absent.
    pub fn object(self) -> Result<Self> {
        let fits = self.value.is_object() || self.is_absent();
        if fits { Ok(self) } else { Err(self.expected("an object")) }
    }

    /// The entries of an object; none for another value.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        let names = self.value.as_object().into_iter().flat_map(|entries| entries.keys());
        names.map(|name| (name.as_str(), self.get(name)))
    }

    /// The items of a list. MATLAB writes a list of one as the item itself.
    pub fn one_or_many(&self) -> Vec<Node<'a>> {
        let item = |(index, item)| Node::new(item, format!("{}[{index}]", self.key));
        match self.value {
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The rows of a list of lists, or a flat list as the only row.
    pub fn rows(&self) -> Vec<Node<'a>> {
        if self.value[0].is_array() { self.one_or_many() } else { vec![self.clone()] }
    }

    /// A list of exactly `N` items, each made by `read`.
    pub fn list<T: Copy + Default, const N: usize>(
        &self,
        read: impl Fn(&Self) -> Result<T>,
    ) -> Result<[T; N]> {
        if self.value.as_array().is_none_or(|items| items.len() != N) {
            return Err(self.expected(&format!("a list of {N} numbers")));
        }
        self.padded(read)
    }

    /// A list of at most `N` items, filled up with zeros.
    pub fn padded<T: Copy + Default, const N: usize>(
        &self,
        read: impl Fn(&Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let (items, mut all) = (self.one_or_many(), [T::default(); N]);
        if items.len() > N {
            return Err(self.expected(&format!("a list of at most {N} numbers")));
        }
        for (slot, item) in all.iter_mut().zip(&items) {
            *slot = read(item)?;
        }
        Ok(all)
    }

    pub fn number(&self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.expected("a number"))
    }

    pub fn real(&self) -> Result<f32> {
        Ok(self.number()? as f32)
    }

    /// A whole number, which may be written as `1e6`.
    pub fn count<T: TryFrom<u64>>(&self) -> Result<T> {
        let whole = self.value.as_u64().or_else(|| whole(self.value.as_f64()?));
        let whole = whole.ok_or_else(|| self.expected("a whole number from 0 to 2^63"))?;
        T::try_from(whole).map_err(|_| self.error(format!("{whole} is too large")))
    }

    pub fn switch(&self) -> Result<bool> {
        match (self.value.as_bool(), self.value.as_f64()) {
            (Some(on), _) => Ok(on),
            (_, Some(number @ (0.0 | 1.0))) => Ok(number == 1.0),
            _ => Err(self.expected("true, false, 1 or 0")),
        }
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    /// The option that the value names, in any letter case.
    pub fn choice<T: Copy>(&self, options: &[(&str, T)]) -> Result<T> {
        let word = self.text()?.trim();
        let found = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        let unknown = || self.error(keys::none_of(word, options.iter().map(|(name, _)| *name)));
        found.map(|&(_, option)| option).ok_or_else(unknown)
    }
}

/// `number` as an integer, if it is one and not negative.
pub fn whole(number: f64) -> Option<u64> {
    let integer = number as i64;
    (integer as f64 == number && integer >= 0).then_some(integer as u64)
}
