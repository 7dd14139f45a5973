//! Expressions for passes to write, such as `block * size + thread`. `Build::eval` flattens one.

use super::*;

#[derive(Clone)]
pub enum Term {
    Operand(Operand),
    /// An integer that takes the type of what it is combined with.
    Number(i128),
    Of(Scalar, Rvalue),
    Binary(BinaryOp, Box<[Term; 2]>),
    Not(Box<Term>),
    Cast(Scalar, Box<Term>),
    Select(Box<[Term; 3]>),
}

macro_rules! conversions {
    ($($from:ty, |$value:ident| $term:expr;)*) => {
        $(impl From<$from> for Term {
            fn from($value: $from) -> Term {
                $term
            }
        })*
    };
}

conversions! {
    Operand, |operand| Term::Operand(operand);
    LocalId, |local| Term::Operand(Operand::Local(local));
    bool, |truth| Term::Operand(Operand::Const(Scalar::Bool, truth.into()));
    i32, |number| Term::Number(number.into());
    u32, |number| Term::Number(number.into());
    u64, |number| Term::Number(number.into());
    usize, |number| Term::Number(number as i128);
    Place, |place| Term::Of(place.ty.scalar().expect("a term is a scalar"), Rvalue::Load(place));
    ThreadId, |id| Term::Of(Scalar::U32, Rvalue::Thread(id));
    Setting, |setting| setting.place().into();
}

macro_rules! methods {
    ($($name:ident $op:ident)*) => {
        $(fn $name(self, other: impl Into<Term>) -> Term {
            self.with(BinaryOp::$op, other)
        })*
    };
}

/// What Rust has no overloadable operator for.
pub trait Arithmetic: Into<Term> {
    fn with(self, op: BinaryOp, other: impl Into<Term>) -> Term {
        Term::Binary(op, Box::new([self.into(), other.into()]))
    }

    methods!(below Lt at_most Le above Gt equals Eq differs Ne lesser Min greater Max);

    /// Rust's `as`.
    fn to(self, ty: Scalar) -> Term {
        Term::Cast(ty, Box::new(self.into()))
    }

    /// `if self { then } else { otherwise }`, with both sides computed.
    fn pick(self, then: impl Into<Term>, otherwise: impl Into<Term>) -> Term {
        Term::Select(Box::new([self.into(), then.into(), otherwise.into()]))
    }

    /// The quotient, rounded up.
    fn parts_of(self, size: impl Into<Term>) -> Term {
        let size = size.into();
        (self.into() + (size.clone() - 1)) / size
    }
}

macro_rules! operators {
    ($($ty:ty),*) => {
        $(impl Arithmetic for $ty {}

        impl std::ops::Not for $ty {
            type Output = Term;
            fn not(self) -> Term {
                Term::Not(Box::new(self.into()))
            }
        }

        operators!(@ $ty: Add add Sub sub Mul mul Div div Rem rem BitAnd bitand BitOr bitor BitXor bitxor Shl shl Shr shr);)*
    };
    (@ $ty:ty: $($op:ident $method:ident)*) => {
        $(impl<T: Into<Term>> std::ops::$op<T> for $ty {
            type Output = Term;
            fn $method(self, other: T) -> Term {
                self.with(BinaryOp::$op, other)
            }
        })*
    };
}

operators!(Term, Operand, ThreadId, Setting);

impl Term {
    /// A `Number` becomes a constant of type `context`.
    pub(super) fn flatten(self, to: &mut impl Build, context: Option<Scalar>) -> Operand {
        let scalar = |to: &mut _, operand| Build::parts(to).0.scalar(operand);
        match self {
            Term::Operand(operand) => operand,
            Term::Number(number) => Operand::int(context.expect("a number needs a type"), number),
            Term::Of(ty, rvalue) => to.compute(ty, rvalue),
            Term::Binary(op, sides) => {
                let [left, right] =
                    Term::flatten_alike(*sides, to, context.filter(|_| !op.is_comparison()));
                folded(op, scalar(to, left), left, right)
                    .unwrap_or_else(|| to.binary(op, left, right))
            }
            Term::Not(term) => {
                let operand = term.flatten(to, context);
                let ty = scalar(to, operand);
                to.compute(ty, Rvalue::Unary(UnaryOp::Not, operand))
            }
            Term::Cast(ty, term) => {
                let operand = term.flatten(to, Some(ty));
                match operand.as_int() {
                    _ if scalar(to, operand) == ty => operand,
                    Some(number) if ty.is_int() => Operand::int(ty, number),
                    _ => to.compute(ty, Rvalue::Cast(operand)),
                }
            }
            Term::Select(parts) => {
                let [condition, then, otherwise] = *parts;
                let condition = condition.flatten(to, None);
                let [then, otherwise] = Term::flatten_alike([then, otherwise], to, context);
                let ty = scalar(to, then);
                to.compute(ty, Rvalue::Select(condition, then, otherwise))
            }
        }
    }

    /// Terms of one type, which the first that is no mere number decides.
    pub(super) fn flatten_alike<const N: usize>(
        terms: [Term; N],
        to: &mut impl Build,
        mut context: Option<Scalar>,
    ) -> [Operand; N] {
        let mut typed = None;
        let terms = terms.map(|term| match term {
            Term::Number(_) => term,
            _ => {
                let operand = term.flatten(to, typed.or(context));
                typed = typed.or(Some(to.parts().0.scalar(operand)));
                Term::Operand(operand)
            }
        });
        context = typed.or(context);
        terms.map(|term| term.flatten(to, context))
    }
}

/// The result, where it needs no statement.
fn folded(op: BinaryOp, ty: Scalar, left: Operand, right: Operand) -> Option<Operand> {
    use BinaryOp::*;
    let number = match (op, left.as_int(), right.as_int()) {
        (Add, Some(a), Some(b)) => a + b,
        (Sub, Some(a), Some(b)) => a - b,
        (Mul, Some(a), Some(b)) => a.wrapping_mul(b),
        (Div, Some(a), Some(b)) => a.checked_div(b)?,
        (Add | Sub, _, Some(0)) | (Mul | Div, _, Some(1)) => return Some(left),
        (Add, Some(0), _) | (Mul, Some(1), _) => return Some(right),
        (Mul, Some(0), _) | (Mul, _, Some(0)) | (Rem, _, Some(1)) => 0,
        _ => return None,
    };
    Some(Operand::int(ty, number))
}
