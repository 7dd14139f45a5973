//! Turns the body of a head into a loop over an array of frames.

use std::collections::HashMap;

use super::lifetimes::Lifetimes;
use super::{MAX_DEPTH, SITE, has_site, is_site};
use crate::ir::*;

pub struct Head {
    /// The first of its own locals. Those before it are its caller's.
    pub own: LocalId,
    /// Each parameter that changes, with its first argument.
    pub parameters: Vec<(LocalId, LocalId)>,
    pub depth: Operand,
    pub returned: Place,
}

/// Where a lasting local lies.
#[derive(Clone, Copy)]
struct Home {
    /// Its field of a frame, or else it has become a variable.
    field: Option<usize>,
    /// It was one that does not change, so one copy of it serves a whole stretch.
    is_frozen: bool,
}

/// The copies of lasting locals that are at hand.
type Copies = HashMap<LocalId, LocalId>;

struct Stack {
    head: Head,
    homes: HashMap<LocalId, Home>,
    frames: Place,
    /// The number of the site that is to be returned to, or else 0.
    resume: Operand,
    /// Leaving this starts the body again.
    again: Label,
    sites: usize,
}

/// The field of a frame that has the number of the site where it waits.
const WAITING_AT: usize = 0;

impl Head {
    /// Emits the loop, and returns its array of frames. `others` are those of other heads.
    pub fn into_loop(self, b: &mut impl Build, body: Block, others: &[LocalId]) -> LocalId {
        let body = b.rewritten(body, &mut with_plain_control);
        let lifetimes = Lifetimes::of(self.parameters.iter().map(|pair| pair.0), &body);
        let is_own = |&(local, _): &(LocalId, bool)| local >= self.own && !others.contains(&local);
        let (mut fields, mut homes) =
            (vec![Field::new("site", Scalar::U32.into())], HashMap::new());
        for (local, needs_frame) in lifetimes.lasting().filter(is_own) {
            let Local { ty, name, kind } = &mut b.parts().0.locals[local.0];
            let is_frozen = matches!(kind, LocalKind::Temporary | LocalKind::Join);
            homes.insert(local, Home { field: needs_frame.then_some(fields.len()), is_frozen });
            fields.extend(needs_frame.then(|| Field::new(*name, *ty)));
            if is_frozen {
                *kind = LocalKind::Variable;
            }
        }
        let frame = Record::new("frame", Origin::Library, fields).into_ty();
        let frames = b.local(frame.array(MAX_DEPTH), "frames", LocalKind::Escaped);
        let (resume, again) = (b.declare("resume", Operand::int(Scalar::U32, 0)), b.label());
        let mut stack = Stack { head: self, homes, frames, resume, again, sites: 0 };
        stack.emit(b, body);
        stack.frames.local().expect("a local")
    }
}

/// Writes a branch or a counted loop that has a site as scopes, which can be entered unconditionally.
fn with_plain_control<B: Build>(b: &mut B, stmt: Stmt) {
    let is_plain = !has_site(&stmt);
    match stmt {
        // Lanes cannot take new iterations in the middle of a call.
        Stmt::Loop { body, .. } => b.emit(Stmt::Loop { body, refill: false }),
        _ if is_plain => b.emit(stmt),
        Stmt::If(holds, then, otherwise) => b.scope(|b, done| {
            b.scope(|b, fails| {
                b.leave_unless(holds, fails);
                b.append(then);
                b.emit(Stmt::Break(done));
            });
            b.append(otherwise);
        }),
        Stmt::For { counter, start, end, body, .. } => {
            let (place, counter) = (b.parts().0.local(counter), Operand::Local(counter));
            let one = Operand::int(b.parts().0.scalar(counter), 1);
            b.assign(place.clone(), Rvalue::Use(start));
            b.until_left(|b, done| {
                let goes_on = b.binary(BinaryOp::Lt, counter, end);
                b.leave_unless(goes_on, done);
                b.append(body);
                let next = b.binary(BinaryOp::Add, counter, one);
                b.assign(place, Rvalue::Use(next));
            });
        }
        _ => b.emit(stmt),
    }
}

/// A variable's value as it is now.
fn now(b: &mut impl Build, variable: Operand) -> Operand {
    let ty = b.parts().0.scalar(variable);
    b.compute(ty, Rvalue::Use(variable))
}

impl Stack {
    fn emit<B: Build>(&mut self, b: &mut B, body: Block) {
        let first = Vec::from_iter(self.head.parameters.iter().map(|pair| pair.1));
        self.pass_arguments(b, Operand::index(0), &first);
        // These are read only after a site has set them, which no compiler can see.
        b.assign(self.head.returned.clone(), Rvalue::Zeroed);
        b.assign(self.waiting_at(Operand::index(0)), Rvalue::Zeroed);
        b.until_left(|b, done| {
            b.scope_of(self.again, |b| {
                self.resumable(b, body);
                let depth = now(b, self.head.depth);
                let has_caller = b.binary(BinaryOp::Ne, depth, Operand::index(0));
                b.leave_unless(has_caller, done);
                let caller = b.binary(BinaryOp::Sub, depth, Operand::index(1));
                b.set(self.head.depth, caller);
                let site = b.compute(Scalar::U32, Rvalue::Load(self.waiting_at(caller)));
                b.set(self.resume, site);
            });
        });
    }

