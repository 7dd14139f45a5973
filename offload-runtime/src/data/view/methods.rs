//! The host methods that `Array` and `ViewMut` share, by way of their views.

macro_rules! host_methods {
    () => {
        /// The elements in row-major order, brought up to date on the host. Use it in host loops.
        #[inline(always)]
        #[track_caller]
        pub fn as_slice(&self) -> &[T] {
            self.view().as_slice()
        }

        /// As [`as_slice`](Self::as_slice); every device's copy becomes stale.
        #[inline]
        #[track_caller]
        pub fn as_mut_slice(&mut self) -> &mut [T] {
            self.view_mut().into_mut_slice()
        }

        /// As indexing, but `None` if the index is out of bounds on any axis.
        #[inline]
        #[track_caller]
        pub fn get<I: crate::data::Lookup<T, N>>(&self, index: I) -> Option<&I::Output> {
            self.view().get(index)
        }

        /// As [`get`](Self::get), to write the element.
        #[inline]
        #[track_caller]
        pub fn get_mut<I: crate::data::Lookup<T, N>>(
            &mut self,
            index: I,
        ) -> Option<&mut I::Output> {
            if index.is_within(self.shape()) {
                Some(self.view_mut().into_cell(index))
            } else {
                None
            }
        }

        /// A view of a part of the first axis. Nothing moves. See [`View::slice`].
        ///
        /// # Panics
        /// If the range is out of bounds.
        #[track_caller]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T, N> {
            self.view().slice(range)
        }

        /// As [`slice`](Self::slice), to write that part.
        #[track_caller]
        pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T, N> {
            self.view_mut().into_part(range)
        }

        /// Brings the host up to date now.
        #[track_caller]
        pub fn update_host(&self) {
            self.view().update_host();
        }

        /// Brings the current device up to date now.
        #[track_caller]
        pub fn update_device(&self) {
            self.view().update_device();
        }

        /// Copies out a range of the row-major elements, moving only those from a device.
        ///
        /// # Panics
        /// If the range is out of bounds.
        #[track_caller]
        pub fn read(&self, range: impl RangeBounds<usize>) -> Vec<T>
        where
            T: Clone,
        {
            self.view().read(range)
        }

        /// Copies out all the elements.
        #[track_caller]
        pub fn to_vec(&self) -> Vec<T>
        where
            T: Clone,
        {
            self.view().to_vec()
        }

        /// Overwrites the row-major elements from `start` on, moving only those to a device.
        ///
        /// # Panics
        /// If they do not fit.
        #[track_caller]
        pub fn write(&mut self, start: usize, values: &[T])
        where
            T: Copy,
        {
            self.view_mut().write_at(start, values);
        }

        /// Sets every element, where the data is.
        #[track_caller]
        pub fn fill(&mut self, value: T)
        where
            T: Copy,
        {
            self.view_mut().fill_with(value);
        }

        /// Copies an array or view of the same shape, where its data is.
        ///
        /// # Panics
        /// If the shapes differ.
        #[track_caller]
        pub fn copy_from<'s>(&mut self, source: impl Into<View<'s, T, N>>)
        where
            T: Copy + 's,
        {
            self.view_mut().assign(source.into());
        }
    };
}

pub(crate) use host_methods;
