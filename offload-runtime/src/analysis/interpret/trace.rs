//! What the interpreter saw, and what that says about transfers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::{Buffer, Claimed, Lookup, Sources, among};
use crate::analysis::Hull;
use crate::analysis::linear::{Choice, FAR, Fact, Facts, Form, Interval, Var};
use crate::analysis::products::{Affine, Factors};
use crate::analysis::symbols::Symbols;
use crate::analysis::usage::{Usage, regions_along, writes};
use crate::ir::*;

/// More facts than this slow the solver down and rarely help. Leaving one out is always sound.
const MAX_FACTS: usize = 32;
/// How many choices one question about a form's bounds may split.
const MAX_SPLITS: usize = 8;

#[derive(Clone)]
pub struct Index {
    pub start: Form,
    /// 1, unless this is a sub-slice.
    pub len: Form,
}

/// A use of elements of a capture.
#[derive(Clone)]
pub struct Access {
    pub touch: Touch,
    /// One for each level of indexing.
    pub indices: Vec<Index>,
    pub facts: Facts,
    /// The length of the outermost buffer, if this is a write that every iteration makes.
    pub certain_len: Option<Form>,
}

impl Access {
    pub fn path(&self) -> Path {
        Path::of(&self.touch.place).expect("only captures are touched")
    }
}

/// One run of a team loop.
pub struct TeamVisit {
    pub at: Location,
    /// The loop's first counter, which tells it from any other.
    pub team: LocalId,
    pub has_scan: bool,
    /// As [`Trace::claimed`].
    pub claimed: HashMap<Buffer, Option<Claimed>>,
    /// The variables of its counters.
    pub counters: Vec<Var>,
    /// The variables before this one are the same in all of its iterations.
    pub first_var: Var,
    pub uses: Vec<Access>,
}

/// A `For` that was followed with a variable for its counter.
pub struct CountedLoop {
    pub counter: LocalId,
    pub position: Var,
    pub start: Form,
    pub trips: Form,
    /// Those of the trace that it holds.
    pub accesses: std::ops::Range<usize>,
}

pub struct Division {
    pub quotient: Form,
    pub remainder: Form,
    /// They mean something only on a path that has this fact.
    pub defining: Rc<Fact>,
}

pub struct Trace {
    /// The first variables are the counters of this many parallel loops.
    pub axes: usize,
    pub bounds: Vec<Interval>,
    pub opaque: Vec<bool>,
    /// The variables after the counters.
    pub symbols: Symbols,
    /// Variables that take every value from one form to another, which have only symbols in them.
    pub exhaustive: Vec<(Var, [Form; 2])>,
    /// By dividend and divisor.
    pub divisions: HashMap<(Form, i128), Division>,
    pub divisions_by_strides: HashMap<(Form, Form), Division>,
    /// The remainder that goes with each quotient of those.
    pub partners: HashMap<Var, Var>,
    /// The variables that stand for products, but for symbols.
    pub products: BTreeMap<Var, Factors>,
    /// Shift counts that are made of symbols, each with two to that power.
    pub shifts: Vec<(Form, Form)>,
    /// A product or a quotient has been taken for an unknown.
    pub has_lost_strides: bool,
    /// An integer of a constant table has been taken for an unknown, as its index is not fixed.
    pub has_lost_entries: bool,
    /// Bounds that are forms over the symbols, for the variables that have such.
    pub ranges: HashMap<Var, [Form; 2]>,
    /// What each variable that stands for a remainder equals.
    pub remainders: HashMap<Var, Form>,
    pub accesses: Vec<Access>,
    pub team_visits: Vec<TeamVisit>,
    /// Inner ones first.
    pub loops: Vec<CountedLoop>,
    /// For each written buffer, if a scan's counter is followed: what that owns of it, unless its
    /// first access is not by a counter.
    pub claimed: HashMap<Buffer, Option<Claimed>>,
    pub lookups: Vec<Lookup>,
    pub sources: Option<Sources>,
    pub proven: Vec<bool>,
    /// For the counter of each `For`, its trip count, unless more than the symbols decide that.
    pub trips: HashMap<LocalId, Option<Form>>,
    /// For each local, whether every value that it was seen to take fits an `i32`.
    pub small: Vec<Option<bool>>,
}

impl Trace {
    pub fn new(kernel: &Kernel, axes: usize) -> Trace {
        Trace {
            axes,
            bounds: Vec::new(),
            opaque: Vec::new(),
            symbols: Symbols::default(),
            exhaustive: Vec::new(),
            divisions: HashMap::new(),
            divisions_by_strides: HashMap::new(),
            partners: HashMap::new(),
            products: BTreeMap::new(),
            shifts: Vec::new(),
            has_lost_strides: false,
            has_lost_entries: false,
            ranges: HashMap::new(),
            remainders: HashMap::new(),
            accesses: Vec::new(),
            team_visits: Vec::new(),
            loops: Vec::new(),
            trips: HashMap::new(),
            claimed: HashMap::new(),
            lookups: Vec::new(),
            sources: None,
            proven: vec![true; kernel.sites.len()],
            small: vec![None; kernel.locals.len()],
        }
    }

