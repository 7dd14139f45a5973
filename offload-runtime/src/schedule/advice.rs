//! What holds a launch back, and what its author can do about it.

use super::teams::SECTOR_BYTES;
use super::*;

/// Below this share of a device's threads, memory's latency is no longer hidden.
const TOO_FEW: usize = 8;
/// An inner loop that is shorter is not worth a team.
const LONG_LOOP: usize = 16;

impl Schedule {
    /// Sentences for the profile.
    pub fn advice(&self, geometry: &Geometry, facts: &Facts, limits: &Limits) -> Vec<String> {
        // Tiles have their own way to coalesce, and few threads on purpose.
        if facts.kernel.target.is_some() || matches!(self.mapping, Mapping::Tiled(_)) {
            return Vec::new();
        }
        let is_along = self.teams.is_some_and(|teams| teams.size > 1 && teams.abreast == 1);
        let has_gaps = |bytes: Option<usize>| bytes.is_none_or(|bytes| bytes > SECTOR_BYTES);
        let long = facts.sizes.strides.accesses.iter().filter(|access| access.times >= LONG_LOOP);
        let mut advice = Vec::new();
        for access in long.clone() {
            let (taken, other) = match is_along {
                true => (access.inner, access.outer),
                false => (access.outer, access.inner),
            };
            let remedy = match access.is_in_team {
                _ if !has_gaps(taken) || has_gaps(other) || other == Some(0) => continue,
                // A team's threads make such an access together, of one cell.
                false if self.team_size() > 1 => continue,
                false => "mark the inner loop `team`",
                true if self.team_size() == 1 => {
                    "ask for a larger `team_size`, or store it transposed"
                }
                true => "store it transposed",
            };
            let name = facts.kernel.name(&access.path);
            let sentence = format!(
                "neighbouring threads use cells of `{name}` that lie far apart, so their accesses do not coalesce; {remedy}"
            );
            if !advice.contains(&sentence) {
                advice.push(sentence);
            }
        }
        let (threads, room) = (
            (geometry.blocks as usize * geometry.threads as usize)
                .min(facts.iterations * geometry.slices * self.team_size() as usize),
            (limits.threads_each * limits.multiprocessors) as usize,
        );
        let is_serial = |access: &Stride| !access.is_in_team;
        if threads * TOO_FEW < room && long.clone().any(is_serial) {
            advice.push(format!(
                "only {threads} of the device's {room} threads have work; mark the inner loop `team`, or `collapse` it"
            ));
        }
        advice
    }
}
