//! All that photons write.

use offload::prelude::*;

#[derive(Offload)]
pub struct Ledger {
    /// ∫ weight·d(path) in each voxel of tissue, and the weight that escaped into each other one.
    pub volume: Tally<f32>,
    /// The weight that entered tissue, and how much of it was not absorbed.
    pub energy: Tally<f64>,
    /// Photons that never found tissue, as its one sum.
    pub missed: Tally<u64>,
    /// Photons that were ended for taking too long, as its one sum.
    pub abandoned: Tally<u64>,
    pub catch: Catch,
}

#[offload]
impl Ledger {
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

    /// Adds the records of at most `most` photons to `rows`, in order of launch. Returns how many.
    #[offload(host)]
    pub fn unload(&self, most: usize, width: usize, rows: &mut Vec<f32>) -> usize {
        let (photons, records) = (self.photons.as_slice(), self.records.as_slice());
        let slots = 0..self.arrivals() as usize;
        let mut order: Vec<_> = photons.iter().map(Atomic::load).zip(slots).collect();
        order.sort_unstable();
        order.truncate(most);
        for &(_, slot) in &order {
            rows.extend(records[slot * width..][..width].iter().map(Atomic::load));
        }
        order.len()
    }
}
