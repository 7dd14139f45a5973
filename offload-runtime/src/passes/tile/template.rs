//! The body of one iteration, cut into the pieces that a tile runs for each of its iterations.

use std::collections::HashSet;

use super::staging::{Along, Slots, Staging};
use crate::analysis::Usage;
use crate::analysis::front::{Front, SharedLoop, Touched};
use crate::analysis::reuse::{is_same_in_tile, is_turned, line_of};
use crate::ir::Scalar::{Bool, I32};
use crate::ir::*;
use crate::schedule::{Sharing, Tile};

pub struct Template {
    /// These say where an iteration is in its tile, and whether it is within the nest.
    pub slots: Slots,
    pub is_real: Operand,
    pub turned: Vec<Staging>,
    pub front: Block,
    pub shared: Option<Loop>,
    pub rest: Block,
}

/// The shared loop.
pub struct Loop {
    pub counter: Operand,
    pub bounds: [Operand; 2],
    pub staged: Vec<Staging>,
    pub pass: Block,
}

impl Template {
    pub fn new(b: &mut Builder, usage: &Usage, tile: Tile, mut front: Block) -> Template {
        let mut new = |name, ty: Scalar| {
            Operand::Local(b.kernel.add_local(ty.into(), name, LocalKind::Temporary))
        };
        let slots =
            Slots { row: new("row", I32), column: new("column", I32), pass: new("pass", I32) };
        let is_real = new("is_real", Bool);
        let found = Front::of(b.kernel, usage, &front);
        let mut rest = front.split_off(found.before.len);
        let (mut turned, mut shared) = (Vec::new(), None);
        match (tile.sharing, &found.shared) {
            (Sharing::Passes(_) | Sharing::Window, Some(found))
                if is_same_in_tile(found.bounds, tile.axes) =>
            {
                let Stmt::For { start, end, body, .. } = &rest[0] else {
                    unreachable!("the shared loop")
                };
                let mut own = Loop {
                    counter: Operand::Local(found.counter),
                    bounds: [*start, *end],
                    staged: Vec::new(),
                    pass: body.clone(),
                };
                if let Some((before, after)) = own.keep_in_registers(b, found, &front) {
                    if let Sharing::Passes(passes) = tile.sharing {
                        own.stage(b, found, &front, body, (tile, passes, slots));
                    }
                    own.pass = masked(b, own.pass, is_real);
                    front.extend(before);
                    rest.splice(..1, after);
                    shared = Some(own);
                }
            }
            (Sharing::Turned, _) => {
                let ([rows, columns], whole) = (tile.size(), front.clone());
                for load in found.before.loads.iter().filter(|load| is_turned(load, tile.axes)) {
                    let Some(address) = address_code(b.kernel, &whole[..=load.position], &[])
                    else {
                        continue;
                    };
                    // One spare column puts the cells of a column in different banks.
                    let shape = [(Along::Rows, rows, rows), (Along::Columns, columns, columns + 1)];
                    turned.push(Staging::new(b, &mut front, load, address, shape, 0, slots));
                }
            }
            _ => {}
        }
        let (rest, ()) =
            b.nested(|b| b.when(is_real, |b| b.scope_of(Label::FAILED, |b| b.append(rest))));
        Template { slots, is_real, turned, front: masked(b, front, is_real), shared, rest }
    }
}

impl Loop {
    /// Replaces each cell that the passes write by a local. Returns the code that loads those before
    /// the loop, and the code that stores them after it.
    fn keep_in_registers(
        &mut self,
        b: &mut Builder,
        found: &SharedLoop,
        front: &[Stmt],
    ) -> Option<(Block, Block)> {
        let (whole, [start, end]) = (self.pass.clone(), self.bounds);
        let (mut before, mut after, mut kept) =
            (Vec::new(), Vec::new(), Vec::<(&Touched, Place)>::new());
        for cell in &found.pass.changing {
            let place = memory_in(&mut self.pass[cell.position], cell);
            if let Some((_, register)) =
                kept.iter().find(|(known, _)| known.address == cell.address)
            {
                *place = register.clone();
                continue;
            }
            let register = b.local(cell.ty, "kept", LocalKind::Variable);
            let in_memory = std::mem::replace(place, register.clone());
            let address =
                slice(b.kernel, &whole[..cell.position], &in_memory, &carried(front, &whole))?;
            // With no passes, nothing says that the cell exists.
            let mut at_the_cell = |stmt| {
                let with_address = |b: &mut Builder| {
                    b.set(self.counter, start);
                    Copier::of_labels().emit(b, &address);
                    b.emit(stmt);
                };
                b.nested(|b| b.when(start.below(end), with_address)).0
            };
            before.extend(at_the_cell(Stmt::Assign(
                register.clone(),
                Rvalue::Load(in_memory.clone()),
            )));
            let is_stored = |other: &Touched| {
                other.address == cell.address
                    && matches!(&whole[other.position], Stmt::Assign(to, _) if to.local().is_none())
            };
            if found.pass.changing.iter().any(is_stored) {
                after.extend(at_the_cell(Stmt::Assign(in_memory, Rvalue::Load(register.clone()))));
            }
            kept.push((cell, register));
        }
        Some((before, after))
    }

