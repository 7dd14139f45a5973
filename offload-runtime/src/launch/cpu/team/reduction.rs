//! The variables that a team loop reduces.

/// One variable that a team loop reduces, or several as nested pairs.
#[doc(hidden)]
pub trait Reduction {
    type State;
    /// It has a float, whose operator the compiler may not reorder by itself.
    const WANTS_LANES: bool = false;
    /// Its bits may depend on how the iterations are grouped.
    const HAS_GROUPING: bool = false;
    /// The iterations must run in serial order.
    const IS_ORDERED: bool = false;

    /// The variable's value, which `put` must replace.
    fn take(&mut self) -> Self::State;
    fn put(&mut self, state: Self::State);
    /// A value that any number of copies may start from.
    fn start(&self) -> Self::State;
    fn merge(state: &mut Self::State, other: Self::State);
}

impl Reduction for () {
    type State = ();

    fn take(&mut self) {}
    fn put(&mut self, (): ()) {}
    fn start(&self) {}
    fn merge((): &mut (), (): ()) {}
}

impl<A: Reduction, B: Reduction> Reduction for (A, B) {
    type State = (A::State, B::State);
    const WANTS_LANES: bool = A::WANTS_LANES || B::WANTS_LANES;
    const HAS_GROUPING: bool = A::HAS_GROUPING || B::HAS_GROUPING;
    const IS_ORDERED: bool = A::IS_ORDERED || B::IS_ORDERED;

    #[inline(always)]
    fn take(&mut self) -> Self::State {
        (self.0.take(), self.1.take())
    }

    #[inline(always)]
    fn put(&mut self, state: Self::State) {
        self.0.put(state.0);
        self.1.put(state.1);
    }

    #[inline(always)]
    fn start(&self) -> Self::State {
        (self.0.start(), self.1.start())
    }

    #[inline(always)]
    fn merge(state: &mut Self::State, other: Self::State) {
        A::merge(&mut state.0, other.0);
        B::merge(&mut state.1, other.1);
    }
}
