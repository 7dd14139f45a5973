//! What a team loop borrows of the variables around it, where syntax shows that. On the CPU its closure
//! takes those as parameters, which the runtime can copy. Whatever is in doubt stays a capture.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, Expr, Ident, Macro, Pat, Stmt};

use crate::names::{self, hidden, is_among, runtime};
use crate::parallel::native::target_of;
use crate::parallel::uses::outermost;
use crate::place::{self, FieldPath};
use crate::scope::{Arguments, Rewriter, Scope, is_same_variable};
use crate::shadow::Operation;

/// Methods that a number has by value.
const READING_METHODS: &str = "abs sqrt cbrt powi powf exp ln log2 log10 sin cos tan tanh atan2 hypot \
                               min max mul_add floor ceil round recip signum is_nan is_finite";

#[derive(Default)]
pub struct Borrows {
    /// What it only reads.
    pub held: Vec<FieldPath>,
    /// The buffers that it uses only cell by cell, and assigns.
    pub lent: Vec<FieldPath>,
}

#[derive(Clone, Copy, PartialEq)]
enum How {
    Read,
    /// It is passed on, called, or a method's receiver. That changes it only if it is a `&mut` or `mut`.
    Passed,
    Unknown,
    Written,
}

struct Mention {
    path: FieldPath,
    how: How,
    /// How many indices follow the path. To ask its size counts as one.
    indices: usize,
    /// A variable of the loop has this name, or a `*` is on the way.
    is_obscure: bool,
}

impl Borrows {
    /// `is_variable` tells the variables of `around` that are not passed in some other way.
    pub fn of(body: &Block, around: &Scope, is_variable: impl Fn(&Ident) -> bool) -> Borrows {
        let mut found = Mentions::default();
        found.block(&mut body.clone());
        let mut borrows = Borrows::default();
        let paths = found.all.iter().map(|mention| &mention.path);
        for path in outermost(paths.filter(|path| is_variable(&path.root))) {
            let own = || found.all.iter().filter(|mention| path.contains(&mention.path));
            let Some(depth) = around.resolve(&path.root) else { continue };
            if own().any(|own| own.is_obscure || !is_same_variable(&own.path.root, &path.root)) {
                continue;
            }
            let reads = |mention: &Mention| match mention.how {
                How::Read => true,
                How::Passed if mention.path.fields.is_empty() && around.is_immutable(depth) => true,
                How::Passed | How::Unknown => around.is_shared_reference(depth),
                How::Written => false,
            };
            if own().all(reads) {
                borrows.held.push(path);
            } else if own().all(|own| own.path == path && own.indices > 0)
                && own().any(|own| own.how == How::Written && own.indices == 1)
                && !found.has_unread_macro
            {
                borrows.lent.push(path);
            }
        }
        borrows
    }

    /// Whether the loop calls one of the variables, which is then a closure.
    pub fn calls_any(&self, body: &Block) -> bool {
        let mut found = Mentions::default();
        found.block(&mut body.clone());
        found.called.iter().any(|called| self.held.contains(called))
    }

