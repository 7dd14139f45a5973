//! Reductions and `private` scratch: the variables of which each thread has its own copy. The body
//! is rewritten to use that copy, and any use that would make the result depend on order is refused.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, Ident, Stmt, parse_quote, parse_quote_spanned};

use super::cells::{self, Meeting};
use crate::Errors;
use crate::clause::Operator;
use crate::names::{self, hidden, located};
use crate::place::{self, FieldPath, bare};
use crate::scope::{Rewriter, Scope, free_variables};
use crate::shadow::{NUMERIC_METHODS, Operation, Shadow};
use crate::tree::{BinaryOp, Role};

#[derive(Clone)]
pub struct Partial {
    /// `None` for `private`.
    pub operator: Option<Operator>,
    pub place: Expr,
    /// In the body, a `&mut` to the thread's copy.
    pub copy: Ident,
    /// Before the loop, a raw pointer to the user's variable.
    pub pointer: Ident,
    /// Before the loop, the buffer that it is a cell of, if it may stay on a device with that.
    pub buffer: Ident,
    /// If the variable is a cell, as `stages[k]` is, or a field of one, its indices up to any range.
    pub positions: Vec<Ident>,
    has_range: bool,
    pub is_used: bool,
    /// The body updates it under an `if`, which unlike `min` and `max` would keep a first NaN.
    pub is_compared: bool,
    pub is_array: bool,
    pub is_scan: bool,
}

/// The operator's name in the IR, and its function in the runtime's `Reducer`.
fn ir_name(operator: Operator) -> (BinaryOp, &'static str) {
    match operator {
        Operator::Add => (BinaryOp::Add, "add"),
        Operator::Mul => (BinaryOp::Mul, "mul"),
        Operator::Min => (BinaryOp::Min, "min"),
        Operator::Max => (BinaryOp::Max, "max"),
        Operator::BitAnd | Operator::And => (BinaryOp::BitAnd, "and"),
        Operator::BitOr | Operator::Or => (BinaryOp::BitOr, "or"),
        Operator::BitXor => (BinaryOp::BitXor, "xor"),
        Operator::MinLoc => (BinaryOp::Lt, ""),
        Operator::MaxLoc | Operator::Merge => (BinaryOp::Gt, ""),
    }
}

impl Partial {
    pub fn new(number: usize, operator: Option<Operator>, place: &Expr) -> Partial {
        let (copy, pointer) =
            (hidden(format_args!("own{number}")), hidden(format_args!("shared{number}")));
        let (mut positions, mut has_range) = (Vec::new(), false);
        place::each_index(&mut place.clone(), &mut |index| {
            has_range |= matches!(bare(index), Expr::Range(_));
            let position = hidden(format_args!("position{number}_{}", positions.len()));
            positions.extend((!has_range).then_some(position));
        });
        Partial {
            operator,
            place: bare(place).clone(),
            copy,
            pointer,
            buffer: hidden(format_args!("buffer{number}")),
            positions,
            has_range,
            is_used: false,
            is_compared: false,
            is_array: false,
            is_scan: false,
        }
    }

    /// Another like it, that no body has used yet.
    pub fn unused(&self) -> Partial {
        Partial { is_used: false, is_array: false, ..self.clone() }
    }

    /// The name of its operator's type in the runtime.
    pub fn op(&self) -> Option<Ident> {
        self.operator.map(|operator| Ident::new(&format!("{:?}", ir_name(operator).0), self.span()))
    }

    /// Its variable, or the buffer that it is a cell of.
    pub fn path(&self) -> FieldPath {
        FieldPath::before_index(&self.place).expect("a place")
    }

    pub fn has_range(&self) -> bool {
        self.has_range
    }

