//! Instruction selection: structured IR to machine IR over virtual registers.
//!
//! An operation runs on the scalar unit if its operands are scalars and the unit has it; divergence
//! analysis decides which branches are scalar and which block arguments are. A `bool` is a lane
//! mask whose inactive bits mean nothing. Each instruction is selected as it is met, and a user
//! that can do better looks at its operands' definitions, so much of what is emitted is dead.

mod atomic;
mod bits;
mod bounds;
mod buffer;
mod call;
mod carry;
mod compare;
mod control;
mod distance;
mod emit;
mod exchange;
mod float;
mod image;
mod inputs;
mod integer;
mod lanes;
mod matrix;
mod memory;
mod ordering;
mod saturating;
mod structure;
mod wave;
mod wide;

pub use call::Callee;

use crate::interface::Interface;
use crate::mir::{Block, BlockId, File, Operand, Program, Reg, imm};
use crate::target::Chip;
use isowave_ir::lean::*;
use isowave_ir::{
    self as ir, Def, Divergence, Error, Func, Function, Module, Op, Table, Type, Uniformity, Value,
};

/// A value as one or two dwords, each a register or a constant of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Val {
    low: Operand,
    /// `Null` in a 32-bit value.
    high: Operand,
}

const EXEC: Val = Val {
    low: Operand::Exec,
    high: Operand::Null,
};

impl From<Operand> for Val {
    fn from(low: Operand) -> Val {
        Val {
            low,
            high: Operand::Null,
        }
    }
}

impl From<Reg> for Val {
    fn from(reg: Reg) -> Val {
        let high = if reg.size == 2 {
            reg.dword(1).into()
        } else {
            Operand::Null
        };
        Val {
            low: reg.dword(0).into(),
            high,
        }
    }
}

impl Val {
    fn constant(bits: u64, size: u8) -> Val {
        let high = if size == 2 {
            imm((bits >> 32) as u32)
        } else {
            Operand::Null
        };
        Val {
            low: imm(bits as u32),
            high,
        }
    }

    fn word(bits: u32) -> Val {
        imm(bits).into()
    }

    fn size(self) -> u8 {
        1 + u8::from(self.high != Operand::Null)
    }

    fn dwords(self) -> impl Iterator<Item = Operand> {
        [self.low, self.high].each().take(self.size().into())
    }

    fn bits(self) -> Option<u64> {
        let high = if self.size() == 2 {
            self.high.constant()?
        } else {
            0
        };
        Some(self.low.constant()? | high << 32)
    }

    fn is_vector(self) -> bool {
        self.low.is_vector() || self.high.is_vector()
    }

    /// Whether it is known to be below 2^32.
    fn is_narrow(self) -> bool {
        matches!(self.high, Operand::Null | Operand::Const(0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Speed,
    /// Constants and copies are made again at each use, and never moved out of a loop.
    FewRegisters,
    /// Also keeps uniform numbers in vector registers, whose spills never run out of room.
    FewScalars,
}

/// What is the same for all the functions of a kernel.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    pub interface: &'a Interface,
    pub chip: &'a Chip,
    /// Those that have been allocated.
    pub callees: &'a Table<Func, Callee>,
}

struct Selector<'a> {
    aim: Aim,
    module: &'a Module,
    id: Func,
    func: &'a Function,
    callees: &'a Table<Func, Callee>,
    chip: &'a Chip,
    interface: &'a Interface,
    divergence: Divergence,
    at_best: Option<Divergence>,
    lanes: lanes::Lanes,
    uses: Table<Value, u32>,
    values: Table<Value, Option<Val>>,
    /// An upper bound on each integer, read as unsigned.
    bounds: Table<Value, u64>,
    tests: Map<Value, compare::Test>,
    addresses: Map<Value, memory::Parts>,
    distances: distance::Distances,
    starts: Map<ir::Object, Val>,
    /// Conversions to half precision, before their upper bits were cleared.
    unmasked_halves: Map<Value, Operand>,
    cache: emit::Cache,
    inputs: inputs::Inputs,
    flow: control::Flow,
    program: Program,
    current: BlockId,
    loc: ir::Loc,
}

pub fn select(context: Context, id: Func, aim: Aim) -> Result<Program, Error> {
    let Context {
        module,
        interface,
        chip,
        callees,
    } = context;
    let func = &module.functions[id];
    let divergence = Divergence::of(func);
    let mut selector = Selector {
        aim,
        module,
        id,
        func,
        callees,
        chip,
        interface,
        flow: control::Flow::new(structure::Structure::of(func, &divergence)),
        divergence,
        at_best: None,
        lanes: lanes::Lanes::of(func, chip.wave_size, module.kernel.block),
        uses: func.use_counts(),
        values: Table::filled(func.values.len(), None),
        bounds: Table::filled(func.values.len(), u64::MAX),
        tests: Map::default(),
        addresses: Map::default(),
        distances: distance::Distances::of(module, func),
        starts: Map::default(),
        unmasked_halves: Map::default(),
        cache: emit::Cache::default(),
        inputs: inputs::Inputs::default(),
        program: Program {
            blocks: vec![Block {
                in_step: id == module.entry,
                ..Block::default()
            }],
            virtuals: Vec::with_capacity(2 * func.values.len()),
            ..Program::default()
        },
        current: BlockId::new(0),
        loc: ir::Loc::KERNEL,
    };
    let return_address = selector.receive_inputs();
    selector.function(return_address)?;
    Ok(selector.program)
}

impl Selector<'_> {
    /// Dwords in a value of this type.
    fn size(&self, ty: Type) -> u8 {
        if ty == Type::Bool {
            self.chip.mask_size()
        } else {
            (ty.bits() / 32) as u8
        }
    }

