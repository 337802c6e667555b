//! Compiled kernels: constant data that the compiler embeds in the program.

use isowave_lean::*;

use crate::error::fail;
use crate::format::ValueType;
use crate::{Properties, Result};
use std::fmt;

/// An instruction set that kernels are compiled for. It prints as the name of its Cargo feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// PTX text, for NVIDIA cards from Turing on.
    Ptx,
    /// A code object for AMD's RDNA3.
    Gfx1100,
    /// A code object for AMD's CDNA3, whose waves have 64 threads.
    Gfx942,
    /// A code object for AMD's RDNA4.
    Gfx1201,
}

impl Target {
    /// Every target, whether or not its feature is on.
    pub const ALL: &[Target] = &[Self::Ptx, Self::Gfx1100, Self::Gfx942, Self::Gfx1201];

    /// The targets whose features are on.
    const ENABLED: &[Target] = &[
        #[cfg(feature = "ptx")]
        Target::Ptx,
        #[cfg(feature = "gfx1100")]
        Target::Gfx1100,
        #[cfg(feature = "gfx942")]
        Target::Gfx942,
        #[cfg(feature = "gfx1201")]
        Target::Gfx1201,
    ];

    /// The targets that kernels have binaries for. With no target's feature on, kernels come from
    /// a build script, which may have chosen any.
    pub(crate) const fn built_in() -> &'static [Target] {
        match Self::ENABLED {
            [] => Self::ALL,
            enabled => enabled,
        }
    }

    /// The number of threads in a wave.
    pub const fn wave_size(self) -> usize {
        match self {
            Self::Ptx | Self::Gfx1100 | Self::Gfx1201 => 32,
            Self::Gfx942 => 64,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ptx => "ptx",
            Self::Gfx1100 => "gfx1100",
            Self::Gfx942 => "gfx942",
            Self::Gfx1201 => "gfx1201",
        })
    }
}

/// A compiled kernel, found at `NAME::KERNEL` and through [`kernels`].
pub struct Kernel(pub(crate) Descriptor);

impl Kernel {
    /// The result must live in a `static`: devices know a loaded kernel by its address.
    #[doc(hidden)]
    pub const fn new(descriptor: Descriptor) -> Self {
        Self(descriptor)
    }

    #[doc(hidden)]
    pub const fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    /// The name of the kernel, and of its entry point in each binary.
    pub const fn name(&self) -> &'static str {
        self.0.name
    }

    /// The module that defines the kernel, as `module_path!` gives it.
    pub const fn module_path(&self) -> &'static str {
        self.0.module_path
    }

    /// The PTX text or the code object, if the kernel was compiled for `target`.
    pub fn binary(&self, target: Target) -> Option<&'static [u8]> {
        let binaries = self.0.binaries.iter();
        binaries.find_map(|&(built, bytes)| (built == target).then_some(bytes))
    }

    /// The binary for the device's target, and of several, the newest that the device runs.
    pub(crate) fn best_for(&self, device: &Properties) -> Result<Level> {
        let target = device.target;
        let Some(binary) = self.binary(target) else {
            fail!(
                NoBinary,
                "it has no {target} binary: check its `targets(..)`, and that isowave's \
                 `{target}` feature is on"
            );
        };
        let (sm, exact) = stated_level(binary).unwrap_or_default();
        let lowest = Level {
            sm,
            exact,
            binary,
            static_shared: self.0.static_shared,
            proved: self.0.proved,
            coarse: self.0.coarse,
        };
        let Some(card) = device.sm else {
            return Ok(lowest);
        };
        let (mut best, mut needed) = (None::<&Level>, String::new());
        for level in [&lowest].each().followed_by(self.0.levels) {
            let (sm, or) = (level.sm, if needed.is_empty() { "" } else { ", or " });
            needed += &match level.exact {
                true => format!("{or}exactly sm_{sm}"),
                false => format!("{or}sm_{sm} or later"),
            };
            let fits = sm == card || sm < card && !level.exact;
            if fits && best.is_none_or(|best| (sm, level.exact) >= (best.sm, best.exact)) {
                best = Some(level);
            }
        }
        match best {
            Some(best) => Ok(*best),
            None => fail!(NoBinary, "it needs {needed}, and the device is sm_{card}"),
        }
    }

    /// The block size that the kernel states, if any.
    pub fn block(&self) -> Option<crate::Dim3> {
        self.0.block.map(crate::Dim3::from_axes)
    }
}

