//! A parallel loop. Its header and its reductions are desugared first; the plain body that results
//! then goes two ways, to the shadow for devices and to a closure for the CPU.

mod borrows;
mod bounds;
mod cells;
mod exits;
mod guard;
mod handles;
mod header;
mod native;
mod partials;
mod promises;
pub mod rayon;
mod scan;
mod target;
pub mod team;
mod uses;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprForLoop, Ident, Lifetime, Stmt, parse_quote};

use self::borrows::Borrows;
pub use self::borrows::owns;
use self::cells::Meeting;
use self::header::Header;
use self::partials::{Partial, Partials};
use self::uses::{Collector, Level, Uses};
use crate::clause::{self, Direction, Directive};
use crate::host::Host;
use crate::names::{self, hidden, runtime};
use crate::place::{self, FieldPath};
use crate::region::{self, Reach, Variable};
use crate::scope::{Rewriter, Scope, Sort, bound_names, free_variables};
use crate::shadow::{Shadow, normalise_macros};
use crate::tree::{self, CaptureSpec, Role};

/// A loop whose body starts by computing its items from its counters.
struct Desugared {
    /// For each axis, what the host runs first and the variable that then holds its trip count.
    axes: Vec<(TokenStream, Ident)>,
    inner_headers: Vec<Expr>,
    counters: Vec<Ident>,
    label: Option<Lifetime>,
    body: Block,
    writable: Vec<FieldPath>,
    /// A target, as the serial program has it. It is a loop of one iteration here.
    target: Option<Block>,
}

pub fn expand(host: &mut Host, mut directive: Directive, looped: &ExprForLoop) -> TokenStream {
    promises::drop_for_slices(&mut directive, &looped.body);
    expand_with(host, directive, |host, directive| desugar(host, directive, looped))
}

