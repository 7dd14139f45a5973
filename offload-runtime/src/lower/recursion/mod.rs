//! Calls that lead back to a function that is being lowered. See `README.md`.

mod lifetimes;
mod stack;

use std::any::TypeId;
use std::collections::{HashMap, HashSet};

use super::value::{Value, common_ty};
use super::{Flow, Lowerer, Stop};
use crate::ir::*;

/// How many calls of one function may be active at once.
pub const MAX_DEPTH: usize = 128;

/// A GPU sets every frame aside for each thread that it can hold.
const MAX_FRAME_BYTES: usize = 1024;

/// What a site calls, until its head has become a loop.
const SITE: FunctionId = FunctionId(usize::MAX);

/// A function, or a method of a trait object, and its name.
pub type Key = (TypeId, &'static str);

/// The message of the panic past the limit.
pub fn too_deep(name: &str) -> String {
    format!(
        "recursion too deep: `{name}` would have more than {MAX_DEPTH} calls active at once, which \
         is the limit in offloaded code"
    )
}

/// What earlier attempts at lowering have found.
#[derive(Default)]
pub struct Heads {
    /// Of each head, the parameters that a site changes.
    changing: HashMap<Key, HashSet<usize>>,
    /// What each has been seen to return, where its signature does not tell.
    results: HashMap<Key, Ty>,
    /// Those that have once made way for a head inside them.
    demoted: HashSet<Key>,
}

#[derive(Default)]
pub struct Recursion {
    pub heads: Heads,
    /// The functions that are being lowered, outermost first.
    calls: Vec<Active>,
    /// The heads among them.
    open: Vec<Open>,
    /// The arrays of frames so far.
    stacks: Vec<LocalId>,
}

impl Recursion {
    pub fn knowing(heads: Heads) -> Recursion {
        Recursion { heads, ..Recursion::default() }
    }

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }
}

/// A call that is being lowered.
#[derive(Clone, Copy)]
pub struct Active {
    pub key: Key,
    /// A cycle through it cannot run away on the CPU.
    pub limits_depth: bool,
}

struct Open {
    key: Key,
    /// As the body has them.
    arguments: Vec<Value>,
    depth: Operand,
    result: Ty,
}

/// The types of a function's parameters and of its result, where they are known.
pub type Types = (Vec<Option<Ty>>, Option<Ty>);

fn is_same(a: &Value, b: &Value) -> bool {
    let all = |a: &[Value], b: &[Value]| a.iter().zip(b).all(|(a, b)| is_same(a, b));
    a.ty() == b.ty()
        && match (a, b) {
            (Value::Const(_, a), Value::Const(_, b)) => a == b,
            (Value::At(a), Value::At(b)) | (Value::Ref(a, _), Value::Ref(b, _)) => {
                a.place == b.place
            }
            (Value::Tuple(a), Value::Tuple(b)) => all(a, b),
            (Value::Variant(_, one, a), Value::Variant(_, other, b)) => one == other && all(a, b),
            (Value::Text(a), Value::Text(b)) => a == b,
            _ => false,
        }
}

impl Lowerer {
    /// One call. `body` lowers the function on some arguments.
    pub(super) fn enter(
        &mut self,
        call @ Active { key, .. }: Active,
        types: impl FnOnce(&Self) -> Flow<Types>,
        arguments: Vec<Value>,
        body: impl FnOnce(&mut Self, Vec<Value>) -> Flow,
    ) -> Flow {
        let Recursion { heads, calls, .. } = &mut self.recursion;
        let body = |this: &mut Self, arguments| {
            this.recursion.calls.push(call);
            let result = body(this, arguments);
            this.recursion.calls.pop();
            result
        };
        if !heads.changing.contains_key(&key) {
            let since_head = calls.iter().rev().map(|call| call.key);
            if since_head.take_while(|call| !heads.changing.contains_key(call)).any(|c| c == key) {
                heads.changing.insert(key, HashSet::new());
                return Err(Stop::Again);
            }
            return body(self, arguments);
        }
        let (parameters, result) = types(self)?;
        let coerced = arguments.into_iter().zip(parameters).map(|(argument, ty)| match ty {
            Some(ty) => self.coerce(argument, ty),
            None => self.read(argument),
        });
        let arguments = coerced.collect::<Flow<Vec<_>>>()?;
        match self.recursion.open.iter().rposition(|open| open.key == key) {
            None => self.head(key, result, arguments, body),
            Some(last) if last + 1 == self.recursion.open.len() => self.site(arguments),
            Some(_) => self.make_way(key),
        }
    }

    /// An outer head is called from within an inner one, which may be in every cycle itself.
    fn make_way(&mut self, outer: Key) -> Flow {
        let Recursion { heads, open, .. } = &mut self.recursion;
        if heads.demoted.insert(outer) {
            heads.changing.remove(&outer);
            return Err(Stop::Again);
        }
        let (outer, inner) = (outer.1, open.last().expect("the inner head").key.1);
        self.refuse(format!(
            "`{outer}` and `{inner}` call each other, and each also recurses without the other, \
             which offloaded code cannot do; join them into one function"
        ))
    }

