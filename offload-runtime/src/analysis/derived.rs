//! Symbols that a launch computes from others, such as `n * n` or `n / 2`.

use smallvec::SmallVec;

use super::linear::{Form, Var};
use super::solver::Sample;
use crate::ir::BinaryOp;

/// The symbols' values, in their order.
pub type Values = SmallVec<[i128; 16]>;

#[derive(Clone, PartialEq)]
pub enum Derived {
    /// Of sorted symbols, none of which is a product itself.
    Product(Vec<Var>),
    /// The exact result, before any wrap-around. A shift's count is in range.
    Operation(BinaryOp, [Form; 2]),
}

impl Derived {
    /// `None` if there is none, or it is too large to work with.
    pub fn value(&self, sample: Sample) -> Option<i128> {
        use BinaryOp::*;
        let value = match self {
            Derived::Product(factors) => factors.iter().try_fold(1i128, |all, factor| {
                all.checked_mul(sample.values[factor - sample.first])
            })?,
            Derived::Operation(op, [a, b]) => {
                let (a, b) = (sample.value(a)?, sample.value(b)?);
                let power = || (0..64).contains(&b).then(|| 1i128 << b);
                match op {
                    Div => a.checked_div(b)?,
                    Rem => a.checked_rem(b)?,
                    Shl => a.checked_mul(power()?)?,
                    Shr => a.div_euclid(power()?),
                    BitAnd => a & b,
                    BitOr => a | b,
                    BitXor => a ^ b,
                    Min => a.min(b),
                    Max => a.max(b),
                    _ => return None,
                }
            }
        };
        (value.unsigned_abs() < 1 << 90).then_some(value)
    }

    fn sources(&self) -> Vec<Var> {
        match self {
            Derived::Product(factors) => factors.clone(),
            Derived::Operation(_, forms) => forms.iter().flat_map(Form::vars).collect(),
        }
    }
}

/// How a launch gets the values of all the symbols that some forms need.
#[derive(Default)]
pub struct Derivation {
    first: Var,
    /// For those after the given ones. One that is not needed is left 0.
    steps: Vec<Option<Derived>>,
}

impl Derivation {
    /// `derived` come after the `given` symbols.
    pub fn new<'a>(
        given: std::ops::Range<Var>,
        derived: &[Derived],
        forms: impl Iterator<Item = &'a Form>,
    ) -> Derivation {
        let (mut steps, mut pending) = (Vec::new(), Vec::from_iter(forms.flat_map(Form::vars)));
        while let Some(var) = pending.pop() {
            let Some(number) = var.checked_sub(given.end) else { continue };
            steps.resize(steps.len().max(number + 1), None);
            if steps[number].replace(derived[number].clone()).is_none() {
                pending.extend(derived[number].sources());
            }
        }
        Derivation { first: given.start, steps }
    }

    /// Gives `work` all the values, unless one does not exist.
    #[inline]
    pub fn with<T>(&self, given: &[i128], work: impl FnOnce(Sample) -> Option<T>) -> Option<T> {
        let first = self.first;
        if self.steps.is_empty() {
            return work(Sample { first, values: given });
        }
        let mut values = Values::from_slice(given);
        for step in &self.steps {
            let sample = Sample { first, values: &values };
            let value = step.as_ref().map_or(Some(0), |step| step.value(sample))?;
            values.push(value);
        }
        work(Sample { first, values: &values })
    }
}
