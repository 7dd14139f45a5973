//! Which iterations touch each cell of a written array.
//!
//! Each position in a type that the loop accesses, such as `rows[_][_].mass`, gets a dense table
//! with one slot for each value of its indices. The ledger starts with each table's offset and the
//! radix of each index.

use super::Instrumented;
use super::builder::{Instrumenter, Member, accesses};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::ir::*;
use crate::tools::expectation::is_in_atomic;
use crate::tools::leaves::route_name;
use crate::tools::report::{Iteration, Race, RaceKind};
use crate::tools::subject::Subject;

/// A slot holds the last write and, to find conflicts, the last and the first access of any kind.
const FULL_SLOT: usize = 3;
/// With team loops it also holds the last write and the first access of the latest such loop, and
/// the first two accesses by which its iterations met.
const TEAM_SLOT: usize = FULL_SLOT + 4;
/// An access is logged as its iteration's stamp times this, plus the number of its statement.
pub const STATEMENTS: usize = 1 << 20;

#[derive(Default)]
pub struct Key {
    /// Each position, and the word that holds its table's offset.
    tables: Vec<(Path, usize)>,
    header_words: usize,
    slot_words: usize,
    /// The line of each access, and whether it writes.
    statements: Vec<(Location, bool)>,
}

struct Table<'a> {
    path: &'a Path,
    radices: Vec<usize>,
    words: std::ops::Range<usize>,
}

fn build(
    subject: &Subject,
    slot_words: usize,
    watches: impl Fn(&Path, bool) -> bool,
) -> Instrumented<Key> {
    let (mut builder, mut key) = (Instrumenter::new(subject), Key { slot_words, ..Key::default() });
    let written = &subject.launch.prepared.usage.written;
    builder.instrument(&mut |builder, destination, rvalue| {
        for (place, writes) in accesses(destination, rvalue) {
            if let Some(path) = Path::of(place)
                && written.iter().any(|buffer| buffer.contains(&path))
                && path.steps.contains(&Step::Element)
                && !place.ty.has_pointers
                && !is_in_atomic(&builder.kernel, place)
                && watches(&path, writes)
            {
                key.log(builder, place, path, writes);
            }
        }
    });
    builder.finish(subject, key)
}

impl Key {
    fn log(&mut self, builder: &mut Instrumenter, place: &Place, path: Path, writes: bool) {
        let known = self.tables.iter().find(|table| table.0 == path).map(|table| table.1);
        let header = known.unwrap_or(self.header_words);
        if known.is_none() {
            self.tables.push((path, header));
            self.header_words += 1 + place.operands().count();
        }
        let mut slot = Operand::index(0);
        for (level, index) in place.operands().enumerate() {
            let radix = builder.setting(header + 1 + level);
            slot = builder.digits(slot, radix, index);
        }
        let (offset, stamp) = (builder.setting(header), builder.stamp());
        let word = builder.digits(slot, Operand::index(self.slot_words), offset);
        let access = builder.digits(
            stamp,
            Operand::index(STATEMENTS),
            Operand::index(self.statements.len()),
        );
        self.statements.push((builder.at, writes));
        if writes {
            builder.log(word, BinaryOp::Max, access);
        }
        if let (TEAM_SLOT, Some(member)) = (self.slot_words, builder.member) {
            log_in_team(builder, word, member, self.statements.len() - 1, writes);
        }
        if self.slot_words >= FULL_SLOT {
            let [last, first] =
                [1, 2].map(|n| builder.binary(BinaryOp::Add, word, Operand::index(n)));
            builder.log(last, BinaryOp::Max, access);
            builder.log_least(first, access);
        }
    }
}

