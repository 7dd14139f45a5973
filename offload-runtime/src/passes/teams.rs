//! Makes the body, which so far runs as if a team were one thread, that of each of its threads.

use super::Context;
use super::parts::team::run_as_team;
use crate::ir::*;

pub fn run(program: &mut Program, Context { schedule, .. }: Context) {
    let Some(teams) = schedule.teams else { return };
    // The last kernel of sliced loops may have none left, and still has teams.
    for kernel in program.kernels.iter_mut().filter(|kernel| teams.is_sliced || kernel.has_teams())
    {
        let exchanged = kernel.rebuild(|b, body| run_as_team(b, schedule, teams, body));
        program.parameters.stop_restricting(&exchanged);
    }
}
