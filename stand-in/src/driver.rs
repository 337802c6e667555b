//! The driver's state outside any context: initialisation, cards, and the tests' controls.

use crate::Live;
use crate::code::*;
use crate::context::{Context, DEFAULT_SHARED};
use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

const CUDA_CARDS: usize = 2;
/// One of each family, and none the chip that its code is compiled for, but the MI300.
const CHIPS: [Cow<str>; 3] = [
    Cow::Borrowed("gfx1101"),
    Cow::Borrowed("gfx942:sramecc+:xnack-"),
    Cow::Borrowed("gfx1200"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Vendor {
    Cuda,
    Hip,
}

impl Vendor {
    pub fn of(function: &str) -> Self {
        match function.starts_with("hip") {
            true => Self::Hip,
            false => Self::Cuda,
        }
    }

    pub fn cards(self) -> usize {
        match self {
            Self::Cuda => CUDA_CARDS,
            Self::Hip => CHIPS.len(),
        }
    }

    pub fn card(self, device: i32) -> Result<usize> {
        let index = usize::try_from(device).ok();
        index
            .filter(|&index| index < self.cards())
            .ok_or(INVALID_DEVICE)
    }

    pub fn max_shared(self) -> u32 {
        match self {
            Self::Cuda => 227 * 1024,
            Self::Hip => 64 * 1024,
        }
    }
}

/// An opaque pointer, to the caller. Zero is null, and no value is used twice.
pub type Handle = usize;

pub fn new_handle() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(0x10, Ordering::Relaxed)
}

thread_local! {
    static CURRENT: Cell<Handle> = const { Cell::new(0) };
    static HIP_DEVICE: Cell<usize> = const { Cell::new(0) };
}

pub fn current_handle() -> Handle {
    CURRENT.get()
}

pub struct Driver {
    pub initialised: bool,
    pub capability: (i32, i32),
    pub calls: BTreeMap<&'static str, u64>,
    pub faults: BTreeMap<String, Code>,
    pub chips: [Cow<'static, str>; CHIPS.len()],
    primaries: [Option<Primary>; CUDA_CARDS],
    /// HIP makes them when they are first used, and never ends them.
    hip_contexts: [Option<Context>; CHIPS.len()],
}

struct Primary {
    handle: Handle,
    retains: usize,
    context: Context,
}

pub fn lock() -> MutexGuard<'static, Driver> {
    static DRIVER: Mutex<Driver> = Mutex::new(Driver {
        initialised: false,
        capability: (9, 0),
        calls: BTreeMap::new(),
        faults: BTreeMap::new(),
        chips: CHIPS,
        primaries: [const { None }; CUDA_CARDS],
        hip_contexts: [const { None }; CHIPS.len()],
    });
    DRIVER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Driver {
    /// Admits one call of `function`, unless it comes too early or is to fail.
    pub fn enter(&mut self, function: &'static str) -> Result {
        *self.calls.entry(function).or_default() += 1;
        match self.faults.remove(function) {
            Some(code) => Err(code),
            None if Vendor::of(function) == Vendor::Hip => Ok(()),
            None if self.initialised || matches!(function, "cuInit" | "cuGetErrorString") => Ok(()),
            None => Err(NOT_INITIALIZED),
        }
    }

    /// A `CUdevice_attribute`.
    pub fn attribute(&self, attribute: u32) -> Result<i32> {
        Ok(match attribute {
            1 => 1024,
            8 => DEFAULT_SHARED as i32,
            10 => 32,
            16 => 132,
            39 => 2048,
            75 => self.capability.0,
            76 => self.capability.1,
            97 => Vendor::Cuda.max_shared() as i32,
            // There are no memory pools.
            115 => 0,
            _ => return Err(NOT_SUPPORTED),
        })
    }

    /// Like the real one, this does not make the context current.
    pub fn retain(&mut self, device: i32) -> Result<Handle> {
        let primary = self.primaries[Vendor::Cuda.card(device)?].get_or_insert_with(|| Primary {
            handle: new_handle(),
            retains: 0,
            context: Context::new(Vendor::Cuda),
        });
        primary.retains += 1;
        Ok(primary.handle)
    }

    pub fn release(&mut self, device: i32) -> Result {
        let slot = &mut self.primaries[Vendor::Cuda.card(device)?];
        slot.as_mut().ok_or(INVALID_CONTEXT)?.retains -= 1;
        slot.take_if(|primary| primary.retains == 0);
        Ok(())
    }

    pub fn set_current(&mut self, handle: Handle) -> Result {
        if handle != 0 && self.find(handle).is_none() {
            return Err(INVALID_CONTEXT);
        }
        CURRENT.set(handle);
        Ok(())
    }

    pub fn set_hip_device(&mut self, device: i32) -> Result {
        HIP_DEVICE.set(Vendor::Hip.card(device)?);
        Ok(())
    }

    pub fn current_chip(&self) -> &str {
        &self.chips[HIP_DEVICE.get()]
    }

    /// The calling thread's context, if no kernel has faulted in it.
    pub fn current(&mut self, vendor: Vendor) -> Result<&mut Context> {
        let context = match CURRENT.get() {
            _ if vendor == Vendor::Hip => {
                self.hip_contexts[HIP_DEVICE.get()].get_or_insert_with(|| Context::new(vendor))
            }
            0 => return Err(INVALID_CONTEXT),
            handle => self.find(handle).ok_or(CONTEXT_IS_DESTROYED)?,
        };
        context.health?;
        Ok(context)
    }

    /// The card's primary context, if it is retained.
    pub fn primary(&self, device: i32) -> Option<Handle> {
        Some(
            self.primaries[Vendor::Cuda.card(device).ok()?]
                .as_ref()?
                .handle,
        )
    }

    pub fn find(&mut self, handle: Handle) -> Option<&mut Context> {
        let mut primaries = self.primaries.iter_mut().flatten();
        Some(&mut primaries.find(|p| p.handle == handle)?.context)
    }

    pub fn live(&self) -> Live {
        let mut live = Live::default();
        for primary in self.primaries.iter().flatten() {
            live.context_retains += primary.retains;
            primary.context.count(&mut live);
        }
        for context in self.hip_contexts.iter().flatten() {
            context.count(&mut live);
        }
        live
    }
}
