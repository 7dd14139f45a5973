//! What the device library cannot say in Rust: `intrinsic::name(..)`.

use super::value::{Lvalue, Value};
use super::{Flow, Lowerer};
use crate::ir::BinaryOp::*;
use crate::ir::*;

fn operator(name: &str) -> Option<BinaryOp> {
    let known = [
        ("add", Add),
        ("sub", Sub),
        ("mul", Mul),
        ("div", Div),
        ("rem", Rem),
        ("and", BitAnd),
        ("or", BitOr),
        ("xor", BitXor),
        ("shl", Shl),
        ("shr", Shr),
        ("min", Min),
        ("max", Max),
    ];
    known.iter().find(|(known, _)| *known == name).map(|&(_, op)| op)
}

fn integer(bytes: usize, signed: bool) -> Scalar {
    use Scalar::*;
    let types = if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] };
    types[bytes.ilog2() as usize]
}

impl Lowerer {
    pub(super) fn intrinsic(&mut self, name: &'static str, arguments: Vec<Value>) -> Flow {
        let argument = |index: usize| arguments[index].clone();
        match name {
            "into_iter" => self.iterator(argument(0)),
            "len" => {
                let sequence = self.target(argument(0))?;
                let len = self.len(&sequence);
                Ok(self.value(len))
            }
            // The shape of an `Array`, which like a length does not count as its data.
            "header" => {
                let Value::Ref(lvalue, _) = argument(0) else { unreachable!("a reference") };
                self.touch(&lvalue, Use::Length);
                let copy = self.local(lvalue.place.ty, "", LocalKind::Temporary);
                self.emit(Stmt::Assign(copy.clone(), Rvalue::Load(lvalue.place)));
                Ok(copy.into())
            }
            "element" | "subslice" => {
                let mutable = matches!(argument(0), Value::Ref(_, true));
                let sequence = self.target(argument(0))?;
                let start = self.operand(argument(1))?;
                let len = arguments.get(2).map(|len| self.operand(len.clone())).transpose()?;
                let part = self.select(sequence, start, len);
                self.borrow(Value::At(part), mutable)
            }
            "zeroed" => {
                let place = self.local(self.result_ty(), "", LocalKind::Temporary);
                self.emit(Stmt::Assign(place.clone(), Rvalue::Zeroed));
                Ok(place.into())
            }
            "convert" if argument(0).ty() == self.result_ty() => Ok(argument(0)),
            "convert" => self.intrinsic("cast_to_result", arguments),
            "downcast" => self.downcast(argument(0)),
            "refuse_type" => self.refuse_type(&arguments),
            "result_is_option" => Ok(Value::bool(self.result_ty().is(LangItem::Option))),
            "multiprocessor" => {
                let number = self.compute(Scalar::U32, Rvalue::Thread(ThreadId::Multiprocessor));
                Ok(self.value(number))
            }
            "fits_shape" => self.fits_shape(argument(0), argument(1)),
            "is_reference" => Ok(Value::bool(argument(0).ty().target().is_some())),
            "is_number" => Ok(Value::bool(argument(0).ty().scalar().is_some())),
            "unsupported" => match argument(0) {
                Value::Text(what) => self.refuse(format!("offloaded code cannot do {what}")),
                _ => unreachable!("a message"),
            },
            // A plain store to a cell that this thread alone has claimed.
            "publish" => {
                let cell = self.deref(argument(0))?;
                let cell = self.spill(cell)?;
                self.touch(&cell, Use::Shared);
                self.initialise(cell.place, argument(1)).map(|()| Value::UNIT)
            }
            "observe" => self
                .deref(argument(0))
                .and_then(|own| self.spill(own))
                .and_then(|own| self.observe(own)),
            "tuple_of" => {
                let array = self.spill(argument(0))?;
                let &Kind::Array(_, len) = array.place.ty.kind() else { unreachable!("an array") };
                let part = |at| Value::At(array.clone().project(Proj::Index(Operand::index(at))));
                Ok(Value::Tuple((0..len).map(part).collect()))
            }
            "without_effects" => self.without_effects(argument(0)),
            "omit" => self.mark_omitted(argument(0)),
            "from_fn" => self.array_from_fn(self.result_ty(), |this, index| {
                this.invoke(argument(0), vec![this.value(index)])
            }),
            _ => match name.split_once('_') {
                Some(("atomic", "load")) => self.atomic("load", Use::Read, &arguments),
                Some(("atomic", op)) => self.atomic(op, Use::Shared, &arguments),
                Some(("reduce", op)) => self.reduce(op, &arguments),
                _ => {
                    let operands = arguments.into_iter().map(|value| self.operand(value));
                    let operands = operands.collect::<Flow<Vec<_>>>()?;
                    let result = self.scalar_intrinsic(name, operands);
                    Ok(self.value(result))
                }
            },
        }
    }

    pub(super) fn result_ty(&self) -> Ty {
        self.frame.result.expect("the library function is marked `#[typed]`")
    }

    fn target(&mut self, pointer: Value) -> Flow<Lvalue> {
        let target = self.peel(pointer)?;
        self.spill(target)
    }

