//! Decoded instructions, in a form that is the same for every family.

use super::object::Notes;
use super::ops::{AtomicFn, ScalarFn, Type, VectorOp};
use super::registers::{RegisterSet, Sketch, Vgpr};
use super::waits::Counter;
use super::{LANES, MAX_LANES};

pub struct Instruction {
    pub operation: Operation,
    /// Of every register that it reads or writes.
    pub uses: Sketch,
    /// Of those that it writes.
    pub fills: Sketch,
    /// The registers that it names. EXEC and SCC are not among them unless named.
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// What the compiler says of it.
    pub notes: Option<Box<Notes>>,
    /// The mnemonic's prefix and the rest.
    pub name: [&'static str; 2],
    /// As a disassembler shows it.
    pub address: u32,
}

impl Instruction {
    pub fn new(operation: Operation, address: u32) -> Self {
        Self {
            operation,
            uses: Sketch::default(),
            fills: Sketch::default(),
            reads: RegisterSet::default(),
            writes: RegisterSet::default(),
            notes: None,
            name: [""; 2],
            address,
        }
    }

    pub fn registers(&self) -> RegisterSet {
        let mut all = self.reads;
        all |= self.writes;
        all
    }
}

// A tag of its own is quicker to dispatch on than one folded into a field.
#[repr(u8)]
pub enum Operation {
    /// Padding of so many wait states, or a scheduling hint. The statistics leave it out.
    Filler(u8),
    Nothing,
    Sleep,
    Wait(Counts),
    Barrier(Barrier),
    /// Invalidates a cache or writes it back, and takes a place in a counter if it names one.
    Cache(Option<Counter>),
    End,
    Trap,
    /// The target is an address until the whole code is decoded, and then an index.
    Branch(Condition, usize),
    /// Jumps to an address, and leaves the next instruction's in a register pair.
    Jump {
        target: Operand,
        link: u8,
    },
    Scalar(Scalar),
    /// A vector operation on scalar sources, whose result goes to a scalar register or else SCC.
    ScalarFloat(Box<Vector>, Option<u8>),
    ScalarLoad(ScalarLoad),
    Vector(Vector),
    /// Two operations that both read before either writes.
    Dual(Box<[Vector; 2]>),
    Matrix(Matrix),
    Lanes(Lanes),
    Memory(Access),
    Buffer(Box<BufferAccess>),
    Image(Box<ImageAccess>),
    Invalid(Box<str>),
}

/// How many operations may still be in flight on each counter after a wait.
#[derive(Clone, Copy)]
pub struct Counts(pub [u8; Counter::COUNT]);

impl Counts {
    pub const ANY: Self = Self([u8::MAX; Counter::COUNT]);

