//! What is known of a `team` loop's counter when an iteration starts: it has not fallen, and has grown
//! by no more than the earlier iterations can add. So `out[row * w + n]` stays in its row.

use super::{Interpreter, Value};
use crate::analysis::growth::most_added;
use crate::analysis::linear::{FAR, Form};
use crate::ir::*;

#[derive(Clone)]
pub struct TeamCounter {
    local: LocalId,
    initial: Form,
    /// The most that an iteration adds.
    most: Option<i128>,
    is_followed: bool,
}

impl Interpreter<'_> {
    /// Before the loop.
    pub(super) fn find_team_counters(&mut self, team: &Team) -> Vec<TeamCounter> {
        let (Some(scan), Some((_, body))) = (&team.scan, team.loops()) else { return Vec::new() };
        let counter = |&Scanned { local, .. }: &Scanned| {
            // The threads hand it on as it is declared.
            self.note_range(local, None);
            let most = most_added(self.kernel, body, local);
            let initial = self.int(Operand::Local(local));
            TeamCounter { local, initial, most, is_followed: scan.is_followed }
        };
        scan.counters().map(counter).collect()
    }

    /// `earlier` is the number of iterations before this one.
    pub(super) fn start_team_counters(&mut self, earlier: Option<Form>) {
        for TeamCounter { local, initial, most, is_followed } in self.team_scan.clone() {
            let limit = Scan::limit(self.kernel.scalar(Operand::Local(local)));
            let highest =
                most.zip(earlier.as_ref()).and_then(|(most, all)| initial.add_scaled(most, all));
            let high =
                highest.as_ref().map_or(limit, |highest| self.interval(highest).1.min(limit));
            let low = self.interval(&initial).0.clamp(0, limit);
            let start = self.fresh((low, high.max(low)), true);
            self.assume_within(start.minus(&initial), (0, FAR));
            self.assume_within(highest.and_then(|highest| highest.minus(&start)), (0, FAR));
            match is_followed {
                true => self.follow(local, &start),
                false => *self.state.variables.get_mut(local) = Value::Int(start),
            }
        }
    }

    /// After the loop.
    pub(super) fn end_team_counters(&mut self) {
        for TeamCounter { local, initial, .. } in std::mem::take(&mut self.team_scan) {
            let growth = self.int(Operand::Local(local)).minus(&initial);
            self.assume_within(growth, (0, FAR));
        }
    }
}
