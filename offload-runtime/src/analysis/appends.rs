//! The pushes to an `Append` that is a capture, or a field of one.

use crate::ir::*;

/// The fields of an `Append` on a device.
pub const CELLS: usize = 0;
pub const PUSHES: usize = 1;

pub fn item(list: &Place) -> Ty {
    Step::Element.apply(list.field(CELLS).deref().ty)
}

/// The list in which a statement claims a slot.
pub fn pushed_to(kernel: &Kernel, stmt: &Stmt) -> Option<Place> {
    let Stmt::Assign(_, Rvalue::Atomic(AtomicOp::Update(..), cell)) = stmt else { return None };
    let (Root::Capture(_), [path @ .., Proj::Field(PUSHES), Proj::Deref]) =
        (cell.root, &cell.path[..])
    else {
        return None;
    };
    let list = Place { root: cell.root, path: path.into(), ty: kernel.ty_along(cell.root, path) };
    (list.ty.is(LangItem::Append) && list.operands().next().is_none()).then_some(list)
}

/// Each such list, and how many statements push to it.
pub fn pushed(kernel: &Kernel) -> Vec<(Place, usize)> {
    let mut lists: Vec<(Place, usize)> = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        let Some(list) = pushed_to(kernel, stmt) else { return };
        match lists.iter_mut().find(|known| known.0 == list) {
            Some(known) => known.1 += 1,
            None => lists.push((list, 1)),
        }
    });
    lists
}
