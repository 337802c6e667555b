//! A decoded kernel: what [`decode`](super::decode) makes and [`warp`](super::warp) runs.

use super::decode::Address;
use super::engine::Context;
use super::registers::{Mask, Pred, Reg, Registers, active_lanes};
use super::space::Spaces;
use crate::Error;
use crate::buffer::Buffer;
use crate::check::{self, Ordering};
use crate::lines::Lines;
use isowave_lean::*;
use std::sync::Arc;

pub struct Code {
    /// Callees come before their callers, and each function ends in a return or an exit.
    pub ops: Vec<Op>,
    /// The kernel's first op.
    pub start: usize,
    /// What each op does to memory.
    pub notes: Vec<Note>,
    pub lines: Lines,
    /// The compute level that it needs, and whether it needs exactly that one.
    pub target: (u32, bool),
    /// The blocks in a cluster, which lie along x.
    pub cluster: usize,
    /// Whether it needs an [`Engine`](super::engine::Engine). Only then has each op its flow.
    pub is_async: bool,
    pub flows: Vec<Flow>,
    /// Whether it makes claims about whole blocks, and so promises uniform control flow at barriers.
    pub claims_blocks: bool,
    /// Each op's line and text.
    pub sources: Vec<(u32, Box<str>)>,
    pub rows: usize,
    pub predicates: usize,
    pub constants: Vec<(Reg, u64)>,
    pub specials: Vec<(Reg, Special)>,
    /// The registers that may be read before they are written.
    pub exposed: Vec<Reg>,
    pub static_shared: usize,
    pub local_size: usize,
    pub globals: Arc<[Arc<Buffer>]>,
    pub constant_bank: Arc<Buffer>,
}

impl Code {
    pub fn push(&mut self, op: Op, note: Note, line: u32, text: &str) {
        self.ops.push(op);
        self.notes.push(note);
        self.sources.push((line, text.into()));
    }

    /// An op's place in the source, or failing that in the PTX.
    pub fn place(&self, pc: usize) -> String {
        let in_ptx = || format!("PTX line {}", self.sources[pc].0);
        self.lines.at(pc).unwrap_or_else(in_ptx)
    }
}

/// An instruction as errors quote it.
pub fn describe(line: u32, text: &str) -> String {
    let words = text.split_whitespace().collect_vec();
    format!("PTX line {line}: `{}`", words.join(" "))
}

/// The rows that an op reads and writes.
#[derive(Default)]
pub struct Flow {
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
    pub is_move: bool,
}

pub struct Op {
    pub guard: Pred,
    pub action: Action,
}

impl Op {
    pub fn always(action: Action) -> Self {
        let guard = Pred::TRUE;
        Self { guard, action }
    }
}

