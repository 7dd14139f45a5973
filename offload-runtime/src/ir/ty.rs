//! Types as the device sees them. They are interned, so equality is a pointer comparison.

use std::any::TypeId;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;

use super::{LangItem, Step};

/// A primitive value. `usize` and `isize` are their 64-bit twins.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Scalar {
    Bool,
    Char,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    const NAMES: [(&str, Scalar); 14] = [
        ("bool", Self::Bool),
        ("char", Self::Char),
        ("i8", Self::I8),
        ("i16", Self::I16),
        ("i32", Self::I32),
        ("i64", Self::I64),
        ("u8", Self::U8),
        ("u16", Self::U16),
        ("u32", Self::U32),
        ("u64", Self::U64),
        ("f32", Self::F32),
        ("f64", Self::F64),
        ("isize", Self::I64),
        ("usize", Self::U64),
    ];

    pub fn named(name: &str) -> Option<Scalar> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, scalar)| scalar)
    }

    pub fn unsigned(bytes: usize) -> Scalar {
        [Self::U8, Self::U16, Self::U32, Self::U64][bytes.ilog2() as usize]
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::Char | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool | Self::Char)
    }

    /// The least and greatest value of a type that is not a float.
    #[inline]
    pub fn limits(self) -> (i128, i128) {
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }

    /// The bit pattern of an integer, wrapped to this type.
    pub fn encode(self, value: i128) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The integer that a bit pattern stands for.
    #[inline]
    pub fn decode(self, bits: u64) -> i128 {
        let spare = 64 - self.bits();
        if self.is_signed() { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
    }

    /// A bit pattern as Rust's `Debug` would print its value.
    pub fn display(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            _ => self.decode(bits).to_string(),
        }
    }
}

#[derive(PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Never,
    Scalar(Scalar),
    Record(Record),
    Array(Ty, usize),
    Slice(Ty),
    /// `&T` or `&mut T`; rustc has already checked which may be written through.
    Ref(Ty),
    /// `Vec`, `Box` and the storage of `Array`: a pointer that device code cannot make or move.
    Owned(Ty),
}

/// A struct, tuple or enum. An enum is a tag in field 0 followed by the fields of every variant,
/// side by side, which lets the device compiler keep them in registers.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Record {
    pub name: &'static str,
    pub origin: Origin,
    pub item: Option<LangItem>,
    pub fields: Vec<Field>,
    pub variants: Vec<Variant>,
    /// Fields that stay on the host.
    pub skipped: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Origin {
    Tuple,
    /// A type of `std` or of this library, whose methods the device library supplies.
    Library,
    User {
        id: TypeId,
        needs_drop: bool,
    },
    /// A closure, by its number within one kernel. Its fields are the variables that it moved.
    Closure(usize),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Ty,
    pub offset: usize,
    /// Marked `#[offload(map(to))]`.
    pub read_only: bool,
}

