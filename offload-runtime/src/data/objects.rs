//! Trait objects. Each pair of a marked trait and a type that is met behind its `dyn` gets a number.
//!
//! On a device `dyn Trait` is a slice of cells that have no bytes. So a pointer to one has two words, as
//! on the host: the address of the value, and the number where a length would be.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use parking_lot::RwLock;

use super::marshal::each_field;
use super::plan::Run;
use super::shape::{Form, Offload, Shape, shape_of};
use crate::ir::{LangItem, Origin, Record};
use crate::lower::standard::{Impl, declare};
use crate::lower::tree::{Implementor, Methods};

/// How deep trait objects may lie within trait objects.
pub const MAX_NESTING: usize = 100;

/// The type behind a `dyn`, as its impl of the trait tells it.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Concrete {
    id: TypeId,
    name: &'static str,
    described: Option<Described>,
}

type Described = (fn() -> &'static Shape, Methods);

#[allow(missing_docs, reason = "only the macro's output names these")]
impl Concrete {
    pub fn of<T: Offload>(_: &T, methods: Methods) -> Concrete {
        Concrete { described: Some((shape_of::<T>, methods)), ..Concrete::on_host::<T>() }
    }

    pub fn on_host<T: ?Sized>() -> Concrete {
        Concrete { id: typeid::of::<T>(), name: type_name::<T>(), described: None }
    }

    /// Its number as an implementor of the trait whose object is `Object`.
    pub fn number<Object: ?Sized>(self) -> usize {
        let key = (typeid::of::<Object>(), self.id);
        if let Some(&number) = MET.read().numbers.get(&key) {
            return number;
        }
        let Met { numbers, types } = &mut *MET.write();
        *numbers.entry(key).or_insert_with(|| {
            types.push((key.0, self));
            types.len() - 1
        })
    }
}

#[derive(Default)]
struct Met {
    numbers: HashMap<(TypeId, TypeId), usize>,
    types: Vec<(TypeId, Concrete)>,
}

static MET: LazyLock<RwLock<Met>> = LazyLock::new(RwLock::default);

/// The shape of the type with this number, unless only the host can use it.
pub fn shape_by_number(number: usize) -> Option<&'static Shape> {
    let (_, concrete) = MET.read().types[number];
    concrete.described.map(|(shape, _)| shape())
}

/// The values behind some pointers to objects, each once, by the number and the shape of their type.
/// Those that only the host can use are left out.
pub fn by_type(objects: &[Run]) -> impl Iterator<Item = (usize, &'static Shape, Vec<Run>)> + use<> {
    let mut by_type = BTreeMap::<usize, BTreeSet<*const u8>>::new();
    for Run { extent, .. } in objects {
        by_type.entry(extent.len).or_default().insert(extent.data);
    }
    by_type.into_iter().filter_map(|(number, values)| {
        Some((number, shape_by_number(number)?, values.into_iter().map(Run::single).collect()))
    })
}

pub fn implementor(number: usize) -> Implementor {
    let (object, Concrete { name, described, .. }) = MET.read().types[number];
    let described = described.map(|(shape, methods)| (shape().ty, methods));
    Implementor { object, number, name, described }
}

impl Shape {
    /// That of `dyn Trait`, with or without `Send` and `Sync`.
    pub fn of_object<Object: ?Sized>(name: &'static str) -> Shape {
        declare::<Object>([Impl::Unknown; 6], false);
        let origin = Origin::User { id: typeid::of::<Object>(), needs_drop: false };
        let record = Record { item: Some(LangItem::Object), ..Record::new(name, origin, vec![]) };
        let cell = Shape::converted::<()>(record.into_ty(), Form::Fields(Vec::new()));
        let cell = &*Box::leak(Box::new(cell));
        Shape { has_objects: true, ..Shape::converted::<()>(cell.ty.slice(), Form::Slice(cell)) }
    }
}

/// Finds the types behind all the trait objects in some values.
#[derive(Default)]
pub struct Survey {
    pub numbers: BTreeSet<usize>,
    /// The greatest depth at which each object that holds others has been met.
    depths: HashMap<(*mut u8, usize), usize>,
}

impl Survey {
    /// # Safety
    /// `host` is a live value of this shape.
    pub unsafe fn add(&mut self, shape: &Shape, host: *const u8) -> Result<(), String> {
        // SAFETY: the caller passes a value of this shape.
        unsafe { self.visit(shape, host, 0) }.then_some(()).ok_or_else(|| {
            format!(
                "its trait objects lie more than {MAX_NESTING} deep within each other; keep them in \
                 one Vec, and link them by index"
            )
        })
    }

    /// Whether they are within the limit.
    unsafe fn visit(&mut self, shape: &Shape, host: *const u8, depth: usize) -> bool {
        let cells = |this: &mut Self, cell: &Shape, first: *const u8, len: usize| {
            // SAFETY: each caller passes `len` consecutive values of the cell's shape.
            (0..len).all(|at| unsafe { this.visit(cell, first.add(at * cell.host_size), depth) })
        };
        match shape.form {
            _ if !shape.has_objects => true,
            Form::Array(cell, len) => cells(self, cell, host, len),
            Form::Pointer { target, open, .. } => {
                // SAFETY: `open` is this pointer's own function.
                let extent = unsafe { open(host) };
                if !target.ty.is_object() {
                    return cells(self, target.cell(), extent.data, extent.len);
                }
                self.numbers.insert(extent.len);
                let Some(concrete) = shape_by_number(extent.len).filter(|shape| shape.has_objects)
                else {
                    return true;
                };
                let deepest = self.depths.entry((extent.data, extent.len)).or_default();
                if *deepest > depth {
                    return true;
                }
                *deepest = depth + 1;
                // SAFETY: the number came from the object's own table, so it is that of its type.
                depth + 1 < MAX_NESTING && unsafe { self.visit(concrete, extent.data, depth + 1) }
            }
            _ => {
                let mut fits = true;
                // SAFETY: `each_field` gives each field of the live value with its own shape.
                unsafe {
                    each_field(shape, host, |_, field, host| {
                        fits = fits && self.visit(field, host, depth);
                    })
                };
                fits
            }
        }
    }
}
