//! On the CPU a long team loop uses the cores that a short outer loop leaves idle.

use offload::prelude::*;
use offload::tools::profile;
use offload_tests::assert_panics;

use crate::numbers;

const LONG: usize = 150_001;

fn on_four_cores(work: impl FnOnce() + Send) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| Device::cpu().scope(work));
}

#[offload]
fn scale(row: &mut [f32], x: &[f32], by: f32) -> (f32, (f32, usize)) {
    let (mut sum, mut most) = (1.0, (0.0, 0));
    #[offload(team, reduction(+: sum), reduction(maxloc: most))]
    for k in 0..x.len() {
        row[k] = x[k] * by;
        sum += row[k];
        if row[k] > most.0 {
            most = (row[k], k);
        }
    }
    (sum, most)
}

#[offload]
fn scale_rows(y: &mut [f32], x: &[f32], found: &mut [(f32, (f32, usize))]) {
    #[offload(map(from: found))]
    for (i, row) in y.chunks_mut(LONG).enumerate() {
        found[i] = scale(row, x, i as f32 + 2.0);
    }
}

#[test]
fn shared_out_loops_give_the_serial_result() {
    on_four_cores(|| {
        let (x, mut y, mut found) = (numbers(LONG), vec![0.0; 2 * LONG], [(0.0, (0.0, 0)); 2]);
        let notes = profile(|| scale_rows(&mut y, &x, &mut found)).to_string();
        assert!(notes.contains("uses the cores"), "{notes}");
        let mut row = vec![0.0; LONG];
        for i in 0..2 {
            assert_eq!(found[i], scale(&mut row, &x, i as f32 + 2.0));
            assert_eq!(y[i * LONG..][..LONG], row);
        }
    });
}

#[offload]
fn turns(order: &mut [u32], width: usize) {
    let mut next = Atomic::new(0u32);
    #[offload(map(tofrom: order, next))]
    for _ in 0..1 {
        #[offload(team, collapse(2))]
        for y in 0..LONG / 7 {
            for x in 0..width {
                order[y * width + x] = next.fetch_add(1);
            }
        }
    }
}

#[test]
fn other_cores_really_take_part() {
    on_four_cores(|| {
        let mut order = vec![0; LONG / 7 * 7];
        let is_shared = (0..200).any(|_| {
            turns(&mut order, 7);
            !order.is_sorted()
        });
        order.sort();
        assert!(is_shared && order.iter().copied().eq(0..order.len() as u32));
        assert_panics(&["index out of bounds"], || turns(&mut order, 8));
    });
}

#[test]
fn a_sum_has_the_same_bits_in_every_run() {
    on_four_cores(|| {
        let (x, mut y) = (Vec::from_iter((0..LONG).map(|k| (k as f32).sin())), vec![0.0; LONG]);
        let mut found = [[(0.0, (0.0, 0))]; 8];
        found.iter_mut().for_each(|found| scale_rows(&mut y, &x, found));
        assert_eq!(found, [found[0]; 8]);
    });
}

#[offload]
fn set(row: &mut [f32], k: usize) {
    row[k] = k as f32;
}

#[offload]
fn set_all(y: &mut [f32]) {
    #[offload]
    for row in y.chunks_mut(LONG) {
        #[offload(team)]
        for k in 0..LONG {
            set(row, k);
        }
    }
}

#[test]
fn a_loop_that_borrows_a_whole_row_stays_on_its_core() {
    on_four_cores(|| {
        let mut y = vec![0.0; LONG];
        let notes = profile(|| set_all(&mut y)).to_string();
        assert!(notes.contains("stays on one core"), "{notes}");
        assert!(y.iter().enumerate().all(|(k, &value)| value == k as f32));
    });
}

/// Each iteration needs the one before it. No loop calls this, so nothing refuses it.
#[offload]
fn count_up(cells: &mut [u32]) {
    #[offload(team)]
    for k in 1..cells.len() {
        cells[k] = cells[k - 1] + 1;
    }
}

fn assert_counts_in_order() {
    let mut cells = vec![0; 20_000];
    count_up(&mut cells);
    assert_eq!(cells.last(), Some(&19_999));
}

#[derive(Offload, Copy)]
struct Unmarked(f32);

impl Default for Unmarked {
    fn default() -> Unmarked {
        assert_counts_in_order();
        Unmarked(1.0)
    }
}

#[allow(clippy::non_canonical_clone_impl)]
impl Clone for Unmarked {
    fn clone(&self) -> Unmarked {
        assert_counts_in_order();
        *self
    }
}

#[derive(Offload, Clone, Copy, Default)]
struct Derived([f32; 2]);

#[offload]
fn spreads<T: Offload + Default, U: Offload + Clone>(original: U) -> bool {
    let mut sums = [0.0];
    let notes = profile(|| {
        #[offload(map(from: sums))]
        for i in 0..1 {
            let (_made, _cloned, mut sum) = (T::default(), original.clone(), 0.0f32);
            #[offload(team, reduction(+: sum))]
            for k in 0..LONG {
                sum += (k as f32).sin().abs().sqrt().exp().ln_1p();
            }
            sums[i] = sum;
        }
    });
    notes.to_string().contains("uses the cores")
}

#[test]
fn a_team_loop_in_unmarked_code_stays_on_its_core() {
    on_four_cores(|| {
        assert!(spreads::<(Derived, u8), _>(Derived::default()));
        assert!(!spreads::<(Unmarked, u8), _>(0));
        assert!(!spreads::<Derived, _>(Some(Unmarked(0.0))));
    });
}
