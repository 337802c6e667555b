//! The instruction sets that a kernel can tell apart, and their matrix instructions.

use isowave_lean::*;

/// Each NVIDIA level has all that those before it have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    #[default]
    Sm75 = 75,
    Sm80 = 80,
    Sm89 = 89,
    /// Runs on Hopper only.
    Sm90a = 90,
    Gfx942 = 942,
    Gfx1100 = 1100,
    Gfx1201 = 1201,
}

impl Isa {
    pub const NAMES: [(Isa, &str); 7] = [
        (Isa::Sm75, "sm_75"),
        (Isa::Sm80, "sm_80"),
        (Isa::Sm89, "sm_89"),
        (Isa::Sm90a, "sm_90a"),
        (Isa::Gfx942, "gfx942"),
        (Isa::Gfx1100, "gfx1100"),
        (Isa::Gfx1201, "gfx1201"),
    ];

    pub fn numbered(number: u64) -> Option<Isa> {
        let all = Isa::NAMES.each().map(|(isa, _)| isa);
        all.find(|&isa| isa as u64 == number)
    }

    pub fn is_nvidia(self) -> bool {
        self <= Isa::Sm90a
    }

    pub fn includes(self, other: Isa) -> bool {
        self == other || self.is_nvidia() && other < self
    }
}

/// The elements that an `mma` multiplies. `I8` sums in `i32`, and the others in `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Matrix {
    F16,
    Bf16,
    I8,
    Tf32,
    /// The chip's own 8-bit floats: OCP's on gfx1201, and the `fnuz` kinds on gfx942.
    F8E4M3,
    F8E5M2,
}

impl Matrix {
    pub const NAMES: [(Matrix, &str); 6] = [
        (Matrix::F16, "f16"),
        (Matrix::Bf16, "bf16"),
        (Matrix::I8, "i8"),
        (Matrix::Tf32, "tf32"),
        (Matrix::F8E4M3, "e4m3"),
        (Matrix::F8E5M2, "e5m2"),
    ];
}

impl std::fmt::Display for Isa {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(crate::name_of(&Isa::NAMES, *self).expect("each has a name"))
    }
}
