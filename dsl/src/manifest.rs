//! Runs the files that `cargo isowave emit` writes. It needs the feature `manifest`.
//!
//! ```no_run
//! use isowave::manifest::{Argument, Manifest};
//! use isowave::{Device, Grid};
//!
//! let (device, kernels) = (Device::best()?, Manifest::read("kernels/isowave.json")?);
//! let x = device.upload(&[1.0f32; 1000])?;
//! let mut y = device.upload(&[2.0f32; 1000])?;
//! let arguments = [Argument::value(&2.0f32), Argument::buffer(&x), Argument::buffer_mut(&mut y)];
//! // SAFETY: the files are our own, and `saxpy` is not `unchecked`.
//! unsafe { kernels.launch("saxpy", &device, Grid::cover(1000), arguments) }?;
//! # Ok::<(), isowave::Error>(())
//! ```
#![allow(unsafe_code)]

mod read;

use crate::copy::ByValue;
use crate::error::fail;
use crate::kernel::ParamKind;
use crate::launch::{self, Arg};
use crate::{BufferArg, BufferArgMut, Grid, ImageArg, Kernel, Queue, Result, SamplerRef, Shared};
use std::any::type_name;
use std::fmt;
use std::path::Path;

/// The kernels that a manifest lists.
///
/// Their binaries stay in memory until the program ends, once for each different manifest.
#[derive(Clone)]
pub struct Manifest(&'static [Entry]);

struct Entry {
    path: &'static str,
    kernel: Kernel,
    params: Vec<Expected>,
}

struct Expected {
    /// Each type that will do, as [`spelling`] gives it.
    types: Vec<String>,
    /// The type as the kernel has it.
    declared: &'static str,
    writable: bool,
}

impl Manifest {
    /// Reads a manifest and its binaries. It is an error of the kind
    /// [`File`](crate::ErrorKind::File) if any is missing, damaged, or of another format or version.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read::entries(path).map(Self).map_err(|problem| {
            crate::Error::new(crate::ErrorKind::File, problem)
                .context(format_args!("cannot load {}", path.display()))
        })
    }

    /// The kernels, in the manifest's order.
    pub fn kernels(&self) -> impl Iterator<Item = &'static Kernel> + use<> {
        self.0.iter().map(|entry| &entry.kernel)
    }

    /// Launches the kernel with this name, which may start with any of its modules.
    ///
    /// It is an error of the kind [`Argument`](crate::ErrorKind::Argument) unless each argument has
    /// its parameter's type, by name, size and alignment.
    ///
    /// # Safety
    ///
    /// The files are code, so they must be ones that you trust. An `unchecked` kernel must stay
    /// within its buffers.
    pub unsafe fn launch<const N: usize>(
        &self,
        name: &str,
        queue: &(impl Queue + ?Sized),
        grid: Grid,
        arguments: [Argument<'_>; N],
    ) -> Result<()> {
        let entry = self.find(name)?;
        entry
            .check(&arguments)
            .map_err(|error| error.context(format_args!("cannot launch `{name}`")))?;
        // SAFETY: the caller vouches for the files, and the arguments match what those say.
        unsafe {
            launch::launch(
                &entry.kernel,
                queue,
                grid,
                arguments.map(|argument| argument.arg),
            )
        }
    }

    fn find(&self, name: &str) -> Result<&'static Entry> {
        let ends = |entry: &&Entry| {
            entry
                .path
                .strip_suffix(name)
                .is_some_and(|rest| rest.ends_with("::"))
        };
        let exact = self.0.iter().find(|entry| entry.path == name);
        let mut partial = self.0.iter().filter(ends);
        match (exact, partial.next(), partial.next()) {
            (Some(entry), ..) | (_, Some(entry), None) => Ok(entry),
            _ => fail!(
                NoBinary,
                "`{name}` does not name exactly one of the kernels {self:?}"
            ),
        }
    }
}

impl fmt::Debug for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.0.iter().map(|entry| entry.path))
            .finish()
    }
}

