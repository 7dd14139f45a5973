//! Prints a kernel that has been through the refill pass.
//!
//! Every way out of the marked loop leads to one spot, where the lanes wait for each other. Those
//! that have left then go on in company, and those that have not, yield.

use super::body::Printer;
use crate::ir::*;

pub struct Marked {
    /// The label of the spot.
    meeting: String,
    /// The scopes within the loop, and those around it that it breaks out of.
    inner: Vec<Label>,
    exits: Vec<Label>,
}

impl Printer<'_> {
    /// Not a closure: NVRTC takes minutes over one that captures a thousand locals.
    pub(super) fn refilled(&mut self, resuming: LocalId) -> String {
        self.is_step = true;
        let (locals, counters) = (self.declarations(false), self.counters("at"));
        let body = self.block(&self.kernel.body, false);
        self.is_step = false;
        let (dynamic, resuming) = (self.tuning.dynamic, self.local(resuming));
        format!(
            "{locals}  auto begin = [&](At at) INLINE {{\n{counters}  }};\n  \
             Lane<At, {dynamic}> lane(args.launch, {resuming});\n  \
             while (lane.warp_has_work()) if (lane.refill(begin)) {{\n    \
             Outcome outcome = Done;\n{body}  stepped:\n    lane.end_step(outcome);\n  }}\n"
        )
    }

    pub(super) fn marked_loop(&mut self, body: &[Stmt], depth: usize) {
        let mut inner = Vec::new();
        walk(body, &mut |stmt| {
            if let Stmt::Scope(label, _) = stmt {
                inner.push(*label);
            }
        });
        let meeting = format!("meeting{}", self.printed_len());
        self.marked = Some(Marked { meeting, inner, exits: Vec::new() });
        self.nested("for (lane.enter_loop(); lane.stays_in_loop();) ", body, depth);
        let Marked { meeting, exits, .. } = self.marked.take().expect("set above");
        self.print(depth, &format!("{meeting}: switch (lane.meet()) {{"));
        for (way, label) in exits.iter().enumerate() {
            self.print(depth + 1, &format!("case BROKE + {way}: goto {};", self.label(label)));
        }
        self.print(depth + 1, "case Failed: END_STEP(Failed);");
        self.print(depth + 1, "default: END_STEP(Yielded);");
        self.print(depth, "}");
    }

    /// A `Break`.
    pub(super) fn jump(&mut self, to: Label) -> String {
        match self.marked.as_mut().filter(|marked| !marked.inner.contains(&to)) {
            Some(Marked { meeting, exits, .. }) => {
                let way = exits.iter().position(|known| *known == to).unwrap_or_else(|| {
                    exits.push(to);
                    exits.len() - 1
                });
                format!("LEAVE_LOOP(BROKE + {way}, {meeting})")
            }
            None => format!("goto {}", self.label(&to)),
        }
    }

    /// Ends an iteration with the outcome of a call of `fail`.
    pub(super) fn failure(&self, call: &str) -> String {
        match &self.marked {
            Some(Marked { meeting, .. }) => format!("LEAVE_LOOP({call}, {meeting})"),
            None if self.is_step => format!("END_STEP({call})"),
            None => format!("return {call}"),
        }
    }
}
