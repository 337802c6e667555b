//! Runs the compiler on a thread with a stack large enough for the limits that it states.
//!
//! In a procedural macro only the macro's own thread can make tokens, so that one stays to parse
//! the pieces of the library that the worker asks for.

extern crate proc_macro;

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;

use crate::compiler::{Result, refuse};

/// Address space, of which a kernel touches only what its nesting needs.
const STACK_BYTES: usize = 256 << 20;

/// Passes one value at a time between threads. A channel takes far longer to build.
struct Slot<T> {
    value: Mutex<Option<T>>,
    filled: Condvar,
}

impl<T> Slot<T> {
    fn new() -> Arc<Self> {
        let (value, filled) = (Mutex::new(None), Condvar::new());
        Arc::new(Self { value, filled })
    }

    fn put(&self, value: T) {
        *self.value.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
        self.filled.notify_one();
    }

    fn take(&self) -> T {
        let mut held = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            match held.take() {
                Some(value) => return value,
                None => held = (self.filled.wait(held)).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}

/// The worker waits for the answer to each job. `None` says that it has ended.
type Jobs = Slot<Option<Box<dyn FnOnce() + Send>>>;

thread_local! {
    static CALLER: OnceCell<Arc<Jobs>> = const { OnceCell::new() };
}

/// Tells the caller to stop waiting for jobs, however the worker ends.
struct Done<'a>(&'a Jobs);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.put(None);
    }
}

pub fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let (mut work, mut result) = (Some(work), None);
    serve(&mut || result = work.take().map(|work| work()))?;
    result.expect("the worker has run")
}

fn serve(work: &mut (dyn FnMut() + Send)) -> Result<()> {
    let (jobs, in_macro) = (Jobs::new(), proc_macro::is_available());
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, || {
            let _done = Done(&jobs);
            if in_macro {
                CALLER.with(|caller| _ = caller.set(jobs.clone()));
            }
            work();
        });
        let worker = worker.or_else(|error| refuse(format!("cannot start a thread: {error}")))?;
        while let Some(job) = jobs.take() {
            job();
        }
        worker.join().map_err(|panic| resume_unwind(panic))
    })
}

/// Runs `job` on a thread where tokens can be made.
pub fn with_tokens<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    let Some(caller) = CALLER.with(|caller| caller.get().cloned()) else {
        return job();
    };
    let answer = Slot::new();
    let sender = answer.clone();
    let job = move || sender.put(catch_unwind(AssertUnwindSafe(job)));
    caller.put(Some(Box::new(job)));
    answer.take().unwrap_or_else(|panic| resume_unwind(panic))
}
