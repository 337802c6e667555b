//! Choosing and opening a device.

use crate::driver::gpu::{cuda, hip};
use crate::driver::image::Images;
use crate::driver::{Opened, emulator};
use crate::error::fail;
use crate::session::{Session, Use};
use crate::{ErrorKind, Result, Target};
use std::fmt;
use std::sync::Arc;

const VARIABLE: &str = "ISOWAVE_DEVICE";

/// A GPU or an emulator of one. It prints as its name.
///
/// Clones share one device. Opening a name twice gives two devices, which cannot use each
/// other's buffers.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    name: String,
    properties: Properties,
    images: Box<dyn Images>,
    session: Session,
}

/// What never changes about a device.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Properties {
    /// What the device is, such as `NVIDIA H100 80GB HBM3` or `PTX emulator`.
    pub model: String,
    /// Its chip as compilers name it, such as `sm_90` or `gfx1101`.
    pub architecture: String,
    /// Which of a kernel's binaries it runs. That also gives the size of its waves.
    pub target: Target,
    /// Whether kernels run on the CPU.
    pub is_emulator: bool,
    /// All of its memory, used or not.
    pub memory_bytes: usize,
    /// Its multiprocessors, as the driver counts them. An emulator has one for each of the host's cores.
    pub multiprocessors: usize,
    /// The most threads that one of those runs at once.
    pub max_threads_per_multiprocessor: usize,
    /// The most shared memory that a block can have, static and dynamic together.
    pub max_shared_bytes: usize,
    /// NVIDIA's compute capability, such as 90.
    pub(crate) sm: Option<u32>,
}

impl Device {
    /// The device that `ISOWAVE_DEVICE` names, else the first of [`cards`](Self::cards), else an
    /// emulator.
    ///
    /// The emulator stands in only where there is no driver or no card. A card that is present
    /// and does not work is an error, and so is a bad name in the variable. A card that the
    /// program has no code for, such as a processor's own graphics, is an error only if there is
    /// no other.
    pub fn best() -> Result<Self> {
        let chosen = std::env::var_os(VARIABLE).unwrap_or_default();
        let chosen = chosen.to_string_lossy();
        if !chosen.trim().is_empty() {
            return Self::open(&chosen)
                .map_err(|error| error.context(format_args!("{VARIABLE} is set")));
        }
        let emulator = format!("emu:{}", Target::built_in()[0]);
        let mut failure = None;
        for card in Self::cards() {
            let Err(error) = card else { return card };
            if error.kind() != ErrorKind::NoBinary {
                failure = Some(error);
                break;
            }
            failure.get_or_insert(error);
        }
        match failure {
            None => Self::open(&emulator),
            Some(error) => Err(error.context(format_args!(
                "the card does not work ({VARIABLE}={emulator} runs without it)"
            ))),
        }
    }

    /// Opens each CUDA card in turn, and then each HIP card. It leaves out a vendor whose targets'
    /// Cargo features are all off.
    pub fn cards() -> impl Iterator<Item = Result<Self>> {
        let built_in = Target::built_in();
        let mut vendors = Vec::<(&str, fn() -> Result<usize>)>::new();
        if !matches!(built_in, [Target::Ptx]) {
            vendors.push(("hip", hip::count));
        }
        if matches!(built_in, [Target::Ptx, ..]) {
            vendors.push(("cuda", cuda::count));
        }
        // A vendor's library is loaded only when the cards before its own have been passed over.
        let (mut vendor, mut ordinals) = ("", 0..0);
        std::iter::from_fn(move || {
            loop {
                if let Some(ordinal) = ordinals.next() {
                    return Some(Self::open(&format!("{vendor}:{ordinal}")));
                }
                let (name, count) = vendors.pop()?;
                match count() {
                    Ok(count) => (vendor, ordinals) = (name, 0..count),
                    Err(error) if error.kind() == ErrorKind::NoDevice => {}
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }

    /// An emulator for each target whose Cargo feature is on, for a test to run on all of them.
    #[inline]
    pub fn emulators() -> impl Iterator<Item = Self> {
        let open = |target| Self::open(&format!("emu:{target}")).expect("an emulator opens");
        Target::built_in().iter().map(open)
    }

    /// Opens `cuda:N`, `hip:N`, or `emu:` and a [`Target`]. `emu:ptx` is a card of compute
    /// capability 9.0, and `emu:sm_75`, `emu:sm_80` and `emu:sm_89` are older ones.
    pub fn open(name: &str) -> Result<Self> {
        let name = name.trim();
        let opened = open_driver(name)
            .map_err(|error| error.context(format_args!("cannot open the device `{name}`")))?;
        Ok(Self::new(name.to_owned(), opened))
    }

    pub(crate) fn new(name: String, opened: Opened) -> Self {
        Self(Arc::new(Shared {
            name,
            session: Session::new(opened.driver, &opened.properties),
            properties: opened.properties,
            images: opened.images,
        }))
    }

    /// The name that [`open`](Self::open) takes, such as `cuda:0`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The device's model, sizes and limits.
    #[inline]
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// Short for [`Properties::model`].
    pub fn model(&self) -> &str {
        &self.0.properties.model
    }

    /// Short for [`Properties::target`].
    #[inline]
    pub fn target(&self) -> Target {
        self.0.properties.target
    }

    /// Short for [`Properties::is_emulator`].
    #[inline]
    pub fn is_emulator(&self) -> bool {
        self.0.properties.is_emulator
    }

    /// Short for [`Properties::max_shared_bytes`].
    #[inline]
    pub fn max_shared_bytes(&self) -> usize {
        self.0.properties.max_shared_bytes
    }

    /// Waits for the work so far on every stream, and reports the first that failed.
    pub fn sync(&self) -> Result<()> {
        let session = self.session();
        session.report(session.wait_for(Use::EVERYTHING))
    }

    #[inline]
    pub(crate) fn session(&self) -> &Session {
        &self.0.session
    }

    pub(crate) fn images(&self) -> &dyn Images {
        &*self.0.images
    }

    /// Refuses `what` unless its `owner` is this device.
    #[inline]
    pub(crate) fn check_owns(&self, owner: &Device, what: fmt::Arguments<'_>) -> Result<()> {
        if owner != self {
            let hint = match owner.name() == self.name() {
                true => " that was opened separately (clone a `Device` to share it)",
                false => "",
            };
            fail!(
                WrongDevice,
                "{what} belongs to another device, {owner}{hint}"
            );
        }
        Ok(())
    }
}

fn open_driver(name: &str) -> Result<Opened> {
    let (family, member) = name.split_once(':').unwrap_or((name, ""));
    match (family, member.parse()) {
        ("cuda", Ok(ordinal)) => return cuda::open(ordinal),
        ("hip", Ok(ordinal)) => return hip::open(ordinal),
        ("emu", _) if let Some(opened) = emulator::open(member, |_| {}) => return Ok(opened),
        _ => {}
    }
    let mut names = "cuda:0 and hip:0 (or another card's number)".to_owned();
    for target in Target::ALL {
        names += &format!(", emu:{target}");
    }
    for (sm, _) in &emulator::CARDS {
        names += &format!(", emu:sm_{sm}");
    }
    fail!(NoDevice, "the names are {names}")
}

impl PartialEq for Device {
    #[inline]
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
