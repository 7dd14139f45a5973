//! Loops on `cpu` beside other users of rayon.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex, mpsc};
use std::time::Duration;

use offload::prelude::*;
use offload_tests::assert_panics;
use rayon::prelude::*;

const LEN: usize = 200_000;

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Turns a hang into a failure.
fn finishes(test: impl FnOnce() + Send + 'static) {
    let (done, wait) = mpsc::channel();
    std::thread::spawn(move || {
        test();
        done.send(())
    });
    wait.recv_timeout(Duration::from_secs(200)).expect("it hung or panicked");
}

/// Adds 1 to each cell, by each way that a loop can be shared out.
#[offload]
fn bump(x: &mut [f64], way: usize) {
    let (cpu, mut count) = (Device::cpu(), 0.0);
    match way % 3 {
        0 =>
        {
            #[offload(device(cpu), map(tofrom: x), reduction(+: count))]
            for i in 0..x.len() {
                x[i] += 1.0;
                count += 1.0;
            }
        }
        1 =>
        {
            #[offload(device(cpu), map(tofrom: x), reduction(+: count), schedule(dynamic))]
            for i in 0..x.len() {
                x[i] += 1.0;
                count += 1.0;
            }
        }
        _ =>
        {
            #[offload(device(cpu), map(tofrom: x), reduction(+: count), reproducible)]
            for i in 0..x.len() {
                x[i] += 1.0;
                count += 1.0;
            }
        }
    }
    assert_eq!(count, x.len() as f64);
}

#[test]
fn a_caller_runs_no_other_job_under_its_lock() {
    thread_local!(static IS_IN_LOOP: Cell<bool> = const { Cell::new(false) });
    finishes(|| {
        let fields = Vec::from_iter((0..4).map(|_| Mutex::new(vec![0.0; LEN])));
        pool(8).install(|| {
            (0..48).into_par_iter().with_max_len(1).for_each(|k| {
                assert!(!IS_IN_LOOP.replace(true), "this job began within another's loop");
                bump(&mut fields[k % 4].lock().unwrap(), k);
                IS_IN_LOOP.set(false);
            });
        });
        assert!(fields.iter().all(|field| *field.lock().unwrap() == [12.0; LEN]));
    });
}

#[test]
fn a_loop_needs_no_free_worker() {
    finishes(|| {
        let (arrive, leave) = (Barrier::new(4), Barrier::new(4));
        pool(4).broadcast(|worker| {
            arrive.wait();
            if worker.index() < 2 {
                let mut x = vec![0.0; LEN];
                (0..3).for_each(|way| bump(&mut x, way));
                assert!(x == [3.0; LEN]);
            }
            leave.wait();
        });
    });
}

#[test]
fn many_threads_call_while_the_global_pool_waits_for_them() {
    finishes(|| {
        let (send, receive) = mpsc::sync_channel::<f64>(2);
        std::thread::scope(|scope| {
            scope.spawn(move || assert_eq!(receive.into_iter().par_bridge().sum::<f64>(), 84.0));
            for send in vec![send; 4] {
                scope.spawn(move || {
                    let mut x = vec![0.0; LEN];
                    for way in 0..6 {
                        bump(&mut x, way);
                        send.send(x[LEN - 1]).unwrap();
                    }
                });
            }
        });
    });
}

#[test]
fn a_stream_of_loops_lets_other_jobs_in() {
    finishes(|| {
        let (pool, laps, has_run) = (pool(2), AtomicUsize::new(0), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                pool.install(|| {
                    let mut x = vec![0.0; LEN];
                    while !has_run.load(Relaxed) {
                        bump(&mut x, 0);
                        laps.fetch_add(1, Relaxed);
                    }
                });
            });
            while laps.load(Relaxed) < 3 {
                std::thread::yield_now();
            }
            pool.install(|| has_run.store(true, Relaxed));
        });
    });
}

#[offload]
fn triangle(rows: usize, failing: usize) -> f32 {
    let mut sum = 0.0;
    #[offload(device(Device::cpu()), reduction(+: sum))]
    for i in 0..rows {
        assert!(i != failing, "row {i} fails");
        for j in 0..i {
            sum += 1.0 / (j + 1) as f32;
        }
    }
    sum
}

#[test]
fn a_sum_does_not_depend_on_who_helps_nor_on_an_earlier_panic() {
    pool(5).install(|| {
        let first = triangle(1000, usize::MAX);
        assert!((first - 6485.47).abs() < 0.5, "{first}");
        for failing in [0, 500, 999] {
            assert_panics(&[&format!("row {failing} fails")], || triangle(1000, failing));
            assert_eq!(triangle(1000, usize::MAX).to_bits(), first.to_bits());
        }
    });
}

#[test]
fn a_loop_runs_while_its_thread_ends() {
    static FLUSHED: AtomicBool = AtomicBool::new(false);
    struct Flush;
    impl Drop for Flush {
        fn drop(&mut self) {
            bump(&mut vec![0.0; LEN], 0);
            FLUSHED.store(true, Relaxed);
        }
    }
    thread_local!(static FLUSH: Flush = const { Flush });
    std::thread::spawn(|| FLUSH.with(|_| bump(&mut vec![0.0; LEN], 0))).join().unwrap();
    assert!(FLUSHED.load(Relaxed));
}
