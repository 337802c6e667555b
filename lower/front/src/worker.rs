//! Runs the compiler on a thread with a stack large enough for the limits that it states.

use std::panic::resume_unwind;
use std::thread;

use crate::compiler::{Result, refuse};

/// Address space, of which a kernel touches only what its nesting needs.
const STACK_BYTES: usize = 256 << 20;

pub fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let (mut work, mut result) = (Some(work), None);
    on_deep_stack(&mut || result = work.take().map(|work| work())).or_else(refuse)?;
    result.expect("the worker has run")
}

/// Runs `work`, or says why it cannot.
pub fn on_deep_stack(work: &mut (dyn FnMut() + Send)) -> std::result::Result<(), String> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, work);
        let worker =
            worker.map_err(|error| format!("cannot start the compiler's thread: {error}"))?;
        worker.join().map_err(|panic| resume_unwind(panic))
    })
}
