//! The opcode table: one row holds all that passes may know of an operation.
//!
//! No operation traps. Division by zero gives an unspecified value, and `MIN / -1` wraps.

use crate::{Type, Uniformity};
use isowave_lean::*;

/// The byte of a selector for which `permute` gives zero.
pub const ZERO_BYTE: u8 = 0x0c;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    /// The first two operands can be swapped.
    pub const COMMUTES: Flags = Flags(1);
    /// Reads memory in the space of its first operand, or in all of them if that is no pointer.
    pub const READS: Flags = Flags(1 << 1);
    /// Writes memory, likewise.
    pub const WRITES: Flags = Flags(1 << 2);
    /// Orders or communicates with other threads, as its `Mem` says.
    pub const ATOMIC: Flags = Flags(1 << 3);
    /// Depends on which threads run it together, so it stays under the same control flow.
    pub const CONVERGENT: Flags = Flags(1 << 4);
    /// Differs between lanes whatever its operands.
    pub const DIVERGENT: Flags = Flags(1 << 5);
    /// The same in all lanes of a wave whatever its operands, but not in a whole block.
    pub const WAVE_UNIFORM: Flags = Flags(1 << 6);
    /// May end the thread.
    pub const PANICS: Flags = Flags(1 << 7);
    /// Each instance is distinct, though an unused one can go.
    pub const FRESH: Flags = Flags(1 << 8);
    /// Takes many machine instructions, so is not worth running just in case.
    pub const SLOW: Flags = Flags(1 << 9);
    /// Waits for the whole block.
    pub const BARRIER: Flags = Flags(1 << 10);
    /// Needs every lane of the wave.
    pub const WHOLE_WAVE: Flags = Flags(1 << 11);
    /// The same in all threads of a block whatever its operands.
    pub const BLOCK_UNIFORM: Flags = Flags(1 << 12);
    /// Only states a demand for the uniformity check, and is dropped after it.
    pub const DEMAND: Flags = Flags(1 << 13);
    /// Needs every thread of the block, so none may have returned.
    pub const WHOLE_BLOCK: Flags = Flags(1 << 14);
    /// Goes through a buffer descriptor, so its first operand is not the address accessed.
    pub const DESCRIBED: Flags = Flags(1 << 15);
    /// Any of the flags that need threads to be together.
    pub const GATHERS: Flags = Flags::WHOLE_WAVE
        .with(Flags::WHOLE_BLOCK)
        .with(Flags::BARRIER);

    #[inline(always)]
    pub const fn with(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

/// A set of types, one bit each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Set(u8);

#[cfg(feature = "verify")]
impl Set {
    pub fn contains(self, ty: Type) -> bool {
        let bit = match ty {
            Type::Bool => 1,
            Type::I32 => 2,
            Type::I64 => 4,
            Type::F32 => 8,
            Type::F64 => 16,
            Type::Ptr(_) => 32,
        };
        self.0 & bit != 0
    }
}

/// What an operand or a result may be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    /// The one type, out of the row's domain, that all such slots of an instruction share.
    Same,
    Is(Type),
    In(Set),
    /// Any number of further values.
    Rest,
}

/// Which variant of `Imm` an instruction carries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Carries {
    Nothing,
    Axis,
    Mem,
    Object,
    Site,
    Callee,
    Pin,
    Isa,
    Matrix,
    Text,
}

#[cfg_attr(not(feature = "verify"), expect(dead_code))]
pub(crate) struct Row {
    pub name: &'static str,
    pub domain: Set,
    pub args: &'static [Slot],
    pub results: &'static [Slot],
    pub carries: Carries,
    pub flags: Flags,
    pub uniform_args: &'static [(usize, Uniformity)],
}

const NONE: Set = Set(0);
const INT: Set = Set(2 | 4);
const BITS: Set = Set(1 | 2 | 4);
const FLOAT: Set = Set(8 | 16);
const NUMBER: Set = Set(INT.0 | FLOAT.0);
const WORD: Set = Set(2 | 8);
const PTR: Set = Set(32);
const EXACT: Set = Set(INT.0 | PTR.0);
const ANY: Set = Set(63);

