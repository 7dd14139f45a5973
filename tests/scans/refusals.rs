//! Loops that no scan can run.

use offload::prelude::*;
use offload_tests::assert_panics;

/// Asserts that each loop is refused, with all of its words.
macro_rules! refusals {
    ($name:ident($x:ident, $y:ident, $n:ident, $m:ident) $(#[offload $clauses:tt] for $i:ident $body:block => $($part:literal),*;)*) => {
        #[test]
        #[offload]
        fn $name() {
            $(assert_panics(&["cannot offload", $($part),*], || {
                let ($x, mut $y, mut $n, mut $m) = ([1usize, 0, 2, 1], [0usize; 16], 0usize, 0usize);
                #[offload $clauses]
                for $i in 0..4 $body
                let _ = ($x, &mut $y, &mut $n, &mut $m);
            });)*
        }
    };
}

refusals! {
    what_is_added_may_not_depend_on_a_scan(x, y, n, m)
    #[offload(scan(+: n))] for i { n += n / 2 + x[i]; } => "added to the scan `n`", "on `n` itself";
    #[offload(scan(+: n))] for i { if n > 2 { continue; } n += x[i]; } => "on `n` itself";
    #[offload(scan(+: n))] for i { for k in 0..4 { n += x[i]; if n > k { break; } } } => "on `n` itself";
    #[offload(scan(+: n))] for i { let mut v = x[i]; let r = &mut v; *r += n; n += v; } => "on `n` itself";
    #[offload(scan(+: n))] for i {
        let first = 'found: { for k in 0..4 { if x[k] + i > n { break 'found k; } } panic!() };
        n += first;
    } => "on `n` itself";
    #[offload(scan(+: n, m))] for i { n += x[i]; m += n; } => "added to the scan `m`", "on the scan `n`";
    #[offload(map(tofrom: y), scan(+: n))] for i { y[i] = n; n += y[i]; } => "on `n` itself";
    #[offload(map(tofrom: y), scan(+: n))] for i {
        for k in 0..4 { y[4 * i + k] = x[k]; }
        n += y[4 * i];
    } => "on `y`, which the iteration may have written";
    #[offload(independent(y), scan(+: n))] for i { n += y[x[i]]; y[x[i]] = 1; } => "`independent` cell";
}

refusals! {
    a_counter_owns_only_the_cells_that_it_passes(x, y, n, m)
    #[offload(map(tofrom: y), scan(+: n))] for i { y[n] = i; if x[i] > 0 { n += 1; } } => "owns the cells of `y`", "`n`";
    #[offload(map(tofrom: y), scan(+: n))] for i { y[n] = i; n += x[i]; } => "owns the cells";
    #[offload(map(tofrom: y), scan(+: n))] for i { y[n] = i; y[n + 1] = i; n += 1; } => "owns the cells";
    #[offload(map(tofrom: y), scan(+: n))] for i { y[n] = y[i]; n += 1; } => "`y`";
    #[offload(map(tofrom: y), scan(+: n))] for i { y[n] = i; n += 1; y[n] = i; } => "owns the cells";
    #[offload(map(tofrom: y), scan(+: n))] for i { y[n / 2] = i; n += 1; } => "`y`";
    #[offload(map(tofrom: y), scan(+: n, m))] for i { y[n] = i; y[m] = i; n += 1; m += 1; } => "owns the cells";
    #[offload(map(tofrom: y), scan(max: n))] for i { y[n] = i; n = n.max(i + 1); } => "cannot prove";
    #[offload(map(tofrom: y), scan(+: n))] for i { let c = x[i]; for k in 0..=c { y[n + k] = i; } n += c; } => "`y`";
    #[offload(map(tofrom: y), scan(+: n))] for i {
        let (c, mut k) = (x[i], 0);
        while k < 2 { y[n + k] = i; k += 1; }
        n += c;
    } => "owns the cells";
    #[offload(map(tofrom: y), scan(+: n))] for i { for k in 0..4 { y[n] = i; if x[k] == i { break; } n += 1; } } => "owns the cells";
    #[offload(map(tofrom: y), scan(+: n))] for i { let c = x[i]; y[n] = i; assert!(n < c); n += c; } => "owns the cells";
    #[offload(map(tofrom: y), scan(+: n))] for i { let (c, at) = (x[i], n); n += c; y[at] = i; assert!(c > 0); } => "owns the cells";
}

#[test]
#[offload]
fn a_scan_is_plain_data_and_reproducible_only_if_the_cpu_can_count() {
    let (mut bins, mut y, mut sum) = (vec![0; 2], [0.0; 4], 0.0);
    assert_panics(&["`bins` cannot be a scan"], || {
        #[offload(scan(+: bins))]
        for i in 0..4 {
            bins[i % 2] += 1;
        }
    });
    assert_panics(&["under `reproducible`", "`let v = ..; y[i] = v; sum += v;`"], || {
        #[offload(reproducible, map(tofrom: y), scan(+: sum))]
        for i in 0..4 {
            y[i] += 0.5;
            sum += y[i];
        }
    });
}
