//! Makes the body, which so far runs as if a team were one thread, that of each of its threads.

use super::Context;
use super::parts::team::run_as_team;
use crate::ir::*;

pub fn run(program: &mut Program, Context { schedule, .. }: Context) {
    let kernel = &mut program.kernels[0];
    let has_teams = kernel.body.iter().any(|stmt| stmt.contains(&Stmt::is_team));
    if let Some(teams) = schedule.teams.filter(|_| has_teams) {
        let exchanged = kernel.rebuild(|b, body| run_as_team(b, schedule, teams, body));
        program.parameters.stop_restricting(&exchanged);
    }
}
