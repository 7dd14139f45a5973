//! A serial loop that writes memory would have all threads meet in every pass, to read what the leader
//! has stored. If it leaves nothing in their locals, it becomes a `team` loop of one iteration instead.

use crate::analysis::memory::{Action, Effect, Memory, Mentions, Region};
use crate::analysis::teamwork::exits;
use crate::ir::Scalar::U32;
use crate::ir::*;

pub fn leave_to_leader(b: &mut Builder, body: Block) -> Block {
    let memory = Memory::of(b.kernel, &body);
    in_block(b, &memory, body)
}

fn in_block(b: &mut Builder, memory: &Memory, block: Block) -> Block {
    let each = |b: &mut Builder, mut stmt: Stmt| {
        if suits(b.kernel, memory, &stmt) {
            let (nest, ()) = b.nested(|b| b.for_each(Operand::int(U32, 0), 1, |b, _| b.emit(stmt)));
            return b.emit(Stmt::Team(
                Team { at: b.kernel.at, axes: 1, nest, reductions: None, scan: None }.into(),
            ));
        }
        if !stmt.is_team() {
            stmt.blocks_mut().for_each(|inner| *inner = in_block(b, memory, std::mem::take(inner)));
        }
        b.emit(stmt);
    };
    b.nested(|b| block.into_iter().for_each(|stmt| each(b, stmt))).0
}

fn suits(kernel: &Kernel, memory: &Memory, stmt: &Stmt) -> bool {
    let is_serial_loop = stmt
        .contains(&|inner| matches!(inner, Stmt::For { .. } | Stmt::Loop { .. }))
        && !stmt.contains(&|inner| matches!(inner, Stmt::Team(_) | Stmt::Swap(_)));
    if !is_serial_loop || exits(stmt).iter().any(|&label| label != Label::FAILED) {
        return false;
    }
    let whole = std::slice::from_ref(stmt);
    let (inside, mut changes) = (Mentions::of(whole), memory.effects(whole));
    changes.retain(|effect| effect.action != Action::Read);
    let is_common = |effect: &Effect| memory.is_common(&effect.region);
    let is_own = |effect: &Effect| {
        matches!(effect.region, Region::Local(local)
            if inside.count(local) == memory.mentions.count(local)
                && kernel.locals[local.0].kind != LocalKind::Persistent)
    };
    changes.iter().any(is_common)
        && changes.iter().all(|effect| is_common(effect) || is_own(effect))
}
