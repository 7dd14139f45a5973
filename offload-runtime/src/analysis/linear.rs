//! Linear forms over integer variables, and what is known about them on one path.

use std::ops::Range;
use std::rc::Rc;

pub type Var = usize;

/// The least and greatest value.
pub type Interval = (i128, i128);

/// Stands for "no bound", and leaves room to add and negate.
pub const FAR: i128 = i128::MAX / 4;

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Form {
    /// Sorted by variable, with no zero coefficient.
    pub terms: Vec<(Var, i128)>,
    pub constant: i128,
}

impl From<i128> for Form {
    fn from(constant: i128) -> Form {
        Form { terms: Vec::new(), constant }
    }
}

impl Form {
    pub fn var(var: Var) -> Form {
        Form { terms: vec![(var, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + scale * other`, unless a number gets too large to work with.
    pub fn add_scaled(&self, scale: i128, other: &Form) -> Option<Form> {
        let sum = |a: i128, b: i128| {
            a.checked_add(b.checked_mul(scale)?).filter(|sum| sum.unsigned_abs() < 1 << 100)
        };
        let mut terms = self.terms.clone();
        for &(var, coefficient) in &other.terms {
            match terms.binary_search_by_key(&var, |term| term.0) {
                Ok(index) => terms[index].1 = sum(terms[index].1, coefficient)?,
                Err(index) => terms.insert(index, (var, sum(0, coefficient)?)),
            }
        }
        terms.retain(|term| term.1 != 0);
        Some(Form { terms, constant: sum(self.constant, other.constant)? })
    }

    pub fn minus(&self, other: &Form) -> Option<Form> {
        self.add_scaled(-1, other)
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.terms.iter().map(|term| term.0)
    }

    /// The same form over another copy of all but the `shared` variables.
    pub fn shifted(&self, shared: &Range<Var>, by: usize) -> Form {
        let shift =
            |&(var, c): &(Var, i128)| (if shared.contains(&var) { var } else { var + by }, c);
        let mut terms = Vec::from_iter(self.terms.iter().map(shift));
        terms.sort_unstable();
        Form { terms, ..*self }
    }
}

/// The form lies in the interval.
#[derive(Clone, PartialEq, Debug)]
pub struct Fact {
    pub form: Form,
    pub interval: Interval,
}

/// One of several cases holds. Intervals ignore it; the proof tries each case if it has to.
pub struct Choice {
    pub cases: Vec<Facts>,
    /// The variables whose value depends on the case.
    pub results: Vec<Var>,
    /// It rules some iterations out.
    pub is_guard: bool,
}

/// The facts of one path, oldest first, so that paths share a prefix.
#[derive(Clone, Default)]
pub struct Facts {
    pub linear: Vec<Rc<Fact>>,
    pub choices: Vec<Rc<Choice>>,
}

fn common_prefix<T>(a: &[Rc<T>], b: &[Rc<T>]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| Rc::ptr_eq(a, b)).count()
}

impl Facts {
    pub fn keep_common(&mut self, other: &Facts) {
        self.linear.truncate(common_prefix(&self.linear, &other.linear));
        self.choices.truncate(common_prefix(&self.choices, &other.choices));
    }

    /// What has been learnt since a prefix of this path.
    pub fn since(&self, earlier: &Facts) -> Facts {
        Facts {
            linear: self.linear[earlier.linear.len()..].to_vec(),
            choices: self.choices[earlier.choices.len()..].to_vec(),
        }
    }

    pub fn add(&mut self, form: Form, interval: Interval) {
        self.linear.push(Rc::new(Fact { form, interval }));
    }

    /// Each arm of a long `match` that is passed over bounds the same form again. This joins the last
    /// two of such a run, so that the path does not grow with it.
    pub fn shorten_run(&mut self) {
        const LONG_RUN: usize = 8;
        let Some(run @ [.., before, last]) = self.linear.last_chunk::<LONG_RUN>() else { return };
        if run.iter().all(|fact| fact.form.terms == last.form.terms) {
            let shift = last.form.constant - before.form.constant;
            let moved = |bound: i128| if bound.abs() < FAR / 2 { bound + shift } else { bound };
            let (low, high) = (moved(before.interval.0), moved(before.interval.1));
            let (form, interval) =
                (last.form.clone(), (last.interval.0.max(low), last.interval.1.min(high)));
            self.linear.truncate(self.linear.len() - 2);
            self.add(form, interval);
        }
    }

    pub fn extend(&mut self, more: &Facts) {
        self.linear.extend_from_slice(&more.linear);
        self.choices.extend_from_slice(&more.choices);
    }

    /// Bounds a form by its variables' bounds, and by facts about the form itself.
    pub fn interval(&self, form: &Form, bounds: &[Interval]) -> Interval {
        let (mut low, mut high) = (Some(form.constant), Some(form.constant));
        for &(var, coefficient) in &form.terms {
            let (least, greatest) = self.narrow(&[(var, 1)], bounds[var]);
            let (a, b) = if coefficient > 0 { (least, greatest) } else { (greatest, least) };
            low = low.and_then(|low| low.checked_add(a.checked_mul(coefficient)?));
            high = high.and_then(|high| high.checked_add(b.checked_mul(coefficient)?));
        }
        let (low, high) =
            (low.unwrap_or(-FAR).clamp(-FAR, FAR), high.unwrap_or(FAR).clamp(-FAR, FAR));
        if form.terms.len() < 2 && form.terms.iter().all(|term| term.1.abs() == 1) {
            return (low, high);
        }
        let (low, high) = self.narrow(&form.terms, (low - form.constant, high - form.constant));
        (low + form.constant, high + form.constant)
    }

    fn narrow(&self, terms: &[(Var, i128)], (mut low, mut high): Interval) -> Interval {
        for fact in self.linear.iter().filter(|fact| fact.form.terms.len() == terms.len()) {
            let (a, b) =
                (fact.interval.0 - fact.form.constant, fact.interval.1 - fact.form.constant);
            if fact.form.terms == terms {
                (low, high) = (low.max(a), high.min(b));
            } else if fact.form.terms.iter().zip(terms).all(|(x, y)| *x == (y.0, -y.1)) {
                (low, high) = (low.max(-b), high.min(-a));
            }
        }
        (low, high)
    }
}
