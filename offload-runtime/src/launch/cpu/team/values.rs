//! What a team loop's body takes as parameters, where a closure would borrow it.
//!
//! Whatever may reach another thread, the optimiser loads again after every store, even in a loop that
//! stays on its core. So other threads only ever see copies of these values and of the headers that
//! they point to. Each task copies them once more, into a frame that is its own.

use std::marker::PhantomData;

use crate::data::local::{Room, Settled, Space, copy_target, repoint};
use crate::data::shape::Offload;

/// What the body only reads, as nested pairs.
pub trait Values: Copy {
    /// They may lead to a far array; see `data/far.rs`.
    const IS_FAR: bool = false;

    /// Calls `then` with the same values, which now point to copies in this frame.
    ///
    /// # Safety
    /// It is called within a launch, for which `settled` holds. `then` keeps none of the values.
    #[inline(always)]
    unsafe fn copied<R>(self, _settled: Settled, then: impl FnOnce(Self) -> R) -> R {
        then(self)
    }
}

/// A tuple of variables, which are copies already.
#[derive(Clone, Copy)]
pub struct Variables<T>(pub T);

impl<T: Copy> Values for Variables<T> {}

impl Values for () {}

impl<A: Values, B: Values> Values for (A, B) {
    const IS_FAR: bool = A::IS_FAR || B::IS_FAR;

    #[cfg(not(debug_assertions))]
    #[inline(always)]
    unsafe fn copied<R>(self, settled: Settled, then: impl FnOnce(Self) -> R) -> R {
        // SAFETY: the caller's promise is about both.
        unsafe {
            self.0.copied(
                settled,
                #[inline(always)]
                |first| {
                    self.1.copied(
                        settled,
                        #[inline(always)]
                        |rest| then((first, rest)),
                    )
                },
            )
        }
    }
}

/// A borrow of a variable, or of a field of one. `How` says what is known of it.
pub struct Held<'a, T: ?Sized, How>(pub &'a T, pub PhantomData<How>);

impl<T: ?Sized, How> Clone for Held<'_, T, How> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized, How> Copy for Held<'_, T, How> {}

pub struct Described;

/// A value that is not `Offload`, such as a closure.
pub struct Opaque<const IS_VARIABLE: bool>;

/// Method lookup tries its own `held`, then that of [`HoldOpaque`].
pub struct Holder<'a, T: ?Sized, const IS_VARIABLE: bool>(pub &'a T);

impl<'a, T: Offload + ?Sized, const IS_VARIABLE: bool> Holder<'a, T, IS_VARIABLE> {
    #[inline(always)]
    pub fn held(self) -> Held<'a, T, Described> {
        Held(self.0, PhantomData)
    }
}

pub trait HoldOpaque {
    type Held;

    fn held(self) -> Self::Held;
}

impl<'a, T: ?Sized, const IS_VARIABLE: bool> HoldOpaque for Holder<'a, T, IS_VARIABLE> {
    type Held = Held<'a, T, Opaque<IS_VARIABLE>>;

    #[inline(always)]
    fn held(self) -> Self::Held {
        Held(self.0, PhantomData)
    }
}

impl<T: Offload + ?Sized> Values for Held<'_, T, Described> {
    const IS_FAR: bool = T::__FAR;

    #[inline(always)]
    unsafe fn copied<R>(self, settled: Settled, then: impl FnOnce(Self) -> R) -> R {
        let spaces = (&mut Space::uninit(), &mut Space::uninit(), &mut Space::uninit());
        let further = (&mut Room::new(spaces.1), &mut Room::new(spaces.2));
        let mut pointer = std::ptr::from_ref(self.0);
        // SAFETY: the target is borrowed shared, and the spaces outlive `then`.
        unsafe {
            repoint(&mut pointer, &mut Room::new(spaces.0), further, settled);
            then(Held(&*pointer, PhantomData))
        }
    }
}

impl<T: ?Sized, const IS_VARIABLE: bool> Values for Held<'_, T, Opaque<IS_VARIABLE>> {
    const IS_FAR: bool = true;

    #[inline(always)]
    unsafe fn copied<R>(self, settled: Settled, then: impl FnOnce(Self) -> R) -> R {
        let (mut pointer, space) = (std::ptr::from_ref(self.0), &mut Space::uninit());
        if IS_VARIABLE && settled != Settled::Nothing {
            // SAFETY: where anything is settled lowering has seen this loop, and it refuses one that
            // changes a variable through a `&`. The space outlives `then`.
            unsafe { copy_target(&mut pointer, &mut Room::new(space)) };
        }
        // SAFETY: it points to the borrowed value, or to its copy.
        then(Held(unsafe { &*pointer }, PhantomData))
    }
}
