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
    /// The cell of a trait object, which is a slice of them.
    Object,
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

/// The fields of a `Tally` on a device, in order.
#[derive(Clone, Copy)]
pub enum TallyField {
    Cells,
    Len,
    Stride,
    ReplicaMask,
    /// The words of one exact sum.
    Words,
    /// The words of an `f64`'s whole range that lie below those.
    Skipped,
}

impl TallyField {
    /// Those after the cells, by the names that the device library uses.
    pub const SIZES: [(TallyField, &str); 5] = [
        (Self::Len, "len"),
        (Self::Stride, "stride"),
        (Self::ReplicaMask, "replica_mask"),
        (Self::Words, "words"),
        (Self::Skipped, "skipped"),
    ];
}
