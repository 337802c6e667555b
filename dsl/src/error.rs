//! The crate's one error type.

use crate::Dim3;
use std::fmt;

/// The result of anything that involves a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. `Debug` gives the same text as `Display`, so that an error returned from
/// `main` or unwrapped is readable.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    panic: Option<Panic>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The name means no device, or the machine lacks that device or its driver.
    NoDevice,
    /// The kernel, or the whole program, was not compiled for the device's chip.
    NoBinary,
    /// The kernel or the device does not allow this block size.
    BlockSize,
    /// The grid has too many blocks or threads.
    GridSize,
    /// The launch needs more shared memory than a block can have.
    SharedMemory,
    /// An allocation failed.
    OutOfMemory,
    /// A buffer, an image, an event or a graph belongs to another device.
    WrongDevice,
    /// A buffer's length does not fit the parameter, the copy, the view or the cast.
    Length,
    /// An image's size, or its number of levels or texels, is not allowed.
    ImageSize,
    /// A graph cannot hold this work, or something that it uses has been dropped.
    Graph,
    /// A manifest, or a binary that it lists, is missing, damaged, or of another format or version.
    File,
    /// The arguments do not match the parameters of a kernel that was loaded from files.
    Argument,
    /// A kernel panicked. [`Error::panic`] has the details.
    Panic,
    /// A kernel did something that the hardware forbids, such as a wild access in `unchecked` code.
    Fault,
    /// A file could not be written.
    Io,
    /// The driver or the emulator refused for another reason.
    Driver,
}

/// A panic in a kernel. Where several threads panic, one of them is recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The name of the kernel.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line in that file, from 1.
    pub line: u32,
    /// The formatted message.
    pub message: String,
    /// The block that panicked.
    pub block: Dim3,
    /// The thread within that block.
    pub thread: Dim3,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            panic: None,
        }))
    }

    /// Says what was being done, ahead of the cause.
    #[cold]
    pub(crate) fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{doing}: {}", self.0.message);
        self
    }

    /// As [`context`](Self::context), unless `finished` has a panic. An emulator's complaint can be
    /// the cause of that or its consequence, so the panic leads and the complaint follows.
    #[cold]
    pub(crate) fn after(self, finished: Result<()>, doing: impl fmt::Display) -> Self {
        match finished {
            Err(mut panic) if panic.panic().is_some() => {
                panic.0.message += &format!("; also, {doing}: {self}");
                panic
            }
            _ => self.context(doing),
        }
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The details, if a kernel panicked.
    pub fn panic(&self) -> Option<&Panic> {
        self.0.panic.as_ref()
    }

    pub(crate) fn from_panic(panic: Panic) -> Self {
        let message = format!(
            "kernel `{}` panicked at {}:{}: {} (block {}, thread {})",
            panic.kernel, panic.file, panic.line, panic.message, panic.block, panic.thread
        );
        let mut error = Self::new(ErrorKind::Panic, message);
        error.0.panic = Some(panic);
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Returns an error of the given kind, with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)))
    };
}
pub(crate) use fail;
