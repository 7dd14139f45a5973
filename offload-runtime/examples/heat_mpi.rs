//! The `heat` example, cut into one strip of rows for each MPI rank.
//!
//! Only halo rows and dot products leave a rank's device, and the answer is that of the whole
//! plate, to rounding.
//!
//! Build it with `--features mpi`, and run `mpirun -n 3 heat_mpi [cells along a side]`.

#![forbid(unsafe_code)]

#[path = "heat/plate.rs"]
mod plate;
#[path = "heat/vector.rs"]
mod vector;

use std::error::Error;

use offload::prelude::*;
use offload::ranks::mpi::collective::SystemOperation;
use offload::ranks::mpi::point_to_point::send_receive_replace_into;
use offload::ranks::mpi::topology::SimpleCommunicator;
use offload::ranks::{self, mpi::traits::*};

use self::plate::{Alone, Neighbours, Plate};

const STEPS: usize = 5;
const DT: f64 = 1e-3;

impl<T: Real + Equivalence> Neighbours<T> for SimpleCommunicator {
    fn exchange(&self, field: &mut Array<T, 2>) {
        let [height, width] = field.shape();
        // Even ranks look up first and odd ranks down, so that all pairs trade at once.
        let mut sides = [(self.rank() + 1, height - 2, height - 1), (self.rank() - 1, 1, 0)];
        sides.rotate_left(self.rank() as usize % 2);
        for (rank, edge, halo) in sides {
            if (0..self.size()).contains(&rank) {
                let neighbour = self.process_at_rank(rank);
                let mut row = field.read(edge * width..(edge + 1) * width);
                send_receive_replace_into(&mut row, &neighbour, &neighbour);
                field.write(halo * width, &row);
            }
        }
    }

    fn sum(&self, part: T) -> T {
        let mut sum = T::ZERO;
        self.all_reduce_into(&part, &mut sum, SystemOperation::sum());
        sum
    }
}

/// A hot spot, off the centre.
fn initial(x: f64, y: f64) -> f64 {
    (-20.0 * ((x - 0.4).powi(2) + (y - 0.6).powi(2))).exp()
}

fn solve<T: Real>(plate: &mut Plate<T>, neighbours: &impl Neighbours<T>) -> usize {
    (0..STEPS).map(|_| plate.step(DT, neighbours)).sum()
}

fn compare<T: Real + Equivalence>(n: usize, world: &SimpleCommunicator) {
    let share = ranks::share(n as u64, world);
    let rows = share.start as usize..share.end as usize;
    let mut strip = Plate::<T>::new(n, rows.clone(), initial);

    let device = Device::current();
    let before = device.stats();
    let iterations = solve(&mut strip, world);
    let after = device.stats();
    let neighbours = usize::from(rows.start > 0) + usize::from(rows.end < n);
    let halos = (STEPS + iterations) * neighbours * (n + 2) * size_of::<T>();
    let halos = if device.is_cpu() { 0 } else { halos as u64 };
    assert_eq!(after.bytes_to_device - before.bytes_to_device, halos);
    assert_eq!(after.bytes_to_host - before.bytes_to_host, halos);

    let mut whole = Plate::<T>::new(n, 0..n, initial);
    solve(&mut whole, &Alone);
    let pairs =
        strip.temperatures().into_iter().zip(whole.temperatures().split_off(rows.start * n));
    let gaps: Vec<_> = pairs.map(|(ours, theirs)| (ours - theirs).abs()).collect();
    let largest = gaps.iter().copied().max_by(f64::total_cmp).expect("a strip has cells");
    println!(
        "{} rows {rows:?} on {device}: {iterations} iterations, {halos} bytes each way, \
         {largest:.1e} from the whole plate",
        std::any::type_name::<T>()
    );
    assert!(largest < 100.0 * T::EPSILON.to_f64(), "the answers differ");
}

fn main() {
    ranks::run(|world| -> Result<(), Box<dyn Error>> {
        let n = std::env::args().nth(1).map_or(Ok(50), |text| text.parse())?;
        if n < world.size() as usize {
            return Err("there are more ranks than rows".into());
        }
        compare::<f32>(n, world);
        compare::<f64>(n, world);
        Ok(())
    });
}