    fn val(&self, value: Value) -> Val {
        if let Some(val) = self.values[value] {
            return val;
        }
        let ty = self.func.ty(value);
        let bits = match self.func.values[value].def {
            Def::Const(1) if ty == Type::Bool => u64::MAX,
            Def::Const(bits) => bits,
            Def::Undef => 0,
            _ => unreachable!("a value is used before its definition"),
        };
        Val::constant(bits, self.size(ty))
    }

    fn instruction(&mut self, inst: &ir::Inst) -> Result<(), Error> {
        self.loc = inst.loc;
        let result = match inst.op {
            Op::Load | Op::BufferLoad | Op::Param | Op::Sample | Op::Mma => {
                let dwords = match inst.op {
                    Op::Load => self.load(inst),
                    Op::BufferLoad => self.buffer_load(inst),
                    Op::Mma => self.multiply_matrices(inst)?,
                    Op::Param => self.param(inst),
                    _ => self.sample(inst),
                };
                let mut dwords = dwords.each();
                for result in inst.results.iter() {
                    let mut next = || dwords.next().expect("every dword was loaded");
                    let low = next();
                    let high = if self.size(self.func.ty(result)) == 2 {
                        next()
                    } else {
                        Operand::Null
                    };
                    self.define(inst, result, Val { low, high });
                }
                return Ok(());
            }
            Op::AddCarry | Op::SubBorrow => {
                self.with_carry(inst);
                None
            }
            Op::Store => self.store(inst),
            Op::BufferStore => self.buffer_store(inst),
            Op::Call => self.call(inst),
            Op::ImageStore => self.store_texel(inst),
            op if op.is(ir::Flags::DEMAND) => None,
            Op::Assert => self.assert(inst),
            Op::Barrier | Op::BarrierShared | Op::Fence => self.synchronise(inst),
            op if op.is(ir::Flags::ATOMIC) => self.atomic(inst),
            Op::GlobalId | Op::WaveId | Op::HasSamplers | Op::HasBuffers => {
                let message = format!("`{}` reached the AMD back end unexpanded", inst.op.name());
                return Err(Error::new(inst.loc, message));
            }
            _ => Some(self.computation(inst)),
        };
        if let Some(val) = result {
            self.define(inst, inst.result(), val);
        }
        Ok(())
    }

    fn define(&mut self, inst: &ir::Inst, result: Value, mut val: Val) {
        if self.func.ty(result).is_int() {
            self.bounds[result] = self.bound_of(inst, result);
            if val.size() == 2 && self.bounds[result] <= u32::MAX.into() {
                val.high = imm(0);
            }
        }
        self.define_as(result, val);
    }

    fn define_as(&mut self, value: Value, mut val: Val) {
        if self.aim == Aim::FewScalars && self.func.ty(value) != Type::Bool {
            for dword in [&mut val.low, &mut val.high] {
                if dword.reg().is_some() {
                    *dword = self.in_file((*dword).into(), File::Vector);
                }
            }
        }
        self.mark_as(value, val);
        self.values[value] = Some(val);
    }

    /// Gives registers the marks that the IR's analysis gives `value`.
    fn mark_as(&mut self, value: Value, val: Val) {
        let level = self.divergence.value(value);
        if !level.is_divergent() {
            self.mark_uniform(val);
        }
        if level == Uniformity::Block && self.func.ty(value) != Type::Bool {
            for reg in val.dwords().map_some(Operand::reg) {
                self.program.virtuals[reg.index as usize].block_uniform = true;
            }
        }
    }

    fn computation(&mut self, inst: &ir::Inst) -> Val {
        use Op::*;
        let ty = self.func.ty(inst.result());
        match inst.op {
            ThreadId | BlockId | BlockDim | GridDim | WaveSize | StatusPtr => {
                self.launch_value(inst)
            }
            Addr | Alloca | PtrAdd | ToFlat | FromFlat => self.pointer(inst),
            LaneId | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown | First | Uniform | Ballot
            | BlockUniform | ActiveMask | ShuffleAmong | BallotAmong => self.wave(inst),
            Eq | Ne | LtU | LeU | LtS | LeS | FEq | FNe | FLt | FLe => self.compare(inst),
            Select => self.select(inst),
            Permute => self.permute(inst, self.val(inst.args[2])),
            And | Or | Xor | Not if ty == Type::Bool => self.logic(inst),
            Bitcast | GlobalAt | ConstantAt => self.val(inst.args[0]),
            Half2Add | Half2Mul | Half2Fma | DotU | DotS | DotMixed => self.packed(inst),
            FToS | FToU | FToHalf => self.float(inst),
            _ if ty.is_float() => self.float(inst),
            _ if ty == Type::I64 || self.func.ty(inst.args[0]).bits() == 64 => self.wide(inst),
            _ => self.integer(inst).into(),
        }
    }
}