pub fn expand_target(host: &mut Host, mut directive: Directive, statement: &Expr) -> TokenStream {
    promises::drop_for_slices(&mut directive, &parse_quote!({ #statement }));
    expand_with(host, directive, |host, directive| target::desugar(host, directive, statement))
}

fn expand_with(
    host: &mut Host,
    mut directive: Directive,
    desugar: impl FnOnce(&mut Host, &Directive) -> Desugared,
) -> TokenStream {
    let depth = host.scope.depth();
    let device = host.device(&mut directive);
    directive.threads.iter_mut().chain(&mut directive.team_size).for_each(|n| host.expr(n));
    declare_named(host, &directive);
    let mut desugared = desugar(host, &directive);
    let (mut setup, sections) = sections(host, &directive);
    let (partials, level) = match desugared.target {
        Some(_) => (Vec::new(), Level::Target),
        None => (partials(host, &directive, &mut desugared, &sections, &mut setup), Level::Loop),
    };
    let mut collector = Collector {
        level,
        outside: host.scope.depth(),
        scope: host.scope.clone(),
        errors: host.errors,
        writable: &desugared.writable,
        sections: &sections,
        uses: Uses::default(),
    };
    collector.block(&mut desugared.body);
    let uses = collector.uses;
    if let Some((nowait, path)) = directive.find("nowait").zip(uses.changed.first()) {
        let remedy = "remove `nowait`, or keep the value in a cell of an `Array`";
        host.errors.add(nowait, format!("the host has to wait for the new `{path}`; {remedy}"));
    }
    let reduced = partials.iter().filter(|partial| partial.operator.is_some());
    let reduced = reduced.filter_map(|partial| FieldPath::before_index(&partial.place));
    let changed: Vec<_> = reduced.chain(uses.written.iter().cloned()).collect();
    for header in &desugared.inner_headers {
        bounds::check(header, &changed, host.errors);
    }
    let (directive, borrows) = (&directive, Borrows::new(&uses, &desugared.writable, &partials));
    let launch = Launch {
        host,
        directive,
        desugared: &desugared,
        partials: &partials,
        sections,
        uses,
        borrows,
        declared: depth,
    };
    let mut expansion = launch.expand(setup, device);
    // As in the serial program, an inner header is not evaluated if an outer loop is empty.
    for (axis, (before, _)) in desugared.axes.iter().enumerate().rev() {
        expansion = quote!(#before #expansion);
        if let Some((_, outer)) = axis.checked_sub(1).map(|outer| &desugared.axes[outer]) {
            expansion = quote!(if #outer > 0 { #expansion });
        }
    }
    host.scope.truncate(depth);
    quote!({ #expansion })
}

/// A name in a clause is a variable, even if a macro declared it.
fn declare_named(host: &mut Host, directive: &Directive) {
    for mapped in &directive.maps {
        if host.scope.find(&mapped.path.root).is_none() && !names::is_capitalised(&mapped.path.root)
        {
            host.scope.add(mapped.path.root.clone(), Sort::Unknown);
        }
        if mapped.direction == Direction::Alloc {
            host.errors.add(
                &mapped.path,
                "`alloc` goes on a `data` region; for scratch within one loop, write `private(..)`",
            );
        }
    }
}

/// The loops that `collapse` covers, outermost first.
fn nest_of<'l>(
    looped: &'l ExprForLoop,
    directive: &Directive,
    errors: &mut crate::Errors,
) -> Vec<&'l ExprForLoop> {
    let mut nest = vec![looped];
    while let (Some(&outer), true) = (nest.last(), nest.len() < directive.collapse.unwrap_or(1)) {
        let [Stmt::Expr(Expr::ForLoop(inner), _)] = &outer.body.stmts[..] else {
            let message = "`collapse` needs this loop to hold one `for` loop and nothing else; move other statements into the innermost loop";
            errors.add(outer.for_token, message);
            break;
        };
        if let Some(nested) = inner.attrs.iter().find(|attribute| clause::is_offload(attribute)) {
            errors.add(nested, "`collapse` already covers this loop; remove its directive");
        }
        let outer_names: Vec<_> =
            nest.iter().flat_map(|outer| bound_names(&outer.pat, false)).collect();
        if let Some(name) =
            free_variables(&inner.expr).iter().find(|name| outer_names.contains(name))
        {
            errors.add(name, format!("collapsed loops must be rectangular, but this header depends on `{name}`; collapse fewer loops"));
        }
        nest.push(inner);
    }
    nest
}

fn desugar(host: &mut Host, directive: &Directive, looped: &ExprForLoop) -> Desugared {
    let nest = nest_of(looped, directive, host.errors);
    let innermost = nest[nest.len() - 1];
    let label = innermost.label.as_ref().map(|label| label.name.clone());
    exits::check(&innermost.body, label.as_ref(), host.errors);
    let mapped = directive.maps.iter().filter(|mapped| mapped.direction != Direction::To);
    let written =
        mapped.map(|mapped| &mapped.path).chain(&directive.independent).cloned().collect();
    let mut header =
        Header { host, setup: TokenStream::new(), written, hoisted: 0, is_of_team: false };
    let counters: Vec<_> =
        (0..nest.len()).map(|axis| hidden(format_args!("counter{axis}"))).collect();
    let (mut axes, mut items) = (Vec::new(), TokenStream::new());
    for (looped, counter) in nest.iter().zip(&counters) {
        let axis = header.axis(&looped.expr);
        let (pattern, item) = (&looped.pat, (axis.item)(counter.to_token_stream()));
        items.extend(quote!(let #pattern = #item;));
        axes.push((std::mem::take(&mut header.setup), axis.count));
    }
    let user_body = &innermost.body;
    let mut body = parse_quote!({ #items #user_body; });
    normalise_macros(&mut body);
    let writable = uses::outermost(header.written.iter());
    let inner_headers = nest[1..].iter().map(|inner| (*inner.expr).clone()).collect();
    Desugared { axes, inner_headers, counters, label, body, writable, target: None }
}

/// The loop's sections and, where it has none of its own, its regions'.
fn sections(host: &mut Host, directive: &Directive) -> (TokenStream, Vec<(FieldPath, Ident)>) {
    let (mut setup, mut sections) = (TokenStream::new(), Vec::<(FieldPath, Ident)>::new());
    for (mapped, range) in
        directive.maps.iter().filter_map(|mapped| Some((mapped, mapped.section.as_ref()?)))
    {
        let (path, name) = (&mapped.path, hidden(format_args!("section{}", sections.len())));
        if directive.maps.iter().filter(|other| other.path == *path).count() > 1 {
            host.errors
                .add(path, format!("`{path}` is mapped twice; give one section that covers both"));
        }
        setup.extend(host.section(&name, path, range));
        for Variable { region, number, .. } in
            host.held(path).iter().filter(|held| held.path == *path)
        {
            let arguments = quote!(#number, #name.range());
            setup.extend(quote_spanned!(directive.span()=> #region.require_section(#arguments);));
        }
        sections.push((path.clone(), name));
    }
    for Variable { path, section, .. } in host.all_held() {
        if let Some(section) = section.filter(|_| sections.iter().all(|(own, _)| *own != path)) {
            sections.push((path, section));
        }
    }
    sections.iter().for_each(|(_, name)| host.scope.add(name.clone(), Sort::Unknown));
    (setup, sections)
}

fn partials(
    host: &mut Host,
    directive: &Directive,
    desugared: &mut Desugared,
    sections: &[(FieldPath, Ident)],
    setup: &mut TokenStream,
) -> Vec<Partial> {
    let reductions = directive.reductions.iter().map(|(operator, place)| (Some(*operator), place));
    let listed = reductions.chain(directive.private.iter().map(|place| (None, place)));
    let mut partials: Vec<Partial> = Vec::new();
    for (operator, place) in listed {
        let overlaps = |other: &Partial| {
            other.place == *place::bare(place)
                || matches!(cells::meeting(&other.place, place), Meeting::Surely if !other.has_range())
        };
        if partials.iter().any(overlaps) {
            host.errors.add(place, "this is already a reduction or `private`");
        }
        let mut partial = Partial::new(partials.len(), operator, place);
        partial.is_scan = operator.is_some() && directive.scans.contains(place);
        partials.push(partial);
    }
    if !directive.scans.is_empty() {
        team::make_plain(&mut desugared.body, host.errors);
    }
    team::desugar(&mut desugared.body, &mut partials, host.errors);
    Partials { partials: &mut partials, errors: host.errors, scope: Scope::default() }
        .block(&mut desugared.body);
    for (number, partial) in partials.iter().enumerate() {
        let mut place = partial.place.clone();
        place::each_index(&mut place, &mut |index| host.expr(index));
        let mut positions = partial.positions.iter();
        place::each_index(&mut place, &mut |index| {
            let Some(position) = positions.next() else { return };
            setup.extend(quote!(let #position = #index;));
            host.scope.add(position.clone(), Sort::Unknown);
            *index = parse_quote!(#position);
        });
        for earlier in &partials[..number] {
            if let Meeting::If(count) = cells::meeting(&earlier.place, &partial.place) {
                setup.extend(cells::keep_apart(earlier, partial, count));
            }
        }
        let mut before = host.before_lending(&place);
        before.extend(partial.precondition());
        let is_mapped_in_part = sections.iter().any(|(path, _)| *path == partial.path());
        let may_stay = directive.scans.is_empty() && !is_mapped_in_part;
        setup.extend(cells::lend(partial, &place, before, may_stay));
        setup.extend(partial.vetting());
    }
    partials.retain(|partial| partial.is_used);
    partials
}

/// The runtime's handlers, and a pattern for a task's copies, each as nested pairs.
fn as_pairs(partials: &[&Partial]) -> (TokenStream, TokenStream) {
    partials.iter().rfold((quote!(()), quote!(())), |(handlers, copies), partial| {
        let (handler, copy) = (partial.native(), &partial.copy);
        (quote!((unsafe { #handler }, #handlers)), quote!((#copy, #copies)))
    })
}

struct Launch<'l, 'a> {
    host: &'l mut Host<'a>,
    directive: &'l Directive,
    desugared: &'l Desugared,
    partials: &'l [Partial],
    sections: Vec<(FieldPath, Ident)>,
    uses: Uses,
    borrows: Borrows<'l>,
    /// How much of the scope the host's own code has declared.
    declared: usize,
}

impl Launch<'_, '_> {
    fn expand(mut self, setup: TokenStream, device: TokenStream) -> TokenStream {
        let (rt, directive) = (runtime(), self.directive);
        let (shadow, body) = self.shadow();
        let (tracking, captures) = self.captures();
        let addresses = self.borrows.addresses(self.host);
        let (hold, release) = self.borrows.hold();
        let (native, [before, after]) = match &self.desugared.target {
            Some(serial) => (self.native_target(), self.around_target(serial)),
            None => (self.native(), Default::default()),
        };
        let (line, column) = names::position(directive.span());
        let file = quote_spanned!(directive.span()=> ::core::file!());
        let flags = ["fast_math", "nowait", "reproducible"].map(|flag| {
            let (name, value) = (quote::format_ident!("{flag}"), directive.has(flag));
            quote!(#name: #value)
        });
        let dynamic = directive.dynamic;
        let named = directive.maps.iter().map(|mapped| &mapped.path);
        let named = named.chain(&directive.present).chain(&directive.specialize);
        let counts = self.desugared.axes.iter().map(|(_, count)| count);
        let [threads, team_size] =
            [("threads", &directive.threads), ("team_size", &directive.team_size)].map(
                |(name, clause)| {
                    clause.as_ref().map_or(quote!(::core::option::Option::None), |n| {
                        let (rt, name) =
                            (names::Runtime(place::start(n)), Ident::new(name, place::start(n)));
                        quote_spanned!(place::start(n)=> #rt::#name(#n))
                    })
                },
            );
        let [chosen, block, team, outcome, request] =
            ["device", "threads", "team_size", "outcome", "request"].map(hidden);
        let closure = quote!(__native);
        let (run, settled) = (
            quote_spanned!(directive.span()=> run(&#closure)),
            region::settle(quote!(#outcome), directive),
        );
        let import_probes = names::import_probes();
        quote! {
            #import_probes
            #[allow(unused_imports)]
            use #rt::{AnyHolder as _, HoldCells as _, HoldWhole as _, IntoBuffer as _, IntoOther as _, Lend as _, LendCell as _, LendOther as _};
            static __DIRECTIVE: #rt::Directive = #rt::Directive::new(
                #file, #line, #column, #rt::Options { dynamic: #dynamic, #(#flags),* },
            );
            let (#chosen, #block, #team) = (#device, #threads, #team_size);
            // A misspelled name must not pass.
            if false { #(let _ = #named;)* }
            #setup
            #addresses
            #shadow
            #tracking
            let #request = #rt::Request {
                directive: &__DIRECTIVE,
                body: #body,
                captures: &[#(#captures),*],
                counts: &[#(#counts),*],
                device: #chosen,
                threads: #block,
                team_size: #team,
            };
            #before
            #hold
            #native
            let #outcome = unsafe { #request.#run };
            #release
            #settled;
            #after
        }
    }

    /// The statements that hold the shadow, and an expression for the loop's `Body`.
    fn shadow(&mut self) -> (TokenStream, TokenStream) {
        let (rt, Desugared { counters, label, writable, .. }) = (runtime(), self.desugared);
        let (iteration, mut body) = (hidden("iteration"), self.desugared.body.clone());
        let first = self.borrows.captures().len();
        let scans = (first..).zip(self.partials).filter(|(_, partial)| partial.is_scan);
        let scans = Vec::from_iter(scans.map(|(capture, _)| capture));
        if !scans.is_empty() {
            body = scan::mark_omitted(&body, self.partials);
        }
        let (is_target, held) = (self.desugared.target.is_some(), self.held_by_regions());
        let is_declared =
            |name: &Ident| self.host.scope.find(name).is_some_and(|at| at < self.declared);
        let vetted = self.borrows.as_vetted(is_declared);
        let mut shadow = Shadow::new(self.host.errors, self.host.scope.clone());
        shadow.is_in_target = is_target;
        shadow.renames_self = names::has_word(&vetted, "__self");
        (shadow.captured, shadow.writable) = (shadow.scope.depth(), writable);
        let mapped = |path: &FieldPath| CaptureSpec {
            name: path.to_string(),
            path: path.names(),
            role: Role::Mapped,
        };
        let mut captures: Vec<_> = self.borrows.captures().iter().map(mapped).collect();
        let (copies, declarations) = shadow.grouped(|shadow| {
            let copies = self.partials.iter().map(|partial| {
                let (role, declaration) = partial.shadow(shadow);
                shadow.scope.add(partial.copy.clone(), Sort::Unknown);
                // Within a capture, lowering finds the original by this name.
                let is_within = |capture: &FieldPath| capture.contains(&partial.path());
                let name = match self.borrows.captures().iter().any(is_within) {
                    true if !place::is_indexed(&partial.place) => partial.path().to_string(),
                    _ => names::spelled(&partial.place),
                };
                captures.push(CaptureSpec { name, path: vec![partial.copy.to_string()], role });
                declaration
            });
            copies.collect::<TokenStream>()
        });
        counters
            .iter()
            .chain([&iteration])
            .for_each(|counter| shadow.scope.add(counter.clone(), Sort::Primitive));
        let paths = |paths: &[FieldPath]| paths.iter().map(FieldPath::names).collect::<Vec<_>>();
        let tree = tree::Loop {
            captures,
            counters: counters.iter().map(Ident::to_string).collect::<Vec<_>>(),
            iteration: iteration.to_string(),
            label: label.as_ref().map(|label| label.ident.to_string()),
            writable: paths(writable),
            independent: paths(&self.directive.independent),
            present: paths(&self.directive.present),
            specialized: paths(&self.directive.specialize),
            scans,
            is_target,
            held,
            body: shadow.block(&mut body, None),
        };
        let label = label.iter();
        let closure = quote!(|#iteration: usize, #(#counters: usize),*| {
            #rt::dead();
            #vetted
            #declarations
            #copies
            #(#label:)* loop #body
        });
        let (probes, source) = shadow.source(closure, &tree, self.directive.span());
        (probes, quote!(#rt::body(move || #source)))
    }

    /// Statements that tell the regions about their variables, and each capture for the runtime.
    fn captures(&mut self) -> (TokenStream, Vec<TokenStream>) {
        let (mut tracking, mut captures) = (TokenStream::new(), Vec::new());
        let borrows = &self.borrows;
        let mapped =
            borrows.captures().iter().map(|path| (borrows.address(path), path.clone(), None));
        let own = self.partials.iter().map(|partial| {
            let (pointer, path) = (&partial.pointer, partial.path());
            (quote_spanned!(path.root.span()=> &raw const (#pointer)), path, Some(partial))
        });
        for (address, path, partial) in mapped.chain(own) {
            let held = self.host.held(&path);
            self.host.note_reach(&path, Reach::Tracked);
            let reduced = partial.is_some_and(|partial| partial.operator.is_some());
            for variable in &held {
                let is_written = reduced
                    || self.uses.may_write().any(|written| written.overlaps(&variable.path))
                    || self.desugared.writable.iter().any(|path| variable.path.contains(path));
                if is_written && variable.direction == Direction::To {
                    let name = &variable.path;
                    self.host.errors.add(
                        &path,
                        format!("the region maps `{name}` `to`; write `map(tofrom: {name})` there"),
                    );
                }
                tracking.extend(variable.track());
            }
            let section = self.sections.iter().find(|(mapped, _)| *mapped == path);
            let section = section
                .map_or(quote!(::core::option::Option::None), |(_, name)| quote!(#name.range()));
            let (rt, regions) =
                (names::Runtime(path.root.span()), held.iter().map(|variable| &variable.region));
            let regions = quote!(&[#(#regions.table()),*]);
            let is_owned = partial.map_or_else(|| borrows.is_owned(&path), |_| quote!(true));
            let buffer = partial.map_or(quote!(::core::option::Option::None), |partial| {
                partial.buffer.to_token_stream()
            });
            let is_assigned = self.uses.assigned.contains(&path);
            let (address, probes) =
                (names::argument(address, path.root.span()), names::Probes(path.root.span()));
            captures.push(quote_spanned! {path.root.span()=>
                #rt::Captured { value: #rt::address(#address), shape: #probes::shape(#address), is_owned: #is_owned, is_assigned: #is_assigned, buffer: #buffer, section: #section, regions: #regions }
            });
        }
        (tracking, captures)
    }

    /// The statement that defines `__native`.
    fn native(&self) -> TokenStream {
        let (rt, Desugared { counters, label, writable, .. }) = (runtime(), self.desugared);
        let mut body = self.desugared.body.clone();
        clause::strip(&mut body);
        let (scans, others): (Vec<_>, Vec<_>) = self.partials.iter().partition(|own| own.is_scan);
        if !scans.is_empty() {
            let counting = scan::counting_body(&body, self.partials);
            body = parse_quote!({ #counting; #body; });
            scan::guard_counters(&mut body, &scans, &scan::counter_of_pass(&scans));
        }
        let mut own = Scope::default();
        for variable in self.partials.iter().map(|partial| &partial.copy).chain(counters) {
            own.add(variable.clone(), Sort::Unknown);
        }
        let address = |path: &FieldPath| self.borrows.address(path);
        let native::Rewritten { handles, guards, names, specialized } =
            native::rewrite(&mut body, &self.uses, &address, writable, self.directive, own);
        if names.has_nested {
            handles::remind_inner_loops(&mut body);
        }
        let (mut handlers, mut copies) = as_pairs(&others);
        if !scans.is_empty() {
            let (scanners, scanned) = as_pairs(&scans);
            (handlers, copies) = (quote!((#scanners, #handlers)), quote!((_, (#scanned, #copies))));
        }
        let private = self.partials.iter().filter(|partial| partial.operator.is_none());
        let scratch = Vec::from_iter(private.map(|partial| &partial.copy));
        let [cpu, settled, rows, row, states, iteration] =
            ["cpu", "settled", "rows", "row", "states", "iteration"].map(hidden);
        let (innermost, outer) = counters.split_last().expect("at least one loop");
        let (axes, label) = (Vec::from_iter(0..outer.len()), Vec::from_iter(label));
        // Where rustc reports a type that does not suit its clause.
        let at =
            self.partials.first().map_or(self.directive.span(), |first| place::start(&first.place));
        let (run, handlers) = (
            Ident::new(if scans.is_empty() { "run" } else { "scan" }, at),
            names::argument(handlers, at),
        );
        let [buffers, from_buffers] = names.buffers(&rows);
        let [reminder, remind] = handles::reminder(names.has_nested);
        let rows_of = |body: &dyn ToTokens| {
            let body = quote!(#(let #scratch = #rt::partials::Scratch::get(#scratch);)* #body);
            let (label, body) = match self.partials.is_empty() {
                true => (&label[..], body),
                false => {
                    let (turn, body) = (hidden("turn"), exits::to_the_end(&label, body));
                    let in_turn = quote! {
                        let mut #turn = #rows.turn(&#row, #innermost);
                        let #copies = unsafe { #turn.begin(#states) };
                        #body
                        unsafe { #turn.end(#states) };
                    };
                    (&[][..], in_turn)
                }
            };
            quote! {
                while let ::core::option::Option::Some(#row) = #rows.take() {
                    #reminder
                    #(let #outer = #row.outer[#axes];)*
                    #(#label:)* for #innermost in #row.counters.clone() {
                        #remind
                        let #iteration = #row.base + #innermost;
                        #body
                    }
                }
            }
        };
        let mut all_rows = match &body.stmts[..] {
            [counting, whole] if !scans.is_empty() => {
                scan::either_pass(rows_of(counting), rows_of(whole))
            }
            _ => rows_of(&body),
        };
        if let Some(variable) = specialized {
            all_rows = quote!(#rt::specialized(#variable, #settled, #[inline(always)] |#variable| { #all_rows }););
        }
        quote! {
            #[allow(unused_unsafe, unused_parens, unused_braces, unused_labels, unreachable_code)]
            // A field that a cell has through `Deref`. Lowering refuses to write one.
            #[allow(dangerous_implicit_autorefs)]
            #[allow(clippy::needless_range_loop)]
            let __native = |#cpu: &#rt::Cpu| {
                #handles
                #cpu.#run(#handlers, #buffers, #[inline(always)] move |#settled, mut #rows, #states| {
                    #guards
                    #from_buffers
                    #all_rows
                });
            };
        }
    }
}
