//! The fixed-size arrays of plain data that lie inline in a value, or in one that it points to. An
//! `Atomic` counts as an array of one cell.
//!
//! A device can keep such an array *apart*: its copy of the struct then has a pointer in that place,
//! as if the array were boxed.

use super::marshal::field_of;
use super::shape::{Extent, Form, PointerKind, Shape};
use crate::ir::{LangItem, Origin, Step, Ty};

/// The position of one in a type.
#[derive(Clone)]
pub struct InlineArray {
    /// No element is on the way, and the last step is no pointer.
    pub steps: Vec<Step>,
    pub shape: &'static Shape,
    /// A `&` or an `Arc` is on the way.
    pub is_shared: bool,
    /// Only some values of the type have it.
    pub is_in_enum: bool,
}

impl InlineArray {
    pub fn all_in(shape: &'static Shape) -> Vec<InlineArray> {
        let whole = InlineArray { steps: Vec::new(), shape, is_shared: false, is_in_enum: false };
        let (mut pending, mut arrays) = (vec![whole], Vec::new());
        while let Some(part) = pending.pop() {
            let ty = part.shape.ty;
            let inner = |step, shape| InlineArray {
                steps: [&part.steps[..], &[step]].concat(),
                shape,
                ..part
            };
            let is_open = ty.record().is_some_and(|record| record.origin != Origin::Library)
                || matches!(ty.item(), Some(LangItem::Option | LangItem::Result));
            match &part.shape.form {
                _ if part.shape.fixed_cells().is_some() => arrays.push(part),
                Form::Fields(fields) if is_open => pending.extend(
                    (0..).zip(fields).map(|(number, field)| inner(Step::Field(number), field.1)),
                ),
                Form::Enum { fields, .. } if is_open => {
                    pending.extend((1..).zip(fields).map(|(number, field)| InlineArray {
                        is_in_enum: true,
                        ..inner(Step::Field(number), field)
                    }))
                }
                Form::Pointer { target, kind, .. }
                    if target.ty.element().is_none() && target.fixed_cells().is_none() =>
                {
                    let is_shared = part.is_shared || kind.is_read_only();
                    pending.push(InlineArray { is_shared, ..inner(Step::Deref, target) })
                }
                _ => {}
            }
        }
        arrays
    }
}

/// The part of a value that some fields and pointers lead to, unless an enum has another variant.
///
/// # Safety
/// `host` is a value of this shape.
#[inline]
pub unsafe fn part_of(
    shape: &'static Shape,
    host: *mut u8,
    steps: &[Step],
) -> Option<(&'static Shape, *mut u8)> {
    // SAFETY: each step leads from a value to a part of it, or to what it points to.
    steps.iter().try_fold((shape, host), |(shape, host), step| unsafe {
        match (step, &shape.form) {
            (&Step::Field(field), _) => field_of(shape, host, field),
            (Step::Deref, Form::Pointer { target, open, .. }) => Some((*target, open(host).data)),
            _ => unreachable!("an element needs an index"),
        }
    })
}

impl Shape {
    /// The shape and the number of the cells, if this is such an array.
    #[inline]
    pub fn fixed_cells(&'static self) -> Option<(&'static Shape, usize)> {
        let cells = match self.form {
            Form::Array(cell, len) => (cell, len),
            _ if self.is_interior && self.ty.is(LangItem::Atomic) => (self, 1),
            _ => return None,
        };
        (!self.ty.has_pointers && self.ty.size > 0).then_some(cells)
    }

    /// The same host values, as a type that has an owning pointer in place of some inline arrays.
    pub fn seen_as(&'static self, ty: Ty) -> &'static Shape {
        if ty == self.ty {
            return self;
        }
        let field = |number, shape: &'static Shape| shape.seen_as(Step::Field(number).apply(ty));
        let form = match self.form {
            _ if self.fixed_cells().is_some() => Form::Pointer {
                target: self,
                kind: PointerKind::Owned,
                open: |host| Extent::on_host(host.cast_mut(), 1),
            },
            Form::Fields(ref fields) => Form::Fields(
                (0..)
                    .zip(fields)
                    .map(|(number, &(at, shape))| (at, field(number, shape)))
                    .collect(),
            ),
            Form::Enum { ref fields, inspect, build } => {
                let fields = (1..).zip(fields).map(|(number, shape)| field(number, shape));
                Form::Enum { fields: fields.collect(), inspect, build }
            }
            Form::Pointer { target, kind, open } => {
                Form::Pointer { target: target.seen_as(Step::Deref.apply(ty)), kind, open }
            }
            _ => unreachable!("nothing else holds an inline array"),
        };
        Box::leak(Box::new(Shape { ty, form, mirrored: false, ..*self }))
    }
}