    /// Adds the count in a field whose largest value, `most`, does not wait.
    pub fn and(mut self, counter: Counter, count: u32, most: u32) -> Self {
        if count & most != most {
            self.0[counter as usize] = (count & most) as u8;
        }
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Barrier {
    Signal,
    Wait,
    Both,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Always,
    Scc(bool),
    /// Whether a lane mask has any bit set.
    Mask(u8, bool),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Vector(Vgpr),
    Scalar(u8),
    ScalarPair(u8),
    Constant(u64),
    Scc,
    /// The low or the high word of the mask of the lanes below each lane.
    LanesBelow(u8),
}

pub struct Scalar {
    pub run: ScalarFn,
    pub sources: [Operand; 2],
    pub dest: u8,
    pub wide: bool,
    pub exec: ExecUpdate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExecUpdate {
    None,
    /// The result goes to EXEC, and the old mask to the destination.
    Save,
    /// The result goes to both.
    Copy,
}

pub struct ScalarLoad {
    /// The first register of an address, or of a buffer's descriptor.
    pub base: u8,
    pub from_buffer: bool,
    pub index: Operand,
    pub offset: i32,
    pub dest: u8,
    pub size: u8,
    pub signed: bool,
}

pub struct Vector {
    pub op: VectorOp,
    pub sources: Box<[Source]>,
    pub dest: Option<Dest>,
    /// The scalar register that takes a comparison's or a carry's lane mask.
    pub flags: Option<u8>,
    /// Whether EXEC takes that mask too.
    pub flags_to_exec: bool,
    /// Moves the first source between lanes.
    pub shuffle: Option<Box<Shuffle>>,
    /// A short cut to the same result.
    pub adder: Option<Adder>,
}

pub struct Adder {
    pub row: Vgpr,
    pub other: Operand,
    pub carry_in: Option<u8>,
    pub dest: Vgpr,
    pub carry_out: u8,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub ty: Type,
    pub part: Part,
    pub abs: bool,
    pub neg: bool,
    pub feed: Feed,
}

/// How a source reaches the ALU. The first five are short cuts for those with no modifier.
#[derive(Clone, Copy)]
pub enum Feed {
    Row(Vgpr),
    Rows(Vgpr),
    Scalar(u8),
    Constant(u32),
    Mask(u8),
    /// From other lanes.
    Moved,
    General,
}

impl Source {
    pub fn new(operand: Operand, ty: Type, part: Part, abs: bool, neg: bool) -> Self {
        let feed = Feed::General;
        let source = Self {
            operand,
            ty,
            part,
            abs,
            neg,
            feed,
        };
        let feed = match (operand, ty) {
            _ if source.is_modified() => feed,
            (Operand::Vector(register), _) if ty.is_wide() => Feed::Rows(register),
            (Operand::Vector(register), _) => Feed::Row(register),
            (Operand::Scalar(first) | Operand::ScalarPair(first), Type::Mask) => Feed::Mask(first),
            _ if ty.is_wide() || ty == Type::Mask => feed,
            (Operand::Scalar(register), _) => Feed::Scalar(register),
            (Operand::Constant(value), _) => Feed::Constant(value as u32),
            _ => feed,
        };
        Self { feed, ..source }
    }

    #[inline]
    pub fn is_modified(&self) -> bool {
        let bits = if self.ty.is_half() { 16 } else { 32 };
        let is_cut = self.part.shift != 0 || self.part.bits < bits;
        self.abs || self.neg || is_cut || self.ty == Type::Mixed
    }
}

impl Vector {
    /// Makes the first source come from other lanes.
    pub fn shuffled(mut self, shuffle: Shuffle) -> Self {
        self.sources[0].feed = Feed::Moved;
        (self.shuffle, self.adder) = (Some(Box::new(shuffle)), None);
        self
    }
}

#[derive(Clone, Copy)]
pub struct Dest {
    pub register: Vgpr,
    pub ty: Type,
    pub part: Part,
    /// Limits a float to between 0 and 1.
    pub clamp: bool,
}

/// The bits of a register that hold a value.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub shift: u8,
    pub bits: u8,
    pub rest: Rest,
}

/// What fills the other bits, of a register that is written or of a value that is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Zero,
    Sign,
    Keep,
}

impl Part {
    pub const WHOLE: Self = Self {
        shift: 0,
        bits: 32,
        rest: Rest::Zero,
    };

    pub fn half(high: bool, keep: bool) -> Self {
        Self {
            shift: 16 * u8::from(high),
            bits: 16,
            rest: if keep { Rest::Keep } else { Rest::Zero },
        }
    }

    #[inline]
    pub fn is_whole(self) -> bool {
        self.bits == 32
    }

    #[inline]
    pub fn extract(self, word: u32) -> u32 {
        let unused = 32 - self.bits;
        let top = word >> self.shift << unused;
        match self.rest {
            Rest::Sign => (top as i32 >> unused) as u32,
            _ => top >> unused,
        }
    }

