//! Loop headers. Each becomes a trip count, which the host evaluates once, and an expression for
//! the item at a counter. After that every loop is an index loop, on the CPU and on devices alike.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident, parse_quote};

use super::exits;
use super::rayon::{over_cells, serial_name};
use crate::host::Host;
use crate::names::{self, hidden, runtime};
use crate::place::{self, FieldPath};
use crate::scope::{Rewriter, Sort};

type Item = Box<dyn Fn(TokenStream) -> TokenStream>;

pub struct Axis {
    pub count: Ident,
    pub item: Item,
}

/// A buffer in a header.
#[derive(Clone)]
struct Buffer {
    place: Expr,
    at: Span,
    len: Ident,
    /// Unless it is plainly a slice, the variable whose type says how to index it as one.
    numbering: Option<Ident>,
    mutable: Option<syn::Token![mut]>,
}

impl Buffer {
    /// A reference to a cell or a range of cells, in row-major order.
    fn at(&self, index: TokenStream) -> TokenStream {
        let (rt, Buffer { place, mutable, at, .. }) = (runtime(), self);
        let index = match &self.numbering {
            Some(numbering) => quote!(#rt::Counter::flat(#numbering, #index)),
            None => index,
        };
        quote_spanned!(Span::mixed_site().located_at(*at)=> &#mutable #place[#index])
    }
}

pub struct Header<'h, 'a> {
    pub host: &'h mut Host<'a>,
    /// Statements that must run before the launch.
    pub setup: TokenStream,
    /// What the clauses let the loop write, and what `iter_mut` and its like lend to the body.
    pub written: Vec<FieldPath>,
    pub hoisted: usize,
    /// A team loop's header is offloaded code, so its `setup` must be too.
    pub is_of_team: bool,
}

fn is_zip(function: &Expr) -> bool {
    names::is_among("zip iter::zip std::iter::zip core::iter::zip", &names::spelled(function))
}

impl<'h, 'a> Header<'h, 'a> {
    pub fn of_team(host: &'h mut Host<'a>) -> Self {
        Header {
            host,
            setup: TokenStream::new(),
            written: Vec::new(),
            hoisted: 0,
            is_of_team: true,
        }
    }

    /// With the axis come the variables that hold its bounds, if it is a plain range.
    pub fn team_axis(&mut self, header: &Expr) -> (Axis, Vec<Ident>) {
        let Expr::Range(syn::ExprRange {
            start: Some(start),
            limits: limits @ syn::RangeLimits::HalfOpen(_),
            end: Some(end),
            ..
        }) = place::bare(header)
        else {
            return (self.axis(header), Vec::new());
        };
        let [start, end] =
            [start, end].map(|bound| names::located(self.hoist_user(bound), place::start(bound)));
        (self.sequence(&parse_quote!(#start #limits #end)), vec![start, end])
    }

    /// A team borrows its buffer as a slice, as the serial loop would.
    fn team_buffer(&mut self, source: &Expr, mutable: bool) -> Buffer {
        let at = place::start(source);
        let slice = if mutable {
            quote_spanned!(at=> &mut (#source)[..])
        } else {
            let (rt, borrowed) =
                (names::Runtime(at), self.hoist(quote!(&(#source)), Sort::Unknown));
            let borrowed = names::argument(borrowed, at);
            quote_spanned!(at=> #rt::Counter::cells(#borrowed))
        };
        let slice = self.hoist(slice, Sort::Unknown);
        let (len, mutable) = (self.number(quote!(#slice.len())), mutable.then(Default::default));
        Buffer { place: parse_quote!(#slice), at, len, numbering: None, mutable }
    }

    /// Evaluates something once, into a variable that the body can capture.
    fn hoist(&mut self, value: TokenStream, sort: Sort) -> Ident {
        self.hoisted += 1;
        let name = hidden(format_args!("header{}", self.hoisted));
        self.setup.extend(quote!(let #name = #value;));
        self.host.scope.add(name.clone(), sort);
        name
    }

    fn hoist_user(&mut self, expr: &Expr) -> Ident {
        let mut expr = place::bare(expr).clone();
        self.host.expr(&mut expr);
        self.hoist(expr.into_token_stream(), Sort::Unknown)
    }

    fn number(&mut self, value: TokenStream) -> Ident {
        self.hoist(quote!(::core::convert::identity::<usize>(#value)), Sort::Primitive)
    }

    fn argument(&mut self, call: &syn::ExprMethodCall) -> Ident {
        let value = self.hoist_user(&call.args[0]);
        self.number(quote!(#value))
    }

    /// What stands for a method's argument in the body. A small literal stays one, for the optimiser.
    fn in_body(call: &syn::ExprMethodCall, hoisted: &Ident) -> TokenStream {
        match place::bare(&call.args[0]) {
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) => {
                match literal.base10_parse() {
                    Ok(small @ 2usize..=1024) => quote!(#small),
                    _ => quote!(#hoisted),
                }
            }
            _ => quote!(#hoisted),
        }
    }

    fn counted(
        &mut self,
        count: TokenStream,
        item: impl Fn(TokenStream) -> TokenStream + 'static,
    ) -> Axis {
        Axis { count: self.number(count), item: Box::new(item) }
    }

    pub fn axis(&mut self, header: &Expr) -> Axis {
        let rt = runtime();
        let call = match place::bare(header) {
            Expr::MethodCall(call) => call,
            Expr::Reference(borrow) => {
                return self.elements(&borrow.expr, borrow.mutability.is_some());
            }
            Expr::Call(call) if call.args.len() == 2 && is_zip(&call.func) => {
                return self.zip(&call.args[0], &call.args[1]);
            }
            other => {
                return match self.borrow(other) {
                    Some(mutable) => self.elements(other, mutable),
                    None => self.sequence(other),
                };
            }
        };
        let (receiver, name) = (&*call.receiver, call.method.to_string());
        let nonzero = Ident::new("nonzero", call.method.span());
        match (name.as_str(), call.args.len()) {
            ("iter" | "iter_mut", 0) => self.elements(receiver, name == "iter_mut"),
            ("into_iter", 0) => self.axis(receiver),
            ("chunks" | "chunks_mut" | "chunks_exact" | "chunks_exact_mut" | "windows", 1) => {
                let buffer = self.buffer(receiver, name.ends_with("_mut"));
                let (len, size) = (buffer.len.clone(), self.argument(call));
                self.setup.extend(quote!(#rt::Counter::#nonzero(#size, #name);));
                let width = Self::in_body(call, &size);
                match name.trim_end_matches("_mut") {
                    "windows" => self.counted(quote!((#len + 1).saturating_sub(#size)), move |k| {
                        buffer.at(quote!(#k..#k + #width))
                    }),
                    "chunks_exact" => self.counted(quote!(#len / #size), move |k| {
                        buffer.at(quote!(#k * #width..#k * #width + #width))
                    }),
                    _ => {
                        let size = self.number(quote!(#size.min(#len.max(1))));
                        self.counted(quote!(#len.div_ceil(#size)), move |k| {
                            buffer.at(quote!(#k * #size..(#k * #size + #size).min(#len)))
                        })
                    }
                }
            }
            ("rows_mut" | "outer_iter_mut", 0) | ("axis_iter_mut", 1) if !self.is_of_team => {
                self.written_rows(call)
            }
            ("rev" | "enumerate" | "copied" | "cloned", 0) => {
                let Axis { count, item } = self.axis(receiver);
                let last = count.clone();
                let item: Item = match name.as_str() {
                    "rev" => Box::new(move |k| item(quote!((#last - 1 - #k)))),
                    "enumerate" => Box::new(move |k| {
                        let item = item(k.clone());
                        quote!((#k, #item))
                    }),
                    _ => Box::new(move |k| {
                        let item = item(k);
                        quote!(*#item)
                    }),
                };
                Axis { count, item }
            }
            ("step_by" | "skip" | "take", 1) => {
                let (Axis { count, item }, by) = (self.axis(receiver), self.argument(call));
                match name.as_str() {
                    "step_by" => {
                        self.setup.extend(quote!(#rt::Counter::#nonzero(#by, #name);));
                        let step = Self::in_body(call, &by);
                        self.counted(quote!(#count.div_ceil(#by)), move |k| {
                            item(quote!((#k * #step)))
                        })
                    }
                    "skip" => self.counted(quote!(#count.saturating_sub(#by)), move |k| {
                        item(quote!((#k + #by)))
                    }),
                    _ => self.counted(quote!(#count.min(#by)), item),
                }
            }
            ("zip", 1) => self.zip(receiver, &call.args[0]),
            ("map", 1) if self.is_inlinable(&call.args[0]) => {
                let (Axis { count, item }, function) =
                    (self.axis(receiver), place::bare(&call.args[0]).clone());
                let item = move |k| match (&function, item(k)) {
                    (Expr::Closure(syn::ExprClosure { inputs, body, .. }), item) => {
                        let input = &inputs[0];
                        quote!(({ let #input = #item; #body }))
                    }
                    (function, item) => quote!(#function(#item)),
                };
                Axis { count, item: Box::new(item) }
            }
            _ if serial_name(&name).is_some() => {
                let serial = serial_name(&name).unwrap_or_default();
                let message = format!(
                    "the directive already makes this loop parallel; write `{serial}` for `{name}`"
                );
                self.host.errors.add(&call.method, message);
                self.sequence(header)
            }
            (
                "map" | "filter" | "filter_map" | "flat_map" | "flatten" | "chain" | "take_while"
                | "skip_while" | "scan",
                _,
            ) => {
                let message = format!(
                    "a parallel loop needs to know its items in advance, so `{name}` cannot be in its header; \
                     move that work into the body, with `continue` to skip an item or `collapse` to nest"
                );
                self.host.errors.add(&call.method, message);
                self.axis(receiver)
            }
            _ => {
                if let Some(advice) = over_cells(&name, receiver) {
                    self.host.errors.add(&call.method, advice);
                }
                self.sequence(header)
            }
        }
    }

    /// The rows of a matrix of `ndarray`.
    fn written_rows(&mut self, call: &syn::ExprMethodCall) -> Axis {
        let (at, buffer) = (call.method.span(), self.buffer(&call.receiver, true));
        let (rows, place) = (names::Runtime(at), &buffer.place);
        let rows = quote_spanned!(at=> #rows::RowsMut);
        if !cfg!(feature = "ndarray") {
            let message = "a loop over these rows needs the feature `ndarray` on `offload-runtime`";
            self.host.errors.add(&call.method, message);
        }
        let axis = call.args.first().map(|axis| self.hoist_user(axis).into_token_stream());
        let (axis, place) = (axis.unwrap_or(quote!(#rows::OUTER)), place::bare(place));
        let shape =
            self.hoist(quote!(unsafe { #rows::measure(&raw const #place, #axis) }), Sort::Unknown);
        let width = self.number(quote!(#shape[1]));
        self.counted(quote!(#shape[0]), move |k| {
            let cells = buffer.at(quote!(#k * #width..#k * #width + #width));
            quote!(#rows::row(#cells))
        })
    }

    /// Whether the function of a `map` can be written out at the start of the body.
    fn is_inlinable(&self, function: &Expr) -> bool {
        match place::bare(function) {
            Expr::Closure(closure) => {
                closure.inputs.len() == 1
                    && closure.output == syn::ReturnType::Default
                    && !exits::has_return(&closure.body)
            }
            path @ Expr::Path(_) => {
                place::variable(path).is_none_or(|name| self.host.scope.find(name).is_none())
            }
            _ => false,
        }
    }

    fn zip(&mut self, left: &Expr, right: &Expr) -> Axis {
        let (left, right) = (self.axis(left), self.axis(right));
        let (left_count, right_count) = (&left.count, &right.count);
        self.counted(quote!(#left_count.min(#right_count)), move |k| {
            let (left, right) = ((left.item)(k.clone()), (right.item)(k));
            quote!((#left, #right))
        })
    }

    /// If a header is known to be a reference to a buffer, whether that is `&mut`.
    fn borrow(&self, header: &Expr) -> Option<bool> {
        let declared = place::variable(header).and_then(|name| self.host.scope.borrow(name));
        declared.or(self.written.contains(&FieldPath::of(header)?).then_some(true))
    }

    /// A range, or anything else that the runtime can count by its type.
    fn sequence(&mut self, header: &Expr) -> Axis {
        let (rt, span) = (runtime(), place::start(header));
        let sort = if matches!(place::bare(header), Expr::Range(_)) {
            Sort::Primitive
        } else {
            Sort::Unknown
        };
        let (value, function) =
            (names::located(self.hoist_user(header), span), names::Runtime(span));
        let value = names::argument(value, span);
        let parts =
            self.hoist(quote_spanned!(span=> #function::Counter::sequence(#value)), Sort::Unknown);
        let start = self.hoist(quote!(#parts.0), sort);
        self.counted(quote!(#parts.1), move |k| quote!(#rt::Counter::at(#start, #k)))
    }

    fn elements(&mut self, source: &Expr, mutable: bool) -> Axis {
        let buffer = self.buffer(source, mutable);
        Axis { count: buffer.len.clone(), item: Box::new(move |k| buffer.at(k)) }
    }

    /// A place stays one, so that its data stays where it is.
    fn buffer(&mut self, source: &Expr, mutable: bool) -> Buffer {
        if self.is_of_team {
            return self.team_buffer(source, mutable);
        }
        let (rt, mut slice) = (runtime(), place::bare(source).clone());
        if place::root(&slice).is_none_or(|root| self.host.scope.find(root).is_none()) {
            self.host.expr(&mut slice);
            let mutable = mutable.then(|| quote!(mut));
            let name = self.hoist(quote!(&#mutable #slice), Sort::Unknown);
            slice = parse_quote!(#name);
        }
        place::each_index(&mut slice, &mut |index| {
            let bounds = match place::bare_mut(index) {
                Expr::Range(range) => {
                    range.start.iter_mut().chain(&mut range.end).map(|bound| &mut **bound).collect()
                }
                other => vec![other],
            };
            for bound in bounds {
                let name = self.hoist_user(bound);
                *bound = parse_quote!(#name);
            }
        });
        let path = FieldPath::before_index(&slice).expect("a place");
        let at = place::start(source);
        let vetted = self.host.vetted(&path, quote_spanned!(at=> &raw const #path), None);
        let import_probes = names::import_probes();
        let mut pointer = quote_spanned!(at=> { #import_probes #vetted });
        if place::is_indexed(&slice) {
            pointer = place::raw_pointer(&slice, &quote!(#rt::grid(#pointer)));
        }
        let measure = names::Runtime(at);
        let measure = quote_spanned!(at=> #measure::measure(#pointer));
        let measured = self.hoist(quote!(unsafe { #measure }), Sort::Unknown);
        let sort = place::variable(&slice).and_then(|name| self.host.scope.sort(name));
        let is_slice = matches!(sort, Some(Sort::Sequence(_)));
        let numbering = (!is_slice).then(|| self.hoist(quote!(#measured.1), Sort::Unknown));
        self.written.extend(mutable.then_some(path));
        let (len, mutable) = (self.number(quote!(#measured.0)), mutable.then(Default::default));
        Buffer { place: parse_quote!((#slice)), at, len, numbering, mutable }
    }
}
