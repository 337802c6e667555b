//! A device's loaded kernels, and the failures that they have reported.
//!
//! No failure is lost. One that is found while the device is idling for another reason, or on
//! another thread's behalf, is kept until someone who can act on it asks.

use isowave_lean::*;

use super::Use;
use super::forms::{Forms, Large};
use super::order::Order;
use super::status::Status;
use crate::driver::{Driver, Owned, Raw};
use crate::{Error, Kernel, Properties, Result};
use std::ptr;
use std::sync::Arc;
use std::thread::{self, ThreadId};

#[inline]
fn this_thread() -> ThreadId {
    thread_local!(static THREAD: ThreadId = thread::current().id());
    THREAD.with(|id| *id)
}

pub(crate) struct Loaded {
    kernel: &'static Kernel,
    pub forms: Forms,
    pub static_shared: u32,
    /// Only for a kernel that can panic or prints.
    status: Option<Status>,
    /// Who has launched it since its status record was last found settled.
    launchers: Vec<ThreadId>,
    /// The ticket of its last launch.
    ticket: u64,
}

impl Loaded {
    #[inline]
    pub fn status_address(&self) -> u64 {
        self.status.as_ref().map_or(0, |status| status.address)
    }
}

pub(crate) struct Kernels {
    driver: Arc<dyn Driver>,
    pub loaded: Vec<Loaded>,
    /// For tests of the ordinary binaries.
    pub ignores_proofs: bool,
    pub large: Large,
    /// Positions in `loaded`, sorted by the address of the kernel.
    by_address: Vec<(usize, usize)>,
    /// The kernels whose status records may change, in the order of their first launch.
    unread: Vec<usize>,
    /// Carries only copies of status records, which thus wait for no launch.
    side_stream: Option<Owned>,
    /// A failure that nobody has been told of.
    unreported: Option<Error>,
    /// Panics, for the threads whose launches may have caused them.
    owed: Vec<(ThreadId, Error)>,
}

impl Kernels {
    pub fn new(driver: Arc<dyn Driver>, device: &Properties) -> Self {
        Self {
            driver,
            loaded: Vec::new(),
            ignores_proofs: false,
            large: Large::on(device),
            by_address: Vec::new(),
            unread: Vec::new(),
            side_stream: None,
            unreported: None,
            owed: Vec::new(),
        }
    }

    /// The kernel's position in `loaded`. The first call for a kernel chooses its binaries.
    #[inline]
    pub fn load(&mut self, kernel: &'static Kernel, device: &Properties) -> Result<usize> {
        let address = ptr::from_ref(kernel).addr();
        match (self.by_address).binary_search_by_key(&address, |entry| entry.0) {
            Ok(found) => Ok(self.by_address[found].1),
            Err(place) => {
                let index = self.load_new(kernel, device)?;
                self.by_address.insert(place, (address, index));
                Ok(index)
            }
        }
    }

    #[cold]
    fn load_new(&mut self, kernel: &'static Kernel, device: &Properties) -> Result<usize> {
        let chosen = kernel.best_for(device)?;
        let status = match kernel.0.panics.is_empty() && kernel.0.prints.is_empty() {
            true => None,
            false => {
                let stream = self.side_stream()?;
                Some(Status::allocate(&self.driver, stream, kernel)?)
            }
        };
        self.loaded.push(Loaded {
            kernel,
            forms: Forms::new(kernel, &chosen, device),
            static_shared: chosen.static_shared,
            status,
            launchers: Vec::with_capacity(4),
            ticket: 0,
        });
        self.unread.reserve(self.loaded.len());
        Ok(self.loaded.len() - 1)
    }

    fn side_stream(&mut self) -> Result<Raw> {
        Ok(match &self.side_stream {
            Some(stream) => stream.raw,
            None => self.side_stream.insert(Owned::stream(&self.driver)?).raw,
        })
    }

    /// The calling thread has queued the kernel.
    #[inline]
    pub fn launched(&mut self, index: usize, ticket: u64) {
        let loaded = &mut self.loaded[index];
        if loaded.status.is_none() {
            return;
        }
        if loaded.launchers.is_empty() {
            self.unread.push(index);
        }
        let thread = this_thread();
        if !loaded.launchers.contains(&thread) {
            loaded.launchers.push(thread);
        }
        loaded.ticket = ticket;
    }

    pub fn keep(&mut self, error: Error) {
        self.unreported.get_or_insert(error);
    }

    /// The first failure that this thread has not been told of.
    pub fn take_failure(&mut self) -> Result<()> {
        let thread = this_thread();
        let owed = self.owed.iter().position(|entry| entry.0 == thread);
        let owed = owed.map(|position| self.owed.swap_remove(position).1);
        owed.or(self.unreported.take()).map_or(Ok(()), Err)
    }

    /// Looks at the records of running kernels too, since what the caller has waited for may have
    /// come after one that panicked. Only a record with news makes it wait for every stream.
    pub fn read_status_records(&mut self, order: &mut Order) -> Result<()> {
        let mut position = 0;
        while let Some(&index) = self.unread.get(position) {
            let loaded = &mut self.loaded[index];
            let status = loaded.status.as_ref().expect("it is unread");
            if status.has_news()? {
                for (stream, clock) in order.in_the_way(Use::EVERYTHING) {
                    self.driver.wait(stream.raw)?;
                    order.reached(&clock);
                }
                if let Some(panic) = status.collect(loaded.kernel)? {
                    let error = Error::from_panic(panic);
                    for &thread in &loaded.launchers {
                        if self.owed.iter().all(|entry| entry.0 != thread) {
                            self.owed.push((thread, error.clone()));
                        }
                    }
                    self.unreported.get_or_insert(error);
                }
            } else if !order.has_finished(loaded.ticket) {
                position += 1;
                continue;
            }
            loaded.launchers.clear();
            self.unread.remove(position);
        }
        Ok(())
    }
}
