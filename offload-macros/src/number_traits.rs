//! The traits of `num-traits` and `nalgebra` that stand for numbers in generic code.
//!
//! They are known by their names. Each has a twin in the runtime, whose siblings a bound then gives.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{ExprPath, Ident, Path};

use crate::forgotten::mentions;
use crate::names::{self, Runtime, is_among, runtime};
use crate::scope::Arguments;

/// A crate's own trait of one of these names is most likely made of its namesake.
const BASIC: &str = "Float Num NumCast ToPrimitive Zero One";
const FURTHER: &str = "NumAssign Signed PrimInt FromPrimitive AsPrimitive";

/// The functions of `FloatConst`.
const CONSTANTS: &str = "E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 \
    FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 LN_10 LN_2 LOG10_E LOG2_E PI SQRT_2 TAU LOG10_2 LOG2_10";

/// The twin of the trait at this path.
pub fn twin(path: &Path) -> Option<TokenStream> {
    let (last, rt) = (path.segments.last()?, runtime());
    let name = last.ident.to_string();
    let is_further = cfg!(feature = "num-traits") && is_among(FURTHER, &*name)
        || cfg!(feature = "nalgebra") && name == "RealField";
    let is_basic = cfg!(feature = "num-traits") && is_among(BASIC, &*name);
    (is_basic || is_further && !mentions(&format!("trait {name}")))
        .then(|| quote!(#rt::num_traits::#last))
}

/// The same, if only floats are likely to have the trait. As a supertrait the twin excludes all others.
pub fn twin_of_floats(path: &Path) -> Option<TokenStream> {
    twin(path)
        .filter(|_| path.segments.last().is_some_and(|l| is_among("Float RealField", &l.ident)))
}

/// Whether a call with no arguments is one such as `T::PI()`, and no constructor.
pub fn is_constant(function: &ExprPath) -> bool {
    let segments = &function.path.segments;
    cfg!(feature = "num-traits")
        && segments.len() > 1
        && segments.last().is_some_and(|last| is_among(CONSTANTS, &last.ident))
}

/// Whether this seems to be `num_traits::cast`. Importing that would also import its module, which
/// would hide the stand-in.
pub fn is_cast(function: &ExprPath) -> bool {
    let is_imported = || mentions("num_traits") && !mentions("fn cast");
    cfg!(feature = "num-traits")
        && function.path.segments.last().is_some_and(|last| last.ident == "cast")
        && (names::has_word(function, "num_traits") || is_imported())
}

/// A function that is called by way of its trait, as in `NumCast::from(x)`.
pub struct Qualified<'a> {
    path: &'a ExprPath,
    owner: &'a Ident,
    name: &'a Ident,
}

impl<'a> Qualified<'a> {
    pub fn of(path: &'a ExprPath) -> Option<Self> {
        let [.., owner, function] = Vec::from_iter(&path.path.segments)[..] else { return None };
        let (owner, name) = (&owner.ident, &function.ident);
        let is_known = cfg!(feature = "num-traits")
            && is_among("Zero One NumCast FromPrimitive ToPrimitive Float", owner);
        (is_known && !mentions(&format!("trait {owner}"))).then_some(Qualified {
            path,
            owner,
            name,
        })
    }

    pub fn sibling_call(&self, arguments: &Arguments) -> TokenStream {
        // Where `Self` is not an argument's type, only the result tells it.
        let (siblings, tie) = match &*self.owner.to_string() {
            "Zero" => (quote!(Zeros), quote!(makes)),
            "One" => (quote!(Ones), quote!(makes)),
            "NumCast" => (quote!(Casts), quote!(may_make)),
            "FromPrimitive" => (quote!(CastsIn), quote!(may_make)),
            "ToPrimitive" => (quote!(CastsOut), quote!(as_it_is)),
            _ if arguments.is_empty() => (quote!(Limits), quote!(makes)),
            _ => (quote!(Floats), quote!(as_it_is)),
        };
        let (rt, sibling) = (Runtime(self.name.span()), names::sibling(self.name));
        let ty = self.path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
        quote_spanned!(self.name.span()=> #rt::num_traits::#tie(<#ty as #rt::num_traits::#siblings<_>>::#sibling(#arguments)))
    }

    /// The function, in a form that compiles only if it is the crate's.
    pub fn real(&self) -> TokenStream {
        let (Qualified { path, owner, name }, rt) = (self, Runtime(self.name.span()));
        quote_spanned!(name.span()=> #rt::same(#rt::num_traits::of_the_crate::#owner::#name, #path))
    }
}
