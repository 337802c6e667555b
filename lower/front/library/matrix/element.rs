// What matrix units multiply. `KIND` is the IR's number for it.

const F16: u32 = 0;
const BF16: u32 = 1;
const I8: u32 = 2;
const TF32: u32 = 3;
const E4M3: u32 = 4;
const E5M2: u32 = 5;

pub trait Element: Copy {
    type Sum;
    const KIND: u32;
    const DEPTH: usize = 32 / mem::size_of::<Self>();
    /// An 8-bit float in gfx942's formats, and not the Open Compute Project's.
    const FNUZ: bool = false;

    fn word(self) -> u32;
}

impl<const BRAIN: bool> Element for Half<BRAIN> {
    type Sum = f32;
    const KIND: u32 = if BRAIN { BF16 } else { F16 };

    fn word(self) -> u32 {
        self.to_bits() as u32
    }
}

pub trait HalfElement: Element<Sum = f32> {}

impl<const BRAIN: bool> HalfElement for Half<BRAIN> {}

impl Element for i8 {
    type Sum = i32;
    const KIND: u32 = I8;

    fn word(self) -> u32 {
        self as u8 as u32
    }
}

#[repr(transparent)]
pub struct Tf32(pub f32);

impl Element for Tf32 {
    type Sum = f32;
    const KIND: u32 = TF32;

    fn word(self) -> u32 {
        self.0.to_bits()
    }
}

#[repr(transparent)]
pub struct E4m3<const FNUZ: bool = false>(pub u8);

impl<const OWN: bool> Element for E4m3<OWN> {
    type Sum = f32;
    const KIND: u32 = E4M3;
    const FNUZ: bool = OWN;

    fn word(self) -> u32 {
        self.0 as u32
    }
}

#[repr(transparent)]
pub struct E5m2<const FNUZ: bool = false>(pub u8);

impl<const OWN: bool> Element for E5m2<OWN> {
    type Sum = f32;
    const KIND: u32 = E5M2;
    const FNUZ: bool = OWN;

    fn word(self) -> u32 {
        self.0 as u32
    }
}

pub fn multiplies<T: Element>() -> bool {
    if T::FNUZ {
        target::is_cdna3()
    } else if T::KIND >= E4M3 {
        intrinsics::has_isa(89) || target::is_rdna4()
    } else if T::KIND == TF32 {
        intrinsics::has_isa(80) || target::is_cdna3()
    } else if T::KIND == BF16 {
        intrinsics::has_isa(80) || !target::is_nvidia()
    } else {
        true
    }
}
