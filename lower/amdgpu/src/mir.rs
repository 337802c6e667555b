//! Machine IR: blocks of machine instructions, over virtual and later physical registers.
//!
//! A virtual register is one dword. A wider value is a *tuple* of consecutive ones, and an operand
//! may name any aligned run within a tuple. Each has one definition, except block arguments and
//! lane masks that gather lanes, which are written on each incoming edge.
//!
//! There are two control-flow graphs. The wave follows the *linear* one, given by the branch
//! instructions and the order of the blocks; scalar registers live along it. Each lane follows the
//! *logical* one, since a vector instruction leaves inactive lanes alone; vector registers live
//! along that.

mod alias;
mod program;
mod results;

pub use alias::Touches;
pub use program::*;
pub use results::Results;

use crate::isa::{Access, Dpp, Field, Flags, Format, Op, Packed, TURN};
use isowave_ir::Loc;
use isowave_ir::lean::*;
use std::fmt;
use std::num::NonZero;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum File {
    Scalar,
    Vector,
}

/// A run of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg {
    pub file: File,
    pub index: u32,
    pub size: u8,
}

impl Reg {
    pub const fn scalar(index: u32, size: u8) -> Reg {
        Reg {
            file: File::Scalar,
            index,
            size,
        }
    }

    pub const fn vector(index: u32, size: u8) -> Reg {
        Reg {
            file: File::Vector,
            index,
            size,
        }
    }

    pub fn slice(self, start: u8, size: u8) -> Reg {
        Reg {
            index: self.index + u32::from(start),
            size,
            ..self
        }
    }

    pub fn dword(self, n: u8) -> Reg {
        self.slice(n, 1)
    }

    pub fn indices(self) -> Range<usize> {
        self.index as usize..self.index as usize + self.size as usize
    }

    pub fn overlaps(self, other: Reg) -> bool {
        self.file == other.file
            && self.index < other.index + u32::from(other.size)
            && other.index < self.index + u32::from(self.size)
    }
}

/// `Vcc`, like SCC, is never allocated: it carries a value only within one selected sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Const(u32),
    /// The 64-bit constants beyond a dword that hardware can name, which keeps an operand to 8 bytes:
    /// this above zeros, this twice, this below ones, and the `f64` nearest 1/(2 pi).
    High(u32),
    Twice(u32),
    Negative(u32),
    Turn,
    Vcc,
    Exec,
    M0,
    /// A trap handler's register, in which gfx12 delivers block ids.
    Ttmp(u8),
    /// A discarded result, or a part of an address that is left out.
    Null,
    SharedBase,
    PrivateBase,
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn constant(self) -> Option<u64> {
        match self {
            Operand::Const(word) => Some(word as u64),
            Operand::High(word) => Some((word as u64) << 32),
            Operand::Twice(word) => Some((word as u64) << 32 | word as u64),
            Operand::Negative(word) => Some(u64::MAX << 32 | word as u64),
            Operand::Turn => Some(TURN.1),
            _ => None,
        }
    }

    /// Every constant that [`is_encodable`](crate::isa::is_encodable) has one.
    pub fn of_constant(bits: u64) -> Option<Operand> {
        Some(match ((bits >> 32) as u32, bits as u32) {
            (0, low) => Operand::Const(low),
            (high, 0) => Operand::High(high),
            (u32::MAX, low) => Operand::Negative(low),
            (high, low) if high == low => Operand::Twice(low),
            _ if bits == TURN.1 => Operand::Turn,
            _ => return None,
        })
    }

    pub fn is_vector(self) -> bool {
        matches!(
            self,
            Operand::Reg(Reg {
                file: File::Vector,
                ..
            })
        )
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

/// A 32-bit constant operand.
pub const fn imm(bits: u32) -> Operand {
    Operand::Const(bits)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Segment {
    Flat,
    Scratch,
    #[default]
    Global,
}

/// Classes of memory operations in flight, as the immediate of `drain`.
pub mod counters {
    pub const VECTOR_LOADS: i32 = 1;
    pub const VECTOR_STORES: i32 = 2;
    pub const SHARED: i32 = 4;
    pub const ALL: i32 = 7;
}

/// How a `check` learns that it failed, as its immediate.
pub mod failure {
    /// The failing lanes are in VCC.
    pub const VCC: i32 = 0;
    pub const SCC_SET: i32 = 1;
    pub const SCC_CLEAR: i32 = 2;
    pub const ALWAYS: i32 = 3;
}

/// One more than a block's index, so that an `Option` takes no more room.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(NonZero<u32>);

impl BlockId {
    pub fn new(index: usize) -> BlockId {
        BlockId(NonZero::<u32>::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// As a label of the listing.
impl fmt::Debug for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, ".L{}", self.index())
    }
}

// The passes over a long kernel wait for memory, in proportion to this.
const _: () = assert!(size_of::<Inst>() <= 80);

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub defs: Results,
    pub srcs: Few<Operand>,
    /// Source modifiers, a bit for each source; a constant never has one.
    pub neg: u8,
    pub abs: u8,
    /// A memory offset, another immediate field, or the [`halves`](Inst::halves) of a `v_dual`.
    pub imm: i32,
    /// An integer result saturates, and a float one stays within 0 and 1.
    pub clamp: bool,
    pub packed: Packed,
    pub target: Option<BlockId>,
    pub segment: Segment,
    /// An atomic access keeps its place, and as a load bypasses the incoherent caches.
    pub atomic: bool,
    pub access: Access,
    pub touches: Touches,
    /// A move, spill or reload that register allocation added.
    pub inserted: bool,
    pub loc: Loc,
    pub extras: Option<Box<Extras>>,
}

/// What few instructions have, or only a build that verifies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    pub dpp: Option<Dpp>,
    /// On gfx9, the parts of the first two sources that are read.
    pub fields: Option<[Field; 2]>,
    /// Its block in the logical graph, from allocation on. One that is added later has none.
    pub origin: Option<BlockId>,
    /// The IR says that the sources are uniform, though no analysis can show it.
    pub trusts_sources: bool,
    /// For the verifier, and for the emulator's checks.
    pub claims: Claims,
}

