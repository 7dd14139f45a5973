//! What a glance at the crate's text suggests that its functions take.

use std::collections::HashMap;
use std::sync::LazyLock;

use syn::Ident;

use super::functions::texts;
use crate::names;
use crate::scope::Kind;

pub struct Header {
    /// The first line of the `impl` or trait around the function.
    pub owner: Option<&'static str>,
    pub has_self: bool,
    /// Without `self`.
    pub parameters: Vec<Kind>,
}

impl Header {
    pub fn is_inherent(&self) -> bool {
        self.owner.is_some_and(|line| line.starts_with("impl") && !line.contains(" for"))
    }
}

/// The headers of this crate's functions of some name.
pub fn headers_of(name: &Ident) -> &'static [Header] {
    static ALL: LazyLock<HashMap<&str, Vec<Header>>> = LazyLock::new(|| {
        let mut all = HashMap::new();
        texts().for_each(|text| add_headers(text, &mut all));
        all
    });
    ALL.get(&*names::text(name)).map_or(&[], Vec::as_slice)
}

fn add_headers(text: &'static str, all: &mut HashMap<&str, Vec<Header>>) {
    let (mut rest, mut around) = (text, None);
    for line in text.split_inclusive('\n') {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        let mut words = code.split([' ', '<']).take(2);
        if !code.starts_with("//") && words.any(|word| word == "impl" || word == "trait") {
            around = Some((indent, code));
        } else if code.starts_with(|c: char| c.is_alphabetic()) && !code.starts_with("where") {
            around = around.filter(|(outer, _)| indent > *outer);
        }
        for (start, keyword) in line.match_indices("fn ") {
            let header = &rest[start + keyword.len()..];
            let name = header.split(|c: char| !c.is_alphanumeric() && c != '_').next();
            let mut parameters = parameters(header);
            let is_self = |own: &&str| own.split(':').take(1).any(|it| it.ends_with("self"));
            let has_self = parameters.first().is_some_and(is_self);
            let parameters = parameters.drain(usize::from(has_self)..).map(|parameter| {
                parameter.split_once(": ").map_or(Kind::Other, |(_, ty)| Kind::named(ty))
            });
            let owner = around.map(|(_, line)| line);
            let header = Header { owner, has_self, parameters: parameters.collect() };
            all.entry(name.unwrap_or_default()).or_default().push(header);
        }
        rest = &rest[line.len()..];
    }
}

/// The text of each parameter, given the text from a function's name on.
fn parameters(header: &str) -> Vec<&str> {
    let (mut found, mut depth, mut start) = (Vec::new(), 0, None);
    for (at, c) in header.char_indices() {
        match (c, depth, start) {
            ('(', 0, _) => (depth, start) = (1, Some(at + 1)),
            (',' | ')', 1, Some(from)) => {
                found.extend(Some(header[from..at].trim()).filter(|text| !text.is_empty()));
                start = Some(at + 1);
                if c == ')' {
                    break;
                }
            }
            ('\n', 0, _) => break,
            ('(' | '[' | '<' | '{', ..) => depth += 1,
            (')' | ']' | '>' | '}', ..) if !header[..at].ends_with('-') => depth -= 1,
            _ => {}
        }
    }
    found
}

#[test]
fn headers_are_read_from_text() {
    let text = "impl V {\n    fn get<F: Fn(u8) -> u8>(\n        &self,\n        f: Map<F, (u8, u8)>,\n        \
                k: f32,\n    ) {}\n}\nmod m {\n    fn get(i: usize) {}\n}\n";
    let mut all = HashMap::new();
    add_headers(text, &mut all);
    let [method, free] = &all["get"][..] else { panic!("two headers") };
    assert!(method.is_inherent() && method.has_self);
    assert!(method.parameters == [Kind::Other, Kind::Float]);
    assert!(free.owner.is_none() && !free.has_self && free.parameters == [Kind::Index]);
}
