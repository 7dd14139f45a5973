//! All that photons write.

use offload::prelude::*;

use crate::{Result, Waypoint, cores};

#[derive(Offload)]
pub struct Ledger {
    /// ∫ weight·d(path) in each voxel of tissue, and the weight that escaped into each other one.
    pub volume: Tally<f32>,
    /// What has yet to move into `volume`. Its `f32` take half the room in a GPU's cache.
    pub buffer: Array<Atomic<f32>>,
    /// The weight that entered tissue for each map, if there are several.
    pub launches: Tally<f32>,
    /// The weight that entered tissue, and how much of it was not absorbed.
    pub energy: Tally<f64>,
    /// Photons that never found tissue, as its one sum.
    pub missed: Tally<u64>,
    /// Photons that were ended for taking too long, as its one sum.
    pub abandoned: Tally<u64>,
    /// Replayed photons that did not take their recorded path, as its one sum.
    pub strays: Tally<u64>,
    /// For each replayed photon that escapes, the share of its weight that is left, then its time.
    pub arrivals: Array<Atomic<f32>>,
    pub waypoints: Append<Waypoint>,
    pub catch: Catch,
}

/// One addition in 2⁸ empties its cell of the buffer.
const EMPTYING_BITS: u32 = 8;

#[offload]
impl Ledger {
    /// One with room for only the volume's `cells`, in so many `maps`.
    #[offload(host)]
    pub fn new(cells: usize, maps: usize) -> Ledger {
        Ledger {
            volume: Tally::zeros(cells),
            buffer: Array::default(),
            launches: Tally::zeros(maps),
            energy: Tally::zeros(2),
            missed: Tally::zeros(1),
            abandoned: Tally::zeros(1),
            strays: Tally::zeros(1),
            arrivals: Array::default(),
            waypoints: Append::with_capacity(0),
            catch: Catch::new(0, 0),
        }
    }

    /// An `f32` that has taken millions of additions ignores the next, so now and then, by the
    /// `dice`, the cell's sum moves on into the wide one.
    #[inline(always)]
    pub fn add_through_buffer(&self, cell: usize, value: f32, dice: u32) {
        if dice >> (u32::BITS - EMPTYING_BITS) == 0 {
            self.volume.add(cell, self.buffer[cell].swap(0.0) + value);
        } else {
            self.buffer[cell].fetch_add(value);
        }
    }

    /// Adds the sums of another share of the photons.
    #[offload(host)]
    pub fn join(&self, other: &Ledger) {
        fn join<T: Offload>(sums: Vec<T>, add: impl Fn(usize, T)) {
            sums.into_iter().enumerate().for_each(|(index, sum)| add(index, sum));
        }
        join(other.volume.to_vec(), |index, sum| self.volume.add(index, sum));
        join(other.launches.to_vec(), |index, sum| self.launches.add(index, sum));
        join(other.energy.to_vec(), |index, sum| self.energy.add(index, sum));
        self.missed.add(0, other.missed.to_vec()[0]);
        self.abandoned.add(0, other.abandoned.to_vec()[0]);
        self.strays.add(0, other.strays.to_vec()[0]);
    }

    pub fn add_energy(&self, launched: f64, unabsorbed: f64) {
        self.energy.add(0, launched);
        self.energy.add(1, unabsorbed);
    }

    #[offload(host)]
    pub fn launched(&self) -> f64 {
        self.energy.to_vec()[0]
    }

    #[offload(host)]
    pub fn absorbed(&self) -> f64 {
        (self.launched() - self.energy.to_vec()[1]).max(0.0)
    }
}

/// Moves all that is in the buffer into the volume.
#[offload]
pub fn empty_buffer(Ledger { volume, buffer, .. }: &mut Ledger) -> Result<()> {
    #[offload(map(tofrom: volume, buffer), fallible)]
    for cell in 0..buffer.len() {
        volume.add(cell, buffer[cell].swap(0.0));
    }
    Ok(())
}

/// Room for the records of detected photons, in order of arrival.
#[derive(Offload)]
pub struct Catch {
    /// Its one cell also counts those that did not fit.
    arrivals: Array<Atomic<u64>>,
    photons: Array<Atomic<u64>>,
    records: Array<Atomic<f32>>,
}

#[offload]
impl Catch {
    #[offload(host)]
    pub fn new(room: usize, width: usize) -> Catch {
        Catch {
            arrivals: Array::zeros([1]),
            photons: Array::zeros([room]),
            records: Array::zeros([room * width]),
        }
    }

    pub fn push(&self, photon: u64, record: &[f32]) {
        let slot = self.arrivals[0].fetch_add(1) as usize;
        if slot < self.photons.len() {
            self.photons[slot].store(photon);
            for (column, &value) in record.iter().enumerate() {
                self.records[slot * record.len() + column].store(value);
            }
        }
    }

    #[offload(host)]
    pub fn arrivals(&self) -> u64 {
        self.arrivals[0].load()
    }

    /// Adds the records of at most `most` photons to `rows`, in order of launch. Returns their
    /// numbers.
    #[offload(host)]
    pub fn unload(
        &self,
        most: usize,
        width: usize,
        rows: &mut Vec<f32>,
    ) -> impl ExactSizeIterator<Item = u64> + use<> {
        let caught = self.photons.len().min(self.arrivals() as usize);
        let (photons, records) = (self.photons.read(..caught), self.records.read(..caught * width));
        let mut order = slots_by_photon(&photons);
        order.truncate(most);
        let value = |at: usize| records[order[at / width] * width + at % width].load();
        cores::extend(rows, order.len() * width, value);
        order.into_iter().map(move |slot| photons[slot].load())
    }
}

fn slots_by_photon(photons: &[Atomic<u64>]) -> Vec<usize> {
    let number = |slot: usize| photons[slot].load();
    let lasts = cores::groups(photons.len(), |slots| slots.map(number).max());
    // A replay detects nearly all that it launches, and those need no sorting.
    if let Some(last) = lasts.into_iter().flatten().max()
        && last < 2 * photons.len() as u64
    {
        let slots = cores::collect(last as usize + 1, |_| Atomic::new(usize::MAX));
        let place = |slot| slots[number(slot) as usize].store(slot);
        cores::groups(photons.len(), |group| group.for_each(place));
        return slots.into_iter().map(Atomic::into_inner).filter(|&it| it != usize::MAX).collect();
    }
    let mut pairs: Vec<_> = (0..photons.len()).map(|slot| (number(slot), slot)).collect();
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, slot)| slot).collect()
}