    fn stage(
        &mut self,
        b: &mut Builder,
        found: &SharedLoop,
        front: &[Stmt],
        pass: &[Stmt],
        (tile, passes, slots): (Tile, usize, Slots),
    ) {
        let carried = carried(front, pass);
        for load in &found.pass.loads {
            let Some(side) = line_of(load, found, tile.axes) else { continue };
            let Some(address) =
                address_code(b.kernel, &[front, &pass[..=load.position]].concat(), &carried)
            else {
                continue;
            };
            let (along, len) = ([Along::Rows, Along::Columns][side], tile.size()[side]);
            // The spare cells spread the stores of one line over the banks, and keep runs aligned.
            let shape = [(Along::Passes, passes, passes), (along, len, len + tile.runs[side])];
            let lanes_along = usize::from(
                load.contiguous & 1 << tile.axes[side] != 0 && load.contiguous & found.bit == 0,
            );
            self.staged.push(Staging::new(
                b,
                &mut self.pass,
                load,
                address,
                shape,
                lanes_along,
                slots,
            ));
        }
    }
}

/// The place of a statement that is this cell. One that copies from memory to memory has two.
fn memory_in<'a>(stmt: &'a mut Stmt, cell: &Touched) -> &'a mut Place {
    let is_cell =
        |place: &&mut Place| place.local().is_none() && Path::of(place) == cell.address.path();
    stmt.places_mut().filter(is_cell).last().expect("the scan found it here")
}

/// The locals that take a value from one pass to the next.
fn carried(front: &[Stmt], pass: &[Stmt]) -> Vec<LocalId> {
    let (mut before, mut carried) = (HashSet::new(), Vec::new());
    walk(front, &mut |stmt| before.extend(stmt.local_set()));
    walk(pass, &mut |stmt| carried.extend(stmt.local_set().filter(|local| before.contains(local))));
    carried
}

/// Those of the statements that the last one, which is a load, needs for its address.
fn address_code(kernel: &Kernel, code: &[Stmt], carried: &[LocalId]) -> Option<Block> {
    let (Stmt::Assign(_, Rvalue::Load(from)), before) = code.split_last()? else { return None };
    slice(kernel, before, from, carried)
}

/// The statements that a place's address depends on, unless those also store, or need an earlier pass.
fn slice(kernel: &Kernel, code: &[Stmt], place: &Place, carried: &[LocalId]) -> Option<Block> {
    let root = if let Root::Local(pointer) = place.root { Some(pointer) } else { None };
    let mut needed: HashSet<_> = place.operands().filter_map(Operand::local).chain(root).collect();
    let mut slice = Vec::new();
    for stmt in code.iter().rev() {
        let sets_needed =
            |stmt: &Stmt| stmt.local_set().is_some_and(|local| needed.contains(&local));
        if stmt.contains(&sets_needed) {
            let mut stmt = stmt.clone();
            walk_mut(std::slice::from_mut(&mut stmt), &mut |stmt| {
                stmt.blocks_mut()
                    .for_each(|block| block.retain(|stmt| !matches!(stmt, Stmt::Guard { .. })));
                needed.extend(stmt.locals_read());
            });
            slice.push(stmt);
        }
    }
    slice.reverse();
    let stores = |stmt: &Stmt| matches!(stmt, Stmt::Assign(to, _) if to.local().is_none());
    let is_own = |local: &LocalId| {
        !carried.contains(local) && kernel.locals[local.0].kind != LocalKind::Escaped
    };
    (needed.iter().all(is_own) && !slice.iter().any(|stmt| stmt.contains(&stores))).then_some(slice)
}

/// Code of the front as any thread may run it. Only a real iteration stores, or reports an overflow;
/// and it goes on after that, as the block's barriers need it to.
fn masked(b: &mut Builder, block: Block, is_real: Operand) -> Block {
    b.rewritten(block, &mut |b, stmt| match stmt {
        Stmt::Guard { holds, mut otherwise } => {
            otherwise.pop_if(|last| matches!(last, Stmt::Break(Label::FAILED)));
            let holds = b.eval(holds | !is_real);
            b.emit(Stmt::Guard { holds, otherwise });
        }
        Stmt::Assign(ref to, _) if to.local().is_none() => b.when(is_real, |b| b.emit(stmt)),
        stmt => b.emit(stmt),
    })
}