    fn waiting_at(&self, depth: Operand) -> Place {
        self.frames.index(depth).field(WAITING_AT)
    }

    fn home(&self, b: &mut impl Build, local: LocalId, depth: Operand) -> Place {
        match self.homes.get(&local).and_then(|home| home.field) {
            Some(field) => self.frames.index(depth).field(field),
            None => b.parts().0.local(local),
        }
    }

    fn pass_arguments(&self, b: &mut impl Build, depth: Operand, arguments: &[LocalId]) {
        for (&(parameter, _), &argument) in self.head.parameters.iter().zip(arguments) {
            let (to, from) = (self.home(b, parameter, depth), b.parts().0.local(argument));
            b.assign(to, Rvalue::Load(from));
        }
    }

    /// Emits code that is skipped on the way back to a site with a number above `site`.
    fn unless_past<B: Build>(&self, b: &mut B, site: usize, code: Block) {
        let resume = now(b, self.resume);
        let is_due = b.binary(BinaryOp::Le, resume, Operand::int(Scalar::U32, site as i128));
        b.emit(Stmt::If(is_due, code, Vec::new()));
    }

    /// A block that is entered at its start or, by `resume`, at one of its sites.
    fn resumable<B: Build>(&mut self, b: &mut B, block: Block) {
        let (mut stretch, mut left) = (Vec::new(), block.iter().filter(|s| has_site(s)).count());
        for mut stmt in block {
            if !has_site(&stmt) {
                stretch.push(stmt);
                continue;
            }
            let (before, ()) = b.nested(|b| self.stretch(b, std::mem::take(&mut stretch)));
            self.unless_past(b, 0, before);
            let (code, ()) = b.nested(|b| {
                if is_site(&stmt) {
                    return self.site(b, stmt);
                }
                for inner in stmt.blocks_mut() {
                    *inner = b.nested(|b| self.resumable(b, std::mem::take(inner))).0;
                }
                b.emit(stmt);
            });
            left -= 1;
            if left == 0 { b.append(code) } else { self.unless_past(b, self.sites, code) }
        }
        self.stretch(b, stretch);
    }

    fn site<B: Build>(&mut self, b: &mut B, stmt: Stmt) {
        let Stmt::Assign(result, Rvalue::Call(SITE, arguments)) = stmt else {
            unreachable!("the caller checked")
        };
        self.sites += 1;
        let depth = now(b, self.head.depth);
        let (call, ()) = b.nested(|b| {
            let number = Operand::int(Scalar::U32, self.sites as i128);
            b.assign(self.waiting_at(depth), Rvalue::Use(number));
            let deeper = b.binary(BinaryOp::Add, depth, Operand::index(1));
            // Each is a copy that was made for this site, so it lies in no frame.
            let arguments = Vec::from_iter(arguments.into_iter().filter_map(Operand::local));
            self.pass_arguments(b, deeper, &arguments);
            b.set(self.head.depth, deeper);
            b.emit(Stmt::Break(self.again));
        });
        self.unless_past(b, 0, call);
        b.set(self.resume, Operand::int(Scalar::U32, 0));
        let result = self.home(b, result.local().expect("a temporary"), depth);
        b.assign(result, Rvalue::Load(self.head.returned.clone()));
    }

    /// Emits code that has no site, with each lasting local in its home.
    fn stretch<B: Build>(&self, b: &mut B, code: Block) {
        let depth = now(b, self.head.depth);
        self.rehouse(b, code, depth, Copies::new());
    }

    fn rehouse<B: Build>(&self, b: &mut B, code: Block, depth: Operand, mut copies: Copies) {
        for mut stmt in code {
            let set = stmt.local_set();
            let mut copy = |b: &mut B, local: LocalId| {
                let Some(home) = self.homes.get(&local) else { return local };
                if let Some(&known) = copies.get(&local).filter(|_| home.is_frozen) {
                    return known;
                }
                let from = self.home(b, local, depth);
                let copy = b.compute(from.ty, Rvalue::Load(from)).local().expect("a temporary");
                copies.insert(local, copy);
                copy
            };
            stmt.each_operand_mut(|operand| {
                if let Operand::Local(local) = operand {
                    *local = copy(b, *local);
                }
            });
            for place in stmt.places_mut() {
                let Root::Local(local) = place.root else { continue };
                if place.path.first() == Some(&Proj::Deref) {
                    place.root = Root::Local(copy(b, local));
                } else {
                    let home = self.home(b, local, depth);
                    place.root = home.root;
                    place.path.splice(..0, home.path);
                }
            }
            set.map(|local| copies.remove(&local));
            for inner in stmt.blocks_mut() {
                let code = std::mem::take(inner);
                *inner = b.nested(|b| self.rehouse(b, code, depth, copies.clone())).0;
            }
            b.emit(stmt);
        }
    }
}
