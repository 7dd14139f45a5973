//! What a glance at the crate's text suggests that it marks, and what not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::flags;

/// Of all the items of some name, the most marked one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Definition {
    Unmarked,
    Marked,
}

/// An `impl` that lacks the attribute.
pub struct UnmarkedImpl {
    /// The words that name its trait, if it has one, and those that name its type.
    pub of: Vec<String>,
    pub on: Vec<String>,
    pub functions: Vec<String>,
}

#[derive(Default)]
pub struct Crate {
    pub functions: HashMap<String, Definition>,
    /// The functions of each trait that lacks the attribute.
    pub unmarked_traits: HashMap<String, Vec<String>>,
    /// A type counts as marked if it has the derive, or may need none.
    pub types: HashMap<String, Definition>,
    /// The words in the headers of those `impl`s that hold directives.
    pub with_loops: HashSet<String>,
    pub unmarked_impls: Vec<UnmarkedImpl>,
    texts: Vec<String>,
}

pub static CRATE: LazyLock<Crate> = LazyLock::new(|| {
    let (mut all, mut seen) = (Crate::default(), HashSet::new());
    let mut files = Vec::from_iter(flags::crate_root());
    while let Some(file) = files.pop() {
        if let Some(text) =
            std::fs::read_to_string(&file).ok().filter(|_| seen.insert(file.clone()))
        {
            files.extend(all.read(&file, &text));
            all.texts.push(text);
        }
    }
    all
});

/// The text of each of this crate's files.
pub fn texts() -> impl Iterator<Item = &'static str> {
    CRATE.texts.iter().map(String::as_str)
}

/// Of those that may have offloaded code.
pub fn marked_texts() -> impl Iterator<Item = &'static str> {
    texts().filter(|text| text.contains("ffload"))
}

/// Whether this crate's text has these words, such as `trait Zero`.
pub fn mentions(words: &str) -> bool {
    let ends_there = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    texts().any(|text| text.split(words).skip(1).any(ends_there))
}

pub fn words(code: &str) -> impl Iterator<Item = &str> + Clone {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn define(items: &mut HashMap<String, Definition>, name: &str, is_marked: bool) {
    let own = if is_marked { Definition::Marked } else { Definition::Unmarked };
    let known = items.entry(name.to_string()).or_insert(own);
    *known = own.max(*known);
}

impl Crate {
    /// Returns the files that this one may refer to.
    fn read(&mut self, file: &Path, text: &str) -> Vec<PathBuf> {
        // The indent of the marked item that a line is in, and whether only attributes have been seen.
        let mut marked: Option<(usize, bool)> = None;
        // The indent and the header of the `impl` that it is in, and whether that is an `UnmarkedImpl`.
        let mut around: Option<(usize, &str, bool)> = None;
        // The indent and the name of the unmarked trait that it is in.
        let mut in_trait: Option<(usize, &str)> = None;
        let (mut files, mut has_derive, describes) = (Vec::new(), false, text.contains("foreign!"));
        for line in text.lines() {
            let code = line.trim_start();
            let indent = line.len() - code.len();
            if code.starts_with(|c: char| c == '#' || c.is_alphabetic())
                && !code.starts_with("where")
            {
                marked =
                    marked.filter(|&(own, is_pending)| indent > own || is_pending && indent == own);
                around = around.filter(|&(own, ..)| indent > own);
                in_trait = in_trait.filter(|&(own, _)| indent > own);
            }
            // A macro may mark what it is given.
            if code.contains("! {") || code.starts_with("#[") && code.contains("offload") {
                marked = marked.or(Some((indent, true)));
            }
            marked = marked.map(|(own, is_pending)| (own, is_pending && !code.contains('{')));
            has_derive |= code.contains("Offload");
            // As in `#[path = ..]` and `include!(..)`.
            let named = code.split('"').nth(1).filter(|text| text.ends_with(".rs"));
            files.extend(named.and_then(|name| file.with_file_name(name).canonicalize().ok()));
            if let Some((_, header, _)) = around.filter(|_| code.starts_with("#[offload(")) {
                self.with_loops.extend(words(header).map(String::from));
            }
            if code.starts_with("impl") {
                let header = code.split('{').next().unwrap_or_default();
                let parts = Some(header.split_once(" for ").unwrap_or(("", header)))
                    .filter(|_| marked.is_none());
                around = Some((indent, header, parts.is_some()));
                self.unmarked_impls.extend(parts.map(|parts| {
                    let [of, on] =
                        [parts.0, parts.1].map(|part| words(part).map(String::from).collect());
                    UnmarkedImpl { of, on, functions: Vec::new() }
                }));
            }
            let keywords = ["fn ", "mod ", "struct ", "enum ", "trait "];
            if code.starts_with("//") || !keywords.iter().any(|keyword| code.contains(keyword)) {
                continue;
            }
            for (keyword, name) in words(code).zip(words(code).skip(1)) {
                match keyword {
                    "fn" => {
                        define(&mut self.functions, name, marked.is_some());
                        if let Some((_, own)) = in_trait {
                            self.unmarked_traits.entry(own.into()).or_default().push(name.into());
                        }
                        if let (Some((.., true)), Some(own)) =
                            (around, self.unmarked_impls.last_mut())
                        {
                            own.functions.push(name.to_string());
                        }
                    }
                    "trait" => in_trait = Some((indent, name)).filter(|_| marked.is_none()),
                    "struct" | "enum" => {
                        // A type with no fields is often a tag, which needs no derive.
                        let is_tag = code.ends_with("{}") || code.ends_with(&format!("{name};"));
                        let may_be_described = describes && marked.is_some();
                        let is_marked =
                            std::mem::take(&mut has_derive) || is_tag || may_be_described;
                        define(&mut self.types, name, is_marked);
                    }
                    "mod" => files.extend(files_of_module(file, name)),
                    _ => {}
                }
            }
        }
        files
    }
}

/// Where a module that is declared in a file may be.
fn files_of_module(parent: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let modules = [parent.with_file_name(name), parent.with_extension("").join(name)];
    modules.into_iter().flat_map(|module| [module.with_extension("rs"), module.join("mod.rs")])
}

#[test]
fn marks_are_read_from_text() {
    let text = "#[derive(Offload)]\nstruct V;\nstruct Solver(u8);\nimpl Neg for V {\n    fn neg(self) {}\n}\n\
                #[offload]\nimpl Solver {\n    fn step() {\n        #[offload(target)]\n        {}\n    }\n}\n";
    let mut own = Crate::default();
    own.read(Path::new("lib.rs"), text);
    assert_eq!([own.types["V"], own.types["Solver"]], [Definition::Marked, Definition::Unmarked]);
    assert_eq!(
        [own.functions["step"], own.functions["neg"]],
        [Definition::Marked, Definition::Unmarked]
    );
    assert!(own.with_loops.contains("Solver") && !own.with_loops.contains("V"));
    let [UnmarkedImpl { of, on, functions }] = &own.unmarked_impls[..] else { panic!("one impl") };
    assert_eq!([&of[1], &on[0], &functions[0]], ["Neg", "V", "neg"]);
}
