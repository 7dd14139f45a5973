//! What a body's `team` loops need of a schedule.

use super::cost::cost;
use super::memory::{Action, Effect, Memory, Region};
use crate::ir::*;

/// The iterations of a `team` loop up to this cost wait more for memory than they compute.
const LIGHT_COST: usize = 300;

/// What is the same for every launch of a loop that holds `team` loops.
#[derive(Clone, Default, Debug)]
pub struct Teamwork {
    pub are_light: bool,
    /// The size of the arrays that a team shares, but for `private` slices.
    pub shared_bytes: usize,
    /// The types that the loops reduce or scan.
    pub states: Vec<Ty>,
    pub has_scans: bool,
    /// The size of those that are scanned.
    pub scanned_bytes: usize,
    pub scans_floats: bool,
    /// It holds something that cannot be given to several threads, such as a pointer to a thread's
    /// own variable in a shared array.
    pub needs_one_thread: bool,
    /// A `team` loop updates an array reduction of the outer loop.
    pub reduces_outer_array: bool,
    /// Code outside the `team` loops may wait in a loop for another iteration, as for a lock.
    pub may_wait: bool,
    /// Up to its first `team` loop an iteration leaves no trace, so it can be started again.
    pub can_restart: bool,
    /// All but the `team` loops, up to the last of them, can be run again and does the same.
    pub can_slice: bool,
}

impl Teamwork {
    pub fn of(kernel: &Kernel) -> Option<Teamwork> {
        let mut teams = Vec::new();
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Team(team) = stmt {
                teams.push(&**team);
            }
        });
        teams.first()?;
        let (memory, ty) =
            (Memory::of(kernel, &kernel.body), |local: LocalId| kernel.locals[local.0].ty);
        let mut work = Teamwork {
            are_light: teams.iter().filter_map(|team| team.loops()).all(|(_, body)| is_light(body)),
            shared_bytes: memory
                .shared
                .iter()
                .map(|&local| ty(local).size.next_multiple_of(16))
                .sum(),
            needs_one_thread: memory.shared.iter().any(|&local| ty(local).has_pointers),
            scans_floats: kernel.float_scan().is_some(),
            may_wait: may_wait(&kernel.body, &memory, false),
            can_restart: is_first_team_traceless(&kernel.body, &memory) == Some(true),
            can_slice: can_slice(kernel, &teams, &memory),
            ..Teamwork::default()
        };
        let is_reduced = |effect: &Effect| {
            matches!(&effect.region, Region::Capture(path)
                if kernel.array_reductions.iter().any(|array| array.capture == path.capture))
        };
        for team in teams {
            work.states.extend(team.reductions.iter().map(|all| ty(all.state)));
            work.states.extend(team.scan.iter().map(|scan| ty(scan.state)));
            work.scanned_bytes += team.scan.as_ref().map_or(0, |scan| ty(scan.state).size);
            work.has_scans |= team.scan.is_some();
            work.reduces_outer_array |= memory.effects(&team.nest).iter().any(is_reduced);
        }
        work.needs_one_thread |= work.states.iter().any(|state| state.has_pointers);
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Assign(_, Rvalue::Atomic(_, cell)) = stmt {
                let is_own_atomic = |region: &Region| {
                    matches!(*region, Region::Local(local)
                        if ty(local).contains(&|part| part.is(LangItem::Atomic)))
                };
                work.needs_one_thread |= memory.regions(cell).iter().any(is_own_atomic);
            }
        });
        Some(work)
    }
}

pub fn is_light(body: &[Stmt]) -> bool {
    cost(body) <= LIGHT_COST
}

fn may_wait(block: &[Stmt], memory: &Memory, is_in_loop: bool) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Assign(to, Rvalue::Atomic(..)) => is_in_loop && !memory.is_discarded(to),
        Stmt::Team(_) => false,
        _ => {
            let is_in_loop = is_in_loop || matches!(stmt, Stmt::Loop { .. });
            stmt.blocks().any(|inner| may_wait(inner, memory, is_in_loop))
        }
    })
}

/// `None` if the block has neither a `team` loop nor an effect.
fn is_first_team_traceless(block: &[Stmt], memory: &Memory) -> Option<bool> {
    block.iter().find_map(|stmt| match stmt {
        Stmt::Team(_) => Some(true),
        Stmt::For { body, .. } | Stmt::Loop { body, .. } => {
            is_first_team_traceless(body, memory).map(|_| false)
        }
        _ if memory.is_visible(stmt) => Some(false),
        _ => stmt.blocks().find_map(|inner| is_first_team_traceless(inner, memory)),
    })
}

