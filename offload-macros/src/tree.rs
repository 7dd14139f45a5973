//! Writes the syntax tree as the JSON that the runtime's `lower::tree` reads.

#[derive(Clone)]
pub struct Node(pub String);

pub trait Json {
    fn json(&self) -> String;
}

impl Json for Node {
    fn json(&self) -> String {
        self.0.clone()
    }
}

impl Json for str {
    fn json(&self) -> String {
        let escape = |c: char| match c {
            '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", c as u32),
            _ => c.into(),
        };
        format!("\"{}\"", self.chars().map(escape).collect::<String>())
    }
}

impl Json for String {
    fn json(&self) -> String {
        self.as_str().json()
    }
}

impl<T: Json + ?Sized> Json for &T {
    fn json(&self) -> String {
        T::json(self)
    }
}

impl<T: Json> Json for Option<T> {
    fn json(&self) -> String {
        self.as_ref().map_or("null".into(), T::json)
    }
}

impl<T: Json> Json for Vec<T> {
    fn json(&self) -> String {
        format!("[{}]", self.iter().map(T::json).collect::<Vec<_>>().join(","))
    }
}

impl<A: Json, B: Json> Json for (A, B) {
    fn json(&self) -> String {
        format!("[{},{}]", self.0.json(), self.1.json())
    }
}

macro_rules! as_displayed {
    ($($ty:ty),*) => {$(
        impl Json for $ty {
            fn json(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

as_displayed!(bool, u32, usize);

/// An enum variant, such as `node!(Field, base, name)`.
macro_rules! node {
    ($variant:ident) => {
        $crate::tree::Node(concat!('"', stringify!($variant), '"').into())
    };
    ($variant:ident, $($part:expr),+) => {
        $crate::tree::object!($variant: $crate::tree::list!($($part),+))
    };
}

/// A tuple.
macro_rules! list {
    ($($part:expr),+) => {
        $crate::tree::Node(format!("[{}]", [$($crate::tree::Json::json(&$part)),+].join(",")))
    };
}

/// A struct.
macro_rules! object {
    ($($field:ident: $value:expr),+ $(,)?) => {
        $crate::tree::Node(format!(
            "{{{}}}",
            [$(format!("\"{}\":{}", stringify!($field), $crate::tree::Json::json(&$value))),+].join(",")
        ))
    };
}

pub(crate) use {list, node, object};
