//! A description of a host type, by which the library walks, copies and compares its values.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::local::{Rooms, Settled};
use super::marshal::Segment;
use super::residency::Residency;
use crate::device::{Device, Unchecked};
use crate::error::Result;
use crate::ir::{Field, LangItem, Origin, Record, Ty};

/// Keeps a bound that only devices need from steering rustc's inference: with one impl for each
/// type and no blanket one, `T::AsKnown` stays unknown for as long as `T` does.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in offloaded code",
    note = "add `#[derive(Offload)]` to a type of your own, or `T: Offload` to a generic one",
    note = "a type of `glam`, `nalgebra`, `ndarray`, `num-complex` or `rand` needs the feature of that name on `offload-runtime`",
    note = "in place of `Cell`, `Mutex` or a `std` atomic use `Atomic`, `Tally` or `Append`; in place of a function pointer or a `dyn Fn`, an `impl Fn`"
)]
pub trait Known {
    type AsKnown: ?Sized;
}

/// A type that offloaded code can use, and that `map` copies deeply.
///
/// Get it with [`#[derive(Offload)]`](derive@crate::Offload). It covers the primitives, and arrays,
/// tuples, slices, references, `Vec`, `Box`, `Arc`, `Option` and `Result` of such types.
///
/// # Safety
/// The hidden items describe the type's memory. Only the derive may implement them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in offloaded code",
    note = "add `#[derive(Offload)]` to a type of your own, or `T: Offload` to a generic one",
    note = "a type of `glam`, `nalgebra`, `ndarray`, `num-complex` or `rand` needs the feature of that name on `offload-runtime`",
    note = "a field can stay on the host with `#[offload(skip)]`, a function with `#[offload(host)]`",
    note = "in place of `Cell`, `Mutex` or a `std` atomic use `Atomic`, `Tally` or `Append`; in place of a function pointer or a `dyn Fn`, an `impl Fn`"
)]
pub unsafe trait Offload: Known<AsKnown = Self> {
    /// It has no pointers and no skipped fields.
    #[doc(hidden)]
    const __PLAIN: bool;

    /// It holds an `Atomic` inline, or a skipped field that may, so a copy of it is not as good as the original.
    #[doc(hidden)]
    const __INTERIOR: bool = false;

    /// Only its skipped fields are such, so a copy that leaves those out will do.
    #[doc(hidden)]
    const __COPIES_BY_FIELDS: bool = false;

    /// It may lead to a buffer whose header a task's copy of it does not hold.
    #[doc(hidden)]
    const __FAR: bool = false;

    #[doc(hidden)]
    fn __describe() -> Shape;

    /// The number of elements, if this live value is a slice. For a trait object, that of its type.
    #[doc(hidden)]
    unsafe fn __count(_: *const Self) -> usize {
        1
    }

    /// Copies a field of this type from one holder to another, in the way that will do.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn __copy_field(from: *const u8, to: *mut u8, offset: usize)
    where
        Self: Sized,
    {
        // SAFETY: the caller passes a live holder, and room for one.
        unsafe {
            match Self::__INTERIOR {
                true => Self::__copy_fields(from.add(offset).cast(), to.add(offset)),
                false => {
                    to.add(offset).copy_from_nonoverlapping(from.add(offset), size_of::<Self>())
                }
            }
        }
    }

    /// Copies all but the skipped fields.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn __copy_fields(_from: *const Self, _to: *mut u8) {}

    /// Marks the arrays in a task's copy of a value, and copies what its pointers lead to. The
    /// conditions are those of `local::repoint`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn __settle(_copy: *mut Self, _: Rooms, _: Settled) {}

    /// Copies by relaxed atomic accesses to each number.
    #[doc(hidden)]
    unsafe fn __copy_relaxed(_from: *const Self, _to: *mut Self) {
        unreachable!("lowering refuses other types under `independent`")
    }
}

/// What a pointer points to.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Null, with no length, if the cells are not consecutive.
    pub data: *mut u8,
    pub len: usize,
    /// If the data tracks where it is current: its residency, and all the cells that this tracks,
    /// of which a view may have a part.
    pub resident: Option<(NonNull<Residency>, Segment)>,
}

