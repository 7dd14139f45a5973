//! The part of an iteration that a tile can run for many iterations in step, and the loads in it.
//!
//! The *front* is the statements at the start of the body that do nothing but compute, load and
//! store. A tile also runs it for iterations that lie beyond the edge of the nest, with their stores
//! and their overflows ignored. The first `For` in it is the *shared loop*.

use std::collections::HashSet;

use super::Usage;
use super::symbolic::{Address, Inputs, Symbolic, UNKNOWN};
use crate::ir::*;

/// A load or a store of captured memory that every iteration, or every pass, makes.
pub struct Touched {
    /// Of its statement in its block.
    pub position: usize,
    /// Those of the later loads of the same constant cell.
    pub repeats: Vec<usize>,
    pub ty: Ty,
    pub address: Address,
    pub inputs: Inputs,
    /// The counters along which its cells are neighbours.
    pub contiguous: Inputs,
}

/// The statements of one block, as far as they belong to the front.
#[derive(Default)]
pub struct Stretch {
    pub len: usize,
    /// The loads that any thread could make for any iteration: nothing writes their cells, and their
    /// addresses follow from the counters alone.
    pub loads: Vec<Touched>,
    /// The loads and stores of memory that is written.
    pub changing: Vec<Touched>,
    /// The position and the site of each check that has to be proved for the front to go past it.
    pub checks: Vec<(usize, usize)>,
}

pub struct SharedLoop {
    pub counter: LocalId,
    /// The bit of its counter, and what its bounds depend on.
    pub bit: Inputs,
    pub bounds: Inputs,
    pub pass: Stretch,
}

pub struct Front {
    pub before: Stretch,
    /// It follows `before`. Its passes store only to cells that stay the same from pass to pass.
    pub shared: Option<SharedLoop>,
}

struct Scanner<'a> {
    kernel: &'a Kernel,
    values: Symbolic<'a>,
    overflows: Overflows,
}

/// The conditions of the checks for overflow. The proof learns nothing from those, so whatever follows
/// one is safe to run even if it fails.
pub struct Overflows(HashSet<LocalId>);

impl Overflows {
    pub fn of(body: &[Stmt]) -> Overflows {
        let mut conditions = HashSet::new();
        walk(body, &mut |stmt| {
            if let Stmt::Assign(to, Rvalue::Fits(..)) = stmt {
                conditions.extend(to.local());
            }
        });
        Overflows(conditions)
    }

    pub fn has(&self, stmt: &Stmt) -> bool {
        let (Stmt::Check { holds, .. } | Stmt::Guard { holds, .. }) = stmt else { return false };
        holds.local().is_some_and(|holds| self.0.contains(&holds))
    }
}

impl Front {
    pub fn of(kernel: &Kernel, usage: &Usage, body: &[Stmt]) -> Front {
        let mut scanner = Scanner {
            kernel,
            values: Symbolic::new(kernel, usage),
            overflows: Overflows::of(body),
        };
        let is_long_loop = |stmt: &Stmt| {
            matches!(stmt, Stmt::For { .. }) && stmt.contains(&is_load_through_pointer)
        };
        let end = body.iter().position(is_long_loop).unwrap_or(body.len());
        let before = scanner.stretch(&body[..end]);
        let shared =
            body.get(end).filter(|_| before.len == end).and_then(|stmt| scanner.shared_loop(stmt));
        Front { before, shared }
    }
}

fn is_load_through_pointer(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Assign(_, Rvalue::Load(from)) if from.path.contains(&Proj::Deref))
}

