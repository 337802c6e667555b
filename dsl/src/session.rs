//! A device's mutable state: its driver, its loaded kernels, and the launches not yet waited for.
//!
//! No failure is lost. One that is found while the device is idling for another reason, or on
//! another thread's behalf, is kept until someone who can act on it asks.
#![allow(unsafe_code)]

use crate::driver::{Driver, Function, Launch};
use crate::error::fail;
use crate::status::Status;
use crate::{Error, Kernel, Result, Target};
use std::ptr;
use std::thread::{self, ThreadId};

thread_local! {
    static THREAD: ThreadId = thread::current().id();
}

pub(crate) struct Session {
    pub driver: Box<dyn Driver>,
    target: Target,
    loaded: Vec<Loaded>,
    /// Positions in `loaded`, sorted by the address of the kernel.
    by_address: Vec<(usize, usize)>,
    /// The kernels whose status records are unread, in the order of their first launch.
    unread: Vec<usize>,
    /// Whether the device may still be working.
    busy: bool,
    /// A failure that nobody has been told of.
    unreported: Option<Error>,
    /// Panics, for the threads whose launches may have caused them.
    owed: Vec<(ThreadId, Error)>,
}

struct Loaded {
    kernel: &'static Kernel,
    function: Function,
    /// Only for a kernel that can panic or prints.
    status: Option<Status>,
    /// Who has launched it since its status record was read.
    launchers: Vec<ThreadId>,
}

impl Session {
    pub fn new(driver: Box<dyn Driver>, target: Target) -> Self {
        Self {
            driver,
            target,
            loaded: Vec::new(),
            by_address: Vec::new(),
            unread: Vec::new(),
            busy: false,
            unreported: None,
            owed: Vec::new(),
        }
    }

    /// The handle for [`launch`](Self::launch). The first call for a kernel loads it.
    #[inline]
    pub fn load(&mut self, kernel: &'static Kernel) -> Result<usize> {
        let address = ptr::from_ref(kernel).addr();
        match (self.by_address).binary_search_by_key(&address, |entry| entry.0) {
            Ok(found) => Ok(self.by_address[found].1),
            Err(place) => {
                let index = self.load_new(kernel)?;
                self.by_address.insert(place, (address, index));
                Ok(index)
            }
        }
    }

    #[cold]
    fn load_new(&mut self, kernel: &'static Kernel) -> Result<usize> {
        let target = self.target;
        let Some(binary) = kernel.binary(target) else {
            fail!(
                NoBinary,
                "it has no {target} binary: check its `targets(..)`, and that isowave's \
                 `{target}` feature is on"
            );
        };
        let function = self.driver.load(binary, kernel.name())?;
        let status = Status::allocate(&mut *self.driver, kernel)?;
        self.loaded.push(Loaded {
            kernel,
            function,
            status,
            launchers: Vec::with_capacity(4),
        });
        self.unread.reserve(self.loaded.len());
        Ok(self.loaded.len() - 1)
    }

    /// Queues a loaded kernel. The last piece is filled in here, with the status record.
    ///
    /// # Safety
    /// As for [`Driver::launch`].
    #[inline]
    pub unsafe fn launch(&mut self, index: usize, launch: Launch<'_>) -> Result<()> {
        let loaded = &self.loaded[index];
        let (kernel, function) = (loaded.kernel, loaded.function);
        let mut status_address = loaded.status.as_ref().map_or(0, |status| status.address);
        launch.pieces[launch.pieces.len() - 1] = (&raw mut status_address).cast();
        if loaded.status.is_some() {
            let thread = THREAD.with(|id| *id);
            let launchers = &mut self.loaded[index].launchers;
            if launchers.is_empty() {
                self.unread.push(index);
            }
            if !launchers.contains(&thread) {
                launchers.push(thread);
            }
        }
        // SAFETY: the caller's promise.
        let queued = unsafe { self.launch_function(function, launch) };
        // Waiting keeps printed lines in the order of their launches, and costs an emulator nothing.
        let finished = match self.driver.is_synchronous() || !kernel.0.prints.is_empty() {
            true => self.sync(),
            false => Ok(()),
        };
        queued.map_err(|error| error.context(format_args!("launching `{}`", kernel.name())))?;
        finished
    }

    /// # Safety
    /// As for [`Driver::launch`].
    #[inline]
    pub unsafe fn launch_function(&mut self, function: Function, launch: Launch<'_>) -> Result<()> {
        self.busy = true;
        // SAFETY: the caller's promise.
        unsafe { self.driver.launch(function, launch) }
    }

    pub fn zero(&mut self, address: u64, bytes: usize) -> Result<()> {
        self.busy = true;
        self.driver.zero(address, bytes)
    }

    /// Frees an allocation once nothing can be using it. If that cannot be known, it leaks.
    pub fn free(&mut self, address: u64) {
        self.release(|driver| driver.free(address));
    }

    /// The same for any other resource.
    pub fn release(&mut self, destroy: impl FnOnce(&mut dyn Driver) -> Result<()>) {
        if let Err(error) = self.wait().and_then(|()| destroy(&mut *self.driver)) {
            self.unreported.get_or_insert(error);
        }
    }

    /// Waits for the device, and gives the first failure that this thread has not been told of.
    pub fn sync(&mut self) -> Result<()> {
        if let Err(error) = self.wait().and_then(|()| self.read_status_records()) {
            self.unreported.get_or_insert(error);
        }
        let thread = THREAD.with(|id| *id);
        let owed = self.owed.iter().position(|entry| entry.0 == thread);
        let owed = owed.map(|position| self.owed.swap_remove(position).1);
        owed.or(self.unreported.take()).map_or(Ok(()), Err)
    }

    fn wait(&mut self) -> Result<()> {
        if self.busy {
            self.driver.wait()?;
            self.busy = false;
        }
        Ok(())
    }

    fn read_status_records(&mut self) -> Result<()> {
        while let Some(&index) = self.unread.first() {
            let loaded = &mut self.loaded[index];
            if let Some(status) = &loaded.status
                && let Some(panic) = status.collect(&mut *self.driver, loaded.kernel)?
            {
                let error = Error::from_panic(panic);
                for &thread in &loaded.launchers {
                    if self.owed.iter().all(|entry| entry.0 != thread) {
                        self.owed.push((thread, error.clone()));
                    }
                }
                self.unreported.get_or_insert(error);
            }
            loaded.launchers.clear();
            self.unread.remove(0);
        }
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let statuses = std::mem::take(&mut self.loaded);
        for status in statuses.into_iter().filter_map(|loaded| loaded.status) {
            self.free(status.address);
        }
        // The driver unloads its modules next. There is nobody left to tell of a failure.
        let _ = self.wait();
    }
}