/// The probe runs a team loop in order, and a cell that two outer iterations use is reported as such.
/// So these words see one access at a time.
fn log_in_team(
    builder: &mut Instrumenter,
    slot: Operand,
    member: Member,
    statement: usize,
    writes: bool,
) {
    use BinaryOp::{Add, BitAnd, Eq, Ge, Lt, Sub};
    let words = [0, 1, 2, 3].map(|n| builder.binary(Add, slot, Operand::index(FULL_SLOT + n)));
    let [write, first, earlier, later] = words.map(|word| builder.ledger().index(word));
    let load = |builder: &mut Instrumenter, word: &Place| {
        builder.compute(Scalar::U64, Rvalue::Atomic(AtomicOp::Load, word.clone()))
    };
    let store = |builder: &mut Instrumenter, word: &Place, value| {
        builder.compute(Scalar::U64, Rvalue::Atomic(AtomicOp::Store(value), word.clone()));
    };
    let [start, own] = [member.first, member.number]
        .map(|number| builder.digits(number, Operand::index(STATEMENTS), Operand::index(0)));
    let access = builder.binary(Add, own, Operand::index(statement));
    let (rival, met) = (load(builder, if writes { &first } else { &write }), load(builder, &later));
    let tests = [(Ge, rival, start), (Lt, rival, own), (Eq, met, Operand::index(0))];
    let [a, b, c] = tests.map(|(op, left, right)| builder.binary(op, left, right));
    let is_rival = builder.binary(BitAnd, a, b);
    let is_news = builder.binary(BitAnd, is_rival, c);
    builder.when(is_news, |builder| {
        for (word, access) in [(&earlier, rival), (&later, access)] {
            let within_loop = builder.binary(Sub, access, start);
            store(builder, word, within_loop);
        }
    });
    let known = load(builder, &first);
    let is_stale = builder.binary(Lt, known, start);
    builder.when(is_stale, |builder| store(builder, &first, access));
    if writes {
        store(builder, &write, access);
    }
}

/// Two accesses that meet in a slot, each with its outer iteration and that of its team loop.
fn meeting(slot: &[u64]) -> Option<[(u64, usize, Option<usize>); 2]> {
    match *slot {
        [0, ..] => None,
        [write, last, first, ..] if iteration(last) != iteration(!first) => {
            let other = if iteration(!first) == iteration(write) { last } else { !first };
            Some([other, write].map(|access| (access, iteration(access), None)))
        }
        [write, _, _, _, _, earlier, later] if later != 0 => Some(
            [earlier, later]
                .map(|access| (access, iteration(write), Some(access as usize / STATEMENTS))),
        ),
        _ => None,
    }
}

fn iteration(access: u64) -> usize {
    access as usize / STATEMENTS - 1
}

impl Instrumented<Key> {
    fn tables(&self, subject: &Subject, device: Device) -> Result<(Vec<Table<'_>>, Vec<u64>)> {
        let (kernel, mut header) = (&self.prepared.kernel, Vec::new());
        let (mut tables, mut end) = (Vec::new(), self.key.header_words);
        for (path, _) in &self.key.tables {
            let levels = (0..path.steps.len()).filter(|&len| path.steps[len] == Step::Element);
            let radices = Vec::from_iter(levels.map(|len| {
                let holder = Path { capture: path.capture, steps: path.steps[..len].to_vec() };
                match kernel.ty_at(&holder).kind {
                    Kind::Array(_, len) => len,
                    _ => subject.pieces.longest.get(&holder).copied().unwrap_or(0),
                }
            }));
            let size =
                radices.iter().fold(self.key.slot_words, |size, radix| size.saturating_mul(*radix));
            header.extend([end].iter().chain(&radices).map(|&word| word as u64));
            tables.push(Table { path, radices, words: end..end.saturating_add(size) });
            end = end.saturating_add(size);
        }
        // Asking first turns a table that is too large into an error; `vec!` would abort.
        if Vec::<u64>::new().try_reserve_exact(end).is_err() {
            let name = format!("the log of a check of the loop at {}", kernel.at);
            return Err(Error::OutOfMemory { name, bytes: end.saturating_mul(8) });
        }
        let mut words = vec![0; end];
        words[..header.len()].copy_from_slice(&header);
        Ok((tables, self.run(subject, device, words, &mut [])?))
    }
}

