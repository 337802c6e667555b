use isowave::prelude::*;

#[device]
mod helpers {
    pub fn helper() {}
}

#[kernel]
fn glob() {
    use helpers::*;
    helper();
}

#[kernel]
fn module() {
    mod inner {}
}

#[kernel]
fn defines_a_macro() {
    macro_rules! nothing {
        () => {};
    }
    nothing!();
}

#[kernel]
#[allow(non_upper_case_globals)]
fn lower_case_constant(x: u32) {
    const zero: u32 = 0;
    if let zero = x {}
}

mod own {
    pub use std::println as assert;
}

#[kernel]
fn namesake_of_a_standard_macro() {
    own::assert!("");
}

#[kernel]
fn configured_closure() {
    let _ = |#[cfg(any())] x: u32| ();
}

fn main() {}
