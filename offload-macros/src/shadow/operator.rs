//! Operators, indexing and casts. Unless syntax shows that the operands are built in, a probe asks
//! which implementation rustc chose.

use proc_macro2::Span;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, Stmt, UnOp};

use super::Shadow;
use super::expr::{is_open_number, number};
use crate::names::Runtime;
use crate::place::{self, member_name};
use crate::scope::{Sort, primitive_name};
use crate::tree::{BinaryOp, Node, ProbeId, TypeRef, UnaryOp};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    And,
    Or,
    /// Such as `+` or `<`.
    Value(BinaryOp),
    /// Such as `+=`.
    Assign(BinaryOp),
}

impl Operation {
    pub fn of(op: &BinOp) -> Operation {
        macro_rules! table {
            ($($name:ident $(/ $assign:ident)?),*) => {
                match op {
                    $(
                        BinOp::$name(_) => Operation::Value(BinaryOp::$name),
                        $(BinOp::$assign(_) => Operation::Assign(BinaryOp::$name),)?
                    )*
                    BinOp::And(_) => Operation::And,
                    _ => Operation::Or,
                }
            };
        }
        table! {
            Add / AddAssign, Sub / SubAssign, Mul / MulAssign, Div / DivAssign, Rem / RemAssign,
            BitAnd / BitAndAssign, BitOr / BitOrAssign, BitXor / BitXorAssign,
            Shl / ShlAssign, Shr / ShrAssign, Eq, Ne, Lt, Le, Gt, Ge
        }
    }

    pub fn gives_bool(self) -> bool {
        match self {
            Operation::And | Operation::Or => true,
            Operation::Value(op) => op.is_comparison(),
            Operation::Assign(_) => false,
        }
    }

    pub fn assigns(self) -> bool {
        matches!(self, Operation::Assign(_))
    }
}

