//! The types of `std` and of this library whose meaning the compiler knows.

/// A language item. The device library declares types by name, and this is the one place where a
/// name gets a meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum LangItem {
    Option,
    Result,
    Reverse,
    Range,
    /// An iterator whose items can be computed from their position.
    Indexed,
    Map,
    Filter,
    Enumerate,
    Flatten,
    /// An `Array` or a view.
    Array,
    Atomic,
    Tally,
    Append,
}

impl LangItem {
    pub(super) fn named(name: &str) -> Option<LangItem> {
        Some(match name {
            "Option" => Self::Option,
            "Result" => Self::Result,
            "Reverse" => Self::Reverse,
            "Range" => Self::Range,
            "Indexed" => Self::Indexed,
            "Map" => Self::Map,
            "Filter" => Self::Filter,
            "Enumerate" => Self::Enumerate,
            "Flatten" => Self::Flatten,
            "Array" => Self::Array,
            "Atomic" => Self::Atomic,
            "Tally" => Self::Tally,
            "Append" => Self::Append,
            _ => return None,
        })
    }
}