const T: Slot = Slot::Same;
const B: Slot = Slot::Is(Type::Bool);
const W: Slot = Slot::Is(Type::I32);
const L: Slot = Slot::Is(Type::I64);
const S: Slot = Slot::Is(Type::F32);
const D: Slot = Slot::Is(Type::F64);
const I: Slot = Slot::In(INT);
const F: Slot = Slot::In(FLOAT);
const N: Slot = Slot::In(NUMBER);
const P: Slot = Slot::In(PTR);
const FLAT: Slot = Slot::Is(Type::FLAT);
const GLOBAL: Slot = Slot::Is(Type::GLOBAL);
const REST: Slot = Slot::Rest;

macro_rules! table {
    ($($(#[$doc:meta])* $op:ident $name:literal $domain:ident ($($arg:ident)*) ($($result:ident)*)
       $carries:ident [$($flag:ident)*] [$($uniform:literal: $level:ident)*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        static ROWS: &[Row] = &[$(Row {
            name: $name,
            domain: $domain,
            args: &[$($arg),*],
            results: &[$($result),*],
            carries: Carries::$carries,
            flags: Flags(0 $(| Flags::$flag.0)*),
            uniform_args: &[$(($uniform, Uniformity::$level)),*],
        },)*];

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];
        }
    };
}

// Columns: name, the domain of T, operands, results, immediate, flags, operands that must be uniform.
table! {
    Add "add" INT (T T) (T) Nothing [COMMUTES] [];
    Sub "sub" INT (T T) (T) Nothing [] [];
    Mul "mul" INT (T T) (T) Nothing [COMMUTES] [];
    /// The length of a range, from its end and its start. It may be anything if the start is the
    /// greater. No back end sees it.
    Extent "extent" NONE (L L) (L) Nothing [] [];
    /// The upper half of the double-width product.
    MulHiU "mul_hi_u" INT (T T) (T) Nothing [COMMUTES] [];
    MulHiS "mul_hi_s" INT (T T) (T) Nothing [COMMUTES] [];
    DivU "div_u" INT (T T) (T) Nothing [SLOW] [];
    DivS "div_s" INT (T T) (T) Nothing [SLOW] [];
    RemU "rem_u" INT (T T) (T) Nothing [SLOW] [];
    RemS "rem_s" INT (T T) (T) Nothing [SLOW] [];
    MinU "min_u" INT (T T) (T) Nothing [COMMUTES] [];
    MinS "min_s" INT (T T) (T) Nothing [COMMUTES] [];
    MaxU "max_u" INT (T T) (T) Nothing [COMMUTES] [];
    MaxS "max_s" INT (T T) (T) Nothing [COMMUTES] [];
    And "and" BITS (T T) (T) Nothing [COMMUTES] [];
    Or "or" BITS (T T) (T) Nothing [COMMUTES] [];
    Xor "xor" BITS (T T) (T) Nothing [COMMUTES] [];
    Not "not" BITS (T) (T) Nothing [] [];
    /// Shifts and rotations take their amount modulo the width.
    Shl "shl" INT (T W) (T) Nothing [] [];
    ShrU "shr_u" INT (T W) (T) Nothing [] [];
    ShrS "shr_s" INT (T W) (T) Nothing [] [];
    RotR "rotr" NONE (W W) (W) Nothing [] [];
    /// Leading zeros; the width for zero.
    Clz "clz" INT (T) (W) Nothing [] [];
    Ctz "ctz" INT (T) (W) Nothing [] [];
    Popcnt "popcnt" INT (T) (W) Nothing [] [];
    BitRev "bitrev" NONE (W) (W) Nothing [] [];
    ByteSwap "byteswap" NONE (W) (W) Nothing [] [];
    /// Each byte of the third operand picks a byte: 0 to 3 of the first, 4 to 7 of the second, or
    /// [`ZERO_BYTE`]. Other codes give anything. For PTX they must be constant.
    Permute "permute" NONE (W W W) (W) Nothing [] [];
    /// Two signed words, each clamped to a byte, below the low half of the third. The second is lowest.
    /// Only PTX has it.
    PackU "pack_u" NONE (W W W) (W) Nothing [] [];
    PackS "pack_s" NONE (W W W) (W) Nothing [] [];
    /// The sum of two words and a flag, and its carry. Inline PTX may keep a carry of its own across
    /// statements, so no function has both. Like any operation with two results, it is not pure.
    AddCarry "add_carry" NONE (W W B) (W B) Nothing [FRESH] [];
    /// The first word less the second and the flag, and whether that is below zero.
    SubBorrow "sub_borrow" NONE (W W B) (W B) Nothing [FRESH] [];
    /// The products of the first two operands' like bytes, plus the third.
    DotU "dot_u" NONE (W W W) (W) Nothing [COMMUTES] [];
    DotS "dot_s" NONE (W W W) (W) Nothing [COMMUTES] [];
    /// Only the second operand's bytes are signed.
    DotMixed "dot_mixed" NONE (W W W) (W) Nothing [] [];

    SExt8 "sext8" NONE (W) (W) Nothing [] [];
    SExt16 "sext16" NONE (W) (W) Nothing [] [];
    ZExt "zext" NONE (W) (L) Nothing [] [];
    SExt "sext" NONE (W) (L) Nothing [] [];
    Trunc "trunc" NONE (L) (W) Nothing [] [];
    High "high" NONE (L) (W) Nothing [] [];
    /// Low half, high half.
    Pair "pair" NONE (W W) (L) Nothing [] [];

    Eq "eq" EXACT (T T) (B) Nothing [COMMUTES] [];
    Ne "ne" EXACT (T T) (B) Nothing [COMMUTES] [];
    LtU "lt_u" INT (T T) (B) Nothing [] [];
    LeU "le_u" INT (T T) (B) Nothing [] [];
    LtS "lt_s" INT (T T) (B) Nothing [] [];
    LeS "le_s" INT (T T) (B) Nothing [] [];
    FEq "feq" FLOAT (T T) (B) Nothing [COMMUTES] [];
    /// The only comparison that is true of a NaN.
    FNe "fne" FLOAT (T T) (B) Nothing [COMMUTES] [];
    FLt "flt" FLOAT (T T) (B) Nothing [] [];
    FLe "fle" FLOAT (T T) (B) Nothing [] [];
    Select "select" ANY (B T T) (T) Nothing [] [];

    /// Float arithmetic rounds to nearest, keeps denormals, and is never fused.
    FAdd "fadd" FLOAT (T T) (T) Nothing [COMMUTES] [];
    FSub "fsub" FLOAT (T T) (T) Nothing [] [];
    FMul "fmul" FLOAT (T T) (T) Nothing [COMMUTES] [];
    /// Of `fast_math` code. The optimiser fuses them, or makes them an `fadd` and an `fmul`.
    LooseAdd "loose_add" FLOAT (T T) (T) Nothing [COMMUTES] [];
    LooseMul "loose_mul" FLOAT (T T) (T) Nothing [COMMUTES] [];
    FDiv "fdiv" FLOAT (T T) (T) Nothing [SLOW] [];
    Fma "fma" FLOAT (T T T) (T) Nothing [COMMUTES] [];
    Sqrt "sqrt" FLOAT (T) (T) Nothing [SLOW] [];
    FNeg "fneg" FLOAT (T) (T) Nothing [] [];
    FAbs "fabs" FLOAT (T) (T) Nothing [] [];
    /// The other operand if one is a NaN; -0 is below +0.
    FMin "fmin" FLOAT (T T) (T) Nothing [COMMUTES] [];
    FMax "fmax" FLOAT (T T) (T) Nothing [COMMUTES] [];
    Floor "floor" FLOAT (T) (T) Nothing [] [];
    Ceil "ceil" FLOAT (T) (T) Nothing [] [];
    FTrunc "ftrunc" FLOAT (T) (T) Nothing [] [];
    RoundEven "round_even" FLOAT (T) (T) Nothing [] [];

    SToF "s_to_f" NONE (I) (F) Nothing [] [];
    UToF "u_to_f" NONE (I) (F) Nothing [] [];
    /// Towards zero and saturating; a NaN gives 0.
    FToS "f_to_s" NONE (F) (I) Nothing [] [];
    FToU "f_to_u" NONE (F) (I) Nothing [] [];
    FExt "fext" NONE (S) (D) Nothing [] [];
    FNarrow "fnarrow" NONE (D) (S) Nothing [] [];
    /// From the binary16 in the low half.
    HalfToF "half_to_f" NONE (W) (S) Nothing [] [];
    /// To a zero-extended binary16.
    FToHalf "f_to_half" NONE (S) (W) Nothing [] [];
    /// To a zero-extended `bf16`. Only NVIDIA has it, from sm_80.
    FToBrain "f_to_brain" NONE (S) (W) Nothing [] [];
    /// On both halves as binary16, rounding to nearest and keeping denormals.
    Half2Add "half2_add" NONE (W W) (W) Nothing [COMMUTES] [];
    Half2Mul "half2_mul" NONE (W W) (W) Nothing [COMMUTES] [];
    Half2Fma "half2_fma" NONE (W W W) (W) Nothing [COMMUTES] [];
    /// The same for `bf16`s. Only NVIDIA has it, from sm_80.
    Brain2Fma "brain2_fma" NONE (W W W) (W) Nothing [COMMUTES] [];
    Bitcast "bitcast" NONE (N) (N) Nothing [] [];

    /// The hardware's approximations, which may flush denormals.
    Exp2 "exp2" NONE (S) (S) Nothing [] [];
    Log2 "log2" NONE (S) (S) Nothing [] [];
    Root "root" NONE (S) (S) Nothing [] [];
    Rsqrt "rsqrt" NONE (S) (S) Nothing [] [];
    Recip "recip" NONE (S) (S) Nothing [] [];
    /// Of radians.
    Sin "sin" NONE (S) (S) Nothing [] [];
    Cos "cos" NONE (S) (S) Nothing [] [];

    ThreadId "thread_id" NONE () (W) Axis [DIVERGENT] [];
    BlockId "block_id" NONE () (W) Axis [] [];
    BlockDim "block_dim" NONE () (W) Axis [] [];
    GridDim "grid_dim" NONE () (W) Axis [] [];
    /// `block_id * block_dim + thread_id`, which never wraps. The optimiser expands it.
    GlobalId "global_id" NONE () (W) Axis [DIVERGENT] [];
    /// The optimiser folds it.
    WaveSize "wave_size" NONE () (W) Nothing [] [];
    /// Whether the target has `sample` and `image_store`. The optimiser always drops the side of an
    /// `if` that this, or its negation, rules out.
    HasSamplers "has_samplers" NONE () (B) Nothing [] [];
    /// The same for `buffer_load`, `buffer_store` and `buffer_atomic`.
    HasBuffers "has_buffers" NONE () (B) Nothing [] [];
    /// The same for whether the target includes an instruction set.
    HasIsa "has_isa" NONE () (B) Isa [] [];
    /// A compile error, unless the target's answers have removed it. The text is what it lacks.
    Lacks "lacks" NONE () () Text [WRITES] [];
    LaneId "lane_id" NONE () (W) Nothing [DIVERGENT] [];
    /// The wave's place in its block. The optimiser expands it.
    WaveId "wave_id" NONE () (W) Nothing [WAVE_UNIFORM] [];

    /// The value of the lane named, modulo the wave size.
    Shuffle "shuffle" WORD (T W) (T) Nothing [CONVERGENT WHOLE_WAVE DIVERGENT] [];
    ShuffleXor "shuffle_xor" WORD (T W) (T) Nothing [CONVERGENT WHOLE_WAVE DIVERGENT] [];
    /// The value of the lane so many below, or the lane's own. The distance is below the wave size.
    ShuffleUp "shuffle_up" WORD (T W) (T) Nothing [CONVERGENT WHOLE_WAVE DIVERGENT] [];
    ShuffleDown "shuffle_down" WORD (T W) (T) Nothing [CONVERGENT WHOLE_WAVE DIVERGENT] [];
    /// The value of the first lane.
    First "first" WORD (T) (T) Nothing [CONVERGENT WHOLE_WAVE WAVE_UNIFORM] [];
    Ballot "ballot" NONE (B) (L) Nothing [CONVERGENT WHOLE_WAVE WAVE_UNIFORM] [];
    /// Its operand, which the lanes are known to agree on though divergence analysis cannot tell.
    Uniform "uniform" WORD (T) (T) Nothing [CONVERGENT WAVE_UNIFORM] [];
    /// The same for a whole block. The optimiser weakens it to `uniform`.
    BlockUniform "block_uniform" WORD (T) (T) Nothing [CONVERGENT BLOCK_UNIFORM] [];
    /// The lanes that run this together. On NVIDIA those may be any of the lanes that get here.
    ActiveMask "active_mask" NONE () (L) Nothing [CONVERGENT DIVERGENT] [];
    /// Mask, value, lane. Every lane of the mask, which came from `active_mask`, must get here.
    ShuffleAmong "shuffle_among" WORD (L T W) (T) Nothing [CONVERGENT DIVERGENT] [];
    BallotAmong "ballot_among" NONE (L B) (L) Nothing [CONVERGENT DIVERGENT] [];
    /// An argument for a `#[uniform]` parameter.
    NeedWaveUniform "need_wave_uniform" ANY (T) () Nothing [DEMAND] [0: Wave];
    NeedBlockUniform "need_block_uniform" ANY (T) () Nothing [DEMAND] [0: Block];
    /// A part of a slice that a buffer intrinsic is given.
    NeedDescriptor "need_descriptor" ANY (T) () Nothing [DEMAND DESCRIBED] [0: Wave];
    /// An argument for a parameter whose address space is pinned.
    NeedSpace "need_space" NONE (P) () Pin [DEMAND] [];
    /// Opens a matrix operation.
    NeedWholeWave "need_whole_wave" NONE () () Nothing [DEMAND CONVERGENT WHOLE_WAVE] [];
    /// Opens a reduction or a broadcast across the block.
    NeedWholeBlock "need_whole_block" NONE () () Nothing [DEMAND CONVERGENT WHOLE_BLOCK] [];
    /// Orders shared and global memory.
    Barrier "barrier" NONE () () Nothing [CONVERGENT BARRIER READS WRITES] [];
    /// Orders shared memory only.
    BarrierShared "barrier_shared" NONE () () Nothing [CONVERGENT BARRIER READS WRITES] [];
    /// The same, and says whether any thread's operand is true. Only NVIDIA has it.
    BarrierAny "barrier_any" NONE (B) (B) Nothing [CONVERGENT BARRIER READS WRITES] [];

    /// Reads the kernel's parameters.
    Param "param" NONE () (N) Mem [] [];
    /// The start of an object that is not private, in the object's space.
    Addr "addr" NONE () (P) Object [] [];
    /// The start of a private object, whose contents become undefined. The memory lasts as long as
    /// the thread.
    Alloca "alloca" NONE () (P) Object [FRESH] [];
    StatusPtr "status_ptr" NONE () (GLOBAL) Nothing [] [];
    /// A pointer to global memory that is in no object.
    GlobalAt "global_at" NONE (L) (GLOBAL) Nothing [] [];
    /// The same, to memory that never changes during the launch.
    ConstantAt "constant_at" NONE (L) (GLOBAL) Nothing [] [];
    /// Adds bytes, wrapping. The offset is an `i64`, or an `i32` if that is the pointer's width,
    /// as it always is by the time a back end sees it.
    PtrAdd "ptr_add" PTR (T I) (T) Nothing [] [];
    ToFlat "to_flat" NONE (P) (FLAT) Nothing [] [];
    /// Of a pointer that is known to be in the result's space.
    FromFlat "from_flat" NONE (FLAT) (P) Nothing [] [];
    /// One, two or four neighbouring values of one type, 16 bytes at most. Never a `bool`, and of
    /// pointers only flat ones.
    Load "load" NONE (P) (REST) Mem [READS] [];
    Store "store" NONE (P REST) () Mem [WRITES] [];

    AtomicLoad "atomic_load" NUMBER (P) (T) Mem [READS ATOMIC DIVERGENT] [];
    AtomicStore "atomic_store" NUMBER (P T) () Mem [WRITES ATOMIC] [];
    /// Like those below, gives the old value.
    AtomicSwap "atomic_swap" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicAdd "atomic_add" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicAnd "atomic_and" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicOr "atomic_or" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicXor "atomic_xor" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicMinU "atomic_min_u" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicMinS "atomic_min_s" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicMaxU "atomic_max_u" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    AtomicMaxS "atomic_max_s" INT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    /// May flush an `f32`'s denormals. RDNA has none for `f64`.
    AtomicFAdd "atomic_fadd" FLOAT (P T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    /// Stores 0 if the old value is at least the operand, and else one more than it.
    AtomicInc "atomic_inc" NONE (P W) (W) Mem [READS WRITES ATOMIC DIVERGENT] [];
    /// Stores the operand if the old value is 0 or above the operand, and else one less than it.
    AtomicDec "atomic_dec" NONE (P W) (W) Mem [READS WRITES ATOMIC DIVERGENT] [];
    /// Pointer, expected, new.
    AtomicCas "atomic_cas" INT (P T T) (T) Mem [READS WRITES ATOMIC DIVERGENT] [];
    Fence "fence" NONE () () Mem [READS WRITES ATOMIC] [];

    /// Base, records, index and offset, as [`BufferAccess`](crate::BufferAccess) explains. The base
    /// is in global memory, even if its type is flat. Gives one to four `i32` or `f32`, or one
    /// `i64` or `f64`, aligned to 4 bytes at least; or one narrow `i32`; or a format's channels.
    BufferLoad "buffer_load" NONE (P W W W) (REST) Mem [READS DESCRIBED] [0: Wave 1: Wave];
    BufferStore "buffer_store" NONE (P W W W REST) () Mem [WRITES DESCRIBED] [0: Wave 1: Wave];
    /// The atomic that the access names, with that one's operands last. Out of range it gives 0.
    BufferAtomic "buffer_atomic" NUMBER (P W W W T REST) (T) Mem
        [READS WRITES ATOMIC DIVERGENT DESCRIBED] [0: Wave 1: Wave];

    /// Sampler handle, level of detail, and one to three normalised coordinates. Gives four channels,
    /// of which those that the format lacks are unspecified. The image never changes during a launch.
    Sample "sample" NONE (L S S REST) (S S S S) Nothing [READS SLOW] [0: Wave];
    /// The same where each lane may have its own handle.
    SampleEach "sample_each" NONE (L S S REST) (S S S S) Nothing [READS SLOW] [];
    /// Image handle, four channels, and one to three coordinates inside the image.
    ImageStore "image_store" NONE (L S S S S W REST) () Nothing [WRITES] [0: Wave];

    /// One of AMD's matrix instructions with a 16x16 result: the words of its first and second
    /// sources, then the accumulator. Gives the new accumulator.
    Mma "mma" NONE (REST) (REST) Matrix [CONVERGENT WHOLE_WAVE DIVERGENT] [];
    /// Inline PTX that touches no memory. `%N` in its text is the Nth of its results and operands.
    PtxValue "ptx_value" NONE (REST) (REST) Text [CONVERGENT DIVERGENT] [];
    /// The same, where it may read shared and global memory.
    PtxRead "ptx_read" NONE (REST) (REST) Text [CONVERGENT DIVERGENT READS] [];
    /// The same, where it may also write them or synchronise.
    PtxEffect "ptx_effect" NONE (REST) (REST) Text [CONVERGENT DIVERGENT READS WRITES] [];
    /// The library's inline PTX whose results depend on its operands alone.
    PtxPure "ptx_pure" NONE (REST) (REST) Text [] [];
    /// For inline PTX: the pointer's address in shared memory as an `i32`, or in global as an `i64`.
    Address "address" NONE (P) (I) Nothing [] [];

    /// Panics unless the first operand is true. The others, numbers all, go to the status record.
    Assert "assert" NONE (B REST) () Site [PANICS] [];
    /// Never recursive. Most are inlined.
    Call "call" NONE (REST) (REST) Callee [READS WRITES PANICS CONVERGENT DIVERGENT] [];
}

impl Op {
    #[inline(always)]
    pub(crate) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn from_name(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// Whether the operation has any of these flags.
    #[inline(always)]
    pub fn is(self, flags: Flags) -> bool {
        self.row().flags.0 & flags.0 != 0
    }

    /// Whether it must run even if nothing uses its results.
    #[inline(always)]
    pub fn has_effect(self) -> bool {
        self.is(const {
            Flags::WRITES
                .with(Flags::ATOMIC)
                .with(Flags::PANICS)
                .with(Flags::DEMAND)
        })
    }

    /// Whether it is a function of its operands and its thread alone, and so can run anywhere.
    #[inline(always)]
    pub fn is_pure(self) -> bool {
        const PINNED: Flags = Flags::READS.with(Flags::CONVERGENT).with(Flags::FRESH);
        !self.has_effect() && !self.is(PINNED)
    }

    /// Whether it costs little to run where its result may not be needed.
    #[inline]
    pub fn is_cheap(self) -> bool {
        self.is_pure() && !self.is(Flags::SLOW)
    }

    /// The operands on which the active threads of a wave, or of a block, must agree.
    pub fn uniform_args(self) -> &'static [(usize, Uniformity)] {
        self.row().uniform_args
    }

    /// The type of the one result, where the operands' types settle it.
    pub fn result_type(self, arg: impl Fn(usize) -> Type) -> Option<Type> {
        let row = self.row();
        match row.results {
            [Slot::Is(ty)] => Some(*ty),
            [Slot::Same] => row
                .args
                .iter()
                .position(|slot| matches!(slot, Slot::Same))
                .map(arg),
            _ => None,
        }
    }
}