    fn scalar_intrinsic(&mut self, name: &'static str, operands: Vec<Operand>) -> Operand {
        let (first, ty) = (operands[0], self.kernel.scalar(operands[0]));
        let number = |value: i128| Operand::Const(ty, ty.encode(value));
        if let Some(op) = operator(name) {
            return self.binary(op, first, operands[1]);
        }
        if let Some(op) = name.strip_suffix("_fits").and_then(operator) {
            return self.compute(Scalar::Bool, Rvalue::Fits(op, first, operands[1]));
        }
        match name {
            "cast_like" => self.cast(first, self.kernel.scalar(operands[1])),
            "cast_to_result" => self.cast(first, self.result_ty().scalar().expect("a number")),
            "bits_to_result" => {
                let result = self.result_ty().scalar().expect("a number");
                let bits = self.cast(first, integer(result.size(), false));
                self.compute(result, Rvalue::Transmute(bits))
            }
            "unsigned" => self.cast(first, integer(ty.size(), false)),
            "signed" => self.cast(first, integer(ty.size(), true)),
            "least" => number(ty.limits().0),
            "greatest" => number(ty.limits().1),
            "bits" => Operand::Const(Scalar::U32, ty.bits().into()),
            "is_float" => Operand::Const(Scalar::Bool, ty.is_float().into()),
            "to_bits" => self.compute(integer(ty.size(), false), Rvalue::Transmute(first)),
            "from_bits" => {
                let float = if ty.size() == 4 { Scalar::F32 } else { Scalar::F64 };
                self.compute(float, Rvalue::Transmute(first))
            }
            _ => {
                let function =
                    Math::named(name).expect("the device library names a known function");
                self.compute(function.result(ty), Rvalue::Math(function, operands))
            }
        }
    }

    fn atomic(&mut self, op: &str, usage: Use, arguments: &[Value]) -> Flow {
        let cell = self.target(arguments[0].clone())?;
        let operands = arguments[1..].iter().map(|value| self.operand(value.clone()));
        let operands = operands.collect::<Flow<Vec<_>>>()?;
        let ty = cell.place.ty.scalar().expect("atomics are scalars");
        let operands: Vec<_> = operands.into_iter().map(|value| self.cast(value, ty)).collect();
        let op = match op {
            "load" => AtomicOp::Load,
            "store" => AtomicOp::Store(operands[0]),
            "swap" => AtomicOp::Swap(operands[0]),
            "compare_exchange" => AtomicOp::CompareExchange(operands[0], operands[1]),
            _ => AtomicOp::Update(operator(op).expect("an operator"), operands[0]),
        };
        self.touch(&cell, usage);
        let before = self.compute(ty, Rvalue::Atomic(op, cell.place));
        Ok(self.value(before))
    }

    /// Calls a closure, which stands for two calls of it.
    fn without_effects(&mut self, closure: Value) -> Flow {
        let (first_own, at) = (self.kernel.locals.len(), self.at);
        let (body, value) = self.nested(|this| this.invoke(closure, Vec::new()));
        let mut has_effects = false;
        walk(&body, &mut |stmt| {
            has_effects |= match stmt {
                Stmt::Assign(_, Rvalue::Atomic(..)) => true,
                Stmt::Assign(to, _) => to.local().is_none_or(|local| local.0 < first_own),
                Stmt::Touch(touch) => matches!(touch.usage, Use::Shared | Use::Lend),
                _ => false,
            }
        });
        body.into_iter().for_each(|stmt| self.emit(stmt));
        if has_effects {
            self.at = at;
            return self.refuse(
                "this `if` computes its value again for each new extreme, and doing so changes something. \
                 Compute it once, as in `let v = ..; if v > most { most = v }`",
            );
        }
        value
    }

    /// One update of a reduction: in the thread's own state, or in a shared array.
    fn reduce(&mut self, op: &str, arguments: &[Value]) -> Flow {
        let (cell, op) = (self.target(arguments[0].clone())?, operator(op).expect("an operator"));
        if cell.place.ty.scalar().is_some() {
            self.reduce_number(op, cell, arguments[1].clone())?;
        } else {
            let term = self.target(arguments[1].clone())?;
            let whole = self.read(Value::At(term))?;
            let term = self.spill(whole)?.place;
            self.each_scalar(cell.place.clone(), term, &|this, place, term| {
                this.reduce_number(op, Lvalue { place, ..cell.clone() }, term.into())
            })?;
        }
        Ok(Value::UNIT)
    }

    fn reduce_number(&mut self, op: BinaryOp, cell: Lvalue, term: Value) -> Flow<()> {
        let is_of_team = cell.place.local().is_some_and(|all| self.teams.reduced.contains(&all));
        if is_of_team || matches!(cell.place.root, Root::Capture(_)) {
            let value = self.operand(term)?;
            self.touch(&cell, Use::Reduce);
            self.compute(cell.place.ty, Rvalue::Atomic(AtomicOp::Update(op, value), cell.place));
            return Ok(());
        }
        let (before, value) = (self.operand(Value::At(cell.clone()))?, self.operand(term)?);
        // A scan's update is one statement, by which it is found again.
        if self.scan_at(&cell.place).is_some() {
            self.emit(Stmt::Assign(cell.place, Rvalue::Binary(op, before, value)));
            return Ok(());
        }
        let after = self.binary(op, before, value);
        self.initialise(cell.place, self.value(after))
    }
}
