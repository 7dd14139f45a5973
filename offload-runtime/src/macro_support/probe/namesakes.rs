//! Refuses another crate's namesake of `Iterator::any` and the like, which [`inlined`] would pass over.
//!
//! [`inlined`]: crate::macro_support::inlined

use std::marker::PhantomData;
use std::ops::Deref;

use super::agreement::{Found, OfMarkedTrait, UsersType, cascade};
use super::{Call, Slot, dead};

cascade!(OnUsersType OnIterator OnOther);

pub fn search_on<T: ?Sized, R, F, E, At>(
    _: Slot<T>,
    _: Slot<Call<R, F, E, At>>,
) -> OnUsersType<T, At> {
    dead()
}

pub struct Namesake;

impl<T: UsersType + ?Sized, At> OnUsersType<T, At> {
    pub fn meaning(&self) {}
}

impl<T: Iterator + ?Sized, Owner: ?Sized, This, N, const IS_DEPRECATED: bool>
    OnIterator<T, Found<OfMarkedTrait<IS_DEPRECATED>, Owner, This, N>>
{
    pub fn meaning(&self) -> Namesake {
        Namesake
    }
}

impl<T: ?Sized, At> OnOther<T, At> {
    pub fn meaning(&self) {}
}

#[diagnostic::on_unimplemented(
    message = "another crate's trait hides the method of `Iterator` that has this name",
    note = "name the trait in the call, as in `Trait::any(items, test)`"
)]
pub trait IsNoNamesake {}

#[diagnostic::do_not_recommend]
impl IsNoNamesake for () {}

pub fn is_no_namesake(_: impl IsNoNamesake) {}