impl Shadow<'_> {
    fn probe_overload(
        &mut self,
        function: &str,
        op: &str,
        left: Ident,
        right: Ident,
        span: Span,
    ) -> ProbeId {
        crate::forgotten::suspect::of_trait(op, None);
        let (rt, function, op) = (Runtime(span), Ident::new(function, span), Ident::new(op, span));
        let [left, right] = [left, right].map(|slot| crate::names::argument(slot, span));
        let probes = crate::names::Probes(span);
        self.probe(quote_spanned!(span=> #probes::#function(#rt::op::#op, #left, #right)))
    }

    /// A place, which is written or borrowed `mut` if `mutable`.
    pub(super) fn place(&mut self, expr: &mut Expr, mutable: bool) -> Node {
        let start = matches!(place::bare(expr), Expr::Index(_)).then(|| place::start(expr));
        match place::bare_mut(expr) {
            Expr::Field(field) => Node::Field(
                Box::new(self.place(&mut field.base, mutable)),
                member_name(&field.member),
            ),
            Expr::Index(index) => {
                let is_builtin =
                    self.untyped || matches!(self.sort(&index.expr), Sort::Sequence(_));
                let (base, position) =
                    (self.place(&mut index.expr, mutable), self.hinted(&mut index.index));
                let span = index.bracket_token.span.join();
                let probe = (!is_builtin).then(|| {
                    let container = self.watch_place(&mut index.expr, span);
                    let position = self.watch_value(&mut index.index, span);
                    let op = if mutable { "IndexMut" } else { "Index" };
                    self.probe_overload("indexing", op, container, position, span)
                });
                self.at(
                    start.expect("an index"),
                    Node::Index(Box::new(base), Box::new(position), probe),
                )
            }
            other => self.expr(other),
        }
    }

    pub(super) fn operator(&mut self, expr: &mut Expr) -> Node {
        // A chain starts where its left side does, which is then known without a walk down it.
        let is_chain =
            matches!(expr, Expr::Binary(binary) if matches!(*binary.left, Expr::Binary(_)));
        let start = (!is_chain).then(|| place::start(expr));
        let node = match expr {
            Expr::Unary(unary) => self.unary(unary, false),
            Expr::Binary(binary) => self.binary(binary),
            _ => unreachable!("the caller checked"),
        };
        match (start, &node) {
            (Some(start), _) => self.at(start, node),
            (None, Node::Binary(_, left, ..) | Node::And(left, _) | Node::Or(left, _)) => {
                match **left {
                    Node::At(line, column, _) => Node::At(line, column, Box::new(node)),
                    _ => node,
                }
            }
            _ => node,
        }
    }

    fn unary(&mut self, unary: &mut syn::ExprUnary, under_cast: bool) -> Node {
        let op = match unary.op {
            UnOp::Deref(_) => return Node::Deref(Box::new(self.expr(&mut unary.expr))),
            UnOp::Not(_) => UnaryOp::Not,
            _ => UnaryOp::Neg,
        };
        let is_builtin = self.is_primitive(&unary.expr) || ends_in_number(&unary.expr);
        let operand = if under_cast {
            self.cast_operand(&mut unary.expr)
        } else {
            self.expr(&mut unary.expr)
        };
        let probe = (!is_builtin).then(|| {
            // As a value it would be coerced to the type that is expected of the result.
            let operand = self.watch_place(&mut unary.expr, unary.op.span());
            self.probe_overload(
                "overload",
                &format!("{op:?}"),
                operand.clone(),
                operand,
                unary.op.span(),
            )
        });
        Node::Unary(op, Box::new(operand), probe)
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) -> Node {
        let operation = Operation::of(&binary.op);
        // Down a long sum, asking about the left side at each term would take quadratic time.
        let is_chain = matches!(*binary.left, Expr::Binary(_));
        let left_is_primitive = !is_chain && self.is_primitive(&binary.left);
        let left = Box::new(self.left_operand(operation, binary));
        let left_is_primitive = left_is_primitive || is_chain && gives_primitive(&left);
        let is_builtin =
            operation.gives_bool() || left_is_primitive && self.is_primitive(&binary.right);
        let right = Box::new(self.hinted(&mut binary.right));
        let probe = (!is_builtin).then(|| self.watch_operands(operation, binary));
        match operation {
            Operation::And => Node::And(left, right),
            Operation::Or => Node::Or(left, right),
            Operation::Value(op) => Node::Binary(op, left, right, probe),
            Operation::Assign(op) => Node::Compound(op, left, right, probe),
        }
    }

    /// A bare number on the left takes the type of the right side, if that has one to give.
    fn left_operand(&mut self, operation: Operation, binary: &mut syn::ExprBinary) -> Node {
        match operation {
            Operation::Assign(_) => self.place(&mut binary.left, true),
            Operation::Value(BinaryOp::Shl | BinaryOp::Shr) => self.expr(&mut binary.left),
            _ if is_open_number(&binary.right) => self.expr(&mut binary.left),
            _ => self.hinted(&mut binary.left),
        }
    }

    /// Rewrites both operands so that rustc reports which impl of the operator they choose.
    fn watch_operands(&mut self, operation: Operation, binary: &mut syn::ExprBinary) -> ProbeId {
        let span = binary.op.span();
        let (name, left) = match operation {
            Operation::Value(op) => (format!("{op:?}"), self.watch_value(&mut binary.left, span)),
            Operation::Assign(op) => {
                (format!("{op:?}Assign"), self.watch_place(&mut binary.left, span))
            }
            Operation::And | Operation::Or => unreachable!("these cannot be overloaded"),
        };
        let right = self.watch_value(&mut binary.right, span);
        self.probe_overload("overload", &name, left, right, span)
    }

    pub(super) fn cast(&mut self, expr: &mut Expr) -> Node {
        let Expr::Cast(cast) = expr else { unreachable!("the caller checked") };
        let (value, span) = (self.cast_operand(&mut cast.expr), cast.ty.span());
        let ty = match primitive_name(&cast.ty) {
            Some(name) => TypeRef::Primitive(name),
            None => TypeRef::Probe(
                self.probe_type_of(expr, span).expect("the library casts to primitives"),
            ),
        };
        Node::Cast(Box::new(value), ty)
    }

    /// A number under a cast takes the cast's type, which it would not do through a probe.
    fn cast_operand(&mut self, expr: &mut Expr) -> Node {
        if !ends_in_number(expr) {
            return self.expr(expr);
        }
        if number(expr).is_some() {
            return self.hinted(expr);
        }
        match place::bare_mut(expr) {
            Expr::Unary(unary) => self.unary(unary, true),
            Expr::Block(block) if block.block.stmts.len() == 1 => match &mut block.block.stmts[0] {
                Stmt::Expr(tail, None) => self.cast_operand(tail),
                _ => unreachable!("it ends in a number"),
            },
            _ => self.refuse(expr, "give the number that ends this block a suffix, such as `1u64`"),
        }
    }
}

/// Whether this is the tree of an operator that needed no probe.
fn gives_primitive(node: &Node) -> bool {
    match node {
        Node::At(_, _, inner) => gives_primitive(inner),
        other => matches!(other, Node::Binary(.., None) | Node::And(..) | Node::Or(..)),
    }
}

fn ends_in_number(expr: &Expr) -> bool {
    match place::bare(expr) {
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => ends_in_number(&unary.expr),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(tail, None)) if ends_in_number(tail))
        }
        other => is_open_number(other),
    }
}
