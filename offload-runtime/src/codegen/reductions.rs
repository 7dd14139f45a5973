//! The code around the iterations that starts and combines reductions.

use super::body::Printer;
use super::types;
use crate::ir::*;

/// One array reduction, seen as a flat run of numbers.
struct Flat {
    op: BinaryOp,
    number: &'static str,
    cells: String,
    len: String,
    /// With its leading comma. An operator without one starts from the totals so far.
    identity: String,
}

impl Printer<'_> {
    fn flat(&mut self, path: &Path) -> Flat {
        let mut arrays = self.kernel.array_reductions.iter();
        let op = arrays.find(|array| array.capture == path.capture).expect("it is listed").op;
        let root = Root::Capture(path.capture);
        let project = |place: Place, step: &Step| match *step {
            Step::Field(field) => place.project(Proj::Field(field)),
            _ => place.project(Proj::Deref),
        };
        let place = path.steps.iter().fold(Place::new(root, self.kernel.root_ty(root)), project);
        let innermost = std::iter::successors(Some(place.ty), |ty| ty.element()).last();
        let scalar = innermost.and_then(Ty::scalar).expect("reductions are of numbers");
        let (text, number) = (self.place(&place), types::scalar(scalar));
        let len = match place.ty.kind {
            Kind::Slice(cell) => format!("{text}.len * {}", cell.size / scalar.size()),
            _ => (place.ty.size / scalar.size()).to_string(),
        };
        let identity = op.identity(scalar).map(|value| format!(", {}", self.operand(value)));
        let cells = format!("({number}*){text}.at");
        Flat { op, number, cells, len, identity: identity.unwrap_or_default() }
    }

    /// What comes before and after the iterations for arrays gathered in shared memory.
    pub(super) fn gathering(&mut self) -> (String, String) {
        let (mut before, mut after) = (String::new(), String::new());
        for (index, (path, capacity)) in self.tuning.gathered.iter().enumerate() {
            let Flat { op, number, cells, len, identity } = self.flat(path);
            let arguments = format!("(gathered{index}, {cells}, {len}{identity});\n");
            before += &format!("  SHARED {number} gathered{index}[{capacity}];\n");
            before += &format!("  gather_begin{arguments}");
            after += &format!("  gather_end<{op:?}>{arguments}");
        }
        (before, after)
    }

    /// The lambdas `start`, `merge` and `finish` of the reductions that threads keep to themselves.
    pub(super) fn reduction_steps(&mut self, reductions: &Reductions) -> String {
        let Reductions { start, merge, finish, .. } = reductions;
        let steps = [("start", start), ("merge", merge), ("finish", finish)];
        let lambda = |(name, block): (_, &Block)| {
            format!("  auto {name} = [&]() INLINE {{\n{}  }};\n", self.block(block, true))
        };
        steps.into_iter().map(lambda).collect()
    }

    /// The rows of each chunk's partial results, which must be declared before `iterate`.
    pub(super) fn chunk_rows(&mut self, arrays: &[Path]) -> String {
        let mut text = "  u8* scratch = (u8*)(args.launch.control + 1);\n".to_string();
        for (index, path) in arrays.iter().enumerate() {
            let Flat { number, len, .. } = self.flat(path);
            let cell = self.types.name(self.kernel.ty_at(&path.join(Step::Element)));
            text += &format!("  Rows<{number}> rows{index}(args.launch, scratch, {len});\n");
            text += &format!("  {cell}* own{index};\n");
        }
        if let Some(reductions) = &self.kernel.reductions {
            let state = self.local(reductions.state);
            text += &format!("  Rows<decltype({state})> states(args.launch, scratch, 1);\n");
        }
        text
    }

    /// Runs `iterate` in chunks, and has the last block merge them.
    pub(super) fn run_chunks(&mut self, arrays: &[Path]) -> String {
        let (mut start, mut end, mut finish) = (String::new(), String::new(), String::new());
        for (index, path) in arrays.iter().enumerate() {
            let Flat { op, cells, identity, .. } = self.flat(path);
            let own = format!("own{index}");
            start +=
                &format!("{own} = (decltype({own}))rows{index}.start(chunk, {cells}{identity}); ");
            finish += &format!("  rows{index}.finish<{op:?}>(args.launch, {cells});\n");
        }
        if let Some(reductions) = &self.kernel.reductions {
            let (state, other) = (self.local(reductions.state), self.local(reductions.other));
            start += "start(); ";
            end += &format!("*states.row(chunk) = {state}; ");
            finish += &format!(
                "  states.merge_rows(args.launch, [&](decltype({state})& earlier, decltype({state}) later) {{\n    \
                 {state} = earlier; {other} = later; merge(); earlier = {state};\n  }});\n  \
                 {state} = *states.first;\n  report(args.launch, {state}, finish);\n"
            );
        }
        format!(
            "  run_chunks<At>(args.launch, [&](u64 chunk) {{ {start}}}, iterate, \
             [&](u64 chunk) {{ {end}}});\n  if (!is_last_block(args.launch)) return;\n{finish}"
        )
    }

    /// Under `reproducible`, an addition to a float `Tally`, which then holds exact sums.
    pub(super) fn exact_addition(&mut self, cell: &Place, value: Operand) -> Option<String> {
        let [outer @ .., Proj::Field(0), Proj::Deref, Proj::Index(index)] = &cell.path[..] else {
            return None;
        };
        let root = Place::new(cell.root, self.kernel.root_ty(cell.root));
        let tally = outer.iter().fold(root, |place, proj| place.project(*proj));
        let is_float = cell.ty.scalar().is_some_and(Scalar::is_float);
        if !(self.tuning.reproducible && is_float && tally.ty.is(LangItem::Tally)) {
            return None;
        }
        let field = |this: &mut Self, name| {
            let field = tally.ty.record().and_then(|record| record.field(None, name));
            this.place(&tally.clone().project(Proj::Field(field.expect("a tally has it"))))
        };
        let [cells, words, skipped] = ["cells", "words", "skipped"].map(|name| field(self, name));
        let (index, value) = (self.operand(*index), self.operand(value));
        Some(format!(
            "add_exactly((u64*){cells}.at + {index} * {words}, {words}, {skipped}, {value})"
        ))
    }
}
