use isowave::prelude::*;

fn sync_threads() {}

#[kernel]
fn function() {
    sync_threads();
}

mod modules {
    mod wave {
        pub fn lane() -> usize {
            0
        }
    }

    #[isowave::kernel]
    fn module(out: &mut usize) {
        *out = wave::lane();
    }
}

mod macros {
    macro_rules! assert {
        ($condition:expr) => {};
    }

    #[isowave::kernel]
    fn standard_macro() {
        assert!(false);
    }
}

fn main() {}