fn can_slice(kernel: &Kernel, teams: &[&Team], memory: &Memory) -> bool {
    let mut changed = Vec::from_iter(teams.iter().flat_map(|team| memory.effects(&team.nest)));
    changed.retain(|effect| effect.action != Action::Read && memory.is_common(&effect.region));
    let reduced = kernel.reductions.as_ref().map(|all| Region::Local(all.state));
    let is_reduced = |effect: &Effect| Some(&effect.region) == reduced.as_ref();
    let can_repeat = |stmt: &Stmt| match stmt {
        Stmt::Team(team) => !memory.effects(&team.nest).iter().any(is_reduced),
        Stmt::For { .. } | Stmt::Loop { .. } if stmt.contains(&Stmt::is_team) => false,
        Stmt::Assign(_, Rvalue::Atomic(..)) => false,
        _ => {
            let is_changed = |own: &Effect| changed.iter().any(|other| own.conflicts(other));
            !memory.is_visible(stmt)
                && !memory.own_effects(stmt).iter().any(|own| is_reduced(own) || is_changed(own))
        }
    };
    let mut outside = Vec::new();
    outside_teams(&kernel.body, &mut outside);
    let last = outside.iter().rposition(|stmt| stmt.is_team()).unwrap_or(0);
    kernel.privates.is_empty()
        && kernel.team_shared.is_empty()
        && outside[..=last].iter().all(|stmt| can_repeat(stmt))
}

/// Lists the statements as they are written, with the `team` loops but not what is in those.
fn outside_teams<'a>(block: &'a [Stmt], all: &mut Vec<&'a Stmt>) {
    for stmt in block {
        all.push(stmt);
        stmt.blocks().filter(|_| !stmt.is_team()).for_each(|inner| outside_teams(inner, all));
    }
}

/// The body of a `team` loop in two parts that together do what it does. The first makes as many
/// of its loads as it can, and changes only locals that pass `is_own`.
pub fn loads_first(body: &[Stmt], memory: &Memory, is_own: impl Fn(LocalId) -> bool) -> [Block; 2] {
    let (mut is_early, mut passed) = (vec![false; body.len()], Vec::<Effect>::new());
    let changed = memory.effects(body).into_iter().filter(|effect| effect.action != Action::Read);
    let is_carried = |effect: &Effect| {
        !memory.is_common(&effect.region)
            && !matches!(effect.region, Region::Local(local) if is_own(local))
    };
    passed.extend(changed.filter(is_carried));
    for (position, stmt) in body.iter().enumerate() {
        let effects = memory.effects(std::slice::from_ref(stmt));
        let stays_within = |effect: &Effect| {
            effect.action == Action::Read
                || matches!(effect.region, Region::Local(local) if is_own(local))
        };
        let is_ordered = |stmt: &Stmt| match stmt {
            Stmt::Assign(_, rvalue) => matches!(rvalue, Rvalue::Atomic(..)),
            _ => matches!(stmt, Stmt::Loop { .. }),
        };
        let exits = exits(stmt);
        is_early[position] = exits.iter().all(|&label| label == Label::FAILED)
            && !stmt.contains(&is_ordered)
            && effects.iter().all(stays_within)
            && !effects.iter().any(|effect| passed.iter().any(|late| late.conflicts(effect)));
        if !is_early[position] {
            // What follows may rely on its having ended.
            if !exits.is_empty() || stmt.contains(&is_ordered) {
                break;
            }
            passed.extend(effects);
        }
    }
    let is_load =
        |position: usize| is_early[position] && loaded_bytes(&body[position..][..1], memory) > 0;
    let end = (0..body.len()).rfind(|&position| is_load(position)).map_or(0, |last| last + 1);
    let mut parts = [Vec::new(), Vec::new()];
    for (position, stmt) in body.iter().enumerate() {
        let is_early = position < end && is_early[position];
        if is_early && matches!(stmt, Stmt::Line(_)) {
            parts[1].push(stmt.clone());
        }
        parts[usize::from(!is_early)].push(stmt.clone());
    }
    parts
}

/// What the block loads from cells of captures.
pub fn loaded_bytes(block: &[Stmt], memory: &Memory) -> usize {
    let mut bytes = 0;
    walk(block, &mut |stmt| {
        if let Stmt::Assign(_, Rvalue::Load(from)) = stmt
            && from.operands().any(|index| index.local().is_some())
            && memory.regions(from).iter().any(|region| matches!(region, Region::Capture(_)))
        {
            bytes += from.ty.size.max(4);
        }
    });
    bytes
}

/// The labels by which a statement may be left.
pub fn exits(stmt: &Stmt) -> Vec<Label> {
    let mut labels = Vec::from_iter(stmt.blocks().flatten().flat_map(exits));
    match stmt {
        Stmt::Break(label) => labels.push(*label),
        Stmt::Scope(own, _) => labels.retain(|label| label != own),
        _ => {}
    }
    labels
}
