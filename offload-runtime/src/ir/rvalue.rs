//! What an assignment computes.

use nanoserde::DeJson;
use smallvec::{SmallVec, smallvec};

use super::{FunctionId, LocalId, Math, Place, Scalar};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    /// A type and its bit pattern.
    Const(Scalar, u64),
    /// A whole local. It is a scalar, except as the argument of a call.
    Local(LocalId),
}

impl Operand {
    pub fn index(value: usize) -> Operand {
        Operand::Const(Scalar::U64, value as u64)
    }

    pub fn int(ty: Scalar, value: i128) -> Operand {
        Operand::Const(ty, ty.encode(value))
    }

    pub fn local(self) -> Option<LocalId> {
        if let Operand::Local(local) = self { Some(local) } else { None }
    }

    /// The value of a constant that is not a float.
    pub fn as_int(self) -> Option<i128> {
        match self {
            Operand::Const(ty, bits) if !ty.is_float() => Some(ty.decode(bits)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, DeJson)]
pub enum UnaryOp {
    Neg,
    Not,
}

/// Integer arithmetic wraps, a shift takes its count modulo the width, and a divisor is never 0.
#[derive(Clone, Copy, PartialEq, Eq, Debug, DeJson)]
#[doc(hidden)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Min,
    Max,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }

    /// What a sum or a product starts from. Only -0.0 leaves every float sum as it is.
    pub fn identity(self, ty: Scalar) -> Option<Operand> {
        let (float, int): (f64, u64) = match self {
            BinaryOp::Add => (-0.0, 0),
            BinaryOp::Mul => (1.0, 1),
            BinaryOp::BitXor => (0.0, 0),
            _ => return None,
        };
        let bits = match ty {
            Scalar::F32 => (float as f32).to_bits().into(),
            Scalar::F64 => float.to_bits(),
            _ => int,
        };
        Some(Operand::Const(ty, bits))
    }
}

/// A relaxed atomic access to a scalar. Each yields the value that was there before.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum AtomicOp {
    Load,
    Store(Operand),
    Swap(Operand),
    Update(BinaryOp, Operand),
    CompareExchange(Operand, Operand),
    /// An addition in global memory that yields nothing, so that the thread does not wait for it.
    AddAndForget(Operand),
    /// Adds the first to a `u64` in global memory, and waits until that is at least the second. It
    /// yields what it then finds. Writes that came before another's addition are visible after it.
    Arrive(Operand, Operand),
}

/// Where a thread is. Each is a `u32`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThreadId {
    InBlock,
    BlockSize,
    Block,
    Blocks,
    Multiprocessor,
}

/// What the lanes of a warp do together. `lanes` is a mask of those that take part, all of which
/// must reach the same statement with the same mask.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum WarpOp {
    /// Of `lanes` and a condition: the mask of those for which it is true.
    Vote,
    /// The mask of the lanes that happen to be here together.
    Active,
    /// Roughly how many those are. Only speed may depend on it.
    CountActive,
    /// Of `lanes`, a value and a lane's number: that lane's value.
    ShuffleFrom,
    /// Of `lanes`, a value and a distance: the value of the lane so far above, or the lane's own.
    ShuffleDown,
    /// Of a condition: whether it is true for any thread of the block. It is also the block's barrier.
    AnyInBlock,
}

/// How far a value is hidden from a device's compiler.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hiding {
    /// It cannot tell how the value relates to any other.
    Unrelated,
    /// Nor can it move the statement, or guess the value from the path that led here.
    Pinned,
    /// Not even its assembler can tell where this 32-bit integer comes from. That takes an instruction.
    Remade,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Rvalue {
    Use(Operand),
    Load(Place),
    Address(Place),
    /// The length of a slice.
    Len(Place),
    Unary(UnaryOp, Operand),
    Binary(BinaryOp, Operand, Operand),
    /// Whether `Add`, `Sub` or `Mul` stays within its type.
    Fits(BinaryOp, Operand, Operand),
    /// Rust's `as`, to the type of the destination.
    Cast(Operand),
    /// The same bits, as the type of the destination.
    Transmute(Operand),
    Math(Math, Vec<Operand>),
    Call(FunctionId, Vec<Operand>),
    Zeroed,
    Atomic(AtomicOp, Place),
    /// `Add`, `Sub` or `Mul` of signed integers, whose result is known to fit.
    NoWrap(BinaryOp, Operand, Operand),
    /// A cast between integer types that is known to keep the value.
    Resize(Operand),
    /// The second operand if the first is true, and else the third.
    Select(Operand, Operand, Operand),
    /// A slice of this length and of the destination's type, which starts where the place does.
    Recast(Place, Operand),
    Hide(Hiding, Operand),
    Thread(ThreadId),
    Warp(WarpOp, Vec<Operand>),
}

/// Every pass lists each statement's operands, so those lists stay off the heap.
pub type Few<T> = SmallVec<[T; 4]>;

/// The operands that an rvalue has beside its place's, by `&` or by `&mut` as it is given.
macro_rules! own_operands {
    ($rvalue:expr) => {{
        use {AtomicOp::*, Rvalue::*};
        match $rvalue {
            Use(a)
            | Unary(_, a)
            | Cast(a)
            | Resize(a)
            | Transmute(a)
            | Recast(_, a)
            | Hide(_, a) => smallvec![a],
            Atomic(Store(a) | Swap(a) | Update(_, a) | AddAndForget(a), _) => smallvec![a],
            Binary(_, a, b) | Fits(_, a, b) | NoWrap(_, a, b) => smallvec![a, b],
            Atomic(CompareExchange(a, b) | Arrive(a, b), _) => smallvec![a, b],
            Select(condition, a, b) => smallvec![condition, a, b],
            Math(_, all) | Call(_, all) | Warp(_, all) => Few::from_iter(all),
            Rvalue::Load(_) | Atomic(AtomicOp::Load, _) => Few::new(),
            Address(_) | Len(_) | Zeroed | Thread(_) => Few::new(),
        }
    }};
}

impl Rvalue {
    pub fn place(&self) -> Option<&Place> {
        use Rvalue::*;
        match self {
            Load(place) | Address(place) | Len(place) | Atomic(_, place) | Recast(place, _) => {
                Some(place)
            }
            _ => None,
        }
    }

    pub fn place_mut(&mut self) -> Option<&mut Place> {
        use Rvalue::*;
        match self {
            Load(place) | Address(place) | Len(place) | Atomic(_, place) | Recast(place, _) => {
                Some(place)
            }
            _ => None,
        }
    }

    /// The operands that it reads, those of its place included.
    pub fn operands(&self) -> Few<Operand> {
        let own: Few<&Operand> = own_operands!(self);
        let mut all = Few::from_iter(own.iter().copied().copied());
        if let Some(place) = self.place() {
            all.extend(place.operands());
        }
        all
    }

    /// The operands that it reads, but for those of its place.
    pub fn own_operands_mut(&mut self) -> Few<&mut Operand> {
        own_operands!(self)
    }

    /// Whether it does more than yield a value.
    pub fn has_effect(&self) -> bool {
        use Rvalue::*;
        matches!(self, Atomic(..) | Call(..) | Warp(..) | Hide(Hiding::Pinned, _))
    }
}
