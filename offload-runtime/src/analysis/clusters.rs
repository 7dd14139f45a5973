//! Spares the proof most pairs of uses in a large body, where many have nearly the same index.
//!
//! A *cluster* of uses is taken as one that covers all their cells, under the facts that they share. If
//! that meets no cluster in another iteration, none of its uses meets any use.

use std::collections::HashMap;

use super::disjoint::{Rivals, may_conflict};
use super::interpret::{Access, Index, Trace};
use super::linear::Form;
use super::usage::writes;
use crate::ir::Path;

/// Fewer uses are checked pair by pair. The tests against brute force have few.
const MANY_USES: usize = if cfg!(test) { 3 } else { 16 };

type Uses<'a> = Vec<(Path, &'a Access)>;

/// Those of the uses that may still meet another, in their order.
pub fn doubtful<'a>(trace: &Trace, rivals: Rivals, mut uses: Uses<'a>) -> Uses<'a> {
    // First the uses that differ by a constant, as in `y[30 * i + 7]`, and then only equal ones.
    for by_constants in [false, true] {
        if uses.len() >= MANY_USES {
            uses = without_cleared(trace, rivals, uses, by_constants);
        }
    }
    uses
}

struct Cluster {
    path: Path,
    cover: Access,
    writes: bool,
    is_doubtful: bool,
}

fn without_cleared<'a>(
    trace: &Trace,
    rivals: Rivals,
    uses: Uses<'a>,
    by_constants: bool,
) -> Uses<'a> {
    let (mut numbers, mut clusters, mut cluster_of) =
        (HashMap::new(), Vec::<Cluster>::new(), Vec::new());
    for (path, access) in &uses {
        let level = |Index { start, len }: &Index| match len.as_constant() {
            Some(0..) if !by_constants => (Form { constant: 0, ..start.clone() }, None),
            _ => (start.clone(), Some(len.clone())),
        };
        let key = (path, Vec::from_iter(access.indices.iter().map(level)));
        let number = *numbers.entry(key).or_insert(clusters.len());
        match clusters.get_mut(number) {
            Some(cluster) => widen(&mut cluster.cover, access),
            None => clusters.push(Cluster {
                path: path.clone(),
                cover: (*access).clone(),
                writes: false,
                is_doubtful: false,
            }),
        }
        clusters[number].writes |= writes(access.touch.usage);
        cluster_of.push(number);
    }
    if clusters.len() == uses.len() {
        return uses;
    }
    for (first, second) in (0..clusters.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        let (a, b) = (&clusters[first], &clusters[second]);
        let matters = (a.writes || b.writes) && !(a.is_doubtful && b.is_doubtful);
        if matters && a.path.overlaps(&b.path) && may_conflict(trace, rivals, &a.cover, &b.cover) {
            (clusters[first].is_doubtful, clusters[second].is_doubtful) = (true, true);
        }
    }
    let kept = uses.into_iter().zip(cluster_of).filter(|&(_, number)| clusters[number].is_doubtful);
    kept.map(|(one, _)| one).collect()
}

/// At each level the two differ in no more than constants.
fn widen(cover: &mut Access, access: &Access) {
    cover.facts.keep_common(&access.facts);
    for (cover, index) in cover.indices.iter_mut().zip(&access.indices) {
        let end = |Index { start, len }: &Index| start.constant + len.constant;
        let (start, end) =
            (cover.start.constant.min(index.start.constant), end(cover).max(end(index)));
        (cover.start.constant, cover.len.constant) = (start, end - start);
    }
}