impl Field {
    pub fn new(name: impl ToString, ty: Ty) -> Field {
        Field { name: name.to_string(), ty, offset: 0, read_only: false }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Variant {
    pub name: &'static str,
    pub fields: Range<usize>,
    pub discriminant: i128,
}

impl Record {
    pub fn new(name: &'static str, origin: Origin, fields: Vec<Field>) -> Record {
        let item = LangItem::named(name).filter(|_| origin == Origin::Library);
        Record { name, origin, item, fields, variants: Vec::new(), skipped: &[] }
    }

    /// An enum from each variant's name, discriminant and fields.
    pub fn enumeration(
        name: &'static str,
        origin: Origin,
        variants: Vec<(&'static str, i128, Vec<Field>)>,
    ) -> Record {
        let tag = if variants.len() <= 256 { Scalar::U8 } else { Scalar::U32 };
        let mut record = Record::new(name, origin, vec![Field::new("tag", tag.into())]);
        for (name, discriminant, fields) in variants {
            let start = record.fields.len();
            record.fields.extend(fields);
            let fields = start..record.fields.len();
            record.variants.push(Variant { name, fields, discriminant });
        }
        record
    }

    pub fn is_enum(&self) -> bool {
        !self.variants.is_empty()
    }

    pub fn variant(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| variant.name == name)
    }

    /// The fields of one variant, or of the whole struct.
    pub fn fields_of(&self, variant: Option<usize>) -> Range<usize> {
        variant.map_or(0..self.fields.len(), |variant| self.variants[variant].fields.clone())
    }

    pub fn field(&self, variant: Option<usize>, name: &str) -> Option<usize> {
        self.fields_of(variant).find(|&field| self.fields[field].name == name)
    }

    /// Lays the fields out as C would.
    pub fn into_ty(mut self) -> Ty {
        let (mut size, mut align) = (0usize, 1);
        for field in &mut self.fields {
            field.offset = size.next_multiple_of(field.ty.align);
            size = field.offset + field.ty.size;
            align = align.max(field.ty.align);
        }
        Ty::intern(Kind::Record(self), size.next_multiple_of(align), align)
    }

    /// Keeps the offsets that the fields already have.
    pub fn into_ty_at_offsets(self, size: usize, align: usize) -> Ty {
        Ty::intern(Kind::Record(self), size, align)
    }
}

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct TyData {
    pub kind: Kind,
    pub size: usize,
    pub align: usize,
    /// Whether a value holds a reference or owns a buffer.
    pub has_pointers: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Ty(&'static TyData);

impl Ty {
    fn intern(kind: Kind, size: usize, align: usize) -> Ty {
        static TYPES: LazyLock<Mutex<HashSet<&'static TyData>>> = LazyLock::new(Mutex::default);
        let has_pointers = match &kind {
            Kind::Never | Kind::Scalar(_) => false,
            Kind::Record(record) => record.fields.iter().any(|field| field.ty.has_pointers),
            Kind::Array(element, _) | Kind::Slice(element) => element.has_pointers,
            Kind::Ref(_) | Kind::Owned(_) => true,
        };
        let data = TyData { kind, size, align, has_pointers };
        let mut types = TYPES.lock();
        if let Some(&known) = types.get(&data) {
            return Ty(known);
        }
        let data = &*Box::leak(Box::new(data));
        types.insert(data);
        Ty(data)
    }

    pub fn never() -> Ty {
        Ty::intern(Kind::Never, 0, 1)
    }

    pub fn unit() -> Ty {
        Ty::tuple([])
    }

    pub fn tuple(parts: impl IntoIterator<Item = Ty>) -> Ty {
        let fields = parts.into_iter().enumerate().map(|(index, ty)| Field::new(index, ty));
        Record::new("tuple", Origin::Tuple, fields.collect()).into_ty()
    }

    pub fn option(some: Ty) -> Ty {
        let variants = vec![("None", 0, vec![]), ("Some", 1, vec![Field::new(0, some)])];
        Record::enumeration("Option", Origin::Library, variants).into_ty()
    }

    pub fn result(ok: Ty, error: Ty) -> Ty {
        let variants =
            vec![("Ok", 0, vec![Field::new(0, ok)]), ("Err", 1, vec![Field::new(0, error)])];
        Record::enumeration("Result", Origin::Library, variants).into_ty()
    }

    pub fn ordering() -> Ty {
        let variants = vec![("Less", -1, vec![]), ("Equal", 0, vec![]), ("Greater", 1, vec![])];
        Record::enumeration("Ordering", Origin::Library, variants).into_ty()
    }

    pub fn try_from_int_error() -> Ty {
        let name = "TryFromIntError";
        Record::enumeration(name, Origin::Library, vec![(name, 0, vec![])]).into_ty()
    }

    pub fn array(self, len: usize) -> Ty {
        Ty::intern(Kind::Array(self, len), self.size * len, self.align)
    }

    pub fn slice(self) -> Ty {
        Ty::intern(Kind::Slice(self), 0, self.align)
    }

    pub fn reference(self) -> Ty {
        Ty::intern(Kind::Ref(self), self.pointer_size(), 8)
    }

    pub fn owned(self) -> Ty {
        Ty::intern(Kind::Owned(self), self.pointer_size(), 8)
    }

    /// The same type, with another in place of the part that these fields and pointers lead to.
    pub fn with_part(self, steps: &[Step], new: Ty) -> Ty {
        match (steps, self.kind()) {
            ([], _) => new,
            ([Step::Field(field), rest @ ..], Kind::Record(record)) => {
                let mut record = record.clone();
                record.fields[*field].ty = record.fields[*field].ty.with_part(rest, new);
                record.into_ty()
            }
            ([Step::Deref, rest @ ..], Kind::Ref(target)) => {
                target.with_part(rest, new).reference()
            }
            ([Step::Deref, rest @ ..], Kind::Owned(target)) => target.with_part(rest, new).owned(),
            _ => panic!("internal error: `{self}` has no {steps:?}"),
        }
    }

    fn pointer_size(self) -> usize {
        if self.is_slice() { 16 } else { 8 }
    }

    pub fn kind(self) -> &'static Kind {
        &self.0.kind
    }

    pub fn is_slice(self) -> bool {
        matches!(self.kind, Kind::Slice(_))
    }

    pub fn is_closure(self) -> bool {
        self.record().is_some_and(|record| matches!(record.origin, Origin::Closure(_)))
    }

    /// Whether this is a `dyn Trait`.
    pub fn is_object(self) -> bool {
        matches!(self.kind, Kind::Slice(cell) if cell.is(LangItem::Object))
    }

    pub fn scalar(self) -> Option<Scalar> {
        if let Kind::Scalar(scalar) = self.kind { Some(scalar) } else { None }
    }

    pub fn record(self) -> Option<&'static Record> {
        if let Kind::Record(record) = self.kind() { Some(record) } else { None }
    }

    pub fn item(self) -> Option<LangItem> {
        self.record()?.item
    }

    pub fn is(self, item: LangItem) -> bool {
        self.item() == Some(item)
    }

    /// What a reference or an owning pointer points to.
    pub fn target(self) -> Option<Ty> {
        if let Kind::Ref(target) | Kind::Owned(target) = self.kind { Some(target) } else { None }
    }

    pub fn element(self) -> Option<Ty> {
        if let Kind::Array(ty, _) | Kind::Slice(ty) = self.kind { Some(ty) } else { None }
    }

    /// Whether this type, or one held inline in it, passes the test.
    pub fn contains(self, test: &impl Fn(Ty) -> bool) -> bool {
        test(self)
            || match self.kind() {
                Kind::Record(record) => record.fields.iter().any(|field| field.ty.contains(test)),
                Kind::Array(element, _) | Kind::Slice(element) => element.contains(test),
                _ => false,
            }
    }

    /// Whether a device's copy is not all there is to a value, so that a device cannot replace it.
    pub fn is_tied_to_host(self) -> bool {
        let has_skipped = self.record().is_some_and(|record| !record.skipped.is_empty());
        self.has_pointers || has_skipped || self.needs_drop()
    }

    pub fn needs_drop(self) -> bool {
        self.contains(&|ty| match ty.kind() {
            Kind::Owned(_) => true,
            Kind::Record(record) => matches!(record.origin, Origin::User { needs_drop: true, .. }),
            _ => false,
        })
    }
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Ty {
        // Lowering asks for one at nearly every step.
        static SCALARS: [OnceLock<Ty>; Scalar::F64 as usize + 1] = [const { OnceLock::new() }; _];
        let intern = || Ty::intern(Kind::Scalar(scalar), scalar.size(), scalar.size());
        *SCALARS[scalar as usize].get_or_init(intern)
    }
}

impl Deref for Ty {
    type Target = TyData;
    fn deref(&self) -> &TyData {
        self.0
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Ty) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Ty {}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            Kind::Never => f.write_str("!"),
            Kind::Scalar(scalar) => f.write_str(scalar.name()),
            Kind::Record(record) if record.origin == Origin::Tuple => {
                let parts: Vec<_> = record.fields.iter().map(|part| part.ty.to_string()).collect();
                write!(f, "({})", parts.join(", "))
            }
            Kind::Record(record) => f.write_str(record.name),
            Kind::Array(element, len) => write!(f, "[{element}; {len}]"),
            Kind::Slice(cell) if self.is_object() => cell.fmt(f),
            Kind::Slice(element) => write!(f, "[{element}]"),
            Kind::Ref(target) => write!(f, "&{target}"),
            Kind::Owned(target) => match target.kind {
                Kind::Slice(element) if !target.is_object() => write!(f, "Vec<{element}>"),
                _ => write!(f, "Box<{target}>"),
            },
        }
    }
}
