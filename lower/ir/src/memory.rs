//! Memory objects, and what an access says about itself.

use crate::{BufferAccess, Space, Type};

crate::ids! {
    /// An allocation: a buffer parameter, a shared or private variable, or a constant table.
    pub struct Object;
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectData {
    pub kind: ObjectKind,
    pub align: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ObjectKind {
    /// The buffer whose address is at this offset in the kernel's parameters. A writable buffer
    /// (`&mut`, or `&` to atomics) overlaps no other; the rest never change during a launch.
    Buffer {
        param: u32,
        writable: bool,
        /// `Global`, `Constant` or `Buffer`.
        pin: Pin,
        /// The size of an element, if it is a slice, whose length is then the next parameter. Otherwise 0.
        element: u32,
        /// The size of what it refers to, if it is no slice. Otherwise 0.
        size: u32,
        /// Its bytes are at most [`ObjectData::SHORT`] times its alignment.
        is_short: bool,
    },
    /// Read-only bytes that are part of the binary, in the global space.
    Table(Vec<u8>),
    /// A parameter that is passed by value, where the launch put it. It counts as global, but on NVIDIA
    /// it is a space of its own, so its address serves only for loads that name it.
    Argument {
        param: u32,
    },
    Shared {
        size: u32,
    },
    /// All the shared memory that is sized at launch.
    DynamicShared,
    Private {
        size: u32,
    },
}

/// An address space as users name it. Constant and buffer memory are parts of the global space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pin {
    Global,
    Constant,
    Buffer,
    Shared,
    Private,
}

impl ObjectData {
    /// So far below 2^31 that an index may stray by any access's offset, and still be an `i32`.
    pub const SHORT: u32 = 2_000_000_000;

    /// What its address is a multiple of. Shared objects and large locals get 16, so that their accesses can merge.
    pub fn placed_align(&self) -> u32 {
        match self.kind {
            ObjectKind::Shared { .. }
            | ObjectKind::DynamicShared
            | ObjectKind::Private { size: 64.. } => self.align.max(16),
            _ => self.align,
        }
    }

    pub fn pin(&self) -> Pin {
        match self.kind {
            ObjectKind::Buffer { pin, .. } => pin,
            ObjectKind::Table(_) | ObjectKind::Argument { .. } => Pin::Constant,
            ObjectKind::Shared { .. } | ObjectKind::DynamicShared => Pin::Shared,
            ObjectKind::Private { .. } => Pin::Private,
        }
    }

    pub fn space(&self) -> Space {
        match self.kind {
            ObjectKind::Buffer { .. } | ObjectKind::Table(_) | ObjectKind::Argument { .. } => {
                Space::Global
            }
            ObjectKind::Shared { .. } | ObjectKind::DynamicShared => Space::Shared,
            ObjectKind::Private { .. } => Space::Private,
        }
    }

    pub fn is_short(&self) -> bool {
        matches!(self.kind, ObjectKind::Buffer { is_short: true, .. })
    }

    pub fn is_invariant(&self) -> bool {
        matches!(
            self.kind,
            ObjectKind::Buffer {
                writable: false,
                ..
            } | ObjectKind::Table(_)
                | ObjectKind::Argument { .. }
        )
    }
}

/// How much of an `I32` is in memory, and how a load extends it. Stores use the unsigned forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// The value's whole type.
    Full,
    U8,
    I8,
    U16,
    I16,
}

impl Width {
    pub fn bytes(self, ty: Type) -> u32 {
        match self {
            Width::Full => ty.bytes(),
            Width::U8 | Width::I8 => 1,
            Width::U16 | Width::I16 => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Order {
    pub fn acquires(self) -> bool {
        matches!(self, Order::Acquire | Order::AcqRel | Order::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Order::Release | Order::AcqRel | Order::SeqCst)
    }
}

/// The threads with which an atomic or a fence synchronises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Block,
    Device,
    System,
}

/// One access. Its space is the type of its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub width: Width,
    /// Bytes added to the pointer. For `param`, the offset in the kernel's parameters.
    pub offset: i32,
    /// A power of two that divides pointer plus offset. Never less than the size of the access,
    /// except in a buffer operation.
    pub align: u32,
    /// The allocation touched, once the optimiser has found it.
    pub object: Option<Object>,
    /// Nothing writes this memory during the launch.
    pub invariant: bool,
    /// For atomics and fences only, like `scope`.
    pub order: Order,
    pub scope: Scope,
    /// For the buffer operations only.
    pub buffer: BufferAccess,
}

impl Mem {
    pub fn new(width: Width, offset: i32, align: u32) -> Self {
        Self {
            width,
            offset,
            align,
            object: None,
            invariant: false,
            order: Order::Relaxed,
            scope: Scope::Device,
            buffer: BufferAccess::RAW,
        }
    }

    /// A naturally aligned atomic access at device scope.
    pub fn atomic(ty: Type, order: Order) -> Self {
        Self {
            order,
            ..Self::new(Width::Full, 0, ty.bytes())
        }
    }
}

impl Pin {
    pub(crate) const NAMES: [(Pin, &str); 5] = [
        (Pin::Global, "global"),
        (Pin::Constant, "constant"),
        (Pin::Buffer, "buffer"),
        (Pin::Shared, "shared"),
        (Pin::Private, "private"),
    ];
}

impl std::fmt::Display for Pin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(crate::name_of(&Pin::NAMES, *self).expect("each has a name"))
    }
}
