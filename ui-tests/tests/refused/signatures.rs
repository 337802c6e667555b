use isowave::prelude::*;

#[kernel]
fn returns() -> u32 {
    1
}

#[kernel]
async fn waits() {}

#[kernel]
fn größe() {}

#[kernel]
fn nine<A, B, C, D, E, F, G, H, I>() {}

#[kernel]
struct NoFunction;

impl NoFunction {
    #[kernel]
    fn method(&self) {}
}

#[device]
type Counter = std::sync::atomic::AtomicU32;

#[kernel]
fn hidden_atomics(_: &[Counter]) {}

#[kernel]
fn text(_: &str) {}

#[kernel]
fn vector(_: Vec<f32>) {}

#[kernel]
fn anything(_: impl Copy) {}

fn main() {}