impl Scanner<'_> {
    fn shared_loop(&mut self, stmt: &Stmt) -> Option<SharedLoop> {
        let Stmt::For { counter, start, end, body, .. } = stmt else { return None };
        let bounds = [start, end].map(|bound| self.values.number(*bound));
        let bounds = bounds.iter().fold(0, |all, bound| all | self.values.inputs(bound));
        let bit = self.values.enter(*counter, body);
        let pass = self.stretch(body);
        // Such cells are kept in registers, so each must be known to be apart from the others.
        let is_kept = |one: &Touched| {
            let is_apart = |other: &Touched| {
                let [own, others] =
                    [one, other].map(|touched| touched.address.path().expect("a capture"));
                one.address == other.address || !own.overlaps(&others)
            };
            one.inputs & (bit | UNKNOWN) == 0 && pass.changing.iter().all(is_apart)
        };
        let mut changes = 0;
        walk(body, &mut |stmt| changes += usize::from(self.may_meet_changes(stmt, &pass)));
        let is_whole = pass.len == body.len() && changes == pass.changing.len();
        (is_whole && pass.changing.iter().all(is_kept)).then_some(SharedLoop {
            counter: *counter,
            bit,
            bounds,
            pass,
        })
    }

    /// Whether a statement stores to memory, or may load what the pass keeps in a register.
    fn may_meet_changes(&self, stmt: &Stmt, pass: &Stretch) -> bool {
        let Stmt::Assign(to, rvalue) = stmt else { return false };
        let is_kept = |from: &Place| {
            let paths = pass.changing.iter().filter_map(|kept| kept.address.path());
            Path::of(from).is_some_and(|from| paths.into_iter().any(|kept| kept.overlaps(&from)))
        };
        to.local().is_none()
            || matches!(rvalue, Rvalue::Load(from) | Rvalue::Address(from) if is_kept(from))
    }

    fn stretch(&mut self, block: &[Stmt]) -> Stretch {
        let mut stretch = Stretch::default();
        for (position, stmt) in block.iter().enumerate() {
            let mut sites = Vec::new();
            if !self.only_computes(stmt, &mut Vec::new(), &mut sites) {
                break;
            }
            if let Stmt::Assign(to, rvalue) = stmt {
                let loaded = if let Rvalue::Load(from) = rvalue { Some(from) } else { None };
                for place in loaded.into_iter().chain([to]).filter(|place| place.local().is_none())
                {
                    let address = self.values.address(place);
                    // Through a pointer, it could be a cell that another statement keeps in a register.
                    let is_clear = |address: &Address| {
                        address.root == place.root
                            || self.values.is_constant(address)
                            || address.path().is_none()
                    };
                    let Some(address) = address.filter(is_clear) else { return stretch };
                    let (inputs, contiguous) = (
                        self.values.inputs_of_address(&address),
                        self.values.contiguous_along(&address),
                    );
                    let (is_capture, is_constant) =
                        (address.path().is_some(), self.values.is_constant(&address));
                    let touched = Touched {
                        position,
                        repeats: Vec::new(),
                        ty: place.ty,
                        address,
                        inputs,
                        contiguous,
                    };
                    if is_capture && !is_constant {
                        stretch.changing.push(touched);
                    } else if is_capture
                        && inputs & UNKNOWN == 0
                        && !place.ty.has_pointers
                        && place.ty.size > 0
                    {
                        match stretch
                            .loads
                            .iter_mut()
                            .find(|known| known.address == touched.address)
                        {
                            Some(known) => known.repeats.push(position),
                            None => stretch.loads.push(touched),
                        }
                    }
                }
            }
            self.values.step(stmt);
            stretch.checks.extend(sites.into_iter().map(|site| (position, site)));
            stretch.len += 1;
        }
        stretch
    }

    /// `open` are the scopes within the statement that is being asked about.
    fn only_computes(&self, stmt: &Stmt, open: &mut Vec<Label>, sites: &mut Vec<usize>) -> bool {
        let is_fine = match stmt {
            _ if self.overflows.has(stmt) => return true,
            Stmt::Check { site, .. } => {
                sites.push(*site);
                true
            }
            Stmt::Assign(to, rvalue) => {
                !rvalue.has_effect() && (to.local().is_some() || Path::of(to).is_some())
            }
            Stmt::Scope(label, _) => {
                open.push(*label);
                true
            }
            Stmt::Break(label) => open.contains(label),
            Stmt::If(..) | Stmt::For { .. } | Stmt::Line(_) | Stmt::Touch(_) => true,
            _ => false,
        };
        let is_kept = |local: &LocalId| self.kernel.locals[local.0].kind == LocalKind::Persistent;
        is_fine
            && !stmt.locals().iter().any(is_kept)
            && stmt.blocks().flatten().all(|inner| self.only_computes(inner, open, sites))
    }
}
