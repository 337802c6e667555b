//! Choosing and opening a device.

use crate::driver::{self, Driver, Properties};
use crate::error::fail;
use crate::sealed::Sealed;
use crate::session::Session;
use crate::{ErrorKind, Result, Target};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const VARIABLE: &str = "ISOWAVE_DEVICE";

/// A GPU or an emulator of one. It prints as its name.
///
/// Clones share one device. Opening a name twice gives two devices, which cannot use each
/// other's buffers.
#[derive(Clone)]
pub struct Device(Arc<Opened>);

struct Opened {
    name: String,
    properties: Properties,
    session: Mutex<Session>,
}

impl Device {
    /// The device that `ISOWAVE_DEVICE` names, else the first CUDA card, else an emulator.
    ///
    /// The emulator stands in only where there is no driver or no card. A card that is present
    /// and does not work is an error, and so is a bad name in the variable.
    pub fn best() -> Result<Self> {
        let chosen = std::env::var_os(VARIABLE).unwrap_or_default();
        let chosen = chosen.to_string_lossy();
        if !chosen.trim().is_empty() {
            return Self::open(&chosen)
                .map_err(|error| error.context(format_args!("{VARIABLE} is set")));
        }
        if cfg!(all(feature = "gfx1100", not(feature = "ptx"))) {
            return Self::open("emu:gfx1100");
        }
        match Self::open("cuda:0") {
            Err(error) if error.kind() == ErrorKind::NoDevice => Self::open("emu:ptx"),
            Err(error) => Err(error.context(format_args!(
                "the CUDA device does not work ({VARIABLE}=emu:ptx runs without it)"
            ))),
            found => found,
        }
    }

    /// An emulator for each target whose Cargo feature is on, for a test to run on all of them.
    pub fn emulators() -> impl Iterator<Item = Self> {
        let open = |target| Self::open(&format!("emu:{target}")).expect("an emulator opens");
        Target::ENABLED.iter().map(open)
    }

    /// Opens `cuda:N`, `emu:ptx` or `emu:gfx1100`.
    pub fn open(name: &str) -> Result<Self> {
        let name = name.trim();
        let (driver, properties) = open_driver(name)
            .map_err(|error| error.context(format_args!("cannot open the device `{name}`")))?;
        Ok(Self(Arc::new(Opened {
            name: name.to_owned(),
            session: Mutex::new(Session::new(driver, properties.target)),
            properties,
        })))
    }

    /// The name that [`open`](Self::open) takes, such as `cuda:0`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the device is, such as `NVIDIA H100 80GB HBM3` or `PTX emulator`.
    pub fn model(&self) -> &str {
        &self.0.properties.model
    }

    /// Which of a kernel's binaries the device runs.
    pub fn target(&self) -> Target {
        self.0.properties.target
    }

    /// Whether kernels run on the CPU.
    pub fn is_emulator(&self) -> bool {
        self.0.properties.emulated
    }

    /// The most shared memory that a block can have, static and dynamic together, in bytes.
    pub fn max_shared_bytes(&self) -> usize {
        self.0.properties.max_shared_bytes
    }

    /// Waits for every launch so far, and reports the first that failed.
    pub fn sync(&self) -> Result<()> {
        self.session().sync()
    }

    pub(crate) fn session(&self) -> MutexGuard<'_, Session> {
        // Buffers are freed during unwinding too, and no update of a session spans a panic.
        self.0
            .session
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn open_driver(name: &str) -> Result<(Box<dyn Driver>, Properties)> {
    let (family, member) = name.split_once(':').unwrap_or((name, ""));
    if family == "cuda"
        && let Ok(ordinal) = member.parse()
    {
        return driver::cuda::open(ordinal);
    }
    if family == "emu"
        && let Some(&target) = [
            Target::Ptx,
            Target::Gfx1100,
            Target::Gfx942,
            Target::Gfx1201,
        ]
        .iter()
        .find(|t| t.to_string() == member)
    {
        return Ok(driver::emulator::open(target));
    }
    let emulators: Vec<_> = Target::ALL.iter().map(|t| format!("emu:{t}")).collect();
    fail!(
        NoDevice,
        "the names are cuda:0 (or another card's number), {}",
        emulators.join(", ")
    )
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.model())
    }
}

/// Where a launch is queued. Launches on one queue run in order. The trait is sealed.
#[diagnostic::on_unimplemented(message = "a kernel is launched on a `&Device`, not on `&{Self}`")]
pub trait Queue: Sealed {
    #[doc(hidden)]
    fn queue_device(&self) -> &Device;
}

impl Sealed for Device {}
impl Queue for Device {
    fn queue_device(&self) -> &Device {
        self
    }
}

impl<Q: Queue + ?Sized> Queue for &Q {
    fn queue_device(&self) -> &Device {
        (**self).queue_device()
    }
}

impl<Q: Queue + ?Sized> Queue for Arc<Q> {
    fn queue_device(&self) -> &Device {
        (**self).queue_device()
    }
}