/// The physical sources of an instruction that are taken to be uniform.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    /// The active lanes agree on these; of a scalar, on their bits.
    pub wave: Vec<Reg>,
    pub block: Vec<Reg>,
}

/// Without iterators, since the passes over every operand are slow with them in unoptimised builds.
#[inline]
fn for_each_dword(mut operands: &[Operand], mut visit: impl FnMut(usize)) {
    while let [operand, rest @ ..] = operands {
        match *operand {
            Operand::Reg(Reg { index, size: 1, .. }) => visit(index as usize),
            Operand::Reg(reg) => {
                let mut index = reg.index as usize;
                while index < reg.index as usize + reg.size as usize {
                    visit(index);
                    index += 1;
                }
            }
            _ => {}
        }
        operands = rest;
    }
}

impl Inst {
    #[inline]
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Inst {
        Inst {
            op,
            defs: defs.into(),
            srcs: srcs.into(),
            neg: 0,
            abs: 0,
            imm: 0,
            clamp: false,
            packed: Packed::STRAIGHT,
            target: None,
            segment: Segment::Global,
            atomic: false,
            access: Access::PLAIN,
            touches: Touches::Anything,
            inserted: false,
            loc: Loc::KERNEL,
            extras: None,
        }
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    #[inline(always)]
    pub fn dpp(&self) -> Option<Dpp> {
        match &self.extras {
            Some(extras) => extras.dpp,
            None => None,
        }
    }

    #[inline(always)]
    pub fn fields(&self) -> Option<[Field; 2]> {
        match &self.extras {
            Some(extras) => extras.fields,
            None => None,
        }
    }

    pub fn origin(&self) -> Option<BlockId> {
        self.extras.as_ref()?.origin
    }

    /// Gives it the place in the source, and in the logical graph, of the one that it serves.
    pub fn placed_as(mut self, other: &Inst) -> Inst {
        self.loc = other.loc;
        if let Some(origin) = other.origin() {
            self.extras_mut().origin = Some(origin);
        }
        self
    }

    pub fn bare(op: Op) -> Inst {
        Inst::new(op, &[], &[])
    }

    pub fn branch(op: Op, target: BlockId) -> Inst {
        Inst {
            target: Some(target),
            ..Inst::bare(op)
        }
    }

    /// Two short vector instructions as one, with the operands of both in order.
    pub fn dual(x: &Inst, y: &Inst) -> Inst {
        let mut both = Inst::new(Op::v_dual, &[x.defs[0], y.defs[0]], &[]);
        both.srcs = [&*x.srcs, &*y.srcs].concat().into();
        for Extras { claims, .. } in [&x.extras, &y.extras].each().flat().map(|all| &**all) {
            let all = both.extras_mut();
            all.claims.wave.extend_from_slice(&claims.wave);
            all.claims.block.extend_from_slice(&claims.block);
            all.origin = x.origin().min(y.origin());
        }
        (both.imm, both.loc) = ((x.op as i32) << 16 | y.op as i32, x.loc);
        both
    }

    /// The opcodes of a `v_dual`.
    #[inline]
    pub fn halves(&self) -> Option<[Op; 2]> {
        let half = |code: i32| Op::ALL[code as usize];
        (self.op == Op::v_dual).then(|| [half(self.imm >> 16), half(self.imm & 0xffff)])
    }

    /// The two instructions in a `v_dual`.
    pub fn split(&self) -> Option<[Inst; 2]> {
        let [x, y] = self.halves()?;
        let (first, second) = self.srcs.split_at(x.row().srcs.len());
        Some([
            Inst::new(x, &self.defs[..1], first),
            Inst::new(y, &self.defs[1..], second),
        ])
    }

    pub fn with_dpp(mut self, dpp: Dpp) -> Inst {
        self.extras_mut().dpp = Some(dpp);
        self
    }

    pub fn with_imm(self, imm: i32) -> Inst {
        Inst { imm, ..self }
    }

    /// Sets an image instruction's mask of channels and its number of axes, as they are encoded.
    pub fn with_image(self, channels: u8, axes: usize) -> Inst {
        self.with_imm(i32::from(channels) << 8 | (axes as i32 - 1) << 2)
    }

    pub fn written(&self) -> impl Iterator<Item = Reg> {
        self.defs.iter().map_some(|def| def.reg())
    }

    /// The registers that must be left alone until a memory instruction returns. For a buffer atomic
    /// that is all of its data.
    pub fn awaited(&self) -> Option<Reg> {
        let result = self.defs.first()?;
        let in_data = self.op.row().format == Format::Mubuf && self.op.has(Flags::TIED);
        if in_data { self.srcs.last()? } else { result }.reg()
    }

    pub fn read(&self) -> impl Iterator<Item = Reg> {
        self.srcs.iter().map_some(|src| src.reg())
    }

    /// Visits the index of each dword that it reads.
    #[inline]
    pub fn for_each_read(&self, visit: impl FnMut(usize)) {
        for_each_dword(&self.srcs, visit);
    }

    #[inline]
    pub fn for_each_written(&self, visit: impl FnMut(usize)) {
        for_each_dword(&self.defs, visit);
    }

    pub fn sets_exec(&self) -> bool {
        self.op.has(Flags::SETS_EXEC) || self.defs.iter().any(|def| matches!(def, Operand::Exec))
    }

    pub fn sets_vcc(&self) -> bool {
        self.defs.iter().any(|def| matches!(def, Operand::Vcc))
    }

    /// Whether it is a `v_cmpx`.
    pub fn compares_into_exec(&self) -> bool {
        self.op.row().format == Format::Vopc && self.defs[0] == Operand::Exec
    }

    pub fn reads_vcc(&self) -> bool {
        self.op.has(Flags::READS_VCC)
            || self.srcs.iter().any(|src| matches!(src, Operand::Vcc))
            || self.op == Op::check && self.imm == failure::VCC
    }

    pub fn reads_scc(&self) -> bool {
        self.op.has(Flags::READS_SCC)
            || self.op == Op::check && matches!(self.imm, failure::SCC_SET | failure::SCC_CLEAR)
    }

    /// Whether it accesses memory or may panic.
    pub fn has_effects(&self) -> bool {
        self.op.has(Flags::LOADS | Flags::STORES) || self.op == Op::check
    }

    /// Exchanges the first two sources, if some opcode then gives the same result.
    pub fn commute(&mut self) -> bool {
        let Some(mirror) = self.op.mirror() else {
            return false;
        };
        let exchange = |bits: u8| bits & 4 | (bits & 1) << 1 | (bits & 2) >> 1;
        (self.op, self.neg, self.abs) = (mirror, exchange(self.neg), exchange(self.abs));
        self.srcs.swap(0, 1);
        if let Some([first, second]) = self.fields() {
            self.extras_mut().fields = Some([second, first]);
        }
        true
    }
}
