//! A device's mutable state: its streams' unfinished work, and its loaded kernels.
//!
//! One lock guards it, and is held while work is queued, but not while a thread waits.

mod forms;
mod kernels;
mod order;
mod status;
mod uses;

use crate::driver::{Driver, Raw};
use crate::{Properties, Result};
pub(crate) use forms::{Form, Large};
use kernels::Kernels;
pub use order::Lane;
use order::Order;
pub(crate) use order::{Clock, Kept};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};
pub(crate) use uses::Use;

pub(crate) struct Session {
    pub driver: Arc<dyn Driver>,
    state: Mutex<State>,
    /// Shared by the host's own copies, which borrow their buffer. A graph borrows nothing, so it
    /// takes this alone.
    host_copies: RwLock<()>,
}

pub(crate) struct State {
    pub order: Order,
    pub kernels: Kernels,
    /// For each stream that is capturing, the kernels launched on it.
    pub captured: Vec<(Lane, Vec<usize>)>,
}

impl Session {
    pub fn new(driver: Arc<dyn Driver>, device: &Properties) -> Self {
        Self {
            state: Mutex::new(State {
                order: Order::new(driver.clone()),
                kernels: Kernels::new(driver.clone(), device),
                captured: Vec::new(),
            }),
            driver,
            host_copies: RwLock::default(),
        }
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        // Buffers are freed during unwinding too, and no update of the state spans a panic.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn without_host_copies(&self) -> RwLockWriteGuard<'_, ()> {
        (self.host_copies.write()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Queues `work`, which has these uses, after all that conflicts with it.
    pub fn submit(
        &self,
        lane: Lane,
        uses: &[Use],
        work: impl FnOnce(Raw) -> Result<()>,
    ) -> Result<()> {
        self.lock().order.submit(lane, &[uses], work)
    }

    /// Runs `copy`, which goes through the default stream and waits for it, after all that
    /// conflicts with it. A copy to the host first reports any failure.
    pub fn host_copy(
        &self,
        used: Use,
        to_host: bool,
        copy: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let _shared = (self.host_copies.read()).unwrap_or_else(PoisonError::into_inner);
        self.lock().order.clear_the_way(Lane::DEFAULT, &[&[used]])?;
        if to_host {
            self.sync(Lane::DEFAULT)?;
        }
        copy()
    }

    /// Waits for one stream, and reports any failure.
    pub fn sync(&self, lane: Lane) -> Result<()> {
        let end = self.lock().order.end_of(lane)?;
        self.report(self.wait(&[end]))
    }

    /// Waits for the streams whose work conflicts with `used`.
    pub fn wait_for(&self, used: Use) -> Result<()> {
        let ends = self.lock().order.in_the_way(used);
        self.wait(&ends)
    }

    pub fn wait(&self, ends: &[(Arc<Kept>, Clock)]) -> Result<()> {
        for (stream, clock) in ends {
            self.driver.wait(stream.raw)?;
            self.lock().order.reached(clock);
        }
        Ok(())
    }

    /// After a wait, gives the first failure that this thread has not been told of.
    pub fn report(&self, waited: Result<()>) -> Result<()> {
        let State { order, kernels, .. } = &mut *self.lock();
        if let Err(error) = waited.and_then(|()| kernels.read_status_records(order)) {
            kernels.keep(error);
        }
        kernels.take_failure()
    }

    /// Destroys something once no work can be using it. If that cannot be known, it leaks.
    pub fn release(&self, freed: Use, destroy: impl FnOnce() -> Result<()>) {
        self.lock().order.retire(freed);
        if let Err(error) = self.wait_for(freed).and_then(|()| destroy()) {
            self.lock().kernels.keep(error);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Status records and modules go next. There is nobody left to tell of a failure.
        let _ = self.wait_for(Use::EVERYTHING);
    }
}