impl Extent {
    /// Cells that are on the host alone.
    #[inline]
    pub fn on_host(data: *mut u8, len: usize) -> Extent {
        Extent { data, len, resident: None }
    }
}

/// What a collector is told of the loop that is about to write it on a device.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub device: Device,
    /// The user's name for the collector.
    pub name: &'a str,
    /// The loop is `reproducible`, so floats are summed without rounding.
    pub is_exact: bool,
    /// The host hears of a fault before the loop returns.
    pub waits: bool,
}

impl Binding<'_> {
    /// Makes whoever next needs the collector answer for a fault of the loop.
    #[track_caller]
    pub fn note_in(self, unchecked: &mut Unchecked) -> Result<()> {
        unchecked.before_use_on(self.device)?;
        if !self.waits {
            unchecked.mark(self.device);
        }
        Ok(())
    }
}

/// A write-only collector that keeps a part of its own on each device.
pub trait Sink {
    /// The words of its device struct.
    #[track_caller]
    fn bind(&self, binding: Binding) -> Result<Vec<u64>>;

    /// Says whether the host's additions, from now on, are those of a `reproducible` loop.
    fn sum_exactly(&self, _is_exact: bool) {}

    /// Whether it has a part on this device.
    fn is_on(&self, device: Device) -> bool;

    /// Frees a part that no loop has used.
    fn unbind(&self, device: Device);

    fn contents(&self) -> Result<Contents>;

    /// Goes back to what `contents` returned.
    ///
    /// # Safety
    /// The cells are valid values, and nothing else is using the sink.
    unsafe fn restore(&self, contents: &Contents);
}

/// What a sink or a run of cells holds.
#[derive(Default)]
pub struct Contents {
    /// The cells, in device layout with zeroed padding.
    pub bytes: Vec<u8>,
    /// How many more did not fit.
    pub dropped: usize,
    /// If the cells are rounded from exact sums, the words that they are rounded from.
    pub unrounded: Vec<u64>,
}

/// By what a program can read.
impl PartialEq for Contents {
    fn eq(&self, other: &Contents) -> bool {
        (&self.bytes, self.dropped) == (&other.bytes, other.dropped)
    }
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Contents {
        Contents { bytes, ..Contents::default() }
    }
}

/// Stores the address of each field of the active variant, and returns the variant's number.
pub type Inspect = unsafe fn(*const u8, &mut [*const u8]) -> usize;

/// Writes a variant, moving its fields from the given addresses.
pub type Build = unsafe fn(usize, &[*const u8], *mut u8);

