//! A sliced `team` loop with scans takes two kernels. One stores what each slice adds. In the next a
//! team adds up the slices before its own, runs its own from there, and stores what that ends on.

use super::{Slicing, Stage, result};
use crate::analysis::memory::Mentions;
use crate::ir::*;
use crate::passes::parts::team::{resume, save};

/// What the slices of one loop store.
pub struct Relay {
    scan: TeamScan,
    totals: Place,
    ends: Place,
}

impl Relay {
    pub fn of(b: &mut Builder, stage: &mut Stage, team: &Team) -> Option<Relay> {
        let scan = team.scan.clone()?;
        let ty = b.kernel.locals[scan.state.0].ty;
        let [totals, ends] = [(); 2].map(|()| stage.next_results(b, ty));
        Some(Relay { scan, totals, ends })
    }

    pub fn count_slice(&self, b: &mut Builder, stage: &Stage, mut team: Team) {
        let body = team.body_mut();
        body.truncate(body.len() - self.scan.split(body).rest.len());
        resume(b, &self.scan, &b.kernel.local(self.scan.neutral));
        stage.run_slice(b, Team { reductions: None, ..team });
        let total = result(b, &self.totals, stage.slice);
        save(b, &self.scan, &total);
    }

    /// Adds the earlier slices to the variables, by a loop whose terms are their totals.
    pub fn start_slice(&self, b: &mut Builder, stage: &Stage, team: &Team) {
        let scan = &self.scan;
        let ScanBody { merge, guard, .. } = scan.split(team.loops().expect("they are nested").1);
        let (nest, ()) = b.nested(|b| {
            b.for_each(Operand::index(0), stage.slice, |b, earlier| {
                for step in [merge, guard] {
                    let inside = Mentions::of(step);
                    let outer = inside.locals().filter(|&local| stage.is_outside(&inside, local));
                    b.when(scan.aside, |b| Copier::sharing(outer.collect()).emit(b, step));
                }
                b.when(scan.aside, |b| {
                    let total = result(b, &self.totals, earlier);
                    b.copy(&b.kernel.local(scan.term), &total);
                });
            });
        });
        let scan = Some(scan.clone());
        b.emit(Stmt::Team(Team { at: team.at, axes: 1, nest, reductions: None, scan }.into()));
    }

    pub fn end_slice(&self, b: &mut Builder, stage: &Stage) {
        let end = result(b, &self.ends, stage.slice);
        save(b, &self.scan, &end);
    }

    /// Gives the variables what the loop's last iteration has left, to the bit.
    pub fn end_loop(&self, b: &mut Builder, Slicing { count, len }: Slicing) {
        let last = b.eval((count.greater(1) - 1) / len.greater(1));
        let end = result(b, &self.ends, last);
        resume(b, &self.scan, &end);
    }
}
