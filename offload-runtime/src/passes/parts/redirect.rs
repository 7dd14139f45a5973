//! Sends the accesses of a captured buffer to other cells.

use crate::ir::*;

/// Each pair is the path of an array or slice, which goes through no element, and what stands in for
/// its cells. Its length is still the capture's.
pub fn redirect(b: &mut Builder, block: Block, stand_ins: &[(Path, Place)]) -> Block {
    let find = |place: &Place| {
        let Root::Capture(capture) = place.root else { return None };
        let steps = || place.path.iter().map(|proj| proj.step());
        let leads_through =
            |path: &Path| steps().take(path.steps.len()).eq(path.steps.iter().copied());
        let (path, cells) =
            stand_ins.iter().find(|(path, _)| path.capture == capture && leads_through(path))?;
        Some((cells, path.steps.len()))
    };
    b.rewritten(block, &mut |b, mut stmt| {
        if let Stmt::Assign(_, Rvalue::Address(whole)) = &mut stmt
            && whole.ty.is_slice()
            && find(whole).is_some_and(|(_, depth)| depth == whole.path.len())
        {
            let len = b.length(whole);
            whole.path.push(Proj::Range { start: Operand::index(0), len });
        }
        for place in stmt.places_mut() {
            if let Some((cells, depth)) = find(place).filter(|(_, depth)| *depth < place.path.len())
            {
                *place = place.path[depth..]
                    .iter()
                    .fold(cells.clone(), |place, proj| place.project(*proj));
            }
        }
        b.emit(stmt);
    })
}
