//! A method of a trait object: a branch for each type that the launch has found behind its `dyn`.

use std::any::TypeId;

use super::recursion::{Active, Types};
use super::standard::find_within;
use super::tree::{Callee, Implementor, Probe};
use super::value::Value;
use super::{Flow, Lowerer};
use crate::analysis::is_shared_write;
use crate::ir::*;

/// The class of the callee of such a method, if it takes `&self` and if it takes `&mut self`.
pub const READS: &str = "dyn";
pub const CHANGES: &str = "dyn mut";

/// The code of one type's method.
struct Branch {
    number: usize,
    ty: Ty,
    method: Callee,
}

/// Which `dyn Trait` this is, if it is one.
fn trait_of(ty: Ty) -> Option<TypeId> {
    match ty.element().filter(|_| ty.is_object())?.record()?.origin {
        Origin::User { id, .. } => Some(id),
        _ => None,
    }
}

impl Lowerer {
    /// The first argument leads to the object.
    pub(super) fn call_object(
        &mut self,
        name: &'static str,
        mutates: bool,
        mut arguments: Vec<Value>,
    ) -> Flow {
        let object = self.peel(arguments[0].clone())?;
        let cell = object.ty().element().and_then(Ty::record).expect("an object");
        let id = trait_of(object.ty()).expect("an object");
        let implementors = self.implementors.iter().filter(|one| one.object == id);
        let branches = implementors.map(|one| self.branch_of(one, cell.name, name));
        let branches = branches.collect::<Flow<Vec<_>>>()?;
        // The launch has no such object, so no iteration gets here.
        let Some(first) = branches.first().map(|branch| branch.method) else {
            return self.unreachable();
        };
        arguments[0] = self.borrow(object, mutates)?;
        let types = |this: &Self| {
            let (mut parameters, result): Types = this.types_of(first)?;
            parameters[0] = None;
            Ok((parameters, result))
        };
        // Then the next such call is on an object within this one, and a launch limits their nesting.
        let limits_depth = !self.may_lead_to(id, arguments[1..].iter().map(Value::ty).collect());
        self.enter(Active { key: (id, name), limits_depth }, types, arguments, |this, arguments| {
            this.choose_branch(&branches, mutates, arguments)
        })
    }

    /// Whether values of these types can lead to one of this launch's objects of a trait.
    fn may_lead_to(&self, object: TypeId, mut types: Vec<Ty>) -> bool {
        let mut unreached = Vec::from_iter(self.implementors.iter());
        while let Some(ty) = types.pop() {
            let holds = |id| find_within(ty, &|part| trait_of(part) == Some(id)).is_some();
            if holds(object) {
                return true;
            }
            let reached = unreached.extract_if(.., |one| holds(one.object));
            types.extend(reached.filter_map(|one| Some(one.described?.0)));
        }
        false
    }

    fn branch_of(&self, implementor: &Implementor, object: &str, name: &str) -> Flow<Branch> {
        let &Implementor { number, name: behind, described, .. } = implementor;
        let Some((ty, methods)) = described else {
            return self.refuse(format!(
                "a `{object}` here is a `{behind}`, whose impl is for the host alone; mark the impl \
                 `#[offload]`, and derive `Offload` for the type"
            ));
        };
        let is_refused = |part: Ty| is_shared_write(part) || super::foreign::is_device_only(part);
        if let Some(part) = find_within(ty, &is_refused) {
            return self.refuse(format!(
                "a `{object}` here is a `{ty}`, which holds a `{part}`, which a trait object \
                 cannot have in a loop; keep the `{part}` outside it, and pass it to the method"
            ));
        }
        match methods().into_iter().find(|method| method.0 == name).map(|(_, probe)| probe()) {
            Some(Probe::Callee(method)) => Ok(Branch { number, ty, method }),
            Some(Probe::Refused(why)) => self.refuse(format!("for a `{ty}`, {why}")),
            _ => unreachable!("the trait lists each method of its objects"),
        }
    }

    fn choose_branch(
        &mut self,
        branches: &[Branch],
        mutates: bool,
        mut arguments: Vec<Value>,
    ) -> Flow {
        let object = self.deref(arguments[0].clone())?;
        let object = self.spill(object)?;
        // Storing a reference counts as using all that it leads to.
        self.store_new(Value::Ref(object.clone(), mutates), "", LocalKind::Temporary)?;
        let found = self.len(&object);
        self.join(None, |this, done| {
            for &Branch { number, ty, method } in branches {
                this.attempt(|this, other| {
                    let is_this = this.binary(BinaryOp::Eq, found, Operand::index(number));
                    this.require(is_this, other)?;
                    let values = this.recast(object.place.clone(), ty, Operand::index(1));
                    arguments[0] = this.borrow(values.index(Operand::index(0)).into(), mutates)?;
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