impl fmt::Debug for Kernel {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let targets = self.0.binaries.iter().map_vec(|binary| binary.0);
        f.debug_struct("Kernel")
            .field("name", &self.0.name)
            .field("targets", &targets)
            .finish_non_exhaustive()
    }
}

/// The number in the `.target sm_90a` of PTX, and whether a letter follows it.
fn stated_level(binary: &[u8]) -> Option<(u32, bool)> {
    let (_, rest) = str::from_utf8(binary).ok()?.split_once(".target sm_")?;
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse().ok()?, rest.starts_with('a')))
}

/// PTX for some NVIDIA cards.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Level {
    /// The compute capability that it needs, such as 80.
    pub sm: u32,
    /// Whether later cards cannot run it.
    pub exact: bool,
    pub binary: &'static [u8],
    pub static_shared: u32,
    pub proved: &'static [Proved],
    pub coarse: &'static [Coarse],
}

/// PTX for large launches, in which each block does the work of several along x. It needs the proved
/// binary's precondition, if there is one, and before the status pointer the launch's own number of blocks.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Coarse {
    pub binary: &'static [u8],
    pub blocks: u32,
}

/// A target's binary for the launches that meet a precondition.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Proved {
    pub target: Target,
    pub binary: &'static [u8],
    pub precondition: &'static [u8],
}

/// What the compiler knows of a kernel.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Descriptor {
    pub name: &'static str,
    pub module_path: &'static str,
    /// PTX is plain text, with no NUL at its end.
    pub binaries: &'static [(Target, &'static [u8])],
    /// Further PTX, for newer cards than that of `binaries` needs.
    pub levels: &'static [Level],
    /// Those that go with `binaries`.
    pub proved: &'static [Proved],
    /// At most one, which goes with the PTX of `binaries`.
    pub coarse: &'static [Coarse],
    pub params: &'static [Param],
    /// The positions in `params` of the `#[buffer]` parameters.
    pub buffers: &'static [usize],
    pub block: Option<[u32; 3]>,
    /// The blocks along x that form a cluster.
    pub cluster: u32,
    /// The bytes of static shared memory; the largest figure, if `binaries` differ.
    pub static_shared: u32,
    pub uses_waves: bool,
    /// Indexed by the status record. Empty if the kernel cannot panic.
    pub panics: &'static [Site],
    /// Indexed by the log's records. Empty if the kernel does not print.
    pub prints: &'static [Site],
}

impl Descriptor {
    /// A base for struct update syntax.
    pub const EMPTY: Self = Self {
        name: "",
        module_path: "",
        binaries: &[],
        levels: &[],
        proved: &[],
        coarse: &[],
        params: &[],
        buffers: &[],
        block: None,
        cluster: 1,
        static_shared: 0,
        uses_waves: false,
        panics: &[],
        prints: &[],
    };
}

/// A parameter as the source has it.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Param {
    pub name: &'static str,
    pub kind: ParamKind,
    /// Of the value, the referent, or the slice's element.
    pub size: usize,
    pub align: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ParamKind {
    Value,
    Reference,
    Slice,
    SharedSlice,
}

/// A place that panics or prints.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Site {
    pub file: &'static str,
    pub line: u32,
    /// In `format!`'s syntax, with implicit or numbered arguments and literal widths only.
    /// A `println!` ends with its newline.
    pub message: &'static str,
    /// The types of the arguments, in the order in which they are recorded.
    pub values: &'static [ValueType],
}

/// Submitted to `inventory` once for each kernel.
pub struct Registration(pub &'static Kernel);

inventory::collect!(Registration);

/// Every kernel linked into the program, ordered by module and name.
#[inline]
pub fn kernels() -> impl Iterator<Item = &'static Kernel> {
    let registered = inventory::iter::<Registration>.into_iter();
    let mut kernels: Vec<_> = registered.map(|entry| entry.0).collect();
    kernels.sort_by_key(|kernel| (kernel.module_path(), kernel.name()));
    kernels.into_iter()
}
