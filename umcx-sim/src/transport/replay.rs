//! The photons of an earlier run, and what each adds to a Jacobian.

use std::f64::consts::TAU;

use offload::prelude::*;

use super::account::Account;
use super::complex::Complex;
use super::scene::{Clock, LIGHT_SPEED};
use crate::config::{Choice, Config, Quantity, Recorded, Replay};
use crate::cores;
use crate::seed::Arithmetic;

/// A recorded photon.
#[derive(Clone, Copy, Offload)]
pub struct Rerun {
    pub stream: u64,
    /// Whether its detector, its source and its time were asked for.
    pub is_wanted: bool,
    map: u32,
    first_cell: u32,
    credit: Complex,
    /// Its whole path, or [`UNRECORDED`].
    path: f32,
}

const UNRECORDED: f32 = -1.0;

#[offload]
impl Rerun {
    /// Its account, given that of a new photon from the same pixel.
    #[inline]
    pub fn account(&self, new: Account) -> Account {
        let Rerun { map, first_cell, credit, .. } = *self;
        Account { map, first_cell, credit, first_share: new.first_share }
    }

    /// Whether a photon that has ended cannot have taken the recorded path.
    #[inline]
    pub fn strayed(&self, travelled: f32, has_escaped: bool) -> bool {
        let (excess, rounding) = (travelled - self.path, 1e-3 * (self.path + 1.0));
        self.path != UNRECORDED && (excess > rounding || (has_escaped && -excess > rounding))
    }
}

/// How a photon reaches its detector.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// The share of its launch weight that is left.
    pub weight: f64,
    /// In the tissue, in seconds.
    pub time: f64,
}

/// Each photon, with the map that its detector and source give it.
pub fn reruns(config: &Config, replay: &Replay, clock: &Clock) -> Vec<Rerun> {
    // `number` counts from 1, and is 0 if it was not recorded.
    let place = |choice, number: usize, count| match choice {
        Choice::Only(index) => (number == index + 1).then_some(0),
        Choice::Apart if count > 1 => number.checked_sub(1).filter(|&index| index < count),
        _ => Some(0),
    };
    let maps = config.maps();
    let source_choice =
        if replay.names_sources() { config.source_choice } else { Choice::Together };
    let detector_choice = match replay.detector {
        // The faces of the grid, which are numbered next, must stay out of the only map too.
        Choice::Apart if maps.detectors == 1 => Choice::Only(0),
        choice => choice,
    };
    let photon = replay.reader(config);
    let rerun = |Recorded { seed, detector, paths }| {
        let detector = place(detector_choice, detector, maps.detectors);
        let both = detector.zip(place(source_choice, seed.source as usize, maps.sources));
        let map = both.map_or(0, |(detector, source)| detector + maps.detectors * source) as u32;
        Rerun {
            stream: seed.stream,
            is_wanted: both.is_some(),
            map,
            first_cell: map.wrapping_mul(clock.cells_per_map),
            credit: Complex::real(0.0),
            path: paths.map_or(UNRECORDED, |paths| paths.iter().sum()),
        }
    };
    cores::collect(replay.photons.saved(), |index| rerun(photon(index)))
}

/// The arrival of the photon with an index, by its recorded paths in this run's media.
pub fn arrival_by_label(
    config: &Config,
    replay: &Replay,
    arithmetic: Arithmetic,
) -> impl Fn(usize) -> Arrival {
    let exp = if arithmetic == Arithmetic::Reproducible { offload::math::exp } else { f64::exp };
    let photon = replay.reader(config);
    move |index| {
        let (mut depth, mut optical_path) = (0.0, 0.0);
        for (&path, medium) in photon(index).paths.unwrap_or(&[]).iter().zip(&config.media[1..]) {
            let millimetres = f64::from(path) * f64::from(config.grid.voxel_size);
            depth += f64::from(medium.mua) * millimetres;
            optical_path += f64::from(medium.n) * millimetres;
        }
        Arrival { weight: exp(-depth), time: optical_path / LIGHT_SPEED }
    }
}

/// Gives each photon its credit and its gate, or drops it if it arrives outside the time window.
/// Returns the weight that arrives in each map.
pub fn weigh(
    reruns: &mut [Rerun],
    arrival: impl Fn(usize) -> Arrival + Sync,
    config: &Config,
    clock: &Clock,
) -> Vec<f64> {
    let groups =
        cores::groups_mut(reruns, |first, group| weigh_from(first, group, &arrival, config, clock));
    (0..config.maps().optodes()).map(|map| groups.iter().map(|it| it[map]).sum()).collect()
}

/// [`weigh`], for the photons from index `first` on.
fn weigh_from(
    first: usize,
    reruns: &mut [Rerun],
    arrival: impl Fn(usize) -> Arrival,
    config: &Config,
    clock: &Clock,
) -> Vec<f64> {
    let (gates, mut totals) = (config.gates, vec![0.0; config.maps().optodes()]);
    let last_gate = gates.count() as u32 - 1;
    for (index, rerun) in (first..).zip(reruns) {
        let Arrival { weight, time } = arrival(index);
        rerun.is_wanted &= (gates.start..=gates.end).contains(&time);
        if !rerun.is_wanted {
            continue;
        }
        totals[rerun.map as usize] += weight;
        let gate = (((time - gates.start) / gates.step) as u32).min(last_gate);
        rerun.first_cell = rerun.first_cell.wrapping_add(clock.first_cell(gate, index as u32));
        let wave = |amplitude: f64| {
            let (sin, cos) = offload::math::sin_cos(TAU * config.frequency * time);
            Complex { re: (amplitude * cos) as f32, im: (amplitude * sin) as f32 }
        };
        rerun.credit = match config.output.quantity {
            Quantity::Modulated => wave(-weight),
            Quantity::ModulatedScatterings => wave(weight),
            Quantity::TimedJacobian | Quantity::TimedScatterings => {
                Complex::real((weight * time) as f32)
            }
            _ => Complex::real(weight as f32),
        };
    }
    totals
}