    /// Temporaries that hold the arguments of the parameters that change.
    fn changing_arguments(&mut self, key: Key, arguments: &[Value]) -> Flow<Vec<(usize, LocalId)>> {
        let changing = self.recursion.heads.changing[&key].clone();
        let arguments = arguments.iter().enumerate().filter(|(at, _)| changing.contains(at));
        arguments.map(|(at, argument)| Ok((at, self.whole_local(argument.clone())?))).collect()
    }

    /// The CPU makes real calls, so something in each cycle has to stop it before its stack overflows.
    fn require_limit(&self) -> Flow<()> {
        let Recursion { calls, open, .. } = &self.recursion;
        let head = open.last().expect("a head").key;
        let cycle =
            &calls[calls.iter().rposition(|call| call.key == head).expect("it is active")..];
        if cycle.iter().any(|call| call.limits_depth) {
            return Ok(());
        }
        let name = head.1;
        self.refuse(format!(
            "`{name}` is recursive in a way that its attribute cannot see, so the CPU would not stop \
             it at {MAX_DEPTH} calls; mark it `#[offload(recursive)]`, and do not make it a `const fn`"
        ))
    }

    fn site(&mut self, arguments: Vec<Value>) -> Flow {
        self.require_limit()?;
        let Recursion { heads, open, .. } = &mut self.recursion;
        let Open { key, depth, result, arguments: ref first } = *open.last().expect("its head");
        let changing = heads.changing.get_mut(&key).expect("a head");
        let known = changing.len();
        changing.extend((0..first.len()).filter(|&at| !is_same(&first[at], &arguments[at])));
        if changing.len() > known {
            return Err(Stop::Again);
        }
        let types = Vec::from_iter(first.iter().map(Value::ty));
        let coerced = arguments.into_iter().zip(types).map(|(value, ty)| self.coerce(value, ty));
        let arguments = coerced.collect::<Flow<Vec<_>>>()?;
        let passed = self.changing_arguments(key, &arguments)?;
        let depth = self.compute(Scalar::U64, Rvalue::Use(depth));
        let has_room = self.binary(BinaryOp::Lt, depth, Operand::index(MAX_DEPTH - 1));
        self.check(has_room, &too_deep(key.1), &[]);
        let passed = passed.into_iter().map(|(_, local)| Operand::Local(local)).collect();
        let returned = self.compute(result, Rvalue::Call(SITE, passed));
        self.read(self.value(returned))
    }

    fn head(
        &mut self,
        key: Key,
        written: Option<Ty>,
        arguments: Vec<Value>,
        body: impl FnOnce(&mut Self, Vec<Value>) -> Flow,
    ) -> Flow {
        let result =
            written.or(self.recursion.heads.results.get(&key).copied()).unwrap_or(Ty::never());
        // Only the thread of an iteration counts its calls.
        (self.kernel.recurses, self.kernel.teams_keep_to_core) = (true, true);
        let first = self.changing_arguments(key, &arguments)?;
        let returned = self.local(result, "returned", LocalKind::Variable);
        let depth = self.declare("depth", Operand::index(0));
        let (own, mut inner, mut parameters) =
            (LocalId(self.kernel.locals.len()), arguments, Vec::new());
        for (at, argument) in first {
            let parameter = self.kernel.add_local(inner[at].ty(), "", LocalKind::Temporary);
            inner[at] = self.kernel.local(parameter).into();
            parameters.push((parameter, argument));
        }
        self.recursion.open.push(Open { key, arguments: inner.clone(), depth, result });
        let were_plain = std::mem::replace(&mut self.teams.are_plain, true);
        let body = self.piece(|this| {
            let value = body(this, inner)?;
            let seen = common_ty(result, value.ty());
            if seen.contains(&Ty::is_closure) {
                return this
                    .refuse(format!("`{}` is recursive, so it cannot return a closure", key.1));
            }
            if written.is_none() && seen != result {
                this.recursion.heads.results.insert(key, seen);
                return Err(Stop::Again);
            }
            this.initialise(returned.clone(), value)
        });
        self.teams.are_plain = were_plain;
        self.recursion.open.pop();
        let head = stack::Head { own, parameters, depth, returned: returned.clone() };
        let others = self.recursion.stacks.clone();
        let frames = head.into_loop(self, body?, &others);
        let bytes = self.kernel.locals[frames.0].ty.size / MAX_DEPTH;
        if bytes > MAX_FRAME_BYTES {
            return self.refuse(format!(
                "each call of the recursive `{}` keeps {bytes} bytes, and the limit is \
                 {MAX_FRAME_BYTES}; declare its large arrays in its caller, and pass them by reference",
                key.1
            ));
        }
        self.recursion.stacks.push(frames);
        self.read(returned.into())
    }
}

fn is_site(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Assign(_, Rvalue::Call(SITE, _)))
}

fn has_site(stmt: &Stmt) -> bool {
    stmt.contains(&is_site)
}
