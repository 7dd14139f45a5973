//! Reads the values that a kernel has compiled in: constants, statics and `T::default()`.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::ptr::from_ref;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::{Deferred, Slot, conjure, dead, slot};
use crate::data::marshal::{self, each_field};
use crate::data::shape::{Form, Offload, Shape, shape_of};
use crate::ir::{Kind, LangItem, Sampled, Scalar, Ty};
use crate::lower::foreign::is_device_only;
use crate::lower::standard::has_derived_default;
use crate::lower::tree::{Constant, Probe};

/// What one evaluation of an expression gave.
struct Reading {
    /// `None` if the value can change or owns memory.
    value: Option<Constant>,
    address: usize,
    ty: Ty,
    /// The function that made the value, if one did.
    function: &'static str,
}

pub struct Reader<T: ?Sized>(Option<Reading>, PhantomData<T>);

impl<T> Reader<T> {
    fn evaluate(read: &impl Fn(&mut Self)) -> Reading {
        let mut reader = Reader(None, PhantomData);
        read(&mut reader);
        reader.0.expect("the closure reads its constant")
    }

    pub(crate) fn read_as<U: Offload>(&mut self, value: &U, function: &'static str) {
        let (address, ty) = (from_ref(value).addr(), shape_of::<U>().ty);
        self.0 = Some(Reading { value: constant_in(value), address, ty, function });
    }

    pub(super) fn probe(read: impl Fn(&mut Self) + Sync) -> Probe {
        let evaluate = || Self::evaluate(&read);
        Expression::of::<T>(&evaluate).probe(evaluate())
    }
}

/// Not generic, or each constant of a program would have its own copy of the code of threads.
struct Expression<'a> {
    evaluate: &'a (dyn Fn() -> Reading + Sync),
    type_name: &'static str,
    size: usize,
}

impl<'a> Expression<'a> {
    fn of<T>(evaluate: &'a (dyn Fn() -> Reading + Sync)) -> Self {
        Expression { evaluate, type_name: type_name::<T>(), size: size_of::<T>() }
    }

    /// `None` if it panics there.
    fn on_another_thread(&self) -> Option<Reading> {
        // A debug build copies the value from frame to frame.
        let thread = std::thread::Builder::new().stack_size((2 << 20) + 16 * self.size);
        std::thread::scope(|scope| {
            let running = thread.spawn_scoped(scope, self.evaluate);
            running.expect("a thread can be started").join().ok()
        })
    }

    fn probe(&self, Reading { value, address, ty, .. }: Reading) -> Probe {
        let name = self.type_name;
        // A static has one address. Anything else is made anew at each use, and then dropped.
        let is_static = || {
            self.size > 0 && self.on_another_thread().is_some_and(|other| other.address == address)
        };
        match value {
            Some(_) if ty.needs_drop() && !is_static() => Probe::Refused(format!(
                "a `{name}` cannot be made in offloaded code, which runs no `Drop`; make it before the loop"
            )),
            Some(constant) => Probe::Const(constant),
            None => Probe::Refused(format!(
                "a constant or static `{name}` can change or owns memory, so it cannot be compiled in; borrow it into a variable before the loop"
            )),
        }
    }

    /// `key` names the call, for [`STEADY_VALUES`].
    fn probe_call(&self, key: TypeId, is_unchanged: fn() -> bool) -> Probe {
        let reading = (self.evaluate)();
        let is_fixed = match reading.function.ends_with(" as core::default::Default>::default") {
            true => has_derived_default(reading.ty),
            false => reading.function.starts_with("core::mem::"),
        };
        let value = match self.probe(reading) {
            Probe::Const(value) if !is_fixed => value,
            probe => return probe,
        };
        let known = STEADY_VALUES.lock().get(&key).cloned();
        let steady = known.unwrap_or_else(|| {
            let steady = self.always_gives(&value).then_some(value);
            STEADY_VALUES.lock().entry(key).or_insert(steady).clone()
        });
        match steady {
            Some(value) => Probe::Sampled(value, self.type_name, is_unchanged),
            None => Probe::Refused(Sampled::changed(self.type_name)),
        }
    }

    /// Tries a hand-written function often enough to notice one that draws lots, and on another
    /// thread, where one that reads a thread-local would give the CPU's workers another value.
    fn always_gives(&self, value: &Constant) -> bool {
        let agrees = |reading: Reading| reading.value.as_ref() == Some(value);
        let tries = ((1 << 20) / self.size.max(1)).clamp(4, 256);
        (0..tries).all(|_| agrees((self.evaluate)()))
            && self.on_another_thread().is_some_and(agrees)
    }
}

impl<T: Offload> Reader<T> {
    pub fn read(&mut self, value: &T) {
        self.read_as(value, "");
    }

    pub fn call<F: FnOnce() -> T>(&mut self, function: F) {
        self.read_as(&function(), type_name::<F>());
    }
}

pub fn reader<T>(reader: &mut Reader<T>) -> &mut Reader<T> {
    reader
}

fn constant_in<T: Offload>(value: &T) -> Option<Constant> {
    // SAFETY: the reference is to a live `T`, and this is the shape of `T`.
    unsafe { read_constant(shape_of::<T>(), from_ref(value).cast()) }
}

/// Whether a value of this shape can change through a `&`, owns memory, or points to a trait object.
fn is_live(shape: &Shape) -> bool {
    shape.ty.target().is_some_and(Ty::is_object)
        || shape.ty.is(LangItem::Atomic)
        || is_device_only(shape.ty)
        || shape.ty.needs_drop() && shape.ty.target().is_some()
}

