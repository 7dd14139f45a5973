//! One program, compiled in each edition.

#[path = "../edition2021/src/program.rs"]
mod program;

use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(edition_2021, edition_2024, overflow_follows_the_flag_of_each_crate);

macro_rules! check {
    ($($program:ident)::+) => {
        use $($program)::+::*;
        let figures = [Figure::Dot, Figure::Rectangle([2.0, -3.0]), Figure::Rectangle([6.0, 1.0])];
        assert_eq!(largest(&figures), (6.0, 1));
        assert_eq!(total([Point(1.0, 2.0), Point(3.0, 4.0)][..].view()), Ok(Point(4.0, 6.0)));
        assert_eq!(smooth(vec![0.0, 0.0, 4.0, 0.0, 0.0], 2), [0.0, 0.0, 2.0, 0.0, 0.0]);
        let mut table = Table { cells: Array::zeros([5, 4]), lengths: Tally::zeros(3) };
        table.multiply();
        assert_eq!((table.cells[[4, 3]], table.lengths.to_vec()), (12, vec![0, 19, 1]));
        let mut out = [0; 3];
        assert_eq!((scatter(&[7, 8, 9], &[2, 0, 1], &mut out), out), ([1, 2], [8, 9, 7]));
        assert_eq!(saxpy(2.0, &[1.0, 1.0], &mut [1.0, 2.0]), 7.0);
    };
}

fn edition_2021() {
    check!(offload_edition2021::program);
}

fn edition_2024() {
    check!(program);
}

#[offload]
fn overflow_follows_the_flag_of_each_crate() {
    let mut bytes = [200u8];
    #[offload]
    for byte in &mut bytes {
        *byte = offload_edition2021::triple(*byte);
    }
    assert_eq!(bytes, [offload_edition2021::triple(200)]);
    assert_eq!(bytes, [88]);
}
