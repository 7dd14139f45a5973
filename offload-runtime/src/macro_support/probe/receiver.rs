//! Refuses a `&mut self` method on what a loop may not change. The borrow checker would refuse it
//! too, but in terms of the native body's handles, and without a remedy.

use super::Call;

pub enum Mutates {}

#[diagnostic::on_unimplemented(
    message = "every iteration would borrow all of this variable mutably",
    label = "this method takes `&mut self`",
    note = "index a buffer in the body, as in `a[i] = ..`, `a[i].step()` or `a[lo..hi].fill(..)`",
    note = "list scratch in `private(..)` and a result in `reduction(..)`; or write through `&self` to an `Atomic`, a `Tally` or an `Append`"
)]
pub trait SparesWhole {}

#[diagnostic::on_unimplemented(
    message = "this loop only reads the buffer that holds this cell",
    label = "this method takes `&mut self`",
    note = "to write the buffer, list it in `map(tofrom: ..)`"
)]
pub trait SparesCell {}

#[diagnostic::do_not_recommend]
impl SparesWhole for () {}

#[diagnostic::do_not_recommend]
impl SparesCell for () {}

pub fn on_whole<R, F, E: SparesWhole>(call: Call<R, F, E>) -> Call<R, F, E> {
    call
}

pub fn on_cell<R, F, E: SparesCell>(call: Call<R, F, E>) -> Call<R, F, E> {
    call
}
