//! Starts the interpreter, as often as it takes to find the stepped variables.

use std::collections::HashMap;

use super::induction::{Steps, is_borne_out};
use super::{Contents, HostValues, Hypothesis, Interpreter, Sources, State, Trace, Value};
use crate::analysis::linear::{FAR, Fact, Form};
use crate::analysis::symbols::{Symbols, Varying};
use crate::analysis::usage::Usage;
use crate::ir::*;

/// Each round finds the stepped variables of one more level of nested loops.
const INDUCTION_ROUNDS: usize = 3;
/// As [`Interpreter::unroll_budgets`].
const UNROLL_BUDGETS: [usize; 2] = [512, 1024];

/// One launch of a kernel.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub kernel: &'a Kernel,
    pub usage: &'a Usage,
    pub counts: &'a [usize],
    pub varying: &'a Varying,
    /// What an earlier run has found.
    pub contents: Option<&'a Contents>,
}

/// How closely the interpreter looks.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// It unrolls short inner loops, and follows stepped variables.
    pub is_thorough: bool,
    /// So many of the outermost loops around `team` loops are not unrolled.
    pub rolled_levels: usize,
    pub products: Products,
    pub notes_sources: bool,
}

/// What may multiply or divide a counter, beside a number.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Products {
    #[default]
    None,
    BySymbols,
    /// Also whatever is the same in all iterations of a team loop.
    InTeams,
}

impl Run<'_> {
    pub fn trace(
        self,
        host: &mut dyn HostValues,
        effort: Effort,
        hypothesis: Option<Hypothesis>,
    ) -> Trace {
        let mut assumed = Steps::new();
        let (mut trace, mut observed) = self.once(host, effort, hypothesis, &assumed);
        for _ in 0..INDUCTION_ROUNDS {
            observed.retain(|_, step| step.is_some());
            if observed == assumed {
                break;
            }
            assumed = observed;
            let stepped;
            (stepped, observed) = self.once(host, effort, hypothesis, &assumed);
            if is_borne_out(&assumed, &observed) {
                trace = stepped;
            }
        }
        trace
    }

    /// `None` unless the loop is one whose variables are all followed, and has no symbols.
    pub fn find_contents(self, host: &mut dyn HostValues) -> Option<Contents> {
        let Run { kernel, varying, .. } = self;
        (kernel.scan.is_none() && varying.axes.is_empty() && varying.places.is_empty())
            .then_some(())?;
        let effort = Effort { notes_sources: true, ..Effort::default() };
        self.trace(host, effort, None).sources.map(Sources::contents)
    }

    fn once(
        self,
        host: &mut dyn HostValues,
        effort: Effort,
        hypothesis: Option<Hypothesis>,
        assumed: &Steps,
    ) -> (Trace, Steps) {
        let Run { kernel, usage, counts, varying, contents } = self;
        let mut this = Interpreter {
            kernel,
            usage,
            varying,
            host,
            trace: Trace::new(kernel, counts.len()),
            temporaries: vec![Value::Unknown; kernel.locals.len()],
            state: State::default(),
            leaving: HashMap::new(),
            uncertain: 0,
            effort,
            contents,
            unroll_budgets: if effort.is_thorough { UNROLL_BUDGETS } else { [0; 2] },
            levels: 0,
            assumed: effort.is_thorough.then_some(assumed),
            observed: Steps::new(),
            team_counters: Vec::new(),
            team_scan: Vec::new(),
            counters: Default::default(),
            hypothesis,
            at: kernel.at,
        };
        this.trace.sources = effort.notes_sources.then(Sources::default);
        this.enter(counts);
        this.start_counters();
        this.block(&kernel.body);
        this.end_counters();
        if let Some(scan) = &kernel.scan {
            (this.state, this.counters) = Default::default();
            this.block(&scan.terms);
        }
        // The reductions' steps and the called functions run on values that are not followed.
        for block in kernel.blocks().skip(1 + usize::from(kernel.scan.is_some())) {
            walk(block, &mut |stmt| {
                if let Stmt::Check { site, .. } = stmt {
                    this.trace.proven[*site] = false;
                }
            });
        }
        (this.trace, this.observed)
    }
}

impl Interpreter<'_> {
    /// Makes the variables of the counters and the symbols.
    fn enter(&mut self, counts: &[usize]) {
        let (varying, trace) = (self.varying, &mut self.trace);
        let values = varying.values(counts, |capture, keys| self.host.read(capture, keys));
        trace.bounds.extend(counts.iter().map(|&count| (0, count as i128 - 1)));
        let values = values.expect("they were seen to vary").into_vec();
        trace.symbols = Symbols::new(values, varying.follows_shifts, &mut trace.bounds);
        // An offset or a product has no useful interval, so only facts tell what lies between two.
        trace.symbols.is_eager = self.hypothesis.is_some_and(|all| all.are_modest)
            || self.effort.products == Products::InTeams;
        trace.opaque.resize(trace.bounds.len(), false);
        for (axis, &counter) in self.kernel.counters.iter().enumerate() {
            let (trace, mut count) = (&mut self.trace, Form::from(counts[axis] as i128));
            if let Some(symbol) = varying.axes.iter().position(|&varies| varies == axis) {
                let symbol = counts.len() + symbol;
                (count, trace.bounds[axis].1) = (Form::var(symbol), trace.bounds[symbol].1 - 1);
                let form = Form { terms: vec![(axis, -1), (symbol, 1)], constant: 0 };
                trace.symbols.given.push(Fact { form, interval: (1, FAR) });
            }
            let range = [0.into(), Form { constant: count.constant - 1, ..count.clone() }];
            trace.ranges.insert(axis, range.clone());
            trace.exhaustive.push((axis, range));
            self.set_counter(counter, Form::var(axis));
            self.note_range(counter, Some(&count));
        }
    }
}