pub type Compute = Box<dyn Fn(&mut Registers, Mask) + Send + Sync>;
pub type Access =
    Box<dyn Fn(&mut Registers, &Spaces<'_>, Mask) -> Result<Effect, Fault> + Send + Sync>;

/// Computes the first of four registers from the others. Inactive lanes are computed too, so it
/// must accept any operands.
pub trait Lanewise: Send + Sync {
    fn run(&self, operands: &[Reg; 4], registers: &mut Registers, mask: Mask);
}

pub type Drive = Box<dyn Fn(&mut Context<'_, '_>, Mask) -> Result<Effect, Fault> + Send + Sync>;

/// What an instruction does to the lanes of a mask, which is never empty.
pub enum Action {
    Compute(Compute),
    Lanewise(Box<dyn Lanewise>, [Reg; 4]),
    Access(Access),
    /// Runs once every lane that `members` names has arrived or exited.
    Collective {
        members: Reg,
        run: Compute,
    },
    Engine(Drive),
    /// The same, once all 32 lanes are there.
    WholeWarp(Drive),
    /// Not an instruction, and not counted as one.
    Claim(Claim),
    Branch(usize),
    Call(Box<Call>),
    /// To the op whose index is in the register, which follows a call.
    Return(Reg),
    Barrier(Box<Barrier>),
    Exit,
    Trap,
}

impl Action {
    pub fn compute(run: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Self {
        Self::Compute(Box::new(run))
    }

    pub fn engine(
        run: impl Fn(&mut Context<'_, '_>, Mask) -> Result<Effect, Fault> + Send + Sync + 'static,
    ) -> Self {
        Self::Engine(Box::new(run))
    }

    pub fn whole_warp(
        run: impl Fn(&mut Context<'_, '_>, Mask) -> Result<Effect, Fault> + Send + Sync + 'static,
    ) -> Self {
        Self::WholeWarp(Box::new(run))
    }

    pub fn each_lane(
        run: impl Fn(&mut Context<'_, '_>, usize) -> crate::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::engine(move |context, mask| {
            active_lanes!(lane in mask => run(context, lane).map_err(|error| Fault { lane, error })?);
            Ok(Effect::Progress)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Progress,
    /// It looked at memory that another thread may change, and changed nothing: perhaps a spin.
    Poll,
}

pub struct Fault {
    pub lane: usize,
    pub error: Error,
}

#[derive(Clone, Copy, Default)]
pub enum Note {
    #[default]
    Nothing,
    /// The space is each lane's own, and not the one given here.
    Access(Address, check::Access),
    Fence(Ordering),
    /// The one collective that orders memory.
    WarpBarrier,
}

pub enum Claim {
    Wave(Watched),
    Block {
        watched: Watched,
        context: Reg,
    },
    /// A loop begins or goes round, which changes the threads' context.
    Round {
        from: Reg,
        to: Reg,
    },
}

#[derive(Clone, Copy)]
pub enum Watched {
    Predicate(Pred),
    /// A register, and the bits of it that count.
    Data(Reg, u64),
}

impl Watched {
    pub fn of(self, registers: &Registers, lane: usize) -> u64 {
        match self {
            Self::Predicate(pred) => (registers.predicate(pred) >> lane & 1).into(),
            Self::Data(reg, bits) => registers.get(reg, lane) & bits,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Callee {
    pub start: usize,
    /// Holds where to return to.
    pub link: Reg,
    pub context: Reg,
}

pub struct Call {
    pub callee: Callee,
    /// The caller's.
    pub context: Reg,
    pub arguments: Vec<Copied>,
    pub results: Vec<Copied>,
}

/// Bytes that move within a thread's local memory.
pub struct Copied {
    pub from: usize,
    pub to: usize,
    pub size: usize,
}

/// Who a barrier waits for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Party {
    #[default]
    Block,
    Threads(Reg),
    /// Four warps, and all but this many groups of their matrix products.
    Warpgroup {
        pending: u64,
    },
    Cluster,
}

#[derive(Default)]
pub struct Barrier {
    pub party: Party,
    pub context: Reg,
    pub orders_global: bool,
    pub id: Reg,
    /// A warp's lanes must all wait at the same instruction.
    pub aligned: bool,
    /// The predicate that each thread contributes, and what becomes of them.
    pub reduction: Option<(Pred, Reduction)>,
}

impl Barrier {
    pub fn of(party: Party) -> Action {
        Action::Barrier(Box::new(Self {
            party,
            ..Self::default()
        }))
    }
}

#[derive(Clone, Copy)]
pub enum Reduction {
    Count(Reg),
    All(Pred),
    Any(Pred),
}

/// A read-only register. Those with a number have one for each axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    ClusterSize(usize),
    InCluster(usize),
    Cluster(usize),
    Clusters(usize),
    Warp,
    DynamicShared,
    /// A function of the lane's index.
    Lane(LaneValue),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneValue {
    Index,
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl LaneValue {
    pub fn of(self, lane: usize) -> u32 {
        let (own, below) = (1 << lane, (1 << lane) - 1);
        match self {
            Self::Index => lane as u32,
            Self::Equal => own,
            Self::Less => below,
            Self::LessOrEqual => below | own,
            Self::Greater => !(below | own),
            Self::GreaterOrEqual => !below,
        }
    }
}

impl Special {
    pub fn parse(name: &str) -> Option<Self> {
        if let Some((vector, axis)) = name.split_once('.') {
            let axis = ["x", "y", "z"].iter().position(|&name| name == axis)?;
            return Some(match vector {
                "%tid" => Self::Thread(axis),
                "%ntid" => Self::BlockSize(axis),
                "%ctaid" => Self::Block(axis),
                "%nctaid" => Self::GridSize(axis),
                "%cluster_nctaid" => Self::ClusterSize(axis),
                "%cluster_ctaid" => Self::InCluster(axis),
                "%clusterid" => Self::Cluster(axis),
                "%nclusterid" => Self::Clusters(axis),
                _ => return None,
            });
        }
        Some(match name {
            "%cluster_ctarank" => Self::InCluster(0),
            "%cluster_nctarank" => Self::ClusterSize(0),
            "%warpid" => Self::Warp,
            "%dynamic_smem_size" => Self::DynamicShared,
            "%laneid" => Self::Lane(LaneValue::Index),
            "%lanemask_eq" => Self::Lane(LaneValue::Equal),
            "%lanemask_lt" => Self::Lane(LaneValue::Less),
            "%lanemask_le" => Self::Lane(LaneValue::LessOrEqual),
            "%lanemask_gt" => Self::Lane(LaneValue::Greater),
            "%lanemask_ge" => Self::Lane(LaneValue::GreaterOrEqual),
            _ => return None,
        })
    }
}
