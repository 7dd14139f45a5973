use syn::{ImplItem, Item};

use super::{Owner, Seen, note_function, seen};

/// The names of the functions that would count their calls.
fn counted(file: syn::File) -> Vec<String> {
    *seen() = Seen::default();
    let mut counted = Vec::new();
    let mut note = |signature: &syn::Signature, owner: Option<&Owner>, body| {
        counted.extend(note_function(signature, owner, body).then(|| signature.ident.to_string()))
    };
    for item in &file.items {
        match item {
            Item::Fn(function) => note(&function.sig, None, &function.block),
            Item::Impl(block) => block.items.iter().for_each(|member| {
                if let ImplItem::Fn(method) = member {
                    note(&method.sig, Some(&Owner::of_impl(block)), &method.block)
                }
            }),
            _ => {}
        }
    }
    counted
}

/// Counting keeps a loop from being vectorised.
#[test]
fn functions_that_only_call_a_namesake_do_not_count() {
    let counted = counted(syn::parse_quote! {
        impl Lanes {
            fn abs(self) -> Self { Lanes(self.0.map(|lane| lane.abs())) }
            fn sqrt(self) -> Self { if self.is_zero() { self } else { Lanes::new(root(self).sqrt()) } }
            fn new(x: f32) -> Self { if x > 0.0 { Lanes(Inner::new(x)) } else { ZERO } }
            fn blend(&self, other: &Self) -> f32 { (0..4).map(|k| other.0[k].blend(&self.0[k])).sum() }
            fn size(&self) -> usize { 4 }
        }
        impl Sizes for Lanes {
            fn size(&self) -> usize { if ON { self.size() } else { 0 } }
        }
        impl Add for Lanes {
            fn add(mut self, other: Self) -> Self { for k in 0..4 { self.0[k] = self.0[k] + other.0[k] } self }
        }
        impl Mul<f32> for Lanes {
            fn mul(self, scale: f32) -> Self { self * Lanes::new(scale) }
        }
        impl<F: Field> Field for Scaled<F> {
            fn at(&self, x: f32) -> f32 { if x > 0.0 { self.0.at(x) } else { F::at(&self.0, -x) } }
        }
        impl Field for Either {
            fn at(&self, x: f32) -> f32 { match self { Either::A(a) => a.at(x), Either::B(b) => b.at(x) } }
        }
        impl Field for Smooth {
            fn at(&self, x: f32) -> f32 { other::difference(self, x) + self.inner.at(x) }
        }
        impl Scene {
            fn hit(&self, all: &[Sphere]) -> bool { all.iter().any(|sphere| sphere.hit(self)) }
        }
        fn exp(x: f32) -> f32 { if x < 0.0 { math::exp(x) } else { f32::exp(x) } }
        fn endless(n: u32) -> u32 { endless(n + 1) }
    });
    assert_eq!(counted, ["endless"]);
}
