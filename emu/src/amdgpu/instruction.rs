//! Decoded instructions, in a form that is the same for every generation.

use super::ops::{AtomicFn, ScalarFn, Type, VectorOp};
use super::{CODE_BASE, LANES};
use crate::image::{Image, Sampler};

pub const VCC: u8 = 106;
/// As a destination it discards; the decoder turns a read of it into a constant.
pub const NULL: u8 = 124;
pub const M0: u8 = 125;
pub const EXEC: u8 = 126;

/// The instructions of an executable segment, in order.
pub struct Code {
    pub instructions: Vec<Instruction>,
}

/// Decodes the instruction at an address from the words there, and says how many it took.
pub type Decoder = fn(&[u32], u32) -> (Instruction, usize);

impl Code {
    pub fn decode(text: &[u8], address: u64, decoder: Decoder) -> Self {
        let words = text.as_chunks().0.iter();
        let words: Vec<u32> = words.map(|bytes| u32::from_le_bytes(*bytes)).collect();
        let mut instructions = Vec::new();
        let mut at = 0;
        while at < words.len() {
            let (instruction, size) = decoder(&words[at..], address as u32 + 4 * at as u32);
            instructions.push(instruction);
            at += size;
        }
        let end = Operation::Invalid("execution runs off the end of the code".into());
        instructions.push(Instruction::new(end, address as u32 + 4 * at as u32));
        let mut code = Self { instructions };
        for index in 0..code.instructions.len() {
            if let Operation::Branch(condition, target) = code.instructions[index].operation {
                code.instructions[index].operation = match code.find(CODE_BASE + target as u64) {
                    Some(target) => Operation::Branch(condition, target),
                    None => Operation::Invalid("a branch does not lead to an instruction".into()),
                };
            }
        }
        code
    }

    /// The index of the instruction that starts at a device address.
    pub fn find(&self, address: u64) -> Option<usize> {
        let address = u32::try_from(address.checked_sub(CODE_BASE)?).ok()?;
        let found = self
            .instructions
            .binary_search_by_key(&address, |i| i.address);
        found.ok()
    }
}

pub struct Instruction {
    pub operation: Operation,
    /// Every register that it reads or writes.
    pub uses: RegisterSet,
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// What holds just before it runs.
    pub claims: Vec<Claim>,
    /// The mnemonic's prefix and the rest.
    pub name: [&'static str; 2],
    /// As a disassembler shows it.
    pub address: u32,
}

impl Instruction {
    pub fn new(operation: Operation, address: u32) -> Self {
        Self {
            operation,
            uses: RegisterSet::default(),
            reads: RegisterSet::default(),
            writes: RegisterSet::default(),
            claims: Vec::new(),
            name: [""; 2],
            address,
        }
    }

    pub fn describe(&self) -> String {
        match self.name {
            [_, ""] => format!("{:#x}", self.address),
            [prefix, name] => format!("{:#x} `{prefix}{name}`", self.address),
        }
    }
}

// A tag of its own is quicker to dispatch on than one folded into a field.
#[repr(u8)]
pub enum Operation {
    /// Padding and scheduling hints, which the statistics leave out.
    Filler,
    Nothing,
    Sleep,
    Wait(Counts),
    Barrier,
    End,
    Trap,
    /// The target is an address until [`Code::decode`] makes it an index.
    Branch(Condition, usize),
    /// Jumps to an address, and leaves the next instruction's in a register pair.
    Jump {
        target: Operand,
        link: u8,
    },
    Scalar(Scalar),
    ScalarLoad(ScalarLoad),
    Vector(Vector),
    /// Two operations that both read before either writes.
    Dual(Box<[Vector; 2]>),
    Lanes(Lanes),
    Memory(Access),
    Image(Box<ImageAccess>),
    Invalid(Box<str>),
}

/// How many operations of each kind may still be in flight after a wait.
#[derive(Clone, Copy)]
pub struct Counts {
    pub loads: u8,
    pub stores: u8,
    pub local: u8,
}

impl Counts {
    pub const ANY: Self = Self {
        loads: u8::MAX,
        stores: u8::MAX,
        local: u8::MAX,
    };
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
    Vector(u8),
    Scalar(u8),
    ScalarPair(u8),
    Constant(u64),
    Scc,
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
    pub base: Operand,
    pub index: Operand,
    pub offset: i32,
    pub dest: u8,
    pub words: u8,
}

pub struct Vector {
    pub op: VectorOp,
    pub sources: Box<[Source]>,
    pub dest: Option<Dest>,
    /// The scalar register that takes a comparison's or a carry's lane mask.
    pub flags: Option<u8>,
    /// Moves the first source between lanes.
    pub shuffle: Option<Box<Shuffle>>,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub ty: Type,
    pub part: Part,
    pub abs: bool,
    pub neg: bool,
}

#[derive(Clone, Copy)]
pub struct Dest {
    pub register: u8,
    pub ty: Type,
    pub part: Part,
    /// Limits a float to between 0 and 1.
    pub clamp: bool,
}

/// The bits of a register that hold a value. A write keeps the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Low,
    High,
}

