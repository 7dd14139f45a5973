//! The code that gives each thread its iterations.

use super::body::Printer;
use crate::analysis::stages::Stages;
use crate::ir::*;

/// Which iterations a thread runs together.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Together {
    pub parts: usize,
    pub spacing: Spacing,
    /// They go through an inner loop in step. Otherwise they make their first loads together.
    pub shares_loop: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Spacing {
    /// They differ in the outermost counter alone, so a stencil's neighbours are in the cache.
    Strips,
    /// A block's width apart.
    Tiles,
    /// One after another. Loads gain by that, but stores would fill their sectors piecemeal.
    Runs,
}

impl Spacing {
    pub fn of(kernel: &Kernel, stores: bool) -> Spacing {
        // Strips take a thread's iterations out of order, and `minloc` needs that order for its ties.
        match (kernel.counters.len(), &kernel.reductions) {
            (2.., None) => Spacing::Strips,
            (1, Some(_)) if !stores => Spacing::Runs,
            _ => Spacing::Tiles,
        }
    }
}

impl Together {
    pub fn sharing_loop(kernel: &Kernel) -> Option<Stages> {
        let in_strips = Spacing::of(kernel, true) == Spacing::Strips;
        let differing = &kernel.counters[..if in_strips { 1 } else { kernel.counters.len() }];
        Stages::sharing_loop(kernel, &[differing, &[kernel.iteration]].concat())
    }
}

impl Printer<'_> {
    /// Defines the iterations and runs them.
    pub(super) fn iterations(&mut self) -> String {
        let (kernel, tuning) = (self.kernel, self.tuning);
        let index = if tuning.narrow { "u32" } else { "u64" };
        let position = format!("  typedef Position<{index}, {}> At;\n", kernel.counters.len());
        if let Some(resuming) = kernel.resuming {
            return position + &self.refilled(resuming);
        }
        let (locals, counters) = (self.declarations(false), self.counters("at"));
        let body = self.block(&kernel.body, false);
        let run = match (&tuning.chunked, tuning.together) {
            (Some(arrays), _) => self.run_chunks(arrays),
            (None, Some(together)) => self.run_together(together),
            _ if tuning.dynamic => "  run_dynamic<At>(args.launch, iterate);\n".into(),
            _ => "  run_static<At>(args.launch, iterate);\n".into(),
        };
        format!(
            "{position}  auto iterate = [&](At at) INLINE {{\n{locals}{counters}{body}    \
             return Done;\n  }};\n{run}"
        )
    }

    pub(super) fn counters(&self, at: &str) -> String {
        let counter = |(axis, counter): (usize, &LocalId)| {
            format!("    {} = {at}.counters[{axis}];\n", self.local(*counter))
        };
        let counters: String = self.kernel.counters.iter().enumerate().map(counter).collect();
        format!("    {} = {at}.iteration;\n{counters}", self.local(self.kernel.iteration))
    }

    fn run_together(&mut self, Together { parts, spacing, shares_loop }: Together) -> String {
        let Stages { front, shared_loop, rest } = match shares_loop {
            true => Together::sharing_loop(self.kernel).expect("the tuning has found it"),
            false => Stages::loads_first(self.kernel, &self.proof.checks),
        };
        let mut text = self.each_part(parts, |this, part| {
            this.declarations(false) + &this.counters(&format!("at[{part}]"))
        });
        text += &self.each_part(parts, |this, _| this.block(&front, false));
        if let Some(Stmt::For { counter, start, end, body }) = &shared_loop {
            self.part = Some(0);
            let (head, first) = (self.counting(*counter, *start, *end), self.local(*counter));
            self.loops += 1;
            let passes = self.each_part(parts, |this, _| {
                format!("    {} = {first};\n{}", this.local(*counter), this.block(body, false))
            });
            self.loops -= 1;
            text += &format!("#pragma unroll SHARED_UNROLL\n    {head}\n{passes}    }}\n");
        }
        text += &self.each_part(parts, |this, _| this.block(&rest, false));
        let run = match spacing {
            Spacing::Strips => format!("run_strips<At, {parts}>"),
            _ => format!("run_tiles<At, {parts}, {}>", spacing == Spacing::Runs),
        };
        format!(
            "  auto together = [&](const At* at) INLINE {{\n{text}    return Done;\n  }};\n  \
             {run}(args.launch, together, iterate);\n"
        )
    }

    fn each_part(&mut self, parts: usize, print: impl Fn(&mut Self, usize) -> String) -> String {
        let print = |part| {
            self.part = Some(part);
            print(self, part)
        };
        let text = (0..parts).map(print).collect();
        self.part = None;
        text
    }
}
