//! Calls. The shadow calls the callee's sibling, so rustc resolves it as it does the original.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::Visit;
use syn::{Expr, ExprPath, Ident, PathArguments, parse_quote_spanned};

use super::Shadow;
use super::agreement::at_the_same_step;
use crate::ends::Ends;
use crate::forgotten::suspect;
use crate::names::{self, Runtime, hidden, is_among};
use crate::number_traits;
use crate::place::{self, FieldPath};
use crate::scope::Arguments;
use crate::tree::{Node, ProbeId};

/// Free functions of `std` that the device library has.
const STD_FUNCTIONS: &str = "swap replace take from_fn min max min_by max_by zip once repeat \
    repeat_n repeat_with successors drop black_box identity";

/// The inherent methods of floats that a user's trait is likely to have as well.
const FLOAT_METHODS: &str = "abs sqrt cbrt floor ceil round trunc fract exp exp2 ln log2 log10 sin cos \
    tan asin acos atan atan2 sinh cosh tanh powi powf hypot mul_add min max clamp recip signum \
    copysign is_nan is_finite";

/// Functions of `std` whose argument may be coerced to what is expected of their result.
const RETURNS_ITS_ARGUMENT: &str = "then_some map_or ok_or fold min max identity once repeat";

/// Traits of `std` whose methods have siblings, though not in the trait itself.
const STD_TRAITS: &str =
    "From Into TryFrom TryInto Clone Ord PartialOrd PartialEq Iterator IntoIterator";

/// Functions that give the same value at every call, so the host can make it once.
const CONSTANT_FUNCTIONS: [&str; 3] = ["default", "size_of", "align_of"];

/// The runtime's `SiblingOf` covers functions of up to this many arguments.
const MAX_INFERRED_ARITY: usize = 7;

/// For functions that take a function last, how many arguments that takes.
fn callback_arity(name: &str) -> Option<usize> {
    const BY_ARITY: [&str; 3] = [
        "unwrap_or_else or_else ok_or_else then then_with get_or_insert_with fill_with repeat_with",
        "map filter filter_map flat_map for_each try_for_each any all position find and_then map_or \
         map_err is_some_and is_none_or take_while skip_while min_by_key max_by_key partition_point \
         from_fn find_map map_while inspect rposition sort_by_key sort_unstable_by_key \
         binary_search_by map_or_else successors",
        "fold rfold try_fold reduce min_by max_by sort_by sort_unstable_by select_nth_unstable_by",
    ];
    BY_ARITY.iter().position(|names| is_among(names, name))
}

/// A capitalised argument is a constructor only for a `map`; the method may be the user's.
fn is_function_for(callee: &Ident, argument: &Ident) -> bool {
    let is_constructor = argument != "None" && names::text(argument).contains(char::is_lowercase);
    !names::is_capitalised(argument) || is_constructor && names::text(callee).contains("map")
}

fn has_closure(expr: &Expr) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr_closure(&mut self, _: &syn::ExprClosure) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_expr(expr);
    finder.0
}

fn last_name(path: &ExprPath) -> &Ident {
    &path.path.segments.last().expect("a path has a segment").ident
}

/// The type or trait that a function is associated with.
fn owner(path: &ExprPath) -> Option<String> {
    let before_last = path.path.segments.iter().nth_back(1).map(|segment| &segment.ident);
    match (before_last, &path.qself) {
        (None, Some(qself)) => Some(names::spelled(&qself.ty)),
        (Some(name), qself) => {
            let text = names::text(name);
            (qself.is_some() || names::is_capitalised(name) || names::is_primitive(&text))
                .then_some(text)
        }
        (None, None) => None,
    }
}

/// Whether an associated function is looked up in a type, where an inherent one may hide a trait's.
fn names_a_type(path: &ExprPath) -> bool {
    let names_trait = path.qself.as_ref().is_some_and(|qself| qself.position > 0);
    !names_trait
        && !names::has_word(path, "__rt")
        && owner(path).is_some_and(|owner| !is_among(STD_TRAITS, owner.as_str()))
}

/// Whether the type that an associated function is looked up in is surely no `&mut`, and the function
/// is given no generic arguments.
fn has_plain_owner(path: &ExprPath) -> bool {
    let is_named = |ty: &syn::Type| matches!(ty, syn::Type::Path(_) | syn::Type::Array(_));
    path.qself.as_ref().is_none_or(|qself| is_named(&qself.ty))
        && owner(path).is_some_and(|owner| owner != "Self")
        && path.path.segments.last().is_some_and(|last| last.arguments.is_none())
}