/// For each number, given by its position and indices, the last iteration that writes it.
pub fn writers(
    subject: &Subject,
    device: Device,
    numbers: &[(Path, Vec<usize>)],
) -> Vec<Option<usize>> {
    // A target has no iteration to name.
    if numbers.is_empty() || subject.launch.prepared.kernel.target.is_some() {
        return Vec::new();
    }
    let probes = &subject.launch.prepared.derived.probes;
    let probe = probes.writers.get_or_init(|| build(subject, 1, |_, writes| writes));
    // The difference is worth reporting even if there is no room or no compiler for this.
    let (tables, words) = probe.tables(subject, device).unwrap_or_default();
    let writer = |(path, indices): &(Path, Vec<usize>)| {
        let last = tables.iter().filter(|table| table.path.contains(path)).map(|table| {
            let digits = table.radices.iter().zip(indices);
            words[table.words.start + digits.fold(0, |slot, (radix, index)| slot * radix + index)]
        });
        last.max().filter(|&access| access != 0).map(iteration)
    };
    numbers.iter().map(writer).collect()
}

/// For each `independent` position, the first cell that one iteration writes and another touches.
pub fn conflicts(subject: &Subject, device: Device) -> Result<Vec<Race>> {
    let (kernel, counts) = (&subject.launch.prepared.kernel, subject.launch.request.counts);
    if kernel.independent.is_empty() {
        return Ok(Vec::new());
    }
    let promise = |path: &Path| kernel.independent.iter().find(|promised| promised.contains(path));
    let probes = &subject.launch.prepared.derived.probes;
    let slot_words = if kernel.has_teams() { TEAM_SLOT } else { FULL_SLOT };
    let probe = probes
        .conflicts
        .get_or_init(|| build(subject, slot_words, |path, _| promise(path).is_some()));
    let (tables, words) = probe.tables(subject, device)?;
    let conflict = |table: &Table| {
        let mut slots = words[table.words.clone()].chunks(slot_words).enumerate();
        let (slot, mut pair) = slots.find_map(|(slot, words)| Some((slot, meeting(words)?)))?;
        let statement = |access: u64| probe.key.statements[access as usize % STATEMENTS];
        // The one that writes comes first.
        pair.sort_by_key(|(access, ..)| !statement(*access).1);
        let kind = if statement(pair[1].0).1 { RaceKind::WriteWrite } else { RaceKind::WriteRead };
        let numbered = |(_, outer, member)| {
            let mut iteration = Iteration::at(outer, counts);
            iteration.counters.extend::<Option<usize>>(member);
            iteration
        };
        Some(Race {
            file: kernel.at.file.into(),
            line: kernel.at.line,
            kind,
            variable: kernel.name(promise(table.path)?),
            cell: cell_name(subject, table.path, &Iteration::at(slot, &table.radices).counters),
            iterations: pair.map(numbered).into(),
            accesses: pair
                .map(|(access, ..)| statement(access).0)
                .map(|at| format!("{}:{}", at.file, at.line))
                .into(),
        })
    };
    Ok(tables.iter().filter_map(conflict).collect())
}

fn cell_name(subject: &Subject, path: &Path, indices: &[usize]) -> String {
    let mut pieces = subject.pieces.all.iter();
    let piece =
        pieces.find(|piece| piece.path.contains(path) && indices.starts_with(&piece.at.indices));
    let Some(piece) = piece else {
        return format!("{} at {indices:?}", subject.launch.prepared.kernel.name(path));
    };
    let (cell, inner) = match (&piece.window, &indices[piece.at.indices.len()..]) {
        (Some(window), [index, inner @ ..]) => (index - window.start, inner),
        (_, inner) => (0, inner),
    };
    piece.cell_name(cell) + &route_name(piece.cell, &path.steps[piece.path.steps.len()..], inner)
}