    #[inline]
    pub fn insert(self, value: u32, old: u32) -> u32 {
        let placed = Self { shift: 0, ..self }.extract(value) << self.shift;
        match self.rest {
            Rest::Keep => old & !(u32::MAX >> (32 - self.bits) << self.shift) | placed,
            _ => placed,
        }
    }
}

pub struct Shuffle {
    pub pattern: Pattern,
    pub fetch_inactive: bool,
    /// Whether a lane without a source reads zero; otherwise it is not written.
    pub zero_missing: bool,
    pub written_lanes: u64,
}

pub enum Pattern {
    /// The source of each lane.
    Fixed(Box<[Option<u8>; MAX_LANES]>),
    /// Four-bit selectors within a lane's own row of 16, or the other one: sixteen in two scalars,
    /// or each lane's own in a vector register.
    Rows {
        selectors: [Operand; 2],
        cross: bool,
    },
}

pub struct Matrix {
    pub elements: [Element; 2],
    /// The first registers of the factors, and how many each has.
    pub factors: [Vgpr; 2],
    pub words: u8,
    pub addend: Operand,
    pub dest: Vgpr,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    F16,
    Bf16,
    /// An f32 of which ten bits of fraction count.
    Xf32,
    I8,
    U8,
    E4M3,
    E5M2,
    E4M3Fnuz,
    E5M2Fnuz,
}

impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Self::Xf32 => 32,
            Self::F16 | Self::Bf16 => 16,
            _ => 8,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::U8)
    }
}

/// Moves between lanes and registers.
pub enum Lanes {
    /// From the given lane, or else the first active one.
    Read {
        dest: u8,
        source: Vgpr,
        lane: Option<Operand>,
    },
    Write {
        dest: Vgpr,
        value: Operand,
        lane: Operand,
    },
    /// Through the LDS crossbar, so the result needs a wait.
    Permute {
        dest: Vgpr,
        data: Vgpr,
        route: Route,
        fetch_inactive: bool,
    },
    /// A move with M0, as far as `mask` has it, added to the numbers of the chosen registers.
    Relative {
        dest: Operand,
        source: Operand,
        index_dest: bool,
        index_source: bool,
        mask: u32,
    },
}

pub enum Route {
    /// The same in each half of a wave.
    Swizzle([u8; LANES]),
    Gather {
        address: Vgpr,
        offset: u32,
    },
    Scatter {
        address: Vgpr,
        offset: u32,
    },
}

/// What an instruction does at each lane's address.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub space: Space,
    pub action: Action,
    /// Bytes of one element.
    pub size: u8,
    /// How far its cache bits make it coherent.
    pub scope: Scope,
    /// The registers of what is stored, or of an atomic's two operands.
    pub data: [Vgpr; 2],
    pub dest: Option<Vgpr>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Scope {
    /// The compute unit's cache may serve it.
    Unit,
    Block,
    Device,
}

pub struct Access {
    pub transfer: Transfer,
    /// A register pair if the space has 64-bit addresses and there is no scalar base.
    pub vector_address: Option<Vgpr>,
    pub scalar_address: Option<Operand>,
    pub offset: i32,
    /// The offset of a second element, which uses the second data register.
    pub second_offset: Option<i32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Flat,
    Scratch,
    Local,
}

#[derive(Clone, Copy)]
pub enum Action {
    Load { signed: bool, part: Part },
    Store { part: Part },
    Atomic(AtomicFn),
}

pub struct BufferAccess {
    /// If it is formatted, the size is that of its registers.
    pub transfer: Transfer,
    pub descriptor: u8,
    pub index: Option<Vgpr>,
    pub vector_offset: Option<Vgpr>,
    pub scalar_offset: Operand,
    pub offset: u32,
    pub formatting: Formatting,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Formatting {
    Raw,
    /// By the descriptor's format and choice of channels.
    Described,
    /// By the format that the instruction gives.
    Typed(u32),
}

pub struct ImageAccess {
    /// The registers of the coordinates, and then of the level if there is one.
    pub addresses: Vec<Vgpr>,
    pub dimensions: u32,
    /// A bit for each channel that is moved, to or from consecutive registers.
    pub channels: u32,
    pub data: Vgpr,
    /// The first registers of the descriptors. A store has no sampler.
    pub image: u8,
    pub sampler: Option<u8>,
}