    /// What must hold of the variable before the loop.
    pub fn precondition(&self) -> Option<TokenStream> {
        let (place, rt) = (&self.place, names::Runtime(self.span()));
        self.is_compared
            .then(|| quote_spanned!(self.span()=> #rt::Reducer::start_comparing(#place);))
    }

    /// Statements that make one error of a type that does not suit the clause.
    pub fn vetting(&self) -> TokenStream {
        let own = match self.operator {
            _ if !self.is_used => return TokenStream::new(),
            Some(Operator::Merge) => Some("Merged"),
            None | Some(Operator::MinLoc | Operator::MaxLoc) => None,
            Some(_) => (!self.is_array).then_some("Total"),
        };
        let (span, pointer) = (self.span(), &self.pointer);
        let probes = names::Probes(span);
        let wrappers = own.into_iter().chain(["Scratch"]).map(|name| Ident::new(name, span));
        let vetted =
            wrappers.map(|wrapper| quote_spanned!(span=> (#probes::vetting::#wrapper(#pointer), #pointer).0.vetted().0));
        quote!(#(let #pointer = #vetted;)*)
    }

    /// Where rustc should report a type that does not suit the clause.
    fn span(&self) -> Span {
        place::start(&self.place)
    }

    /// Its role in the tree, and the statement that gives `copy` its type in the shadow.
    pub fn shadow(&self, shadow: &mut Shadow) -> (Role, TokenStream) {
        let (span, Partial { copy, pointer, .. }) = (self.span(), self);
        let rt = names::Runtime(span);
        let mut imagined = quote_spanned!(span=> #rt::imagine(#pointer));
        let role = match self.operator {
            None => Role::Private,
            Some(operator @ (Operator::MinLoc | Operator::MaxLoc)) => {
                imagined = quote_spanned!(span=> #rt::imagine_located(#pointer));
                Role::Location(ir_name(operator).0)
            }
            Some(Operator::Merge) => {
                let slot = names::argument(shadow.slot(), span);
                imagined = quote_spanned!(span=> #rt::imagine_merged(#slot, #pointer));
                Role::Merge(
                    shadow.probe(quote_spanned!(span=> #rt::reduce_identity(#slot))),
                    shadow.probe(quote_spanned!(span=> #rt::reduce_merge(#slot))),
                )
            }
            Some(operator) => Role::Reduction(ir_name(operator).0),
        };
        (role, quote!(let #copy = #imagined;))
    }

    /// The runtime's handler for it on the CPU. It must stand in an `unsafe` block.
    pub fn native(&self) -> TokenStream {
        let span = self.span();
        let (rt, pointer) = (names::Runtime(span), names::argument(&self.pointer, span));
        let op = self.op();
        match self.operator {
            None => quote_spanned!(span=> #rt::partials::private(#pointer)),
            Some(Operator::Merge) => quote_spanned!(span=> #rt::partials::merged(#pointer)),
            Some(Operator::MinLoc | Operator::MaxLoc) => {
                quote_spanned!(span=> #rt::partials::located(#rt::op::#op, #pointer))
            }
            _ if self.is_array && !self.is_scan => {
                quote_spanned!(span=> #rt::partials::array(#rt::op::#op, #rt::grid(#pointer.get())))
            }
            _ => quote_spanned!(span=> #rt::partials::scalar(#rt::op::#op, #pointer)),
        }
    }

    /// How the body may update it.
    pub(super) fn forms(&self) -> String {
        let name = names::spelled(&self.place);
        match self.operator.expect("a reduction") {
            Operator::MinLoc => format!("`if v < {name}.0 {{ {name} = (v, i) }}`"),
            Operator::MaxLoc => format!("`if v > {name}.0 {{ {name} = (v, i) }}`"),
            op @ (Operator::Min | Operator::Max) => format!("`{name} = {name}.{}(e)`", op.symbol()),
            op @ (Operator::And | Operator::Or) => format!("`{name} = {name} {} e`", op.symbol()),
            op => format!("`{name} {0}= e` or `{name} = {name} {0} e`", op.symbol()),
        }
    }

    pub(super) fn own(&self, at: &Expr) -> Expr {
        let copy = located(self.copy.clone(), place::start(at));
        let target = quote_spanned!(copy.span()=> *#copy);
        parse_quote_spanned!(copy.span()=> (#target))
    }
}

pub struct Partials<'a> {
    pub partials: &'a mut [Partial],
    pub errors: &'a mut Errors,
    pub scope: Scope,
}

impl Partials<'_> {
    pub(super) fn named(&self, expr: &Expr) -> Option<usize> {
        self.partials.iter().position(|partial| self.means(expr, &partial.place))
    }

    /// Whether an expression is spelled as a place outside the loop, and still means that.
    fn means(&self, expr: &Expr, place: &Expr) -> bool {
        bare(expr) == bare(place)
            && free_variables(expr).iter().all(|name| self.scope.find(name).is_none())
    }

    /// Whether a place is one of the variables, or lies within one.
    fn is_within_named(&self, place: &Expr) -> bool {
        self.named(place).is_some()
            || place::base(place).is_some_and(|base| self.is_within_named(base))
    }

    /// The variables that are cells of the buffer that some other place is in.
    fn cells_beside(&self, place: &Expr) -> Vec<usize> {
        let path =
            FieldPath::before_index(place).filter(|path| self.scope.find(&path.root).is_none());
        let is_beside = |cell: &Partial| !cell.positions.is_empty() && path == Some(cell.path());
        let cells = (0..self.partials.len()).filter(|&number| is_beside(&self.partials[number]));
        cells.filter(|_| !self.is_within_named(place)).collect()
    }

    /// Lets the body use `stages[j]` beside a reduced `stages[k]`, as long as the two differ.
    fn other_cell(&mut self, place: &mut Expr) -> Option<()> {
        let beside = self.cells_beside(place);
        beside.first()?;
        place::each_index(place, &mut |index| self.expr(index));
        for cell in beside.into_iter().map(|number| &self.partials[number]) {
            match cells::meeting(place, &cell.place) {
                Meeting::Never => {}
                Meeting::If(count) => cells::keep_off(place, cell, count),
                Meeting::Surely => {
                    let name = names::spelled(&cell.place);
                    let message = format!(
                        "each thread has its own `{name}`, so the body can use this buffer only by single cells"
                    );
                    self.errors.add(&*place, message);
                    break;
                }
            }
        }
        Some(())
    }

    /// The reduction that this is, or is a cell or a field of.
    fn updated(&self, target: &Expr) -> Option<(usize, Operator)> {
        match (self.named(target), bare(target)) {
            (Some(number), _) => {
                let is_simple = |op: &Operator| {
                    !matches!(op, Operator::MinLoc | Operator::MaxLoc | Operator::Merge)
                };
                Some(number).zip(self.partials[number].operator.filter(is_simple))
            }
            (None, Expr::Index(cell)) => self.updated(&cell.expr),
            (None, Expr::Field(field)) => self.updated(&field.base),
            _ => None,
        }
    }

    /// The same cell of the thread's copy.
    fn own_cell(&mut self, target: &Expr, number: usize) -> Expr {
        match bare(target) {
            Expr::Index(cell) if self.named(target).is_none() => {
                let mut cell = cell.clone();
                self.partials[number].is_array |= self.named(&cell.expr).is_some();
                *cell.expr = self.own_cell(&cell.expr, number);
                self.expr(&mut cell.index);
                Expr::Index(cell)
            }
            Expr::Field(field) if self.named(target).is_none() => {
                let mut field = field.clone();
                *field.base = self.own_cell(&field.base, number);
                Expr::Field(field)
            }
            _ => self.partials[number].own(target),
        }
    }

    /// `x op= e`, `x = x op e` and `x = x.min(e)`, as calls that wrap and that devices recognise.
    fn update(&mut self, expr: &Expr) -> Option<Expr> {
        let (target, terms, (number, operator)) = match expr {
            Expr::Binary(binary) if Operation::of(&binary.op).assigns() => {
                let found = self.updated(&binary.left)?;
                (
                    &binary.left,
                    vec![(function_for(found.1, &binary.op)?, (*binary.right).clone())],
                    found,
                )
            }
            Expr::Assign(assign) => {
                let found = self.updated(&assign.left)?;
                (
                    &assign.left,
                    terms(bare(&assign.left), &assign.right, found.1)
                        .filter(|terms| !terms.is_empty())?,
                    found,
                )
            }
            _ => return None,
        };
        self.partials[number].is_used = true;
        let (at, mut cell, term) =
            (place::start(target), self.own_cell(target, number), hidden("term"));
        // An index such as `k % h.len()` must not find `h` borrowed already.
        let mut indices = Vec::new();
        place::each_index(&mut cell, &mut |index| {
            let variable = hidden(format_args!("index{}", indices.len()));
            indices.push(quote!(let #variable = #index;));
            *index = parse_quote!(#variable);
        });
        let is_lazy = !self.partials[number].is_array
            && matches!(expr, Expr::Assign(a) if starts_with(&a.right, bare(target)));
        let steps = terms.into_iter().map(|(function, value)| {
            let (function, mut value) = (Ident::new(function, at), bare(&value).clone());
            self.expr(&mut value);
            let (rt, argument) = (names::Runtime(at), names::argument(&term, at));
            let call = quote_spanned!(at=> #rt::Reducer::#function(&mut (#cell), #argument));
            let step = quote!(let #term = #value; #(#indices)* #call;);
            // `x && e` does not evaluate `e` once `x` is false, and `e` may rely on that.
            match operator {
                Operator::And if is_lazy => quote!(if #cell { #step }),
                Operator::Or if is_lazy => quote!(if !#cell { #step }),
                _ => step,
            }
        });
        let steps: TokenStream = steps.collect();
        Some(parse_quote!({ #steps }))
    }

    /// `if v > most { most = v }`, as the `most = most.max(v)` that it stands for.
    fn extreme(&mut self, branch: &syn::ExprIf) -> Option<Expr> {
        let Expr::Binary(test) = bare(&branch.cond) else { return None };
        let (smaller, larger) = place::ordered(test)?;
        let sides = [(smaller, larger, Operator::Max), (larger, smaller, Operator::Min)];
        let (target, value, operator) = sides.into_iter().find(|(target, _, operator)| {
            self.named(target)
                .is_some_and(|number| self.partials[number].operator == Some(*operator))
        })?;
        let is_update = |stmt: &Stmt| matches!(stmt, Stmt::Expr(Expr::Assign(assign), _) if bare(&assign.left) == bare(target) && bare(&assign.right) == bare(value));
        let stmts = &branch.then_branch.stmts;
        if !stmts.iter().any(is_update) || branch.else_branch.is_some() {
            return None;
        }
        let method = Ident::new(operator.symbol(), place::start(target));
        if stmts.len() > 1 {
            self.named(target).filter(|&number| !self.partials[number].is_scan)?;
            let remedy = keep_a_pair(operator, value);
            self.errors.add(&branch.cond, format!(
                "each thread holds only a part of this `{method}`, so the body cannot act on a new one. {remedy}"
            ));
            return Some(parse_quote!(()));
        }
        let number = self.named(target).filter(|_| !place::is_indexed(target))?;
        // The serial loop evaluates the value twice.
        let value = match is_pure(value) {
            true => value.clone(),
            false if leaves_early(value) => return None,
            false => {
                let (at, rt) = (place::start(value), names::Runtime(place::start(value)));
                parse_quote_spanned!(at=> #rt::Reducer::compared(|| #value))
            }
        };
        self.partials[number].is_compared = true;
        self.update(&parse_quote!(#target = (#target).#method(#value)))
    }

    /// `if v < best.0 { best = (v, i) }`, which also notes the iteration, to settle ties.
    fn location(&mut self, branch: &mut syn::ExprIf) -> Option<()> {
        let (Some(Stmt::Expr(Expr::Assign(assign), _)), 1, None) =
            (branch.then_branch.stmts.first(), branch.then_branch.stmts.len(), &branch.else_branch)
        else {
            return None;
        };
        let number = self.named(&assign.left)?;
        let least = match self.partials[number].operator? {
            Operator::MinLoc => true,
            Operator::MaxLoc => false,
            _ => return None,
        };
        let Expr::Tuple(mut found) = bare(&assign.right).clone() else { return None };
        let (own, value) =
            (self.partials[number].own(&assign.left), bare(found.elems.first()?).clone());
        let mut conjuncts = Vec::new();
        split_conjunction(&mut branch.cond, &mut conjuncts);
        let is_best = |side: &Expr| matches!(bare(side), Expr::Field(f) if f.member == syn::Member::from(0) && self.named(&f.base) == Some(number));
        let best_side = |test: &&mut Expr| match bare(test) {
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ (BinOp::Lt(_) | BinOp::Gt(_)),
                right,
                ..
            }) => {
                let on_right = matches!(op, BinOp::Lt(_)) == least;
                let (best, other) = if on_right { (right, left) } else { (left, right) };
                (is_best(best) && *bare(other) == value).then_some(on_right)
            }
            _ => None,
        };
        let (position, on_right) =
            conjuncts.iter().enumerate().find_map(|(i, test)| Some((i, best_side(test)?)))?;
        if let Expr::Binary(test) = place::bare_mut(conjuncts[position]) {
            **(if on_right { &mut test.right } else { &mut test.left }) = parse_quote!(#own.0.0);
        }
        self.expr(&mut branch.cond);
        found.elems.iter_mut().for_each(|part| self.expr(part));
        let iteration = hidden("iteration");
        branch.then_branch = parse_quote!({ #own = (#found, #iteration + 1); });
        self.partials[number].is_used = true;
        Some(())
    }
}

/// The loop to write for the place of a `min` or a `max`.
pub(super) fn keep_a_pair(operator: Operator, value: &Expr) -> String {
    let (name, value) = (operator.symbol(), names::spelled(value));
    let sign = if operator == Operator::Min { '<' } else { '>' };
    format!(
        "To find where it is, keep a pair: `reduction({name}loc: best)` and \
         `if {value} {sign} best.0 {{ best = ({value}, i) }}`"
    )
}

/// Whether syntax shows that evaluating this once is as good as twice.
fn is_pure(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. }) => is_pure(inner),
        Expr::Index(cell) => is_pure(&cell.expr) && is_pure(&cell.index),
        Expr::Binary(binary) => is_pure(&binary.left) && is_pure(&binary.right),
        Expr::MethodCall(call) => {
            NUMERIC_METHODS.iter().any(|name| call.method == name)
                && is_pure(&call.receiver)
                && call.args.iter().all(is_pure)
        }
        _ => false,
    }
}

fn leaves_early(expr: &Expr) -> bool {
    names::has_word(expr, "return break continue") || names::spelled(expr).contains('?')
}

/// Whether a chain of `&&` or `||` tests the target first.
fn starts_with(value: &Expr, target: &Expr) -> bool {
    match bare(value) {
        Expr::Binary(lazy) if matches!(lazy.op, BinOp::And(_) | BinOp::Or(_)) => {
            starts_with(&lazy.left, target)
        }
        first => first == target,
    }
}

fn split_conjunction<'e>(condition: &'e mut Expr, parts: &mut Vec<&'e mut Expr>) {
    if !matches!(bare(condition), Expr::Binary(both) if matches!(both.op, BinOp::And(_))) {
        return parts.push(condition);
    }
    if let Expr::Binary(both) = place::bare_mut(condition) {
        split_conjunction(&mut both.left, parts);
        split_conjunction(&mut both.right, parts);
    }
}

/// The `Reducer` function for an operator of the body, if the reduction allows that operator.
fn function_for(operator: Operator, op: &BinOp) -> Option<&'static str> {
    let (name, function) = ir_name(operator);
    let written = match Operation::of(op) {
        Operation::And => BinaryOp::BitAnd,
        Operation::Or => BinaryOp::BitOr,
        Operation::Value(op) | Operation::Assign(op) => op,
    };
    match written {
        BinaryOp::Sub if operator == Operator::Add => Some("sub"),
        _ => (written == name).then_some(function),
    }
}

/// What `value` folds into `target`, if it is `target` with operators applied.
fn terms(target: &Expr, value: &Expr, operator: Operator) -> Option<Vec<(&'static str, Expr)>> {
    let mut callee = None;
    let (function, left, right) = match bare(value) {
        same if same == target => return Some(Vec::new()),
        Expr::Binary(binary) => {
            (function_for(operator, &binary.op)?, &*binary.left, &*binary.right)
        }
        Expr::MethodCall(call) if call.method == operator.symbol() && call.args.len() == 1 => {
            (ir_name(operator).1, &*call.receiver, &call.args[0])
        }
        Expr::Call(call)
            if call.args.len() == 2
                && names::spelled(&call.func).rsplit("::").next() == Some(operator.symbol()) =>
        {
            callee = Some(&call.func);
            (ir_name(operator).1, &call.args[0], &call.args[1])
        }
        _ => return None,
    };
    let then = |mut terms: Vec<_>, term: &Expr| {
        // The function may be the user's, such as a `max` of magnitudes, so it sees each term.
        let seen = hidden("seen");
        let through =
            callee.map(|callee| parse_quote!({ let #seen = #term; #callee(#seen, #seen) }));
        terms.push((function, through.unwrap_or_else(|| term.clone())));
        terms
    };
    let commuted = || {
        terms(target, right, operator).filter(|_| function != "sub").map(|terms| then(terms, left))
    };
    terms(target, left, operator).map(|terms| then(terms, right)).or_else(commuted)
}

impl Rewriter for Partials<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        self.call_on_scan(stmt);
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let Some(update) = self.update(expr) {
            *expr = update;
            return;
        }
        if let Expr::If(branch) = expr
            && let Some(update) = self.extreme(branch)
        {
            *expr = update;
            return;
        }
        if let Expr::If(branch) = expr
            && self.location(branch).is_some()
        {
            return;
        }
        if let Expr::MethodCall(call) = expr
            && let Some((number, _)) =
                self.updated(&call.receiver).filter(|_| place::asks_size(call))
        {
            self.partials[number].is_used = true;
            self.partials[number].is_array |= self.named(&call.receiver).is_some();
            *call.receiver = self.own_cell(&call.receiver, number);
            return;
        }
        if let Expr::MethodCall(call) = expr
            && place::asks_size(call)
            && !self.cells_beside(&call.receiver).is_empty()
        {
            return place::each_index(&mut call.receiver, &mut |index| self.expr(index));
        }
        self.change_scan(expr);
        let Some(number) = self.named(expr) else {
            return self.other_cell(expr).unwrap_or_else(|| self.descend(expr));
        };
        let partial = &mut self.partials[number];
        if partial.is_scan || matches!(partial.operator, None | Some(Operator::Merge)) {
            partial.is_used = true;
            *expr = if partial.is_scan { partial.observed(expr) } else { partial.own(expr) };
            return;
        }
        let (name, forms) = (names::spelled(&partial.place), partial.forms());
        let message = format!(
            "each thread holds only a part of the reduction `{name}`, so the body may only use it as {forms}"
        );
        self.errors.add_once(expr.to_token_stream(), message);
        // Later checks would only add advice that contradicts this.
        *expr = syn::parse_quote!(());
    }
}
