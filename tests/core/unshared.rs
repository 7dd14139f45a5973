//! No thread but the caller reaches a value that is not `Sync`.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::thread::{self, ThreadId};

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device, panic_message};

on_every_device!(
    a_skipped_rc_is_no_obstacle,
    a_copy_that_would_clone_or_drop_an_rc_is_refused,
    a_message_reads_what_it_shows,
);

#[derive(Clone, Offload)]
struct Mesh {
    cells: u32,
    #[offload(skip)]
    shown_on: Rc<Cell<Option<ThreadId>>>,
}

impl fmt::Display for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.shown_on.set(Some(thread::current().id()));
        write!(f, "a mesh of {}", self.cells)
    }
}

#[offload]
impl Mesh {
    fn cells(&self) -> u32 {
        self.cells
    }

    fn check(&self, cell: u32) -> u32 {
        assert!(cell < self.cells, "{cell} is not in {self}");
        1
    }
}

#[offload]
fn count_copies<T: Offload>(value: &T, size: &Mesh) -> u32 {
    let mut count = 0;
    #[offload(reduction(+: count))]
    for _ in 0..200_000 {
        let _same = value;
        count += size.cells();
    }
    count
}

fn a_skipped_rc_is_no_obstacle() {
    let mesh = Mesh { cells: 2, shown_on: Rc::default() };
    assert_eq!(count_copies(&mesh, &mesh), 400_000);
}

#[offload]
fn check_all(mesh: &Mesh) -> u32 {
    let mut checked = 0;
    #[offload(device(Device::cpu()), reduction(+: checked))]
    for cell in 0..=mesh.cells {
        checked += mesh.check(cell);
    }
    checked
}

#[test]
fn a_display_runs_on_the_thread_that_owns_its_value() {
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        let mesh = Mesh { cells: 2_000_000, shown_on: Rc::default() };
        assert_panics(&["is not in a mesh of 2000000"], || check_all(&mesh));
        assert_eq!(mesh.shown_on.get(), Some(thread::current().id()));
    });
}

#[derive(Clone, Copy, Debug, Offload)]
struct Mass(f32);

#[offload]
fn a_message_reads_what_it_shows() {
    let mut masses = vec![Mass(1.0); 8];
    assert_panics(&["`masses[", "dependence"], || {
        #[offload(map(tofrom: masses))]
        for i in 1..8 {
            assert!(masses[i].0 > 0.0, "after {:?}", masses[i - 1]);
            masses[i].0 = 2.0;
        }
    });
}

#[offload]
impl Reduce for Mesh {
    #[offload(host)]
    fn identity() -> Mesh {
        Mesh { cells: 0, shown_on: Rc::default() }
    }

    fn merge(&mut self, other: Mesh) {
        self.cells += other.cells;
    }
}

#[offload]
fn a_copy_that_would_clone_or_drop_an_rc_is_refused() {
    let mut mesh = Mesh { cells: 2, shown_on: Rc::default() };
    let mut meshes = vec![mesh.clone()];
    let messages = [
        panic_message(|| {
            #[offload(private(mesh))]
            for i in 0..200_000 {
                mesh.cells = i;
            }
        }),
        panic_message(|| {
            #[offload(private(meshes))]
            for i in 0..200_000 {
                meshes[0].cells = i;
            }
        }),
        panic_message(|| {
            #[offload(reduction(merge: mesh))]
            for i in 0..200_000 {
                mesh.cells += i;
            }
        }),
    ];
    assert!(messages.iter().all(|message| message.contains("plain data")), "{messages:?}");
    assert_eq!(Rc::strong_count(&mesh.shown_on), 2);
}
