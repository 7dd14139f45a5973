//! The pointers to trait objects.

use std::sync::Arc;

use crate::__rt::Object;

offload_macros::device_library! {
    impl<T: Object + ?Sized> BoxedObjects for Box<T> as Object {
        fn as_ref(&self) -> &T { self }
        fn as_mut(&mut self) -> &mut T { self }
    }

    impl<T: Object + ?Sized> SharedObjects for Arc<T> as Object {
        fn as_ref(&self) -> &T;
    }
}