impl Part {
    pub fn half(high: bool) -> Self {
        if high { Self::High } else { Self::Low }
    }
}

pub struct Shuffle {
    pub pattern: Pattern,
    pub fetch_inactive: bool,
    /// Whether a lane without a source reads zero; otherwise it is not written.
    pub zero_missing: bool,
    pub written_lanes: u32,
}

pub enum Pattern {
    /// The source of each lane.
    Fixed([Option<u8>; LANES]),
    /// Sixteen four-bit selectors, within a lane's own row or the other one.
    Rows {
        selectors: [Operand; 2],
        cross: bool,
    },
}

/// Moves between lanes and registers.
pub enum Lanes {
    /// From the given lane, or else the first active one.
    Read {
        dest: u8,
        source: u8,
        lane: Option<Operand>,
    },
    Write {
        dest: u8,
        value: Operand,
        lane: Operand,
    },
    /// Through the LDS crossbar, so the result needs a wait.
    Permute { dest: u8, data: u8, route: Route },
    /// A move with M0 added to the number of the source, or else of the destination.
    Relative {
        dest: Operand,
        source: Operand,
        index_source: bool,
    },
}

pub enum Route {
    Swizzle([u8; LANES]),
    Gather { address: u8, offset: u32 },
    Scatter { address: u8, offset: u32 },
}

pub struct Access {
    pub space: Space,
    /// A register pair if the space has 64-bit addresses and there is no scalar base.
    pub vector_address: Option<u8>,
    pub scalar_address: Option<Operand>,
    pub offset: i32,
    /// The offset of a second element, which uses the second data register.
    pub second_offset: Option<i32>,
    pub action: Action,
    /// Bytes of one element.
    pub size: u8,
    pub data: [u8; 2],
    pub dest: Option<u8>,
    /// Whether it bypasses the cache, as an atomic load does.
    pub coherent: bool,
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

pub struct ImageAccess {
    /// The registers of the coordinates, and then of the level if there is one.
    pub addresses: Vec<u8>,
    pub dimensions: u32,
    /// A bit for each channel that is moved, to or from consecutive registers.
    pub channels: u32,
    pub data: u8,
    /// The first registers of the descriptors. A store has no sampler.
    pub image: u8,
    pub sampler: Option<u8>,
    /// The generation's readers of descriptors. An error names the field at fault.
    pub read_image: fn(&[u32]) -> Result<ImageView, &'static str>,
    pub read_sampler: fn(&[u32]) -> Result<Sampler, &'static str>,
}

pub struct ImageView {
    pub image: Image,
    /// Where each channel of a result comes from.
    pub selects: [u32; 4],
}

/// A register on which the compiler says that the active lanes agree.
#[derive(Clone, Copy)]
pub enum Claim {
    Vector(u8),
    Mask(u8),
}

/// Vector registers 0 to 255, then the scalar ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RegisterSet([u64; 6]);

impl RegisterSet {
    const SCALARS: usize = 256;

    #[inline]
    pub fn vectors(first: usize, count: usize) -> Self {
        let mut set = Self::default();
        for register in first..first + count {
            set.0[register / 64] |= 1 << (register % 64);
        }
        set
    }

    #[inline]
    pub fn scalars(first: usize, count: usize) -> Self {
        Self::vectors(Self::SCALARS + first, count)
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        a[0] & b[0] | a[1] & b[1] | a[2] & b[2] | a[3] & b[3] | a[4] & b[4] | a[5] & b[5] != 0
    }

    /// The name of the first register in both sets.
    pub fn first_shared(&self, other: &Self) -> Option<String> {
        let shared = |&r: &usize| (self.0[r / 64] & other.0[r / 64]) >> (r % 64) & 1 != 0;
        Some(match (0..64 * self.0.len()).find(shared)? {
            register @ ..Self::SCALARS => format!("v{register}"),
            register => format!("s{}", register - Self::SCALARS),
        })
    }
}

impl std::ops::BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        for (word, other) in self.0.iter_mut().zip(other.0) {
            *word |= other;
        }
    }
}
