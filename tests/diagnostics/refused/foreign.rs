#![forbid(unsafe_code)]

mod other {
    pub struct Open {
        pub a: u32,
        pub b: u32,
    }

    pub struct Closed {
        pub a: u32,
        b: u32,
    }

    pub struct Wide(pub u64);

    impl Open {
        pub fn bump(&mut self) -> u32 {
            self.a += 1;
            self.a
        }
    }
}

offload::foreign! {
    struct other::Open { a: u32 }
    struct other::Closed { a: u32, b: u32 }
    struct other::Wide(u32);

    impl other::Open {
        fn bump(&self) -> u32 { self.a }
    }

    impl AddAssign for other::Open {
        fn add_assign(&mut self, _: Self) {}
    }

    unsafe fn std::process::id() -> u32 { 0 }
}

offload::foreign! {
    struct std::time::Duration as Parts { seconds: u64 }
}

fn main() {}
