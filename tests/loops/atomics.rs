use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(integers_of_every_width, floats, flags_claim_work_once, counters_hand_out_slots);

const COUNT: u32 = 20_000;

macro_rules! check_integers {
    ($($ty:ty)*) => {$({
        #[offload]
        fn update(cells: &mut [Atomic<$ty>]) {
            #[offload(map(tofrom: cells))]
            for i in 0..COUNT {
                let value = i.wrapping_mul(2_654_435_761) as i32 as $ty;
                cells[0].fetch_add(value);
                cells[1].fetch_sub(value);
                cells[2].fetch_min(value);
                cells[3].fetch_max(value);
                cells[4].fetch_and(value | 6);
                cells[5].fetch_or(value & 0x35);
                cells[6].fetch_xor(value);
                cells[7].fetch_nand(!0);
                let _ = cells[8].fetch_update(|old| (old < 100).then(|| old + 1));
                let mut seen = cells[9].load();
                while let Err(now) = cells[9].compare_exchange_weak(seen, seen.wrapping_add(3)) {
                    seen = now;
                }
                cells[11].fetch_add(cells[10].swap(1));
                cells[12].store(9);
            }
        }
        let mut cells = vec![Atomic::new(7 as $ty); 13];
        update(&mut cells);
        let values = || (0..COUNT).map(|i| i.wrapping_mul(2_654_435_761) as i32 as $ty);
        let expected = [
            values().fold(7, <$ty>::wrapping_add),
            values().fold(7, <$ty>::wrapping_sub),
            values().fold(7, <$ty>::min),
            values().fold(7, <$ty>::max),
            6,
            0x37,
            values().fold(7, |all, value| all ^ value),
            7,
            100,
            (7 + 3 * COUNT) as $ty,
            1,
            (7 + 7 + COUNT - 1) as $ty,
            9,
        ];
        assert_eq!(cells.iter().map(Atomic::load).collect::<Vec<_>>(), expected);
    })*};
}

fn integers_of_every_width() {
    check_integers!(i8 u16 i32 u32 i64 usize);
}

#[offload]
fn update_floats<T: Real>() -> [T; 6] {
    let mut cells = [(); 6].map(|()| Atomic::new(T::ONE));
    #[offload(map(tofrom: cells))]
    for i in 0..COUNT {
        let value = T::from_f64((i % 100) as f64 - 30.0);
        cells[0].fetch_add(value);
        cells[1].fetch_sub(value);
        cells[2].fetch_min(value);
        cells[3].fetch_max(if i == 5 { T::from_f64(f64::NAN) } else { value });
        if cells[4].compare_exchange(T::ONE, T::ZERO).is_ok() {
            cells[5].store(cells[5].swap(T::ZERO) + T::ONE);
        }
    }
    cells.map(Atomic::into_inner)
}

fn floats() {
    assert_eq!(update_floats::<f32>(), [390_001.0, -389_999.0, -30.0, 69.0, 0.0, 2.0]);
    assert_eq!(update_floats::<f64>(), [390_001.0, -389_999.0, -30.0, 69.0, 0.0, 2.0]);
}

#[offload]
fn flags_claim_work_once() {
    let (mut taken, mut claims) = (Array::<Atomic<bool>>::zeros(101), 0);
    for (released, expected) in [(0..0, 101), (0..0, 101), (3..5, 103)] {
        released.for_each(|k| taken[k].store(false));
        #[offload(map(tofrom: taken), reduction(+: claims))]
        for i in 0..COUNT as usize {
            claims += !taken[i % 101].fetch_or(true) as u32;
        }
        assert_eq!(claims, expected);
    }
}

#[offload]
fn counters_hand_out_slots() {
    let (mut next, mut kept) = (Atomic::new(0usize), vec![0; COUNT as usize / 4]);
    #[offload(map(tofrom: next), independent(kept))]
    for i in (0..COUNT).step_by(4) {
        kept[next.fetch_add(1)] = i;
    }
    kept.sort_unstable();
    assert_eq!((next.load(), kept), (5000, (0..COUNT).step_by(4).collect()));
}
