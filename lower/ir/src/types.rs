//! The types of values. Narrower integers live in an `I32`, extended by whoever makes them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Any of the others, decided at run time.
    Flat,
    Global,
    /// A 32-bit offset into the block's memory.
    Shared,
    /// A 32-bit offset into the thread's memory.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    I32,
    I64,
    F32,
    F64,
    Ptr(Space),
}

impl Type {
    pub const FLAT: Type = Type::Ptr(Space::Flat);
    pub const GLOBAL: Type = Type::Ptr(Space::Global);
    pub const SHARED: Type = Type::Ptr(Space::Shared);
    pub const PRIVATE: Type = Type::Ptr(Space::Private);

    #[cfg(feature = "text")]
    pub(crate) const NAMES: [(Type, &str); 9] = [
        (Type::Bool, "bool"),
        (Type::I32, "i32"),
        (Type::I64, "i64"),
        (Type::F32, "f32"),
        (Type::F64, "f64"),
        (Type::FLAT, "flat"),
        (Type::GLOBAL, "global"),
        (Type::SHARED, "shared"),
        (Type::PRIVATE, "private"),
    ];

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            _ if self.is_wide() => 64,
            _ => 32,
        }
    }

    #[inline(always)]
    fn is_wide(self) -> bool {
        matches!(self, Type::I64 | Type::F64 | Type::FLAT | Type::GLOBAL)
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// All of the type's bits set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// A constant's bits read as a signed number.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn space(self) -> Option<Space> {
        match self {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }
}