/// # Safety
/// `host` points to a live value of this shape.
unsafe fn read_constant(shape: &'static Shape, host: *const u8) -> Option<Constant> {
    match shape.form {
        _ if is_live(shape) => None,
        Form::Fields(_) | Form::Enum { .. } => {
            let mut fields = Vec::new();
            // SAFETY: `each_field` gives each field of the live value with its own shape.
            let variant = unsafe {
                each_field(shape, host, |_, field, host| fields.push(read_constant(field, host)))
            };
            let fields = fields.into_iter().collect::<Option<_>>()?;
            Some(Constant::Record { ty: shape.ty, variant, fields })
        }
        // SAFETY: an array is its elements, one after another.
        Form::Array(element, len) => unsafe { read_array(element, host, len) },
        Form::Pointer { target, open, .. } => {
            // SAFETY: `open` is this pointer's own, and gives the live target that it borrows.
            let target = unsafe {
                let extent = open(host);
                match target.form {
                    Form::Slice(element) => read_array(element, extent.data, extent.len),
                    _ => read_constant(target, extent.data),
                }
            };
            Some(Constant::Ref(shape.ty, Box::new(target?)))
        }
        _ => {
            let (scalar, mut bits) = (shape.ty.scalar()?, [0; 8]);
            // SAFETY: the value is a scalar, which has no padding and at most 8 bytes.
            unsafe { bits.as_mut_ptr().copy_from_nonoverlapping(host, scalar.size()) };
            Some(Constant::Scalar(scalar, u64::from_le_bytes(bits)))
        }
    }
}

/// # Safety
/// `data` points to `len` consecutive live values of the shape `element`.
unsafe fn read_array(element: &'static Shape, data: *const u8, len: usize) -> Option<Constant> {
    let ty = element.ty.array(len);
    let elements = (0..len).map(|index| data.wrapping_add(index * element.host_size));
    if element.ty.has_pointers || element.any(&is_live) {
        // SAFETY: each address is that of one of the `len` elements.
        let elements = elements.map(|host| unsafe { read_constant(element, host) });
        return Some(Constant::Array(ty, elements.collect::<Option<_>>()?));
    }
    let mut bytes = vec![0; ty.size];
    for (index, host) in elements.enumerate() {
        let encoded = &mut bytes[index * element.ty.size..][..element.ty.size];
        // SAFETY: `host` is one of the elements, and `encoded` has its size on a device.
        unsafe { marshal::encode_numbers(element, host, encoded.as_mut_ptr()) };
    }
    Some(Constant::Bytes(ty, bytes))
}

pub fn konst<T, F: Fn(&mut Reader<T>) + Copy>(_: Slot<(F, T)>, _: F) -> T {
    dead()
}

pub fn constant<T, F: Fn(&mut Reader<T>) + Copy>(_: Slot<(F, T)>) -> Deferred {
    || Reader::probe(|reader| conjure::<F>()(reader))
}

pub fn constant_of<T, F: Fn(&mut Reader<T>) + Copy>(_: F) -> Deferred {
    constant::<T, F>(slot())
}

/// A call such as `T::default()`, whose value is compiled in although any code may compute it.
pub fn constant_call<T, F: Fn(&mut Reader<T>) + Copy>(_: Slot<(F, T)>) -> Deferred {
    || {
        let evaluate = || Reader::evaluate(&conjure::<F>());
        Expression::of::<T>(&evaluate).probe_call(typeid::of::<F>(), is_unchanged::<T, F>)
    }
}

/// What each such call gave when it was sampled, unless that varied, by the type of its closure.
static STEADY_VALUES: LazyLock<Mutex<HashMap<TypeId, Option<Constant>>>> =
    LazyLock::new(Mutex::default);

fn is_unchanged<T, F: Fn(&mut Reader<T>) + Copy>() -> bool {
    let now = Reader::evaluate(&conjure::<F>()).value;
    STEADY_VALUES.lock().get(&typeid::of::<F>()) == Some(&now)
}

/// Whether the `clone` of a `Copy` type copies, as `Copy` requires, a value of zeros and one whose
/// numbers all differ.
pub(super) fn clone_copies<T: Offload + Copy>() -> bool {
    let shape = shape_of::<T>();
    let mut images = [vec![0; shape.ty.size], vec![0; shape.ty.size]];
    if !T::__PLAIN {
        return true;
    }
    number_apart(shape.ty, &mut images[1], &mut 0);
    images.iter().all(|image| {
        let mut value = std::mem::MaybeUninit::<T>::uninit();
        // SAFETY: the image holds valid numbers and first variants, and a plain type has no other
        // parts, so decoding writes a whole `T`.
        let value = unsafe {
            marshal::decode(shape, image.as_ptr(), value.as_mut_ptr().cast());
            value.assume_init()
        };
        #[allow(clippy::clone_on_copy)]
        let clone = value.clone();
        constant_in(&clone) == constant_in(&value)
    })
}

fn number_apart(ty: Ty, image: &mut [u8], last: &mut u8) {
    match ty.kind() {
        Kind::Scalar(scalar) => {
            *last = *last % 100 + 1;
            let bits = match scalar {
                Scalar::Bool => 1,
                Scalar::F32 => f32::from(*last).to_bits().into(),
                Scalar::F64 => f64::from(*last).to_bits(),
                _ => u64::from(*last),
            };
            image[..ty.size].copy_from_slice(&bits.to_le_bytes()[..ty.size]);
        }
        Kind::Array(element, len) => {
            (0..*len).for_each(|i| number_apart(*element, &mut image[i * element.size..], last));
        }
        Kind::Record(record) => {
            for field in &record.fields[usize::from(record.is_enum())..] {
                number_apart(field.ty, &mut image[field.offset..], last);
            }
        }
        _ => {}
    }
}
