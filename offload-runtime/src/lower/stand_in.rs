//! A stand-in: a function whose body a device runs, while the CPU runs other code.
//!
//! The proof is of the CPU too, so nothing that it concludes may rest on that body. The other code is
//! safe Rust, and so can do no more than its signature allows, which is what the proof is told.

use super::value::Value;
use super::{Flow, Lowerer};
use crate::ir::*;

fn is_plain(ty: Ty) -> bool {
    !ty.contains(&|part| {
        part.is_tied_to_host() || part.is_closure() || part.is(LangItem::Atomic) || part.is_object()
    })
}

impl Lowerer {
    /// `inline` lowers the body on some arguments.
    pub(super) fn stand_in(
        &mut self,
        name: &str,
        (parameters, result): super::recursion::Types,
        arguments: Vec<Value>,
        inline: impl FnOnce(&mut Self, Vec<Value>) -> Flow,
    ) -> Flow {
        let result = result.unwrap_or(Ty::unit());
        let pointed_to = |ty: Ty| if let Kind::Ref(target) = ty.kind { target } else { ty };
        let types = parameters.iter().zip(&arguments).map(|(ty, value)| ty.unwrap_or(value.ty()));
        let types = Vec::from_iter(types);
        if let Some(ty) =
            types.iter().map(|&ty| pointed_to(ty)).chain([result]).find(|&ty| !is_plain(ty))
        {
            return self.refuse(format!(
                "the stand-in `{name}` takes or returns a `{ty}`. It can take plain data, and \
                 references and slices of it, and return plain data"
            ));
        }
        self.kernel.calls_unseen_code = true;
        let mut handed_over = Vec::new();
        for (argument, ty) in arguments.into_iter().zip(types) {
            // Storing a reference counts as using all that it leads to.
            let argument = self.coerce(argument, ty)?;
            handed_over.push(self.store_new(argument, "", LocalKind::Temporary)?.into());
        }
        // No analysis follows an escaped local, or learns anything from a branch that may be skipped.
        let returned = self.local(result, "", LocalKind::Escaped);
        Build::assign(self, returned.clone(), Rvalue::Zeroed);
        let one = Operand::int(Scalar::U32, 1);
        let hidden = self.compute(Scalar::U32, Rvalue::Hide(Hiding::Pinned, one));
        let runs = self.binary(BinaryOp::Eq, hidden, one);
        let were_plain = std::mem::replace(&mut self.teams.are_plain, true);
        let ran = self.attempt(|this, skipped| {
            this.require(runs, skipped)?;
            let value = inline(this, handed_over)?;
            if value.ty() != result && result == Ty::unit() {
                return this
                    .refuse(format!("the stand-in `{name}` must name the type that it returns"));
            }
            this.initialise(returned.clone(), value).map(|()| Value::UNIT)
        });
        self.teams.are_plain = were_plain;
        ran.and_then(|()| self.read(returned.into()))
    }
}
