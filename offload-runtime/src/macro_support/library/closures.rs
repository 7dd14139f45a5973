//! Closures that host code has marked, as a loop in another function captures them.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::RwLock;

use crate::__rt::{FieldInfo, Impl, Known, Shape, Slot, body, declare};
use crate::Offload;
use crate::data::shape::shape_of;
use crate::launch::Body;
use crate::lower::standard::declare_callable;
use crate::lower::tree::{Callee, Source};

/// A closure, a function or a reference to one. Its shape is that of the closure's captures.
#[repr(transparent)]
pub struct Code<F>(pub F);

impl<F> Code<F> {
    #[inline(always)]
    pub fn get(&self) -> &F {
        &self.0
    }
}

#[derive(Clone, Copy)]
struct Offer {
    captures: fn() -> &'static Shape,
    code: Body,
}

/// By the type of the closure, or of a reference to it.
static OFFERS: LazyLock<RwLock<HashMap<TypeId, Offer>>> = LazyLock::new(RwLock::default);

/// Makes the closure type `F` known, before any value of it exists.
///
/// # Safety
/// A `Captures` is all that `F` holds, and `source` has the code of `F`.
pub unsafe fn offer_closure<F, Captures: Offload>(
    _: Slot<F>,
    _: &Captures,
    source: impl Fn() -> Source + Copy,
) {
    // With one size, the captures can only lie at the start.
    assert_eq!(
        size_of::<F>(),
        size_of::<Captures>(),
        "a marked closure names a variable that a macro declared"
    );
    if !OFFERS.read().contains_key(&typeid::of::<F>()) {
        let offer = |captures| Offer { captures, code: body(source) };
        OFFERS.write().extend([
            (typeid::of::<F>(), offer(shape_of::<Captures> as fn() -> _)),
            (typeid::of::<&F>(), offer(shape_of::<&Captures>)),
            (typeid::of::<&&F>(), offer(shape_of::<&&Captures>)),
            (typeid::of::<&&&F>(), offer(shape_of::<&&&Captures>)),
        ]);
    }
}

impl<F> Known for Code<F> {
    type AsKnown = Self;
}

// SAFETY: an offer's shape is that of all of `F`, as `offer_closure` requires. Without one nothing
// of `F` is described, and lowering refuses to call it.
unsafe impl<F> Offload for Code<F> {
    const __PLAIN: bool = false;
    const __INTERIOR: bool = true;
    const __FAR: bool = true;

    fn __describe() -> Shape {
        let offer = OFFERS.read().get(&typeid::of::<F>()).copied();
        let code =
            offer.map(|Offer { code, .. }| Callee::User { id: code.id, source: code.source });
        declare::<Self>([Impl::Unknown; 6], false);
        declare_callable::<Self>(code.ok_or(type_name::<F>()));
        let captures = offer.map(|offer| FieldInfo {
            name: "captures",
            offset: 0,
            shape: (offer.captures)(),
            read_only: true,
        });
        Shape::of_struct::<Self>("closure", captures.into_iter().collect(), &["code"])
    }
}

offload_macros::device_library! {
    impl<F> Codes for Code<F> as Code {
        fn get(code: &Code<F>) -> &F { code }
    }
}
