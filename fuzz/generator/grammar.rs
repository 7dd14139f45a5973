//! Reads `grammar.txt`, whose header explains the notation.

use crate::ty::Ty;

pub struct Group {
    pub weight: usize,
    pub is_leaf: bool,
    pub exits: bool,
    pub tries: bool,
    pub rules: Vec<Rule>,
}

pub struct Rule {
    pub result: Ty,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Text(char),
    Hole { ty: Ty, is_pure: bool, sees: Vec<Binder> },
    TypeName(Ty),
    OpenNumber(Ty),
    Place(Ty),
    Name(char),
}

pub struct Binder {
    pub letter: char,
    pub ty: Ty,
    pub is_mutable: bool,
}

pub fn groups() -> Vec<Group> {
    let (mut groups, mut is_pure) = (Vec::new(), false);
    let lines = include_str!("grammar.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if line.starts_with('[') {
            let words: Vec<_> = line.trim_matches(['[', ']']).split(' ').collect();
            is_pure = words.contains(&"pure");
            groups.push(Group {
                weight: words[0].parse().expect("a group starts with its weight"),
                is_leaf: words.contains(&"leaf"),
                exits: words.contains(&"exit"),
                tries: words.contains(&"try"),
                rules: Vec::new(),
            });
        } else {
            let (mut result, template) = line.split_once(" => ").expect("a rule has an arrow");
            let rule = Rule { result: Ty::parse(&mut result), pieces: pieces(template, is_pure) };
            groups.last_mut().expect("a rule is in a group").rules.push(rule);
        }
    }
    groups
}

fn eat(text: &mut &'static str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn next_char(text: &mut &'static str) -> char {
    let next = text.chars().next().expect("the rule goes on");
    *text = &text[next.len_utf8()..];
    next
}

fn pieces(mut template: &'static str, all_pure: bool) -> Vec<Piece> {
    let (text, mut pieces) = (&mut template, Vec::new());
    while !text.is_empty() {
        pieces.push(match next_char(text) {
            '$' => {
                let is_pure = eat(text, "!") || all_pure;
                Piece::Hole { is_pure, ty: Ty::parse(text), sees: binders(text) }
            }
            '#' if !text.starts_with('[') => Piece::TypeName(Ty::parse(text)),
            '~' => Piece::OpenNumber(Ty::parse(text)),
            '^' if !eat(text, "^") => Piece::Place(Ty::parse(text)),
            '%' if text.starts_with(char::is_alphabetic) => Piece::Name(next_char(text)),
            other => Piece::Text(other),
        });
    }
    pieces
}

fn binders(text: &mut &'static str) -> Vec<Binder> {
    let mut binders = Vec::new();
    let mut more = eat(text, "{");
    while more {
        let (is_mutable, letter, _colon) = (eat(text, "mut "), next_char(text), next_char(text));
        binders.push(Binder { letter, ty: Ty::parse(text), is_mutable });
        more = next_char(text) == ',';
    }
    binders
}