impl Entry {
    fn check(&self, arguments: &[Argument<'_>]) -> Result<()> {
        let params = self.kernel.descriptor().params;
        if arguments.len() != params.len() {
            fail!(
                Argument,
                "it takes {} arguments, not {}",
                params.len(),
                arguments.len()
            );
        }
        for ((param, expected), given) in params.iter().zip(&self.params).zip(arguments) {
            let (name, declared) = (param.name, expected.declared);
            let (suits, wanted) = match param.kind {
                ParamKind::Value => (given.how == How::Value, "a value, a sampler or an image"),
                ParamKind::SharedSlice => (given.how == How::Shared, "`Argument::shared`"),
                _ if expected.writable => (given.how == How::BufferMut, "`Argument::buffer_mut`"),
                _ => (
                    matches!(given.how, How::Buffer | How::BufferMut),
                    "a buffer",
                ),
            };
            if !suits {
                fail!(Argument, "`{name}` takes {wanted}");
            }
            let Some((ty, size, align)) = given.ty else {
                continue;
            };
            let Some(depth) = expected
                .types
                .iter()
                .position(|known| *known == spelling(ty))
            else {
                fail!(Argument, "`{name}` takes `{declared}`, not `{ty}`");
            };
            let fits = size == param.size || depth > 0 && param.size.is_multiple_of(size);
            if !fits || align != param.align {
                fail!(
                    Argument,
                    "`{ty}` has another size or alignment than the `{declared}` that `{name}` takes"
                );
            }
        }
        Ok(())
    }
}

/// A type's name without modules or spaces, with numbers in place of atomics and truth values.
fn spelling(name: &str) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let pieces = name.split_inclusive(|c| !is_in_path(c)).map(|piece| {
        let (path, mark) = piece.split_at(piece.trim_end_matches(|c| !is_in_path(c)).len());
        let word = match path.rsplit("::").next().unwrap_or(path) {
            "false" => "0",
            "true" => "1",
            // Rust leaves out an argument that has its default.
            "E4m3" if mark != "<" => "E4m3<0>",
            "E5m2" if mark != "<" => "E5m2<0>",
            word => word,
        };
        [word, mark.trim()]
    });
    let name: String = pieces.flatten().collect();
    let element = name.trim_start_matches('[');
    match element.strip_prefix("Atomic<") {
        Some(rest) => name[..name.len() - element.len()].to_owned() + &rest.replacen('>', "", 1),
        None => name,
    }
}

/// One argument of [`Manifest::launch`].
pub struct Argument<'a> {
    arg: Arg<'a>,
    how: How,
    /// The name, size and alignment of the value or the element.
    ty: Option<(&'static str, usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum How {
    Value,
    Buffer,
    BufferMut,
    Shared,
}

impl<'a> Argument<'a> {
    fn new<T>(arg: Arg<'a>, how: How) -> Self {
        let ty = Some((type_name::<T>(), size_of::<T>(), align_of::<T>()));
        Self { arg, how, ty }
    }

    /// For a parameter that is a number, an array or a struct.
    pub fn value<T: ByValue>(value: &'a T) -> Self {
        Self::new::<T>(Arg::value(value), How::Value)
    }

    /// For `&[T]`, `&T` and `&[T; N]`.
    pub fn buffer<T>(buffer: &'a impl BufferArg<T>) -> Self {
        Self::new::<T>(Arg::buffer(buffer), How::Buffer)
    }

    /// For their `&mut` forms, and for atomics.
    pub fn buffer_mut<T>(buffer: &'a mut impl BufferArgMut<T>) -> Self {
        Self::new::<T>(Arg::buffer_mut(buffer), How::BufferMut)
    }

    /// For a `#[shared]` slice.
    pub fn shared(shared: Shared) -> Self {
        let (arg, how) = (Arg::shared(shared), How::Shared);
        Self { arg, how, ty: None }
    }

    /// For a sampler.
    pub fn sampler<S>(sampler: &'a SamplerRef<'_, S>) -> Self {
        Self::new::<S>(Arg::sampler(sampler), How::Value)
    }

    /// For an image that the kernel writes.
    pub fn image<I>(image: &'a mut impl ImageArg<I>) -> Self {
        Self::new::<I>(Arg::image(image), How::Value)
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Argument")
            .field(&self.ty.map_or("Shared", |ty| ty.0))
            .finish()
    }
}
