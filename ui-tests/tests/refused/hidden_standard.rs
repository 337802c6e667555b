//! Inherent methods that kernels cannot see hide those of derives and of provided methods.

use isowave::prelude::*;

#[device]
mod counting {
    pub struct Down(pub u32);

    impl Iterator for Down {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }
    }

    pub struct Bounded<T: Copy>(pub T);

    impl<T: Copy> super::Area for Bounded<T> {}
}

#[device]
trait Area {
    fn area(&self) -> u32 {
        1
    }
}

mod elsewhere {
    impl super::counting::Down {
        fn count(self) -> usize {
            0
        }
    }

    impl super::counting::Bounded<u8> {
        fn area(&self) -> u32 {
            2
        }
    }
}

fn main() {
    #[device]
    #[derive(Default)]
    struct Local(u32);

    impl Local {
        fn default() -> Self {
            Self(7)
        }
    }
}
