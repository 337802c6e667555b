//! The one error type of the emulators.

use std::fmt;

/// A result whose error is the emulator's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module is malformed, or uses an instruction that the emulator does not know.
    InvalidModule,
    /// The module has no kernel of that name.
    KernelNotFound,
    /// The grid, block, shared memory or parameters do not suit the kernel.
    InvalidLaunch,
    /// An allocation does not fit.
    OutOfMemory,
    /// An access lies outside every allocation, or writes to read-only memory.
    WildAddress,
    /// An address is not a multiple of the access's size.
    MisalignedAddress,
    /// An image or tensor map, or the handle or descriptor of one, is not valid for its use.
    InvalidImage,
    /// A value that the binary claims is the same in a wave or a block is not.
    NotUniform,
    /// Two threads access the same bytes, one of them to write, and nothing orders them.
    Race,
    /// Shared memory is read before its block has written it.
    Uninitialised,
    /// A barrier or wave operation cannot complete.
    Deadlock,
    /// A register, or the target of an asynchronous copy, is used before the wait or delay that it needs.
    Hazard,
    /// An instruction is unknown, or its result is undefined for these operands.
    IllegalInstruction,
    /// The kernel executed a trap.
    Trap,
    /// A block ran past [`Launch::instruction_limit`](crate::Launch::instruction_limit).
    LimitReached,
}

/// A failure, with as much of its place as is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    kernel: Option<String>,
    instruction: Option<String>,
    source: Option<String>,
    block: Option<[u32; 3]>,
    thread: Option<[u32; 3]>,
}

impl Error {
    #[doc(hidden)]
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            kernel: None,
            instruction: None,
            source: None,
            block: None,
            thread: None,
        }))
    }

    #[doc(hidden)]
    pub fn in_kernel(mut self, name: &str) -> Self {
        self.0.kernel = Some(name.to_owned());
        self
    }

    #[doc(hidden)]
    pub fn at_instruction(mut self, instruction: impl Into<String>) -> Self {
        self.0.instruction = Some(instruction.into());
        self
    }

    #[doc(hidden)]
    pub fn at_source(mut self, source: Option<String>) -> Self {
        self.0.source = source;
        self
    }

    #[doc(hidden)]
    pub fn in_block(mut self, block: [u32; 3]) -> Self {
        self.0.block.get_or_insert(block);
        self
    }

    #[doc(hidden)]
    pub fn in_thread(mut self, thread: [u32; 3]) -> Self {
        self.0.thread = Some(thread);
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The kernel that was running.
    pub fn kernel(&self) -> Option<&str> {
        self.0.kernel.as_deref()
    }

    /// The instruction at fault, with its line or address.
    pub fn instruction(&self) -> Option<&str> {
        self.0.instruction.as_deref()
    }

    /// Where that instruction came from, as `file:line:column`, if the binary has a line table.
    pub fn source_line(&self) -> Option<&str> {
        self.0.source.as_deref()
    }

    /// The block's index in the grid.
    pub fn block(&self) -> Option<[u32; 3]> {
        self.0.block
    }

    /// The thread's index in its block.
    pub fn thread(&self) -> Option<[u32; 3]> {
        self.0.thread
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(kernel) = self.kernel() {
            write!(f, ", in kernel `{kernel}`")?;
        }
        if let Some([x, y, z]) = self.block() {
            write!(f, ", block ({x}, {y}, {z})")?;
        }
        if let Some([x, y, z]) = self.thread() {
            write!(f, ", thread ({x}, {y}, {z})")?;
        }
        match (self.source_line(), self.instruction()) {
            (Some(source), Some(instruction)) => write!(f, ", at {source} ({instruction})"),
            (Some(place), None) | (None, Some(place)) => write!(f, ", at {place}"),
            (None, None) => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
