//! Follows the integers that are loaded from arrays which the loop does not change, so that the proof
//! can compare `start[i]` with `start[j]` by comparing `i` with `j`.

use std::collections::BTreeSet;

use super::{Interpreter, Key, Value};
use crate::analysis::linear::{FAR, Form, Interval, Var};
use crate::ir::*;

/// Later loads are plain unknowns, so that a huge body costs little.
const MAX_LOOKUPS: usize = 256;
/// No memory has more cells, and an index can be many times this before it wraps.
const MODEST: i128 = 1 << 40;

/// One integer in each element of an array, as the loop sees it.
#[derive(Clone, PartialEq, Debug)]
pub struct Column {
    /// A capture or a table, the way from there to the array, and the way from an element to the integer.
    pub root: Root,
    pub array: Vec<Key>,
    pub within: Vec<Key>,
    /// The integer's own type, and then that of each cast that can change it.
    pub types: Vec<Scalar>,
}

/// What a run takes for granted.
#[derive(Clone, Copy)]
pub struct Hypothesis<'a> {
    /// The columns that never fall.
    pub rising: &'a [Column],
    /// Their values are far from wrapping.
    pub are_modest: bool,
}

/// A variable that stands for a column's value at an index.
#[derive(Clone)]
pub struct Lookup {
    pub column: Column,
    pub index: Form,
    pub value: Var,
    /// The indices that it may have been loaded at.
    pub hull: Interval,
    pub is_rising: bool,
    pub at: Location,
}

impl Column {
    /// The type that the integer's low bytes must be read as, to be in the order of the values.
    pub fn order(&self) -> Scalar {
        let narrowest = self.types.iter().copied().min_by_key(|ty| ty.size()).expect("its own");
        let is_signed = self.cast(1 << (narrowest.bits() - 1)) < 0;
        let alike = |ty: &Scalar| (ty.size(), ty.is_signed()) == (narrowest.size(), is_signed);
        use Scalar::*;
        [U8, U16, U32, U64, I8, I16, I32, I64].into_iter().find(alike).expect("an integer")
    }

    /// What the loop makes of an integer in the array.
    pub fn cast(&self, stored: i128) -> i128 {
        self.types.iter().fold(stored, |value, ty| ty.decode(ty.encode(value)))
    }

    pub fn ty(&self) -> Scalar {
        *self.types.last().expect("its own")
    }
}

pub fn among<'a>(all: &'a [Lookup], vars: &'a BTreeSet<Var>) -> impl Iterator<Item = &'a Lookup> {
    all.iter().filter(|lookup| vars.contains(&lookup.value))
}

impl Interpreter<'_> {
    /// The value of a load with one index that varies, or of a cast of such a value.
    pub(super) fn look_up(&mut self, to: Ty, rvalue: &Rvalue) -> Option<Value> {
        let hypothesis = self.hypothesis.filter(|_| self.trace.lookups.len() < MAX_LOOKUPS)?;
        let ty = to.scalar().filter(|ty| ty.is_int())?;
        let (column, index, hull) = match rvalue {
            Rvalue::Load(from) => {
                let (column, index) = self.column_at(from, ty)?;
                let hull = self.interval(&index);
                (column, index, hull)
            }
            &Rvalue::Cast(operand) => {
                let Value::Int(form) = self.value(operand) else { return None };
                let source =
                    self.trace.lookups.iter().find(|seen| Form::var(seen.value) == form)?;
                let (Lookup { mut column, index, hull, .. }, (least, most)) =
                    (source.clone(), ty.limits());
                let (low, high) = column.ty().limits();
                (low < least || most < high).then(|| column.types.push(ty))?;
                (column, index, hull)
            }
            _ => return None,
        };
        let is_same = |seen: &Lookup| seen.column == column && seen.index == index;
        let number = self.trace.lookups.iter().position(is_same).unwrap_or_else(|| {
            let (is_rising, (least, most)) = (hypothesis.rising.contains(&column), ty.limits());
            let reach = if is_rising && hypothesis.are_modest { MODEST } else { FAR };
            let value = self.fresh((least.max(-reach), most.min(reach)), true).terms[0].0;
            let at = self.at;
            self.trace.lookups.push(Lookup { column, index, value, hull, is_rising, at });
            self.trace.lookups.len() - 1
        });
        let lookup = &mut self.trace.lookups[number];
        lookup.hull = (lookup.hull.0.min(hull.0), lookup.hull.1.max(hull.1));
        let lookup = lookup.clone();
        self.order_among_neighbours(&lookup);
        Some(Value::Int(Form::var(lookup.value)))
    }

    fn column_at(&mut self, place: &Place, ty: Scalar) -> Option<(Column, Form)> {
        let is_constant = match Path::of(place) {
            Some(path) => !self.usage.may_change(&path) && !self.kernel.is_swapped(&path),
            None => matches!(place.root, Root::Table(_)),
        };
        is_constant.then_some(())?;
        let varying = place.path.iter().position(|proj| self.key(proj).is_none())?;
        let (array, [Proj::Index(index), within @ ..]) = place.path.split_at(varying) else {
            return None;
        };
        let is_in_variant = |len| {
            let holder = self.kernel.ty_along(place.root, &place.path[..len]);
            holder.record().is_some_and(Record::is_enum)
        };
        if within.contains(&Proj::Deref) || (varying..place.path.len()).any(is_in_variant) {
            return None;
        }
        let (array, within) = (self.keys(array)?, self.keys(within)?);
        if let Root::Capture(capture) = place.root {
            super::swaps::aliases(self.kernel, capture, &array).is_empty().then_some(())?;
        }
        Some((Column { root: place.root, array, within, types: vec![ty] }, self.int(*index)))
    }

    /// With this, `start[i + 1] - start[i]` is known not to wrap.
    fn order_among_neighbours(&mut self, own: &Lookup) {
        let facts = self.trace.lookups.iter().filter_map(|other| {
            let is_alike = own.is_rising && other.column == own.column;
            let gap = own.index.minus(&other.index)?.as_constant().filter(|_| is_alike)?;
            let rise = Form::var(own.value).minus(&Form::var(other.value))?;
            (gap > 0).then(|| rise.clone()).or(Form::default().minus(&rise).filter(|_| gap < 0))
        });
        for rise in Vec::from_iter(facts) {
            if self.interval(&rise).0 < 0 {
                self.assume_within(Some(rise), (0, FAR));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Scalar::*;
    use super::*;

    #[test]
    fn any_casts_leave_the_order_of_the_low_bytes() {
        let (all, mut random) =
            ([U8, U16, U32, U64, I8, I16, I32, I64], fastrand::Rng::with_seed(1));
        for _ in 0..20_000 {
            let types = Vec::from_iter((0..random.usize(1..5)).map(|_| all[random.usize(..8)]));
            let stored = [(); 2].map(|()| types[0].decode(types[0].encode(random.u64(..).into())));
            let column = Column { root: Root::Table(0), array: vec![], within: vec![], types };
            let (order, [a, b]) = (column.order(), stored.map(|number| column.cast(number)));
            let [low_a, low_b] = stored.map(|number| order.decode(order.encode(number)));
            assert_eq!((a.cmp(&b), a), (low_a.cmp(&low_b), column.cast(low_a)), "{column:?}");
        }
    }
}
