//! What each task keeps for itself: reductions and `private` scratch.

/// One such variable, or several as nested pairs.
///
/// # Safety
/// A state may be made on one thread, and merged or dropped on another, whether or not it is `Send`.
pub unsafe trait Partials: Sync {
    type State;
    /// It has a float, whose operator the compiler may not reorder by itself.
    const WANTS_LANES: bool = false;
    /// It is a few numbers.
    const IS_SMALL: bool = false;
    /// A state must meet its iterations in serial order.
    const IS_ORDERED: bool = false;

    /// What starting and merging one more state costs, in bytes merged.
    fn weight(&self) -> usize {
        size_of::<Self::State>()
    }

    fn start(&self) -> Self::State;
    /// `later` comes from a later task.
    fn merge(&self, state: &mut Self::State, later: Self::State);

    /// Folds the total into the user's variables.
    ///
    /// # Safety
    /// No other thread is using these partials.
    unsafe fn finish(&self, state: Self::State);
}

// SAFETY: the state is `Send`.
unsafe impl Partials for () {
    type State = ();
    const IS_SMALL: bool = true;

    fn start(&self) {}
    fn merge(&self, (): &mut (), (): ()) {}
    unsafe fn finish(&self, (): ()) {}
}

// SAFETY: the state is two that may each change threads.
unsafe impl<A: Partials, B: Partials> Partials for (A, B) {
    type State = (A::State, B::State);
    const WANTS_LANES: bool = A::WANTS_LANES || B::WANTS_LANES;
    const IS_SMALL: bool = A::IS_SMALL && B::IS_SMALL;
    const IS_ORDERED: bool = A::IS_ORDERED || B::IS_ORDERED;

    fn weight(&self) -> usize {
        self.0.weight().saturating_add(self.1.weight())
    }

    #[inline]
    fn start(&self) -> Self::State {
        (self.0.start(), self.1.start())
    }

    #[inline]
    fn merge(&self, state: &mut Self::State, later: Self::State) {
        self.0.merge(&mut state.0, later.0);
        self.1.merge(&mut state.1, later.1);
    }

    unsafe fn finish(&self, state: Self::State) {
        // SAFETY: no other thread is using the pair, so none is using a half of it.
        unsafe {
            self.0.finish(state.0);
            self.1.finish(state.1);
        }
    }
}

/// Whether consecutive iterations take several states in turn, so that a float sum vectorises.
pub const fn has_lanes<P: Partials>() -> bool {
    P::WANTS_LANES && P::IS_SMALL
}
