//! Runs the compiler on a thread with a stack large enough for the limits that it states.
//!
//! In a procedural macro only the macro's own thread can make tokens, so that one stays to parse
//! the pieces of the library that the worker asks for.

extern crate proc_macro;

use std::cell::OnceCell;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use crate::compiler::{Result, refuse};

/// Address space, of which a kernel touches only what its nesting needs.
const STACK_BYTES: usize = 256 << 20;

type Job = Box<dyn FnOnce() + Send>;

thread_local! {
    static CALLER: OnceCell<Sender<Option<Job>>> = const { OnceCell::new() };
}

/// Tells the caller to stop waiting for jobs, however the worker ends.
struct Done(Sender<Option<Job>>);

impl Drop for Done {
    fn drop(&mut self) {
        _ = self.0.send(None);
    }
}

pub fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let ((sender, jobs), in_macro) = (channel(), proc_macro::is_available());
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, move || {
            let done = Done(sender);
            if in_macro {
                CALLER.with(|caller| _ = caller.set(done.0.clone()));
            }
            work()
        });
        let worker = worker.or_else(|error| refuse(format!("cannot start a thread: {error}")))?;
        jobs.into_iter().map_while(|job| job).for_each(|job| job());
        worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `job` on a thread where tokens can be made.
pub fn with_tokens<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    let Some(caller) = CALLER.with(|caller| caller.get().cloned()) else {
        return job();
    };
    let (sender, answer) = channel();
    _ = caller.send(Some(Box::new(move || _ = sender.send(job()))));
    answer.recv().expect("the caller's thread runs every job")
}
