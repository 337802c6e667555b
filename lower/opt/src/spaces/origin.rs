//! The lattice of what a pointer may point into: one object > one space > flat.

use isowave_ir::{Object, ObjectData, Pin, Space, Type};

pub const PINS: [Pin; 5] = [
    Pin::Global,
    Pin::Constant,
    Pin::Buffer,
    Pin::Shared,
    Pin::Private,
];

const fn bit(pin: Pin) -> u8 {
    1 << pin as u8
}

const GLOBAL: u8 = bit(Pin::Global) | bit(Pin::Constant) | bit(Pin::Buffer);
const SHARED: u8 = bit(Pin::Shared);
const PRIVATE: u8 = bit(Pin::Private);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pins: u8,
    pub object: Option<Object>,
    /// It points to the object's first byte.
    pub at_start: bool,
    /// Whatever it may point into is a local, or never changes.
    pub settled: bool,
}

impl Origin {
    pub fn start_of(object: Object, data: &ObjectData) -> Self {
        Self {
            pins: bit(data.pin()),
            object: Some(object),
            at_start: true,
            settled: data.is_invariant() || data.space() == Space::Private,
        }
    }

    pub fn somewhere_in(space: Space) -> Self {
        Self {
            pins: match space {
                Space::Flat => GLOBAL | SHARED | PRIVATE,
                Space::Global => GLOBAL,
                Space::Shared => SHARED,
                Space::Private => PRIVATE,
            },
            object: None,
            at_start: false,
            settled: space == Space::Private,
        }
    }

    pub fn space(self) -> Space {
        match self.pins {
            SHARED => Space::Shared,
            PRIVATE => Space::Private,
            pins if pins & !GLOBAL == 0 => Space::Global,
            _ => Space::Flat,
        }
    }

    pub fn ty(self) -> Type {
        Type::Ptr(self.space())
    }

    pub fn may_be(self, pin: Pin) -> bool {
        self.pins & bit(pin) != 0
    }

    pub fn join(self, other: Origin) -> Origin {
        let object = self.object.filter(|_| self.object == other.object);
        Origin {
            pins: self.pins | other.pins,
            object,
            at_start: self.at_start && other.at_start && object.is_some(),
            settled: self.settled && other.settled,
        }
    }

    /// Only what is worth a copy of a function.
    pub fn widened(self) -> Origin {
        Origin {
            settled: self.settled,
            ..Origin::somewhere_in(self.space())
        }
    }
}

/// Widens what is known of a pointer, and says whether that changed it. `None` is for pointers that
/// come only from constants, which are never followed.
pub fn raise(known: &mut Option<Origin>, origin: Origin) -> bool {
    let joined = Some(known.map_or(origin, |known| known.join(origin)));
    std::mem::replace(known, joined) != joined
}