impl Shadow<'_> {
    /// Turns a function passed by name, as in `.map(f32::abs)`, into a closure that calls it.
    fn arguments(&mut self, callee: &Ident, arguments: &mut Arguments) -> Vec<Node> {
        if let (Some(arity), Some(last)) =
            (callback_arity(&names::text(callee)), arguments.last_mut())
            && let Expr::Path(path) = place::bare(last)
            && place::variable(last).is_none_or(|name| self.scope.find(name).is_none())
            && is_function_for(callee, last_name(path))
        {
            let inputs: Vec<_> = (0..arity).map(|index| hidden(format_args!("a{index}"))).collect();
            *last = parse_quote_spanned!(place::start(last)=> |#(#inputs),*| #path(#(#inputs),*));
        }
        arguments.iter_mut().map(|argument| self.passed(argument)).collect()
    }

    /// An expression that stands where a function may be named by one word. Elsewhere an unknown
    /// word is more likely misspelled, which this would have rustc report twice.
    pub fn passed(&mut self, expr: &mut Expr) -> Node {
        let is_item = |expr: &Expr| {
            !self.untyped
                && place::variable(expr).is_some_and(|name| self.scope.find(name).is_none())
        };
        match place::bare_mut(expr) {
            Expr::Reference(borrow) if is_item(&borrow.expr) => Node::Borrow(
                borrow.mutability.is_some(),
                Box::new(self.function_or_constant(&mut borrow.expr)),
            ),
            name if is_item(name) => self.function_or_constant(name),
            _ => self.expr(expr),
        }
    }

    /// A path that is no variable. In lower case it may be a function; rustc tells.
    pub(super) fn function_or_constant(&mut self, expr: &mut Expr) -> Node {
        let Expr::Path(path) = place::bare(expr).clone() else {
            unreachable!("the caller checked")
        };
        if names::is_capitalised(last_name(&path)) {
            return self.constant(expr);
        }
        let span = last_name(&path).span();
        let (slot, rt) = (self.slot(), Runtime(span));
        if owner(&path).is_some() {
            let mut sibling = path.clone();
            let last = sibling.path.segments.last_mut().expect("not empty");
            last.ident = names::sibling(&last.ident);
            let (call, real) = (self.slot(), self.slot());
            let agrees = at_the_same_step(last_name(&path), &call, quote!(#rt::val(#real, #path)));
            let agrees = names_a_type(&path).then_some(agrees);
            let value = quote_spanned!(span=> #rt::associated(#slot, #call, #path, #sibling));
            *expr = Expr::Verbatim(
                quote_spanned!(span=> #rt::agreeing_value(#real, #value, { #agrees })),
            );
            return Node::Const(self.probe(quote_spanned!(span=> #rt::callee(#slot))));
        }
        *expr = Expr::Verbatim(with_callee(
            &path,
            quote_spanned!(span=> #rt::NotAFunction),
            |sibling| quote_spanned!(span=> #rt::named(#slot, || #path, #sibling)),
        ));
        Node::Const(self.probe(quote_spanned!(span=> #rt::function_or_constant(#slot))))
    }

    /// The check that a method leaves this receiver alone, if the loop may not change it.
    fn receiver_check(&self, receiver: &Expr) -> Option<&'static str> {
        let path = FieldPath::before_index(receiver)?;
        self.scope.find(&path.root).filter(|depth| *depth < self.captured)?;
        if self.is_in_target && self.writable.iter().any(|mapped| mapped.overlaps(&path)) {
            return None;
        }
        match place::is_indexed(receiver) {
            true => {
                (!self.writable.iter().any(|mapped| mapped.contains(&path))).then_some("on_cell")
            }
            false => Some("on_whole"),
        }
    }

    fn probe_callee(
        &mut self,
        expr: &mut Expr,
        ends: Ends,
        sibling_call: TokenStream,
        name: &Ident,
    ) -> ProbeId {
        let span = name.span();
        let (slot, rt) = (names::located(self.slot(), span), Runtime(span));
        let call = ends.call("call", quote!(#slot, #sibling_call));
        // rustc would demand of the sibling the very type that the result is to be coerced to. It
        // expects nothing of a field.
        let is_bare = is_among(RETURNS_ITS_ARGUMENT, name);
        *expr = Expr::Verbatim(if is_bare { call } else { ends.field_of_tuple(call, 0) });
        let slot = names::argument(slot, span);
        self.probe(quote_spanned!(span=> #rt::callee(#slot)))
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) -> Node {
        let ends = Ends::of(expr);
        let Expr::MethodCall(call) = expr else { unreachable!("the caller checked") };
        let (name, span) = (call.method.clone(), call.method.span());
        if let Some(advice) = refusal_of_method(call) {
            match advice {
                // One change of type mends every call.
                STD_ATOMIC => self.errors.add_once(&name, advice.into()),
                _ => self.errors.add(&name, advice),
            }
            *expr = Expr::Verbatim({
                let rt = names::runtime();
                quote!(#rt::anything())
            });
            return Node::Discard;
        }
        let check = self.receiver_check(&call.receiver);
        // The first method that lookup meets on a number is its own, so nothing can hide this one.
        let is_unhideable =
            is_among(FLOAT_METHODS, &name) && self.is_computed_number(&call.receiver);
        let receiver = Box::new(self.expr(&mut call.receiver));
        let arguments = self.arguments(&name, &mut call.args);
        if self.untyped {
            return Node::Method(names::text(&name), None, receiver, arguments);
        }
        let mut sibling_call = match is_unhideable {
            true => turn_into_sibling(call).into_token_stream(),
            false => self.checked_sibling(call),
        };
        if let Some(check) = check {
            let (rt, check) = (Runtime(span), Ident::new(check, span));
            sibling_call = quote_spanned!(span=> #rt::#check(#sibling_call));
        }
        let probe = self.probe_callee(expr, ends, sibling_call, &name);
        self.at(span, Node::Method(names::text(&name), Some(probe), receiver, arguments))
    }

    /// Leaves the call to the real function, so that a wrong argument gives the native code's error.
    /// A function that has been through a variable does not tell a closure its parameters' types.
    fn probe_free_callee(&mut self, call: &mut syn::ExprCall, path: &ExprPath) -> ProbeId {
        let span = last_name(path).span();
        let (slot, rt) = (names::located(self.slot(), span), Runtime(span));
        let (function, sibling) = (hidden("function"), free_sibling(path, call.args.len()));
        let tie = quote_spanned!(span=> #rt::tie(#slot, #function, #sibling));
        let callee = quote!({ let #function = #path; #tie; #function });
        *call.func = Expr::Verbatim(Ends::of(&call.func).field_of_tuple(callee, 0));
        let slot = names::argument(slot, span);
        self.probe(quote_spanned!(span=> #rt::callee(#slot)))
    }

    fn checked_sibling(&mut self, call: &mut syn::ExprMethodCall) -> TokenStream {
        let name = call.method.clone();
        let slots = [self.watch_place(&mut call.receiver, name.span()), self.slot()];
        let stand_ins = self.watch_arguments(&mut call.args);
        let given = stand_ins.for_beacon(&slots[1]).filter(|_| call.turbofish.is_none());
        suspect::associated_call(&name, None, given.is_some());
        if let Some(given) = given {
            self.search(call, &slots[0], given, is_among(FLOAT_METHODS, &name));
        }
        self.agreeing_method(&name, turn_into_sibling(call), &slots, stand_ins)
    }

    pub(super) fn call(&mut self, expr: &mut Expr) -> Node {
        let ends = Ends::of(expr);
        let Expr::Call(call) = expr else { unreachable!("the caller checked") };
        let is_variable =
            place::variable(&call.func).is_some_and(|name| self.scope.find(name).is_some());
        let Expr::Path(mut path) = place::bare(&call.func).clone() else {
            return self.invoke(call);
        };
        if is_variable {
            return self.invoke(call);
        }
        let name = last_name(&path).clone();
        let (text, span, segments) = (names::text(&name), name.span(), path.path.segments.len());
        if let Some((node, shadow)) = self.operator_by_name(call, &path) {
            *expr = shadow;
            return node;
        }
        if call.args.is_empty() && number_traits::is_constant(&path) {
            return self.constant(expr);
        }
        if names::is_capitalised(&name) {
            let fields: Vec<_> = call
                .args
                .iter_mut()
                .enumerate()
                .map(|(i, arg)| (i.to_string(), self.hinted(arg)))
                .collect();
            let ty = self.probe_constructor(expr, &path);
            return Node::Construct(text, ty, fields, None);
        }
        if self.untyped {
            return Node::Intrinsic(text, self.exprs(&mut call.args));
        }
        let is_of_std = segments > 1 || text == "size_of";
        if call.args.is_empty() && is_of_std && CONSTANT_FUNCTIONS.contains(&&*text) {
            return self.constant(expr);
        }
        let owner = owner(&path);
        if matches!(owner.as_deref(), Some("Vec" | "Box" | "String" | "Rc" | "Arc"))
            && !is_among("len is_empty", &name)
        {
            return self.refuse(expr, HEAP);
        }
        if lacks_rand(owner.as_deref(), &name) {
            let message = "offloaded code can use this generator with the feature `rand` on `offload-runtime`";
            return self.refuse(expr, message);
        }
        let can_fall_back = names_a_type(&path) && has_plain_owner(&path);
        if owner.is_some() {
            suspect::associated_call(&name, owner.as_deref(), can_fall_back);
        } else if !is_among(STD_FUNCTIONS, &name) {
            suspect::free_call(&name);
        }
        let has_closure = callback_arity(&text).is_some() || call.args.iter().any(has_closure);
        let arguments = self.arguments(&name, &mut call.args);
        if owner.is_none() && !has_closure && call.args.len() <= MAX_INFERRED_ARITY {
            let probe = self.probe_free_callee(call, &path);
            return self.at(ends.first, Node::Call(probe, arguments));
        }
        if let Some(twin) = number_traits::Qualified::of(&path) {
            let stand_ins = self.watch_arguments(&mut call.args);
            let (sibling_call, real) = (twin.sibling_call(&call.args), twin.real());
            let sibling_call = self.agreeing_function(&name, sibling_call, &real, stand_ins);
            let probe = self.probe_callee(expr, ends, sibling_call, &name);
            return self.at(ends.first, Node::Call(probe, arguments));
        }
        let is_reducer = names::has_word(&path, "__rt") && owner.as_deref() == Some("Reducer");
        let real = (is_reducer || names_a_type(&path))
            .then(|| (path.clone(), self.watch_arguments(&mut call.args)));
        let (rt, sibling, mut inputs) = (Runtime(span), names::sibling(&name), call.args.iter());
        let mut sibling_call = match owner.as_deref() {
            None => {
                let sibling = free_sibling(&path, call.args.len());
                quote_spanned!(span=> #sibling(#path, #(#inputs),*))
            }
            Some("Vec") => quote_spanned!(span=> <[_]>::#sibling(#(#inputs),*)),
            Some(float @ ("f32" | "f64"))
                if is_among(FLOAT_METHODS, &name) && !call.args.is_empty() =>
            {
                let (float, first) = (Ident::new(float, span), inputs.next());
                quote_spanned!(span=> #rt::value_of::<#float>(&(#first)).#sibling(#(#inputs),*))
            }
            Some("Ord") if path.qself.is_none() => {
                quote_spanned!(span=> #rt::methods::__Orders::#sibling(#(#inputs),*))
            }
            Some(name) if is_among(STD_TRAITS, name) => {
                let ty = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
                quote_spanned!(span=> <#ty>::#sibling(#(#inputs),*))
            }
            Some(_) => {
                path.path.segments.last_mut().expect("not empty").ident = sibling;
                let sibling_call = quote_spanned!(span=> #path(#(#inputs),*));
                match can_fall_back {
                    true => self.or_refused(&name, call.args.len(), sibling_call),
                    false => sibling_call,
                }
            }
        };
        match real {
            // Only the real update has the bounds, which also give a bare number its type.
            Some((path, stand_ins)) if is_reducer => {
                let real = stand_ins.unchecked_call(&path, span);
                sibling_call = quote_spanned!(span=> (#sibling_call, #real).0);
            }
            Some((path, stand_ins)) => {
                sibling_call = self.agreeing_function(&name, sibling_call, &path, stand_ins);
            }
            None => {}
        }
        let probe = self.probe_callee(expr, ends, sibling_call, &name);
        self.at(ends.first, Node::Call(probe, arguments))
    }

    /// The type that a capitalised call makes. A pattern has rustc refuse a function so named.
    fn probe_constructor(&mut self, call: &mut Expr, path: &ExprPath) -> Option<ProbeId> {
        let span = last_name(path).span();
        if self.untyped || path.qself.is_some() || is_among("Some Ok Err", last_name(path)) {
            return self.probe_type_of(call, span);
        }
        let (slot, rt) = (self.watch_value(call, span), Runtime(span));
        *call = Expr::Verbatim(quote!(({ if let #path(..) = #rt::value_in(#slot) {} #call })));
        Some(self.probe_type_in(slot, span))
    }

    fn invoke(&mut self, call: &mut syn::ExprCall) -> Node {
        Node::Invoke(Box::new(self.expr(&mut call.func)), self.exprs(&mut call.args))
    }
}

pub const HEAP: &str = "offloaded code has no heap. Use an array, or `private(tmp)` scratch for a length \
                        known only at run time; mark a function that only the host calls `#[offload(host)]`";

const STD_ATOMIC: &str = "offloaded code cannot use the atomics of `std`. To count or to sum, write \
    `count += 1` in a loop with `reduction(+: count)`; otherwise use an `offload::Atomic`, listed in \
    `map(tofrom: ..)`, whose methods take no `Ordering`";

/// Whether this seeds a generator of `rand`, which the package uses, without our feature for it.
fn lacks_rand(owner: Option<&str>, function: &Ident) -> bool {
    !cfg!(feature = "rand")
        && matches!(owner, Some("SmallRng" | "StdRng"))
        && function == "seed_from_u64"
        && proc_macro_crate::crate_name("rand").is_ok()
}

fn refusal_of_method(call: &syn::ExprMethodCall) -> Option<&'static str> {
    let name = names::text(&call.method);
    let is_atomic = (name.starts_with("fetch_")
        || is_among("load store swap compare_exchange", &*name))
        && matches!(call.args.last(), Some(Expr::Path(last)) if is_among("Relaxed Acquire Release AcqRel SeqCst", last_name(last)));
    match name.as_str() {
        "collect" | "to_vec" | "to_owned" | "to_string" => Some(HEAP),
        _ => is_atomic.then_some(STD_ATOMIC),
    }
}

fn turn_into_sibling(call: &mut syn::ExprMethodCall) -> &syn::ExprMethodCall {
    let (span, receiver) = (call.method.span(), &call.receiver);
    if is_among(FLOAT_METHODS, &call.method) {
        let rt = Runtime(span);
        *call.receiver = Expr::Verbatim(quote_spanned!(span=> #rt::value_of(&(#receiver))));
    }
    call.method = names::sibling(&call.method);
    call
}

/// A free function's sibling hangs on a type of the same name. A `use` imports only the namespaces
/// that exist, so where there is no such type the outer one shows through: that of a
/// stand-in that is in scope, or else the fallback.
fn with_callee(
    path: &ExprPath,
    fallback: TokenStream,
    inside: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let (span, mut import) = (last_name(path).span(), path.path.clone());
    let last = import.segments.last_mut().expect("not empty");
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    let inside = inside(quote_spanned!(span=> __Callee::sibling #generics));
    let (rt, stand_in) = (Runtime(span), crate::foreign::holder_of_stand_in(last_name(path)));
    if number_traits::is_cast(path) {
        import = stand_in.clone().into();
    }
    quote_spanned!(span=> {
        use {#fallback as __Callee, #rt::dead as #stand_in};
        { use #stand_in as __Callee; { use #import as __Callee; #inside } }
    })
}

fn free_sibling(path: &ExprPath, count: usize) -> TokenStream {
    let (name, span) = (last_name(path), last_name(path).span());
    let (rt, arity) = (Runtime(span), Ident::new(&format!("Of{}", count.min(16)), span));
    let fallback = match is_among(STD_FUNCTIONS, name) {
        true if name == "from_fn" && names::spelled(path).contains("iter::") => {
            quote_spanned!(span=> #rt::functions::iter_from_fn)
        }
        true => quote_spanned!(span=> #rt::functions::#name),
        false => quote_spanned!(span=> #rt::unmarked::#arity),
    };
    // With a value of this name beside it, the import of a misspelled one adds no error.
    let decoy = path.path.get_ident().map(|name| quote_spanned!(span=> fn #name() {}));
    let sibling = with_callee(path, fallback, |sibling| sibling);
    quote_spanned!(span=> ({ #decoy #sibling }))
}