pub enum Form {
    Scalar,
    /// The host offset and shape of each device field.
    Fields(Vec<(usize, &'static Shape)>),
    /// The fields of all variants, as in the device type but without its tag.
    Enum {
        fields: Vec<&'static Shape>,
        inspect: Inspect,
        build: Build,
    },
    Array(&'static Shape, usize),
    Slice(&'static Shape),
    Pointer {
        target: &'static Shape,
        kind: PointerKind,
        open: unsafe fn(*const u8) -> Extent,
    },
    Sink(unsafe fn(*const u8) -> *const dyn Sink),
}

#[derive(Clone, Copy, PartialEq)]
pub enum PointerKind {
    Shared,
    Unique,
    Owned,
    /// An `Arc`.
    Counted,
    /// The cells of an `Array`.
    Resident,
    /// The cells of a `View` or, if `true`, a `ViewMut`.
    Viewed(bool),
}

impl PointerKind {
    pub fn is_read_only(self) -> bool {
        matches!(self, PointerKind::Shared | PointerKind::Counted | PointerKind::Viewed(false))
    }
}

#[doc(hidden)]
pub struct Shape {
    pub ty: Ty,
    pub host_size: usize,
    pub form: Form,
    /// The host bytes are the device bytes.
    pub mirrored: bool,
    /// It is an `Atomic` or has one inline, so another thread may be writing it even through a `&`.
    pub is_interior: bool,
    /// It is a trait object, or leads to one.
    pub has_objects: bool,
}

/// One field, as the derive sees it.
#[doc(hidden)]
pub struct FieldInfo {
    pub name: &'static str,
    pub offset: usize,
    pub shape: &'static Shape,
    pub read_only: bool,
}

impl FieldInfo {
    pub fn new<T: Offload>(name: &'static str, offset: usize, read_only: bool) -> FieldInfo {
        FieldInfo { name, offset, shape: shape_of::<T>(), read_only }
    }

    fn field(&self) -> Field {
        Field {
            name: self.name.into(),
            ty: self.shape.ty,
            offset: self.offset,
            read_only: self.read_only,
        }
    }
}

#[doc(hidden)]
pub fn shape_of<T: Offload + ?Sized>() -> &'static Shape {
    cached(typeid::of::<T>(), std::any::type_name::<T>(), T::__describe)
}

static SHAPES: LazyLock<Mutex<HashMap<TypeId, &'static Shape>>> = LazyLock::new(Mutex::default);

fn cached(id: TypeId, name: &str, describe: fn() -> Shape) -> &'static Shape {
    if let Some(shape) = SHAPES.lock().get(&id) {
        return shape;
    }
    let _describing = Describing::start(id, name);
    let shape = describe();
    SHAPES.lock().entry(id).or_insert_with(|| Box::leak(Box::new(shape)))
}

/// A type whose description this thread is working on.
struct Describing(TypeId);

thread_local! {
    /// With no destructor, it also serves those of other thread-locals. Empty, it holds no memory.
    static DESCRIBING: RefCell<ManuallyDrop<Vec<TypeId>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

impl Describing {
    fn start(id: TypeId, name: &str) -> Describing {
        assert!(
            !DESCRIBING.with_borrow(|open| open.contains(&id)),
            "`{name}` contains itself, so it cannot be mapped; keep its nodes in one Vec and link them by index"
        );
        DESCRIBING.with_borrow_mut(|open| open.push(id));
        Describing(id)
    }
}

impl Drop for Describing {
    fn drop(&mut self) {
        DESCRIBING.with_borrow_mut(|open| {
            open.retain(|id| *id != self.0);
            open.shrink_to_fit();
        });
    }
}

fn user_origin<T>() -> Origin {
    Origin::User { id: typeid::of::<T>(), needs_drop: std::mem::needs_drop::<T>() }
}

impl Shape {
    /// A struct of plain fields keeps rustc's layout, so that slices of it are copied as they are.
    pub fn of_struct<T>(
        name: &'static str,
        fields: Vec<FieldInfo>,
        skipped: &'static [&'static str],
    ) -> Shape {
        let device_fields = fields.iter().map(FieldInfo::field).collect();
        let record = Record { skipped, ..Record::new(name, user_origin::<T>(), device_fields) };
        let natural =
            |field: &FieldInfo| field.shape.mirrored && field.shape.ty.align <= align_of::<T>();
        let aligned = |field: &FieldInfo| field.offset.is_multiple_of(field.shape.ty.align);
        let keeps_layout = skipped.is_empty() && fields.iter().all(|f| natural(f) && aligned(f));
        let ty = if keeps_layout && align_of::<T>() <= 16 {
            record.into_ty_at_offsets(size_of::<T>(), align_of::<T>())
        } else {
            record.into_ty()
        };
        Shape::with_fields::<T>(ty, fields)
    }

    /// A struct that a device lays out in its own way. None of the host's bytes are described, so
    /// lowering refuses a loop that captures one, and a device has nothing to drop.
    pub fn of_device_only<T>(name: &'static str, fields: Vec<FieldInfo>) -> Shape {
        let fields = fields.iter().map(FieldInfo::field).collect();
        let origin = Origin::User { id: typeid::of::<T>(), needs_drop: false };
        let record = Record { skipped: &["0"], ..Record::new(name, origin, fields) };
        Shape::converted::<T>(record.into_ty(), Form::Fields(Vec::new()))
    }

    /// A tuple or a struct of the library, which lowering can also make, so its layout is C's.
    pub(crate) fn of_builtin<T>(
        name: &'static str,
        origin: Origin,
        fields: Vec<FieldInfo>,
    ) -> Shape {
        let ty = Record::new(name, origin, fields.iter().map(FieldInfo::field).collect()).into_ty();
        Shape::with_fields::<T>(ty, fields)
    }

    fn with_fields<T>(ty: Ty, fields: Vec<FieldInfo>) -> Shape {
        let record = ty.record().expect("a record");
        let agrees = |(host, device): (&FieldInfo, &Field)| {
            host.shape.mirrored && host.offset == device.offset
        };
        let mirrored = ty.size == size_of::<T>()
            && record.skipped.is_empty()
            && fields.iter().zip(&record.fields).all(agrees);
        let form = Form::Fields(fields.iter().map(|field| (field.offset, field.shape)).collect());
        Shape { mirrored, ..Shape::converted::<T>(ty, form) }
    }

    /// From each variant's name, discriminant and fields, whose offsets are not used.
    pub fn of_enum<T>(
        name: &'static str,
        variants: Vec<(&'static str, i128, Vec<FieldInfo>)>,
        inspect: Inspect,
        build: Build,
    ) -> Shape {
        let fields =
            variants.iter().flat_map(|variant| &variant.2).map(|field| field.shape).collect();
        let on_device = |(name, discriminant, fields): (_, _, Vec<FieldInfo>)| {
            (name, discriminant, fields.iter().map(FieldInfo::field).collect())
        };
        let variants = variants.into_iter().map(on_device).collect();
        let ty = Record::enumeration(name, user_origin::<T>(), variants).into_ty();
        Shape::converted::<T>(ty, Form::Enum { fields, inspect, build })
    }

    pub(crate) fn converted<T>(ty: Ty, form: Form) -> Shape {
        let is_interior = match &form {
            Form::Fields(fields) => {
                ty.is(LangItem::Atomic) || fields.iter().any(|field| field.1.is_interior)
            }
            Form::Enum { fields, .. } => fields.iter().any(|field| field.is_interior),
            Form::Array(element, _) => element.is_interior,
            _ => false,
        };
        let has_objects = match &form {
            Form::Fields(fields) => fields.iter().any(|field| field.1.has_objects),
            Form::Enum { fields, .. } => fields.iter().any(|field| field.has_objects),
            Form::Array(inner, _) | Form::Slice(inner) | Form::Pointer { target: inner, .. } => {
                inner.has_objects
            }
            Form::Scalar | Form::Sink(_) => false,
        };
        Shape { ty, host_size: size_of::<T>(), form, mirrored: false, is_interior, has_objects }
    }

    pub(super) fn pointer<P, T: Offload + ?Sized>(
        kind: PointerKind,
        open: unsafe fn(*const u8) -> Extent,
    ) -> Shape {
        let target = shape_of::<T>();
        let owns =
            matches!(kind, PointerKind::Owned | PointerKind::Counted | PointerKind::Resident);
        let ty = if owns { target.ty.owned() } else { target.ty.reference() };
        Shape::converted::<P>(ty, Form::Pointer { target, kind, open })
    }

    /// The elements of a slice, or else the shape itself.
    pub fn cell(&'static self) -> &'static Shape {
        if let Form::Slice(element) = self.form { element } else { self }
    }

    /// The address of a value or, if it is a `Vec` or a slice, of its elements.
    ///
    /// # Safety
    /// `value` is a value of this shape.
    pub unsafe fn first_cell(&self, value: *const u8) -> *const u8 {
        match self.form {
            // SAFETY: `open` is this shape's own function.
            Form::Pointer { open, .. } => unsafe { open(value) }.data,
            _ => value,
        }
    }

    /// Whether a `&` to it allows writing.
    pub fn contains_atomics(&self) -> bool {
        self.any(&|part| part.ty.is(LangItem::Atomic))
    }

    /// Whether this shape, or any under it, passes the test.
    pub fn any(&self, test: &impl Fn(&Shape) -> bool) -> bool {
        test(self)
            || match &self.form {
                Form::Scalar | Form::Sink(_) => false,
                Form::Fields(fields) => fields.iter().any(|(_, field)| field.any(test)),
                Form::Enum { fields, .. } => fields.iter().any(|field| field.any(test)),
                Form::Array(inner, _)
                | Form::Slice(inner)
                | Form::Pointer { target: inner, .. } => inner.any(test),
            }
    }
}
