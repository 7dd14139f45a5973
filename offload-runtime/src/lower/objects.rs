//! A method of a trait object: a branch for each type that the launch has found behind its `dyn`.

use super::recursion::Types;
use super::standard::find_within;
use super::tree::{Callee, Implementor, Probe};
use super::value::Value;
use super::{Flow, Lowerer};
use crate::analysis::is_shared_write;
use crate::ir::*;

/// The class of the callee of such a method.
pub const CLASS: &str = "dyn";

/// The code of one type's method.
struct Branch {
    number: usize,
    ty: Ty,
    method: Callee,
}

impl Lowerer {
    /// The first argument leads to the object.
    pub(super) fn call_object(&mut self, name: &'static str, mut arguments: Vec<Value>) -> Flow {
        let object = self.peel(arguments[0].clone())?;
        let cell = object.ty().element().and_then(Ty::record).expect("an object");
        let Origin::User { id, .. } = cell.origin else { unreachable!("an object's origin") };
        let implementors = self.implementors.iter().filter(|one| one.object == id);
        let branches = implementors.map(|one| self.branch_of(one, cell.name, name));
        let branches = branches.collect::<Flow<Vec<_>>>()?;
        // The launch has no such object, so no iteration gets here.
        let Some(first) = branches.first().map(|branch| branch.method) else {
            return self.unreachable();
        };
        arguments[0] = self.borrow(object, false)?;
        let types = |this: &Self| {
            let (mut parameters, result): Types = this.types_of(first)?;
            parameters[0] = None;
            Ok((parameters, result))
        };
        self.enter((id, name), types, arguments, |this, arguments| {
            this.choose_branch(&branches, arguments)
        })
    }

    fn branch_of(&self, implementor: &Implementor, object: &str, name: &str) -> Flow<Branch> {
        let &Implementor { number, name: behind, described, .. } = implementor;
        let Some((ty, methods)) = described else {
            return self.refuse(format!(
                "a `{object}` here is a `{behind}`, whose impl is for the host alone; mark the impl \
                 `#[offload]`, and derive `Offload` for the type"
            ));
        };
        let is_refused = |part: Ty| is_shared_write(part) || super::parallel::is_private(part);
        if let Some(part) = find_within(ty, &is_refused) {
            return self.refuse(format!(
                "a `{object}` here is a `{ty}`, which holds a `{part}`, and a loop can only read a \
                 trait object; keep the `{part}` outside it, and pass it to the method"
            ));
        }
        match methods().into_iter().find(|method| method.0 == name).map(|(_, probe)| probe()) {
            Some(Probe::Callee(method)) => Ok(Branch { number, ty, method }),
            Some(Probe::Refused(why)) => self.refuse(format!("for a `{ty}`, {why}")),
            _ => self.refuse(format!(
                "`{name}` takes `&mut self`, and a loop can only read a `{object}`; use an enum for \
                 what the loop changes"
            )),
        }
    }

    fn choose_branch(&mut self, branches: &[Branch], mut arguments: Vec<Value>) -> Flow {
        let object = self.deref(arguments[0].clone())?;
        let object = self.spill(object)?;
        self.touch(&object, Use::Read);
        let found = self.len(&object);
        self.join(None, |this, done| {
            for &Branch { number, ty, method } in branches {
                this.attempt(|this, other| {
                    let is_this = this.binary(BinaryOp::Eq, found, Operand::index(number));
                    this.require(is_this, other)?;
                    let values = this.recast(object.place.clone(), ty, Operand::index(1));
                    arguments[0] = this.borrow(values.index(Operand::index(0)).into(), false)?;
                    let result = this.call_with(method, arguments.clone())?;
                    this.exit(done, result)
                })?;
            }
            this.unreachable()
        })
    }

    pub(super) fn refuse_new_object<T>(&self, from: Ty, object: Ty) -> Flow<T> {
        let name = object.to_string();
        let name = name.trim_start_matches("dyn ");
        self.refuse(format!(
            "offloaded code cannot turn a `&{from}` into a `&{object}`. Do that before the loop, as in \
             `let shape: &{object} = &shape;`, or take a `&impl {name}`"
        ))
    }
}
