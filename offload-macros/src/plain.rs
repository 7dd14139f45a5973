//! Leaves an ordinary mistake to rustc.
//!
//! The macros copy a body several times, so rustc would report a mistake in it several times, and in
//! terms of the copies. So a second rustc first checks the *plain program*, which is the crate without
//! its attributes. If that fails, the macros emit the plain program here too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Item, ItemImpl};

use crate::second_check::{self, ERRORS_OF_WHOLE, Lines, Message};
use crate::{Errors, clause, flags, forgotten, item, parallel};

const PURPOSE: &str = "plain";

/// Whether this is the second rustc, which checks the plain program.
pub fn is_being_checked() -> bool {
    second_check::purpose().is_some_and(|purpose| purpose == PURPOSE)
}

/// Whether the macros emit the plain program.
pub fn is_wanted() -> bool {
    is_being_checked() || !MISTAKES.is_empty()
}

/// The most text, in the files with offloaded code, that rustc checks too quickly to be worth a guess.
const SMALL_CRATE_BYTES: usize = 16 << 10;

/// Whether the second rustc checks the program as it is, whether or not anything in it is suspect.
pub fn is_whole_checked() -> bool {
    static IS: LazyLock<bool> = LazyLock::new(|| {
        forgotten::marked_texts().map(str::len).sum::<usize>() <= SMALL_CRATE_BYTES && !*HAS_PASSED
    });
    *IS
}

static STAMP: LazyLock<Option<Stamp>> = LazyLock::new(Stamp::of_marked_files);
static HAS_PASSED: LazyLock<bool> = LazyLock::new(|| STAMP.as_ref().is_some_and(Stamp::has_passed));

static MISTAKES: LazyLock<Vec<Message>> = LazyLock::new(|| {
    if !second_check::may_improve_errors() || *HAS_PASSED {
        return Vec::new();
    }
    if is_whole_checked() && ERRORS_OF_WHOLE.is_empty() {
        STAMP.iter().for_each(Stamp::pass);
        return Vec::new();
    }
    let errors = second_check::errors(PURPOSE);
    // The attributes also add bounds, impls and a counter's type, on which a valid program may rest.
    let is_ours = |error: &Message| error.message.contains("offloaded code");
    if errors.iter().any(is_ours) {
        return Vec::new();
    }
    if errors.is_empty() || ERRORS_OF_WHOLE.is_empty() {
        STAMP.iter().filter(|_| !is_whole_checked()).for_each(Stamp::pass);
        return Vec::new();
    }
    if ERRORS_OF_WHOLE.iter().all(is_ours) { Vec::new() } else { errors }
});

/// Spares an incremental build the check while only files without offloaded code are edited.
struct Stamp {
    file: PathBuf,
    hash: String,
}

impl Stamp {
    fn of_marked_files() -> Option<Stamp> {
        let (mut name, mut texts) = (DefaultHasher::new(), DefaultHasher::new());
        flags::arguments().hash(&mut name);
        forgotten::marked_texts().for_each(|text| text.hash(&mut texts));
        let file = second_check::cache(PURPOSE)?.join(format!("passed-{:x}", name.finish()));
        Some(Stamp { file, hash: texts.finish().to_string() })
    }

    fn has_passed(&self) -> bool {
        std::fs::read_to_string(&self.file).is_ok_and(|hash| hash == self.hash)
    }

    fn pass(&self) {
        // Without the file, the next build only checks again.
        let _ = std::fs::write(&self.file, &self.hash);
    }
}

/// Whether an error of the macro's may only echo one that rustc has for the plain program.
pub fn is_echo(error: &syn::Error) -> bool {
    let lines = Lines::of(error.to_compile_error());
    // For a parallel iterator the macro has the better advice.
    is_being_checked()
        || MISTAKES.iter().any(|own| own.is_in(&lines) && !own.message.contains("par_iter"))
}

/// A marked item, as the plain program has it.
pub fn item(tokens: TokenStream) -> TokenStream {
    let tokens = without_attributes(&tokens).unwrap_or(tokens);
    // Every valid program waits for the check, and parsing would be much of that time.
    let may_need_adjustment =
        || ["impl", "par_"].iter().any(|part| tokens.to_string().contains(part));
    if is_being_checked() && !may_need_adjustment() {
        return tokens;
    }
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    Adjustments.visit_item_mut(&mut item);
    static HAS_BACKSTOP: AtomicBool = AtomicBool::new(false);
    let mut backstop =
        (!is_being_checked() && !HAS_BACKSTOP.swap(true, Relaxed)).then(Errors::backstop);
    // A function may be in an `impl`, where no other item can stand beside it.
    if let Item::Fn(function) = &mut item {
        function.block.stmts.splice(..0, backstop.take());
    }
    // A variable may be used, or need its `mut`, only for a clause.
    let allow = (!is_being_checked() && !matches!(item, Item::Verbatim(_)))
        .then(|| quote!(#[allow(unused_variables, unused_mut, unused_assignments)]));
    quote!(#allow #item #backstop)
}

/// `None` if there are none. This works on tokens, since the mistake may be one of syntax.
fn without_attributes(tokens: &TokenStream) -> Option<TokenStream> {
    let (mut kept, mut is_changed) = (Vec::new(), false);
    for token in tokens.clone() {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        if matches!(kept.last(), Some(TokenTree::Punct(mark)) if mark.as_char() == '#')
            && is_ours(group)
        {
            kept.pop();
            is_changed = true;
        } else if let Some(inner) = without_attributes(&group.stream()) {
            let mut rebuilt = Group::new(group.delimiter(), inner);
            rebuilt.set_span(group.span());
            kept.push(rebuilt.into());
            is_changed = true;
        } else {
            kept.push(token);
        }
    }
    is_changed.then(|| kept.into_iter().collect())
}

/// Whether the brackets after a `#` hold `offload`, perhaps under a condition.
fn is_ours(brackets: &Group) -> bool {
    let is_conditional = |attribute: &Attribute| {
        let parts = attribute.parse_args_with(
            syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated,
        );
        attribute.path().is_ident("cfg_attr")
            && parts.is_ok_and(|parts| parts.iter().skip(1).all(|it| it.path().is_ident("offload")))
    };
    brackets.delimiter() == Delimiter::Bracket
        && syn::parse::Parser::parse2(Attribute::parse_outer, quote!(# #brackets))
            .is_ok_and(|all| all.iter().all(|one| clause::is_offload(one) || is_conditional(one)))
}

struct Adjustments;

impl VisitMut for Adjustments {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        parallel::rayon::make_headers_serial(block);
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        visit_mut::visit_item_mut(self, item);
        // The trait may be a marked one of another crate. If its name is wrong, one error will do.
        let is_unresolved = |path: &syn::Path| {
            let is_of_name = |mistake: &Message| {
                ["resolve", "cannot find", "private"].iter().any(|it| mistake.message.contains(it))
            };
            let lines = Lines::of(path.to_token_stream());
            MISTAKES.iter().any(|mistake| mistake.is_in(&lines) && is_of_name(mistake))
        };
        if let Item::Impl(block @ ItemImpl { trait_: Some(_), .. }) = item
            && let Some((_, path, _)) =
                block.trait_.as_ref().filter(|(_, path, _)| !is_unresolved(path))
        {
            *item = Item::Verbatim(item::implementation::without_siblings(block, path));
        }
    }
}