    /// Has the body reach each place through a parameter, which is a reference to it.
    pub fn redirect(&self, body: &mut Block) -> Passed {
        let (rt, Borrows { held, lent }) = (runtime(), self);
        let parameters = |kind, paths: &[FieldPath]| {
            Vec::from_iter((0..paths.len()).map(|number| hidden(format_args!("{kind}{number}"))))
        };
        let (references, views) = (parameters("held", held), parameters("lent", lent));
        let places = held.iter().chain(lent).zip(references.iter().chain(&views)).collect();
        Redirect { scope: Scope::default(), places }.block(body);
        let hold = |path: &FieldPath| {
            let is_variable = path.fields.is_empty();
            quote!(#rt::team::Holder::<_, #is_variable>(&#path).held())
        };
        let lend = |path: &FieldPath| {
            let method = Ident::new("lent", path.root.span());
            quote!(#rt::team::Lender(#path.__reborrow()).#method())
        };
        let references = references.iter().map(|name| quote!(#rt::team::Held(#name, _)));
        let imports = (!held.is_empty() || !lent.is_empty()).then(|| {
            quote! {
                #[allow(unused_imports)]
                use #rt::team::{HoldOpaque as _, LendWhole as _, Reborrow as _};
            }
        });
        Passed {
            imports,
            held: [pairs(held.iter().map(hold)), pairs(references)],
            lent: [pairs(lent.iter().map(lend)), pairs(views)],
        }
    }
}

/// Each kind has the argument that makes it, and the parameter's pattern.
pub struct Passed {
    pub imports: Option<TokenStream>,
    pub held: [TokenStream; 2],
    pub lent: [TokenStream; 2],
}

/// `(a, (b, ()))`.
pub fn pairs(all: impl IntoIterator<Item: ToTokens, IntoIter: DoubleEndedIterator>) -> TokenStream {
    all.into_iter().rfold(quote!(()), |rest, first| quote!((#first, #rest)))
}

struct Redirect<'a> {
    scope: Scope,
    places: Vec<(&'a FieldPath, &'a Ident)>,
}

impl Rewriter for Redirect<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        let path = FieldPath::of(expr);
        let found = self.places.iter().find(|(place, _)| Some(*place) == path.as_ref());
        let (Some(path), Some((_, parameter))) = (&path, found) else { return self.descend(expr) };
        let at = path.root.span();
        *expr = target_of(names::located((*parameter).clone(), at), at);
    }
}

#[derive(Default)]
struct Mentions {
    scope: Scope,
    all: Vec<Mention>,
    called: Vec<FieldPath>,
    /// A macro's arguments are not expressions, so they may use anything.
    has_unread_macro: bool,
}

impl Mentions {
    fn used(&mut self, expr: &mut Expr, how: How) {
        let Some(path) = FieldPath::before_index(expr) else { return self.expr_within(expr) };
        let mut steps = std::iter::successors(Some(&*expr), |step| place::base(step));
        let indices = place::indices(expr);
        let is_obscure = self.scope.find(&path.root).is_some()
            || steps.any(|step| matches!(place::bare(step), Expr::Unary(_)));
        let how = if how == How::Passed && indices > 0 { How::Unknown } else { how };
        self.all.push(Mention { path, how, indices, is_obscure });
        place::each_index(expr, &mut |index| self.used(index, How::Read));
    }

    /// A cell as an argument is copied, unless it is a `&mut`; see `stmt`.
    fn argument(&mut self, argument: &mut Expr) {
        self.used(argument, if place::is_indexed(argument) { How::Read } else { How::Passed });
    }

    fn expr_within(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Paren(inner) => self.expr_within(&mut inner.expr),
            Expr::Assign(assign) => {
                self.assigned(&mut assign.left);
                self.argument(&mut assign.right);
            }
            Expr::Binary(binary) if !matches!(binary.op, syn::BinOp::And(_)) => {
                let assigns = Operation::of(&binary.op).assigns();
                self.used(&mut binary.left, if assigns { How::Written } else { How::Read });
                self.used(&mut binary.right, How::Read);
            }
            Expr::Unary(syn::ExprUnary { expr, .. }) => self.used(expr, How::Read),
            Expr::Cast(cast) => self.used(&mut cast.expr, How::Read),
            Expr::Reference(borrow) => {
                let how = borrow.mutability.map_or(How::Read, |_| How::Written);
                self.used(&mut borrow.expr, how);
            }
            Expr::Call(call) => {
                self.called.extend(FieldPath::of(&call.func));
                self.used(&mut call.func, How::Passed);
                call.args.iter_mut().for_each(|argument| self.argument(argument));
            }
            Expr::MethodCall(call) => {
                let asks_size = place::asks_size(call);
                let reads =
                    place::is_indexed(&call.receiver) && is_among(READING_METHODS, &call.method);
                let position = self.all.len();
                self.used(
                    &mut call.receiver,
                    if asks_size || reads { How::Read } else { How::Passed },
                );
                if asks_size && FieldPath::of(&call.receiver).is_some() {
                    self.all[position].indices = 1;
                }
                call.args.iter_mut().for_each(|argument| self.argument(argument));
            }
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter_mut().for_each(|part| self.argument(part));
            }
            Expr::Match(syn::ExprMatch { expr: tested, .. })
            | Expr::Let(syn::ExprLet { expr: tested, .. }) => {
                // A pattern may borrow what it tests.
                self.used(&mut std::mem::replace(&mut **tested, Expr::PLACEHOLDER), How::Unknown);
                self.descend(expr);
            }
            _ => self.descend(expr),
        }
    }

    fn assigned(&mut self, target: &mut Expr) {
        match place::bare_mut(target) {
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter_mut().for_each(|part| self.assigned(part));
            }
            Expr::Call(call) => call.args.iter_mut().for_each(|part| self.assigned(part)),
            Expr::Struct(whole) => {
                whole.fields.iter_mut().for_each(|part| self.assigned(&mut part.expr))
            }
            place => self.used(place, How::Written),
        }
    }
}

impl Rewriter for Mentions {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        self.argument(expr);
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        // A call for its effect may be lent a row of `[&mut [T]; N]`. The macro's own calls are not.
        let arguments = match stmt {
            Stmt::Expr(Expr::Call(call), Some(_)) if !names::has_word(&call.func, "__rt") => {
                Some(&mut call.args)
            }
            Stmt::Expr(Expr::MethodCall(call), Some(_)) => Some(&mut call.args),
            _ => None,
        };
        for cell in arguments.into_iter().flatten().filter(|cell| place::is_indexed(cell)) {
            self.used(&mut std::mem::replace(cell, Expr::PLACEHOLDER), How::Unknown);
        }
        if let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = stmt {
            let is_plain = matches!(pat, Pat::Ident(name) if name.by_ref.is_none());
            let may_borrow = names::has_word(&*pat, "ref");
            if is_plain || may_borrow {
                let how = if is_plain { How::Read } else { How::Unknown };
                self.used(&mut std::mem::replace(&mut *init.expr, Expr::PLACEHOLDER), how);
            }
        }
    }

    fn mac(&mut self, mac: &mut Macro) {
        match mac.parse_body_with(Arguments::parse_terminated) {
            Ok(mut arguments) => {
                arguments.iter_mut().for_each(|part| self.used(part, How::Unknown))
            }
            Err(_) => self.has_unread_macro = true,
        }
    }
}
