//! What the macros hand over: an untyped syntax tree, as JSON, and the probes that rustc typed.

// Raised by what `DeJson` derives.
#![allow(clippy::question_mark)]

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use nanoserde::{DeJson, DeJson as Json};
use parking_lot::Mutex;

use crate::ir::{BinaryOp, Scalar, Ty, UnaryOp};

// `Function`, `Loop`, `Expr` and their parts are defined in `offload-macros/src/tree/model.rs`.
offload_macros::tree_model!();

/// What rustc knew at one spot of the tree.
#[derive(Clone)]
#[doc(hidden)]
pub enum Probe {
    Type(Ty),
    Const(Constant),
    /// The value of a `default()`, its type's name, and a test of whether it still gives that value.
    Sampled(Constant, &'static str, fn() -> bool),
    Callee(Callee),
    /// A marked `Index`, and the `IndexMut` beside it.
    Indexer(Callee, Option<fn() -> Probe>),
    /// An operator on primitives, or an index into a built-in container.
    Builtin,
    /// A stand-in for an operator on values, which also serves references and the assigning form.
    OnValues(Callee),
    /// A call that the device cannot follow, and why.
    Refused(String),
}

/// The value of a `const`, a `static` or a unit variant.
#[derive(Clone, PartialEq)]
pub enum Constant {
    Scalar(Scalar, u64),
    /// An array without pointers, in device layout.
    Bytes(Ty, Vec<u8>),
    Array(Ty, Vec<Constant>),
    Record {
        ty: Ty,
        variant: Option<usize>,
        fields: Vec<Constant>,
    },
    /// A reference of the given type. If that is to a slice, the constant is an array.
    Ref(Ty, Box<Constant>),
}

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Callee {
    User {
        id: TypeId,
        source: fn() -> Source,
    },
    /// A function of the device library, with its result type where the arguments do not give it.
    Library {
        class: &'static str,
        name: &'static str,
        result: Option<Ty>,
    },
}

/// The name and the code of each method of a trait that takes `&self` or `&mut self`, for one type.
pub type MethodList = Vec<(&'static str, fn() -> Probe)>;

pub type Methods = fn() -> MethodList;

/// A type that lies behind a `dyn`.
pub struct Implementor {
    /// The type `dyn Trait`.
    pub object: TypeId,
    /// What a pointer to such an object holds beside the address.
    pub number: usize,
    pub name: &'static str,
    /// `None` if only the host can use it.
    pub described: Option<(Ty, Methods)>,
}

/// One instantiation of a function or loop body.
#[derive(Clone, Default)]
pub struct Source {
    pub file: &'static str,
    pub tree: &'static str,
    pub overflow_checks: bool,
    pub probes: Vec<Vec<fn() -> Probe>>,
}

/// The class, name and tree of each function of the device library. Its trees have no probes:
/// they are typed from their arguments, as C++ templates are.
pub type Library = &'static [&'static [(&'static str, &'static str, &'static str)]];

impl Expr {
    pub fn bare(&self) -> &Expr {
        if let Expr::At(_, _, inner) = self { inner.bare() } else { self }
    }

    /// The variable and the fields, if it is `a.b.c`.
    pub fn path(&self) -> Option<Vec<&String>> {
        match self.bare() {
            Expr::Name(variable) => Some(vec![variable]),
            Expr::Field(base, field) => Some([base.path()?, vec![field]].concat()),
            _ => None,
        }
    }

    /// Whether this is a number whose type the context must give.
    pub fn is_open_literal(&self) -> bool {
        matches!(self.bare(), Expr::Int(_, TypeRef::Inferred) | Expr::Float(_, TypeRef::Inferred))
    }
}

/// A function of the device library, of which a program has only one.
pub fn library_function(library: Library, class: &str, name: &str) -> Option<&'static Function> {
    static INDEX: OnceLock<HashMap<(&str, &str), &str>> = OnceLock::new();
    // Reversed, so that the first of two namesakes stays.
    let entries = library.iter().copied().flatten().rev();
    let index = INDEX.get_or_init(|| entries.map(|entry| ((entry.0, entry.1), entry.2)).collect());
    let index: &HashMap<(&str, &str), &'static str> = index;
    index.get(&(class, name)).map(|json| parse(json))
}

/// Decodes a tree, once for all instantiations.
pub fn parse<T: DeJson + Send + Sync>(json: &'static str) -> &'static T {
    type Parsed = &'static (dyn std::any::Any + Send + Sync);
    static TREES: LazyLock<Mutex<HashMap<(usize, usize), Parsed>>> = LazyLock::new(Mutex::default);
    // By address, as each call asks again and the text is long.
    let parsed = *TREES.lock().entry((json.as_ptr().addr(), json.len())).or_insert_with(|| {
        let tree = T::deserialize_json(json).expect("the macros match this version of the library");
        Box::leak(Box::new(tree))
    });
    parsed.downcast_ref().expect("a tree has one type")
}
