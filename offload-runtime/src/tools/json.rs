//! The stored form of a report. It has types of its own, so that neither the format nor the JSON
//! library is tied to the public ones.

use nanoserde::SerJson;

use super::report;

const VERSION: u32 = 1;

pub fn of(report: &report::Report) -> String {
    #[derive(SerJson)]
    struct Versioned {
        version: u32,
        report: Report,
    }
    Versioned { version: VERSION, report: report.clone().into() }.serialize_json()
}

/// Each field is the public one of its name, passed through a function.
macro_rules! stored {
    ($($name:ident { $($field:ident: [$($ty:tt)*] = $convert:expr),* $(,)? })*) => {$(
        #[derive(SerJson)]
        struct $name {
            $($field: $($ty)*),*
        }

        impl From<report::$name> for $name {
            fn from(public: report::$name) -> $name {
                $name { $($field: $convert(public.$field)),* }
            }
        }
    )*};
}

fn each<A, B: From<A>>(list: Vec<A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

fn if_any<A, B: From<A>>(value: Option<A>) -> Option<B> {
    value.map(B::from)
}

fn variant(kind: impl std::fmt::Debug) -> String {
    format!("{kind:?}")
}

stored! {
    Report {
        launches_compared: [u64] = From::from,
        launches_checked: [u64] = From::from,
        differences: [Vec<Difference>] = each,
        races: [Vec<Race>] = each,
        notes: [Vec<String>] = each,
    }
    Difference {
        file: [String] = From::from,
        line: [u32] = From::from,
        launch: [u64] = From::from,
        devices: [Vec<String>] = From::from,
        variable: [String] = From::from,
        kind: [String] = variant,
        differing: [usize] = From::from,
        cells: [usize] = From::from,
        first: [Mismatch] = From::from,
        worst: [Mismatch] = From::from,
        causes: [Vec<String>] = each,
    }
    Mismatch {
        cell: [String] = From::from,
        values: [Vec<String>] = From::from,
        absolute: [Option<f64>] = if_any,
        relative: [Option<f64>] = if_any,
        ulps: [Option<u64>] = if_any,
        iteration: [Option<Iteration>] = if_any,
    }
    Iteration {
        counters: [Vec<usize>] = each,
    }
    Race {
        file: [String] = From::from,
        line: [u32] = From::from,
        kind: [String] = variant,
        variable: [String] = From::from,
        cell: [String] = From::from,
        iterations: [Vec<Iteration>] = each,
        accesses: [Vec<String>] = each,
    }
}