    pub fn is_opaque(&self, form: &Form) -> bool {
        form.vars().any(|var| self.opaque[var])
    }

    /// The form with its remainders written out, in which `i / w * w + i % w` is `i`.
    pub fn expanded(&self, form: &Form) -> Option<Form> {
        form.terms.iter().try_fold(form.clone(), |sum, &(var, scale)| {
            match self.remainders.get(&var) {
                Some(rest) => sum.add_scaled(scale, &rest.minus(&Form::var(var))?),
                None => Some(sum),
            }
        })
    }

    pub fn interval(&self, form: &Form, facts: &Facts) -> Interval {
        let (low, high) = facts.interval(form, &self.bounds);
        if !form.vars().any(|var| self.remainders.contains_key(&var)) {
            return (low, high);
        }
        let other =
            self.expanded(form).map_or((low, high), |form| facts.interval(&form, &self.bounds));
        (low.max(other.0), high.min(other.1))
    }

    /// Bounds of a form on any path, as forms over the symbols.
    pub fn extremes(&self, form: &Form) -> Option<[Form; 2]> {
        let Affine { steps, rest } = self.affine(form)?;
        steps.into_iter().try_fold([rest.clone(), rest], |[least, most], (var, step)| {
            let (low, high) = self.bounds[var];
            let mut ends = self.ranges.get(&var).cloned().unwrap_or([low.into(), high.into()]);
            if !self.symbols.is_at_most(&0.into(), &step) {
                ends.reverse();
            }
            let add = |sum: Form, end| sum.add_scaled(1, &self.times(&step, end)?);
            Some([add(least, &ends[0])?, add(most, &ends[1])?])
        })
    }

    /// Whether a form, whose [`Trace::interval`] is `known`, always lies within `wanted`.
    pub fn confines(&self, form: &Form, known: Interval, wanted: Interval, path: &Facts) -> bool {
        let excludes = |interval| {
            self.excludes(&Fact { form: form.clone(), interval }, path.clone(), &mut { MAX_SPLITS })
        };
        (known.0 <= wanted.1 && wanted.0 <= known.1 || known.0 > known.1)
            && (wanted.0 <= known.0 || self.symbols.may_ask() && excludes((-FAR, wanted.0 - 1)))
            && (known.1 <= wanted.1 || self.symbols.may_ask() && excludes((wanted.1 + 1, FAR)))
    }

    /// Whether a fact cannot hold on a path.
    fn excludes(&self, fact: &Fact, mut path: Facts, splits: &mut usize) -> bool {
        let (mut system, vars) = self.context(fact.form.vars(), &path);
        system.push(fact.clone());
        if self.rule_out(&system, None) {
            return true;
        }
        let decides = |choice: &Rc<Choice>| choice.results.iter().any(|var| vars.contains(var));
        let Some(position) = path.choices.iter().rposition(decides).filter(|_| *splits > 0) else {
            return false;
        };
        *splits -= 1;
        path.choices.remove(position).cases.iter().all(|case| {
            let mut path = path.clone();
            path.extend(case);
            self.excludes(fact, path, splits)
        })
    }

    /// The facts that bear on some variables and the counters, bounds included, and all their variables.
    pub fn context(
        &self,
        about: impl Iterator<Item = Var>,
        path: &Facts,
    ) -> (Vec<Fact>, BTreeSet<Var>) {
        let mut vars = BTreeSet::from_iter(0..self.axes);
        vars.extend(self.symbols.vars().filter(|&symbol| self.bounds[symbol].1 < FAR));
        about.for_each(|var| self.include(var, &mut vars));
        let mut facts = self.symbols.given.clone();
        // Newest first: a fact defines or bounds its newest variable in terms of older ones.
        let mut unused: Vec<&Fact> = path.linear.iter().rev().map(|fact| &**fact).collect();
        for guards in [false, false, true] {
            unused.retain(|fact| {
                let defines = fact.form.vars().last().is_some_and(|newest| vars.contains(&newest));
                let guard = guards && !self.is_opaque(&fact.form);
                let wanted = (defines || guard) && facts.len() < MAX_FACTS;
                if wanted {
                    fact.form.vars().for_each(|var| self.include(var, &mut vars));
                    facts.push((*fact).clone());
                }
                !wanted
            });
        }
        let bound = |&var: &Var| Fact { form: Form::var(var), interval: self.bounds[var] };
        facts.extend(vars.iter().map(bound));
        (facts, vars)
    }

    /// Adds a variable, and those that its value is tied to.
    fn include(&self, var: Var, vars: &mut BTreeSet<Var>) {
        if vars.insert(var) && !self.products.is_empty() {
            let tied = self.products.get(&var).into_iter().flatten().chain(self.partners.get(&var));
            tied.for_each(|&tied| self.include(tied, vars));
        }
    }

