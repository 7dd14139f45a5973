//! Turns each check into code that reports the fault to the host and leaves by `Label::FAILED`.
//!
//! A trap would poison a GPU's context, so a thread that fails takes no more work and ends normally.

use std::mem::offset_of;

use super::Context;
use crate::ir::Scalar::{Bool, U32, U64};
use crate::ir::*;

pub fn run(kernel: &mut Kernel, _: Context) {
    let (called, mut report) = (kernel.functions.len(), None);
    kernel.rewrite(|b, mut stmt| match &mut stmt {
        Stmt::Check { holds, site, values } => {
            let report = *report.get_or_insert_with(|| report_fault(b));
            guard(b, *holds, |b| {
                let mut words = vec![Operand::index(*site)];
                words.extend(values.iter().map(|&value| bits_of(b, value)));
                words.resize(1 + Site::MAX_VALUES, Operand::index(0));
                b.perform(report, words);
            });
        }
        Stmt::Assign(_, Rvalue::Call(function, arguments)) if may_fail(b.kernel, *function) => {
            let has_ended = b.declare("has_ended", false);
            arguments.push(b.address(b.kernel.local(has_ended.local().expect("a variable"))));
            b.emit(stmt);
            guard(b, has_ended, |_| {});
        }
        _ => b.emit(stmt),
    });
    kernel.rebuild(|b, body| {
        (0..called).map(FunctionId).for_each(|function| tell_caller(b, function));
        b.append(body);
    });
}

/// The passes' own functions have no checks.
fn may_fail(kernel: &Kernel, function: FunctionId) -> bool {
    !kernel.functions[function.0].is_inlined
}

/// Gives a function that may fail a last parameter, through which it says that it has not.
fn tell_caller(b: &mut Builder, function: FunctionId) {
    if !may_fail(b.kernel, function) {
        return;
    }
    let has_ended = b.local(Ty::from(Bool).reference(), "has_ended", LocalKind::Temporary);
    let old = std::mem::take(&mut b.kernel.functions[function.0].body);
    let (body, ()) = b.nested(|b| {
        b.scope_of(Label::FAILED, |b| {
            b.append(old);
            b.store(has_ended.deref(), true);
        });
    });
    let function = &mut b.kernel.functions[function.0];
    function.body = body;
    function.parameters.extend(has_ended.local());
}

fn guard(b: &mut Builder, holds: Operand, report: impl FnOnce(&mut Builder)) {
    let (mut otherwise, ()) = b.nested(report);
    otherwise.push(Stmt::Break(Label::FAILED));
    b.emit(Stmt::Guard { holds, otherwise });
}

fn bits_of(b: &mut Builder, value: Operand) -> Operand {
    let ty = b.kernel.scalar(value);
    let bits = if ty.is_float() {
        b.compute(Scalar::unsigned(ty.size()), Rvalue::Transmute(value))
    } else {
        value
    };
    b.eval(bits.to(U64))
}

/// The first thread to get here fills in the record.
fn report_fault(b: &mut Builder) -> FunctionId {
    let parameters = ["site", "a", "b", "c", "d"].map(|name| (name, Ty::from(U64)));
    b.function("report_fault", parameters, |b, [site, values @ ..]| {
        let claim = AtomicOp::Swap(Operand::int(U32, 1));
        let was_claimed = b.compute(U32, Rvalue::Atomic(claim, Mailbox::FaultClaimed.place()));
        b.when(was_claimed.equals(0), |b| {
            let word =
                |offset: usize| Mailbox::Fault.place().index(Operand::index(offset / U64.size()));
            b.store(word(offset_of!(FaultRecord, kernel)), Setting::KernelId);
            b.store(word(offset_of!(FaultRecord, site)), site);
            let offsets = (offset_of!(FaultRecord, values)..).step_by(U64.size());
            offsets.zip(values).for_each(|(offset, value)| b.store(word(offset), value));
        });
    })
}
