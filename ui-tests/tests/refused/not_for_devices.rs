use isowave::prelude::*;

#[kernel]
fn heap(out: &mut usize) {
    let values: Vec<u32> = Vec::new();
    *out = values.len();
}

#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[kernel]
fn recursion(out: &mut u32) {
    *out = factorial(*out);
}

#[kernel]
fn dynamic(out: &mut u32) {
    let f: &dyn Fn() -> u32 = &|| 1;
    *out = f();
}

#[kernel]
fn pointer(out: &mut u32) {
    let f: fn(u32) -> u32 = |x| x;
    *out = f(1);
}

#[device]
struct Point(u32);

impl Point {
    fn unseen(&self) -> u32 {
        self.0
    }
}

#[kernel]
fn impl_elsewhere(out: &mut u32) {
    *out = Point(1).unseen();
}

#[kernel]
fn another_crate(out: &mut usize) {
    *out = isowave_upstream::allocates(3);
}

fn main() {}