    /// The `context`, with the lookups that bound any of those variables, and with the indices of all lookups.
    pub fn context_of_lookups(
        &self,
        about: impl Iterator<Item = Var>,
        path: &Facts,
    ) -> (Vec<Fact>, BTreeSet<Var>) {
        let mut about = Vec::from_iter(about);
        loop {
            let (known, (facts, vars)) = (about.len(), self.context(about.iter().copied(), path));
            let indices = among(&self.lookups, &vars).flat_map(|lookup| lookup.index.vars());
            // In `if k < start[i + 1]` the lookup comes after the index that it bounds.
            let is_computed = |var: Var| var >= self.symbols.vars().end && vars.contains(&var);
            let is_limit = |&value: &Var| {
                let mut forms = path.linear.iter().map(|fact| &fact.form);
                forms.any(|form| form.vars().last() == Some(value) && form.vars().any(is_computed))
            };
            let limits = self.lookups.iter().map(|lookup| lookup.value).filter(is_limit);
            about.extend(indices.chain(limits).filter(|var| !vars.contains(var)));
            if about.len() == known {
                return (facts, vars);
            }
        }
    }

    /// The least and greatest cell that an access can select at one level.
    pub fn hull(&self, access: &Access, level: usize) -> Interval {
        let Index { start, len } = &access.indices[level];
        let start = self.interval(start, &access.facts);
        (start.0, start.1 + self.interval(len, &access.facts).1 - 1)
    }

    pub fn overwritten(&self, usage: &Usage) -> Vec<Path> {
        let is_overwritten = |buffer: &&Path| {
            let cell = buffer.join(Step::Element);
            let certain =
                self.accesses.iter().filter(|r| r.certain_len.is_some() && r.path() == cell);
            let certain: Vec<_> = certain.collect();
            let unread = usage.regions.get(buffer).is_some_and(|access| !access.read);
            unread && self.covers(&certain).is_some()
        };
        usage.written.iter().filter(is_overwritten).cloned().collect()
    }

    /// `Some` if the writes, each a run of consecutive cells, leave no gap in their buffer.
    fn covers(&self, writes: &[&Access]) -> Option<()> {
        let (len, symbols) = (writes.first()?.certain_len.as_ref()?, &self.symbols);
        let mut runs = Vec::from_iter(writes.iter().filter_map(|r| self.run(&r.indices[0].start)));
        runs.sort_by_key(|run| symbols.value(&run[0]));
        let mut end = Form::from(0);
        for [first, last] in runs {
            if symbols.is_at_most(&first, &end) && symbols.is_at_most(&end, &last) {
                end = last.add_scaled(1, &1.into())?;
            }
        }
        symbols.is_at_most(len, &end).then_some(())
    }

    /// The first and last value of a form that takes all those between.
    fn run(&self, form: &Form) -> Option<[Form; 2]> {
        let (Affine { steps, rest }, symbols) =
            (self.affine(&self.expanded(form)?)?, &self.symbols);
        let mut steps = Vec::from_iter(steps);
        steps.sort_unstable_by_key(|(_, step)| symbols.value(step).map(i128::abs));
        let (mut first, mut reach) = (rest, Form::from(0));
        for (var, step) in steps {
            let (_, [low, high]) = self.exhaustive.iter().find(|known| known.0 == var)?;
            let rises = symbols.is_at_most(&0.into(), &step);
            let stride = if rises { step.clone() } else { Form::default().minus(&step)? };
            let gap = stride.minus(&1.into())?;
            (symbols.is_at_most(&gap, &reach) || symbols.is_at_most(high, low)).then_some(())?;
            first = first.add_scaled(1, &self.times(&step, if rises { low } else { high })?)?;
            reach = reach.add_scaled(1, &self.times(&stride, &high.minus(low)?)?)?;
        }
        let last = first.add_scaled(1, &reach)?;
        Some([first, last])
    }

    pub fn rows(&self, usage: &Usage) -> HashMap<Path, (Option<Hull>, Option<Hull>)> {
        let mut rows = HashMap::new();
        let nested = usage.regions.keys().filter(|region| region.steps.contains(&Step::Element));
        for region in nested.filter(|region| !usage.handed_out.iter().any(|p| p.contains(region))) {
            let (mut any, mut written) = (None, None);
            for access in &self.accesses {
                let (path, used) = (access.path(), access.touch.usage);
                let deep = matches!(used, Use::Read | Use::Lend) && path.contains(region);
                if !deep && !regions_along(&path).any(|along| along == *region) {
                    continue;
                }
                let (low, high) = self.hull(access, 0);
                let clamp = |bound: i128| bound.clamp(0, usize::MAX as i128) as usize;
                let widen = |hull: &mut Option<Hull>| {
                    let (least, greatest) = hull.unwrap_or((usize::MAX, 0));
                    *hull = Some((least.min(clamp(low)), greatest.max(clamp(high))));
                };
                widen(&mut any);
                if writes(used) || usage.regions[region].shared {
                    widen(&mut written);
                }
            }
            rows.insert(region.clone(), (any, written));
        }
        rows
    }
}
