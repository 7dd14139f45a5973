//! Inserts statements before the assignments of a kernel, and makes its team loops serial.

use super::{Instrumented, Ledger, captures};
use crate::data::shape::shape_of;
use crate::ir::*;
use crate::launch::Prepared;
use crate::tools::subject::Subject;

pub struct Instrumenter {
    pub kernel: Kernel,
    /// The line of the assignment in hand.
    pub at: Location,
    /// Where that is, if it is in a team loop.
    pub member: Option<Member>,
    ledger: Place,
    block: Block,
    privates: usize,
}

/// One iteration of a team loop. Those of one outer iteration are numbered from 1, through all of
/// its team loops.
#[derive(Clone, Copy)]
pub struct Member {
    pub number: Operand,
    /// The number of this loop's first.
    pub first: Operand,
}

/// Gets an assignment's destination and value.
type Visit<'a> = &'a mut dyn FnMut(&mut Instrumenter, &Place, &Rvalue);

impl Instrumenter {
    pub fn new(subject: &Subject) -> Instrumenter {
        let mut kernel = subject.launch.prepared.kernel.clone();
        let (capture, ty, at) = (kernel.captures.len(), shape_of::<Ledger>().ty, kernel.at);
        kernel.captures.push(Capture { name: "the log of a check".into(), ty });
        kernel.writable.push(Path { capture, steps: Vec::new() });
        let ledger =
            Place::new(Root::Capture(capture), ty).project(Proj::Field(0)).project(Proj::Deref);
        let place = ledger.clone().project(Proj::Index(Operand::index(0)));
        let touch = Stmt::Touch(Touch { place, usage: Use::Shared, borrowed_at: None, at });
        kernel.team_shared.clear();
        Instrumenter { kernel, at, member: None, ledger, block: vec![touch], privates: 0 }
    }

    /// A slice of words for each thread, zeroed at first. The run says how long it is.
    pub fn private_words(&mut self) -> Place {
        let (capture, ty) = (self.kernel.captures.len(), shape_of::<Vec<u64>>().ty);
        self.kernel.captures.push(Capture { name: "the private log of a check".into(), ty });
        let words = Ty::from(Scalar::U64).slice().reference();
        let local = self.kernel.add_local(words, "stamps", LocalKind::Persistent);
        self.kernel.privates.push((capture, local));
        self.privates += 1;
        self.kernel.local(local).project(Proj::Deref)
    }

    pub fn instrument(&mut self, visit: Visit) {
        let body = std::mem::take(&mut self.kernel.body);
        let members = self.declare("members", Operand::index(0));
        self.statements(body, members, visit);
        self.kernel.body = std::mem::take(&mut self.block);
    }

    /// Instead of `instrument`, which makes plain loops of `team` loops.
    pub fn keep_teams(&mut self, subject: &Subject) {
        self.kernel.team_shared = subject.launch.prepared.kernel.team_shared.clone();
        self.kernel.body.splice(..0, std::mem::take(&mut self.block));
    }

    pub fn finish<Key>(self, subject: &Subject, key: Key) -> Instrumented<Key> {
        let captures =
            captures(subject, std::ptr::null_mut(), &mut vec![Vec::new(); self.privates]);
        Instrumented { prepared: Box::new(Prepared::of_changed(self.kernel, &captures)), key }
    }

    fn statements(&mut self, block: Block, members: Operand, visit: Visit) {
        for mut stmt in block {
            match &mut stmt {
                Stmt::Team(team) => {
                    self.team(team, members, visit);
                    continue;
                }
                Stmt::Line(at) => self.at = *at,
                Stmt::Assign(place, rvalue) if place.ty.size > 0 => visit(self, place, rvalue),
                _ => {}
            }
            for inner in stmt.blocks_mut() {
                *inner =
                    self.nested(|this| this.statements(std::mem::take(inner), members, visit)).0;
            }
            self.block.push(stmt);
        }
    }

    /// `members` counts the iterations of team loops so far.
    fn team(&mut self, team: &mut Team, members: Operand, visit: Visit) {
        let (first, body) =
            (self.binary(BinaryOp::Add, members, Operand::index(1)), team.body_mut());
        (*body, ()) = self.nested(|this| {
            let number = this.binary(BinaryOp::Add, members, Operand::index(1));
            this.set(members, number);
            this.member = Some(Member { number, first });
            this.statements(std::mem::take(body), members, visit);
            this.member = None;
        });
        self.block.append(&mut team.nest);
    }

    pub fn ledger(&self) -> Place {
        self.ledger.clone()
    }

    /// `high * radix + low`.
    pub fn digits(&mut self, high: Operand, radix: Operand, low: Operand) -> Operand {
        let product = self.binary(BinaryOp::Mul, high, radix);
        self.binary(BinaryOp::Add, product, low)
    }

    /// One more than the iteration's position, so that 0 can stand for none.
    pub fn stamp(&mut self) -> Operand {
        self.binary(BinaryOp::Add, Operand::Local(self.kernel.iteration), Operand::index(1))
    }

    /// A word that the host put in the ledger.
    pub fn setting(&mut self, word: usize) -> Operand {
        let place = self.ledger.clone().project(Proj::Index(Operand::index(word)));
        self.compute(Scalar::U64, Rvalue::Load(place))
    }

    /// Combines a `u64` or an `f64` into a word of the ledger.
    pub fn log(&mut self, word: Operand, op: BinaryOp, value: Operand) {
        let place = self.ledger.clone().project(Proj::Index(word));
        self.compute(self.kernel.scalar(value), Rvalue::Atomic(AtomicOp::Update(op, value), place));
    }

    /// Logs the least value, inverted so that the word can start from 0.
    pub fn log_least(&mut self, word: Operand, value: Operand) {
        let inverted = self.compute(Scalar::U64, Rvalue::Unary(UnaryOp::Not, value));
        self.log(word, BinaryOp::Max, inverted);
    }
}

impl Build for Instrumenter {
    fn parts(&mut self) -> (&mut Kernel, &mut Block) {
        (&mut self.kernel, &mut self.block)
    }
}

/// The places that an assignment reads and writes, and for each whether it writes.
pub fn accesses<'a>(
    destination: &'a Place,
    rvalue: &'a Rvalue,
) -> impl Iterator<Item = (&'a Place, bool)> {
    let source = match rvalue {
        Rvalue::Load(place) | Rvalue::Atomic(AtomicOp::Load, place) => Some((place, false)),
        Rvalue::Atomic(_, place) => Some((place, true)),
        _ => None,
    };
    source.into_iter().chain([(destination, true)])
}
